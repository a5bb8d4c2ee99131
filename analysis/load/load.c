/* Loads a run, by taking the passes in turn. */
#include "analysis/infer/timeline/rules.h"
#include "analysis/load/openmp/openmp.h"
#include "analysis/load/passes.h"
#include "analysis/load/regions.h"
#include "analysis/load/resymbolize.h"
#include "analysis/model/model.h"
#include "recording/cpulist.h"

struct wp_run_storage {
	struct wp_reader *reader;
	struct wp_resymbolized *names;
	struct wp_runtimes *runtimes;
	struct wp_call_builder *calls;
	struct wp_added_objects *objects;
};

static void describe(struct wp_run *run, const struct wp_reader_status *status)
{
	const char *cpus = wp_tables_property(run->tables, WP_PROP_CPUS);
	struct wp_cpulist list;

	run->cpu_list = wp_cpulist_parse(&list, cpus) ? cpus : "";
	run->cpus = MAX(wp_cpulist_count(&list), 1);
	run->quality.version = status->version;
	run->quality.damaged_chunks = status->damaged_chunks;
	run->quality.skipped_events = status->skipped_events;
	run->quality.file_bytes = status->bytes_read;
	run->quality.truncated = status->truncated;
}

/* Counts the edges that the rules have left, and clears the flag that only loading uses. */
static void finish_thread(struct wp_thread *thread, struct wp_quality *quality)
{
	quality->observed_edges += thread->creator != 0;
	WP_EACH_SPAN (span, thread) {
		if (span->waker)
			++*(span->flags & WP_SPAN_INFERRED ? &quality->inferred_edges
			                                   : &quality->observed_edges);
		if (span->state != WP_BLOCKED)
			span->flags &= ~WP_SPAN_AFTER_WAKE;
	}
}

static void report(const struct wp_load_options *options, double done)
{
	if (options->progress)
		options->progress(done, options->context);
}

static void understand(struct wp_run *run, const struct wp_load_options *options)
{
	struct wp_run_storage *storage = run->storage;

	if (options->symbol_dirs && *options->symbol_dirs) {
		storage->names = wp_resymbolize(run->tables, options->symbol_dirs);
		run->tables = wp_resymbolized_tables(storage->names);
	}
	storage->calls = wp_call_builder_new(run->tables, storage->runtimes, &run->calls);
	wp_explain_waits(run, storage->calls);
	wp_openmp_understand(run, storage->calls);
	wp_infer_killers(run);
	storage->objects = wp_added_objects_new(run);
	wp_openmp_name_locks(run, storage->objects);
	wp_infer_parked_locks(run, storage->objects);
	wp_infer_timed_waits(run);
	wp_infer_gil(run, storage->objects);
	wp_find_teams(run, wp_call_builder_classes(storage->calls));
	wp_graft_workers(run, storage->calls);
	report(options, 0.8);

	const struct wp_stack_class *classes = wp_call_builder_classes(storage->calls);
	wp_charge_time(run, classes);
	wp_graft_under_callers(run, storage->calls);
	classes = wp_call_builder_classes(storage->calls);
	wp_infer_unseen_wakes(run);
	report(options, 0.9);
	wp_openmp_mark_waits(run, classes);
	wp_match_mpi_calls(run, classes);
	wp_regions_frame(run, storage->calls);
	classes = wp_call_builder_classes(storage->calls);
	wp_rebuild_short_phases(run, classes);
	wp_infer_spin_ends(run, classes);
	wp_infer_interruptions(run);
	wp_infer_polling(run);
	wp_infer_cut_offs(run);
	wp_infer_killed_helpers(run);
	wp_infer_starved_servers(run);
	if (run->n_teams > 1)
		wp_regions_frame(run, storage->calls);
	wp_regions_finish(run, storage->calls);
	wp_call_builder_finish(storage->calls);
	for (uint32_t id = 1; id < run->n_threads; id++)
		finish_thread(&run->threads[id], &run->quality);
	report(options, 1);
}

struct wp_run *wp_run_read(struct wp_reader *reader, const struct wp_load_options *options,
                           GError **error)
{
	static const struct wp_load_options defaults;
	g_autoptr(WpRun) run = g_new0(struct wp_run, 1);

	options = options ? options : &defaults;
	run->storage = g_new0(struct wp_run_storage, 1);
	run->storage->reader = reader;
	run->tables = wp_reader_tables(reader);
	run->exit_status = -1;
	run->storage->runtimes = wp_runtimes_new(options->runtime_files, error);
	if (!run->storage->runtimes || !wp_read_timelines(run, reader, options, error))
		return NULL;
	describe(run, wp_reader_status(reader));
	understand(run, options);
	return g_steal_pointer(&run);
}

struct wp_run *wp_run_load(const char *path, const struct wp_load_options *options, GError **error)
{
	struct wp_reader *reader = wp_reader_open(path, error);

	return reader ? wp_run_read(reader, options, error) : NULL;
}

void wp_run_free(struct wp_run *run)
{
	if (!run)
		return;
	wp_model_free(run->model);
	for (uint32_t id = 0; id < run->n_threads; id++) {
		g_free(run->threads[id].spans);
		g_free(run->threads[id].syncs);
		g_free(run->threads[id].counts);
		g_free(run->threads[id].execs);
		g_free(run->threads[id].mpi_notes);
		g_free(run->threads[id].affinities);
	}
	for (uint32_t id = 0; id < run->n_teams; id++) {
		g_free(run->teams[id].members);
		g_free(run->teams[id].stragglers);
	}
	g_free(run->threads);
	g_free(run->teams);
	g_free(run->main_threads);
	g_free(run->gaps);
	g_free(run->marks);
	g_free(run->counter_times);
	wp_regions_free(run->regions);
	wp_openmp_free(run->openmp);
	wp_mpi_counts_clear(&run->mpi.counts);
	wp_times_clear(&run->mpi.untraced);
	g_free(run->readings);
	wp_call_builder_free(run->storage->calls);
	wp_added_objects_free(run->storage->objects);
	wp_runtimes_free(run->storage->runtimes);
	if (run->storage->names)
		wp_resymbolized_free(run->storage->names);
	wp_reader_free(run->storage->reader);
	g_free(run->storage);
	g_free(run);
}

const struct wp_runtimes *wp_run_runtimes(const struct wp_run *run)
{
	return run->storage->runtimes;
}
