/* After the last event: where each thread ends, and whether another cut it down. */
#include "analysis/load/timeline/builder.h"

/* A thread that outlives its process's first by less CPU time than this was killed by it, for
 * sources that do not say so. */
#define EXIT_WORK_NS 200000

/* A source that does not see the last switch leaves an exited thread running. It ends at its last
 * sign of life. */
static void close_thread(struct builder *builder, uint32_t id)
{
	struct wp_run *run = builder->run;
	struct wp_thread *thread = &run->threads[id];
	const struct thread_state *own = &builder->states[id];
	const struct wp_span *last = present(builder, id);

	if (!own->dead)
		thread->end = run->wall;
	if (!own->dead && thread->exited && id != run->last_thread) {
		uint64_t sampled = last->flags & WP_SPAN_SAMPLED ? last->sample_offset : 0;
		uint64_t noted = thread->n_mpi_notes ? thread->mpi_notes[thread->n_mpi_notes - 1].time : 0;
		uint64_t synced = thread->n_syncs ? thread->syncs[thread->n_syncs - 1].time : 0;

		thread->end = MAX(MAX(own->exit_time, MAX(synced, noted)), last->start + sampled);
		thread->end = MAX(thread->end, own->last_wake);
	}
	if (!thread->exited)
		thread->command = process_of(builder, id)->command;
	thread->spans = g_renew(struct wp_span, thread->spans, (size_t)thread->n_spans + 2);
	thread->spans[thread->n_spans++] = *last;
	thread->spans[thread->n_spans] = (struct wp_span){.start = thread->end, .state = WP_UNKNOWN};
}

static uint64_t cpu_time_between(const struct wp_thread *thread, uint64_t from, uint64_t to)
{
	uint64_t sum = 0;

	for (const struct wp_span *span = &thread->spans[wp_thread_span_at(thread, from)];
	     span < thread->spans + thread->n_spans && span->start < to; span++)
		if (span->state == WP_RUNNING)
			sum += MIN(wp_span_end(span), to) - MAX((uint64_t)span->start, from);
	return sum;
}

static void find_killer(struct builder *builder, uint32_t id)
{
	struct wp_thread *thread = &builder->run->threads[id];
	const struct thread_state *own = &builder->states[id];
	const struct process_state *process = process_of(builder, id);
	uint32_t killer = own->killed ? process->last_to_exit : process->first_thread;
	const struct wp_thread *other = &builder->run->threads[killer];
	uint64_t at = MIN(builder->states[killer].exit_time, own->exit_time);

	if (killer == id || !thread->exited || !other->exited || builder->states[killer].killed ||
	    at < thread->start || at < other->start)
		return;
	/* When a signal from outside kills them all, the last to exit by itself did so long before. */
	if (!own->killed && at == own->exit_time)
		return;
	if (cpu_time_between(thread, at, own->exit_time) > EXIT_WORK_NS * (own->killed ? 50 : 1))
		return;
	thread->killer = killer;
	thread->killed_at = at;
}

void wp_timeline_settle(struct builder *builder)
{
	for (uint32_t i = 0; i < builder->n_groups; i++)
		wp_group_settle(&builder->groups[i], wp_group_threads(builder->run, i * WP_GROUP_THREADS));
}

void wp_timeline_finish(struct builder *builder)
{
	struct wp_run *run = builder->run;
	const struct wp_tables *tables = run->tables;

	run->wall = builder->now;
	wp_timeline_set_paused(builder, false);
	builder->open_gaps = MIN(builder->open_gaps, 1);
	wp_timeline_close_gap(builder);
	for (uint32_t i = 0; i < run->n_gaps; i++)
		run->quality.unknown_ns += run->gaps[i].end - run->gaps[i].start;
	wp_timeline_settle(builder);
	for (uint32_t id = 0; id < run->n_threads; id++) {
		struct wp_thread *thread = &run->threads[id];

		thread->name = tables->strings[builder->states[id].name];
		thread->pid = tables->processes[thread->process].pid;
		if (builder->states[id].seen)
			close_thread(builder, id);
	}
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans)
			find_killer(builder, id);
	if (!run->threads[run->last_thread].n_spans)
		run->last_thread = 0;
}
