#include "views/content/listing.h"

#include <string.h>
#include <sys/stat.h>

enum {
	LARGEST_SOURCE = 64 << 20,
	TAB_WIDTH = 4
};

/* The path comes from the recording, and may name a device or a pipe. */
static bool is_source(const char *path, struct stat *status)
{
	return stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0 &&
	       status->st_size <= LARGEST_SOURCE;
}

static char *find_under(const char *dir, const char *file, struct stat *status)
{
	for (const char *ending = file; ending; ending = strchr(ending + 1, '/')) {
		g_autofree char *path = g_build_filename(dir, ending, NULL);
		if (is_source(path, status))
			return g_steal_pointer(&path);
	}
	return NULL;
}

static char *find_source(const char *file, char **dirs, struct stat *status)
{
	for (; dirs && *dirs; dirs++) {
		char *path = find_under(*dirs, file, status);
		if (path)
			return path;
	}
	return is_source(file, status) ? g_strdup(file) : find_under(".", file, status);
}

static bool changed_since(const struct wp_run *run, const struct stat *status)
{
	const char *started = wp_tables_property(run->tables, WP_PROP_STARTED);
	g_autoptr(GDateTime) time = started ? g_date_time_new_from_iso8601(started, NULL) : NULL;
	return time && status->st_mtime > g_date_time_to_unix(time);
}

static void add_entry(GArray *listing, struct wp_entry entry)
{
	g_array_append_val(listing, entry);
}

static void add_note(GArray *listing, char *text)
{
	add_entry(listing, (struct wp_entry){.kind = WP_ENTRY_NOTE, .text = text});
}

/* The file's lines, or NULL. Notes in `listing` whatever the reader should know. */
static char **read_source(const struct wp_run *run, const char *file, char **dirs, GArray *listing)
{
	if (!*file) {
		add_note(listing, g_strdup("This code has no line information. Build it with -g, or give "
		                           "its debug files with --symbols DIR."));
		return NULL;
	}
	struct stat status;
	g_autofree char *path = find_source(file, dirs, &status), *contents = NULL;
	if (!path || !g_file_get_contents(path, &contents, NULL, NULL)) {
		add_note(listing, g_strdup("The file cannot be read here; --source DIR says where it is."));
		return NULL;
	}
	if (strcmp(path, file) != 0)
		add_note(listing, g_strdup_printf("The text is from %s.", path));
	if (changed_since(run, &status))
		add_note(listing, g_strdup("The file is newer than the recording: lines may have moved."));
	return g_strsplit(g_strchomp(contents), "\n", -1);
}

static char *expand_tabs(const char *line)
{
	GString *text = g_string_new(NULL);
	for (; *line; line++) {
		if (*line == '\t')
			g_string_append_printf(text, "%*s", (int)(TAB_WIDTH - text->len % TAB_WIDTH), "");
		else
			g_string_append_c(text, *line);
	}
	return g_strchomp(g_string_free(text, FALSE));
}

static void add_file(GArray *listing, const struct wp_run *run, const struct wp_line *lines,
                     size_t n_lines, const struct wp_listing_options *options)
{
	add_entry(listing, (struct wp_entry){.kind = WP_ENTRY_FILE, .text = g_strdup(lines->file)});
	g_auto(GStrv) source = read_source(run, lines->file, options->source_dirs, listing);
	int64_t length = source ? g_strv_length(source) : 0, shown = 0;
	for (size_t i = 0; i < n_lines; i++) {
		int64_t line = lines[i].line, first = line, last = line;
		if (line >= 1 && line <= length) {
			int64_t next = i + 1 < n_lines ? lines[i + 1].line : INT64_MAX;
			first = MAX(line - options->context, shown + 1);
			last = MIN(MIN(line + options->context, length), next - 1);
		}
		if (source && shown && first > shown + 1)
			add_entry(listing, (struct wp_entry){.kind = WP_ENTRY_GAP});
		for (int64_t at = first; at <= last; at++)
			add_entry(listing, (struct wp_entry){
								   WP_ENTRY_LINE, at,
								   at >= 1 && at <= length ? expand_tabs(source[at - 1]) : NULL,
								   at == line ? &lines[i] : NULL});
		shown = last;
	}
}

static void clear_entry(void *entry)
{
	g_free(((struct wp_entry *)entry)->text);
}

GArray *wp_listing_new(const struct wp_run *run, const GArray *lines,
                       const struct wp_listing_options *options)
{
	GArray *listing = g_array_new(FALSE, FALSE, sizeof(struct wp_entry));
	g_array_set_clear_func(listing, clear_entry);
	const struct wp_line *all = (const struct wp_line *)(void *)lines->data;
	for (size_t first = 0, end = 0; first < lines->len; first = end) {
		while (end < lines->len && strcmp(all[end].file, all[first].file) == 0)
			end++;
		add_file(listing, run, all + first, end - first, options);
	}
	return listing;
}
