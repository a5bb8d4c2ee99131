/* The whole page of `bottlenecks`, as text and as JSON. */
#pragma once

#include "views/format/json.h"
#include "views/text/advice.h"

/* With a `refusal`, `findings` is NULL. With a `scaling_refusal`, `scaling` is not set. */
struct wp_bottlenecks_view {
	const struct wp_run *run;
	const struct wp_phases *phases;
	const struct wp_findings *findings;
	struct wp_scaling scaling;
	const GError *refusal, *scaling_refusal;
};

/* `limit` and `input` are as for wp_findings_print(). */
void wp_bottlenecks_print(const struct wp_term *term, const struct wp_bottlenecks_view *view,
                          uint32_t limit, const char *input);
void wp_bottlenecks_put_json(struct wp_json *json, const struct wp_bottlenecks_view *view);
