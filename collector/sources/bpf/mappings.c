#include "collector/sources/bpf/mappings.h"

#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "bpf/protocol.h"
#include "collector/os/machine.h"
#include "collector/os/resources.h"
#include "collector/sources/perf_ring.h"

#define SMALL_RING (64 << 10)
#define LARGE_RING (512 << 10)
#define MANY_CPUS 32
#define MAX_UNOPENED 1024 /* batches; beyond them, files wait for the pipeline */

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

struct wp_mappings {
	GPtrArray *rings;
	GPtrArray *fresh; /* struct wp_mapping, from the last drain */
	GThreadPool *opener;
	uint8_t followed[WP_BPF_MAX_TIDS / 8]; /* a reused pid costs a needless open, no more */
};

static bool watch_cpu(struct wp_mappings *mappings, int cpu, size_t size,
                      struct wp_drainer *drainer)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = size / 4,
	};
	int fd = wp_perf_open(&attributes, -1, cpu);
	struct wp_perf_ring *ring = fd < 0 ? NULL : wp_perf_ring_new(fd, size);

	if (!ring)
		return errno == ENODEV; /* the CPU has gone offline */
	g_ptr_array_add(mappings->rings, ring);
	return wp_drainer_watch(drainer, fd);
}

struct wp_mappings *wp_mappings_new(const struct wp_cpulist *cpus, struct wp_drainer *drainer)
{
	struct wp_mappings *mappings = g_new0(struct wp_mappings, 1);
	size_t size = wp_cpulist_count(cpus) > MANY_CPUS ? SMALL_RING : LARGE_RING;

	mappings->rings = g_ptr_array_new_with_free_func((GDestroyNotify)wp_perf_ring_free);
	mappings->fresh = g_ptr_array_new_with_free_func(g_free);
	for (int cpu = wp_cpulist_next(cpus, 0); cpu >= 0; cpu = wp_cpulist_next(cpus, cpu + 1)) {
		if (!watch_cpu(mappings, cpu, size, drainer)) {
			int cause = errno;

			wp_mappings_free(mappings);
			errno = cause;
			return NULL;
		}
	}
	return mappings;
}

void wp_mappings_free(struct wp_mappings *mappings)
{
	if (!mappings)
		return;
	if (mappings->opener)
		g_thread_pool_free(mappings->opener, false, true);
	g_ptr_array_unref(mappings->rings);
	g_ptr_array_unref(mappings->fresh);
	g_free(mappings);
}

static uint64_t time_of(const struct perf_event_header *record)
{
	return ((const uint64_t *)((const char *)record + record->size))[-1];
}

/* The path is stored behind the mapping. */
static struct wp_mapping *decode_mapping(void *memory, const struct mmap_record *record)
{
	struct wp_mapping *mapping = memory;

	*mapping = (struct wp_mapping){
		.start = record->start,
		.size = record->size,
		.offset = record->offset,
		.path = memcpy(mapping + 1, record->path, strlen(record->path) + 1),
		.inode = record->inode,
		.device = makedev(record->major, record->minor),
		.time = time_of(&record->header) + wp_clock_offset(),
		.pid = record->pid,
	};
	return mapping;
}

static void add_record(struct wp_mappings *mappings, struct wp_pipeline *pipeline,
                       const struct perf_event_header *record)
{
	struct wp_raw_event *event;

	if (record->type == PERF_RECORD_MMAP2) {
		const struct mmap_record *mapped = (const void *)record;
		size_t size = sizeof(struct wp_mapping) + strlen(mapped->path) + 1;
		void *memory;

		event = wp_pipeline_add(pipeline, size, &memory);
		event->type = WP_RAW_MAPPING;
		event->data = decode_mapping(memory, mapped);
		if (mapped->inode)
			g_ptr_array_add(mappings->fresh, decode_mapping(g_malloc(size), mapped));
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		event = wp_pipeline_add(pipeline, 0, NULL);
		event->type = WP_RAW_UNMAPPED;
		event->value = ((const struct comm_record *)record)->pid;
	} else if (record->type == PERF_RECORD_LOST) {
		event = wp_pipeline_add(pipeline, 0, NULL);
		event->type = WP_EV_LOST;
		event->detail = WP_LOSS_MAPPINGS;
		event->value = ((const struct lost_record *)record)->count;
	} else {
		return;
	}
	event->time = time_of(record);
}

void wp_mappings_drain(struct wp_mappings *mappings, struct wp_pipeline *pipeline)
{
	g_ptr_array_set_size(mappings->fresh, 0);
	for (size_t i = 0; i < mappings->rings->len; i++) {
		for (const struct perf_event_header *record;
		     (record = wp_perf_ring_next(mappings->rings->pdata[i]));)
			add_record(mappings, pipeline, record);
	}
}

void wp_mappings_follow(struct wp_mappings *mappings, uint32_t pid)
{
	if (pid < WP_BPF_MAX_TIDS)
		mappings->followed[pid / 8] |= 1 << pid % 8;
}

/* The first batch is empty, and only sets the thread up. */
static void open_batch(void *batch, void *stacks)
{
	g_autoptr(GPtrArray) files = batch;

	if (!files->len)
		wp_schedule_prompt();
	for (size_t i = 0; i < files->len; i++)
		wp_stacks_open_file(stacks, files->pdata[i]);
}

void wp_mappings_start(struct wp_mappings *mappings, struct wp_stacks *stacks)
{
	mappings->opener = g_thread_pool_new(open_batch, stacks, 1, true, NULL);
	g_thread_pool_push(mappings->opener, g_ptr_array_new(), NULL);
}

void wp_mappings_open_files(struct wp_mappings *mappings)
{
	for (size_t i = mappings->fresh->len; i-- > 0;) {
		uint32_t pid = ((const struct wp_mapping *)mappings->fresh->pdata[i])->pid;

		if (pid >= WP_BPF_MAX_TIDS || !(mappings->followed[pid / 8] >> pid % 8 & 1))
			g_ptr_array_remove_index_fast(mappings->fresh, i);
	}
	if (mappings->fresh->len && g_thread_pool_unprocessed(mappings->opener) < MAX_UNOPENED) {
		g_thread_pool_push(mappings->opener, mappings->fresh, NULL);
		mappings->fresh = g_ptr_array_new_with_free_func(g_free);
	}
}
