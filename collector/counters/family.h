/* Some processes and their descendants, as /proc shows them to any user. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* What a family has used. */
enum wp_usage {
	WP_USAGE_CPU_NS,
	WP_USAGE_SWITCHES,
	WP_USAGE_MINOR_FAULTS,
	WP_USAGE_MAJOR_FAULTS,
	WP_USAGE_COUNT
};

/* How many there are of each. */
enum wp_gauge {
	WP_GAUGE_PROCESSES,
	WP_GAUGE_THREADS,
	WP_GAUGE_RUNNING, /* on a CPU, or ready for one */
	WP_GAUGE_SLEEPING,
	WP_GAUGE_UNINTERRUPTIBLE,
	WP_GAUGE_STOPPED,
	WP_GAUGE_COUNT
};

/* Sums are since the last look. Switches and queueing miss the threads that have exited since. */
struct wp_family_look {
	double usage[WP_USAGE_COUNT];
	double queued_ns; /* waiting for a CPU; NAN if the kernel does not tell */
	double gauges[WP_GAUGE_COUNT];
};

struct wp_family;

/* `roots` ends with 0. It takes the first look. */
struct wp_family *wp_family_new(const pid_t *roots);
void wp_family_free(struct wp_family *family);

struct wp_family_look wp_family_look(struct wp_family *family);
/* The tids at the last look, as pointers. The caller frees the list. */
GList *wp_family_threads(const struct wp_family *family);
