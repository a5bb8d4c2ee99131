/* The programs in the kernel, loaded and attached, and the memory that they share with us. */
#pragma once

#include "bpf/known.h"
#include "bpf/protocol.h"
#include "collector/os/error.h"
#include "collector/sources/options.h"
#include "recording/cpulist.h"
#include "recording/writer.h"

struct wp_kernel_side {
	struct wp_bpf_settings settings;
	struct wp_cpulist online; /* when it was loaded; each of these CPUs has a ring */
	unsigned n_rings;
	struct wp_bpf_cpu *cpus; /* one for each possible CPU */
	struct wp_bpf_ring *rings;
	struct wp_bpf_record *records; /* `settings.slots` for each ring */
	uint8_t *data;                 /* `settings.data_size` + WP_BPF_DATA_SLACK for each ring */
	struct wp_known_set *known;
	struct wp_python_programs *python_programs;
	int doorbell_fd, sample_program_fd;
	int count_program_fd, counters_fd; /* only with `options->events` */
	int carried_fd;
	/* Private. */
	struct collector_bpf *skeleton;
	struct ring_buffer *doorbell;
	GArray *mapped;
};

/* `carries`: samples carry counts. Each error names the remedy. */
struct wp_kernel_side *wp_kernel_side_new(const struct wp_collector_options *options, bool carries,
                                          GError **error);
void wp_kernel_side_free(struct wp_kernel_side *kernel);

void wp_kernel_side_clear_doorbell(struct wp_kernel_side *kernel);
/* When a followed process last mapped code that should be opened soon: see bpf/code.h. */
uint64_t wp_kernel_side_last_alert(const struct wp_kernel_side *kernel);
void wp_kernel_side_set_paused(struct wp_kernel_side *kernel, bool paused);
/* Has only every so many ticks sampled: a power of two. */
void wp_kernel_side_set_stride(struct wp_kernel_side *kernel, uint32_t stride);
/* The futex wakes that were left out of floods: see bpf/floods.h. */
uint64_t wp_kernel_side_thinned_wakes(const struct wp_kernel_side *kernel);

/* Starts to follow whom `wanted` names, and appends a struct wp_bpf_found to `found` for each
 * followed thread. Fails with errno. */
bool wp_kernel_side_snapshot(struct wp_kernel_side *kernel, struct wp_bpf_wanted wanted,
                             GArray *found);
/* Whether a task has joined the wanted cgroup since the last call. */
bool wp_kernel_side_snapshot_due(struct wp_kernel_side *kernel);

/* Whether a CPU switched threads while it seemed to be serving an interrupt. */
bool wp_kernel_side_was_misled(const struct wp_kernel_side *kernel);
/* How often the kernel skipped a program because it was running on that CPU already. */
uint64_t wp_kernel_side_missed(struct wp_kernel_side *kernel);
