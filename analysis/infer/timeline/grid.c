/* Aligns samples that were taken at different instants, so that each column is one phase.
 *
 *             as sampled      aligned
 *     master  s P s P P s     s P s P P s     s: serial code    P: a parallel region
 *     worker  P ~ P ~ P ~     ~ P ~ P P ~     ~: spinning
 *
 * Such samples say how much each thread does of each thing, but not what happens together. The
 * program's structure supplies that. A layout gives each column a phase, and each thread's work is
 * then moved to the columns of its phase; the thread spins in the rest.
 *
 * In OpenMP the master's row is the layout: outside any region the team is idle, and inside one it
 * runs that region. MPI ranks run one program, so each function is taken as a phase that lasts as
 * long as its slowest rank; if those lengths do not fit the time, the ranks were doing different
 * things at once, and the grid stays as it is.
 *
 * Threads start a phase together and finish apart. So a phase's columns are ranked, and a thread
 * with work for n of them works in the first n.
 *
 * The guess is wrong where threads take turns at being late, which then looks like an even load,
 * and where MPI ranks run different functions side by side that would also fit in a row. */
#include "analysis/infer/timeline/grid.h"

#include <math.h>

#define NO_PHASE UINT16_MAX
/* How far the phases' lengths may overrun the time, by chance alone. */
#define MAX_OVERRUN 1.25
#define MAX_DEVIATIONS 3

struct phase {
	uint32_t key;
	uint32_t length;  /* in columns */
	uint32_t typical; /* how many of them the master, or the slowest rank, works in */
};

struct layout {
	const struct wp_calls *calls;
	const struct wp_stack_class *classes;
	bool by_region;
	struct phase phases[WP_MAX_TICKS + 1]; /* phase 0 has key 0: nobody but the master works */
	uint32_t n_phases;
	uint16_t phase_of[WP_MAX_TICKS], rank_of[WP_MAX_TICKS]; /* by column */
	uint32_t any_spin;                                      /* a stack */
};

static uint32_t key_of(const struct layout *layout, uint32_t stack)
{
	const struct wp_node *node = &layout->calls->nodes[stack];

	return layout->by_region ? node->region : layout->calls->nodes[node->owner].function;
}

static uint16_t find_phase(const struct layout *layout, uint32_t key)
{
	for (uint32_t i = 0; i < layout->n_phases; i++)
		if (layout->phases[i].key == key)
			return i;
	return NO_PHASE;
}

static uint16_t add_phase(struct layout *layout, uint32_t key)
{
	uint16_t phase = find_phase(layout, key);

	if (phase != NO_PHASE || layout->n_phases == G_N_ELEMENTS(layout->phases))
		return phase;
	layout->phases[layout->n_phases] = (struct phase){.key = key};
	return layout->n_phases++;
}

/* A permutation of 0 to `count` - 1 that sends neighbours far apart. 521 is a prime above any
 * count. */
static uint32_t scatter(uint32_t index, uint32_t count)
{
	return index * 521 % count;
}

static void lay_out_by_master(struct layout *layout, const uint32_t *master, uint32_t n_ticks)
{
	uint16_t ranked[WP_MAX_TICKS + 1][2] = {0};

	for (uint32_t tick = 0; tick < n_ticks; tick++) {
		uint32_t key = key_of(layout, master[tick]);

		layout->phase_of[tick] = NO_PHASE;
		if (!master[tick] || (!key && layout->classes[master[tick]].runtime == WP_CODE_OPENMP))
			continue;
		struct phase *phase = &layout->phases[layout->phase_of[tick] = add_phase(layout, key)];
		phase->length++;
		phase->typical += key && wp_cell_works(layout->classes, master[tick]);
	}
	for (uint32_t tick = 0; tick < n_ticks; tick++) {
		uint16_t at = layout->phase_of[tick];

		if (at == NO_PHASE || at == 0)
			continue;
		const struct phase *phase = &layout->phases[at];
		layout->rank_of[tick] =
			wp_cell_works(layout->classes, master[tick])
				? scatter(ranked[at][0]++, phase->typical)
				: phase->typical + scatter(ranked[at][1]++, phase->length - phase->typical);
	}
}

static bool lay_out_by_function(struct layout *layout, const struct wp_grid *grid)
{
	uint32_t total = 0, column = 0;

	for (uint32_t row = 0; row < grid->n_rows; row++) {
		uint16_t counts[WP_MAX_TICKS + 1] = {0};

		for (uint32_t tick = 0; tick < grid->n_ticks; tick++) {
			uint32_t stack = wp_grid_row(grid, row)[tick];
			uint16_t at = wp_cell_works(layout->classes, stack)
			                  ? add_phase(layout, key_of(layout, stack))
			                  : 0;

			if (at == NO_PHASE)
				return false;
			if (at && ++counts[at] > layout->phases[at].typical) {
				layout->phases[at].typical++;
				total++;
			}
		}
	}
	if (total > MAX_OVERRUN * grid->n_ticks)
		return false;
	for (uint32_t at = 1, sum = 0; at < layout->n_phases; at++) {
		struct phase *phase = &layout->phases[at];

		sum += phase->typical;
		phase->typical = phase->length = sum * grid->n_ticks / MAX(total, grid->n_ticks) - column;
		for (uint32_t rank = 0; rank < phase->length; rank++, column++) {
			layout->phase_of[scatter(column, grid->n_ticks)] = at;
			layout->rank_of[scatter(column, grid->n_ticks)] = rank;
		}
	}
	return true;
}

/* One thread's samples, sorted by phase; its spins stand as phase 0. */
struct sorted_row {
	uint32_t stacks[WP_MAX_TICKS];
	uint16_t first[WP_MAX_TICKS + 2];
	uint16_t columns[WP_MAX_TICKS + 1]; /* of each phase, in which the thread is on a CPU */
	uint16_t runs[WP_MAX_TICKS + 1];    /* of samples in a row in each phase */
	uint16_t placed[WP_MAX_TICKS + 1];
};

/* The phase whose bucket a cell goes to, or NO_PHASE if it stays where it is. */
static uint16_t bucket_of(const struct layout *layout, uint32_t stack, uint32_t tick)
{
	if (!stack || layout->phase_of[tick] == NO_PHASE)
		return NO_PHASE;
	if (!wp_cell_works(layout->classes, stack))
		return 0;
	return key_of(layout, stack) ? find_phase(layout, key_of(layout, stack)) : NO_PHASE;
}

/* A count that differs from the typical one by no more than chance is the typical one: noise must
 * not pass for imbalance. Where the sampler beats against the program's cycle, samples come in
 * runs, and chance is that of so many runs, not of so many samples. */
static uint32_t quota(const struct layout *layout, const struct sorted_row *sorted, uint16_t at,
                      uint32_t n_ticks)
{
	const struct phase *phase = &layout->phases[at];
	double seen = sorted->first[at + 1] - sorted->first[at];
	double count = seen * phase->length / sorted->columns[at];

	if (seen == 0)
		return 0;
	double deviation = 2 * seen * (1 - seen / n_ticks) / sqrt(2.0 * sorted->runs[at]);
	if (fabs(count - phase->typical) <= MAX_DEVIATIONS * deviation)
		return phase->typical;
	return MIN((uint32_t)lround(count), phase->length);
}

static void align_row(const struct layout *layout, uint32_t *row, uint32_t n_ticks)
{
	uint16_t buckets[WP_MAX_TICKS], filled[WP_MAX_TICKS + 1] = {0};
	struct sorted_row sorted = {0};

	for (uint32_t tick = 0; tick < n_ticks; tick++)
		if ((buckets[tick] = bucket_of(layout, row[tick], tick)) != NO_PHASE) {
			sorted.first[buckets[tick] + 1]++;
			sorted.columns[layout->phase_of[tick]]++;
			sorted.runs[buckets[tick]] += tick == 0 || buckets[tick - 1] != buckets[tick];
		}
	for (uint32_t at = 0; at < layout->n_phases; at++)
		sorted.first[at + 1] += sorted.first[at];
	for (uint32_t tick = 0; tick < n_ticks; tick++)
		if (buckets[tick] != NO_PHASE)
			sorted.stacks[sorted.first[buckets[tick]] + filled[buckets[tick]]++] = row[tick];
	for (uint32_t tick = 0; tick < n_ticks; tick++) {
		if (buckets[tick] == NO_PHASE)
			continue;
		uint16_t at = layout->phase_of[tick];
		uint32_t wanted = at ? quota(layout, &sorted, at, n_ticks) : 0;

		if (layout->rank_of[tick] < wanted)
			row[tick] = sorted.stacks[sorted.first[at] + sorted.placed[at]++ * filled[at] / wanted];
		else
			row[tick] =
				filled[0] ? sorted.stacks[sorted.placed[0]++ % filled[0]] : layout->any_spin;
	}
}

void wp_grid_align(struct wp_grid *grid, const struct wp_team *team, const struct wp_calls *calls,
                   const struct wp_stack_class *classes)
{
	struct layout layout = {.calls = calls,
	                        .classes = classes,
	                        .by_region = team->kind == WP_TEAM_OPENMP,
	                        .n_phases = 1};

	for (size_t i = 0; i < (size_t)grid->n_rows * grid->n_ticks; i++)
		if (classes[grid->cells[i]].spinning)
			layout.any_spin = grid->cells[i];
	if (!layout.any_spin || team->kind == WP_TEAM_THREADS)
		return;
	if (layout.by_region ? grid->threads[0] != team->members[0]
	                     : !lay_out_by_function(&layout, grid))
		return;
	if (layout.by_region)
		lay_out_by_master(&layout, grid->cells, grid->n_ticks);
	for (uint32_t row = layout.by_region; row < grid->n_rows; row++)
		align_row(&layout, wp_grid_row(grid, row), grid->n_ticks);
}
