/* The eBPF backend: a thread drains the kernel side's rings into the pipeline.
 *
 * A turn of the drainer reads the clock, then perf's rings, then the head of each of ours, and then
 * decodes every record below those heads. A slot is claimed before its time is read, so every
 * record stamped before the clock reading lies below a head: that reading is the new horizon. If a
 * record there is still being written, the horizon waits for a later turn.
 *
 * The drainer only decodes. All that can be slow happens on other threads. The kernel side wakes it
 * when a ring is filling and when there is new code to open, so its own clock can be slow.
 */
#include "collector/sources/source.h"

#include <errno.h>
#include <inttypes.h>

#include "collector/os/machine.h"
#include "collector/python/python.h"
#include "collector/sources/bpf/carried.h"
#include "collector/sources/bpf/counters.h"
#include "collector/sources/bpf/errors.h"
#include "collector/sources/bpf/rings.h"
#include "collector/sources/bpf/sampler.h"
#include "collector/sources/bpf/throttle.h"
#include "collector/sources/bpf/tracked.h"
#include "collector/sources/drainer.h"

#define TURN_MS 200 /* with the naming's and the writer's delays, well under a second */
#define NOTABLE_THINNED_WAKES 1000
#define CLOCK_SLACK_NS 20000 /* between the kernel's fast reading of the clock and ours */

struct wp_bpf_source {
	struct wp_kernel_side *kernel;
	struct wp_sampler *sampler;
	struct wp_counters *counters;
	struct wp_carried *carried;
	struct wp_mappings *mappings;
	struct wp_tracked *tracked;
	struct wp_writer *writer;
	struct wp_drainer *drainer; /* guards the pipeline and all below */
	struct wp_decoder decoder;
	struct wp_rings *rings;
	struct wp_throttle throttle;
	bool paused, started;
	bool in_gap;
	uint64_t last_turn;
};

static void source_stop(void *state);
static void source_free(void *state);

static bool open_all(struct wp_bpf_source *source, const struct wp_collector_options *options,
                     GError **error)
{
	source->carried = wp_carried_new(options, error);
	if (!source->carried)
		return false;
	source->kernel = wp_kernel_side_new(options, wp_carried_has_events(source->carried), error);
	if (!source->kernel)
		return false;
	wp_carried_attach(source->carried, source->kernel);
	source->drainer = wp_drainer_new();
	if (!source->drainer || !wp_drainer_watch(source->drainer, source->kernel->doorbell_fd))
		return wp_bpf_fail(error, "wait for the rings", errno);
	source->mappings = wp_mappings_new(&source->kernel->online, source->drainer);
	if (!source->mappings)
		return wp_bpf_fail(error, "watch mappings with perf events", errno);
	source->tracked = wp_tracked_new(source->kernel, source->mappings);
	/* Before the sampler, whose timers a new event could shift. */
	source->counters = wp_counters_new(source->kernel, options, error);
	if (!source->counters)
		return false;
	source->sampler = wp_sampler_new(source->kernel, options, error);
	source->rings = wp_rings_new(source->kernel);
	return source->sampler;
}

static void *source_open(const struct wp_collector_options *options, GError **error)
{
	struct wp_bpf_source *source = g_new0(struct wp_bpf_source, 1);

	source->paused = options->start_paused;
	if (open_all(source, options, error))
		return source;
	source_free(source);
	return NULL;
}

static void source_free(void *state)
{
	struct wp_bpf_source *source = state;

	if (!source)
		return;
	source_stop(source);
	wp_rings_free(source->rings);
	wp_kernel_side_free(source->kernel);
	wp_drainer_free(source->drainer);
	wp_tracked_free(source->tracked);
	g_free(source);
}

static struct wp_known_set *source_known(void *state)
{
	struct wp_bpf_source *source = state;

	return source->kernel->known;
}

static bool source_follow(void *state, pid_t pid, GError **error)
{
	return wp_tracked_follow(((struct wp_bpf_source *)state)->tracked, pid, error);
}

static bool source_attach(void *state, pid_t pid, GError **error)
{
	return wp_tracked_attach(((struct wp_bpf_source *)state)->tracked, pid, error);
}

static bool source_attach_cgroup(void *state, const char *path, GError **error)
{
	return wp_tracked_attach_cgroup(((struct wp_bpf_source *)state)->tracked, path, error);
}

static struct wp_raw_event *add_now(struct wp_bpf_source *source, uint8_t type, uint64_t value)
{
	struct wp_raw_event *event = wp_pipeline_add_now(source->decoder.pipeline, type);

	event->value = value;
	return event;
}

static uint64_t take_count(__u64 *count)
{
	return __atomic_load_n(count, __ATOMIC_ACQUIRE)
	           ? __atomic_exchange_n(count, 0, __ATOMIC_ACQ_REL)
	           : 0;
}

/* Births and deaths may be among the losses, so the threads are counted before the gap closes.
 * Their states are taken again after it, where they count. */
static void close_gap(struct wp_bpf_source *source)
{
	uint64_t begun = wp_kernel_time();

	if (wp_tracked_snapshot(source->tracked, &source->decoder, WP_SNAPSHOT_STATES))
		add_now(source, WP_RAW_SNAPSHOT, begun);
	add_now(source, WP_EV_LOST_END, 0);
	wp_tracked_snapshot(source->tracked, &source->decoder, WP_SNAPSHOT_STATES);
	source->in_gap = false;
}

/* A gap stays open until a whole turn has passed without a loss. Returns the lost samples. */
static uint64_t report_losses(struct wp_bpf_source *source, uint64_t turn_begun)
{
	uint64_t events = 0, samples = source->decoder.shed_samples, since = UINT64_MAX;

	source->decoder.shed_samples = 0;
	for (unsigned i = 0; i < source->kernel->n_rings; i++) {
		struct wp_bpf_ring *ring = &source->kernel->rings[i];
		uint64_t first_loss = take_count(&ring->lost_since);

		if (first_loss)
			since = MIN(since, first_loss);
		events += take_count(&ring->lost_events);
		samples += take_count(&ring->lost_samples);
	}
	if (events || since != UINT64_MAX) {
		/* Within a gap, a second one of no length carries the count. */
		add_now(source, WP_EV_LOST, events)->time = MIN(since, turn_begun);
		if (source->in_gap)
			add_now(source, WP_EV_LOST_END, 0);
		source->in_gap = true;
	} else if (source->in_gap) {
		close_gap(source);
	}
	if (samples) {
		struct wp_raw_event *event = add_now(source, WP_EV_LOST, samples);

		event->detail = WP_LOSS_SAMPLES;
		event->time = source->last_turn; /* a later time might be past the run's end */
	}
	return samples;
}

static int take_turn(void *state)
{
	struct wp_bpf_source *source = state;
	struct wp_kernel_side *kernel = source->kernel;
	uint64_t begun = wp_kernel_time();

	wp_kernel_side_clear_doorbell(kernel);
	wp_mappings_drain(source->mappings, source->decoder.pipeline);

	bool whole = wp_rings_drain(source->rings, &source->decoder, source->mappings);
	uint64_t alert = wp_kernel_side_last_alert(kernel);

	if (wp_kernel_side_snapshot_due(kernel))
		wp_tracked_snapshot(source->tracked, &source->decoder, WP_SNAPSHOT_JOINERS);
	if (alert >= source->last_turn)
		wp_mappings_open_files(source->mappings);

	uint64_t lost_samples = report_losses(source, begun);
	size_t backlog = wp_rings_backlog(source->rings, source->decoder.pipeline);

	wp_kernel_side_set_stride(kernel,
	                          wp_throttle_update(&source->throttle, begun, backlog, lost_samples));
	wp_sampler_check(source->sampler);
	source->last_turn = begun;
	if (!whole)
		return WP_TURN_UNFINISHED_MS;
	wp_pipeline_advance(source->decoder.pipeline, begun - CLOCK_SLACK_NS);
	G_STATIC_ASSERT(WP_BPF_ALERT_NS == WP_TURN_BRISK_MS * 1000000);
	return source->in_gap || alert + WP_BPF_ALERT_NS > begun ? WP_TURN_BRISK_MS : TURN_MS;
}

static void source_start(void *state, struct wp_writer *writer, struct wp_stacks *stacks,
                         struct wp_pipeline *pipeline)
{
	struct wp_bpf_source *source = state;
	source->writer = writer;
	source->last_turn = wp_kernel_time();
	wp_pipeline_expect(pipeline, source->kernel->n_rings, wp_sampler_frequency(source->sampler));
	source->decoder.pipeline = pipeline;
	source->decoder.online = &source->kernel->online;
	source->decoder.chains_only = source->kernel->settings.chains_only;
	source->decoder.counter = wp_sampler_describe(source->sampler, writer);
	wp_carried_describe(source->carried, writer, source->decoder.carried);
	wp_counters_start(source->counters, writer);
	wp_writer_property(writer, WP_PROP_BACKEND, "bpf");
	if (source->decoder.chains_only)
		wp_writer_property(
			writer, WP_PROP_NOTE "stacks",
			"This kernel may deadlock when eBPF copies a stack, so stacks follow frame "
			"pointers only. 'wallprof doctor' tells how to get complete ones.");
	else
		wp_python_share(wp_stacks_python(stacks), source->kernel->python_programs);

	bool held = wp_tracked_introduce(source->tracked, &source->decoder, writer);
	source->started = !source->paused;
	if (source->started)
		add_now(source, WP_EV_START, 0)->detail = held ? WP_RAW_START_ON_RELEASE : WP_RAW_START_NOW;
	wp_mappings_start(source->mappings, stacks);
	wp_drainer_start(source->drainer, pipeline, take_turn, source);
}

static void resume(struct wp_bpf_source *source)
{
	wp_kernel_side_set_paused(source->kernel, false);
	if (source->started)
		add_now(source, WP_EV_RESUME, 0);
	wp_tracked_snapshot(source->tracked, &source->decoder, WP_SNAPSHOT_STACKS);
	if (!source->started)
		add_now(source, WP_EV_START, 0)->detail = WP_RAW_START_NOW;
	source->started = true;
}

static void source_set_paused(void *state, bool paused)
{
	struct wp_bpf_source *source = state;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = wp_drainer_hold(source->drainer);

	if (paused && !source->paused) {
		add_now(source, WP_EV_PAUSE, 0);
		wp_kernel_side_set_paused(source->kernel, true);
	} else if (!paused && source->paused) {
		resume(source);
	}
	source->paused = paused;
}

static void source_mark(void *state, const char *name)
{
	wp_drainer_mark(((struct wp_bpf_source *)state)->drainer, name);
}

static void note_thinned_wakes(struct wp_bpf_source *source)
{
	uint64_t thinned = wp_kernel_side_thinned_wakes(source->kernel);

	if (thinned < NOTABLE_THINNED_WAKES)
		return;

	g_autofree char *note = g_strdup_printf(
		"%" PRIu64
		" futex wakes that woke nobody came in floods, and were left out. All waits were kept.",
		thinned);
	wp_writer_property(source->writer, WP_PROP_NOTE "floods", note);
}

static void note_blind_spots(struct wp_bpf_source *source)
{
	uint64_t missed = wp_kernel_side_missed(source->kernel);
	struct wp_cpulist online;

	if (missed) {
		g_autofree char *note = g_strdup_printf(
			"The kernel skipped %" PRIu64 " nested calls of wallprof's programs, machine-wide; "
			"a few wake-ups or transfers may be missing.",
			missed);

		wp_writer_property(source->writer, WP_PROP_NOTE "missed", note);
	}
	if (wp_kernel_side_was_misled(source->kernel))
		wp_writer_property(source->writer, WP_PROP_NOTE "interrupts",
		                   "The ends of some interrupts were not seen in time, as on a real-time "
		                   "kernel. Wake-ups by threads may show as interrupts', with no edge.");
	note_thinned_wakes(source);
	wp_throttle_write_note(&source->throttle, wp_sampler_frequency(source->sampler),
	                       source->writer);
	wp_sampler_write_notes(source->sampler, source->writer);
	wp_carried_note_missing(source->writer, source->decoder.missing_counts,
	                        source->decoder.wanted_counts);
	wp_machine_online_cpus(&online);
	if (memcmp(&online, &source->kernel->online, sizeof(online)) != 0)
		wp_writer_property(source->writer, WP_PROP_NOTE "cpus",
		                   "CPUs went online or offline during the run. Those that came online "
		                   "gave no samples and no mappings.");
}

static void source_stop(void *state)
{
	struct wp_bpf_source *source = state;

	if (source->kernel && wp_drainer_stop(source->drainer)) {
		note_blind_spots(source);
		wp_counters_read(source->counters, source->decoder.pipeline);
	}
	g_clear_pointer(&source->counters, wp_counters_free);
	g_clear_pointer(&source->sampler, wp_sampler_free);
	g_clear_pointer(&source->carried, wp_carried_free);
	g_clear_pointer(&source->mappings, wp_mappings_free);
}

const struct wp_source_type wp_bpf_source = {
	.open = source_open,
	.free = source_free,
	.known = source_known,
	.follow = source_follow,
	.attach = source_attach,
	.attach_cgroup = source_attach_cgroup,
	.start = source_start,
	.set_paused = source_set_paused,
	.mark = source_mark,
	.stop = source_stop,
};
