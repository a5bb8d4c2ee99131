/* The state machine of each thread.
 *
 * A wake-up may reach a thread that has not left its CPU. Then either it never sleeps, or it
 * switches out as if to sleep and is already runnable. Only hindsight tells: a sleep that ends
 * with no wake-up of its own, after such an early one, was no sleep.
 *
 * A gap makes every thread unknown. The first event about a thread after the gap shows what state
 * it has been in since the gap closed. */
#include "analysis/load/timeline/builder.h"

static const uint8_t reasons[WP_OFF_COUNT] = {
	[WP_OFF_FUTEX] = WP_REASON_CONDITION,   [WP_OFF_PIPE_READ] = WP_REASON_PIPE,
	[WP_OFF_PIPE_WRITE] = WP_REASON_PIPE,   [WP_OFF_SOCKET] = WP_REASON_SOCKET,
	[WP_OFF_DISK] = WP_REASON_DISK,         [WP_OFF_PAGE_FAULT] = WP_REASON_PAGE_FAULT,
	[WP_OFF_TIMER] = WP_REASON_TIMER,       [WP_OFF_CHILD] = WP_REASON_CHILD,
	[WP_OFF_SIGNAL] = WP_REASON_SIGNAL,     [WP_OFF_STOPPED] = WP_REASON_STOPPED,
	[WP_OFF_POLL] = WP_REASON_POLL,         [WP_OFF_FILE_LOCK] = WP_REASON_LOCK,
	[WP_OFF_TERMINAL] = WP_REASON_TERMINAL, [WP_OFF_OTHER] = WP_REASON_OTHER,
};

void wp_timeline_begin_thread(struct builder *builder, uint32_t id)
{
	const struct wp_tables *tables = builder->run->tables;
	const struct wp_thread_def *definition = &tables->threads[id];
	struct wp_thread *thread = &builder->run->threads[id];

	builder->states[id].seen = true;
	builder->states[id].name = definition->name;
	thread->start = builder->now;
	thread->process = definition->process;
	thread->tid = definition->tid;
	struct process_state *process = process_of(builder, id);
	if (!process->first_thread) {
		process->first_thread = id;
		process->command = builder->processes[tables->processes[thread->process].parent].command;
	}
	*present(builder, id) = (struct wp_span){.start = builder->now, .state = WP_UNKNOWN};
	builder->groups[id / WP_GROUP_THREADS].alive++;
}

void wp_timeline_switch_in(struct builder *builder, const struct wp_event *event)
{
	struct thread_state *own = &builder->states[event->thread];

	if (!observe(builder, event->thread, WP_RUNNABLE))
		return;
	struct wp_span *span = present(builder, event->thread);
	if (span->state == WP_BLOCKED && own->woken_early)
		*span = (struct wp_span){
			.start = span->start, .state = WP_RUNNABLE, .stack = span->stack, .cpu = own->cpu};
	own->woken_early = own->just_left = false;
	own->cpu = event->cpu;
	push(builder, event->thread, builder->now, WP_RUNNING);
}

static void enter_state(struct builder *builder, const struct wp_event *event)
{
	uint32_t id = event->thread;
	struct wp_span *span;

	switch (event->detail) {
	case WP_OFF_NONE:
		span = push(builder, id, builder->now, WP_RUNNING);
		span->flags = event->stack ? WP_SPAN_SAMPLED : 0;
		span->waker = builder->states[id].unplaced_site;
		span->flags |= span->waker ? WP_SPAN_AFTER_WAKE : 0;
		builder->states[id].unplaced_site = 0;
		break;
	case WP_OFF_PREEMPTED:
	case WP_OFF_YIELDED:
	case WP_OFF_THROTTLED:
		span = push(builder, id, builder->now,
		            event->detail == WP_OFF_THROTTLED ? WP_THROTTLED : WP_RUNNABLE);
		span->flags = WP_SPAN_PREEMPTED;
		break;
	default:
		span = push(builder, id, builder->now, WP_BLOCKED);
		span->reason = reasons[event->detail];
		span->object = event->ref;
		span->flags = event->detail == WP_OFF_PIPE_WRITE ? WP_SPAN_WRITING : 0;
		builder->states[id].timed = event->flags & WP_EVF_TIMED;
		builder->run->quality.stacks += builder->started && !event->stack;
	}
	span->stack = event->stack;
}

void wp_timeline_note_exit(struct builder *builder, uint32_t id, bool killed)
{
	if (builder->run->threads[id].exited)
		return;
	builder->run->threads[id].exited = true;
	builder->run->threads[id].command = process_of(builder, id)->command;
	builder->states[id].exit_time = builder->now;
	builder->states[id].killed = killed;
	if (!killed)
		process_of(builder, id)->last_to_exit = id;
}

void wp_timeline_switch_out(struct builder *builder, const struct wp_event *event)
{
	uint32_t id = event->thread;
	bool polled = event->type == WP_EV_STATE;
	bool known = polled ? !builder->states[id].dead && !builder->open_gaps
	                    : observe(builder, id, WP_RUNNING);

	if (event->detail != WP_OFF_DEAD) {
		if (known)
			enter_state(builder, event);
		builder->states[id].just_left = known && !polled;
		builder->states[id].cpu = polled ? builder->states[id].cpu : event->cpu;
	} else if (!builder->states[id].dead) {
		wp_timeline_note_exit(builder, id, false);
		builder->states[id].dead = true;
		builder->run->threads[id].end = builder->now;
		struct wp_group *group = &builder->groups[id / WP_GROUP_THREADS];
		if (--group->alive == 0)
			wp_group_settle(group, wp_group_threads(builder->run, id));
	}
}

static void end_wait(struct builder *builder, struct wp_span *wait, const struct wp_event *event,
                     bool by_thread)
{
	bool can_expire = builder->states[event->thread].timed && wait->reason != WP_REASON_TIMER;

	if (by_thread && event->detail == WP_WAKE_UNKNOWN)
		by_thread = wait->reason != WP_REASON_TIMER && !wp_reason_is_storage(wait->reason);
	if (by_thread) {
		builder->states[event->other].last_wake = builder->now;
		wait->waker = event->other;
		wait->waker_stack = event->stack;
		if (event->detail == WP_WAKE_UNKNOWN)
			wait->flags |= WP_SPAN_INFERRED;
		if (wait->reason == WP_REASON_POLL && event->detail == WP_WAKE_LOOPBACK)
			wait->reason = WP_REASON_SOCKET;
		else if (wait->reason == WP_REASON_POLL && (event->flags & WP_EVF_EXITING))
			wait->reason = WP_REASON_CHILD;
	} else if (can_expire &&
	           (event->detail == WP_WAKE_TIMER ||
	            (event->detail == WP_WAKE_INTERRUPT && wait->reason == WP_REASON_CONDITION))) {
		wait->flags |= WP_SPAN_RETRIED;
	} else if (event->detail == WP_WAKE_TIMER &&
	           (wait->reason == WP_REASON_OTHER || wait->reason == WP_REASON_POLL ||
	            wait->reason == WP_REASON_SIGNAL)) {
		wait->reason = WP_REASON_TIMER; /* it waited for a timerfd, or for a timer's signal */
	}
}

void wp_timeline_wake(struct builder *builder, const struct wp_event *event)
{
	uint32_t id = event->thread;
	bool by_thread = event->detail != WP_WAKE_INTERRUPT && event->detail != WP_WAKE_TIMER &&
	                 event->other != id && cut(builder, event->other);

	if (!observe(builder, id, WP_BLOCKED))
		return;
	struct wp_span *wait = present(builder, id);
	builder->states[id].woken_early = wait->state != WP_BLOCKED;
	if (wait->state != WP_BLOCKED)
		return;
	end_wait(builder, wait, event, by_thread && builder->started);
	push(builder, id, builder->now, WP_RUNNABLE);
}

void wp_timeline_fork_thread(struct builder *builder, const struct wp_event *event)
{
	struct wp_thread *thread = &builder->run->threads[event->thread];
	const struct wp_thread *creator = &builder->run->threads[event->other];

	if (event->other != event->thread && builder->states[event->other].seen &&
	    !builder->states[event->other].dead) {
		cut(builder, event->other);
		thread->creator = event->other;
		if (creator->n_affinities)
			add_change(&thread->affinities, &thread->n_affinities, builder->now,
			           creator->affinities[creator->n_affinities - 1].id);
	}
	if (!builder->open_gaps && !builder->sampled_only)
		push(builder, event->thread, builder->now, WP_RUNNABLE);
}

/* Without switches, a sample stands for the period before it, and nothing else is known. */
static void lone_sample(struct builder *builder, const struct wp_event *event)
{
	uint64_t period = builder->run->sample_period;
	uint64_t idle = builder->now - present(builder, event->thread)->start;
	struct wp_span *span = push(builder, event->thread,
	                            builder->now - (idle < 2 * period ? idle : period), WP_RUNNING);

	span->flags = WP_SPAN_SAMPLED;
	span->stack = event->stack;
	span->sample_offset = builder->now - span->start;
	push(builder, event->thread, builder->now, WP_UNKNOWN);
}

static void add_count(struct builder *builder, const struct wp_event *event)
{
	struct wp_thread *thread = &builder->run->threads[event->thread];

	WP_GROW(thread->counts, thread->n_counts);
	thread->counts[thread->n_counts++] =
		(struct wp_counted){builder->now, event->value, event->ref,    event->stack,
	                        event->other, event->cpu,   event->detail, event->call};
}

/* A cycle sample is an NMI. It can land in the scheduler after the switch has been reported, while
 * the departing thread is still current, and then says nothing of the thread's state. A second
 * sample, or one in user code or on another CPU, does show that a switch in was missed. */
static bool is_late_sample(struct builder *builder, const struct wp_event *event)
{
	struct thread_state *own = &builder->states[event->thread];
	bool late = own->just_left && own->present.state != WP_UNKNOWN && event->cpu == own->cpu &&
	            event->flags & WP_EVF_KERNEL;

	own->just_left = false;
	return late;
}

void wp_timeline_sample(struct builder *builder, const struct wp_event *event)
{
	struct wp_run *run = builder->run;
	const struct wp_counter *counter = &run->tables->counters[event->ref];
	uint32_t id = event->thread;

	if (!run->clock && (counter->flags & WP_COUNTER_CLOCK)) {
		run->clock = event->ref;
		run->sample_period = counter->frequency_hz ? 1000000000 / counter->frequency_hz : 0;
	}
	if ((!(counter->flags & WP_COUNTER_CLOCK) || event->detail) && builder->started)
		add_count(builder, event);
	if (!run->clock || event->ref != run->clock || is_late_sample(builder, event))
		return;
	builder->states[id].cpu = event->cpu;
	if (!builder->started || !observe(builder, id, WP_RUNNING))
		return;
	run->quality.samples++;
	run->quality.stacks += !event->stack;
	builder->states[id].stackless += !event->stack;
	if (builder->sampled_only) {
		lone_sample(builder, event);
		return;
	}
	struct wp_span *span = present(builder, id);
	if (span->state != WP_RUNNING)
		span = push(builder, id, builder->now, WP_RUNNING);
	else if (span->flags & WP_SPAN_SAMPLED)
		span = push(builder, id, (span->start + span->sample_offset + builder->now + 1) / 2,
		            WP_RUNNING);
	if (builder->now - span->start > UINT32_MAX)
		span = push(builder, id, builder->now - UINT32_MAX, WP_RUNNING);
	span->flags |= WP_SPAN_SAMPLED;
	span->stack = event->stack;
	span->sample_offset = builder->now - span->start;
}

void wp_timeline_open_gap(struct builder *builder)
{
	struct wp_run *run = builder->run;

	if (builder->open_gaps++)
		return;
	if (!run->n_gaps || run->gaps[run->n_gaps - 1].end < builder->now) {
		WP_GROW(run->gaps, run->n_gaps);
		run->gaps[run->n_gaps++].start = builder->now;
	}
	for (guint i = 0; i < builder->known->len; i++) {
		uint32_t id = g_array_index(builder->known, uint32_t, i);
		struct wp_span *last = present(builder, id);

		builder->states[id].listed = builder->states[id].woken_early = false;
		if (builder->states[id].dead)
			continue;
		if (last->state == WP_BLOCKED && last->reason != WP_REASON_TIMER)
			last->flags |= WP_SPAN_INFERRED;
		push(builder, id, builder->now, WP_UNKNOWN);
	}
	g_array_set_size(builder->known, 0);
}

void wp_timeline_close_gap(struct builder *builder)
{
	if (builder->open_gaps && --builder->open_gaps == 0)
		builder->gap_end = builder->run->gaps[builder->run->n_gaps - 1].end = builder->now;
}

void wp_timeline_set_paused(struct builder *builder, bool paused)
{
	if (builder->paused == paused)
		return;
	builder->paused = paused;
	if (paused) {
		builder->pause_start = builder->now;
		wp_timeline_open_gap(builder);
	} else {
		builder->run->quality.paused_ns += builder->now - builder->pause_start;
		wp_timeline_close_gap(builder);
	}
}
