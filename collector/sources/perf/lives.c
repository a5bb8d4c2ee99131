/* perf reports an exec by the new name alone. The program's path is that of the next mapping. */
#include "collector/sources/perf/lives.h"

struct wp_followed *wp_track_present(struct wp_tracker *tracker, const struct wp_fact *fact,
                                     uint8_t state)
{
	struct wp_raw_event event = {
		.type = WP_RAW_FOUND, .time = fact->time, .task = fact->tid, .detail = state};

	return wp_followed_introduce(tracker, event, fact->pid ?: fact->tid, fact->name,
	                             fact->is_command);
}

void wp_track_program_path(struct wp_tracker *tracker, const struct wp_fact *fact,
                           struct wp_followed *thread, const char *path)
{
	struct wp_raw_event event = wp_followed_event(fact, thread, WP_EV_EXEC);

	if (!thread->awaits_path)
		return;
	thread->exec.path = path;
	thread->exec.tid = thread->tid;
	event.data = &thread->exec;
	wp_tracker_emit(tracker, &event);
	wp_followed_forget_exec(thread);
}

void wp_track_fork(struct wp_tracker *tracker, const struct wp_fact *fact,
                   const struct wp_followed *creator)
{
	const struct wp_tracker_options *options = &tracker->options;
	uint32_t pid = fact->new_thread && creator ? creator->pid : fact->other_pid ?: fact->other;
	struct wp_raw_event event = {.type = WP_EV_FORK,
	                             .time = fact->time,
	                             .task = fact->other,
	                             .other = creator ? creator->tid : 0};
	bool wanted = creator || options->follows_all ||
	              (options->roots && g_hash_table_contains(options->roots, GUINT_TO_POINTER(pid)));

	/* Up to three tracepoints tell of one fork. */
	if (!wanted || !fact->time || !fact->other || fact->other == fact->tid ||
	    (fact->traced && wp_followed_alive(tracker, fact->other)))
		return;

	struct wp_followed *child = wp_followed_introduce(
		tracker, event, pid, creator && !*fact->other_name ? creator->name : fact->other_name,
		false);

	if (options->misses_arrivals)
		wp_followed_switch_in(tracker, fact, child);
}

/* A thread that execs takes on its process's number, once all the others have exited. */
static struct wp_followed *find_execing(const struct wp_tracker *tracker,
                                        const struct wp_fact *fact)
{
	struct wp_followed *thread = wp_followed_alive(tracker, fact->other ?: fact->tid);
	GHashTableIter iterator;
	void *value;

	if (fact->traced || (thread && !thread->exiting))
		return thread;
	g_hash_table_iter_init(&iterator, tracker->threads);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		struct wp_followed *sibling = value;

		if (sibling->pid == fact->pid && !sibling->exiting && sibling->state != WP_OFF_DEAD)
			return sibling;
	}
	return NULL;
}

void wp_track_exec(struct wp_tracker *tracker, const struct wp_fact *fact)
{
	struct wp_followed *thread = find_execing(tracker, fact);
	struct wp_raw_exec exec = fact->exec ? *fact->exec : (struct wp_raw_exec){0};

	if (!thread || !fact->tid)
		return;
	wp_tracker_emit(
		tracker,
		&(struct wp_raw_event){.type = WP_RAW_UNMAPPED, .time = fact->time, .value = thread->pid});
	wp_followed_forget_exec(thread);
	if (thread->tid != fact->tid || fact->traced) {
		/* A change of tid cannot wait for the mapping. */
		struct wp_raw_event event = wp_followed_event(fact, thread, WP_EV_EXEC);

		exec.path = exec.path ?: fact->name;
		event.other = thread->tid;
		event.task = exec.tid = fact->tid;
		event.data = &exec;
		wp_tracker_emit(tracker, &event);
		g_hash_table_steal(tracker->threads, GUINT_TO_POINTER(thread->tid));
		tracker->n_alive -= wp_followed_alive(tracker, fact->tid) != NULL;
		thread->tid = fact->tid;
		g_hash_table_insert(tracker->threads, GUINT_TO_POINTER(thread->tid), thread);
		/* Its last switch may have been told under the new number. */
		if (thread->state != WP_OFF_NONE && thread->state != WP_OFF_COUNT)
			wp_followed_switch_in(tracker, fact, thread);
	} else {
		thread->exec = (struct wp_raw_exec){.arguments = g_strdup(exec.arguments),
		                                    .directory = g_strdup(exec.directory),
		                                    .environment = g_strdup(exec.environment),
		                                    .uid = exec.uid,
		                                    .rank = exec.rank};
		thread->awaits_path = true;
	}
	wp_followed_rename(tracker, fact, thread);
}

void wp_track_exit(struct wp_tracker *tracker, const struct wp_fact *fact,
                   struct wp_followed *thread)
{
	struct wp_raw_event event = wp_followed_event(fact, thread, WP_EV_EXIT);

	if (thread->exiting)
		return;
	wp_track_program_path(tracker, fact, thread, thread->name);
	if (tracker->options.sees_calls && !wp_current_call_exits(&thread->call))
		event.flags = WP_EVF_KILLED;
	thread->exiting = true;
	wp_tracker_emit(tracker, &event);
	if (!tracker->options.sees_deaths)
		wp_followed_end(tracker, fact, thread);
}
