/* One recording of a scaling study, reduced to what the study needs. It borrows nothing from the
 * run, so a study holds only one recording in memory at a time. */
#pragma once

#include "analysis/path/path.h"
#include "analysis/scale/figures.h"
#include "analysis/summary/own_code.h"

/* Times are nanoseconds. */
typedef struct wp_measurement {
	char *file;
	uint32_t threads; /* that the run was asked to use */
	bool guessed;     /* `threads` was not given, and is the most that wanted a CPU at once */
	uint32_t started; /* the most threads that were alive at once, helpers aside */
	uint32_t created; /* all its threads, however short their lives */
	uint32_t cpus;
	double wall, sample_period;
	/* Its total of `spent` is `threads` times `wall`, and its `cpu_total` is the run's CPU time. */
	struct wp_scale_figures *figures;

	char **command;       /* NULL-ended; empty if it was not recorded */
	char *program;        /* the base name of the program with the most CPU time, or "" */
	char *build_id;       /* of that program, or "" */
	GHashTable *programs; /* the set of all programs' base names */
	char *cpu_model;      /* or "" */
	char **caveats;       /* NULL-ended */
	int exit_status;      /* as in struct wp_run */
	bool truncated;
} WpMeasurement;

/* With `threads` of 0, the count is taken from the run. */
struct wp_measurement *wp_measure(const struct wp_run *run, const struct wp_path *path,
                                  const char *file, uint32_t threads);
void wp_measurement_free(struct wp_measurement *measurement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMeasurement, wp_measurement_free)

/* The name under which a study lists the costs of a stack: the user's own function, or the library
 * if that has no symbols, or the kernel if it has no caller. The run owns it. */
const char *wp_scale_function_name(const struct wp_own_code *own, uint32_t stack);
