#include "analysis/replay/outcome.h"

void wp_outcome_free(struct wp_outcome *outcome)
{
	if (!outcome)
		return;
	g_free(outcome->level_ns);
	wp_trace_clear(&outcome->trace);
	g_free(outcome);
}

uint32_t wp_outcome_threads(const struct wp_outcome *outcome)
{
	uint32_t level = outcome->n_levels - 1;
	for (uint64_t above = 0; level > 1; level--) {
		above += outcome->level_ns[level];
		if (above > outcome->ns / 100)
			break;
	}
	return level;
}

double wp_outcome_work(const struct wp_outcome *outcome)
{
	double work = 0;
	for (uint32_t level = 1; level < outcome->n_levels; level++)
		work += level * (double)outcome->level_ns[level];
	return work;
}
