/* The state of wp_read_timelines(), shared by its parts. Thread ids index `states` and the run's
 * threads; `now` is the time of the event in hand. */
#pragma once

#include "analysis/load/passes.h"
#include "analysis/load/timeline/queues.h"

struct thread_state {
	struct wp_span present; /* its last span, which is not in the run yet */
	uint64_t exit_time;
	uint64_t last_wake; /* that it made */
	uint32_t name;      /* string */
	uint32_t stackless; /* its samples that had no stack */
	uint32_t cpu;
	uint32_t mpi_site; /* stands for its last MPI call */
	/* Of the last region that began or ended while polling had the thread off its CPU. */
	uint32_t unplaced_site;
	bool just_left; /* it has switched out, and has had neither a CPU nor a sample since */
	bool seen, dead, listed, woken_early, timed, killed;
};

struct process_state {
	uint32_t command;
	uint32_t first_thread;
	uint32_t last_to_exit; /* of its own will */
};

struct builder {
	struct wp_run *run;
	struct thread_state *states;
	struct wp_group *groups;
	struct process_state *processes;
	uint32_t n_groups, n_processes;
	GArray *known; /* the threads whose state a gap would make unknown */
	uint64_t now, gap_end, pause_start;
	const struct wp_reader_status *status;
	uint32_t open_gaps, damaged_chunks;
	bool started, ended, paused, sampled_only;
};

static inline struct wp_span *present(const struct builder *builder, uint32_t id)
{
	return &builder->states[id].present;
}

/* Begins a span. It replaces an empty one that tells nothing. */
static inline struct wp_span *push(struct builder *builder, uint32_t id, uint64_t time,
                                   enum wp_state state)
{
	struct thread_state *own = &builder->states[id];
	const struct wp_span *last = present(builder, id);

	if (last->start > time)
		time = last->start;
	if (last->start != time || (builder->started && (last->stack || last->waker)))
		wp_queue_span(builder->groups, builder->run, id, last);
	if (state != WP_UNKNOWN && !own->listed) {
		own->listed = true;
		g_array_append_val(builder->known, id);
	}
	struct wp_span *span = present(builder, id);
	*span = (struct wp_span){.start = time, .state = state};
	if (state != WP_BLOCKED)
		span->cpu = own->cpu;
	return span;
}

static inline void add_change(struct wp_change **changes, uint32_t *count, uint64_t time,
                              uint32_t id)
{
	WP_GROW(*changes, *count);
	(*changes)[(*count)++] = (struct wp_change){time, id};
}

static inline struct process_state *process_of(const struct builder *builder, uint32_t id)
{
	return &builder->processes[builder->run->threads[id].process];
}

/* Whether the event can tell the thread's state. It shows that the thread has been in state
 * `before`, which fills in what a gap left unknown. */
static inline bool observe(struct builder *builder, uint32_t id, enum wp_state before)
{
	if (builder->states[id].dead || builder->open_gaps)
		return false;
	if (present(builder, id)->state == WP_UNKNOWN && !builder->sampled_only) {
		struct wp_span *span = push(builder, id, builder->gap_end, before);

		if (before == WP_BLOCKED)
			span->reason = WP_REASON_OTHER;
	}
	return true;
}

/* Splits the running time of a thread that acts on another. Returns whether it can have acted. */
static inline bool cut(struct builder *builder, uint32_t id)
{
	if (!builder->states[id].seen || !observe(builder, id, WP_RUNNING))
		return false;
	if (present(builder, id)->state == WP_RUNNING)
		push(builder, id, builder->now, WP_RUNNING)->flags = WP_SPAN_AFTER_WAKE;
	return true;
}

/* Each takes one event, or the end of them all. */
void wp_timeline_begin_thread(struct builder *builder, uint32_t id);
void wp_timeline_switch_in(struct builder *builder, const struct wp_event *event);
void wp_timeline_switch_out(struct builder *builder, const struct wp_event *event);
void wp_timeline_wake(struct builder *builder, const struct wp_event *event);
void wp_timeline_fork_thread(struct builder *builder, const struct wp_event *event);
void wp_timeline_sample(struct builder *builder, const struct wp_event *event);
void wp_timeline_note_exit(struct builder *builder, uint32_t id, bool killed);
void wp_timeline_open_gap(struct builder *builder);
void wp_timeline_close_gap(struct builder *builder);
void wp_timeline_set_paused(struct builder *builder, bool paused);
void wp_timeline_finish(struct builder *builder);
/* Empties and frees the queues; finishing does so too. */
void wp_timeline_settle(struct builder *builder);
