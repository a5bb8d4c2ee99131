/* One pass over the events: hands each to its thread's state machine, or files it for a later pass.
 */
#include "analysis/load/regions.h"

#include "analysis/load/openmp/openmp.h"
#include "analysis/load/timeline/builder.h"

#define LOOK_AHEAD 16

static void add_sync(struct builder *builder, const struct wp_event *event)
{
	if (builder->states[event->thread].dead || !builder->started)
		return;
	struct wp_sync_point sync = {
		.time = builder->now,
		.kind = event->detail,
		.object = event->detail == WP_SYNC_REAP ? event->other : event->ref,
		.value = MIN(event->value, UINT32_MAX),
		.stack = event->stack,
	};
	wp_queue_sync(builder->groups, builder->run, event->thread, sync);
}

static void add_mpi_count(struct builder *builder, const struct wp_event *event)
{
	struct wp_mpi_count count = {
		.time = builder->now,
		.calls = event->detail == WP_MPI_CALLS ? event->value : 0,
		.bytes = event->detail == WP_MPI_BYTES ? event->value : 0,
		.thread = event->thread,
		.name = event->ref,
		.stack = event->stack,
		.peer = event->call,
	};
	if (builder->started)
		wp_mpi_counts_add(&builder->run->mpi.counts, count);
}

static void add_mpi_note(struct builder *builder, const struct wp_event *event)
{
	struct wp_thread *thread = &builder->run->threads[event->thread];
	struct thread_state *own = &builder->states[event->thread];

	if (own->dead)
		return;
	WP_GROW(thread->mpi_notes, thread->n_mpi_notes);
	thread->mpi_notes[thread->n_mpi_notes++] =
		(struct wp_mpi_note){builder->now, event->detail, event->value};
	if (event->detail == WP_MPI_ENTER)
		own->mpi_site = (event->ref << 13 & ~WP_SITE_OF_REGION) | (event->value & 0xfff) << 1;
	if (event->detail <= WP_MPI_LEAVE && builder->started && cut(builder, event->thread) &&
	    present(builder, event->thread)->state == WP_RUNNING)
		present(builder, event->thread)->waker = own->mpi_site | event->detail;
}

static void set_site(struct builder *builder, uint32_t id, uint32_t site)
{
	if (present(builder, id)->state == WP_RUNNING)
		present(builder, id)->waker = WP_SITE_OF_REGION | site;
	else
		builder->states[id].unplaced_site = WP_SITE_OF_REGION | site;
}

static void add_region_event(struct builder *builder, const struct wp_event *event)
{
	uint32_t id = event->thread, before = wp_regions_present(builder->run, id);

	if (builder->states[id].dead)
		return;
	wp_regions_take(builder->run, event, builder->now, builder->started && !builder->paused);
	uint32_t after = wp_regions_present(builder->run, id);
	if (after == before || !builder->started || !cut(builder, id))
		return;
	set_site(builder, id, before * 0x9e3779b1U + after);
}

/* Bursts that begin with the same step of the same construct are alike. */
static void add_openmp_step(struct builder *builder, const struct wp_event *event)
{
	uint32_t id = event->thread;

	if (builder->states[id].dead || !wp_openmp_take(builder->run, event, builder->now) ||
	    !builder->started || builder->paused || !cut(builder, id))
		return;
	set_site(builder, id, event->stack * 0x9e3779b1U + event->call + (event->detail << 16));
}

static void start_run(struct builder *builder, uint64_t time)
{
	if (builder->started)
		return;
	builder->started = true;
	builder->run->origin = time;
}

static void run_event(struct builder *builder, const struct wp_event *event)
{
	struct wp_run *run = builder->run;

	switch (event->type) {
	case WP_EV_START:
		start_run(builder, event->time);
		break;
	case WP_EV_END:
		builder->ended = true;
		run->last_thread = event->thread;
		run->exit_status = event->thread ? (int)(event->value & 0xffff) : -1;
		break;
	case WP_EV_LOST:
		run->quality.lost[event->detail] += event->value;
		if (event->detail == WP_LOSS_SCHEDULER) {
			start_run(builder, event->time); /* the start may be among what was lost */
			wp_timeline_open_gap(builder);
		}
		if (builder->damaged_chunks != builder->status->damaged_chunks)
			wp_regions_abandon(run, 0, builder->now);
		builder->damaged_chunks = builder->status->damaged_chunks;
		break;
	case WP_EV_LOST_END:
		run->quality.lost[WP_LOSS_SCHEDULER] += event->value;
		if (builder->open_gaps > builder->paused)
			wp_timeline_close_gap(builder);
		break;
	case WP_EV_READING:
		WP_GROW(run->counter_times, run->n_counter_times);
		run->counter_times[run->n_counter_times++] =
			(struct wp_counter_time){event->value, event->ref, event->detail};
		break;
	case WP_EV_CLOCK:
		WP_GROW(run->readings, run->n_readings);
		run->readings[run->n_readings++] =
			(struct wp_clock_reading){event->time, event->value, event->detail};
		break;
	case WP_EV_MARK:
		add_change(&run->marks, &run->n_marks, builder->now, event->ref);
		break;
	case WP_EV_PAUSE:
	case WP_EV_RESUME:
		wp_timeline_set_paused(builder, event->type == WP_EV_PAUSE);
		break;
	default:
		break;
	}
}

static void thread_event(struct builder *builder, const struct wp_event *event)
{
	uint32_t id = event->thread;
	struct wp_thread *thread = &builder->run->threads[id];
	bool fresh = !builder->states[id].seen;

	if (fresh)
		wp_timeline_begin_thread(builder, id);
	switch (event->type) {
	case WP_EV_SWITCH_IN:
		wp_timeline_switch_in(builder, event);
		break;
	case WP_EV_SWITCH_OUT:
	case WP_EV_STATE:
		wp_timeline_switch_out(builder, event);
		break;
	case WP_EV_WAKE:
		wp_timeline_wake(builder, event);
		break;
	case WP_EV_SAMPLE:
		wp_timeline_sample(builder, event);
		break;
	case WP_EV_SYNC:
		add_sync(builder, event);
		break;
	case WP_EV_MPI:
		if (event->detail >= WP_MPI_CALLS)
			add_mpi_count(builder, event);
		else
			add_mpi_note(builder, event);
		break;
	case WP_EV_OPENMP:
		add_openmp_step(builder, event);
		break;
	case WP_EV_REGION_BEGIN:
	case WP_EV_REGION_END:
		add_region_event(builder, event);
		break;
	case WP_EV_FORK:
		if (fresh)
			wp_timeline_fork_thread(builder, event);
		break;
	case WP_EV_EXEC:
		wp_regions_abandon(builder->run, id, builder->now);
		/* Until now the command's process ran the recorder's code, of which no stack is taken. */
		if (!thread->creator && !process_of(builder, id)->command)
			builder->run->quality.stacks -= builder->states[id].stackless;
		add_change(&thread->execs, &thread->n_execs, builder->now, event->ref);
		process_of(builder, id)->command = event->ref;
		process_of(builder, id)->first_thread = id;
		thread->tid = event->value ? (uint32_t)event->value : thread->tid;
		break;
	case WP_EV_EXIT:
		wp_timeline_note_exit(builder, id, event->flags & WP_EVF_KILLED);
		break;
	case WP_EV_RENAME:
		builder->states[id].name = event->ref;
		break;
	case WP_EV_AFFINITY:
		add_change(&thread->affinities, &thread->n_affinities, builder->now, event->ref);
		break;
	default:
		break;
	}
}

static bool about_run(enum wp_event_type type)
{
	return type <= WP_EV_END || (type >= WP_EV_LOST && type <= WP_EV_MARK) || type == WP_EV_CLOCK ||
	       type == WP_EV_READING;
}

static void *grow_zeroed(void *array, size_t count, size_t wanted, size_t size)
{
	array = g_realloc_n(array, wanted, size);
	memset((char *)array + count * size, 0, (wanted - count) * size);
	return array;
}

/* Makes room for the threads and processes defined so far. */
static void follow_tables(struct builder *builder)
{
	struct wp_run *run = builder->run;
	const struct wp_tables *tables = run->tables;

	if (!builder->states || run->n_threads < tables->n_threads) {
		run->threads =
			grow_zeroed(run->threads, run->n_threads, tables->n_threads, sizeof(*run->threads));
		builder->states = grow_zeroed(builder->states, run->n_threads, tables->n_threads,
		                              sizeof(*builder->states));
		run->n_threads = tables->n_threads;
		uint32_t n_groups = (run->n_threads - 1) / WP_GROUP_THREADS + 1;
		builder->groups =
			grow_zeroed(builder->groups, builder->n_groups, n_groups, sizeof(*builder->groups));
		builder->n_groups = n_groups;
	}
	if (builder->n_processes < tables->n_processes) {
		builder->processes = grow_zeroed(builder->processes, builder->n_processes,
		                                 tables->n_processes, sizeof(*builder->processes));
		builder->n_processes = tables->n_processes;
	}
	builder->sampled_only = wp_run_lacks(run, "switches");
}

static bool add_events(struct builder *builder, const struct wp_event *events, size_t count,
                       GError **error)
{
	struct wp_run *run = builder->run;

	run->quality.events += count;
	for (const struct wp_event *event = events; event < events + count; event++) {
		if (events + count - event > LOOK_AHEAD)
			__builtin_prefetch(&builder->states[event[LOOK_AHEAD].thread]);
		if (builder->ended) {
			if (event->type == WP_EV_LOST || event->type == WP_EV_LOST_END)
				run->quality.lost[event->type == WP_EV_LOST ? event->detail : 0] += event->value;
			continue;
		}
		builder->now = builder->started ? event->time - run->origin : 0;
		if (builder->now > WP_MAX_WALL) {
			g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			                    "the run is longer than the limit of 13 days; record a part of it");
			return false;
		}
		if (about_run(event->type))
			run_event(builder, event);
		else if (event->thread)
			thread_event(builder, event);
	}
	return true;
}

bool wp_read_timelines(struct wp_run *run, struct wp_reader *reader,
                       const struct wp_load_options *options, GError **error)
{
	g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	const struct wp_reader_status *status = wp_reader_status(reader);
	struct builder builder = {.run = run, .known = known, .status = status};
	const struct wp_event *events;
	size_t count;
	bool ok;

	do {
		ok = wp_reader_next(reader, &events, &count, error);
		follow_tables(&builder);
		ok = ok && add_events(&builder, events, count, error);
		if (options->progress && status->bytes_total)
			options->progress(0.7 * (double)status->bytes_read / (double)status->bytes_total,
			                  options->context);
	} while (ok && count);
	if (ok)
		wp_timeline_finish(&builder);
	else
		wp_timeline_settle(&builder);
	run->quality.unread_ns = MIN(status->unread_ns, run->quality.unknown_ns);
	run->quality.end_unread = status->end_unread;
	g_free(builder.groups);
	g_free(builder.states);
	g_free(builder.processes);
	return ok;
}
