#include "analysis/scale/causes.h"

#include <math.h>

#define MOST 0.5 /* of the added time, for one thing to count as its cause */
/* Of a function's sampled accesses. One that goes to another core or to RAM costs tens of hits. */
#define MIN_LEVEL_SHARE 0.05
#define MIN_LEVEL_SAMPLES 10
#define TOLERANCE 0.1 /* between a function's growth and the one that a cause would give */

/* One function. `before` is the baseline's cost for as much work as `after` did. */
struct growth {
	const struct wp_study_point *point;
	const char *function;
	struct wp_scale_cost before, after;
	double added_ns, factor;
	double more_threads; /* as a factor */
	GString *text;
};

static const struct {
	const char *name, *advice;
} causes[WP_CAUSE_COUNT] = {
	[WP_CAUSE_UNKNOWN] = {"unknown",
                          "Counters would tell more work from slower work: repeat the study with "
                          "-e instructions,cycles,cache-misses on a machine that has them."},
	[WP_CAUSE_MORE_WORK] = {"more_work",
                            "Look for work that each thread repeats, for retries, and for a split "
                            "that adds work at its edges. If the input grows with the threads, "
                            "give --weak."},
	[WP_CAUSE_CLOCK] = {"clock_frequency", "The program is not at fault. For a study without this "
                                           "effect, fix the processor's frequency."},
	[WP_CAUSE_SHARING] = {"shared_cache_line",
                          "Let each thread update a local copy, and combine the copies at the "
                          "end; or pad each thread's data to a cache line of its own."},
	[WP_CAUSE_SIBLINGS] = {"sibling_hyperthreads",
                           "Expect little from more threads than cores. Where cores are free, "
                           "bind one thread to each, as OMP_PLACES=cores does."},
	[WP_CAUSE_BANDWIDTH] = {"memory_bandwidth",
                            "Move less data: fuse loops, work in blocks that fit in the cache, or "
                            "use narrower types. With several NUMA nodes, let each thread be the "
                            "first to touch the data that it uses."},
	[WP_CAUSE_CACHE] = {"cache_misses",
                        "Shrink each thread's working set, and keep data that threads only read "
                        "apart from data that any of them writes."},
	[WP_CAUSE_MEMORY_MANAGEMENT] = {"memory_management",
                                    "Reuse buffers, or use an allocator that keeps memory for "
                                    "each thread."},
	[WP_CAUSE_KERNEL] = {"kernel", "Make fewer and larger system calls, and give each thread files "
                                   "of its own. 'wallprof report' shows the kernel's functions."},
};

const char *wp_cause_name(enum wp_cause cause)
{
	return causes[cause].name;
}

const char *wp_cause_advice(enum wp_cause cause)
{
	return causes[cause].advice;
}

#define CONCLUDE(growth, cause, ...) (g_string_append_printf((growth)->text, __VA_ARGS__), cause)

/* NAN if the event was not counted in both runs. */
static double event_factor(const struct growth *growth, enum wp_work_event event)
{
	double before = growth->before.events[event], after = growth->after.events[event];

	return before > 0 && after > 0 ? after / before : NAN;
}

static enum wp_cause by_counters(const struct growth *growth)
{
	double instructions = event_factor(growth, WP_WORK_INSTRUCTIONS);
	double cycles = event_factor(growth, WP_WORK_CYCLES);
	double misses = event_factor(growth, WP_WORK_CACHE_MISSES);
	double half_way = 1 + MOST * (growth->factor - 1);

	if (!isnan(instructions))
		g_string_append_printf(growth->text, " It executes %.2fx the instructions.", instructions);
	if (!isnan(misses))
		g_string_append_printf(growth->text, " It has %.2fx the cache misses.", misses);
	if (instructions >= half_way)
		return CONCLUDE(growth, WP_CAUSE_MORE_WORK, " So it does more work.");
	if (cycles < half_way)
		return CONCLUDE(growth, WP_CAUSE_CLOCK,
		                " It takes only %.2fx the cycles, so the processor's clock is slower with "
		                "more cores busy.",
		                cycles);
	return WP_CAUSE_UNKNOWN;
}

static double share_at_level(const struct wp_scale_cost *cost, enum wp_memory_level level)
{
	double all = 0;

	for (enum wp_memory_level other = WP_MEMORY_L1; other < WP_MEMORY_LEVEL_COUNT; other++)
		all += cost->accesses[other];
	return cost->accesses[level] >= MIN_LEVEL_SAMPLES ? cost->accesses[level] / all : 0;
}

static void name_data(const struct growth *growth, enum wp_memory_level level)
{
	g_autoptr(GPtrArray) rows =
		wp_scale_rank(growth->point->figures, WP_BY_DATA, growth->function, WP_SPENT_WORK);
	const struct wp_scale_row *top = NULL;

	for (unsigned i = 0; i < rows->len; i++) {
		const struct wp_scale_row *row = rows->pdata[i];

		if (row->cost.accesses[level] > (top ? top->cost.accesses[level] : 0))
			top = row;
	}
	if (top)
		g_string_append_printf(growth->text, " Of those, %.0f%% are to %s.",
		                       100 * top->cost.accesses[level] / growth->after.accesses[level],
		                       top->place);
}

static enum wp_cause by_memory_levels(const struct growth *growth)
{
	static const char *const sources[WP_MEMORY_LEVEL_COUNT] = {
		[WP_MEMORY_PEER] = "a line that another core had written",
		[WP_MEMORY_RAM] = "RAM",
		[WP_MEMORY_REMOTE] = "another NUMA node",
	};
	enum wp_memory_level level = WP_MEMORY_PEER;
	double share = 0, before = 0;

	for (enum wp_memory_level each = level; each < WP_MEMORY_LEVEL_COUNT; each++) {
		if (share_at_level(&growth->after, each) <= share)
			continue;
		level = each;
		share = share_at_level(&growth->after, level);
		before = share_at_level(&growth->before, level);
	}
	if (share < MIN_LEVEL_SHARE)
		return WP_CAUSE_UNKNOWN;
	g_string_append_printf(growth->text, " %.0f%% of its sampled accesses get their data from %s.",
	                       100 * share, sources[level]);
	name_data(growth, level);
	if (level == WP_MEMORY_PEER)
		return CONCLUDE(growth, WP_CAUSE_SHARING,
		                " 'wallprof accesses' tells whether that is false or true sharing.");
	if (level == WP_MEMORY_RAM && before < MOST * share)
		return CONCLUDE(growth, WP_CAUSE_CACHE,
		                " In the baseline %.0f%% do, so the threads crowd each other out of a "
		                "shared cache.",
		                100 * before);
	return CONCLUDE(growth, WP_CAUSE_BANDWIDTH,
	                " That suggests the bandwidth or the latency of memory.");
}

static double share_beside_sibling(const struct wp_scale_cost *cost)
{
	return cost->spent[WP_SPENT_WORK] > 0 ? cost->beside_sibling / cost->spent[WP_SPENT_WORK] : 0;
}

/* Work beside a busy sibling takes at most twice as long. What grows more has another cause too. */
static enum wp_cause by_siblings(const struct growth *growth)
{
	double share = share_beside_sibling(&growth->after);
	double explained = (1 - share_beside_sibling(&growth->before) / 2) / (1 - share / 2);

	if (growth->factor > (1 + TOLERANCE) * explained || explained < 1 + TOLERANCE)
		return WP_CAUSE_UNKNOWN;
	return CONCLUDE(growth, WP_CAUSE_SIBLINGS,
	                " For %.0f%% of its time, another thread ran on the sibling hyperthread of the "
	                "same core, which is enough to explain that.",
	                100 * share);
}

static double added_share(const struct growth *growth, enum wp_work_kind kind)
{
	return MIN((growth->after.work[kind] - growth->before.work[kind]) / growth->added_ns, 1);
}

static enum wp_cause by_samples(const struct growth *growth)
{
	static const struct {
		enum wp_work_kind kind;
		enum wp_cause cause;
		const char *text;
	} hints[] = {
		{WP_WORK_ATOMIC, WP_CAUSE_SHARING,
	     "at atomic updates. That suggests a cache line that the threads take from each other: "
	     "false sharing, or one shared variable"},
		{WP_WORK_STORE, WP_CAUSE_SHARING,
	     "at stores that do not stream through memory. That suggests a cache line that the threads "
	     "take from each other: false sharing, or one shared variable"},
		{WP_WORK_STREAM, WP_CAUSE_BANDWIDTH,
	     "at loads and stores that stream through arrays. That suggests memory bandwidth"},
		{WP_WORK_LOAD, WP_CAUSE_CACHE,
	     "at loads through pointers or indexes. That suggests misses in a shared cache, or in "
	     "lines that another thread writes"},
		{WP_WORK_MEMORY, WP_CAUSE_MEMORY_MANAGEMENT, "in the allocator, page faults and mapping"},
		{WP_WORK_KERNEL, WP_CAUSE_KERNEL, "in the kernel"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
		if (added_share(growth, hints[i].kind) >= MOST)
			return CONCLUDE(growth, hints[i].cause, " %.0f%% of the added time is %s.",
			                100 * added_share(growth, hints[i].kind), hints[i].text);
	return WP_CAUSE_UNKNOWN;
}

static enum wp_cause by_size(const struct growth *growth)
{
	if (!isnan(event_factor(growth, WP_WORK_INSTRUCTIONS)))
		return CONCLUDE(growth, WP_CAUSE_UNKNOWN,
		                " So the same work runs slower, but no one kind of access stands out.");
	if (isinf(growth->factor))
		return CONCLUDE(growth, WP_CAUSE_MORE_WORK, " This code runs only with more threads.");
	if (fabs(growth->factor / growth->more_threads - 1) <= TOLERANCE)
		return CONCLUDE(growth, WP_CAUSE_MORE_WORK,
		                " It grows just as the thread count does, and not at accesses to memory. "
		                "That suggests that every thread repeats the work.");
	return CONCLUDE(growth, WP_CAUSE_UNKNOWN,
	                " No one kind of access to memory stands out. Either it does more work, or the "
	                "cores are slower together: through a lower clock, or hyperthreads that a "
	                "virtual machine hides.");
}

enum wp_cause wp_find_cause(const struct wp_study *study, const struct wp_study_point *point,
                            const char *function, GString *evidence)
{
	const struct wp_study_point *base = study->points.at;
	struct growth growth = {
		.point = point,
		.function = function,
		.after = *wp_scale_function(point->figures, function),
		.more_threads = (double)point->threads / base->threads,
		.text = evidence,
	};

	wp_scale_cost_add(&growth.before, wp_scale_function(base->figures, function),
	                  point->work_ratio);
	double before = growth.before.spent[WP_SPENT_WORK], after = growth.after.spent[WP_SPENT_WORK];
	growth.added_ns = after - before;
	growth.factor = before > 0 ? after / before : INFINITY;

	static enum wp_cause (*const tests[])(const struct growth *) = {
		by_counters, by_memory_levels, by_siblings, by_samples, by_size};
	enum wp_cause cause = WP_CAUSE_UNKNOWN;
	for (size_t i = 0; i < G_N_ELEMENTS(tests) && !cause; i++)
		cause = tests[i](&growth);
	return cause;
}
