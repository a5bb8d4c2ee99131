/* The flame graph, hanging down: a box for each call, as wide as its total cost. */
#include <math.h>

#include "views/format/costs.h"
#include "views/tui/ui.h"

static struct wp_outline *outline_of(const struct wp_ui *ui)
{
	const struct wp_query *costs = ui->answers[WP_QUERY_COSTS];
	return costs ? costs->outlines[WP_OUTLINE_TOP_DOWN] : NULL;
}

static int index_of(const GPtrArray *rows, const struct wp_call_function *function)
{
	for (int i = 0; i < (int)rows->len; i++)
		if (((struct wp_row *)rows->pdata[i])->function == function)
			return i;
	return -1;
}

/* Follows the trail as far as this selection has it. */
static struct wp_row *current_row(struct wp_ui *ui)
{
	const struct wp_outline *outline = outline_of(ui);
	struct wp_flame *flame = &ui->flame;
	struct wp_row *row = outline->root;
	while (row->depth < flame->trail->len) {
		const GPtrArray *children = wp_outline_children(outline, row);
		int index = index_of(children, flame->trail->pdata[row->depth]);
		if (index < 0)
			break;
		row = children->pdata[index];
	}
	g_ptr_array_set_size(flame->trail, (int)row->depth);
	flame->zoom = MIN(flame->zoom, row->depth);
	return row;
}

static const struct wp_call_function *current_function(struct wp_ui *ui)
{
	return outline_of(ui) ? current_row(ui)->function : NULL;
}

struct box {
	struct wp_row *row;
	double left, width; /* in screen columns */
};

static void draw_box(const struct wp_ui *ui, int y, const struct box *box, bool odd, bool current)
{
	const struct wp_screen *screen = &ui->screen;
	const struct wp_call_function *function = box->row->function;
	const char *name = function ? function->name : "all";
	int left = (int)lround(box->left), width = (int)lround(box->left + box->width) - left;
	bool own = function && (function->code == WP_CODE_PROGRAM || function->region);
	int shade = own ? WP_INK_PROGRAM : WP_INK_SYSTEM;
	attr_t ink = screen->inks[wp_ui_matches(ui, name) ? WP_INK_MATCH : shade + odd];
	if (current)
		ink = A_BOLD | (ui->in_timeline ? ink : A_REVERSE);
	wp_screen_fill(y, left, width, ink);
	wp_screen_print(screen, y, left, ink, "%s", wp_term_glyph(&screen->term, "▏", "|"));
	if (width > 3) {
		g_autofree char *fitted = wp_term_fit_function(&screen->term, name, width - 1);
		wp_screen_print(screen, y, left + 1, ink, "%s", fitted);
	}
}

static void add_children(const struct wp_ui *ui, const struct box *box, GArray *boxes)
{
	const struct wp_outline *outline = outline_of(ui);
	const GPtrArray *children = wp_outline_children(outline, box->row);
	if (box->row->depth < ui->flame.zoom) {
		int index = index_of(children, ui->flame.trail->pdata[box->row->depth]);
		g_array_append_vals(boxes, &(struct box){children->pdata[index], box->left, box->width}, 1);
		return;
	}
	double scale = box->width / MAX(wp_outline_cost(outline, box->row), 1), left = box->left;
	for (unsigned i = 0; i < children->len; i++) {
		struct box child = {children->pdata[i], left,
		                    scale * wp_outline_cost(outline, children->pdata[i])};
		if (child.width < 1)
			break;
		g_array_append_val(boxes, child);
		left += child.width;
	}
}

static void draw(struct wp_ui *ui, struct wp_area area)
{
	const struct wp_outline *outline = outline_of(ui);
	if (!outline)
		return;
	const struct wp_screen *screen = &ui->screen;
	struct wp_row *current = current_row(ui);
	struct wp_row_text text = wp_row_text(outline, current);
	int x =
		wp_screen_print(screen, area.top, 0, A_BOLD, "%s  %s  ", text.share.text, text.time.text);
	g_autofree char *name = wp_term_fit_function(
		&screen->term, current->function ? current->function->name : "all", MAX(COLS - x, 1));
	x = wp_screen_print(screen, area.top, x, A_NORMAL, "%s", name);
	if (current->function)
		wp_screen_print(screen, area.top, x + 2, screen->inks[WP_DIM], "%s",
		                current->function->module);

	int height = area.height - 1, first = MAX((int)current->depth - height / 2, 0);
	g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(struct box));
	g_array_append_vals(boxes, &(struct box){outline->root, 0, COLS}, 1);
	for (unsigned i = 0, in_level = 0; i < boxes->len; i++, in_level++) {
		struct box box = g_array_index(boxes, struct box, i);
		if (box.left == 0)
			in_level = 0;
		int level = (int)box.row->depth - first;
		if (level >= 0)
			draw_box(ui, area.top + 1 + level, &box, (in_level + level) % 2, box.row == current);
		if (level + 1 < height)
			add_children(ui, &box, boxes);
	}
}

static bool take_key(struct wp_ui *ui, int key)
{
	const struct wp_outline *outline = outline_of(ui);
	if (!outline)
		return false;
	struct wp_flame *flame = &ui->flame;
	struct wp_row *row = current_row(ui);
	if (key == KEY_DOWN && row->has_children) {
		const struct wp_row *costliest = wp_outline_children(outline, row)->pdata[0];
		g_ptr_array_add(flame->trail, (void *)costliest->function);
	} else if ((key == KEY_UP || key == KEY_HOME) && row->parent) {
		g_ptr_array_set_size(flame->trail, key == KEY_UP ? (int)row->depth - 1 : 0);
	} else if ((key == KEY_LEFT || key == KEY_RIGHT) && row->parent) {
		const GPtrArray *siblings = wp_outline_children(outline, row->parent);
		int index = index_of(siblings, row->function) + (key == KEY_RIGHT ? 1 : -1);
		row = siblings->pdata[CLAMP(index, 0, (int)siblings->len - 1)];
		flame->trail->pdata[row->depth - 1] = (void *)row->function;
	} else if (key == KEY_ENTER) {
		flame->zoom = flame->zoom == row->depth ? 0 : row->depth;
	} else {
		return false;
	}
	return true;
}

static bool search(struct wp_ui *ui)
{
	GPtrArray *trail = wp_calls_next_match(ui);
	if (!trail)
		return false;
	g_ptr_array_unref(ui->flame.trail);
	ui->flame = (struct wp_flame){.trail = trail};
	return true;
}

const struct wp_pane wp_flame_pane = {
	draw, take_key, search, current_function,
	"Tab timeline\tEnter zoom\tx what-if\tm weight\t/ search\ta source\to enlarge"};
