#include "analysis/explore/cube.h"

#include "analysis/profile/select.h"
#include "base/keys.h"

/* Fewer bins than this are too coarse to select a phase with. */
#define USEFUL_BINS 64

#define RECENT_CELLS 4096

struct filler {
	struct wp_cube *cube;
	const uint32_t *stack_of;
	GHashTable *index; /* (thread, stack) to the position of this bin's cell, plus one */
	uint32_t bin;
	uint32_t recent[RECENT_CELLS]; /* a cache of `index`; a position here may be of any cell */
};

static struct wp_cell *find_cell(struct filler *filler, struct wp_cell cell)
{
	GArray *cells = filler->cube->cells;
	uint32_t *recent = &filler->recent[(cell.stack * 257 + cell.thread) % RECENT_CELLS];
	struct wp_cell *found = *recent < cells->len ? (struct wp_cell *)cells->data + *recent : NULL;
	if (found && found->bin == cell.bin && found->thread == cell.thread &&
	    found->stack == cell.stack)
		return found;
	void *key = wp_pair(cell.thread, cell.stack);
	size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(filler->index, key));
	if (!position) {
		position = g_array_append_val(cells, cell)->len;
		g_hash_table_insert(filler->index, key, GSIZE_TO_POINTER(position));
	}
	*recent = position - 1;
	return &g_array_index(cells, struct wp_cell, *recent);
}

static void add_cost(uint32_t thread, G_GNUC_UNUSED const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	struct filler *filler = context;
	struct wp_cell cell = {
		.bin = filler->bin,
		.thread = filler->cube->by_thread ? thread : 0,
		.stack = filler->stack_of ? filler->stack_of[stack] : stack,
	};
	wp_cost_add(&find_cell(filler, cell)->cost, cost);
}

static int compare_cells(const void *left, const void *right)
{
	const struct wp_cell *a = left, *b = right;
	return WP_COMPARE(a->bin, b->bin) ?: WP_COMPARE(a->thread, b->thread) ?: WP_COMPARE(a->stack, b->stack);
}

/* Stops, and returns false, after the bin that passes `max_cells`. */
static bool fill(struct filler *filler, const struct wp_run *run, const struct wp_path *path,
                 const struct wp_filter *range, size_t max_cells)
{
	struct wp_cube *cube = filler->cube;
	g_array_set_size(cube->cells, 0);
	for (filler->bin = 0; filler->bin < cube->n_bins; filler->bin++) {
		struct wp_filter filter = *range;
		filter.from = cube->start + filler->bin * cube->bin_ns;
		filter.to = MIN(filter.from + cube->bin_ns, range->to);
		g_hash_table_remove_all(filler->index);
		wp_costs_visit(run, path, &filter, add_cost, filler);
		if (cube->cells->len > max_cells)
			return false;
	}
	return true;
}

struct wp_cube *wp_cube_new(const struct wp_run *run, const struct wp_path *path,
                            const struct wp_filter *filter, const uint32_t *stack_of,
                            struct wp_cube_limits limits)
{
	struct wp_filter range = filter ? *filter : (struct wp_filter){0};
	struct wp_interval times = wp_select_range(run, filter);
	range.from = times.start;
	range.to = times.end;
	uint64_t length = range.to - range.from;

	struct wp_cube *cube = g_new(struct wp_cube, 1);
	*cube = (struct wp_cube){
		.cells = g_array_new(false, false, sizeof(struct wp_cell)),
		.start = range.from,
		.by_thread = limits.cells > 0,
	};
	g_autoptr(GHashTable) index = wp_pair_table_new();
	struct filler filler = {cube, stack_of, index, .bin = 0};
	for (uint32_t bins = MAX(limits.bins, 1);;) {
		cube->bin_ns = MAX((length + bins - 1) / bins, 1);
		cube->n_bins = (length + cube->bin_ns - 1) / cube->bin_ns;
		if (fill(&filler, run, path, &range, limits.cells) || (bins == 1 && !cube->by_thread))
			break;
		/* Doubling a bin's length at best halves the cells, so skip the shapes that cannot fit. */
		uint32_t fewer = CLAMP(filler.bin, 1, MAX(bins / 2, 1));
		if (!cube->by_thread) {
			bins = fewer;
		} else if (bins > USEFUL_BINS) {
			bins = MAX(fewer, USEFUL_BINS);
		} else {
			cube->by_thread = false;
			bins = MAX(limits.bins, 1);
		}
	}
	g_array_sort(cube->cells, compare_cells);
	return cube;
}

void wp_cube_free(struct wp_cube *cube)
{
	g_array_unref(cube->cells);
	g_free(cube);
}
