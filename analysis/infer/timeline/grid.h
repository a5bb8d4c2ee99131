/* An interval of a team's time as a table: one row a thread, one column a sampling period, and in
 * each cell the stack that the thread ran. Private to the rebuilding of short phases. */
#pragma once

#include "analysis/model/run.h"

#define WP_MAX_TICKS 512

struct wp_grid {
	uint64_t start;
	uint32_t n_ticks, n_rows;
	uint32_t *threads; /* by row, in the team's order */
	uint32_t *cells;   /* row after row; 0 where the thread was off its CPU or had no stack */
};

static inline uint32_t *wp_grid_row(const struct wp_grid *grid, uint32_t row)
{
	return grid->cells + (size_t)row * grid->n_ticks;
}

static inline bool wp_cell_works(const struct wp_stack_class *classes, uint32_t stack)
{
	return stack && !classes[stack].spinning;
}

/* For samples that were not taken at the same instants: reorders each row, so that a column shows
 * what the team may have been doing at one instant. */
void wp_grid_align(struct wp_grid *grid, const struct wp_team *team, const struct wp_calls *calls,
                   const struct wp_stack_class *classes);

/* Fills in the team's stragglers for its grids, which are in time order. */
void wp_grid_choose_stragglers(const struct wp_grid *grids, uint32_t n_grids,
                               const struct wp_run *run, struct wp_team *team,
                               const struct wp_stack_class *classes);
