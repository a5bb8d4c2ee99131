/* What the passes that build a graph share.
 *
 * The first pass lists each thread's waits. The next ones each know one kind of dependency: they
 * decide what a wait becomes, and pin further steps ("marks") to instants of threads' lives. The
 * last one merges spans, waits and marks into programs. No pass may make a thread wait at a
 * recorded time for something that happened later.
 */
#pragma once

#include "analysis/model/places.h"
#include "analysis/replay/entries.h"
#include "analysis/replay/graph.h"

enum wp_fate {
	WP_FATE_KEEP, /* replayed with its recorded length; or as an edge, if it is left with a waker */
	WP_FATE_DROP,
	WP_FATE_STEP, /* it becomes a step of `kind` */
};

/* One wait as the program sees it, with its spinning, its retries and its sleep. */
struct wp_wait {
	uint64_t start;
	/* When the waker had done its part. From here to the end of the last span the waiter was only
	 * slow to notice, and that is replayed as it was. */
	uint64_t until;
	uint32_t thread, waker;
	uint32_t first, last; /* spans */
	uint32_t arg, pool;   /* of the step */
	uint32_t stack;       /* of span `last` */
	uint8_t reason, fate, kind;
};

struct wp_builder {
	const struct wp_run *run;
	struct wp_graph *graph;
	bool with_sections;
	size_t room_for_gates;
	struct wp_cpu_sweep *cpu_sweep; /* private to idle_cpus.c */
	struct wp_wait *waits;          /* by thread, then by time */
	size_t n_waits;
	size_t *first_wait; /* by thread, with one more entry */
	uint32_t *leaders;  /* by process: its main thread */
	/* Each of these is by thread. */
	struct wp_entries *marks;
	struct wp_entries *children;  /* key: when it forked thread `a`; sorted */
	struct wp_entries *idle_cpus; /* see wp_find_idle_cpus() */
	uint32_t *cursors;            /* for wp_thread_span_near() */
	uint64_t *portions_end;
	bool *launches_jobs;
};

/* The passes, in the order in which they run. */
/* Finds when a runnable thread did not run although the program left a CPU free for it. Each such
 * stretch gives two entries of `idle_cpus`, with its start and its end as keys. It goes on beside
 * the other passes, until wp_finish_idle_cpus(). */
void wp_find_idle_cpus(struct wp_builder *builder);
void wp_list_waits(struct wp_builder *builder);
void wp_model_jobs(struct wp_builder *builder);
void wp_model_mutexes(struct wp_builder *builder);
void wp_model_pipes(struct wp_builder *builder);
void wp_model_meetings(struct wp_builder *builder);
void wp_model_statistical(struct wp_builder *builder);
void wp_model_joins(struct wp_builder *builder);
void wp_finish_idle_cpus(struct wp_builder *builder);
void wp_write_programs(struct wp_builder *builder);

/* Whether the thread was runnable beside a free CPU just before `time`. */
bool wp_cpu_was_idle(const struct wp_builder *builder, uint32_t thread, uint64_t time);

static inline const struct wp_span *wp_wait_span(const struct wp_builder *builder,
                                                 const struct wp_wait *wait)
{
	return &builder->run->threads[wait->thread].spans[wait->last];
}

static inline void wp_wait_becomes(struct wp_wait *wait, enum wp_step_kind kind, uint32_t arg)
{
	wait->fate = WP_FATE_STEP;
	wait->kind = kind;
	wait->arg = arg;
}

/* The first wait of `thread` whose `until` is at or after `time`, or NULL. */
struct wp_wait *wp_wait_from(const struct wp_builder *builder, uint32_t thread, uint64_t time);

/* An inferred edge is stamped when the waiter was seen to go on. By then the waker may long have
 * been waiting itself: this is when it last took a step that has a length. */
uint64_t wp_last_progress(const struct wp_builder *builder, uint32_t thread, uint64_t time);

/* The main thread of the process, if `thread` only outlived it to be killed; else `thread`. */
uint32_t wp_exiting_thread(const struct wp_builder *builder, uint32_t thread);

/* A mark's key is its time and then its kind. `a` holds its flags, and above them its pool. */
#define WP_MARK_KIND_BITS 4
#define WP_MARK_FLAG_BITS 5

static inline void wp_mark(struct wp_builder *builder, uint32_t thread, uint64_t time,
                           struct wp_step step)
{
	wp_entries_add(&builder->marks[thread], time << WP_MARK_KIND_BITS | step.kind,
	               step.stack << WP_MARK_FLAG_BITS | step.flags, step.arg);
}

/* A gate that needs no signal yet. */
static inline uint32_t wp_gate_new(struct wp_builder *builder)
{
	struct wp_graph *graph = builder->graph;
	if (graph->n_gates == builder->room_for_gates) {
		builder->room_for_gates = 2 * builder->room_for_gates + 1;
		graph->gates = g_renew(uint32_t, graph->gates, builder->room_for_gates);
	}
	graph->gates[graph->n_gates] = 0;
	return graph->n_gates++;
}

/* The gate stays shut until `thread` is where it was at `time`. */
static inline void wp_gate_needs(struct wp_builder *builder, uint32_t gate, uint32_t thread,
                                 uint64_t time)
{
	builder->graph->gates[gate]++;
	wp_mark(builder, thread, time, (struct wp_step){.kind = WP_STEP_SIGNAL, .arg = gate});
}

/* A new gate that `thread` must pass at `time`. */
static inline uint32_t wp_gate_at(struct wp_builder *builder, uint32_t thread, uint64_t time,
                                  bool guessed)
{
	uint32_t gate = wp_gate_new(builder);
	wp_mark(builder, thread, time,
	        (struct wp_step){
				.kind = WP_STEP_WAIT, .flags = guessed ? WP_STEP_GUESSED : 0, .arg = gate});
	return gate;
}

/* Notes how unevenly `parts` (struct wp_portion: thread, start and end) split their work. */
void wp_add_portions(struct wp_builder *builder, GArray *parts, uint32_t site);
/* Notes one portion, unless it would overlap the thread's last. */
void wp_add_portion(struct wp_builder *builder, struct wp_portion portion);
