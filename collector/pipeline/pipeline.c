/* Events travel in blocks of one size, which are reused so that a steady run touches no new page.
 * A block fills with events from its front and with their data from its back. */
#include "collector/pipeline/pipeline.h"

#include <string.h>

#include "collector/os/machine.h"
#include "collector/os/resources.h"

#define BLOCK_SIZE (1 << 20)
#define FIRST_BLOCKS 3 /* one to fill, one to merge and one that is held back */
#define MAX_SPARE_BLOCKS 8
#define PREFETCHED_BYTES 1536 /* of a stack, whose memory follows it */
#define CACHE_LINE 64

struct block {
	size_t n_events;
	size_t data_start; /* offset from `events` */
	uint64_t horizon;  /* holds for this block and those before it */
	uint64_t latest;   /* the time of its last event, once it is being merged */
	bool last;
	struct wp_raw_event events[];
};

struct entry {
	uint64_t time;
	const struct wp_raw_event *event;
};

struct wp_pipeline {
	struct wp_translator *translator;
	wp_pipeline_filter *filter;
	void *context;
	GThread *thread;
	GAsyncQueue *full, *spare;
	/* The source's. */
	struct wp_feeder feeder;
	bool feeder_is_busy;
	struct block *filling;
	uint64_t horizon;
	bool unsent; /* events may be waiting for a later horizon */
	/* The thread's. */
	GPtrArray *held;
	GArray *waiting; /* struct entry, in time order */
};

static struct block *take_block(struct wp_pipeline *pipeline)
{
	struct block *block = g_async_queue_try_pop(pipeline->spare) ?: g_malloc(BLOCK_SIZE);

	*block = (struct block){.data_start = BLOCK_SIZE - sizeof(struct block)};
	return block;
}

static int compare_entries(const void *a, const void *b)
{
	uint64_t first = ((const struct entry *)a)->time, second = ((const struct entry *)b)->time;

	return (first > second) - (first < second);
}

static void hold(struct wp_pipeline *pipeline, struct block *block)
{
	size_t start = pipeline->waiting->len;

	g_array_set_size(pipeline->waiting, start + block->n_events);
	for (size_t i = 0; i < block->n_events; i++) {
		const struct wp_raw_event *event = &block->events[i];

		g_array_index(pipeline->waiting, struct entry, start + i) =
			(struct entry){event->time, event};
		block->latest = MAX(block->latest, event->time);
	}
	g_ptr_array_add(pipeline->held, block);
}

static void sort_waiting(GArray *waiting)
{
	const struct entry *entries = (const struct entry *)waiting->data;

	for (size_t i = 1; i < waiting->len; i++) {
		if (entries[i].time < entries[i - 1].time) {
			g_array_sort(waiting, compare_entries); /* stable */
			return;
		}
	}
}

/* A stack was copied long before it is unwound, and unwinding reads one word to find the next. */
static void prefetch_stack(const GArray *waiting, size_t index)
{
	const char *stack = index < waiting->len
	                        ? (const char *)g_array_index(waiting, struct entry, index).event->stack
	                        : NULL;

	for (size_t offset = 0; stack && offset < PREFETCHED_BYTES; offset += CACHE_LINE)
		__builtin_prefetch(stack + offset);
}

static void release(struct wp_pipeline *pipeline, uint64_t horizon)
{
	size_t count = 0;

	sort_waiting(pipeline->waiting);
	for (; count < pipeline->waiting->len; count++) {
		const struct entry *entry = &g_array_index(pipeline->waiting, struct entry, count);

		if (entry->time >= horizon)
			break;
		prefetch_stack(pipeline->waiting, count + 1);
		if (pipeline->filter)
			pipeline->filter(pipeline->context, pipeline->translator, entry->event);
		else
			wp_translator_take(pipeline->translator, entry->event);
	}
	g_array_remove_range(pipeline->waiting, 0, count);
	wp_translator_flush(pipeline->translator);

	for (size_t i = pipeline->held->len; i-- > 0;) {
		struct block *block = pipeline->held->pdata[i];

		if (block->latest >= horizon)
			continue;
		g_ptr_array_remove_index_fast(pipeline->held, i);
		if (g_async_queue_length(pipeline->spare) < MAX_SPARE_BLOCKS)
			g_async_queue_push_front(pipeline->spare, block);
		else
			g_free(block);
	}
}

static void *merge(void *argument)
{
	struct wp_pipeline *pipeline = argument;
	uint64_t released = 0;

	wp_schedule_patient();
	for (bool last = false; !last;) {
		struct block *block = g_async_queue_pop(pipeline->full);

		last = block->last;
		hold(pipeline, block);
		if (block->horizon > released) {
			released = block->horizon;
			release(pipeline, released);
		}
	}
	return NULL;
}

struct wp_pipeline *wp_pipeline_new(struct wp_translator *translator)
{
	struct wp_pipeline *pipeline = g_new0(struct wp_pipeline, 1);

	pipeline->translator = translator;
	pipeline->full = g_async_queue_new();
	pipeline->spare = g_async_queue_new_full(g_free);
	pipeline->held = g_ptr_array_new();
	pipeline->waiting = g_array_new(false, false, sizeof(struct entry));
	for (int i = 0; i < FIRST_BLOCKS; i++) /* their pages are touched before the program starts */
		g_async_queue_push(pipeline->spare, memset(g_malloc(BLOCK_SIZE), 0, BLOCK_SIZE));
	pipeline->filling = take_block(pipeline);
	pipeline->thread = g_thread_new("wallprof-merge", merge, pipeline);
	return pipeline;
}

void wp_pipeline_intercept(struct wp_pipeline *pipeline, wp_pipeline_filter *take, void *context)
{
	pipeline->filter = take;
	pipeline->context = context;
}

static void send_block(struct wp_pipeline *pipeline)
{
	pipeline->filling->horizon = pipeline->horizon;
	g_async_queue_push(pipeline->full, pipeline->filling);
	pipeline->filling = take_block(pipeline);
}

struct wp_raw_event *wp_pipeline_add(struct wp_pipeline *pipeline, size_t data_size, void **data)
{
	g_assert(data_size <= WP_PIPELINE_MAX_DATA);
	data_size = (data_size + 7) & ~(size_t)7;
	if ((pipeline->filling->n_events + 1) * sizeof(struct wp_raw_event) + data_size >
	    pipeline->filling->data_start)
		send_block(pipeline);

	struct block *block = pipeline->filling;
	struct wp_raw_event *event = &block->events[block->n_events++];

	block->data_start -= data_size;
	if (data)
		*data = (char *)block->events + block->data_start;
	*event = (struct wp_raw_event){0};
	pipeline->unsent = true;
	return event;
}

struct wp_raw_event *wp_pipeline_add_text(struct wp_pipeline *pipeline, const char *text)
{
	size_t size = MIN(strlen(text) + 1, WP_PIPELINE_MAX_DATA);
	void *copy;
	struct wp_raw_event *event = wp_pipeline_add(pipeline, size, &copy);

	g_strlcpy(copy, text, size);
	event->data = copy;
	return event;
}

struct wp_raw_event *wp_pipeline_add_now(struct wp_pipeline *pipeline, uint8_t type)
{
	struct wp_raw_event *event = wp_pipeline_add(pipeline, 0, NULL);

	event->time = wp_kernel_time();
	event->type = type;
	return event;
}

void wp_pipeline_set_feeder(struct wp_pipeline *pipeline, struct wp_feeder feeder)
{
	pipeline->feeder = feeder;
}

int wp_pipeline_feeder_fd(const struct wp_pipeline *pipeline)
{
	return pipeline->feeder.feed ? pipeline->feeder.fd : -1;
}

bool wp_pipeline_feeder_is_busy(const struct wp_pipeline *pipeline)
{
	return pipeline->feeder_is_busy;
}

static void feed(struct wp_pipeline *pipeline)
{
	if (pipeline->feeder.feed)
		pipeline->feeder_is_busy = pipeline->feeder.feed(pipeline, pipeline->feeder.context);
}

void wp_pipeline_advance(struct wp_pipeline *pipeline, uint64_t horizon)
{
	feed(pipeline);
	pipeline->horizon = MAX(pipeline->horizon, horizon);
	/* While the thread is behind, blocks leave only when full, so that they stay few. */
	if (!pipeline->unsent || g_async_queue_length(pipeline->full) > 0)
		return;
	/* The newest events may lie beyond this horizon: one more block will carry the next. */
	pipeline->unsent = pipeline->filling->n_events > 0;
	send_block(pipeline);
}

size_t wp_pipeline_backlog(struct wp_pipeline *pipeline)
{
	int blocks = g_async_queue_length(pipeline->full);

	return blocks > 0 ? (size_t)blocks * BLOCK_SIZE : 0;
}

void wp_pipeline_finish(struct wp_pipeline *pipeline)
{
	if (!pipeline)
		return;
	feed(pipeline);
	pipeline->filling->horizon = UINT64_MAX;
	pipeline->filling->last = true;
	g_async_queue_push(pipeline->full, pipeline->filling);
	g_thread_join(pipeline->thread);
	g_ptr_array_set_free_func(pipeline->held, g_free);
	g_ptr_array_unref(pipeline->held);
	g_array_unref(pipeline->waiting);
	g_async_queue_unref(pipeline->full);
	g_async_queue_unref(pipeline->spare);
	g_free(pipeline);
}
