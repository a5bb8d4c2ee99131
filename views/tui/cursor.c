/* Moving, zooming and selecting in the timeline. */
#include "views/content/names.h"
#include "views/tui/ui.h"

enum {
	NARROWEST_NS = 2000,
	FIRST_COLUMNS = 64,
	LONG_STEP = 8,
	MOST_LIT = 10000
};

static uint32_t thread_of_lane(const struct wp_timeline *timeline, int lane)
{
	return lane < (int)timeline->threads->len ? g_array_index(timeline->threads, uint32_t, lane)
	                                          : 0;
}

static int lane_of_thread(const struct wp_timeline *timeline, uint32_t thread)
{
	for (int lane = 0; lane < (int)timeline->threads->len; lane++)
		if (thread_of_lane(timeline, lane) == thread)
			return lane;
	return -1;
}

/* The window gets `width`, with the cursor `before` into it, as far as the run allows. */
static void place_window(struct wp_ui *ui, uint64_t width, uint64_t before)
{
	struct wp_timeline *timeline = &ui->timeline;
	uint64_t wall = MAX(ui->run->wall, 1);
	width = MIN(MAX(width, NARROWEST_NS), wall);
	timeline->window.from = MIN(timeline->cursor - MIN(before, timeline->cursor), wall - width);
	timeline->window.to = timeline->window.from + width;
}

static uint64_t window_width(const struct wp_timeline *timeline)
{
	return timeline->window.to - timeline->window.from;
}

static void show_range(struct wp_ui *ui, uint64_t from, uint64_t to)
{
	struct wp_timeline *timeline = &ui->timeline;
	if (timeline->cursor < from || timeline->cursor >= to)
		timeline->cursor = from;
	place_window(ui, to - from, timeline->cursor - from);
}

void wp_timeline_init(struct wp_ui *ui)
{
	const struct wp_run *run = ui->run;
	const struct wp_filter *filter = ui->input.filter;
	struct wp_timeline *timeline = &ui->timeline;
	timeline->activity = wp_activity_new(run);
	timeline->threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	timeline->history = g_array_new(FALSE, FALSE, sizeof(struct wp_moment));
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans && (!filter->threads || filter->threads[id]))
			g_array_append_val(timeline->threads, id);
	timeline->window.columns = FIRST_COLUMNS;
	show_range(ui, filter->from, filter->to ?: run->wall);
}

void wp_timeline_clear(struct wp_timeline *timeline)
{
	wp_activity_free(timeline->activity);
	g_array_unref(timeline->threads);
	g_array_unref(timeline->history);
	g_free(timeline->loads);
	wp_highlight_clear(&timeline->highlight);
}

int wp_timeline_lanes(const struct wp_timeline *timeline)
{
	return (int)(timeline->by_cpu ? timeline->activity->n_cpus : timeline->threads->len);
}

struct wp_moment wp_timeline_moment(const struct wp_ui *ui)
{
	const struct wp_timeline *timeline = &ui->timeline;
	int lane = timeline->lanes.cursor;
	if (timeline->by_cpu)
		return wp_moment_on_cpu(ui->run, timeline->activity->cpus[lane], timeline->cursor);
	return (struct wp_moment){thread_of_lane(timeline, lane), timeline->cursor};
}

static void select_range(struct wp_ui *ui, uint64_t from, uint64_t to)
{
	if (ui->narrowing.from == from && ui->narrowing.to == to)
		return;
	ui->narrowing.from = from;
	ui->narrowing.to = to;
	wp_ui_reselect(ui);
}

static void move_to(struct wp_ui *ui, uint64_t time)
{
	struct wp_timeline *timeline = &ui->timeline;
	timeline->cursor = MIN(time, MAX(ui->run->wall, 1) - 1);
	if (timeline->cursor < timeline->window.from || timeline->cursor >= timeline->window.to)
		place_window(ui, window_width(timeline), window_width(timeline) / 2);
	if (timeline->selecting) {
		int column = wp_window_column(&timeline->window, timeline->cursor);
		select_range(ui, MIN(timeline->anchor_from, wp_window_edge(&timeline->window, column)),
		             MAX(timeline->anchor_to, wp_window_edge(&timeline->window, column + 1)));
	}
}

/* To the middle of another column, which may lie outside the window. */
static void step(struct wp_ui *ui, int columns)
{
	const struct wp_window *window = &ui->timeline.window;
	double width = (double)(window->to - window->from) / window->columns;
	double column = wp_window_column(window, ui->timeline.cursor) + columns + 0.5;
	move_to(ui, (uint64_t)MAX((double)window->from + column * width, 0));
}

static bool arrow_key(struct wp_ui *ui, int key)
{
	if (key == KEY_LEFT || key == KEY_RIGHT)
		step(ui, key == KEY_RIGHT ? 1 : -1);
	else if (key == KEY_SLEFT || key == KEY_SRIGHT)
		step(ui, key == KEY_SRIGHT ? LONG_STEP : -LONG_STEP);
	else if (key == KEY_HOME || key == KEY_END)
		move_to(ui, key == KEY_END ? ui->run->wall : 0);
	else
		return wp_list_key(&ui->timeline.lanes, key);
	return true;
}

static void go(struct wp_ui *ui, struct wp_moment moment)
{
	ui->timeline.by_cpu = false;
	ui->timeline.lanes.cursor = lane_of_thread(&ui->timeline, moment.thread);
	move_to(ui, moment.time);
}

static void jump(struct wp_ui *ui, struct wp_moment target, const char *otherwise)
{
	struct wp_moment here = wp_timeline_moment(ui);
	if (!target.thread) {
		wp_ui_say(ui, "%s", otherwise);
	} else if (lane_of_thread(&ui->timeline, target.thread) < 0) {
		const struct wp_thread *thread = &ui->run->threads[target.thread];
		wp_ui_say(ui, "That is %s (%u), which has no lane here.", thread->name, thread->tid);
	} else {
		if (lane_of_thread(&ui->timeline, here.thread) >= 0)
			g_array_append_val(ui->timeline.history, here);
		go(ui, target);
	}
}

static bool jump_key(struct wp_ui *ui, int key)
{
	struct wp_moment here = wp_timeline_moment(ui);
	GArray *history = ui->timeline.history;
	if (key == 'w') {
		jump(ui, wp_moment_of_waker(ui->run, here),
		     "No thread of the program is known to have caused this.");
	} else if (key == 'p') {
		jump(ui, wp_moment_on_path(ui->input.path, here.time),
		     "No recorded thread was alive here.");
	} else if (key == '[' || key == ']') {
		jump(ui, wp_moment_of_wait(ui->run, here, key == ']'), "This thread has no further wait.");
	} else if (key == 'b' && history->len) {
		go(ui, g_array_index(history, struct wp_moment, history->len - 1));
		g_array_set_size(history, history->len - 1);
	} else {
		return false;
	}
	return true;
}

void wp_timeline_light(struct wp_ui *ui, const struct wp_finding *finding)
{
	struct wp_timeline *timeline = &ui->timeline;
	struct wp_highlight *highlight = &timeline->highlight;
	if (finding) {
		struct wp_highlight_scope scope = {ui->run, ui->input.path, ui->input.filter, MOST_LIT};
		wp_highlight_clear(highlight);
		*highlight = wp_highlight_finding(&scope, finding);
		timeline->visited = 0;
	}
	if (!highlight->count) {
		wp_ui_say(ui, finding ? "This finding is about no particular time."
		                      : "Move the cursor to a finding first.");
		return;
	}
	size_t rank = timeline->visited++ % highlight->longest.n;
	struct wp_lit lit = highlight->longest.at[rank];
	uint64_t length = lit.end - lit.start;
	uint32_t thread =
		lit.thread ?: wp_moment_on_path(ui->input.path, lit.start + length / 2).thread;
	timeline->selecting = false;
	ui->in_timeline = true;
	go(ui, (struct wp_moment){thread, lit.start + length / 2});
	timeline->lanes.cursor = MAX(timeline->lanes.cursor, 0);
	place_window(ui, 3 * length, 3 * length / 2);
	wp_ui_say(ui, "Stretch %zu of %s takes %s. Press v for the next, Esc to clear.", rank + 1,
	          wp_count(highlight->count).text, wp_duration((double)length).text);
}

static bool zoom_key(struct wp_ui *ui, int key)
{
	struct wp_timeline *timeline = &ui->timeline;
	uint64_t width = window_width(timeline), before = timeline->cursor - timeline->window.from;
	if (key == '+')
		place_window(ui, width / 2, width / 2 < NARROWEST_NS ? NARROWEST_NS / 2 : before / 2);
	else if (key == '-')
		place_window(ui, width * 2 + 1, before * 2);
	else if (key == 'z' && ui->narrowing.to)
		show_range(ui, ui->narrowing.from, ui->narrowing.to);
	else if (key == 'z' || key == '0')
		show_range(ui, 0, ui->run->wall);
	else
		return false;
	return true;
}

static void select_phase(struct wp_ui *ui)
{
	const struct wp_query *query = ui->answers[WP_QUERY_PHASES];
	wp_ui_say(ui, "The phases are not known yet.");
	for (uint32_t i = 0; query && i < query->phases->n_phases; i++) {
		const struct wp_phase *phase = &query->phases->phases[i];
		if (phase->start <= ui->timeline.cursor && ui->timeline.cursor < phase->end) {
			ui->timeline.selecting = false;
			select_range(ui, phase->start, phase->end);
			wp_ui_say(ui, "Phase %u of %u, with %.1f threads working.", i + 1,
			          query->phases->n_phases, phase->parallelism);
		}
	}
}

static void select_lane(struct wp_ui *ui)
{
	const struct wp_timeline *timeline = &ui->timeline;
	int lane = timeline->lanes.cursor;
	uint32_t cpu = timeline->by_cpu ? timeline->activity->cpus[lane] + 1 : 0;
	uint32_t thread = timeline->by_cpu ? 0 : thread_of_lane(timeline, lane);
	ui->narrowing.cpu = ui->narrowing.cpu == cpu ? 0 : cpu;
	ui->narrowing.thread = ui->narrowing.thread == thread ? 0 : thread;
	wp_ui_reselect(ui);
}

/* Keeps the cursor on the same work, where that can be told. */
static void switch_lanes(struct wp_ui *ui)
{
	struct wp_timeline *timeline = &ui->timeline;
	struct wp_moment here = wp_timeline_moment(ui);
	const struct wp_span *span = wp_moment_span(ui->run, here);
	timeline->by_cpu = !timeline->by_cpu && timeline->activity->n_cpus;
	timeline->lanes.cursor = timeline->by_cpu ? 0 : MAX(lane_of_thread(timeline, here.thread), 0);
	for (int lane = 0; timeline->by_cpu && lane < wp_timeline_lanes(timeline); lane++)
		if (span && wp_span_on_cpu(span) && span->cpu == timeline->activity->cpus[lane])
			timeline->lanes.cursor = lane;
}

static bool select_key(struct wp_ui *ui, int key)
{
	struct wp_timeline *timeline = &ui->timeline;
	if (key == ' ' || (key == KEY_ENTER && timeline->selecting)) {
		int column = wp_window_column(&timeline->window, timeline->cursor);
		timeline->selecting = !timeline->selecting;
		timeline->anchor_from = wp_window_edge(&timeline->window, column);
		timeline->anchor_to = wp_window_edge(&timeline->window, column + 1);
		move_to(ui, timeline->cursor);
	} else if (key == 'P') {
		select_phase(ui);
	} else if (key == 't') {
		select_lane(ui);
	} else if (key == 'c') {
		switch_lanes(ui);
	} else {
		return false;
	}
	return true;
}

bool wp_timeline_key(struct wp_ui *ui, int key)
{
	if (ui->in_timeline && arrow_key(ui, key))
		return true;
	bool taken = zoom_key(ui, key) || select_key(ui, key) || jump_key(ui, key);
	ui->in_timeline |= taken;
	return taken;
}

bool wp_timeline_search(struct wp_ui *ui)
{
	struct wp_timeline *timeline = &ui->timeline;
	int n_lanes = (int)timeline->threads->len,
		start = timeline->by_cpu ? -1 : timeline->lanes.cursor;
	for (int i = 1; i <= n_lanes; i++) {
		uint32_t id = thread_of_lane(timeline, (start + i) % n_lanes);
		const struct wp_thread *thread = &ui->run->threads[id];
		g_autofree char *command = wp_run_command_line(ui->run, thread->command);
		g_autofree char *title = wp_thread_title(ui->run, id);
		g_autofree char *label = g_strconcat(title, " ", command, NULL);
		if (wp_ui_matches(ui, label)) {
			go(ui, (struct wp_moment){id, CLAMP(timeline->cursor, thread->start,
			                                    MAX(thread->end, thread->start + 1) - 1)});
			return true;
		}
	}
	return false;
}
