/* pprof's profile format: a gzipped protocol buffer.
 *
 * Concatenated messages read as one, with their repeated fields joined. So each sample, location
 * and string is packed as a profile of its own when it is first needed, and none is kept.
 */
#include <pprof.pb-c.h>

#include "analysis/explore/cube.h"
#include "analysis/profile/select.h"
#include "base/keys.h"
#include "views/export/deflate.h"
#include "views/export/export.h"

/* pprof holds every sample in memory. */
#define MOST_LABELLED_SAMPLES 1000000

struct writer {
	ProtobufCBuffer buffer; /* first, for append() to find the rest */
	struct wp_deflate *gzip;
	const struct wp_export *export;
	GHashTable *strings;   /* text to index */
	GHashTable *mappings;  /* a path's string index to id */
	GHashTable *functions; /* (function, file's string index) to id */
	GHashTable *locations; /* (function's id, line) to id */
	uint32_t *location_of; /* by node; 0 until it is written */
	double carries[WP_WEIGHT_COUNT];
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	wp_deflate_write(((struct writer *)buffer)->gzip, data, size);
}

/* PUT(writer, samples, &sample) writes one element of a repeated field. */
#define PUT(writer, field, element)                                   \
	do {                                                              \
		Wp__Pprof__Profile part = WP__PPROF__PROFILE__INIT;           \
		part.n_##field = 1;                                           \
		part.field = (typeof(element)[]){element};                    \
		wp__pprof__profile__pack_to_buffer(&part, &(writer)->buffer); \
	} while (0)

static int64_t string_index(struct writer *writer, const char *raw)
{
	void *index;
	if (g_hash_table_lookup_extended(writer->strings, raw, NULL, &index))
		return GPOINTER_TO_UINT(index);
	guint next = g_hash_table_size(writer->strings);
	g_hash_table_insert(writer->strings, g_strdup(raw), GUINT_TO_POINTER(next));
	g_autofree char *text = g_utf8_make_valid(raw, -1);
	PUT(writer, strings, text);
	return next;
}

/* Finds the id of a pair, from 1. Returns whether the pair is new. */
static bool intern(GHashTable *table, uint32_t first, uint32_t second, uint64_t *id)
{
	*id = GPOINTER_TO_UINT(g_hash_table_lookup(table, wp_pair(first, second)));
	if (*id)
		return false;
	*id = g_hash_table_size(table) + 1;
	return g_hash_table_insert(table, wp_pair(first, second), GUINT_TO_POINTER(*id));
}

static uint64_t mapping_id(struct writer *writer, const char *path)
{
	Wp__Pprof__Mapping mapping = WP__PPROF__MAPPING__INIT;
	mapping.path = string_index(writer, path);
	/* These keep pprof from looking for the binary. */
	mapping.has_functions = mapping.has_files = mapping.has_lines = true;
	mapping.has_inlined_frames = true;
	if (intern(writer->mappings, mapping.path, 0, &mapping.id))
		PUT(writer, mappings, &mapping);
	return mapping.id;
}

/* pprof keeps the file with the function, not with the line. */
static uint64_t function_id(struct writer *writer, const struct wp_node *node)
{
	const struct wp_call_function *source = &writer->export->run->calls.functions[node->function];
	Wp__Pprof__Function function = WP__PPROF__FUNCTION__INIT;
	function.name = string_index(writer, source->name);
	function.file = string_index(writer, *node->file ? node->file : source->file);
	function.first_line = source->line;
	if (intern(writer->functions, node->function, function.file, &function.id))
		PUT(writer, functions, &function);
	return function.id;
}

static uint64_t location_id(struct writer *writer, uint32_t index)
{
	if (writer->location_of[index])
		return writer->location_of[index];
	const struct wp_calls *calls = &writer->export->run->calls;
	Wp__Pprof__Line line = WP__PPROF__LINE__INIT;
	line.function = function_id(writer, &calls->nodes[index]);
	line.line = calls->nodes[index].line;
	Wp__Pprof__Location location = WP__PPROF__LOCATION__INIT;
	location.mapping = mapping_id(writer, wp_calls_function(calls, index)->module_path);
	location.n_lines = 1;
	location.lines = (Wp__Pprof__Line *[]){&line};
	if (intern(writer->locations, line.function, line.line, &location.id))
		PUT(writer, locations, &location);
	return writer->location_of[index] = location.id;
}

static Wp__Pprof__Label make_label(struct writer *writer, const char *key, char *owned_text)
{
	Wp__Pprof__Label label = WP__PPROF__LABEL__INIT;
	label.key = string_index(writer, key);
	label.text = string_index(writer, owned_text);
	g_free(owned_text);
	return label;
}

static void put_sample(struct writer *writer, const struct wp_cell *cell)
{
	const struct wp_run *run = writer->export->run;
	int64_t values[WP_WEIGHT_COUNT];
	for (int weight = 0; weight < WP_WEIGHT_COUNT; weight++)
		values[weight] =
			wp_round_carrying(wp_cost_of(&cell->cost, weight), &writer->carries[weight]);

	g_autofree uint64_t *stack = g_new(uint64_t, run->calls.nodes[cell->stack].depth + 1);
	Wp__Pprof__Sample sample = WP__PPROF__SAMPLE__INIT;
	for (uint32_t node = cell->stack; node || !sample.n_locations;
	     node = wp_export_caller(writer->export, node))
		stack[sample.n_locations++] = location_id(writer, node);

	Wp__Pprof__Label thread =
		make_label(writer, "thread", wp_export_thread_label(run, cell->thread));
	Wp__Pprof__Label process =
		make_label(writer, "process", wp_export_process_label(run, cell->thread));
	sample.locations = stack;
	sample.n_values = WP_WEIGHT_COUNT;
	sample.values = values;
	sample.n_labels = cell->thread ? 2 : 0;
	sample.labels = (Wp__Pprof__Label *[]){&thread, &process};
	PUT(writer, samples, &sample);
}

static void put_comment(struct writer *writer, const char *text)
{
	int64_t index = string_index(writer, text);
	PUT(writer, comments, index);
}

static void put_head(struct writer *writer)
{
	static const char *const names[WP_WEIGHT_COUNT] = {"wall", "path", "cpu", "off_cpu"};
	const struct wp_export *export = writer->export;
	const struct wp_run *run = export->run;
	string_index(writer, "");
	for (int weight = 0; weight < WP_WEIGHT_COUNT; weight++) {
		Wp__Pprof__Measure measure = WP__PPROF__MEASURE__INIT;
		measure.name = string_index(writer, names[weight]);
		measure.unit = string_index(writer, "nanoseconds");
		PUT(writer, measures, &measure);
	}

	/* pprof takes the first mapping for the program. */
	if (run->tables->n_commands > 1)
		mapping_id(writer, run->tables->strings[run->tables->commands[1].path]);
	g_auto(GStrv) caveats = wp_run_caveats(run);
	for (char **caveat = caveats; *caveat; caveat++)
		put_comment(writer, *caveat);
	if (export->selection) {
		g_autofree char *filters = g_strconcat("Filters: ", export->selection, NULL);
		put_comment(writer, filters);
	}

	Wp__Pprof__Profile head = WP__PPROF__PROFILE__INIT;
	struct wp_interval range = wp_select_range(run, export->filter);
	head.duration_ns = range.end - range.start;
	head.default_measure = string_index(writer, names[export->weight]);
	g_autoptr(GDateTime) time = wp_export_started(run);
	if (time &&
	    (__builtin_mul_overflow(g_date_time_to_unix(time), 1000000000, &head.start_unix_ns) ||
	     __builtin_add_overflow(head.start_unix_ns, range.start, &head.start_unix_ns)))
		head.start_unix_ns = 0;
	wp__pprof__profile__pack_to_buffer(&head, &writer->buffer);
}

bool wp_export_pprof(const struct wp_export *export, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) mappings = wp_pair_table_new();
	g_autoptr(GHashTable) functions = wp_pair_table_new();
	g_autoptr(GHashTable) locations = wp_pair_table_new();
	g_autofree uint32_t *location_of = g_new0(uint32_t, export->run->calls.n_nodes);
	struct writer writer = {
		.buffer = {append},
		.gzip = wp_deflate_new(),
		.export = export,
		.strings = strings,
		.mappings = mappings,
		.functions = functions,
		.locations = locations,
		.location_of = location_of,
	};
	put_head(&writer);

	g_autoptr(WpCube) cube = wp_cube_new(export->run, export->path, export->filter, NULL,
	                                     (struct wp_cube_limits){1, MOST_LABELLED_SAMPLES});
	if (!cube->by_thread) {
		g_ptr_array_add(export->merged,
		                g_strdup("The profile has too many stacks to label each with its "
		                         "thread and process. Export with --thread or --process for one."));
		put_comment(&writer, export->merged->pdata[export->merged->len - 1]);
	}
	for (guint i = 0; i < cube->cells->len; i++) {
		if (i % 4096 == 0)
			export->progress("Writing samples", (double)i / cube->cells->len, export->context);
		put_sample(&writer, &g_array_index(cube->cells, struct wp_cell, i));
	}
	g_autoptr(GByteArray) bytes = wp_deflate_finish(writer.gzip);
	fwrite(bytes->data, 1, bytes->len, out);
	return true;
}
