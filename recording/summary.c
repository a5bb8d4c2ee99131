#include "recording/summary.h"

#include "recording/format.h"

struct thread {
	struct wp_event state; /* its type is 0 while the state is unknown */
	uint32_t origin;       /* the thread that it depends on at the part's start */
	bool met;
};
WP_DEFINE_ARRAY(threads, struct thread)

/* A begin or end of a region is superseded by its thread's next one at that depth or above. */
struct kept {
	struct wp_event event; /* its type is 0 once superseded */
	size_t outer;          /* for a region: the thread's one before it, plus one */
};
WP_DEFINE_ARRAY(kept_events, struct kept)

struct wp_summary {
	struct threads threads; /* by id */
	struct wp_ids met;
	struct kept_events kept;
	GHashTable *innermost; /* by thread: its latest region event in `kept`, plus one */
	uint32_t last_to_exit; /* of its own will */
	bool lacking;
};

struct wp_summary *wp_summary_new(void)
{
	struct wp_summary *summary = g_new0(struct wp_summary, 1);

	summary->innermost = g_hash_table_new(NULL, NULL);
	return summary;
}

void wp_summary_free(struct wp_summary *summary)
{
	threads_clear(&summary->threads);
	wp_ids_clear(&summary->met);
	kept_events_clear(&summary->kept);
	g_hash_table_unref(summary->innermost);
	g_free(summary);
}

static struct thread *meet(struct wp_summary *summary, uint32_t id)
{
	while (summary->threads.n <= id)
		threads_add(&summary->threads, (struct thread){0});

	struct thread *thread = &summary->threads.at[id];
	if (!thread->met) {
		*thread = (struct thread){.origin = id, .met = true};
		wp_ids_add(&summary->met, id);
	}
	return thread;
}

static struct kept *keep(struct wp_summary *summary, const struct wp_event *event, uint64_t time)
{
	struct kept *kept = kept_events_add(&summary->kept, (struct kept){.event = *event});

	kept->event.time = time;
	return kept;
}

static void keep_region(struct wp_summary *summary, const struct wp_event *event, uint64_t time)
{
	void *key = GUINT_TO_POINTER(event->thread);
	size_t outer = GPOINTER_TO_SIZE(g_hash_table_lookup(summary->innermost, key));

	for (; outer && summary->kept.at[outer - 1].event.value >= event->value;
	     outer = summary->kept.at[outer - 1].outer)
		summary->kept.at[outer - 1].event.type = 0;
	keep(summary, event, time)->outer = outer;
	g_hash_table_insert(summary->innermost, key, GSIZE_TO_POINTER(summary->kept.n));
}

static void set_state(struct thread *thread, const struct wp_event *event, enum wp_off_cpu state)
{
	thread->state = (struct wp_event){
		.type = WP_EV_STATE, .thread = event->thread, .cpu = event->cpu, .detail = state};
}

/* A wake-up of a thread that has not left its CPU changes nothing. One that has not switched in
 * this part is taken to be asleep. */
static void follow_wake(struct wp_summary *summary, const struct wp_event *event)
{
	bool by_thread = event->other && (event->type == WP_EV_FORK || event->detail == WP_WAKE_TASK ||
	                                  event->detail == WP_WAKE_LOOPBACK);
	uint32_t origin = by_thread ? meet(summary, event->other)->origin : 0;
	struct thread *thread = meet(summary, event->thread);

	if (thread->state.type && thread->state.detail < WP_OFF_FUTEX)
		return;
	set_state(thread, event, WP_OFF_PREEMPTED);
	if (by_thread)
		thread->origin = origin;
}

static void follow_switch_out(struct wp_summary *summary, const struct wp_event *event,
                              uint64_t time)
{
	struct thread *thread = meet(summary, event->thread);

	thread->state = *event;
	thread->state.type = event->detail == WP_OFF_DEAD ? 0 : WP_EV_STATE;
	if (event->detail == WP_OFF_DEAD)
		keep(summary, event, time);
}

/* A thread that is killed depends on the one whose exit ended the process. */
static void follow_exit(struct wp_summary *summary, const struct wp_event *event)
{
	if (!(event->flags & WP_EVF_KILLED)) {
		summary->last_to_exit = event->thread;
	} else if (summary->last_to_exit) {
		uint32_t origin = meet(summary, summary->last_to_exit)->origin;

		meet(summary, event->thread)->origin = origin;
	}
}

void wp_summary_add(struct wp_summary *summary, const struct wp_event *event, uint64_t time)
{
	if (event->type == WP_EV_SAMPLE || event->type == WP_EV_SYNC || event->thread >= WP_MAX_IDS)
		return;
	switch (event->type) {
	case WP_EV_SWITCH_IN:
		set_state(meet(summary, event->thread), event, WP_OFF_NONE);
		break;
	case WP_EV_SWITCH_OUT:
	case WP_EV_STATE:
		follow_switch_out(summary, event, time);
		break;
	case WP_EV_FORK:
		keep(summary, event, time);
		/* fall through */
	case WP_EV_WAKE:
		if (event->other < WP_MAX_IDS)
			follow_wake(summary, event);
		break;
	case WP_EV_REGION_BEGIN:
	case WP_EV_REGION_END:
		keep_region(summary, event, time);
		break;
	case WP_EV_LOST:
	case WP_EV_PAUSE:
		if (event->type == WP_EV_PAUSE || event->detail == WP_LOSS_SCHEDULER) {
			WP_EACH (id, summary->met)
				summary->threads.at[*id].state.type = 0;
			keep(summary, event, time);
		}
		break;
	case WP_EV_EXIT:
		follow_exit(summary, event);
		keep(summary, event, time);
		break;
	case WP_EV_END:
	case WP_EV_EXEC:
	case WP_EV_RENAME:
	case WP_EV_AFFINITY:
	case WP_EV_CLOCK:
	case WP_EV_READING:
		keep(summary, event, time);
		break;
	case WP_EV_START:
	case WP_EV_LOST_END:
	case WP_EV_RESUME:
	case WP_EV_MARK:
		break;
	default:
		summary->lacking = true;
	}
}

size_t wp_summary_threads(const struct wp_summary *summary)
{
	return summary->met.n;
}

bool wp_summary_is_lacking(const struct wp_summary *summary)
{
	return summary->lacking;
}

void wp_summary_finish(struct wp_summary *summary, uint64_t time, struct wp_event_list *events)
{
	WP_EACH (kept, summary->kept)
		if (kept->event.type)
			wp_event_list_add(events, kept->event);
	WP_EACH (id, summary->met) {
		struct thread *thread = &summary->threads.at[*id];

		if (thread->state.type)
			wp_event_list_add(events, thread->state)->time = time;
		if (thread->origin != *id)
			wp_event_list_add(events, (struct wp_event){.type = WP_EV_WAKE,
			                                            .time = time,
			                                            .thread = *id,
			                                            .other = thread->origin});
		thread->met = false;
	}
	summary->kept.n = summary->met.n = 0;
	summary->last_to_exit = 0;
	summary->lacking = false;
	g_hash_table_remove_all(summary->innermost);
}
