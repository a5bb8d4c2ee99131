/* The layout, and the lines around the timeline and the pane. */
#include <string.h>

#include "views/content/info.h"
#include "views/format/costs.h"
#include "views/tui/ui.h"

enum {
	LEAST_COLUMNS = 40,
	LEAST_LINES = 12,
	LINES_FOR_BOTH = 20,
	ROOMY_LINES = 30
};

static void draw_title(const struct wp_ui *ui)
{
	const struct wp_screen *screen = &ui->screen;
	attr_t ink = screen->inks[WP_INK_BAR];
	unsigned threads = ui->timeline.threads->len, cpus = ui->run->cpus;
	g_autofree char *facts = g_strdup_printf(
		"%s, %s thread%s, %u CPU%s", wp_duration((double)ui->run->wall).text,
		wp_count(threads).text, threads == 1 ? "" : "s", cpus, cpus == 1 ? "" : "s");
	int facts_at = MAX(COLS - 1 - wp_term_columns(facts), 0);
	wp_screen_fill(0, 0, COLS, ink);
	int column = wp_screen_print(screen, 0, 1, ink | A_BOLD, "wallprof  ");
	g_autofree char *command = wp_info_command(ui->run);
	g_autofree char *fitted = wp_term_fit(&screen->term, command, MAX(facts_at - column - 2, 1));
	wp_screen_print(screen, 0, column, ink, "%s", fitted);
	wp_screen_print(screen, 0, facts_at, ink, "%s", facts);
}

static void draw_tabs(const struct wp_ui *ui, int row)
{
	static const char *const names[WP_TAB_NUMBERED] = {
		"Findings", "Flat", "Top-down", "Bottom-up", "Callers", "Flame", "Locks", "Source", "More"};
	const struct wp_screen *screen = &ui->screen;
	const char *gap = COLS >= 94 ? " " : "";
	int column = 0;
	for (unsigned tab = 0; tab < WP_TAB_NUMBERED; tab++) {
		bool current = tab == ui->tab;
		attr_t ink = current ? screen->inks[WP_INK_BAR] | A_BOLD : screen->inks[WP_PLAIN];
		column =
			wp_screen_print(screen, row, column, current ? ink : screen->inks[WP_ACCENT], "%s%u%s",
		                    gap, tab + 1, current || COLS >= 83 || COLS < 76 ? " " : "");
		if (current || COLS >= 76)
			column = wp_screen_print(screen, row, column, ink, "%s%s", names[tab], gap) + !*gap;
	}
}

static char *describe_selection(const struct wp_ui *ui)
{
	const struct wp_narrowing *narrowing = &ui->narrowing;
	const struct wp_thread *thread = &ui->run->threads[narrowing->thread];
	GString *text = g_string_new(NULL);
	if (narrowing->to)
		g_string_append_printf(text, ", %s to %s",
		                       wp_timeline_time(&ui->timeline, narrowing->from).text,
		                       wp_timeline_time(&ui->timeline, narrowing->to).text);
	if (narrowing->thread)
		g_string_append_printf(text, ", thread %s (%u)", thread->name, thread->tid);
	if (narrowing->cpu)
		g_string_append_printf(text, ", CPU %u", narrowing->cpu - 1);
	if (narrowing->function) {
		g_autofree char *name =
			wp_term_fit_function(&ui->screen.term, narrowing->function->name, COLS / 3);
		g_string_append_printf(text, ", through %s", name);
	}
	for (unsigned i = 0; i < narrowing->hidden->len; i++)
		g_string_append_printf(text, ", %s hidden", basename(narrowing->hidden->pdata[i]));
	if (ui->input.selection)
		g_string_append_printf(text, ", %s", ui->input.selection);
	g_string_erase(text, 0, MIN(text->len, strlen(", ")));
	return g_string_free(text, text->len == 0);
}

static void draw_selection(const struct wp_ui *ui, int row)
{
	const struct wp_screen *screen = &ui->screen;
	const struct wp_query *costs = ui->answers[WP_QUERY_COSTS];
	bool weighted = wp_pane_of(ui->tab) != &wp_page_pane;
	g_autofree char *selection = ui->tab == WP_TAB_WHAT_IF ? NULL : describe_selection(ui);
	int column = 0;
	if (wp_ui_pending(ui))
		column = wp_screen_print(screen, row, 0, screen->inks[WP_WARNING], "Computing... ");
	else if (weighted)
		column = wp_screen_print(
			screen, row, 0, screen->inks[WP_DIM], "%s of %s. ",
			wp_duration(wp_cost_of(wp_tree_total(costs->tree, 0), costs->order.weight)).text,
			wp_weight_phrase(costs->order.weight));
	if (selection)
		wp_screen_print(screen, row, column, screen->inks[WP_ACCENT], "Selected: %s", selection);
	else
		wp_screen_print(screen, row, column, screen->inks[WP_DIM], "The whole run.");
}

static const char *hints_for(const struct wp_ui *ui)
{
	if (ui->tab >= WP_TAB_NUMBERED && !ui->in_timeline)
		return "Esc back";
	if (!ui->in_timeline && ui->tab == WP_TAB_FINDINGS)
		return "Tab timeline\tv show there\tEnter source\tx what-if\t/ search\to enlarge\tf filter";
	if (!ui->in_timeline)
		return wp_pane_of(ui->tab)->hints;
	if (ui->timeline.selecting)
		return "Left/Right extend\tSpace finish\tEsc cancel";
	if (ui->timeline.highlight.count)
		return "Tab lower pane\tv next longest\tEsc clear\t0 whole run\tw waker\tp path";
	if (ui->narrowing.to)
		return "Tab lower pane\tEsc unselect\tz zoom to it\tw waker\tp path\t+/- zoom\tc CPUs";
	return "Tab lower pane\t+/- zoom\tSpace select\tw waker\tp path\tt this lane\tc CPUs";
}

static int draw_hints(const struct wp_screen *screen, int column, int end, const char *hints)
{
	g_auto(GStrv) each = g_strsplit(hints, "\t", -1);
	for (char **hint = each; *hint && column + (int)strlen(*hint) <= end; hint++) {
		int key = (int)strcspn(*hint, " ");
		column =
			wp_screen_print(screen, LINES - 1, column, screen->inks[WP_BOLD], "%.*s", key, *hint);
		column =
			wp_screen_print(screen, LINES - 1, column, screen->inks[WP_DIM], "%s", *hint + key) + 2;
	}
	return column;
}

static void draw_last_line(const struct wp_ui *ui)
{
	const struct wp_screen *screen = &ui->screen;
	const char *always = "? help\tq quit";
	int row = LINES - 1, column = 0;
	if (ui->prompt == WP_PROMPT_FACTOR) {
		g_autofree char *name = wp_term_fit_function(&screen->term, ui->sped_up->name, COLS / 3);
		column = wp_screen_print(screen, row, 0, A_BOLD, "Speed up %s how many times? [2] ", name);
	} else if (ui->prompt) {
		column = wp_screen_print(screen, row, 0, A_BOLD,
		                         "Search%s: ", ui->in_timeline ? " threads" : "");
	}
	if (ui->prompt) {
		column = wp_screen_print(screen, row, column, A_NORMAL, "%s", ui->typed->str);
		wp_screen_fill(row, column, 1, A_REVERSE);
	} else if (ui->message) {
		wp_screen_print(screen, row, 0, screen->inks[WP_WARNING], "%s", ui->message);
	} else {
		column = COLS - (int)strlen(always) - 2;
		draw_hints(screen, 0, column - 2, hints_for(ui));
		if (ui->tab < WP_TAB_NUMBERED)
			draw_hints(screen, column, COLS, always);
	}
}

static void take_rows(struct wp_area *area, int rows)
{
	area->top += rows;
	area->height -= rows;
}

static void draw_halves(struct wp_ui *ui, struct wp_area area)
{
	const struct wp_screen *screen = &ui->screen;
	if (*ui->caveats) {
		unsigned count = g_strv_length(ui->caveats);
		wp_screen_print(screen, area.top, 0, screen->inks[WP_WARNING], "%u note%s (press ?): %s",
		                count, count == 1 ? "" : "s", *ui->caveats);
		take_rows(&area, 1);
	}
	bool one = ui->enlarged || LINES < LINES_FOR_BOTH;
	if (one && ui->in_timeline) {
		take_rows(&area, wp_timeline_draw(ui, (struct wp_area){area.top, area.height - 1}));
		draw_selection(ui, area.top);
		return;
	}
	if (!one)
		take_rows(&area, wp_timeline_draw(ui, (struct wp_area){area.top, area.height * 11 / 20}));
	take_rows(&area, !one && LINES >= ROOMY_LINES);
	draw_tabs(ui, area.top);
	draw_selection(ui, area.top + 1);
	take_rows(&area, 2);
	wp_pane_of(ui->tab)->draw(ui, area);
}

void wp_ui_draw(struct wp_ui *ui)
{
	attrset(A_NORMAL);
	erase();
	if (COLS < LEAST_COLUMNS || LINES < LEAST_LINES) {
		wp_screen_print(&ui->screen, 0, 0, A_NORMAL, "Needs %dx%d; q quits", LEAST_COLUMNS,
		                LEAST_LINES);
	} else {
		struct wp_area area = {1, LINES - 2};
		draw_title(ui);
		if (ui->tab == WP_TAB_HELP)
			wp_page_pane.draw(ui, area);
		else
			draw_halves(ui, area);
		draw_last_line(ui);
	}
	refresh();
}
