/* What the thread under the timeline's cursor was doing, and its stack. */
#include "views/content/names.h"
#include "views/format/command_line.h"
#include "views/tui/ui.h"

enum {
	LEAST_COMMAND_COLUMNS = 12
};

static void describe_wait(const struct wp_run *run, struct wp_stretch stretch, GString *text)
{
	const struct wp_span *last = stretch.last;
	g_autofree char *reason = g_strdelimit(g_strdup(wp_reason_name(last->reason)), "_", ' ');
	const char *object = last->state == WP_BLOCKED
	                         ? run->tables->strings[run->tables->objects[last->object].name]
	                         : "";
	g_string_append_printf(text, " %s (%s%s%s)",
	                       wp_duration((double)(wp_span_end(last) - stretch.first->start)).text,
	                       reason, *object ? " " : "", object);
	if (last->waker)
		g_string_append_printf(text, ", %s %s %u",
		                       last->flags & WP_SPAN_INFERRED ? "probably for" : "woken by",
		                       run->threads[last->waker].name, run->threads[last->waker].tid);
}

static char *describe_state(const struct wp_run *run, struct wp_moment moment)
{
	const struct wp_span *span = wp_moment_span(run, moment);
	if (!span)
		return g_strdup(moment.time < run->threads[moment.thread].start ? "not started yet"
		                                                                : "has ended");
	GString *text = g_string_new(wp_state_name(span->state));
	if (span->reason)
		describe_wait(run, wp_moment_stretch(run, moment), text);
	else if (wp_span_on_cpu(span))
		g_string_append_printf(text, " on CPU %u", span->cpu);
	else
		g_string_append_printf(text, " %s", wp_duration((double)wp_span_length(span)).text);
	if (span->flags & WP_SPAN_STATISTICAL)
		g_string_append(text, ", statistical");
	return g_string_free(text, FALSE);
}

/* Regions are the outermost frames, for which a line seldom has room, so the innermost leads it. */
static int draw_region(const struct wp_ui *ui, int row, int column, uint32_t node)
{
	const struct wp_calls *calls = &ui->run->calls;
	while (node && !wp_calls_function(calls, node)->region)
		node = calls->nodes[node].parent;
	if (!node)
		return column;
	g_autofree char *name =
		wp_term_fit(&ui->screen.term, wp_calls_function(calls, node)->name, COLS / 3);
	return wp_screen_print(&ui->screen, row, column, ui->screen.inks[WP_ACCENT], "%s ", name);
}

/* Innermost first, from where the program called the system or a runtime. */
static void draw_stack(const struct wp_ui *ui, int row, uint32_t stack)
{
	const struct wp_screen *screen = &ui->screen;
	const struct wp_calls *calls = &ui->run->calls;
	uint32_t owner = calls->nodes[stack].owner, id = stack;
	while (id && id != owner && calls->nodes[id].parent != owner)
		id = calls->nodes[id].parent;
	bool in_program = wp_calls_function(calls, owner)->code == WP_CODE_PROGRAM;
	const char *joint = "in ";
	for (int column = draw_region(ui, row, 2, stack); id && column < COLS;
	     id = calls->nodes[id].parent) {
		const struct wp_node *node = &calls->nodes[id];
		const struct wp_call_function *function = &calls->functions[node->function];
		if (id < owner && in_program && function->code != WP_CODE_PROGRAM)
			continue;
		g_autofree char *name = wp_term_fit_function(&screen->term, function->name, COLS / 3);
		column = wp_screen_print(screen, row, column, screen->inks[WP_DIM], "%s", joint);
		column = wp_screen_print(screen, row, column, id == owner ? A_BOLD : A_NORMAL, "%s", name);
		if (id == owner && *node->file)
			column = wp_screen_print(screen, row, column, screen->inks[WP_DIM], " %s",
			                         wp_place(node->file, node->line).text);
		joint = wp_term_glyph(&screen->term, " ← ", " < ");
	}
}

void wp_detail_draw(const struct wp_ui *ui, int row)
{
	const struct wp_screen *screen = &ui->screen;
	struct wp_moment moment = wp_timeline_moment(ui);
	int column = wp_screen_print(screen, row, 0, screen->inks[WP_ACCENT], "%s  ",
	                             wp_timeline_time(&ui->timeline, moment.time).text);
	if (!moment.thread) {
		wp_screen_print(screen, row, column, A_NORMAL, "no thread of the program ran here");
		return;
	}
	g_autofree char *state = describe_state(ui->run, moment);
	g_autofree char *title = wp_thread_title(ui->run, moment.thread);
	column = wp_screen_print(screen, row, column, A_BOLD, "%s  ", title);
	column = wp_screen_print(screen, row, column, A_NORMAL, "%s", state);
	if (wp_moment_on_path(ui->input.path, moment.time).thread == moment.thread)
		column = wp_screen_print(screen, row, column, screen->inks[WP_INK_PATH], "  on the path");
	if (ui->run->tables->n_processes > 2 && COLS - column > LEAST_COMMAND_COLUMNS) {
		uint32_t id = wp_run_command_at(ui->run, moment.thread, moment.time);
		g_autofree char *command = wp_command_brief(&screen->term, ui->run, id, COLS - column - 2);
		wp_screen_print(screen, row, column + 2, screen->inks[WP_DIM], "%s", command);
	}
	const struct wp_span *span = wp_moment_span(ui->run, moment);
	if (span)
		draw_stack(ui, row + 1, span->stack);
}
