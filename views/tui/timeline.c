/* Drawing the timeline: an axis, the number of working threads, the path, and a lane for each
 * thread or CPU. A cell shows the state that most of its time had. */
#include <math.h>
#include <string.h>

#include "views/content/names.h"
#include "views/tui/ui.h"

enum {
	NARROW_LABEL = 16,
	WIDE_LABEL = 24,
	OTHER_ROWS = 5, /* the axis, the path, the legend and the details */
	TICK_COLUMNS = 12,
	BLOCKED_DISCOUNT = 8,
};

struct cell {
	const char *glyph;
	attr_t ink;
};

struct canvas {
	const struct wp_ui *ui;
	const struct wp_screen *screen;
	const struct wp_window *window;
	struct wp_path_column *path_columns; /* by column */
	int left;                            /* the screen column of the first */
	int cursor;                          /* column */
};

static struct wp_word format_time(uint64_t time, uint64_t largest, double resolution)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;
	double scale = 1;
	for (; unit + 1 < G_N_ELEMENTS(units) && (double)largest >= 1000 * scale; unit++)
		scale *= 1000;
	int decimals = (int)MAX(ceil(log10(scale / MAX(resolution, 1)) - 1e-9), 0);
	struct wp_word word;
	g_snprintf(word.text, sizeof word.text, "%.*f %s", decimals, (double)time / scale, units[unit]);
	return word;
}

struct wp_word wp_timeline_time(const struct wp_timeline *timeline, uint64_t time)
{
	const struct wp_window *window = &timeline->window;
	return format_time(time, MAX(window->to, time),
	                   (double)(window->to - window->from) / window->columns / 2);
}

static const char *level_glyph(const struct wp_term *term, double fraction)
{
	static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	static const char *const ascii[] = {" ", "_", "_", ".", "-", "-", "=", "=", "#"};
	long eighths = CLAMP(lround(fraction * 8), 0, 8);
	return wp_term_glyph(term, blocks[eighths], ascii[eighths]);
}

/* With colour and UTF-8, a bar's height tells how much of the cell the thread ran. Without, the
 * path needs glyphs of its own. */
static struct cell state_cell(const struct wp_screen *screen, enum wp_state state, double running,
                              bool on_path)
{
	static const struct {
		const char *utf8[2], *ascii[2]; /* off and on the path */
		int ink;
	} looks[WP_STATE_COUNT] = {
		[WP_RUNNING] = {{"░", "█"}, {"=", "#"}, WP_INK_RUNNING},
		[WP_SPINNING] = {{"~", "≈"}, {"~", "S"}, WP_INK_SPINNING},
		[WP_RUNNABLE] = {{"+", "╋"}, {"+", "*"}, WP_INK_RUNNABLE},
		[WP_THROTTLED] = {{"+", "╋"}, {"+", "*"}, WP_INK_RUNNABLE},
		[WP_BLOCKED] = {{"·", "━"}, {".", "_"}, WP_INK_BLOCKED},
		[WP_UNKNOWN] = {{"?", "?"}, {"?", "?"}, WP_BAD},
	};
	const struct wp_term *term = &screen->term;
	struct cell cell = {
		wp_term_glyph(term, looks[state].utf8[on_path], looks[state].ascii[on_path]),
		screen->inks[on_path ? WP_INK_PATH : looks[state].ink]};
	if (state == WP_RUNNING && term->utf8 && term->colour)
		cell.glyph = level_glyph(term, MAX(running * 6, 1) / 8);
	return cell;
}

/* A little work shows even among much blocking, which is the background of most lanes. */
static struct cell slice_cell(const struct wp_screen *screen, const struct wp_state_times *slice,
                              uint64_t width, bool on_path)
{
	uint64_t scores[WP_STATE_COUNT];
	memcpy(scores, slice->ns, sizeof scores);
	scores[WP_BLOCKED] = (scores[WP_BLOCKED] + BLOCKED_DISCOUNT - 1) / BLOCKED_DISCOUNT;
	enum wp_state most = WP_RUNNING;
	for (int state = 0; state < WP_STATE_COUNT; state++)
		if (scores[state] > scores[most])
			most = state;
	if (!scores[most])
		return (struct cell){" ", A_NORMAL};
	return state_cell(screen, most, (double)slice->ns[WP_RUNNING] / (double)MAX(width, 1), on_path);
}

static uint64_t column_width(const struct wp_window *window, int column)
{
	return wp_window_edge(window, column + 1) - wp_window_edge(window, column);
}

static bool is_selected(const struct canvas *canvas, int column)
{
	const struct wp_narrowing *narrowing = &canvas->ui->narrowing;
	return wp_window_edge(canvas->window, column + 1) > narrowing->from &&
	       wp_window_edge(canvas->window, column) < narrowing->to;
}

static void put_cell(const struct canvas *canvas, int row, int column, struct cell cell)
{
	bool faded = canvas->ui->narrowing.to && !is_selected(canvas, column);
	attrset(faded ? canvas->screen->inks[WP_INK_BLOCKED] : cell.ink);
	mvaddstr(row, canvas->left + column, cell.glyph);
}

/* At most one in a column; a later name covers an earlier one. */
static void draw_marks(const struct canvas *canvas, int row)
{
	const struct wp_run *run = canvas->ui->run;
	const struct wp_screen *screen = canvas->screen;
	uint64_t from = canvas->window->from;
	for (uint32_t i = 0; i < run->n_marks; i++) {
		const struct wp_change *mark = &run->marks[i];
		if (mark->time < from || mark->time >= canvas->window->to)
			continue;
		int column = wp_window_column(canvas->window, mark->time);
		wp_screen_print(screen, row, canvas->left + column, screen->inks[WP_ACCENT], "%s%s ",
		                wp_term_glyph(&screen->term, "▾", "v"), run->tables->strings[mark->id]);
		from = wp_window_edge(canvas->window, column + 1);
	}
}

static void draw_axis(const struct canvas *canvas, int row)
{
	const struct wp_window *window = canvas->window;
	const struct wp_screen *screen = canvas->screen;
	double column_ns = (double)(window->to - window->from) / window->columns;
	int label = (int)strlen(format_time(window->to, window->to, column_ns * TICK_COLUMNS).text);
	double least = MAX(column_ns * MAX(label + 3, TICK_COLUMNS - 3), 1);
	double decade = pow(10, floor(log10(least)));
	uint64_t step = llround(decade * (least <= decade       ? 1
	                                  : least <= 2 * decade ? 2
	                                  : least <= 5 * decade ? 5
	                                                        : 10));
	for (uint64_t time = (window->from + step - 1) / step * step; time < window->to; time += step) {
		struct wp_word text = format_time(time, window->to, (double)step);
		int column = canvas->left + wp_window_column(window, time);
		if (column + 1 + (int)strlen(text.text) <= COLS)
			wp_screen_print(screen, row, column, screen->inks[WP_DIM], "%s%s",
			                wp_term_glyph(&screen->term, "▏", "|"), time ? text.text : "0");
	}
	draw_marks(canvas, row);
	for (int column = 0; column < window->columns; column++)
		if (is_selected(canvas, column))
			mvchgat(row, canvas->left + column, 1, screen->inks[WP_INK_BAR],
			        PAIR_NUMBER(screen->inks[WP_INK_BAR]), NULL);
	if (window->to - window->from < canvas->ui->run->wall)
		wp_screen_print(screen, row, 0, screen->inks[WP_DIM], "zoom %.0fx",
		                (double)canvas->ui->run->wall / (double)(window->to - window->from));
}

static void draw_parallelism(const struct canvas *canvas, struct wp_area area)
{
	const struct wp_timeline *timeline = &canvas->ui->timeline;
	const struct wp_window *window = canvas->window;
	const struct wp_screen *screen = canvas->screen;
	const struct wp_load *sums =
		timeline->loads + (size_t)timeline->activity->n_cpus * window->columns;
	g_autofree double *levels = g_new(double, window->columns);
	double top = MAX(MIN(timeline->activity->n_cpus, timeline->threads->len), 1);
	for (int column = 0; column < window->columns; column++) {
		levels[column] = sums[column].running_ns / (double)MAX(column_width(window, column), 1);
		top = MAX(top, round(levels[column]));
	}
	int bottom = area.top + area.height - 1;
	for (int column = 0; column < window->columns; column++)
		for (int rise = 0; rise < area.height; rise++) {
			double part = levels[column] / top * area.height - rise;
			if (rise == 0 && levels[column] >= 0.25)
				part = MAX(part, 0.125);
			put_cell(canvas, bottom - rise, column,
			         (struct cell){level_glyph(&screen->term, part), screen->inks[WP_DIM]});
		}
	wp_screen_print(screen, bottom, 0, A_NORMAL,
	                top > 9 ? "working %.0f/%.0f" : "working %.1f/%.0f", levels[canvas->cursor],
	                top);
}

static void draw_path(const struct canvas *canvas, int row)
{
	wp_screen_print(canvas->screen, row, 0, canvas->screen->inks[WP_INK_PATH], "critical path");
	for (int column = 0; column < canvas->window->columns; column++) {
		struct wp_state_times slice = canvas->path_columns[column].slice;
		/* Here blocking is no background: undo what slice_cell() takes from it. */
		slice.ns[WP_BLOCKED] *= BLOCKED_DISCOUNT;
		put_cell(canvas, row, column,
		         slice_cell(canvas->screen, &slice, slice.ns[WP_RUNNING], true));
	}
}

static void draw_label(const struct canvas *canvas, int row, int lane, const char *name,
                       uint32_t id)
{
	const struct wp_ui *ui = canvas->ui;
	bool current = lane == ui->timeline.lanes.cursor;
	attr_t ink = !current ? A_NORMAL : ui->in_timeline ? A_REVERSE : A_BOLD;
	g_autofree char *number = g_strdup_printf(" %.0u", id);
	int room = canvas->left - 1 - (int)strlen(number);
	g_autofree char *fitted = wp_term_fit(&canvas->screen->term, name, room);
	wp_screen_fill(row, 0, canvas->left - 1, ink);
	wp_screen_print(canvas->screen, row, 0, ink, "%s", fitted);
	wp_screen_print(canvas->screen, row, room, current ? ink : canvas->screen->inks[WP_DIM], "%s",
	                number);
}

/* By column: whether the highlight has any of it on the thread's lane. NULL if nothing is lit. */
static bool *find_lit_columns(const struct canvas *canvas, uint32_t thread)
{
	const struct wp_highlight *highlight = &canvas->ui->timeline.highlight;
	const struct wp_window *window = canvas->window;
	bool *columns = highlight->count ? g_new0(bool, window->columns) : NULL;
	WP_EACH (lit, highlight->longest) {
		uint64_t start = MAX(lit->start, window->from), end = MIN(lit->end, window->to);
		if (!columns || start >= end || (lit->thread && lit->thread != thread))
			continue;
		for (int i = wp_window_column(window, start); i <= wp_window_column(window, end - 1); i++)
			columns[i] = true;
	}
	return columns;
}

/* A process's main thread goes by its rank, or by the file that it works on. */
static void draw_thread_label(const struct canvas *canvas, int row, int lane, uint32_t id)
{
	const struct wp_run *run = canvas->ui->run;
	const struct wp_thread *thread = &run->threads[id];
	g_autofree char *process =
		thread->tid == thread->pid
			? wp_process_title(&canvas->screen->term, run, id, canvas->left - 2)
			: NULL;
	draw_label(canvas, row, lane, process ?: thread->name, process ? 0 : thread->tid);
}

static void draw_thread(const struct canvas *canvas, int row, int lane)
{
	const struct wp_timeline *timeline = &canvas->ui->timeline;
	uint32_t id = g_array_index(timeline->threads, uint32_t, lane);
	g_autofree bool *lit = find_lit_columns(canvas, id);
	g_autofree struct wp_state_times *slices =
		g_new(struct wp_state_times, canvas->window->columns);
	wp_activity_of_thread(timeline->activity, id, canvas->window, slices);
	draw_thread_label(canvas, row, lane, id);
	for (int column = 0; column < canvas->window->columns; column++) {
		struct cell cell =
			slice_cell(canvas->screen, &slices[column], column_width(canvas->window, column),
		               wp_path_column_has(&canvas->path_columns[column], id));
		if (lit)
			cell.ink = lit[column] ? cell.ink | A_REVERSE : canvas->screen->inks[WP_INK_BLOCKED];
		put_cell(canvas, row, column, cell);
	}
}

static void draw_cpu(const struct canvas *canvas, int row, int lane)
{
	const struct wp_timeline *timeline = &canvas->ui->timeline;
	const struct wp_load *loads = timeline->loads + (size_t)lane * canvas->window->columns;
	uint32_t cpu = timeline->activity->cpus[lane];
	g_autofree char *name = g_strdup_printf("CPU %u", cpu);
	draw_label(canvas, row, lane, name, 0);
	for (int column = 0; column < canvas->window->columns; column++) {
		struct wp_state_times slice = {.ns = {[WP_RUNNING] = llround(loads[column].running_ns),
		                                      [WP_SPINNING] = llround(loads[column].spinning_ns)}};
		put_cell(canvas, row, column,
		         slice_cell(canvas->screen, &slice, column_width(canvas->window, column),
		                    canvas->path_columns[column].cpu == cpu + 1));
	}
}

static void draw_legend(const struct canvas *canvas, int row)
{
	static const struct {
		enum wp_state state;
		bool on_path;
		const char *meaning;
	} entries[] = {
		{WP_RUNNING, true, NULL},         {WP_BLOCKED, true, "path"},
		{WP_RUNNING, false, "running"},   {WP_SPINNING, false, "spinning"},
		{WP_RUNNABLE, false, "runnable"}, {WP_BLOCKED, false, "blocked"},
		{WP_UNKNOWN, false, "unknown"},
	};
	const struct wp_screen *screen = canvas->screen;
	const struct wp_list *lanes = &canvas->ui->timeline.lanes;
	if (lanes->length > lanes->height)
		wp_screen_print(screen, row, 0, screen->inks[WP_DIM], "%d of %d", lanes->cursor + 1,
		                lanes->length);
	int column = canvas->left;
	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
		struct cell cell = state_cell(screen, entries[i].state, 1, entries[i].on_path);
		const char *meaning = entries[i].meaning;
		if (meaning && column + 2 + (int)strlen(meaning) > COLS)
			break;
		column = wp_screen_print(screen, row, column, cell.ink, "%s", cell.glyph);
		if (meaning)
			column = wp_screen_print(screen, row, column, screen->inks[WP_DIM], " %s", meaning) + 2;
	}
}

static void draw_cursor(const struct canvas *canvas, struct wp_area area, int lane_row)
{
	const struct wp_term *term = &canvas->screen->term;
	for (int row = area.top; row < area.top + area.height; row++)
		wp_screen_print(canvas->screen, row, canvas->left + canvas->cursor, A_BOLD, "%s",
		                row == lane_row ? wp_term_glyph(term, "◆", "X")
		                                : wp_term_glyph(term, "│", "|"));
}

static void load_window(struct wp_timeline *timeline)
{
	const struct wp_window *window = &timeline->window, *loaded = &timeline->loaded;
	if (window->from == loaded->from && window->to == loaded->to &&
	    window->columns == loaded->columns)
		return;
	g_free(timeline->loads);
	timeline->loads = wp_activity_of_cpus(timeline->activity, window);
	timeline->loaded = *window;
}

int wp_timeline_draw(struct wp_ui *ui, struct wp_area area)
{
	struct wp_timeline *timeline = &ui->timeline;
	int left = COLS >= 120 ? WIDE_LABEL : NARROW_LABEL;
	timeline->window.columns = COLS - left;
	load_window(timeline);
	g_autofree struct wp_path_column *path_columns = g_new0(struct wp_path_column, COLS - left);
	for (int column = 0; column < timeline->window.columns; column++)
		wp_path_probe(ui->run, ui->input.path, &timeline->window, column, &path_columns[column]);
	struct canvas canvas = {
		ui,           &ui->screen, &timeline->window,
		path_columns, left,        wp_window_column(&timeline->window, timeline->cursor)};

	int chart = CLAMP(area.height / 7, 1, 3), n_lanes = wp_timeline_lanes(timeline);
	struct wp_list *lanes = &timeline->lanes;
	wp_list_settle(lanes, n_lanes, MIN(area.height - chart - OTHER_ROWS, n_lanes));
	int row = area.top;
	draw_axis(&canvas, row++);
	draw_parallelism(&canvas, (struct wp_area){row, chart});
	row += chart;
	draw_path(&canvas, row++);
	int lane_row = row + lanes->cursor - lanes->top;
	for (int lane = lanes->top; lane < MIN(lanes->top + lanes->height, n_lanes); lane++)
		(timeline->by_cpu ? draw_cpu : draw_thread)(&canvas, row++, lane);
	draw_cursor(&canvas, (struct wp_area){area.top + 1, row - area.top - 1}, lane_row);
	draw_legend(&canvas, row++);
	wp_detail_draw(ui, row);
	return row + 2 - area.top;
}
