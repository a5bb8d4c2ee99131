#include "collector/sources/import/import.h"

#include <elf.h>

#include "collector/sources/import/describe.h"
#include "collector/sources/perf/tracker.h"
#include "symbols/unwind/rule.h"

#define PERF_MAGIC "PERFILE2"
#define SWAPPED_PERF_MAGIC "2ELIFREP"
#define TRACE_MAGIC "\x17\x08\x44tracing"
#define MAX_BACKLOG (16 << 20)

struct input {
	int fd;
	struct wp_cursor bytes;
};

struct feeder {
	const struct wp_origin *origin;
	const struct wp_file_scan *scan;
	const uint32_t *counters;
	struct wp_pipeline *pipeline;
	uint64_t n_facts;
};

static bool starts_with(struct wp_cursor bytes, const char *magic)
{
	return bytes.left >= strlen(magic) && memcmp(bytes.at, magic, strlen(magic)) == 0;
}

static bool recognise(const struct input *input, GError **error)
{
	if (starts_with(input->bytes, PERF_MAGIC))
		return true;
	if (starts_with(input->bytes, TRACE_MAGIC))
		return wp_trace_file_try(input->fd, error);
	if (starts_with(input->bytes, WP_FORMAT_MAGIC))
		return wp_origin_reject(error, "it is a wallprof recording already; read it with -i");
	if (starts_with(input->bytes, SWAPPED_PERF_MAGIC))
		return wp_origin_reject(error, "it is from a big-endian machine, which is not supported");
	return wp_origin_reject(error,
	                        "it is %s; import reads what 'perf record' and 'trace-cmd "
	                        "record' write",
	                        input->bytes.left ? "neither a perf.data nor a trace.dat" : "empty");
}

/* A file that was cut has lost the name of its machine, which is most likely this one's. */
static bool read_input(const struct input *input, struct wp_origin *origin, wp_fact_visitor *visit,
                       void *context, GError **error)
{
	if (!starts_with(input->bytes, PERF_MAGIC))
		return wp_trace_file_read(input->fd, origin, visit, context, error);
	origin->machine = WP_OWN_MACHINE;
	return wp_perf_file_read(input->bytes, origin, visit, context, error);
}

static bool is_of_use(const struct feeder *feeder, const struct wp_fact *fact)
{
	const struct wp_file_scan *scan = feeder->scan;

	switch (fact->kind) {
	case WP_FACT_WAKE:
		return wp_import_has_switches(scan) && !(fact->late && scan->early_wakes);
	case WP_FACT_CALL:
	case WP_FACT_RETURN: /* only this architecture's numbers are known */
		return scan->returns && feeder->origin->machine == WP_OWN_MACHINE;
	case WP_FACT_SAMPLE:
		return fact->time && fact->counter < feeder->origin->events->len;
	default:
		return true;
	}
}

static void send(const struct feeder *feeder, struct wp_fact fact)
{
	struct wp_mapping mapping;

	if (fact.kind == WP_FACT_SAMPLE)
		fact.counter = feeder->counters[fact.counter];
	if (fact.mapping && !fact.mapping->build_id_size) {
		const struct wp_build_id *id =
			g_hash_table_lookup(feeder->origin->build_ids, fact.mapping->path);

		mapping = *fact.mapping;
		mapping.build_id_size = id ? id->size : 0;
		if (id)
			memcpy(mapping.build_id, id->bytes, sizeof(id->bytes));
		fact.mapping = &mapping;
	}
	if (fact.kind == WP_FACT_LOST)
		wp_fact_send_loss(feeder->pipeline,
		                  wp_import_has_switches(feeder->scan) ? WP_LOSS_SCHEDULER
		                                                       : WP_LOSS_SAMPLES,
		                  fact.value, fact.since, fact.time);
	else
		wp_fact_send(&fact, feeder->pipeline);
}

static void feed(void *context, struct wp_fact *fact)
{
	struct feeder *feeder = context;
	const GArray *horizons = feeder->scan->earliest;
	uint64_t block = feeder->n_facts / WP_SCAN_BLOCK;

	if (feeder->n_facts++ % WP_SCAN_BLOCK == 0 && block && block < horizons->len) {
		while (wp_pipeline_backlog(feeder->pipeline) > MAX_BACKLOG)
			g_usleep(1000);
		wp_pipeline_advance(feeder->pipeline, g_array_index(horizons, uint64_t, block));
	}
	if (!is_of_use(feeder, fact))
		return;
	wp_file_hindsight_apply(feeder->scan->hindsight, fact);
	fact->kernel_tid = fact->tid; /* or the tracker would renumber it again */
	send(feeder, *fact);
}

/* Makes each block's time the earliest from there to the end of the file. */
static void find_horizons(GArray *earliest)
{
	uint64_t *times = (uint64_t *)earliest->data;

	for (size_t i = earliest->len; i-- > 1;)
		times[i - 1] = MIN(times[i - 1], times[i]);
}

static void introduce_existing(const struct feeder *feeder, GHashTable *chosen)
{
	g_autoptr(GPtrArray) existing = wp_file_scan_existing(feeder->scan, chosen);

	for (size_t i = 0; i < existing->len; i++) {
		const struct wp_file_thread *thread = existing->pdata[i];
		struct wp_fact fact = {
			.kind = WP_FACT_PRESENT,
			.pid = thread->pid,
			.tid = thread->tid,
			.detail = wp_import_has_switches(feeder->scan) ? thread->first_state : WP_OFF_COUNT,
		};

		memcpy(fact.name, thread->name, sizeof(fact.name));
		wp_fact_send(&fact, feeder->pipeline);
	}
}

static bool convert(const struct input *input, struct feeder *feeder, GHashTable *chosen,
                    struct wp_writer *writer, struct wp_import_result *result, GError **error)
{
	struct wp_stacks_options stacks_options = {
		.offline = true,
		.same_kernel = wp_import_is_of_this_kernel(feeder->origin, feeder->scan),
		.machine = feeder->origin->machine,
	};
	struct wp_tracker_options tracker_options = {
		.sees_deaths = wp_import_sees_deaths(feeder->scan),
		.misses_arrivals = wp_import_misses_arrivals(feeder->scan),
		.follows_all = !g_hash_table_size(chosen),
		.roots = chosen,
	};
	g_autoptr(WpStacks) stacks = wp_stacks_new(writer, &stacks_options);
	struct wp_translator *translator = wp_translator_new(writer, stacks, NULL);
	g_auto(WpOrigin) again;

	feeder->pipeline = wp_pipeline_new(translator);

	struct wp_tracker *tracker = wp_tracker_new(feeder->pipeline, &tracker_options);

	wp_origin_init(&again);
	introduce_existing(feeder, chosen);

	bool read = read_input(input, &again, feed, feeder, error);

	wp_pipeline_finish(feeder->pipeline);
	if (feeder->origin->lost_samples)
		wp_translator_take(translator,
		                   &(struct wp_raw_event){.type = WP_EV_LOST,
		                                          .detail = WP_LOSS_SAMPLES,
		                                          .value = feeder->origin->lost_samples});
	wp_translator_finish(translator, 0, 0, &result->statistics); /* at the last event */
	wp_stacks_finish(stacks);
	wp_tracker_free(tracker);
	wp_translator_free(translator);
	if (read && result->statistics.wall_ns > WP_MAX_WALL)
		return wp_origin_reject(error, "it spans more than the limit of 13 days, or is damaged");
	if (read && !result->statistics.threads)
		return wp_origin_reject(error,
		                        "the processes that were chosen do nothing in it; try --all");
	return read;
}

static bool check_contents(const struct wp_origin *origin, const struct wp_file_scan *scan,
                           GError **error)
{
	if (origin->foreign_clock)
		return wp_origin_reject(error,
		                        "its clock, %s, does not count nanoseconds.\nRecord with "
		                        "'trace-cmd record -C mono'",
		                        origin->foreign_clock);
	if (scan->n_samples || wp_import_has_switches(scan))
		return true;
	return wp_origin_reject(error, "it %s neither samples nor switches.\nRecord with '%s'",
	                        origin->truncated ? "was cut short, and what is left has" : "has",
	                        origin->from_perf ? "perf record --switch-events --call-graph dwarf"
	                                          : "trace-cmd record -e sched -e task:task_newtask");
}

static bool scan_input(const struct input *input, struct wp_origin *origin,
                       struct wp_file_scan *scan, GError **error)
{
	const struct wp_import_options *options = scan->options;
	struct wp_file_hindsight *hindsight = scan->hindsight;

	if (!read_input(input, origin, wp_file_scan_take, scan, error))
		return false;
	if (!wp_file_scan_conclude(scan))
		return true;
	wp_file_scan_clear(scan);
	wp_origin_clear(origin);
	wp_origin_init(origin);
	wp_file_scan_init(scan, options, origin, hindsight);
	return read_input(input, origin, wp_file_scan_take, scan, error);
}

bool wp_import(int fd, const struct wp_import_options *options, struct wp_writer *writer,
               struct wp_import_result *result, GError **error)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, error);
	g_auto(WpFileHindsight) hindsight = {0};
	g_auto(WpFileScan) scan;
	g_auto(WpOrigin) origin;

	*result = (struct wp_import_result){0};
	wp_file_scan_init(&scan, options, &origin, &hindsight);
	wp_origin_init(&origin);
	if (!file)
		return false;

	struct input input = {fd,
	                      {(const uint8_t *)g_mapped_file_get_contents(file),
	                       .left = g_mapped_file_get_length(file)}};

	if (!recognise(&input, error) || !scan_input(&input, &origin, &scan, error) ||
	    !check_contents(&origin, &scan, error))
		return false;
	scan.whole_machine |= origin.whole_machine;
	find_horizons(scan.earliest);

	g_autoptr(GHashTable) chosen = wp_file_scan_choose(&scan, error);

	if (!chosen)
		return false;

	g_autofree uint32_t *counters = wp_import_describe(&origin, &scan, writer);
	struct feeder feeder = {&origin, &scan, .counters = counters};

	if (!convert(&input, &feeder, chosen, writer, result, error))
		return false;
	result->samples_in_file = scan.n_samples;
	if (scan.whole_machine && !options->all && !g_hash_table_size(chosen))
		result->busiest = wp_file_scan_busiest(&scan);
	return true;
}
