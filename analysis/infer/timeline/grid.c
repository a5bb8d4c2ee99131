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

struct plan {
	const struct wp_calls *calls;
	const struct wp_traits *traits;
	bool by_region;
	struct phase phases[WP_MAX_TICKS + 1]; /* phase 0 has key 0: nobody but the master works */
	uint32_t n_phases;
	uint16_t phase_of[WP_MAX_TICKS], rank_of[WP_MAX_TICKS]; /* by column */
	uint32_t any_spin;                                      /* a stack */
};

static uint32_t key_of(const struct plan *plan, uint32_t stack)
{
	const struct wp_node *node = &plan->calls->nodes[stack];

	return plan->by_region ? node->region : plan->calls->nodes[node->owner].function;
}

static uint16_t find_phase(const struct plan *plan, uint32_t key)
{
	for (uint32_t i = 0; i < plan->n_phases; i++)
		if (plan->phases[i].key == key)
			return i;
	return NO_PHASE;
}

static uint16_t add_phase(struct plan *plan, uint32_t key)
{
	uint16_t phase = find_phase(plan, key);

	if (phase != NO_PHASE || plan->n_phases == G_N_ELEMENTS(plan->phases))
		return phase;
	plan->phases[plan->n_phases] = (struct phase){.key = key};
	return plan->n_phases++;
}

/* A permutation of 0 to `count` - 1 that sends neighbours far apart. 521 is a prime above any
 * count. */
static uint32_t scatter(uint32_t index, uint32_t count)
{
	return index * 521 % count;
}

static void plan_by_master(struct plan *plan, const uint32_t *master, uint32_t n_ticks)
{
	uint16_t ranked[WP_MAX_TICKS + 1][2] = {0};

	for (uint32_t tick = 0; tick < n_ticks; tick++) {
		uint32_t key = key_of(plan, master[tick]);

		plan->phase_of[tick] = NO_PHASE;
		if (!master[tick] || (!key && plan->traits[master[tick]].runtime == WP_CODE_OPENMP))
			continue;
		struct phase *phase = &plan->phases[plan->phase_of[tick] = add_phase(plan, key)];
		phase->length++;
		phase->typical += key && wp_cell_works(plan->traits, master[tick]);
	}
	for (uint32_t tick = 0; tick < n_ticks; tick++) {
		uint16_t at = plan->phase_of[tick];

		if (at == NO_PHASE || at == 0)
			continue;
		const struct phase *phase = &plan->phases[at];
		plan->rank_of[tick] =
			wp_cell_works(plan->traits, master[tick])
				? scatter(ranked[at][0]++, phase->typical)
				: phase->typical + scatter(ranked[at][1]++, phase->length - phase->typical);
	}
}

static bool plan_by_function(struct plan *plan, const struct wp_grid *grid)
{
	uint32_t total = 0, column = 0;

	for (uint32_t row = 0; row < grid->n_rows; row++) {
		uint16_t counts[WP_MAX_TICKS + 1] = {0};

		for (uint32_t tick = 0; tick < grid->n_ticks; tick++) {
			uint32_t stack = wp_grid_row(grid, row)[tick];
			uint16_t at =
				wp_cell_works(plan->traits, stack) ? add_phase(plan, key_of(plan, stack)) : 0;

			if (at == NO_PHASE)
				return false;
			if (at && ++counts[at] > plan->phases[at].typical) {
				plan->phases[at].typical++;
				total++;
			}
		}
	}
	if (total > MAX_OVERRUN * grid->n_ticks)
		return false;
	for (uint32_t at = 1, sum = 0; at < plan->n_phases; at++) {
		struct phase *phase = &plan->phases[at];

		sum += phase->typical;
		phase->typical = phase->length = sum * grid->n_ticks / MAX(total, grid->n_ticks) - column;
		for (uint32_t rank = 0; rank < phase->length; rank++, column++) {
			plan->phase_of[scatter(column, grid->n_ticks)] = at;
			plan->rank_of[scatter(column, grid->n_ticks)] = rank;
		}
	}
	return true;
}

/* One thread's samples, sorted by phase; its spins stand as phase 0. */
struct hand {
	uint32_t stacks[WP_MAX_TICKS];
	uint16_t first[WP_MAX_TICKS + 2];
	uint16_t columns[WP_MAX_TICKS + 1]; /* of each phase, in which the thread is on a CPU */
	uint16_t runs[WP_MAX_TICKS + 1];    /* of samples in a row in each phase */
	uint16_t dealt[WP_MAX_TICKS + 1];
};

/* The phase whose pile a cell goes to, or NO_PHASE if it stays where it is. */
static uint16_t pile_of(const struct plan *plan, uint32_t stack, uint32_t tick)
{
	if (!stack || plan->phase_of[tick] == NO_PHASE)
		return NO_PHASE;
	if (!wp_cell_works(plan->traits, stack))
		return 0;
	return key_of(plan, stack) ? find_phase(plan, key_of(plan, stack)) : NO_PHASE;
}

/* A count that differs from the typical one by no more than chance is the typical one: noise must
 * not pass for imbalance. Where the sampler beats against the program's cycle, samples come in
 * runs, and chance is that of so many runs, not of so many samples. */
static uint32_t quota(const struct plan *plan, const struct hand *hand, uint16_t at,
                      uint32_t n_ticks)
{
	const struct phase *phase = &plan->phases[at];
	double seen = hand->first[at + 1] - hand->first[at];
	double count = seen * phase->length / hand->columns[at];

	if (seen == 0)
		return 0;
	double deviation = 2 * seen * (1 - seen / n_ticks) / sqrt(2.0 * hand->runs[at]);
	if (fabs(count - phase->typical) <= MAX_DEVIATIONS * deviation)
		return phase->typical;
	return MIN((uint32_t)lround(count), phase->length);
}

static void deal(const struct plan *plan, uint32_t *row, uint32_t n_ticks)
{
	uint16_t piles[WP_MAX_TICKS], filled[WP_MAX_TICKS + 1] = {0};
	struct hand hand = {0};

	for (uint32_t tick = 0; tick < n_ticks; tick++)
		if ((piles[tick] = pile_of(plan, row[tick], tick)) != NO_PHASE) {
			hand.first[piles[tick] + 1]++;
			hand.columns[plan->phase_of[tick]]++;
			hand.runs[piles[tick]] += tick == 0 || piles[tick - 1] != piles[tick];
		}
	for (uint32_t at = 0; at < plan->n_phases; at++)
		hand.first[at + 1] += hand.first[at];
	for (uint32_t tick = 0; tick < n_ticks; tick++)
		if (piles[tick] != NO_PHASE)
			hand.stacks[hand.first[piles[tick]] + filled[piles[tick]]++] = row[tick];
	for (uint32_t tick = 0; tick < n_ticks; tick++) {
		if (piles[tick] == NO_PHASE)
			continue;
		uint16_t at = plan->phase_of[tick];
		uint32_t wanted = at ? quota(plan, &hand, at, n_ticks) : 0;

		if (plan->rank_of[tick] < wanted)
			row[tick] = hand.stacks[hand.first[at] + hand.dealt[at]++ * filled[at] / wanted];
		else
			row[tick] = filled[0] ? hand.stacks[hand.dealt[0]++ % filled[0]] : plan->any_spin;
	}
}

void wp_grid_align(struct wp_grid *grid, const struct wp_team *team, const struct wp_calls *calls,
                   const struct wp_traits *traits)
{
	struct plan plan = {
		.calls = calls, .traits = traits, .by_region = team->kind == WP_TEAM_OPENMP, .n_phases = 1};

	for (size_t i = 0; i < (size_t)grid->n_rows * grid->n_ticks; i++)
		if (traits[grid->cells[i]].spinning)
			plan.any_spin = grid->cells[i];
	if (!plan.any_spin || team->kind == WP_TEAM_THREADS)
		return;
	if (plan.by_region ? grid->threads[0] != team->members[0] : !plan_by_function(&plan, grid))
		return;
	if (plan.by_region)
		plan_by_master(&plan, grid->cells, grid->n_ticks);
	for (uint32_t row = plan.by_region; row < grid->n_rows; row++)
		deal(&plan, wp_grid_row(grid, row), grid->n_ticks);
}
