/* How long a team of another size would take over work that is known only as sums.
 *
 * Such work has no tasks to hand out. So the replay leaves the workers out, and stretches or
 * shrinks the master's share until it lasts as long as the sums say that the whole team would. */
#pragma once

#include "analysis/model/model.h"
#include "analysis/replay/outcome.h"

struct wp_summed_forecast {
	double work_ns; /* from the forks to the joins, without the runtime's overhead */
	double overhead_ns;
	uint32_t ways;               /* CPUs that the work keeps busy, on average */
	enum wp_scaling_limit limit; /* what takes most of `work_ns` */
};

/* `pessimistic` takes WP_RULE_TEAM_COSTS the other way. */
struct wp_summed_forecast wp_forecast_summed(const struct wp_model *model,
                                             const struct wp_summed *summed, uint32_t threads,
                                             bool pessimistic);

/* What a fork or a barrier costs a team of `size`, as a multiple of its cost to one of `recorded`.
 * WP_RULE_TEAM_COSTS takes the threads to meet in a tree, whose depth is the logarithm of their
 * number. That is wrong for a runtime with one central counter, which `pessimistic` stands for. */
double wp_team_cost_factor(uint32_t size, uint32_t recorded, bool pessimistic);
