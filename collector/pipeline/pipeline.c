/* Events travel in blocks of one size, which are reused so that a steady run touches no new page.
 * A block fills with events from its front and with their data from its back. Only the source's
 * thread reuses or frees one, so that it may recall a loan (loans.h) at any moment. */
#include "collector/pipeline/pipeline.h"

#include <string.h>

#include "base/array.h"
#include "base/sort.h"
#include "collector/os/machine.h"
#include "collector/os/resources.h"

#define BLOCK_SIZE (1 << 20)
#define FIRST_BLOCKS 3 /* one to fill, one to merge and one that is held back */
#define MAX_SPARE_BLOCKS 8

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
	struct wp_raw_event *event;
};
WP_DEFINE_ARRAY(entries, struct entry)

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
	struct entries waiting;
	uint64_t passed; /* the source reads it */
};

static struct block *take_block(struct wp_pipeline *pipeline)
{
	struct block *block = g_async_queue_try_pop(pipeline->spare) ?: g_malloc(BLOCK_SIZE);

	while (g_async_queue_length(pipeline->spare) > MAX_SPARE_BLOCKS)
		g_free(g_async_queue_pop(pipeline->spare));
	*block = (struct block){.data_start = BLOCK_SIZE - sizeof(struct block)};
	return block;
}

static void hold(struct wp_pipeline *pipeline, struct block *block)
{
	for (struct wp_raw_event *event = block->events; event < block->events + block->n_events;
	     event++) {
		entries_add(&pipeline->waiting, (struct entry){event->time, event});
		block->latest = MAX(block->latest, event->time);
	}
	g_ptr_array_add(pipeline->held, block);
}

/* Passes on a batch of waiting events from `first`, and returns how many. */
static size_t pass_batch(struct wp_pipeline *pipeline, size_t first, uint64_t horizon)
{
	const struct entries *waiting = &pipeline->waiting;
	struct wp_raw_event *batch[WP_WALKER_BATCH];
	size_t count = 0;

	for (size_t i = first;
	     count < WP_WALKER_BATCH && i < waiting->n && waiting->at[i].time < horizon; i++)
		batch[count++] = waiting->at[i].event;
	if (!pipeline->filter)
		wp_translator_take_batch(pipeline->translator, batch, count);
	for (size_t i = 0; pipeline->filter && i < count; i++)
		pipeline->filter(pipeline->context, pipeline->translator, batch[i]);
	return count;
}

static void release(struct wp_pipeline *pipeline, uint64_t horizon)
{
	struct entries *waiting = &pipeline->waiting;
	size_t count = 0;

	WP_SORT_BY(*waiting, time);
	while (count < waiting->n && waiting->at[count].time < horizon)
		count += pass_batch(pipeline, count, horizon);
	waiting->n -= count;
	if (count)
		memmove(waiting->at, waiting->at + count, waiting->n * sizeof(*waiting->at));
	__atomic_store_n(&pipeline->passed, horizon, __ATOMIC_RELEASE);
	wp_translator_flush(pipeline->translator);

	for (size_t i = pipeline->held->len; i-- > 0;) {
		struct block *block = pipeline->held->pdata[i];

		if (block->latest < horizon)
			g_async_queue_push_front(pipeline->spare,
			                         g_ptr_array_steal_index_fast(pipeline->held, i));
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
	for (int i = 0; i < FIRST_BLOCKS; i++) /* their pages are touched before the program starts */
		g_async_queue_push(pipeline->spare, memset(g_malloc(BLOCK_SIZE), 0, BLOCK_SIZE));
	pipeline->filling = take_block(pipeline);
	pipeline->thread = g_thread_new("wallprof-merge", merge, pipeline);
	return pipeline;
}

void wp_pipeline_expect(struct wp_pipeline *pipeline, unsigned cpus, unsigned frequency_hz)
{
	wp_translator_expect(pipeline->translator, cpus, frequency_hz);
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

uint64_t wp_pipeline_horizon(const struct wp_pipeline *pipeline)
{
	return pipeline->horizon;
}

uint64_t wp_pipeline_passed(const struct wp_pipeline *pipeline)
{
	return __atomic_load_n(&pipeline->passed, __ATOMIC_ACQUIRE);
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
	entries_clear(&pipeline->waiting);
	g_async_queue_unref(pipeline->full);
	g_async_queue_unref(pipeline->spare);
	g_free(pipeline);
}
