/* Counted events and the time that page faults took, added up by function, line, stack, thread or
 * mapping, both overall and on the critical path. */
#pragma once

#include "analysis/profile/metrics.h"
#include "analysis/profile/profile.h"
#include "analysis/summary/ratios.h"

enum wp_tally_key {
	WP_TALLY_FUNCTION,
	WP_TALLY_LINE,
	WP_TALLY_STACK,
	WP_TALLY_THREAD,
	WP_TALLY_MAPPING, /* the one that a fault touched; it implies `only_faults` */
	WP_TALLY_KEY_COUNT
};

/* By enum wp_tally_key, and NULL-ended. */
extern const char *const wp_tally_key_names[];

enum wp_scope {
	WP_OVERALL,
	WP_ON_PATH,
	WP_SCOPE_COUNT
};

struct wp_tally_options {
	enum wp_tally_key key;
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

struct wp_tally_row {
	uint32_t id; /* a node, a thread, or the string that names a mapping (0 if unknown) */
	struct wp_figures in[WP_SCOPE_COUNT];
};

struct wp_tally {
	struct wp_tally_options options;
	struct wp_metrics *metrics;
	GArray *ratios;  /* struct wp_ratio, of metrics */
	GPtrArray *rows; /* struct wp_tally_row, largest first; they add up to `total` */
	struct wp_tally_row *total;
	bool handling_known; /* the recording names the kernel's functions */
};
typedef struct wp_tally WpTally;

/* `filter` may be NULL. */
struct wp_tally *wp_tally_new(const struct wp_run *run, const struct wp_path *path,
                              const struct wp_filter *filter, struct wp_tally_options options);
void wp_tally_free(struct wp_tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTally, wp_tally_free)

/* NAN for an event that was not counted. */
double wp_tally_count(const struct wp_tally *tally, const struct wp_figures *figures,
                      unsigned metric);
/* NAN unless both events were counted everywhere, and there are enough samples to divide by. */
double wp_tally_ratio(const struct wp_tally *tally, const struct wp_figures *figures,
                      const struct wp_ratio *ratio);
