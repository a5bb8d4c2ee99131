#include "views/format/term.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "views/format/shorten.h"

enum {
	DEFAULT_WIDTH = 80,
	MIN_WIDTH = 20,
	MAX_BAR = 40
};

struct wp_term wp_term_for(FILE *out)
{
	struct wp_term term = {.out = out, .utf8 = g_get_charset(NULL)};
	if (!isatty(fileno(out)))
		return term;

	struct winsize size = {0};
	bool sized = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col;
	term.width = sized ? MAX(size.ws_col, MIN_WIDTH) : DEFAULT_WIDTH;
	const char *no_colour = g_getenv("NO_COLOR"), *kind = g_getenv("TERM");
	term.colour = !(no_colour && *no_colour) && kind && strcmp(kind, "dumb") != 0;
	return term;
}

static bool is_harmless(gunichar c)
{
	GUnicodeType type = g_unichar_type(c);
	return g_unichar_isprint(c) && type != G_UNICODE_LINE_SEPARATOR &&
	       type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *wp_term_safe(const struct wp_term *term, const char *raw)
{
	GString *safe = g_string_new(NULL);
	while (*raw) {
		gunichar c = g_utf8_get_char_validated(raw, -1);
		if (!g_unichar_validate(c)) {
			g_string_append_printf(safe, "\\x%02x", (unsigned char)*raw++);
			continue;
		}
		if (is_harmless(c) && (c < 0x80 || term->utf8))
			g_string_append_unichar(safe, c);
		else if (c < 0x80)
			g_string_append_printf(safe, "\\x%02x", c);
		else
			g_string_append_printf(safe, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
		raw = g_utf8_next_char(raw);
	}
	return g_string_free(safe, FALSE);
}

static int char_columns(const char *at)
{
	gunichar c = g_utf8_get_char(at);
	return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

int wp_term_columns(const char *safe)
{
	int columns = 0;
	for (; *safe; safe = g_utf8_next_char(safe))
		columns += char_columns(safe);
	return columns;
}

/* The end of the longest start of `safe` that fits. */
static const char *end_within(const char *safe, int columns)
{
	for (; *safe && char_columns(safe) <= columns; safe = g_utf8_next_char(safe))
		columns -= char_columns(safe);
	return safe;
}

static const char *ellipsis(const struct wp_term *term, int columns)
{
	return term->utf8 ? "…" : columns > 2 ? ".." : "~";
}

char *wp_term_fit(const struct wp_term *term, const char *raw, int columns)
{
	g_autofree char *safe = wp_term_safe(term, raw);
	if (columns <= 0 || wp_term_columns(safe) <= columns)
		return g_steal_pointer(&safe);
	const char *mark = ellipsis(term, columns);
	const char *end = end_within(safe, columns - wp_term_columns(mark));
	return g_strdup_printf("%.*s%s", (int)(end - safe), safe, mark);
}

char *wp_term_fit_path(const struct wp_term *term, const char *raw, int columns)
{
	g_autofree char *safe = wp_term_safe(term, raw);
	int excess = wp_term_columns(safe) - columns;
	if (columns <= 0 || excess <= 0)
		return g_steal_pointer(&safe);
	const char *mark = ellipsis(term, columns), *rest = safe;
	for (excess += wp_term_columns(mark); excess > 0; rest = g_utf8_next_char(rest))
		excess -= char_columns(rest);
	return g_strconcat(mark, rest, NULL);
}

char *wp_term_fit_function(const struct wp_term *term, const char *raw, int columns)
{
	g_autofree char *name = wp_term_safe(term, raw);
	while (columns > 0 && wp_term_columns(name) > columns) {
		char *shorter = wp_shorten(name, ellipsis(term, columns));
		if (!shorter)
			break;
		g_free(name);
		name = shorter;
	}
	return wp_term_fit(term, name, columns);
}

char **wp_term_wrap(const struct wp_term *term, const char *raw, int columns)
{
	g_autofree char *safe = wp_term_safe(term, raw);
	GPtrArray *lines = g_ptr_array_new();
	const char *rest = safe;
	do {
		const char *end = end_within(rest, columns > 0 ? MAX(columns, 2) : G_MAXINT);
		const char *space = *end ? memrchr(rest, ' ', end - rest + 1) : NULL;
		if (space && space > rest)
			end = space;
		g_ptr_array_add(lines, g_strndup(rest, end - rest));
		rest = end + strspn(end, " ");
	} while (*rest);
	g_ptr_array_add(lines, NULL);
	return (char **)g_ptr_array_free(lines, FALSE);
}

static const char *const codes[WP_STYLE_COUNT] = {
	[WP_PLAIN] = "0",    [WP_BOLD] = "1", [WP_DIM] = "2",     [WP_GOOD] = "32",
	[WP_WARNING] = "33", [WP_BAD] = "31", [WP_ACCENT] = "36",
};

void wp_term_heading(const struct wp_term *term, const char *title, const char *remark)
{
	g_autofree char *aside = remark ? g_strdup_printf(" (%s)", remark) : g_strdup("");
	bool fits = !term->width || wp_term_columns(title) + wp_term_columns(aside) <= term->width;
	wp_term_print(term, WP_BOLD, "\n%s", title);
	wp_term_print(term, WP_DIM, "%s\n", fits ? aside : "");
	if (remark && !fits)
		wp_term_paragraph(term, WP_DIM, 0, "(%s)", remark);
}

char *wp_term_take_run(const char **printed, enum wp_style *style)
{
	const char *text = *printed;
	*style = WP_PLAIN;
	if (g_str_has_prefix(text, "\033[")) {
		size_t length = strspn(text += 2, "0123456789");
		for (int i = 0; i < WP_STYLE_COUNT; i++)
			if (strlen(codes[i]) == length && strncmp(text, codes[i], length) == 0)
				*style = i;
		text += length + (text[length] == 'm');
	} else if (*text == '\033') {
		text++;
	}
	*printed = strchrnul(text, '\033');
	return g_strndup(text, *printed - text);
}

static void put_styled(const struct wp_term *term, enum wp_style style, const char *safe)
{
	if (term->colour && style != WP_PLAIN && *safe)
		fprintf(term->out, "\033[%sm%s\033[0m", codes[style], safe);
	else
		fputs(safe, term->out);
}

void wp_term_print(const struct wp_term *term, enum wp_style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	size_t leading = strspn(format, "\n"), length = strlen(format), trailing = 0;
	while (leading + trailing < length && format[length - 1 - trailing] == '\n')
		trailing++;
	raw[strlen(raw) - trailing] = '\0';
	bool is_heading = style == WP_BOLD && trailing;
	g_auto(GStrv) lines = wp_term_wrap(term, raw + leading, is_heading ? term->width : 0);
	fwrite(format, 1, leading, term->out);
	for (char **line = lines; *line; line++) {
		fputs(line == lines ? "" : "\n", term->out);
		put_styled(term, style, *line);
	}
	fputs(format + length - trailing, term->out);
}

void wp_term_paragraph(const struct wp_term *term, enum wp_style style, int indent,
                       const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_auto(GStrv) lines = wp_term_wrap(term, raw, term->width ? term->width - indent : 0);
	for (char **line = lines; *line; line++) {
		fprintf(term->out, "%*s", indent, "");
		put_styled(term, style, *line);
		fputc('\n', term->out);
	}
}

char *wp_shell_word(const char *raw)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=:.,/@";
	return !*raw || raw[strspn(raw, plain)] ? g_shell_quote(raw) : g_strdup(raw);
}

struct wp_word wp_duration(double ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;
	for (; unit + 1 < G_N_ELEMENTS(units) && fabs(ns) >= 999.5; unit++)
		ns /= 1000;
	int decimals = unit == 0 || fabs(ns) >= 99.95 ? 0 : fabs(ns) >= 9.995 ? 1 : 2;
	struct wp_word word = {"0"};
	if (fabs(ns) >= 0.5)
		g_snprintf(word.text, sizeof word.text, "%.*f %s", decimals, ns, units[unit]);
	return word;
}

struct wp_word wp_share(double part, double whole)
{
	struct wp_word word = {"-"};
	if (whole > 0)
		g_snprintf(word.text, sizeof word.text, "%.1f%%", 100 * part / whole);
	return word;
}

struct wp_word wp_count(uint64_t count)
{
	char digits[24];
	int length = g_snprintf(digits, sizeof digits, "%" G_GUINT64_FORMAT, count);
	struct wp_word word = {""};
	char *at = word.text;
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return word;
}

/* GLib puts a no-break space before the unit, which is not ASCII. */
struct wp_word wp_size(uint64_t bytes)
{
	g_autofree char *size = g_format_size(bytes), *ascii = g_str_to_ascii(size, "C");
	struct wp_word word;
	g_strlcpy(word.text, ascii, sizeof word.text);
	return word;
}

struct wp_word wp_place(const char *file, uint32_t line)
{
	struct wp_word word = {""};
	const char *slash = strrchr(file, '/');
	if (*file)
		g_snprintf(word.text, sizeof word.text, line ? "%.110s:%u" : "%.110s",
		           slash ? slash + 1 : file, line);
	return word;
}

struct wp_word wp_bar(const struct wp_term *term, double fraction, int columns)
{
	static const char *const blocks[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
	columns = CLAMP(columns, 0, MAX_BAR);
	long eighths = fraction > 0 ? lround(MIN(fraction, 1) * columns * 8) : 0;
	struct wp_word word = {""};
	char *at = word.text;
	for (int i = 0; i < columns; i++, eighths -= 8)
		at = stpcpy(at, term->utf8 ? blocks[CLAMP(eighths, 0, 8)] : eighths >= 4 ? "#" : " ");
	return word;
}
