/* The Chrome trace format, for Perfetto and chrome://tracing.
 *
 * The file must stay under a size. A few short windows of the run tell at what grain it fits. The
 * trace is then made in one pass, in memory. Only if the windows missed a busy stretch does that
 * pass reach the limit, and start again at a coarser grain.
 */
#include <math.h>
#include <stdlib.h>

#include "base/keys.h"
#include "base/search.h"
#include "views/export/chrome_track.h"
#include "views/format/json.h"
#include "views/format/term.h"

/* The share of the size limit that the estimate may fill. The rest covers its error. */
#define AIM 0.8
/* The estimate writes so many windows, which together are one part in SAMPLED_PART of the run. */
#define WINDOWS 8
#define SAMPLED_PART 8

static bool *find_kernel_functions(const struct wp_run *run)
{
	const struct wp_tables *tables = run->tables;
	g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
	for (uint32_t i = 1; i < tables->n_modules; i++)
		if (tables->modules[i].kind == WP_MODULE_KERNEL)
			g_hash_table_add(paths, (void *)tables->strings[tables->modules[i].path]);
	bool *in_kernel = g_new(bool, run->calls.n_functions);
	for (uint32_t i = 0; i < run->calls.n_functions; i++)
		in_kernel[i] = g_hash_table_contains(paths, run->calls.functions[i].module_path);
	return in_kernel;
}

static void put_name(struct wp_trace *trace, struct wp_track_id id, const char *kind,
                     const char *name)
{
	char *quoted = wp_trace_quote(name);
	wp_trace_event(trace, 'M', id, "\"name\":\"%s_name\",\"args\":{\"name\":%s}", kind, quoted);
	free(quoted);
}

static void put_level(uint64_t start, G_GNUC_UNUSED uint64_t end, double level, void *context)
{
	struct wp_trace *trace = context;
	uint64_t thousandths = llround(level * 1000);
	if (trace->bytes <= trace->export->max_bytes)
		wp_trace_event(trace, 'C', trace->ids[0],
		               "\"ts\":" WP_US_FORMAT
		               ",\"name\":\"Parallelism\",\"args\":{\"threads\":" WP_US_FORMAT "}",
		               WP_US(start), WP_US(thousandths));
}

static void put_marks(struct wp_trace *trace)
{
	const struct wp_run *run = trace->export->run;
	for (uint32_t i = 0; i < run->n_marks; i++) {
		const struct wp_change *mark = &run->marks[i];
		if (mark->time < wp_sketch_start(trace->sketch) ||
		    mark->time > wp_sketch_end(trace->sketch))
			continue;
		char *name = wp_trace_quote(run->tables->strings[mark->id]);
		wp_trace_event(trace, 'i', trace->ids[0],
		               "\"ts\":" WP_US_FORMAT ",\"s\":\"g\",\"cat\":\"mark\",\"name\":%s",
		               WP_US(mark->time), name);
		free(name);
	}
}

static void name_overview(struct wp_trace *trace)
{
	put_name(trace, trace->ids[0], "process", "Critical path");
	put_name(trace, trace->ids[0], "thread", "Critical path");
	wp_trace_event(trace, 'M', trace->ids[0],
	               "\"name\":\"process_sort_index\",\"args\":{\"sort_index\":-1}");
}

static void put_overview(struct wp_trace *trace)
{
	wp_trace_track(trace, 0);
	wp_sketch_levels(trace->sketch, trace->grain, put_level, trace);
	put_level(wp_sketch_end(trace->sketch), 0, 0, trace);
}

/* `named` tells by process whether it has its name already. */
static void name_track(struct wp_trace *trace, uint32_t index, bool *named)
{
	const struct wp_thread *thread = &trace->export->run->threads[index];
	if (!named[thread->process]) {
		g_autofree char *label = wp_export_process_label(trace->export->run, index);
		put_name(trace, trace->ids[index], "process", label);
		named[thread->process] = true;
	}
	put_name(trace, trace->ids[index], "thread", thread->name);
}

static void name_lanes(struct wp_trace *trace)
{
	if (trace->lanes)
		put_name(trace, wp_lane_id(0), "process", "Threads, taking turns on lanes");
	for (uint32_t lane = 0; lane < trace->lanes; lane++)
		put_name(trace, wp_lane_id(lane), "thread", "lane");
}

/* On a lane, one slice around all the slices of a thread says which thread that is. */
static void put_lane_owner(struct wp_trace *trace, uint32_t index)
{
	const struct wp_run *run = trace->export->run;
	const struct wp_thread *thread = &run->threads[index];
	g_autofree char *process = wp_export_process_label(run, index);
	g_autofree char *label = wp_export_thread_label(run, index);
	g_autofree char *name = g_strdup_printf("%s (%s)", process, label);
	wp_trace_slice(trace, trace->ids[index], "thread", name,
	               MAX(thread->start, wp_sketch_start(trace->sketch)),
	               MIN(thread->end, wp_sketch_end(trace->sketch)));
}

static void report_progress(const struct wp_trace *trace, double done)
{
	trace->export->progress(trace->is_sample ? "Sizing the trace" : "Writing the trace",
	                        trace->is_sample ? -1 : done, trace->export->context);
}

static void put_threads(struct wp_trace *trace)
{
	const struct wp_export *export = trace->export;
	const struct wp_run *run = export->run;
	g_autofree bool *named = g_new0(bool, run->tables->n_processes);
	for (uint32_t i = 1; i < run->n_threads && trace->bytes <= export->max_bytes; i++) {
		const struct wp_thread *thread = &run->threads[i];
		if (!wp_sketch_has_thread(trace->sketch, i))
			continue;
		report_progress(trace, (double)i / run->n_threads);
		if (trace->lanes)
			put_lane_owner(trace, i);
		else if (!trace->is_sample)
			name_track(trace, i, named);
		wp_trace_track(trace, i);
		struct wp_arrow fork = {thread->start, thread->creator, i, WP_LINK_FORK};
		if (thread->creator && thread->end - thread->start >= trace->grain)
			wp_arrows_add(&trace->arrows, fork);
	}
}

static int compare_arrows(const void *left, const void *right)
{
	const struct wp_arrow *a = left, *b = right;
	return WP_COMPARE(a->from, b->from) ?: WP_COMPARE(a->time, b->time);
}

/* An arrow joins two slices, and is drawn from the end of the first. So it leaves from a slice of
 * its own, the waker's last nanosecond before the wake-up, which nests in whatever is there. */
static void put_arrows(struct wp_trace *trace)
{
	if (trace->arrows.n)
		qsort(trace->arrows.at, trace->arrows.n, sizeof(struct wp_arrow), compare_arrows);
	const struct wp_arrow *last = NULL;
	for (guint i = 0; i < trace->arrows.n && trace->bytes <= trace->export->max_bytes; i++) {
		const struct wp_arrow *arrow = &trace->arrows.at[i];
		if (!arrow->time || !wp_sketch_shows(trace->sketch, arrow->from, arrow->time - 1) ||
		    !wp_sketch_shows(trace->sketch, arrow->to, arrow->time))
			continue;
		const char *name = arrow->link == WP_LINK_FORK       ? "fork"
		                   : arrow->link == WP_LINK_INFERRED ? "inferred wake-up"
		                                                     : "wake-up";
		struct wp_track_id from = trace->ids[arrow->from], to = trace->ids[arrow->to];
#define EDGE "\"ts\":" WP_US_FORMAT ",\"cat\":\"edge\",\"name\":\"%s\","
		if (!last || compare_arrows(last, arrow))
			wp_trace_event(trace, 'X', from, EDGE "\"dur\":0.001", WP_US(arrow->time - 1), name);
		wp_trace_event(trace, 's', from, EDGE "\"id\":%u", WP_US(arrow->time - 1), name, i + 1);
		wp_trace_event(trace, 'f', to, EDGE "\"id\":%u,\"bp\":\"e\"", WP_US(arrow->time), name,
		               i + 1);
		last = arrow;
	}
}

#define LANES_NOTE "The threads are too many for a track each, so they take turns on lanes."

/* NULL if the trace has every detail. */
static char *describe_merging(const struct wp_trace *trace)
{
	if (!trace->grain)
		return NULL;
	return g_strdup_printf("To stay under %s, %s spans shorter than %s are merged, and frames and "
	                       "arrows of less than that are left out. Export a shorter time range to "
	                       "see them.",
	                       wp_size(trace->export->max_bytes).text,
	                       wp_count(trace->merged_spans).text, wp_duration(trace->grain).text);
}

static void put_text(struct wp_trace *trace, const char *text)
{
	trace->bytes += strlen(text);
	fputs(text, trace->out);
}

/* Each note is a slice across the whole trace, where it is seen, and stands in the metadata. */
static void put_notes(struct wp_trace *trace)
{
	const struct wp_export *export = trace->export;
	g_auto(GStrv) caveats = wp_run_caveats(export->run);
	g_autofree char *merging = describe_merging(trace);
	json_t *notes = wp_json_texts(caveats);
	if (trace->lanes)
		json_array_append_new(notes, json_string(LANES_NOTE));
	if (merging)
		json_array_append_new(notes, json_string(merging));
	for (size_t i = 0; i < json_array_size(notes); i++) {
		struct wp_track_id id = {WP_PATH_TRACK, WP_NOTES_TRACK};
		if (!i)
			put_name(trace, id, "thread", "Notes");
		wp_trace_slice(trace, id, "note", json_string_value(json_array_get(notes, i)),
		               wp_sketch_start(trace->sketch), wp_sketch_end(trace->sketch));
	}

	g_autofree char *title = wp_export_title(export->run);
	json_auto_t *about =
		json_pack("{so sI so sI sI so}", "command", wp_json_text(title), "wall_ns",
	              (json_int_t) export->run->wall, "filters", wp_json_text(export->selection),
	              "merged_below_ns", (json_int_t)trace->grain, "merged_spans",
	              (json_int_t)trace->merged_spans, "notes", notes);
	char *text = json_dumps(about, JSON_COMPACT | JSON_ENSURE_ASCII);
	put_text(trace, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":");
	put_text(trace, text);
	put_text(trace, "}\n");
	free(text);
}

static void start_over(struct wp_trace *trace)
{
	trace->bytes = trace->events = trace->merged_spans = 0;
	trace->arrows.n = 0;
	rewind(trace->out);
}

static void put_trace(struct wp_trace *trace)
{
	start_over(trace);
	report_progress(trace, 0);
	put_text(trace, "{\"traceEvents\":[");
	name_overview(trace);
	put_overview(trace);
	put_marks(trace);
	name_lanes(trace);
	put_threads(trace);
	put_arrows(trace);
	put_notes(trace);
}

/* Whether windows of the run, spread evenly over it, say that the trace fits at `grain`. */
static bool seems_to_fit(const struct wp_trace *trace, uint64_t grain)
{
	uint64_t start = wp_sketch_start(trace->sketch);
	uint64_t step = (wp_sketch_end(trace->sketch) - start) / WINDOWS;
	struct wp_filter window =
		trace->export->filter ? *trace->export->filter : (struct wp_filter){0};
	struct wp_export export = *trace->export;
	struct wp_trace sample = *trace;
	export.max_bytes = (uint64_t)(AIM * (double)export.max_bytes) / SAMPLED_PART;
	sample.export = &export;
	sample.grain = grain;
	sample.is_sample = true;
	sample.arrows = (struct wp_arrows){0};
	start_over(&sample);
	for (unsigned i = 0; i < WINDOWS && sample.bytes <= export.max_bytes; i++) {
		window.from = start + i * step + step / 2;
		window.to = window.from + step / SAMPLED_PART + 1;
		g_autoptr(WpSketch) sketch = wp_sketch_new(export.run, export.path, &window);
		sample.sketch = sketch;
		put_overview(&sample);
		put_threads(&sample);
		put_arrows(&sample);
		wp_arrows_clear(&sample.arrows);
	}
	return sample.bytes <= export.max_bytes;
}

static uint64_t estimate_grain(const struct wp_trace *trace)
{
	g_auto(wp_times) grains = {0};
	uint64_t length = wp_sketch_end(trace->sketch) - wp_sketch_start(trace->sketch);
	if (seems_to_fit(trace, 0))
		return 0;
	for (uint64_t grain = 1; !grains.n || grain <= length; grain = wp_grain_next(grain))
		wp_times_add(&grains, grain);
	return grains.at[WP_COUNT_BEFORE(i, grains.n - 1, !seems_to_fit(trace, grains.at[i]))];
}

/* Leaves the trace in the first `bytes` of its stream. Returns false if it fits at no grain. */
static bool put_trace_that_fits(struct wp_trace *trace)
{
	uint64_t length = wp_sketch_end(trace->sketch) - wp_sketch_start(trace->sketch);
	trace->grain = estimate_grain(trace);
	for (put_trace(trace); trace->bytes > trace->export->max_bytes; put_trace(trace)) {
		if (trace->grain > length)
			return false;
		trace->grain =
			MAX(wp_grain_next(trace->grain), wp_sketch_grain_for(trace->sketch, trace->events / 2));
	}
	return true;
}

static void free_texts(char **texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(texts[i]);
	g_free(texts);
}

static bool write_trace(struct wp_trace *trace, FILE *out, GError **error)
{
	const struct wp_export *export = trace->export;
	g_autofree char *text = NULL;
	size_t size;
	trace->out = open_memstream(&text, &size);
	bool fits = trace->out && put_trace_that_fits(trace);
	if (!trace->out || (ferror(trace->out) | fclose(trace->out))) {
		g_set_error(error, WP_EXPORT_ERROR, 0,
		            "there is not enough memory for a trace of %s\nLower --max-size.",
		            wp_size(export->max_bytes).text);
		return false;
	}
	if (!fits)
		return wp_export_too_large(export, error);
	fwrite(text, 1, trace->bytes, out);
	if (trace->lanes)
		g_ptr_array_add(export->merged, g_strdup(LANES_NOTE));
	if (trace->grain)
		g_ptr_array_add(export->merged, describe_merging(trace));
	return true;
}

bool wp_export_chrome(const struct wp_export *export, FILE *out, GError **error)
{
	const struct wp_run *run = export->run;
	g_autoptr(WpSketch) sketch = wp_sketch_new(run, export->path, export->filter);
	uint32_t lanes;
	g_autofree struct wp_track_id *ids = wp_assign_tracks(run, sketch, &lanes);
	g_autofree bool *in_kernel = find_kernel_functions(run);
	struct wp_trace trace = {
		.export = export,
		.sketch = sketch,
		.ids = ids,
		.in_kernel = in_kernel,
		.frame_tails = g_new0(char *, run->calls.n_functions),
		.thread_labels = g_new0(char *, run->n_threads),
		.object_names = g_new0(char *, run->tables->n_objects),
		.lanes = lanes,
	};
	bool written = write_trace(&trace, out, error);
	free_texts(trace.frame_tails, run->calls.n_functions);
	free_texts(trace.thread_labels, run->n_threads);
	free_texts(trace.object_names, run->tables->n_objects);
	wp_arrows_clear(&trace.arrows);
	return written;
}
