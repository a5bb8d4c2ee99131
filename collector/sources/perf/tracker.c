#include "collector/sources/perf/tracker.h"

#include "collector/sources/perf/lives.h"
#include "collector/sources/perf/schedule.h"

static void take_sample(struct wp_tracker *tracker, const struct wp_fact *fact,
                        struct wp_followed *thread)
{
	struct wp_raw_event event = wp_followed_event(fact, thread, WP_EV_SAMPLE);

	if (!fact->in_kernel)
		wp_track_program_path(tracker, fact, thread, thread->name);
	event.value = fact->value;
	event.counter = fact->counter;
	event.cpu = fact->cpu;
	event.flags = fact->in_kernel ? WP_EVF_KERNEL : 0;
	event.detail = fact->detail;
	event.call = fact->latency;
	event.object.key = fact->address;
	event.stack = fact->stack;
	event.stack_lost = fact->stack_lost;
	wp_tracker_emit_unless_paused(tracker, &event);
}

static void take_of_thread(struct wp_tracker *tracker, const struct wp_fact *fact,
                           struct wp_followed *thread)
{
	struct wp_raw_event sync = wp_followed_event(fact, thread, WP_EV_SYNC);

	switch (fact->kind) {
	case WP_FACT_SAMPLE:
		take_sample(tracker, fact, thread);
		break;
	case WP_FACT_SWITCH_IN:
		wp_followed_switch_in(tracker, fact, thread);
		break;
	case WP_FACT_EXIT:
		wp_track_exit(tracker, fact, thread);
		break;
	case WP_FACT_RENAME:
		if (fact->time)
			wp_followed_rename(tracker, fact, thread);
		break;
	case WP_FACT_CALL:
		wp_current_call_enter(&thread->call, fact);
		break;
	case WP_FACT_RETURN:
		if (wp_current_call_leave(&thread->call, fact, &sync))
			wp_tracker_emit_unless_paused(tracker, &sync);
		break;
	default:
		break;
	}
}

static void take_fact(struct wp_tracker *tracker, const struct wp_fact *fact)
{
	struct wp_followed *thread = wp_followed_alive(tracker, fact->tid);

	/* Its fork was lost. */
	if (!thread && tracker->options.live && fact->kind == WP_FACT_SWITCH_IN && fact->tid &&
	    tracker->lost_some && !wp_followed_find(tracker, fact->tid))
		thread = wp_track_present(tracker, fact, WP_OFF_COUNT);

	switch (fact->kind) {
	case WP_FACT_PRESENT:
		wp_track_present(tracker, fact, fact->detail);
		break;
	case WP_FACT_SWITCH_OUT:
		wp_track_switch(tracker, fact, thread);
		break;
	case WP_FACT_WAKE:
		wp_track_wake(tracker, fact, thread);
		break;
	case WP_FACT_FORK:
		wp_track_fork(tracker, fact, thread);
		break;
	case WP_FACT_EXEC:
		wp_track_exec(tracker, fact);
		break;
	case WP_FACT_MAPPING:
		if (thread)
			wp_track_program_path(tracker, fact, thread, fact->mapping->path);
		wp_tracker_emit(tracker, &(struct wp_raw_event){.type = WP_RAW_MAPPING,
		                                                .time = fact->time,
		                                                .data = fact->mapping});
		break;
	default:
		if (thread)
			take_of_thread(tracker, fact, thread);
	}
}

static void take_of_run(struct wp_tracker *tracker, const struct wp_raw_event *event)
{
	/* What the program itself lost has no time, and counts whenever it is told. */
	bool is_loss = (event->type == WP_EV_LOST || event->type == WP_EV_LOST_END) &&
	               event->detail != WP_LOSS_REGIONS && event->detail != WP_LOSS_PROGRAM;
	bool outside_run = is_loss ? !tracker->started || !tracker->n_alive
	                           : event->type == WP_EV_RESUME && !tracker->started;

	if (event->type == WP_EV_LOST && event->detail == WP_LOSS_SCHEDULER) {
		tracker->lost_some = true;
		wp_track_snapshot(tracker, event->time, true);
	}
	if (event->type == WP_EV_START)
		tracker->started = true;
	if (event->type == WP_EV_PAUSE || event->type == WP_EV_RESUME)
		tracker->paused = event->type == WP_EV_PAUSE;
	if (!outside_run)
		wp_translator_take(tracker->translator, event);
	if (event->type == WP_EV_RESUME) {
		wp_track_snapshot(tracker, event->time, false);
		if (!tracker->started)
			wp_tracker_start_run(tracker, event->time);
	}
}

static void take(void *context, struct wp_translator *translator, const struct wp_raw_event *event)
{
	struct wp_tracker *tracker = context;

	tracker->translator = translator;
	if (event->type == WP_RAW_PRIVATE) {
		struct wp_fact fact = *(const struct wp_fact *)event->data;

		wp_tid_map_apply(&tracker->tids, &fact);
		take_fact(tracker, &fact);
	} else {
		take_of_run(tracker, event);
	}
}

struct wp_tracker *wp_tracker_new(struct wp_pipeline *pipeline,
                                  const struct wp_tracker_options *options)
{
	struct wp_tracker *tracker = g_new0(struct wp_tracker, 1);

	tracker->options = *options;
	tracker->paused = options->paused;
	tracker->threads = g_hash_table_new_full(NULL, NULL, NULL, wp_followed_free);
	wp_pipeline_intercept(pipeline, take, tracker);
	return tracker;
}

void wp_tracker_free(struct wp_tracker *tracker)
{
	if (!tracker)
		return;
	g_hash_table_unref(tracker->threads);
	wp_tid_map_clear(&tracker->tids);
	g_free(tracker);
}
