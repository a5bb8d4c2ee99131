#include "collector/pipeline/translator.h"

#include "collector/pipeline/unwinder.h"

#define BUFFERED_EVENTS 1024
#define LOOK_AHEAD 8

enum stage {
	BEFORE_START,
	AWAITING_RELEASE,
	RUNNING,
	ENDED
};

struct wp_translator {
	struct wp_writer *writer;
	struct wp_unwinder unwinder;
	struct wp_tasks *tasks;
	struct wp_walker *walker;      /* or NULL */
	struct wp_build_watch *builds; /* or NULL */
	enum stage stage;
	bool watches_titles;
	uint64_t start, latest;
	uint32_t command_threads; /* of the commands' processes: those that are alive */
	uint32_t unexited;        /* of those: the ones that have not begun to exit */
	uint64_t exit_status;
	uint32_t last_to_exit;
	struct wp_collector_statistics statistics;
	size_t n_events;
	struct wp_event events[BUFFERED_EVENTS];
};

struct wp_translator *wp_translator_new(struct wp_writer *writer, struct wp_stacks *stacks,
                                        struct wp_known *known)
{
	struct wp_translator *translator = g_new0(struct wp_translator, 1);

	translator->writer = writer;
	translator->unwinder = (struct wp_unwinder){.stacks = stacks, .known = known};
	translator->tasks = wp_tasks_new(writer, stacks);
	return translator;
}

void wp_translator_free(struct wp_translator *translator)
{
	if (!translator)
		return;
	wp_walker_free(translator->walker);
	wp_tasks_free(translator->tasks);
	g_free(translator);
}

void wp_translator_watch_builds(struct wp_translator *translator, struct wp_build_watch *builds)
{
	translator->builds = builds;
}

void wp_translator_expect(struct wp_translator *translator, unsigned cpus, unsigned frequency_hz)
{
	translator->walker =
		wp_walker_new(translator->unwinder.stacks, translator->tasks, cpus, frequency_hz);
}

static void write_buffered(struct wp_translator *translator)
{
	wp_writer_events(translator->writer, translator->events, translator->n_events);
	translator->statistics.events += translator->n_events;
	translator->n_events = 0;
}

static void put(struct wp_translator *translator, struct wp_event event)
{
	translator->latest = event.time = MAX(event.time, translator->latest);
	if (event.type == WP_EV_LOST || event.type == WP_EV_LOST_END)
		translator->statistics.lost[event.detail] += event.value;
	translator->events[translator->n_events++] = event;
	if (translator->n_events == BUFFERED_EVENTS)
		write_buffered(translator);
}

void wp_translator_flush(struct wp_translator *translator)
{
	if (translator->unwinder.lost)
		put(translator, (struct wp_event){.type = WP_EV_LOST,
		                                  .detail = WP_LOSS_STACKS,
		                                  .value = translator->unwinder.lost});
	translator->unwinder.lost = 0;
	if (translator->n_events)
		write_buffered(translator);
}

static void start(struct wp_translator *translator, uint64_t time)
{
	put(translator, (struct wp_event){.type = WP_EV_START, .time = time});
	translator->start = translator->latest;
	translator->stage = RUNNING;
}

static struct wp_event plain_event(const struct wp_raw_event *raw,
                                   const struct wp_live_thread *thread)
{
	return (struct wp_event){
		.time = raw->time,
		.value = raw->value,
		.thread = thread ? thread->id : 0,
		.cpu = raw->cpu,
		.call = raw->call,
		.type = raw->type,
		.detail = raw->detail,
		.flags = raw->flags,
	};
}

static void note_exit(struct wp_translator *translator, struct wp_live_thread *thread)
{
	if (thread->process->is_command && !thread->exiting) {
		translator->unexited--;
		translator->last_to_exit = thread->id;
	}
	if (translator->builds && thread->process->n_threads == 1)
		wp_build_watch_exit(translator->builds, thread->process->id, translator->latest);
	wp_tasks_note_exit(translator->tasks, thread);
}

static void end_thread(struct wp_translator *translator, struct wp_live_thread *thread,
                       uint64_t time, uint16_t cpu)
{
	put(translator, (struct wp_event){.type = WP_EV_SWITCH_OUT,
	                                  .detail = WP_OFF_DEAD,
	                                  .time = time,
	                                  .thread = thread->id,
	                                  .cpu = cpu});
	note_exit(translator, thread);
	if (thread->process->is_command && !--translator->command_threads) {
		if (translator->stage != RUNNING)
			start(translator, time);
		translator->last_to_exit = thread->id;
		translator->stage = ENDED;
	}
	wp_tasks_remove(translator->tasks, thread);
}

/* A key that is still taken belongs to a thread whose death was lost. */
static struct wp_live_thread *introduce(struct wp_translator *translator,
                                        const struct wp_raw_event *raw,
                                        const struct wp_live_thread *creator)
{
	struct wp_live_thread *former = wp_tasks_thread(translator->tasks, raw->task);

	if (former)
		wp_tasks_rekey(translator->tasks, former, 0);

	struct wp_live_thread *thread = wp_tasks_add(translator->tasks, raw->task, raw->data, creator);
	thread->seen = raw->time;
	translator->command_threads += thread->process->is_command;
	translator->unexited += thread->process->is_command;
	if (former)
		end_thread(translator, former, raw->time, 0);
	return thread;
}

static void take_fork(struct wp_translator *translator, const struct wp_raw_event *raw)
{
	struct wp_live_thread *creator = wp_tasks_thread(translator->tasks, raw->other);
	struct wp_event event = plain_event(raw, NULL);
	uint32_t parent = creator ? creator->process->id : 0;

	event.other = creator ? creator->id : 0;
	event.stack = wp_unwinder_stack(&translator->unwinder, creator, raw);

	const struct wp_live_thread *child = introduce(translator, raw, creator);
	event.thread = child->id;
	put(translator, event);
	if (translator->builds && parent && parent != child->process->id)
		wp_build_watch_fork(translator->builds, parent, child->process->id, child->id, raw->time);
}

static void take_found(struct wp_translator *translator, const struct wp_raw_event *raw)
{
	const struct wp_raw_task *task = raw->data;
	struct wp_live_thread *thread = wp_tasks_thread(translator->tasks, raw->task);

	if (!thread || thread->process->pid != task->pid ||
	    (thread->tid != task->tid && task->tid != task->pid))
		thread = introduce(translator, raw, NULL);
	thread->seen = raw->time;
	if (raw->detail == WP_OFF_COUNT)
		return;

	struct wp_event event = plain_event(raw, thread);
	event.type = WP_EV_STATE;
	if (raw->has_object)
		event.ref =
			wp_tasks_object(translator->tasks, thread->process, raw->object_kind, &raw->object, 0);
	event.stack = wp_unwinder_stack(&translator->unwinder, thread, raw);
	put(translator, event);
}

static void take_snapshot(struct wp_translator *translator, const struct wp_raw_event *raw)
{
	g_autoptr(GList) threads = wp_tasks_list(translator->tasks);

	for (GList *link = threads; link && translator->stage != ENDED; link = link->next) {
		struct wp_live_thread *thread = link->data;

		if (thread->seen < raw->value)
			end_thread(translator, thread, raw->time, 0);
	}
}

static void take_exec(struct wp_translator *translator, const struct wp_raw_event *raw)
{
	const struct wp_raw_exec *exec = raw->data;
	struct wp_live_thread *thread = wp_tasks_thread(translator->tasks, raw->other ?: raw->task);

	if (!thread)
		return;
	if (thread->key != raw->task) {
		struct wp_live_thread *leader = wp_tasks_thread(translator->tasks, raw->task);

		if (leader)
			end_thread(translator, leader, raw->time, 0);
		wp_tasks_rekey(translator->tasks, thread, raw->task);
	}

	struct wp_command command = {
		.path = wp_writer_string(translator->writer, exec->path),
		.arguments = wp_writer_string(translator->writer, exec->arguments),
		.directory = wp_writer_string(translator->writer, exec->directory),
		.rank = exec->rank,
	};
	struct wp_event event = plain_event(raw, thread);

	event.ref = wp_writer_command(translator->writer, &command);
	event.value = thread->tid = exec->tid;
	put(translator, event);
	if (translator->builds)
		wp_build_watch_exec(translator->builds,
		                    &(struct wp_build_exec){thread->process->id, thread->id, exec->path,
		                                            exec->arguments, exec->directory,
		                                            exec->environment, exec->uid});
}

static void take_wake(struct wp_translator *translator, const struct wp_raw_event *raw,
                      struct wp_live_thread *sleeper)
{
	struct wp_live_thread *waker = wp_tasks_thread(translator->tasks, raw->other);
	struct wp_event event = plain_event(raw, sleeper);

	event.other = waker ? waker->id : 0;
	event.stack = wp_unwinder_stack(&translator->unwinder, waker, raw);
	event.value = 0;
	if (waker && raw->has_object) {
		/* Nothing but a wake-up shows that addresses in two processes are one futex. */
		uint32_t shared = waker->process != sleeper->process ? sleeper->futex : 0;

		put(translator,
		    (struct wp_event){.type = WP_EV_SYNC,
		                      .detail = WP_SYNC_FUTEX_WAKE,
		                      .time = raw->time,
		                      .value = raw->value,
		                      .thread = waker->id,
		                      .stack = event.stack,
		                      .ref = wp_tasks_object(translator->tasks, waker->process,
		                                             WP_OBJECT_FUTEX, &raw->object, shared)});
	}
	sleeper->futex = 0;
	put(translator, event);
}

static void take_sample(struct wp_translator *translator, const struct wp_raw_event *raw,
                        struct wp_live_thread *thread)
{
	const struct wp_raw_carried *carried = raw->data;
	struct wp_event event = plain_event(raw, thread);

	event.ref = raw->counter;
	if (raw->detail && raw->object.key)
		event.other =
			wp_tasks_address(translator->tasks, thread->process, raw->object.key, raw->detail);
	else if (raw->has_object)
		event.other =
			wp_tasks_object(translator->tasks, thread->process, raw->object_kind, &raw->object, 0);
	event.stack = wp_unwinder_stack(&translator->unwinder, thread, raw);
	put(translator, event);
	translator->statistics.samples++;
	for (size_t i = 0; carried && i < WP_RAW_CARRIED; i++) {
		event.ref = carried->counters[i];
		event.value = carried->counts[i];
		if (event.ref)
			put(translator, event);
	}
}

static void take_of_thread(struct wp_translator *translator, const struct wp_raw_event *raw,
                           struct wp_live_thread *thread)
{
	struct wp_event event = plain_event(raw, thread);

	if (raw->type == WP_EV_SYNC && raw->detail == WP_SYNC_REAP) {
		event.other = wp_tasks_reap(translator->tasks, raw->object.key);
		if (!event.other)
			return;
	} else if (raw->has_object) {
		event.ref =
			wp_tasks_object(translator->tasks, thread->process, raw->object_kind, &raw->object, 0);
	} else if (raw->data) {
		event.ref = wp_writer_string(translator->writer, raw->data);
	} else {
		event.ref = raw->counter;
	}
	if (raw->type == WP_EV_EXIT)
		note_exit(translator, thread);
	if (raw->type == WP_EV_EXIT && thread->process->is_command)
		translator->exit_status = raw->value;
	thread->futex = raw->type == WP_EV_SWITCH_OUT && raw->detail == WP_OFF_FUTEX ? event.ref : 0;
	event.stack = wp_unwinder_stack(&translator->unwinder, thread, raw);
	put(translator, event);
}

static void take_name(struct wp_translator *translator, const struct wp_raw_event *raw,
                      struct wp_live_thread *thread)
{
	uint32_t object =
		wp_tasks_object(translator->tasks, thread->process, raw->object_kind, &raw->object, 0);

	wp_writer_name_object(translator->writer, object,
	                      wp_writer_string(translator->writer, raw->data));
}

static void take_unmapped(struct wp_translator *translator, uint32_t pid)
{
	struct wp_live_process *process = wp_tasks_process(translator->tasks, pid);

	if (process)
		wp_tasks_unmap(translator->tasks, process);
}

static void take_of_run(struct wp_translator *translator, const struct wp_raw_event *raw)
{
	struct wp_event event = plain_event(raw, wp_tasks_thread(translator->tasks, raw->task));

	event.ref = wp_writer_string(translator->writer, raw->data);
	put(translator, event);
	if (raw->type == WP_EV_LOST && raw->detail == WP_LOSS_MAPPINGS)
		wp_tasks_map_all(translator->tasks);
}

void wp_translator_watch_titles(struct wp_translator *translator)
{
	translator->watches_titles = true;
}

static void look_for_title(struct wp_translator *translator, struct wp_live_thread *thread,
                           uint64_t time)
{
	if (!translator->watches_titles || thread->tid != thread->process->pid)
		return;

	g_autofree char *title = wp_title_poll(&thread->process->title, thread->tid, time);

	if (title)
		put(translator, (struct wp_event){.type = WP_EV_RENAME,
		                                  .time = time,
		                                  .thread = thread->id,
		                                  .ref = wp_writer_string(translator->writer, title)});
}

static void take_task_event(struct wp_translator *translator, const struct wp_raw_event *raw)
{
	struct wp_live_thread *thread =
		raw->claimed_by ? wp_tasks_thread_of(translator->tasks, raw->claimed_by, raw->task)
						: wp_tasks_thread(translator->tasks, raw->task);

	if (!thread || (raw->type == WP_EV_SAMPLE && translator->stage != RUNNING))
		return;
	look_for_title(translator, thread, raw->time);
	if (raw->type == WP_EV_WAKE)
		take_wake(translator, raw, thread);
	else if (raw->type == WP_EV_SAMPLE)
		take_sample(translator, raw, thread);
	else if (raw->type == WP_RAW_NAME)
		take_name(translator, raw, thread);
	else if (raw->type == WP_EV_SWITCH_OUT && raw->detail == WP_OFF_DEAD)
		end_thread(translator, thread, raw->time, raw->cpu);
	else
		take_of_thread(translator, raw, thread);
}

static bool is_of_command(struct wp_translator *translator, const struct wp_raw_event *raw)
{
	const struct wp_live_thread *thread = wp_tasks_thread(translator->tasks, raw->task);

	return thread && thread->process->is_command;
}

void wp_translator_take(struct wp_translator *translator, const struct wp_raw_event *raw)
{
	/* Readings are taken after the command's exit, and must not put off the run's end. */
	if (raw->type == WP_EV_READING)
		put(translator, (struct wp_event){.type = WP_EV_READING,
		                                  .detail = raw->detail,
		                                  .ref = raw->counter,
		                                  .value = raw->value});
	if (translator->stage == ENDED || raw->type == WP_EV_READING)
		return;

	/* The wake-up that releases the command is the launcher's, and so comes before the run. */
	bool releases = translator->stage == AWAITING_RELEASE && is_of_command(translator, raw);
	if (releases && raw->type != WP_EV_WAKE)
		start(translator, raw->time);

	switch (raw->type) {
	case WP_EV_START:
		if (raw->detail == WP_RAW_START_NOW)
			start(translator, raw->time);
		else
			translator->stage = AWAITING_RELEASE;
		break;
	case WP_EV_FORK:
		take_fork(translator, raw);
		break;
	case WP_EV_EXEC:
		take_exec(translator, raw);
		break;
	case WP_RAW_FOUND:
		take_found(translator, raw);
		break;
	case WP_RAW_SNAPSHOT:
		take_snapshot(translator, raw);
		break;
	case WP_RAW_MAPPING:
		if (wp_tasks_process(translator->tasks, ((const struct wp_mapping *)raw->data)->pid))
			wp_unwinder_map(&translator->unwinder, raw);
		break;
	case WP_RAW_PYTHON_CODE:
	case WP_RAW_PYTHON_STACK:
		wp_unwinder_take_python(&translator->unwinder, raw);
		break;
	case WP_RAW_UNMAPPED:
		take_unmapped(translator, raw->value);
		break;
	case WP_EV_LOST:
	case WP_EV_LOST_END:
	case WP_EV_PAUSE:
	case WP_EV_RESUME:
	case WP_EV_MARK:
	case WP_EV_CLOCK:
		take_of_run(translator, raw);
		break;
	default:
		take_task_event(translator, raw);
	}
	if (releases && raw->type == WP_EV_WAKE)
		start(translator, raw->time);
}

void wp_translator_take_batch(struct wp_translator *translator, struct wp_raw_event *const *events,
                              size_t count)
{
	const struct wp_walk *walks =
		translator->walker ? wp_walker_run(translator->walker, events, count) : NULL;

	for (size_t i = 0; i < count; i++) {
		if (i + LOOK_AHEAD < count)
			__builtin_prefetch(events[i + LOOK_AHEAD]);
		translator->unwinder.walk = walks ? &walks[i] : NULL;
		wp_translator_take(translator, events[i]);
	}
	translator->unwinder.walk = NULL;
}

void wp_translator_finish(struct wp_translator *translator, uint64_t now, int wait_status,
                          struct wp_collector_statistics *statistics)
{
	/* A parent can reap the command before its last thread has left the CPU. */
	struct wp_event end = {
		.type = WP_EV_END,
		.time = translator->stage == ENDED ? translator->latest : now,
		.thread = translator->unexited ? 0 : translator->last_to_exit,
		.value = wait_status < 0 ? translator->exit_status : (uint32_t)wait_status,
	};

	if (translator->stage < RUNNING)
		start(translator, end.time);
	wp_translator_flush(translator);
	put(translator, end);
	write_buffered(translator);
	*statistics = translator->statistics;
	statistics->wall_ns = translator->latest - translator->start;
	wp_tasks_count(translator->tasks, &statistics->processes, &statistics->threads);
}
