/* The tabs that are text. What the commands would print is captured, styles and all, and scrolled.
 */
#include <stdlib.h>
#include <string.h>

#include "views/tui/ui.h"

enum {
	MARGIN = 1
};

struct line {
	char *text; /* as wp_term_print() writes it, in colour */
	struct wp_page_mark about;
};

static void clear_line(void *line)
{
	g_free(((struct line *)line)->text);
}

struct wp_term wp_page_term(const struct wp_ui *ui)
{
	return (struct wp_term){.width = COLS - MARGIN, .colour = true, .utf8 = ui->screen.term.utf8};
}

static const GArray *page_of(struct wp_ui *ui)
{
	if (ui->page)
		return ui->page;
	ui->page = g_array_new(FALSE, FALSE, sizeof(struct line));
	g_array_set_clear_func(ui->page, clear_line);

	char *text = NULL;
	size_t size = 0;
	struct wp_term term = wp_page_term(ui);
	term.out = open_memstream(&text, &size);
	if (!term.out)
		return ui->page;
	g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(struct wp_page_mark));
	wp_contents_print(ui, &term, marks);
	fclose(term.out);

	struct wp_page_mark about = {0};
	for (size_t at = 0, next_mark = 0, length; at < size; at += length + 1) {
		for (; next_mark < marks->len; next_mark++) {
			struct wp_page_mark mark = g_array_index(marks, struct wp_page_mark, next_mark);
			if ((size_t)mark.offset > at)
				break;
			about = mark;
		}
		length = strcspn(text + at, "\n");
		g_array_append_vals(ui->page, &(struct line){g_strndup(text + at, length), about}, 1);
	}
	free(text);
	ui->lists[ui->tab].length = (int)ui->page->len;
	return ui->page;
}

static const struct line *line_at(struct wp_ui *ui, int index)
{
	const GArray *page = page_of(ui);
	return index < (int)page->len ? &g_array_index(page, struct line, index) : NULL;
}

static const struct wp_call_function *current_function(struct wp_ui *ui)
{
	const struct line *line = line_at(ui, ui->lists[ui->tab].cursor);
	return line ? line->about.function : NULL;
}

static void draw_line(const struct wp_ui *ui, int row, const char *text)
{
	const struct wp_screen *screen = &ui->screen;
	for (int column = MARGIN; *text;) {
		enum wp_style style;
		g_autofree char *run = wp_term_take_run(&text, &style);
		column = wp_screen_print(screen, row, column, screen->inks[style], "%s", run);
	}
}

static void draw(struct wp_ui *ui, struct wp_area area)
{
	const struct wp_screen *screen = &ui->screen;
	struct wp_list *list = &ui->lists[ui->tab];
	wp_list_settle(list, (int)page_of(ui)->len, area.height);
	for (int i = list->top; i < MIN(list->top + list->height, list->length); i++) {
		int row = area.top + i - list->top;
		draw_line(ui, row, line_at(ui, i)->text);
		if (i == list->cursor && !ui->in_timeline)
			wp_screen_print(screen, row, 0, screen->inks[WP_ACCENT], "%s",
			                wp_term_glyph(&screen->term, "▌", ">"));
		else if (i == list->top + list->height - 1 && i + 1 < list->length)
			wp_screen_print(screen, row, 0, screen->inks[WP_DIM], "%s",
			                wp_term_glyph(&screen->term, "↓", ":"));
	}
}

static bool take_key(struct wp_ui *ui, int key)
{
	const struct line *line = line_at(ui, ui->lists[ui->tab].cursor);
	if (key == 'v' && line && line->about.finding) {
		wp_timeline_light(ui, line->about.finding);
		return true;
	}
	return wp_list_key(&ui->lists[ui->tab], key);
}

static bool line_matches(const struct wp_ui *ui, const char *text)
{
	g_autoptr(GString) plain = g_string_new(NULL);
	for (enum wp_style style; *text;) {
		g_autofree char *run = wp_term_take_run(&text, &style);
		g_string_append(plain, run);
	}
	return wp_ui_matches(ui, plain->str);
}

static bool search(struct wp_ui *ui)
{
	struct wp_list *list = &ui->lists[ui->tab];
	int length = (int)page_of(ui)->len;
	for (int step = ui->searches > 0; length && step <= length; step++) {
		int i = (list->cursor + step) % length;
		if (line_matches(ui, line_at(ui, i)->text)) {
			list->cursor = i;
			return true;
		}
	}
	return false;
}

const struct wp_pane wp_page_pane = {
	draw, take_key, search, current_function,
	"Tab timeline\tEnter source\tx what-if\t/ search\to enlarge\tf filter"};
