/* What a first reading of a file finds. The facts come in the file's order, not in that of time. */
#pragma once

#include "collector/sources/import/import.h"
#include "collector/sources/perf/fact.h"

#define WP_CENSUS_BLOCK 1024 /* facts */

struct wp_file_thread {
	uint32_t pid, tid, parent_pid;
	uint64_t first_time; /* of anything that it did or that was done to it; 0 if nothing was */
	uint64_t birth;      /* its earliest fork, or 0 */
	uint64_t named_at, sampled_at;
	uint64_t activity;   /* facts of its own */
	uint8_t first_state; /* enum wp_off_cpu: what it must have been until `first_time` */
	bool wanted;         /* the options name it */
	bool launched;       /* perf started it */
	char name[WP_TASK_NAME_SIZE], last_name[WP_TASK_NAME_SIZE];
};

typedef struct wp_file_census {
	const struct wp_import_options *options;
	GHashTable *threads; /* struct wp_file_thread, by tid */
	GArray *earliest;    /* by block: its earliest time but 0 */
	GArray *intervals;   /* some of those between a thread's samples */
	GArray *samples;     /* how many, by event */
	struct wp_tid_map tids;
	uint64_t n_facts, n_samples;
	uint64_t kernel_address; /* of `kernel_symbol` */
	char kernel_symbol[32];
	bool *matched; /* by choice of the options */
	bool whole_machine;
	bool switch_records, traced_switches, wait_stacks, sample_stacks, kernel_stacks;
	bool early_wakes, late_wakes, returns;
} WpFileCensus;

/* `options` must outlive it. */
void wp_file_census_init(struct wp_file_census *census, const struct wp_import_options *options);
void wp_file_census_clear(struct wp_file_census *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpFileCensus, wp_file_census_clear)

/* A wp_fact_visitor. */
void wp_file_census_take(void *context, struct wp_fact *fact);

/* The set of pids that the options choose, with their descendants; empty for every process.
 * NULL if the options name one that is not there. The caller frees it. */
GHashTable *wp_file_census_choose(const struct wp_file_census *census, GError **error);

/* The chosen threads that are older than the file, by tid. The caller frees the array alone. */
GPtrArray *wp_file_census_elders(const struct wp_file_census *census, GHashTable *chosen);

/* A few processes, as "name (pid), ...". The caller frees it. */
char *wp_file_census_busiest(const struct wp_file_census *census);
