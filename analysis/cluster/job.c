#include "analysis/cluster/job.h"

#include <math.h>

#include "analysis/cluster/combine.h"
#include "base/keys.h"

/* Ranks leave MPI_Init closer together than this, so a wider spread shows wrong clocks. */
#define MAX_START_SPREAD_NS 25e6
#define MAX_RANKS (1 << 24)

#define FAIL(error, ...) \
	(g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_FORMAT, __VA_ARGS__), false)
#define NOTE(job, ...) g_ptr_array_add((job)->notes, g_strdup_printf(__VA_ARGS__))

const char *const wp_alignment_names[] = {"auto", "pmpi", "time-of-day", "job", "none", NULL};

struct wp_host_clocks {
	GBytes *recording;
	GArray *maps[WP_ALIGN_NONE + 1];
	uint64_t start, end;     /* of its run */
	uint64_t init, finalize; /* when its last rank left those calls, or 0 */
};

static struct wp_host *host_at(const struct wp_mpi_job *job, guint index)
{
	return &g_array_index(job->hosts, struct wp_host, index);
}

static void clear_host(void *data)
{
	struct wp_host *host = data;

	g_bytes_unref(host->clocks->recording);
	for (size_t i = 0; i < G_N_ELEMENTS(host->clocks->maps); i++)
		g_array_unref(host->clocks->maps[i]);
	g_free(host->clocks);
	g_free(host->file);
	g_free(host->name);
}

struct wp_mpi_job *wp_mpi_job_new(void)
{
	struct wp_mpi_job *job = g_new0(struct wp_mpi_job, 1);

	job->hosts = g_array_new(FALSE, FALSE, sizeof(struct wp_host));
	g_array_set_clear_func(job->hosts, clear_host);
	job->ranks = g_array_new(FALSE, FALSE, sizeof(guint32));
	job->notes = g_ptr_array_new_with_free_func(g_free);
	return job;
}

void wp_mpi_job_free(struct wp_mpi_job *job)
{
	if (!job)
		return;
	g_array_unref(job->hosts);
	g_array_unref(job->ranks);
	g_ptr_array_unref(job->notes);
	g_free(job);
}

/* On the recording's clock, or 0 if no thread was seen in such a call. */
static uint64_t last_seen_in(const struct wp_run *run, const char *call)
{
	g_autofree bool *matches = g_new(bool, run->calls.n_functions);
	uint64_t last = 0;

	for (uint32_t id = 0; id < run->calls.n_functions; id++)
		matches[id] = run->calls.functions[id].code == WP_CODE_MPI &&
		              strcasestr(run->calls.functions[id].name, call);
	for (const struct wp_thread *thread = run->threads; thread < run->threads + run->n_threads;
	     thread++)
		for (uint32_t i = thread->n_spans; i-- > 0;)
			if (matches[run->calls.nodes[run->calls.nodes[thread->spans[i].stack].entry]
			                .function]) {
				last = MAX(last, run->origin + wp_span_end(&thread->spans[i]));
				break;
			}
	return last;
}

static int compare_ranks(const void *left, const void *right)
{
	guint32 a = *(const guint32 *)left, b = *(const guint32 *)right;

	return WP_COMPARE(a, b);
}

static uint32_t add_ranks(struct wp_mpi_job *job, const struct wp_tables *tables)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	guint64 size = 0;

	for (uint32_t id = 1; id < tables->n_commands; id++) {
		guint32 rank = tables->commands[id].rank - 1;

		if (rank < MAX_RANKS && g_hash_table_add(seen, GUINT_TO_POINTER(rank))) {
			g_array_append_val(job->ranks, rank);
			job->size = MAX(job->size, rank + 1);
		}
	}
	g_ascii_string_to_unsigned(wp_tables_property(tables, WP_PROP_RANKS) ?: "", 10, 1, MAX_RANKS,
	                           &size, NULL);
	job->size = MAX(job->size, size);
	return g_hash_table_size(seen);
}

void wp_mpi_job_add_failure(struct wp_mpi_job *job, const char *file, const GError *cause)
{
	NOTE(job, "%s is left out: %s.", file, cause->message);
}

void wp_mpi_job_add(struct wp_mpi_job *job, const char *file, GBytes *recording)
{
	g_autoptr(GError) error = NULL;
	struct wp_reader *reader = wp_reader_open_memory(g_bytes_get_data(recording, NULL),
	                                                 g_bytes_get_size(recording), &error);
	g_autoptr(WpRun) run = reader ? wp_run_read(reader, NULL, &error) : NULL;

	if (run && !run->wall)
		g_set_error_literal(&error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_FORMAT,
		                    "it holds no events");
	if (!run || error) {
		wp_mpi_job_add_failure(job, file, error);
		return;
	}
	struct wp_host host = {
		.file = g_strdup(file),
		.name = g_strdup(wp_tables_property(run->tables, WP_PROP_HOST) ?: ""),
		.n_ranks = add_ranks(job, run->tables),
		.clocks = g_new(struct wp_host_clocks, 1),
	};
	*host.clocks = (struct wp_host_clocks){
		.recording = g_bytes_ref(recording),
		.start = run->origin,
		.end = run->origin + run->wall,
		.init = last_seen_in(run, "mpi_init"),
		.finalize = last_seen_in(run, "mpi_finalize"),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(host.clocks->maps); i++)
		host.clocks->maps[i] = wp_clock_map_new();
	for (size_t i = 0; i < run->n_readings; i++) {
		const struct wp_clock_reading *reading = &run->readings[i];

		wp_clock_map_add(
			host.clocks->maps[reading->clock == WP_CLOCK_FIRST_RANK ? WP_ALIGN_PMPI
		                                                            : WP_ALIGN_TIME_OF_DAY],
			reading->time, reading->value);
	}
	if (run->quality.truncated)
		NOTE(job, "%s was cut short, so the run is unknown from there on.", file);
	if (run->quality.damaged_chunks)
		NOTE(job, "%s is damaged in %u places.", file, run->quality.damaged_chunks);
	g_array_append_val(job->hosts, host);
}

char *wp_mpi_job_missing_ranks(const struct wp_mpi_job *job)
{
	GString *list = g_string_new(NULL);
	uint32_t next = 0;

	g_array_sort(job->ranks, compare_ranks);
	for (guint i = 0; i <= job->ranks->len; i++) {
		uint32_t rank = i < job->ranks->len ? g_array_index(job->ranks, guint32, i) : job->size;

		if (rank > next)
			g_string_append_printf(list, "%s%u", list->len ? "," : "", next);
		if (rank > next + 1)
			g_string_append_printf(list, "-%u", rank - 1);
		next = rank + 1;
	}
	return g_string_free(list, FALSE);
}

static void map_by_job(const struct wp_mpi_job *job)
{
	const struct wp_host_clocks *first = host_at(job, 0)->clocks;

	for (guint i = 0; first->init && i < job->hosts->len; i++) {
		struct wp_host_clocks *own = host_at(job, i)->clocks;

		if (own->init)
			wp_clock_map_add(own->maps[WP_ALIGN_JOB], own->init, first->init);
		if (own->init && own->finalize && first->finalize)
			wp_clock_map_add(own->maps[WP_ALIGN_JOB], own->finalize, first->finalize);
	}
}

static const struct wp_host *first_without(const struct wp_mpi_job *job,
                                           enum wp_alignment alignment)
{
	for (guint i = 0; alignment != WP_ALIGN_NONE && i < job->hosts->len; i++)
		if (!host_at(job, i)->clocks->maps[alignment]->len)
			return host_at(job, i);
	return NULL;
}

static double start_spread(const struct wp_mpi_job *job, enum wp_alignment alignment)
{
	uint64_t earliest = UINT64_MAX, latest = 0;

	if (first_without(job, WP_ALIGN_JOB))
		return NAN;
	for (guint i = 0; i < job->hosts->len; i++) {
		const struct wp_host_clocks *own = host_at(job, i)->clocks;
		uint64_t time = wp_clock_map_apply(own->maps[alignment], own->init);

		earliest = MIN(earliest, time);
		latest = MAX(latest, time);
	}
	return (double)(latest - earliest);
}

static enum wp_alignment best_alignment(const struct wp_mpi_job *job)
{
	if (job->hosts->len == 1)
		return WP_ALIGN_NONE;
	if (!first_without(job, WP_ALIGN_PMPI))
		return WP_ALIGN_PMPI;
	if (!first_without(job, WP_ALIGN_TIME_OF_DAY) &&
	    !(start_spread(job, WP_ALIGN_TIME_OF_DAY) > MAX_START_SPREAD_NS))
		return WP_ALIGN_TIME_OF_DAY;
	return first_without(job, WP_ALIGN_JOB) ? WP_ALIGN_NONE : WP_ALIGN_JOB;
}

static void measure_clocks(struct wp_mpi_job *job)
{
	int64_t first_shift = 0;
	double first_rate = 1;

	for (guint i = 0; i < job->hosts->len; i++) {
		struct wp_host *host = host_at(job, i);
		const struct wp_host_clocks *own = host->clocks;
		uint64_t start = wp_clock_map_apply(own->maps[job->alignment], own->start);
		uint64_t end = wp_clock_map_apply(own->maps[job->alignment], own->end);
		double rate = (double)(own->end - own->start) / (double)MAX(end - start, 1);

		if (i == 0) {
			first_shift = (int64_t)(start - own->start);
			first_rate = rate;
		}
		host->offset_ns = (double)((int64_t)(start - own->start) - first_shift);
		host->drift = rate / first_rate - 1;
	}
	job->start_spread_ns = start_spread(job, job->alignment);
}

static void note_doubts(struct wp_mpi_job *job)
{
	static const char *const doubts[] = {
		[WP_ALIGN_TIME_OF_DAY] = "The hosts were aligned by their time of day: waits across hosts "
								 "are only as exact as NTP keeps that.",
		[WP_ALIGN_JOB] = "The hosts were aligned by the ends of MPI_Init and MPI_Finalize: waits "
						 "across hosts may be off by milliseconds.",
		[WP_ALIGN_NONE] =
			"The hosts' clocks were not aligned: nothing that crosses hosts can be trusted.",
	};
	g_autofree char *missing = wp_mpi_job_missing_ranks(job);

	if (*missing)
		NOTE(job,
		     "Of the job's %u ranks, these have no recording: %s. Waits for them may be blamed on "
		     "others.",
		     job->size, missing);
	if (job->hosts->len > 1 && doubts[job->alignment])
		NOTE(job, "%s", doubts[job->alignment]);
}

bool wp_mpi_job_align(struct wp_mpi_job *job, enum wp_alignment alignment, GError **error)
{
	static const char *const needs[WP_ALIGN_NONE + 1] = {
		[WP_ALIGN_PMPI] = "was not made with the PMPI library",
		[WP_ALIGN_TIME_OF_DAY] = "has no reading of the time of day",
		[WP_ALIGN_JOB] = "shows no call of MPI_Init",
	};

	if (!job->hosts->len)
		return FAIL(error, "there is no recording to merge\nName the directory that was given to "
		                   "'record -o', or its *.data files.");
	g_array_sort(job->ranks, compare_ranks);
	for (guint i = 1; i < job->ranks->len; i++)
		if (g_array_index(job->ranks, guint32, i) == g_array_index(job->ranks, guint32, i - 1))
			return FAIL(error,
			            "two of the recordings have rank %u, so they are not of one job; name only "
			            "those of one",
			            g_array_index(job->ranks, guint32, i));
	map_by_job(job);
	job->alignment = alignment == WP_ALIGN_AUTO ? best_alignment(job) : alignment;
	const struct wp_host *lacking = first_without(job, job->alignment);
	if (lacking)
		return FAIL(error, "%s %s; choose another --align", lacking->file, needs[job->alignment]);
	measure_clocks(job);
	note_doubts(job);
	return true;
}

bool wp_mpi_job_write(const struct wp_mpi_job *job, struct wp_writer *writer, GError **error)
{
	g_autofree struct wp_ingredient *ingredients = g_new(struct wp_ingredient, job->hosts->len);

	for (guint i = 0; i < job->hosts->len; i++) {
		const struct wp_host_clocks *own = host_at(job, i)->clocks;

		ingredients[i] = (struct wp_ingredient){own->recording, own->maps[job->alignment]};
	}
	for (guint i = 0; i < job->notes->len; i++) {
		g_autofree char *key = g_strdup_printf(WP_PROP_MERGE_NOTE "%u", i);

		wp_writer_property(writer, key, job->notes->pdata[i]);
	}
	return wp_combine(ingredients, job->hosts->len, writer, error);
}
