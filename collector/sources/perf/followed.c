#include "collector/sources/perf/followed.h"

void wp_followed_forget_exec(struct wp_followed *thread)
{
	g_free((char *)thread->exec.arguments);
	g_free((char *)thread->exec.directory);
	g_free((char *)thread->exec.environment);
	thread->exec = (struct wp_raw_exec){0};
	thread->awaits_path = false;
}

void wp_followed_free(void *thread)
{
	wp_followed_forget_exec(thread);
	g_free(thread);
}

struct wp_followed *wp_followed_find(const struct wp_tracker *tracker, uint32_t tid)
{
	return g_hash_table_lookup(tracker->threads, GUINT_TO_POINTER(tid));
}

struct wp_followed *wp_followed_alive(const struct wp_tracker *tracker, uint32_t tid)
{
	struct wp_followed *thread = wp_followed_find(tracker, tid);

	return thread && thread->state != WP_OFF_DEAD ? thread : NULL;
}

void wp_tracker_start_run(struct wp_tracker *tracker, uint64_t time)
{
	wp_translator_take(tracker->translator,
	                   &(struct wp_raw_event){.type = WP_EV_START, .time = time});
	tracker->started = true;
}

void wp_tracker_emit(struct wp_tracker *tracker, const struct wp_raw_event *event)
{
	if (!tracker->started && !tracker->options.live && event->time && event->type != WP_RAW_MAPPING)
		wp_tracker_start_run(tracker, event->time);
	wp_translator_take(tracker->translator, event);
}

void wp_tracker_emit_unless_paused(struct wp_tracker *tracker, const struct wp_raw_event *event)
{
	if (!tracker->paused)
		wp_tracker_emit(tracker, event);
}

struct wp_raw_event wp_followed_event(const struct wp_fact *fact, const struct wp_followed *thread,
                                      uint8_t type)
{
	return (struct wp_raw_event){.type = type, .time = fact->time, .task = thread->tid};
}

struct wp_followed *wp_followed_introduce(struct wp_tracker *tracker, struct wp_raw_event event,
                                          uint32_t pid, const char *name, bool is_command)
{
	struct wp_followed *thread = g_new0(struct wp_followed, 1);
	struct wp_raw_task task = {pid, event.task, .reap_key = pid, .is_command = is_command};

	thread->pid = pid;
	thread->tid = event.task;
	thread->state = event.type == WP_EV_FORK ? WP_OFF_PREEMPTED : event.detail;
	g_strlcpy(thread->name, name, sizeof(thread->name));
	g_strlcpy(task.name, name, sizeof(task.name));
	tracker->n_alive += !wp_followed_alive(tracker, thread->tid);
	g_hash_table_insert(tracker->threads, GUINT_TO_POINTER(thread->tid), thread);
	event.data = &task;
	wp_tracker_emit(tracker, &event);
	return thread;
}

void wp_followed_rename(struct wp_tracker *tracker, const struct wp_fact *fact,
                        struct wp_followed *thread)
{
	struct wp_raw_event event = wp_followed_event(fact, thread, WP_EV_RENAME);

	if (!*fact->name || strcmp(fact->name, thread->name) == 0)
		return;
	event.data = memcpy(thread->name, fact->name, sizeof(thread->name));
	wp_tracker_emit(tracker, &event);
}

void wp_followed_end(struct wp_tracker *tracker, const struct wp_fact *fact,
                     struct wp_followed *thread)
{
	struct wp_raw_event event = wp_followed_event(fact, thread, WP_EV_SWITCH_OUT);

	event.detail = thread->state = WP_OFF_DEAD;
	event.cpu = fact->cpu;
	wp_tracker_emit(tracker, &event);
	tracker->n_alive--;
	if (tracker->options.sees_deaths)
		g_hash_table_remove(tracker->threads, GUINT_TO_POINTER(thread->tid));
}

void wp_followed_switch_in(struct wp_tracker *tracker, const struct wp_fact *fact,
                           struct wp_followed *thread)
{
	struct wp_raw_event event = wp_followed_event(fact, thread, WP_EV_SWITCH_IN);
	bool repeated = !fact->traced && thread->state_traced && thread->state == WP_OFF_NONE;

	thread->state = WP_OFF_NONE;
	thread->state_traced = fact->traced;
	thread->woken = false;
	event.cpu = fact->cpu;
	if (!repeated)
		wp_tracker_emit_unless_paused(tracker, &event);
}
