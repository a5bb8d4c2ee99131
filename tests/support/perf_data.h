/* Builds small perf.data files with exact contents. The clock is cpu-clock at 1000 Hz, with call
 * chains. Times are nanoseconds, and records stay in the order of the calls. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "tests/support/trace_data.h"

typedef struct wp_perf_data {
	GByteArray *records;
	uint32_t tid_shift;           /* what tracepoints add to a tid */
	uint32_t threads_per_process; /* a pid is the multiple of this below the tid; 0 is as 1 */
	uint32_t cpu;                 /* of the next records */
	uint64_t cycles;              /* if not 0, the clock is cycles, with this period */
} WpPerfData;

enum wp_perf_form {
	WP_PERF_FILE,
	WP_PERF_PIPE,
	WP_PERF_COMPRESSED,       /* a file, in pieces so small that they split every record */
	WP_PERF_COMPRESSED_SIZED, /* likewise a pipe, with the newer type of record */
	WP_PERF_FORM_COUNT
};

struct wp_perf_data *wp_perf_data_new(void);
void wp_perf_data_free(struct wp_perf_data *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpPerfData, wp_perf_data_free)

void wp_perf_data_exec(struct wp_perf_data *data, uint64_t time, uint32_t tid, const char *path);
void wp_perf_data_rename(struct wp_perf_data *data, uint64_t time, uint32_t tid, const char *name);
void wp_perf_data_fork(struct wp_perf_data *data, uint64_t time, uint32_t tid, uint32_t child);
void wp_perf_data_exit(struct wp_perf_data *data, uint64_t time, uint32_t tid);
void wp_perf_data_sample(struct wp_perf_data *data, uint64_t time, uint32_t tid);
/* A sample with registers and a copy of the stack, as `--call-graph dwarf` takes. */
void wp_perf_data_faults(struct wp_perf_data *data, uint64_t time, uint32_t tid, uint64_t count);
/* One of the sums that `--off-cpu` appends. */
void wp_perf_data_off_cpu(struct wp_perf_data *data, uint32_t tid, uint64_t sum);
void wp_perf_data_switch(struct wp_perf_data *data, uint64_t time, uint32_t tid, bool out);
void wp_perf_data_lost(struct wp_perf_data *data, uint64_t time, uint64_t count);
/* With a `time` of 0, it is one of the totals that perf appends. */
void wp_perf_data_lost_samples(struct wp_perf_data *data, uint64_t time, uint64_t count,
                               uint16_t misc);
void wp_perf_data_trace(struct wp_perf_data *data, uint64_t time, struct wp_test_trace trace);
void wp_perf_data_sched_switch(struct wp_perf_data *data, uint64_t time, uint32_t tid,
                               uint64_t state);
void wp_perf_data_waking(struct wp_perf_data *data, uint64_t time, uint32_t tid, uint32_t sleeper,
                         uint8_t flags);

/* As the records of a pipe: `app --fast` ran on "node", an x86-64 with 3 of 8 CPUs online, and
 * /no/such/app has the build id aa00. */
void wp_perf_data_add_features(struct wp_perf_data *data);

/* Process 10 forks 11 at 2 ms and sleeps from 3 ms, until 11 wakes it at 7 ms. It exits at 10 ms.
 * There are 9 samples, and the records are out of order. */
void wp_perf_data_add_handoff(struct wp_perf_data *data);

GBytes *wp_perf_data_bytes(const struct wp_perf_data *data, enum wp_perf_form form);
