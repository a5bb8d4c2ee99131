/* What each span, stack and function cost, in four weights: wall, critical path, CPU and off-CPU
 * time.
 *
 * Wall weight: each instant is split equally among the threads that do useful work in it. An
 * instant with none goes to the span on the critical path. So without a filter the wall weights
 * add up to the run's wall time, and so does path time.
 */
#pragma once

#include "analysis/path/path.h"

/* Nanoseconds. */
struct wp_cost {
	double wall;
	double path;
	double cpu;     /* on a CPU, spinning included, as a cycle profiler would count it */
	double spin;    /* the part of `cpu` spent spinning */
	double off_cpu; /* blocked, throttled or waiting for a CPU */
};

enum wp_weight {
	WP_WEIGHT_WALL,
	WP_WEIGHT_PATH,
	WP_WEIGHT_CPU,
	WP_WEIGHT_OFF_CPU,
	WP_WEIGHT_COUNT
};

static inline double wp_cost_of(const struct wp_cost *cost, enum wp_weight weight)
{
	return weight == WP_WEIGHT_WALL   ? cost->wall
	       : weight == WP_WEIGHT_PATH ? cost->path
	       : weight == WP_WEIGHT_CPU  ? cost->cpu
	                                  : cost->off_cpu;
}

static inline void wp_cost_add(struct wp_cost *sum, const struct wp_cost *cost)
{
	sum->wall += cost->wall;
	sum->path += cost->path;
	sum->cpu += cost->cpu;
	sum->spin += cost->spin;
	sum->off_cpu += cost->off_cpu;
}

/* Whether every weight rounds to no time at all. */
static inline bool wp_cost_is_zero(const struct wp_cost *cost)
{
	return cost->wall < 0.5 && cost->path < 0.5 && cost->cpu < 0.5 && cost->off_cpu < 0.5;
}

/* "wall", "path", "cpu", "off-cpu" and NULL, by enum wp_weight. */
extern const char *const wp_weight_names[WP_WEIGHT_COUNT + 1];

/* Work counts as done alone if it has at least this much wall weight for each ns on a CPU. */
#define WP_ALONE 0.75

/* A selection from a run. All zeros selects everything. It only leaves costs out: what stays keeps
 * the weight that it has in the whole run. The arrays are borrowed. */
struct wp_filter {
	uint64_t from, to;             /* `to` of 0: the end of the run */
	uint32_t min_level, max_level; /* of working threads; `max_level` applies if `limit_level` */
	bool limit_level;
	const bool *threads;  /* by thread */
	const bool *cpus;     /* by CPU, WP_MAX_CPUS of them; keeps only time on those CPUs */
	const bool *stacks;   /* by node */
	const uint32_t *fold; /* by node: the node that takes its cost instead */
};

/* Whether the filter's threads, CPUs and stacks let a span through. `filter` may be NULL. */
bool wp_filter_keeps(const struct wp_filter *filter, uint32_t thread, const struct wp_span *span);

/* `filter` may be NULL. */
static inline bool wp_filter_selects_all(const struct wp_filter *filter)
{
	return !filter || !(filter->from || filter->to || filter->min_level || filter->limit_level ||
	                    filter->threads || filter->cpus || filter->stacks);
}

static inline bool wp_filter_keeps_level(const struct wp_filter *filter, uint32_t level)
{
	return level >= filter->min_level && (!filter->limit_level || level <= filter->max_level);
}

/* Gets each selected span that cost anything, a thread's in time order. `stack` is already folded.
 * For thread 0, see struct wp_piece. */
typedef void wp_cost_visitor(uint32_t thread, const struct wp_span *span, uint32_t stack,
                             const struct wp_cost *cost, void *context);

/* One pass over the spans inside the filter's time range. `filter` may be NULL. */
void wp_costs_visit(const struct wp_run *run, const struct wp_path *path,
                    const struct wp_filter *filter, wp_cost_visitor *visit, void *context);

/* Makes later visits of the whole run several times faster, and its profile free, for 16 bytes a
 * span. Threads that share the path must each call it before their first visit; the first does the
 * work. */
void wp_costs_remember(const struct wp_run *run, const struct wp_path *path);

struct wp_function_cost {
	struct wp_cost self;
	struct wp_cost total; /* with callees; a recursive function counts once */
	struct wp_cost own;   /* self, and the system and runtime code under it: see wp_node.owner */
	/* The owner node with the most own path time, or failing that wall weight: its hottest line. */
	uint32_t hottest;
};

struct wp_profile {
	struct wp_cost *self;               /* by node */
	struct wp_cost *total;              /* by node, with descendants; total[0] is everything */
	struct wp_function_cost *functions; /* by function */
	struct wp_cost *threads;            /* by thread */
};
typedef struct wp_profile WpProfile;

struct wp_profile *wp_profile_new(const struct wp_run *run, const struct wp_path *path,
                                  const struct wp_filter *filter);
/* The same in steps, for a caller that visits the costs itself: wp_profile_add() is a
 * wp_cost_visitor whose context is the profile, and wp_profile_finish() sums them up. */
struct wp_profile *wp_profile_begin(const struct wp_run *run);
wp_cost_visitor wp_profile_add;
void wp_profile_finish(const struct wp_run *run, struct wp_profile *profile);
void wp_profile_free(struct wp_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpProfile, wp_profile_free)

/* How many threads do useful work, over time. Calls `visit` for each stretch of one level, in
 * order; the stretches tile [from, to]. */
typedef void wp_level_visitor(uint64_t start, uint64_t end, uint32_t level, void *context);
void wp_levels_visit(const struct wp_run *run, uint64_t from, uint64_t to, wp_level_visitor *visit,
                     void *context);

/* Useful work divided by wall time. */
double wp_mean_parallelism(const struct wp_run *run);
