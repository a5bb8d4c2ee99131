/* Chooses the thread that the critical path follows in each column of a grid: the straggler.
 *
 *     A          heavy  heavy  light    ~         ~: spinning
 *     B          light    ~    heavy  heavy
 *     straggler    A      A      B      B
 *
 * The order of the columns means nothing, so the path cannot follow edges through them. It takes
 * the thread that the others are most likely to end up waiting for. A function that holds the
 * others up is often seen with few of them at work. Its lateness is the mean of 1 / working
 * threads, over the cells that have it on their stack. Two threads are compared by the functions in
 * which their stacks differ.
 *
 * The guess is wrong for a function that often runs alone elsewhere, but is not the last here. */
#include "analysis/infer/timeline/grid.h"

/* By which another thread must beat the present straggler. */
#define STRAGGLER_MARGIN 1.05

struct lateness {
	double sum;
	uint32_t count;
	uint32_t mark;
};

struct chooser {
	const struct wp_run *run;
	const struct wp_stack_class *classes;
	struct lateness *functions;
	uint32_t mark;
};

static void measure(const struct chooser *chooser, const struct wp_grid *grid,
                    struct lateness *by_node)
{
	uint32_t working[WP_MAX_TICKS] = {0};

	for (uint32_t row = 0; row < grid->n_rows; row++)
		for (uint32_t tick = 0; tick < grid->n_ticks; tick++)
			working[tick] += wp_cell_works(chooser->classes, wp_grid_row(grid, row)[tick]);
	for (uint32_t row = 0; row < grid->n_rows; row++)
		for (uint32_t tick = 0; tick < grid->n_ticks; tick++) {
			uint32_t stack = wp_grid_row(grid, row)[tick];

			if (wp_cell_works(chooser->classes, stack)) {
				by_node[stack].sum += 1.0 / working[tick];
				by_node[stack].count++;
			}
		}
}

static void sum_by_function(struct chooser *chooser, struct lateness *by_node)
{
	const struct wp_calls *calls = &chooser->run->calls;

	for (uint32_t id = calls->n_nodes; id-- > 1;) {
		struct lateness *targets[] = {&by_node[calls->nodes[id].parent],
		                              &chooser->functions[calls->nodes[id].function]};

		for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
			targets[i]->sum += by_node[id].sum;
			targets[i]->count += by_node[id].count;
		}
	}
}

/* The lateness of what sets `stack` apart from `other`: from its innermost function that `other`
 * lacks, outwards to the last such one in a row. With none, that of the function it is in. */
static double lateness_against(struct chooser *chooser, uint32_t stack, uint32_t other)
{
	const struct wp_node *nodes = chooser->run->calls.nodes;
	const struct lateness *found = NULL;

	chooser->mark++;
	for (uint32_t at = other; at; at = nodes[at].parent)
		chooser->functions[nodes[at].function].mark = chooser->mark;
	for (uint32_t at = stack; at && (!found || nodes[at].owner == at); at = nodes[at].parent) {
		const struct lateness *function = &chooser->functions[nodes[at].function];

		if (function->mark != chooser->mark)
			found = function;
		else if (found)
			break;
	}
	found = found ? found : &chooser->functions[nodes[stack].function];
	return found->sum / found->count;
}

static bool later(struct chooser *chooser, uint32_t stack, uint32_t other)
{
	const struct wp_node *nodes = chooser->run->calls.nodes;

	stack = nodes[stack].owner;
	other = nodes[other].owner;
	if (nodes[stack].parent == nodes[other].parent &&
	    nodes[stack].function == nodes[other].function)
		return false;
	return lateness_against(chooser, stack, other) >
	       STRAGGLER_MARGIN * lateness_against(chooser, other, stack);
}

/* When nobody works, the team waits for a member that was working and has lost its CPU. */
static uint32_t held_up_row(const struct wp_run *run, const struct wp_grid *grid, uint32_t tick,
                            uint32_t otherwise)
{
	uint64_t time = grid->start + tick * run->sample_period + run->sample_period / 2;

	for (uint32_t row = 0; row < grid->n_rows; row++) {
		const struct wp_thread *thread = &run->threads[grid->threads[row]];

		if (wp_grid_row(grid, row)[tick] || time < thread->start || time >= thread->end)
			continue;
		const struct wp_span *span = &thread->spans[wp_thread_span_at(thread, time)];
		if (wp_span_preempted(span) && !span->reason)
			return row;
	}
	return otherwise;
}

static void choose(struct chooser *chooser, const struct wp_grid *grid, struct wp_team *team)
{
	for (uint32_t tick = 0, straggler = 0; tick < grid->n_ticks; tick++) {
		uint32_t best = wp_grid_row(grid, straggler)[tick];

		for (uint32_t row = 0; row < grid->n_rows; row++) {
			uint32_t stack = wp_grid_row(grid, row)[tick];

			if (wp_cell_works(chooser->classes, stack) &&
			    (!wp_cell_works(chooser->classes, best) || later(chooser, stack, best))) {
				best = stack;
				straggler = row;
			}
		}
		if (!wp_cell_works(chooser->classes, best))
			straggler = held_up_row(chooser->run, grid, tick, straggler);
		if (!team->n_stragglers ||
		    team->stragglers[team->n_stragglers - 1].id != grid->threads[straggler]) {
			WP_GROW(team->stragglers, team->n_stragglers);
			team->stragglers[team->n_stragglers++] = (struct wp_change){
				grid->start + tick * chooser->run->sample_period, grid->threads[straggler]};
		}
	}
}

void wp_grid_choose_stragglers(const struct wp_grid *grids, uint32_t n_grids,
                               const struct wp_run *run, struct wp_team *team,
                               const struct wp_stack_class *classes)
{
	g_autofree struct lateness *by_node = g_new0(struct lateness, run->calls.n_nodes);
	g_autofree struct lateness *functions = g_new0(struct lateness, run->calls.n_functions);
	struct chooser chooser = {run, classes, functions, 0};

	for (uint32_t i = 0; i < n_grids; i++)
		measure(&chooser, &grids[i], by_node);
	sum_by_function(&chooser, by_node);
	for (uint32_t i = 0; i < n_grids; i++)
		choose(&chooser, &grids[i], team);
}
