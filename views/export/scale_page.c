/* The page has the text view's lines and tables, and charts in place of its plot. It has no script.
 */
#include "views/export/scale_page.h"

#include <stdlib.h>

#include "views/export/scale_charts.h"
#include "views/format/table.h"
#include "views/text/scale.h"

__asm__(".pushsection .rodata\nwp_scale_style:\n.incbin \"views/web/scale.css\"\n"
        ".byte 0\n.popsection");
extern const char wp_scale_style[];

/* Gets what the text view prints. */
struct capture {
	FILE *page, *stream;
	char *text;
	size_t size, done; /* bytes printed, and those of them that are on the page */
};

static const char *const classes[WP_STYLE_COUNT] = {
	[WP_PLAIN] = "",          [WP_BOLD] = "bold", [WP_DIM] = "muted",     [WP_GOOD] = "good",
	[WP_WARNING] = "warning", [WP_BAD] = "bad",   [WP_ACCENT] = "accent",
};

/* `text` is safe text, as views/format/term.h has it. */
static void put_text(FILE *page, enum wp_style style, const char *text)
{
	g_autofree char *escaped = g_markup_escape_text(text, -1);

	if (*escaped)
		fprintf(page, "<span class=\"%s\">%s</span>", classes[style], escaped);
}

static void put_lines(struct capture *capture)
{
	fflush(capture->stream);
	g_auto(GStrv) lines = g_strsplit(capture->text + capture->done, "\n", -1);

	capture->done = capture->size;
	for (char **line = lines; *line; line++) {
		if (!**line)
			continue;
		fputs(line > lines && !*line[-1] ? "<p class=\"gap\">" : "<p>", capture->page);
		for (const char *rest = *line; *rest;) {
			enum wp_style style;
			g_autofree char *text = wp_term_take_run(&rest, &style);

			put_text(capture->page, style, text);
		}
		fputs("</p>\n", capture->page);
	}
}

static void put_cell(FILE *page, const char *tag, const struct wp_column *column,
                     enum wp_style style, const char *text)
{
	fprintf(page, "<%s%s>", tag, column->kind == WP_COLUMN_NUMBER ? "" : " class=\"name\"");
	put_text(page, style, text);
}

static void put_table(const struct wp_table_contents *table, void *context)
{
	struct capture *capture = context;

	put_lines(capture);
	fputs("<table><tr>", capture->page);
	for (size_t i = 0; i < table->n_columns && table->columns[i].title; i++)
		put_cell(capture->page, "th", &table->columns[i], WP_PLAIN, table->columns[i].title);
	for (size_t first = 0; first < table->n_cells; first += table->n_columns) {
		const struct wp_table_cell *row = &table->cells[first];

		fputs("\n<tr>", capture->page);
		for (size_t i = 0; i < table->n_columns; i++)
			put_cell(capture->page, "td", &table->columns[i], row[i].style, row[i].text);
	}
	fputs("</table>\n", capture->page);
}

static void put_section(FILE *page, const struct wp_scale_view *view,
                        void (*print)(const struct wp_term *, const struct wp_scale_view *))
{
	struct capture capture = {.page = page};

	capture.stream = open_memstream(&capture.text, &capture.size);
	if (!capture.stream)
		g_error("out of memory");
	fputs("<section>\n", page);
	print(&(struct wp_term){capture.stream, .colour = true, .utf8 = true, .take_table = put_table,
	                        .context = &capture},
	      view);
	put_lines(&capture);
	fputs("</section>\n", page);
	fclose(capture.stream);
	free(capture.text);
}

void wp_scale_write_page(FILE *out, const struct wp_scale_view *view)
{
	fprintf(out,
	        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
	        "<meta http-equiv=\"Content-Security-Policy\" "
	        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	        "<title>wallprof scale</title>\n<style>\n%s</style>\n",
	        wp_scale_style);
	put_section(out, view, wp_scale_print_answer);
	fputs("<div class=\"charts\"><section><h2>Speed-up</h2>\n", out);
	wp_scale_write_speedup_chart(out, view);
	fputs("</section><section><h2>Where the wall time goes</h2>\n", out);
	wp_scale_write_loss_chart(out, view);
	fputs("</section></div>\n", out);
	put_section(out, view, wp_scale_print_details);
	fputs("</html>\n", out);
}
