/* What is selected and shown, and the queries that follow from it. */
#include <string.h>

#include "views/tui/ui.h"

void wp_ui_say(struct wp_ui *ui, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_free(ui->message);
	ui->message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

void wp_ui_reselect(struct wp_ui *ui)
{
	ui->versions[WP_QUERY_COSTS]++;
	ui->versions[WP_QUERY_LOCKS]++;
	ui->versions[WP_QUERY_FINDINGS]++;
	ui->versions[WP_QUERY_TOPICS]++;
}

void wp_ui_show(struct wp_ui *ui, enum wp_tab tab)
{
	if (ui->tab < WP_TAB_NUMBERED)
		ui->tab_below = ui->tab;
	ui->tab = tab;
	ui->in_timeline = false;
	ui->searches = 0;
	g_clear_pointer(&ui->page, g_array_unref);
}

enum wp_query_kind wp_query_for(enum wp_tab tab)
{
	return tab == WP_TAB_FINDINGS  ? WP_QUERY_FINDINGS
	       : tab == WP_TAB_LOCKS   ? WP_QUERY_LOCKS
	       : tab == WP_TAB_TOPICS  ? WP_QUERY_TOPICS
	       : tab == WP_TAB_WHAT_IF ? WP_QUERY_WHAT_IF
	                               : WP_QUERY_COSTS;
}

static bool is_stale(const struct wp_ui *ui, enum wp_query_kind kind)
{
	return !ui->answers[kind] || ui->answers[kind]->version != ui->versions[kind];
}

bool wp_ui_pending(const struct wp_ui *ui)
{
	return is_stale(ui, wp_query_for(ui->tab));
}

/* One query of a kind runs at a time, so a selection that is being dragged makes no backlog. */
static void ask(struct wp_ui *ui, enum wp_query_kind kind)
{
	if (ui->running[kind] || !is_stale(ui, kind))
		return;
	struct wp_query *query = g_new(struct wp_query, 1);
	*query = (struct wp_query){
		.kind = kind,
		.version = ui->versions[kind],
		.filter = wp_filter_narrow(ui->run, ui->input.filter, &ui->narrowing),
		.order = ui->order,
		.function = ui->sped_up ? ui->sped_up - ui->run->calls.functions : 0,
		.factor = ui->factor,
		.term = wp_page_term(ui),
		.file = ui->input.file,
	};
	ui->running[kind] = true;
	wp_queries_start(ui->queries, query);
}

bool wp_ui_tend_queries(struct wp_ui *ui)
{
	bool any = false;
	for (struct wp_query *query; (query = wp_queries_collect(ui->queries)); any = true) {
		for (int kind = 0; query->kind == WP_QUERY_COSTS && kind < WP_OUTLINE_KIND_COUNT; kind++)
			g_clear_pointer(&ui->calls[kind].rows, g_array_unref);
		g_clear_pointer(&ui->page, g_array_unref);
		wp_queries_discard(ui->queries, ui->answers[query->kind]);
		ui->answers[query->kind] = query;
		ui->running[query->kind] = false;
	}
	ask(ui, wp_query_for(ui->tab));
	ask(ui, WP_QUERY_COSTS);
	ask(ui, WP_QUERY_PHASES);
	return any;
}

bool wp_ui_matches(const struct wp_ui *ui, const char *text)
{
	return ui->search && strcasestr(text, ui->search);
}

const struct wp_call_function *wp_ui_function(struct wp_ui *ui)
{
	if (!ui->in_timeline)
		return wp_pane_of(ui->tab)->current(ui);
	const struct wp_calls *calls = &ui->run->calls;
	const struct wp_span *span = wp_moment_span(ui->run, wp_timeline_moment(ui));
	return span && span->stack ? wp_calls_function(calls, calls->nodes[span->stack].owner) : NULL;
}

const struct wp_pane *wp_pane_of(enum wp_tab tab)
{
	if (tab >= WP_TAB_FLAT && tab <= WP_TAB_CALLERS)
		return &wp_calls_pane;
	return tab == WP_TAB_FLAME ? &wp_flame_pane : &wp_page_pane;
}
