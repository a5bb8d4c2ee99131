/* The tabs that show an outline: flat, top-down, bottom-up and callers. */
#include "views/format/costs.h"
#include "views/tui/ui.h"

enum {
	WIDE = 110,
	MODULE_COLUMNS = 17,
	PLACE_COLUMNS = 22,
	BAR_COLUMNS = 10
};

/* In the top-down tab, calls with the first share of the whole start out open, but show only their
 * children with the second. */
static const double OPEN_SHARE = 0.05, SHOWN_SHARE = 0.01;

static struct wp_outline *outline_of(const struct wp_ui *ui)
{
	const struct wp_query *costs = ui->answers[WP_QUERY_COSTS];
	return costs ? costs->outlines[ui->tab - WP_TAB_FLAT] : NULL;
}

static struct wp_calls_view *view_of(struct wp_ui *ui)
{
	return &ui->calls[ui->tab - WP_TAB_FLAT];
}

static size_t hash_step(size_t hash, const struct wp_call_function *function, bool is_caller)
{
	hash = (hash + (uintptr_t)function + is_caller) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

enum opening {
	CLOSED,
	AJAR,
	OPEN
};

/* A row in sight. */
struct line {
	struct wp_row *row;
	size_t hash;
	int indent;
	enum opening opening;
};

static bool has_share(const struct wp_outline *outline, const struct wp_row *row, double share)
{
	return wp_outline_cost(outline, row) > share * wp_outline_cost(outline, outline->root);
}

static enum opening opening_of(const struct wp_calls_view *view, const struct wp_outline *outline,
                               const struct line *line)
{
	unsigned said = GPOINTER_TO_UINT(g_hash_table_lookup(view->open, (void *)line->hash));
	if (said || !line->row->has_children)
		return line->row->has_children && said - 1 ? OPEN : CLOSED;
	if (outline->kind != WP_OUTLINE_TOP_DOWN || !has_share(outline, line->row, OPEN_SHARE))
		return CLOSED;
	const GPtrArray *children = wp_outline_children(outline, line->row);
	if (!has_share(outline, children->pdata[0], SHOWN_SHARE))
		return CLOSED;
	return has_share(outline, children->pdata[children->len - 1], SHOWN_SHARE) ? OPEN : AJAR;
}

static void set_open(struct wp_calls_view *view, size_t hash, bool open)
{
	g_hash_table_insert(view->open, (void *)hash, GUINT_TO_POINTER(open + 1));
	g_clear_pointer(&view->rows, g_array_unref);
}

/* The only child of an only child stays in its column, so that a deep stack takes no width. */
static bool is_indented(const struct wp_row *row)
{
	return row->depth > 1 && (row->depth == 2 || row->has_siblings || row->parent->has_siblings);
}

static void list_rows(struct wp_calls_view *view, const struct wp_outline *outline)
{
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct line));
	view->rows = g_array_new(FALSE, FALSE, sizeof(struct line));
	for (struct line line = {.row = outline->root, .opening = OPEN};;) {
		const GPtrArray *children = line.opening ? wp_outline_children(outline, line.row) : NULL;
		for (unsigned i = children ? children->len : 0; i--;) {
			struct wp_row *row = children->pdata[i];
			struct line child = {.row = row,
			                     .hash = hash_step(line.hash, row->function, row->is_caller),
			                     .indent = line.indent + is_indented(row)};
			if (line.opening == OPEN || has_share(outline, row, SHOWN_SHARE))
				g_array_append_val(pending, child);
		}
		if (!pending->len)
			break;
		line = g_array_index(pending, struct line, pending->len - 1);
		g_array_set_size(pending, pending->len - 1);
		line.opening = opening_of(view, outline, &line);
		g_array_append_val(view->rows, line);
	}
}

/* The rows in sight, with the cursor on the one that it was on. There is an outline. */
static const GArray *rows_of(struct wp_ui *ui)
{
	struct wp_calls_view *view = view_of(ui);
	struct wp_list *list = &ui->lists[ui->tab];
	if (!view->rows) {
		list_rows(view, outline_of(ui));
		list->cursor = 0;
		list->length = (int)view->rows->len;
		for (int i = 0; i < list->length; i++)
			if (g_array_index(view->rows, struct line, i).hash == view->current)
				list->cursor = i;
	}
	return view->rows;
}

static const struct line *current_line(struct wp_ui *ui)
{
	if (!outline_of(ui) || !rows_of(ui)->len)
		return NULL;
	return &g_array_index(rows_of(ui), struct line, ui->lists[ui->tab].cursor);
}

static const struct wp_call_function *current_function(struct wp_ui *ui)
{
	const struct line *line = current_line(ui);
	return line ? line->row->function : NULL;
}

/* The screen columns where the parts start; COLS for one that is left out. */
struct layout {
	int numbers, name, module, place;
};

static struct layout lay_out(void)
{
	struct layout layout = {
		.numbers = COLS >= WIDE ? BAR_COLUMNS + 1 : 0, .name = COLS >= 70 ? 47 : 17, .place = COLS};
	layout.name += layout.numbers;
	if (COLS >= WIDE + PLACE_COLUMNS)
		layout.place = COLS - PLACE_COLUMNS;
	layout.module = COLS >= 96 ? layout.place - MODULE_COLUMNS : COLS;
	return layout;
}

static void draw_heading(const struct wp_ui *ui, const struct layout *layout, int row)
{
	const struct wp_screen *screen = &ui->screen;
	const struct wp_outline *outline = outline_of(ui);
	const char *beside = wp_weight_title(wp_weight_beside(outline->order.weight));
	bool both = outline->kind != WP_OUTLINE_BOTTOM_UP;
	bool by_self = wp_outline_by_self(outline->kind, outline->order);
	wp_screen_print(screen, row, layout->numbers, A_BOLD, "%6s %8s %6s %7s %6s",
	                by_self ? "Self" : "Total", "Time", beside,
	                !both     ? ""
	                : by_self ? "Total"
	                          : "Self",
	                both ? beside : "");
	wp_screen_fill(row, layout->name - 1, COLS, A_NORMAL);
	wp_screen_print(screen, row, layout->name, A_BOLD, "Function");
	wp_screen_print(screen, row, layout->module, A_BOLD, "Module");
	wp_screen_print(screen, row, layout->place, A_BOLD, "Source");
}

static char *prefix_of(const struct wp_term *term, enum wp_outline_kind kind,
                       const struct line *line, int room)
{
	const struct wp_row *row = line->row;
	if (kind == WP_OUTLINE_FLAT)
		return g_strdup("");
	if (kind == WP_OUTLINE_CALLERS && row->depth > 1)
		return g_strdup(row->is_caller ? "    from " : "    calls ");
	static const char *const marks[][2] = {
		[CLOSED] = {"▸", "+"}, [AJAR] = {"▿", "~"}, [OPEN] = {"▾", "-"}};
	const char *mark = row->has_children ? marks[line->opening][!term->utf8] : " ";
	return g_strdup_printf("%*s%s ", MIN(line->indent, room / 2), "", mark);
}

static void draw_line(const struct wp_ui *ui, const struct layout *layout, int y,
                      const struct line *line, bool current)
{
	const struct wp_screen *screen = &ui->screen;
	const struct wp_term *term = &screen->term;
	const struct wp_outline *outline = outline_of(ui);
	const struct wp_call_function *function = line->row->function;
	struct wp_row_text text = wp_row_text(outline, line->row);
	bool lit = current && !ui->in_timeline;
	attr_t plain = lit ? A_REVERSE : current ? A_BOLD : A_NORMAL;
	attr_t dim = lit ? plain : screen->inks[WP_DIM];

	wp_screen_fill(y, 0, COLS, plain);
	if (layout->numbers)
		wp_screen_print(screen, y, 0, screen->inks[WP_INK_RUNNING], "%s ",
		                wp_bar(term, text.fraction, BAR_COLUMNS).text);
	int x = wp_screen_print(screen, y, layout->numbers, plain, "%6s %8s %6s ", text.share.text,
	                        text.time.text, text.beside.text);
	x = wp_screen_print(screen, y, x, dim, "%7s %6s ", text.other_share.text,
	                    text.other_beside.text);
	x = wp_screen_print(screen, y, x, lit ? plain : screen->inks[wp_contrast_style(text.contrast)],
	                    "%-8s ", wp_contrast_name(text.contrast) ?: "");
	wp_screen_fill(y, layout->name - 1, COLS, plain);

	g_autofree char *prefix = prefix_of(term, outline->kind, line, layout->module - layout->name);
	x = wp_screen_print(screen, y, layout->name, dim, "%s", prefix);
	g_autofree char *name =
		wp_term_fit_function(term, function->name, MAX(layout->module - x - 1, 1));
	g_autofree char *module = wp_term_fit(term, function->module, MODULE_COLUMNS - 1);
	g_autofree char *place =
		wp_term_fit_path(term, wp_place(function->file, function->line).text, PLACE_COLUMNS);
	bool found = !lit && wp_ui_matches(ui, function->name);
	wp_screen_print(screen, y, x, found ? screen->inks[WP_INK_MATCH] : plain, "%s", name);
	wp_screen_print(screen, y, layout->module, dim, "%s", module);
	wp_screen_print(screen, y, layout->place, dim, "%s", place);
}

static void draw(struct wp_ui *ui, struct wp_area area)
{
	if (!outline_of(ui))
		return;
	const GArray *rows = rows_of(ui);
	struct wp_list *list = &ui->lists[ui->tab];
	struct layout layout = lay_out();
	wp_list_settle(list, (int)rows->len, area.height - 1);
	draw_heading(ui, &layout, area.top);
	for (int i = list->top; i < MIN(list->top + list->height, list->length); i++)
		draw_line(ui, &layout, area.top + 1 + i - list->top, &g_array_index(rows, struct line, i),
		          i == list->cursor);
}

static bool take_key(struct wp_ui *ui, int key)
{
	const struct line *line = current_line(ui);
	struct wp_calls_view *view = view_of(ui);
	struct wp_list *list = &ui->lists[ui->tab];
	if (!line)
		return false;
	bool opens = (key == KEY_ENTER || key == KEY_RIGHT) && line->opening != OPEN;
	bool closes = (key == KEY_ENTER || key == KEY_LEFT) && line->opening != CLOSED;
	if (line->row->has_children && (opens || closes)) {
		view->current = line->hash;
		set_open(view, line->hash, opens);
		return true;
	}
	if (key == KEY_LEFT) {
		while (line->row->depth > 1 && current_line(ui)->row != line->row->parent)
			list->cursor--;
	} else if (!wp_list_key(list, key == KEY_RIGHT && line->opening ? KEY_DOWN : key)) {
		return false;
	}
	view->current = current_line(ui)->hash;
	return true;
}

GPtrArray *wp_calls_next_match(const struct wp_ui *ui)
{
	const struct wp_query *costs = ui->answers[WP_QUERY_COSTS];
	if (!costs)
		return NULL;
	const struct wp_calls *calls = &ui->run->calls;
	g_autofree bool *matching = g_new(bool, calls->n_functions);
	for (uint32_t id = 0; id < calls->n_functions; id++)
		matching[id] = wp_ui_matches(ui, calls->functions[id].name);

	uint32_t id = wp_tree_find(costs->tree, matching, costs->order.weight, ui->searches);
	GPtrArray *trail = id ? g_ptr_array_new() : NULL;
	for (; id; id = wp_tree_at(costs->tree, id).parent)
		g_ptr_array_insert(trail, 0, &calls->functions[wp_tree_at(costs->tree, id).function]);
	return trail;
}

static bool search_tree(struct wp_ui *ui)
{
	struct wp_calls_view *view = view_of(ui);
	g_autoptr(GPtrArray) trail = wp_calls_next_match(ui);
	size_t hash = 0;
	for (unsigned i = 0; trail && i < trail->len; i++) {
		set_open(view, hash, true);
		view->current = hash = hash_step(hash, trail->pdata[i], false);
	}
	return trail;
}

static bool search(struct wp_ui *ui)
{
	if (!current_line(ui))
		return false;
	if (ui->tab == WP_TAB_TOP_DOWN)
		return search_tree(ui);
	struct wp_list *list = &ui->lists[ui->tab];
	for (int step = ui->searches > 0; step <= list->length; step++) {
		int i = (list->cursor + step) % list->length;
		const struct line *line = &g_array_index(rows_of(ui), struct line, i);
		if (wp_ui_matches(ui, line->row->function->name)) {
			list->cursor = i;
			view_of(ui)->current = line->hash;
			return true;
		}
	}
	return false;
}

const struct wp_pane wp_calls_pane = {
	draw, take_key, search, current_function,
	"Tab timeline\tEnter open\tx what-if\tm weight\t/ search\ta source\tf filter\ts self/total"};
