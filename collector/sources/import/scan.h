/* The first reading of an imported file. Facts cannot be converted until it is known which threads
 * there are, which of them existed before the trace began, and which kinds of event it holds.
 * The facts come in the file's order, not in that of time. */
#pragma once

#include "collector/sources/import/options.h"
#include "collector/sources/import/origin.h"

#define WP_SCAN_BLOCK 1024 /* facts */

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

/* What must be known before a file's first fact to take it rightly, and only a scan can tell.
 *
 * If perf ran in a PID namespace, a tracepoint names the thread that gets a CPU by the kernel's
 * number, and that thread's own number shows only when it next leaves one. And perf records forks
 * from before it turns the tracepoints on, whose children would seem to wait for a CPU ever since.
 */
typedef struct wp_file_hindsight {
	struct wp_tid_map tids;
	uint64_t tracing_began; /* or 0 if no fork precedes that */
} WpFileHindsight;

/* Renumbers the fact's threads, and takes the time off a fork from before the trace. */
void wp_file_hindsight_apply(struct wp_file_hindsight *hindsight, struct wp_fact *fact);
void wp_file_hindsight_clear(struct wp_file_hindsight *hindsight);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpFileHindsight, wp_file_hindsight_clear)

typedef struct wp_file_scan {
	const struct wp_import_options *options;
	const struct wp_origin *origin;
	GHashTable *threads; /* struct wp_file_thread, by tid */
	GArray *earliest;    /* by block: its earliest time but 0 */
	GArray *intervals;   /* between a thread's samples of `timed`, with no known switch in them */
	GArray *samples;     /* how many, by event */
	struct wp_file_hindsight *hindsight;
	uint64_t first_fork, first_traced; /* times, or UINT64_MAX */
	uint8_t timed; /* the first kind of clock with a fixed period of cycles, or 0 */
	uint64_t n_facts, n_samples;
	uint64_t kernel_address; /* of `kernel_symbol` */
	char kernel_symbol[32];
	bool *matched; /* by choice of the options */
	bool whole_machine;
	bool switch_records, traced_switches, wait_stacks, sample_stacks, kernel_stacks;
	bool early_wakes, late_wakes, returns;
} WpFileScan;

/* It borrows its arguments, and adds what it learns to `hindsight`. */
void wp_file_scan_init(struct wp_file_scan *scan, const struct wp_import_options *options,
                       const struct wp_origin *origin, struct wp_file_hindsight *hindsight);
void wp_file_scan_clear(struct wp_file_scan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpFileScan, wp_file_scan_clear)

/* A wp_fact_visitor. */
void wp_file_scan_take(void *context, struct wp_fact *fact);

/* After the last fact: whether there is hindsight, so that the file must be scanned again. */
bool wp_file_scan_conclude(struct wp_file_scan *scan);

/* The set of pids that the options choose, with their descendants; empty for every process.
 * NULL if the options name one that is not there. The caller frees it. */
GHashTable *wp_file_scan_choose(const struct wp_file_scan *scan, GError **error);

/* The chosen threads that are older than the file, by tid. The caller frees the array alone. */
GPtrArray *wp_file_scan_existing(const struct wp_file_scan *scan, GHashTable *chosen);

/* A few processes, as "name (pid), ...". The caller frees it. */
char *wp_file_scan_busiest(const struct wp_file_scan *scan);
