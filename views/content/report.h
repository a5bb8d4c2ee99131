/* What `report` shows, as text or as JSON. */
#pragma once

#include "analysis/explore/outline.h"
#include "analysis/summary/cycles.h"
#include "analysis/summary/split.h"

struct wp_report {
	const struct wp_run *run;
	const struct wp_tree *tree;
	const GPtrArray *groups;                 /* of wp_split_costs(), or NULL */
	const struct wp_function_cycles *cycles; /* of `tree`, or NULL */
	enum wp_split split;
	enum wp_outline_kind view;
	struct wp_order order;
	unsigned limit;   /* the most functions or groups in one list; UINT32_MAX for all */
	double min_share; /* rows of a tree below this part of the whole are left out */
};

/* The cycles of a row that stands for a whole function of the report's own tree, or else NULL. */
static inline const struct wp_function_cycles *wp_report_cycles(const struct wp_report *report,
                                                                const struct wp_outline *outline,
                                                                const struct wp_row *row)
{
	bool whole =
		outline->tree == report->tree && outline->kind != WP_OUTLINE_TOP_DOWN && row->depth == 1;

	return report->cycles && whole ? &report->cycles[row->function - report->run->calls.functions]
	                               : NULL;
}

/* Whether a row of a tree reaches the report's least share. */
static inline bool wp_report_shows(const struct wp_report *report, const struct wp_outline *outline,
                                   const struct wp_row *row)
{
	return wp_cost_of(&row->total, report->order.weight) >=
	       report->min_share * wp_cost_of(&outline->root->total, report->order.weight);
}
