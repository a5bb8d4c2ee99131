/* What a run cost, by function and line, in a form that outlives the run and can be compared with
 * another's. Places are matched by name, so the runs may come from different machines.
 *
 * Every figure is additive. So the mean of two runs, and the difference between two thread counts,
 * are weighted sums of these tables, and parts that add up in each table add up in the result.
 */
#pragma once

#include "analysis/model/run.h"

/* What the CPUs of a run were used for. Beyond their share in the baseline, each is lost time. */
enum wp_spent {
	WP_SPENT_WORK, /* the program's own work: its growth is work inflation */
	WP_SPENT_SERIAL,
	WP_SPENT_IMBALANCE,
	WP_SPENT_LOCKS,
	WP_SPENT_RUNTIME,
	WP_SPENT_COMMUNICATION,
	WP_SPENT_WAITS,
	WP_SPENT_NO_CPU,
	WP_SPENT_NO_THREAD,
	WP_SPENT_UNKNOWN,
	WP_SPENT_COUNT
};

/* What the samples of WP_SPENT_WORK fell on. The first five are those of enum wp_access. */
enum wp_work_kind {
	WP_WORK_COMPUTE = WP_ACCESS_NONE,
	WP_WORK_ATOMIC = WP_ACCESS_ATOMIC,
	WP_WORK_STORE = WP_ACCESS_STORE,
	WP_WORK_LOAD = WP_ACCESS_LOAD,
	WP_WORK_STREAM = WP_ACCESS_STREAM,
	WP_WORK_MEMORY = WP_ACCESS_COUNT, /* the allocator, page faults and mapping */
	WP_WORK_KERNEL,                   /* the rest of the kernel */
	WP_WORK_KIND_COUNT
};

enum wp_work_event {
	WP_WORK_INSTRUCTIONS,
	WP_WORK_CYCLES,
	WP_WORK_CACHE_MISSES,
	WP_WORK_EVENT_COUNT
};

/* Times are nanoseconds, summed over CPUs. */
struct wp_scale_cost {
	double spent[WP_SPENT_COUNT];
	double work[WP_WORK_KIND_COUNT]; /* these add up to spent[WP_SPENT_WORK] */
	double beside_sibling;           /* of the work: while the core's other hyperthread was busy */
	double events[WP_WORK_EVENT_COUNT];     /* counted in the work; 0 without counters */
	double accesses[WP_MEMORY_LEVEL_COUNT]; /* samples of loads and stores, as perf mem takes */
	double cpu_total; /* on a CPU, with callees and spinning; only for a function */
};

enum wp_scale_level {
	WP_BY_FUNCTION,
	WP_BY_LINE, /* `place` is the file */
	WP_BY_DATA, /* `place` names a variable or a cache line that the function touched */
	WP_SCALE_LEVEL_COUNT
};

/* The strings are the recorded program's bytes. They are interned, so equal ones have one address.
 */
struct wp_scale_row {
	const char *function, *place;
	uint32_t line;
	struct wp_scale_cost cost;
};

typedef struct wp_scale_figures {
	struct wp_scale_cost total;
	GHashTable *rows[WP_SCALE_LEVEL_COUNT]; /* sets of struct wp_scale_row */
} WpScaleFigures;

struct wp_scale_figures *wp_scale_figures_new(void);
void wp_scale_figures_free(struct wp_scale_figures *figures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpScaleFigures, wp_scale_figures_free)

/* A row's cost, to add to. The row is made if need be. For a function, `place` is "". */
struct wp_scale_cost *wp_scale_figures_at(struct wp_scale_figures *figures,
                                          enum wp_scale_level level, const char *function,
                                          const char *place, uint32_t line);
/* All zeros for a function that has no row. */
const struct wp_scale_cost *wp_scale_function(const struct wp_scale_figures *figures,
                                              const char *function);

void wp_scale_cost_add(struct wp_scale_cost *sum, const struct wp_scale_cost *cost, double weight);
void wp_scale_figures_add(struct wp_scale_figures *sum, const struct wp_scale_figures *figures,
                          double weight);

/* The rows of one level, and of one function unless that is NULL, with the most of `spent` first.
 * The caller unrefs the array, which borrows the rows. */
GPtrArray *wp_scale_rank(const struct wp_scale_figures *figures, enum wp_scale_level level,
                         const char *function, enum wp_spent spent);

/* The names that these have as lost time. For JSON: "inflation", "runtime_overhead". */
const char *wp_lost_name(enum wp_spent spent);
/* For people: "work inflation", "runtime overhead". */
const char *wp_lost_title(enum wp_spent spent);
