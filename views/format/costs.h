/* The words and JSON keys for costs, which every view of them shares. */
#pragma once

#include "analysis/explore/outline.h"
#include "views/format/json.h"
#include "views/format/term.h"

const char *wp_weight_title(enum wp_weight weight);  /* "Wall", for a column */
const char *wp_weight_phrase(enum wp_weight weight); /* "wall time", for a sentence */

/* The weight whose share stands beside that of `weight`. */
static inline enum wp_weight wp_weight_beside(enum wp_weight weight)
{
	return weight == WP_WEIGHT_WALL ? WP_WEIGHT_CPU : WP_WEIGHT_WALL;
}

struct wp_word wp_cost_share(const struct wp_cost *cost, const struct wp_cost *whole,
                             enum wp_weight weight);

/* The numbers on a row of an outline. The first cost is the one that it is sorted by, and the other
 * is its total or its self cost, or blank. */
struct wp_row_text {
	double fraction;
	struct wp_word share, time, beside;
	struct wp_word other_share, other_time, other_beside;
	enum wp_contrast contrast;
};

struct wp_row_text wp_row_text(const struct wp_outline *outline, const struct wp_row *row);

enum wp_style wp_contrast_style(enum wp_contrast contrast);
/* Explains the marks that `used` has, by enum wp_contrast, or all if it is NULL. */
void wp_contrasts_print(const struct wp_term *term, const bool *used, int indent);

/* Adds "wall_PART_ns" and the like for path, cpu, spin and off_cpu to `object`, and returns that.
 * With a NULL `part` the keys are "wall_ns" and so on. */
json_t *wp_json_add_cost(json_t *object, const char *part, const struct wp_cost *cost);
/* {name, module, file, line} */
json_t *wp_json_function(const struct wp_call_function *function);
/* The same, with the file and the line of a stack's innermost frame. */
json_t *wp_json_frame(const struct wp_calls *calls, uint32_t node);
