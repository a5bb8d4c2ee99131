/* Counted events and the time that page faults took, added up by function, line, stack, thread or
 * mapping, both overall and on the critical path. */
#pragma once

#include "analysis/profile/metrics.h"
#include "analysis/profile/profile.h"
#include "analysis/summary/ratios.h"

enum wp_count_key {
	WP_COUNT_BY_FUNCTION,
	WP_COUNT_BY_LINE,
	WP_COUNT_BY_STACK,
	WP_COUNT_BY_THREAD,
	WP_COUNT_BY_MAPPING, /* the one that a fault touched; it implies `only_faults` */
	WP_COUNT_KEYS
};

/* By enum wp_count_key, and NULL-ended. */
extern const char *const wp_count_key_names[];

enum wp_scope {
	WP_OVERALL,
	WP_ON_PATH,
	WP_SCOPE_COUNT
};

struct wp_count_options {
	enum wp_count_key key;
	enum wp_scope order; /* whose figures sort the rows */
	bool innermost;      /* charge system code itself, and not the program's code that called it */
	bool only_faults;    /* leave other events out, add the faults' time, and sort by that */
};

struct wp_amount {
	double count; /* scaled for multiplexing */
	uint64_t samples;
};

struct wp_figures {
	struct wp_amount *amounts; /* by metric */
	/* Nanoseconds in the kernel's fault handler, by the clock's samples, and blocked in a fault. A
	 * function's handling is shared among mappings as its faults are. */
	double handling, waiting;
};

struct wp_count_row {
	uint32_t id; /* a node, a thread, or the string that names a mapping (0 if unknown) */
	struct wp_figures in[WP_SCOPE_COUNT];
};

struct wp_event_counts {
	struct wp_count_options options;
	struct wp_metrics *metrics;
	GArray *ratios;  /* struct wp_ratio, of metrics */
	GPtrArray *rows; /* struct wp_count_row, largest first; they add up to `total` */
	struct wp_count_row *total;
	bool handling_known; /* the recording names the kernel's functions */
};
typedef struct wp_event_counts WpEventCounts;

/* `filter` may be NULL. */
struct wp_event_counts *wp_event_counts_new(const struct wp_run *run, const struct wp_path *path,
                                            const struct wp_filter *filter,
                                            struct wp_count_options options);
void wp_event_counts_free(struct wp_event_counts *event_counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpEventCounts, wp_event_counts_free)

/* NAN for an event that was not counted. */
double wp_event_counts_value(const struct wp_event_counts *event_counts,
                             const struct wp_figures *figures, unsigned metric);
/* NAN unless both events were counted everywhere, and there are enough samples to divide by. */
double wp_event_counts_ratio(const struct wp_event_counts *event_counts,
                             const struct wp_figures *figures, const struct wp_ratio *ratio);

/* Whether a filter selects one of the thread's samples. `times` is from wp_select_times(). */
bool wp_count_is_selected(const struct wp_run *run, const struct wp_filter *filter,
                          const GArray *times, uint32_t thread, const struct wp_counted *count);
