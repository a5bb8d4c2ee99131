/* What `report` shows, as text or as JSON. */
#pragma once

#include "analysis/explore/outline.h"
#include "analysis/summary/split.h"

struct wp_report {
	const struct wp_run *run;
	const struct wp_tree *tree;
	const GPtrArray *groups; /* of wp_split_costs(), or NULL */
	enum wp_split split;
	enum wp_outline_kind view;
	struct wp_order order;
	unsigned limit;   /* the most functions or groups in one list; UINT32_MAX for all */
	double min_share; /* rows of a tree below this part of the whole are left out */
};

/* Whether a row of a tree reaches the report's least share. */
static inline bool wp_report_shows(const struct wp_report *report, const struct wp_outline *outline,
                                   const struct wp_row *row)
{
	return wp_cost_of(&row->total, report->order.weight) >=
	       report->min_share * wp_cost_of(&outline->root->total, report->order.weight);
}
