/* The perf backend: a thread drains the rings of perf events into the pipeline.
 *
 * The kernel stamps a record before it writes it, and nothing shows a record that is being written.
 * So the horizon stays a whole turn behind: far longer than that takes, unless a hypervisor stops
 * the CPU in between.
 */
#include "collector/sources/source.h"

#include "collector/os/machine.h"
#include "collector/os/system.h"
#include "collector/os/thread_status.h"
#include "collector/sources/command.h"
#include "collector/sources/drainer.h"
#include "collector/sources/perf/events.h"
#include "collector/sources/perf/sleepers.h"
#include "collector/sources/perf/tracker.h"

#define TURN_MS 10
#define LAG_NS (TURN_MS * UINT64_C(1000000))
#define FULL_MARGIN 512 /* a ring with less room than this is losing records */

struct perf_source {
	struct wp_events *events;
	struct wp_tracker *tracker;
	struct wp_sleepers *sleepers; /* NULL with tracepoints */
	struct wp_writer *writer;
	GArray *commands; /* their pids */
	uint32_t counter;
	bool with_arguments;
	struct wp_drainer *drainer; /* guards all below */
	struct wp_pipeline *pipeline;
	bool paused;
	bool saw_exec;
};

static void *source_open(const struct wp_collector_options *options, GError **error)
{
	struct wp_events *events = wp_events_new(options, error);

	if (!events)
		return NULL;

	struct perf_source *source = g_new0(struct perf_source, 1);

	source->events = events;
	source->commands = g_array_new(false, false, sizeof(pid_t));
	source->sleepers = events->traced ? NULL : wp_sleepers_new();
	source->with_arguments = !options->no_arguments;
	source->paused = options->start_paused;
	return source;
}

static struct wp_event_ring *ring_at(const struct perf_source *source, size_t index)
{
	return &g_array_index(source->events->rings, struct wp_event_ring, index);
}

static bool source_follow(void *state, pid_t pid, GError **error)
{
	struct perf_source *source = state;

	g_array_append_val(source->commands, pid);
	if (!wp_events_follow(source->events, pid, error))
		return false;
	if (source->commands->len > 1) /* they share the first one's rings */
		return true;
	source->drainer = wp_drainer_new();

	bool failed = !source->drainer;

	for (size_t i = 0; !failed && i < source->events->rings->len; i++) {
		ring_at(source, i)->last_time = wp_kernel_time();
		failed = !wp_drainer_watch(source->drainer, ring_at(source, i)->fd);
	}
	return !failed || wp_fail_errno(error, "cannot wait for the rings");
}

/* The mappings are read anew, since their records share the ring of the schedule. */
static void report_gap(struct perf_source *source, uint64_t count, uint64_t from, uint64_t to)
{
	wp_fact_send_loss(source->pipeline, WP_LOSS_SCHEDULER, count, from, to);
	wp_fact_send_loss(source->pipeline, WP_LOSS_MAPPINGS, 0, to, to);
}

/* /proc has the program's rank, arguments and directory, unless it has exited or run another. */
static void send_exec(const struct perf_source *source, struct wp_fact fact)
{
	g_autofree struct wp_raw_exec *exec =
		wp_command_read_running(fact.pid, !source->with_arguments);
	struct wp_thread_status status;

	if (*exec->path && wp_thread_status((pid_t)fact.pid, &status) &&
	    g_str_equal(status.name, fact.name))
		fact.exec = exec;
	wp_fact_send(&fact, source->pipeline);
}

static void take_fact(struct perf_source *source, struct wp_event_ring *ring, struct wp_fact *fact)
{
	struct wp_mapping mapping;

	if (source->sleepers)
		wp_sleepers_note(source->sleepers, fact);
	if (fact->stack && wp_pipeline_backlog(source->pipeline) > WP_BACKLOG_WITHOUT_STACKS) {
		fact->stack = NULL;
		fact->stack_lost = true;
	}
	if (fact->mapping) {
		mapping = *fact->mapping;
		mapping.time = fact->time + wp_clock_offset();
		fact->mapping = &mapping;
	}
	fact->counter = source->counter;
	source->saw_exec |= fact->kind == WP_FACT_EXEC;
	if (fact->kind == WP_FACT_LOST && ring->has_stacks)
		wp_fact_send_loss(source->pipeline, WP_LOSS_SAMPLES, fact->value, fact->time, fact->time);
	else if (fact->kind == WP_FACT_LOST)
		report_gap(source, fact->value, ring->overflow_reported ? fact->time : ring->last_time,
		           fact->time);
	else if (fact->kind == WP_FACT_EXEC)
		send_exec(source, *fact);
	else if (fact->kind != WP_FACT_NONE)
		wp_fact_send(fact, source->pipeline);
	fact->mapping = NULL;
}

/* The kernel reports a loss with the next record that fits, which may be too late for the horizon
 * or never come. So a ring that is found full opens a gap at once. */
static void drain_ring(struct perf_source *source, struct wp_event_ring *ring)
{
	size_t pending = wp_perf_ring_pending(ring->ring), taken = 0;
	uint64_t found_at = wp_kernel_time();
	const struct perf_event_header *record;
	struct wp_fact fact;

	while (taken < pending && (record = wp_perf_ring_next(ring->ring))) {
		taken += record->size;
		if (!wp_records_decode(source->events->records, record, &fact))
			continue;
		take_fact(source, ring, &fact);
		ring->last_time = MAX(ring->last_time, fact.time);
		ring->overflow_reported = false;
	}
	wp_perf_ring_release(ring->ring);
	if (!ring->has_stacks && pending + FULL_MARGIN > ring->size) {
		report_gap(source, 0, ring->last_time, found_at);
		ring->overflow_reported = true;
	}
}

static int take_turn(void *state)
{
	struct perf_source *source = state;
	uint64_t horizon = wp_kernel_time() - LAG_NS;

	for (size_t i = 0; i < source->events->rings->len; i++)
		drain_ring(source, ring_at(source, i));
	if (source->sleepers) {
		uint64_t earliest = wp_sleepers_probe(source->sleepers, source->pipeline);

		horizon = MIN(horizon, earliest);
	}
	wp_pipeline_advance(source->pipeline, horizon);
	return TURN_MS;
}

static void describe(struct perf_source *source)
{
	const struct wp_events *events = source->events;
	struct wp_writer *writer = source->writer;
	uint32_t name = wp_writer_string(writer, events->cycles ? "cycles" : "cpu-clock");

	source->counter = wp_writer_counter(
		writer, &(struct wp_counter){name, events->frequency_hz, WP_COUNTER_CLOCK});
	wp_writer_property(writer, WP_PROP_BACKEND, "perf");
	wp_writer_property(writer, WP_PROP_LACKS,
	                   events->traced ? "syncs" : "wakeups wait-stacks syncs");
	if (events->user_only)
		wp_writer_property(
			writer, WP_PROP_NOTE "rights",
			"Recorded without root, so time in the kernel goes to the code sampled "
			"around it. 'record --sudo' sees that time, wake-ups and waits' stacks.");
	else if (!events->traced)
		wp_writer_property(writer, WP_PROP_NOTE "rights",
		                   "The scheduler's tracepoints were out of reach. With tracefs and root "
		                   "('record --sudo') there are wake-ups and waits' stacks.");
}

static void introduce(struct perf_source *source, pid_t command)
{
	const struct wp_fact held = {
		.kind = WP_FACT_PRESENT,
		.pid = command,
		.tid = command,
		.detail = WP_OFF_OTHER,
		.is_command = true,
		.name = "wallprof",
	};

	wp_fact_send(&held, source->pipeline);
}

static void source_start(void *state, struct wp_writer *writer,
                         G_GNUC_UNUSED struct wp_stacks *stacks, struct wp_pipeline *pipeline)
{
	struct perf_source *source = state;
	struct wp_tracker_options options = {
		.live = true,
		.paused = source->paused,
		.sees_deaths = source->events->traced,
		.sees_calls = source->events->traced,
	};

	source->writer = writer;
	source->pipeline = pipeline;
	source->tracker = wp_tracker_new(pipeline, &options);
	describe(source);
	for (guint i = 0; i < source->commands->len; i++)
		introduce(source, g_array_index(source->commands, pid_t, i));
	if (source->paused)
		wp_events_take_stacks(source->events, false);
	else
		wp_pipeline_add_now(pipeline, WP_EV_START)->detail = WP_RAW_START_ON_RELEASE;
	wp_drainer_start(source->drainer, pipeline, take_turn, source);
}

/* The schedule is followed through a pause, so that each thread's state is known at its end. */
static void source_set_paused(void *state, bool paused)
{
	struct perf_source *source = state;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = wp_drainer_hold(source->drainer);

	if (paused == source->paused)
		return;
	if (!paused)
		wp_events_take_stacks(source->events, true);
	wp_pipeline_add_now(source->pipeline, paused ? WP_EV_PAUSE : WP_EV_RESUME);
	if (paused)
		wp_events_take_stacks(source->events, false);
	source->paused = paused;
}

static void source_mark(void *state, const char *name)
{
	wp_drainer_mark(((struct perf_source *)state)->drainer, name);
}

static void source_stop(void *state)
{
	struct perf_source *source = state;

	if (wp_drainer_stop(source->drainer)) {
		if (!source->saw_exec)
			wp_writer_property(source->writer, WP_PROP_NOTE "exec",
			                   "The command was not seen to start. perf events cannot follow a "
			                   "program that is set-user-ID or unreadable; the bpf backend can.");
	}
	wp_events_close(source->events);
}

static void source_free(void *state)
{
	struct perf_source *source = state;

	source_stop(source);
	wp_events_free(source->events);
	g_array_unref(source->commands);
	wp_tracker_free(source->tracker);
	wp_sleepers_free(source->sleepers);
	wp_drainer_free(source->drainer);
	g_free(source);
}

const struct wp_source_type wp_perf_source = {
	.open = source_open,
	.free = source_free,
	.follow = source_follow,
	.start = source_start,
	.set_paused = source_set_paused,
	.mark = source_mark,
	.stop = source_stop,
};
