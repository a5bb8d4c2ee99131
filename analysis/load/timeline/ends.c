/* After the last event: where each thread ends. */
#include "analysis/load/timeline/builder.h"

/* A source that does not see the last switch leaves an exited thread running. It ends at its last
 * sign of life. */
static void close_thread(struct builder *builder, uint32_t id)
{
	struct wp_run *run = builder->run;
	struct wp_thread *thread = &run->threads[id];
	const struct thread_state *own = &builder->states[id];
	const struct wp_span *last = present(builder, id);

	thread->exit_time = own->exit_time;
	thread->killed = own->killed;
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
	run->main_threads = g_new0(uint32_t, tables->n_processes);
	for (uint32_t id = 0; id < MIN(tables->n_processes, builder->n_processes); id++)
		run->main_threads[id] = builder->processes[id].first_thread;
	if (!run->threads[run->last_thread].n_spans)
		run->last_thread = 0;
}
