/* The OpenMP constructs of a run, in the order in which to show them. */
#pragma once

#include "analysis/model/openmp.h"

typedef struct wp_construct_rows {
	/* Indexes of the run's constructs: the regions, longest first, each followed by the constructs
	 * in it, costliest first. Empty if the hooks saw none. */
	struct wp_ids order;
	uint64_t parallel_ns; /* inside outermost regions, for the master that spent the most there */
	char **notes;         /* NULL-ended sentences on what the figures do not show */
} WpConstructRows;

struct wp_construct_rows *wp_construct_rows_new(const struct wp_run *run);
void wp_construct_rows_free(struct wp_construct_rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpConstructRows, wp_construct_rows_free)

/* Whether samples show an OpenMP runtime at work in a process whose hooks reported nothing. */
bool wp_run_has_unhooked_openmp(const struct wp_run *run);
