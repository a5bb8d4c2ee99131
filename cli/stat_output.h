/* The lines of `wallprof stat`, as text or JSON. Each call flushes. */
#pragma once

#include "collector/counters/monitor.h"
#include "views/format/term.h"

typedef struct wp_stat_output {
	struct wp_term term;
	bool json;
	const struct wp_meter *meters;
	unsigned n_meters;
	GArray *ratios;
	unsigned rows; /* of text so far */
} WpStatOutput;

/* Borrows `out` and `monitor`. */
struct wp_stat_output wp_stat_output_new(FILE *out, bool json, const struct wp_monitor *monitor);
void wp_stat_output_clear(struct wp_stat_output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpStatOutput, wp_stat_output_clear)

void wp_stat_print_interval(struct wp_stat_output *output, const struct wp_measures *interval);
void wp_stat_print_summary(const struct wp_stat_output *output, const struct wp_measures *summary);
