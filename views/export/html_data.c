/* The long series are flat arrays of numbers, streamed into the compressor:
 *
 *   a track   for each slice: the gap before it, its length, state, reason, stack, waker (on the
 *             path: thread) and flags; with SLICE_MIXED, then its thousandths in each state
 *   levels    for each stretch: its length, and the mean parallelism in hundredths
 *   cells     for each cell: bin, thread, stack, and nanoseconds in each weight
 */
#include "views/export/html_data.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/explore/cube.h"
#include "analysis/explore/sketch.h"
#include "base/keys.h"
#include "views/content/names.h"
#include "views/format/json.h"
#include "views/format/term.h"

/* The page's bytes for each thing that it may hold. They also keep it quick to open. */
#define BYTES_PER_SLICE 40
#define BYTES_PER_PATH_SLICE 200
#define BYTES_PER_CELL 64
#define BYTES_PER_STACK 200
#define MOST_BINS 1000
#define ROW_NAME_COLUMNS 32

enum {
	SLICE_INFERRED = 1,
	SLICE_STATISTICAL = 2,
	SLICE_MIXED = 4
};

struct packer {
	const struct wp_export *export;
	struct wp_deflate *gzip;
	struct wp_sketch *sketch;
	const uint32_t *node_of;
	uint64_t grain;
	bool empty;    /* the open array has no number yet */
	bool on_path;  /* the open track is the path's */
	uint64_t time; /* where its last slice ended */
	uint64_t merged_spans;
	uint64_t state_ns[WP_STATE_COUNT];
};

static void put_text(struct packer *packer, const char *text)
{
	wp_deflate_write(packer->gzip, text, strlen(text));
	packer->empty = true;
}

/* Without the braces. Takes over `object`. */
static void put_members(struct packer *packer, json_t *object)
{
	char *text = json_dumps(object, JSON_EMBED | JSON_COMPACT);
	put_text(packer, text);
	free(text);
	json_decref(object);
}

static void put_numbers(struct packer *packer, const uint64_t *numbers, size_t count)
{
	char text[512], *at = text + sizeof(text);
	while (count--) {
		uint64_t number = numbers[count];
		do
			*--at = '0' + number % 10;
		while (number /= 10);
		*--at = ',';
	}
	at += packer->empty;
	wp_deflate_write(packer->gzip, at, text + sizeof(text) - at);
	packer->empty = false;
}

static void put_slice(const struct wp_slice *slice, void *context)
{
	struct packer *packer = context;
	uint64_t length = slice->end - slice->start;
	uint64_t flags = (slice->flags & WP_SPAN_INFERRED ? SLICE_INFERRED : 0) |
	                 (slice->flags & WP_SPAN_STATISTICAL ? SLICE_STATISTICAL : 0) |
	                 (slice->mixed || slice->state_ns[slice->state] < length ? SLICE_MIXED : 0);
	bool waits = slice->state == WP_BLOCKED || slice->state == WP_SPINNING;
	uint64_t numbers[] = {slice->start - packer->time,
	                      length,
	                      slice->state,
	                      waits ? slice->reason : WP_REASON_NONE,
	                      packer->node_of[slice->stack],
	                      packer->on_path ? slice->thread : slice->waker,
	                      flags};
	put_numbers(packer, numbers, G_N_ELEMENTS(numbers));

	uint64_t mix[WP_STATE_COUNT];
	for (int state = 0; state < WP_STATE_COUNT; state++) {
		mix[state] = (slice->state_ns[state] * 1000 + length / 2) / length;
		packer->state_ns[state] += slice->state_ns[state];
	}
	if (flags & SLICE_MIXED)
		put_numbers(packer, mix, WP_STATE_COUNT);
	if (slice->spans > 1 && !packer->on_path)
		packer->merged_spans += slice->spans;
	packer->time = slice->end;
}

static void put_level(uint64_t start, uint64_t end, double level, void *packer)
{
	put_numbers(packer, (uint64_t[]){end - start, llround(level * 100)}, 2);
}

static json_t *thread_json(const struct packer *packer, uint32_t id)
{
	const struct wp_run *run = packer->export->run;
	const struct wp_thread *thread = &run->threads[id];
	g_autofree char *label = wp_thread_title(run, id);
	g_autofree char *name =
		wp_sketch_has_thread(packer->sketch, id)
			? wp_process_title(&(struct wp_term){.utf8 = true}, run, id, ROW_NAME_COLUMNS)
			: NULL;
	g_autofree char *command = name ? wp_export_process_label(run, id) : NULL;
	return json_pack("{so so so sI sI sI sI}", "label", wp_json_text(label), "process_name",
	                 wp_json_text(name), "command", wp_json_text(command), "process",
	                 (json_int_t)thread->process, "creator", (json_int_t)thread->creator,
	                 "start_ns", (json_int_t)thread->start, "end_ns", (json_int_t)thread->end);
}

static void put_threads(struct packer *packer)
{
	const struct wp_export *export = packer->export;
	const struct wp_run *run = export->run;
	put_text(packer, "\"threads\":[");
	for (uint32_t i = 0; i < run->n_threads; i++) {
		export->progress("Packing the page", (double)i / run->n_threads, export->context);
		put_text(packer, i ? ",{" : "{");
		put_members(packer, thread_json(packer, i));
		put_text(packer, ",\"slices\":[");
		packer->time = wp_sketch_start(packer->sketch);
		wp_sketch_thread(packer->sketch, i, packer->grain, put_slice, packer);
		put_text(packer, "]}");
	}
	put_text(packer, "],");
}

static void count_slice(G_GNUC_UNUSED const struct wp_slice *slice, void *count)
{
	++*(uint64_t *)count;
}

/* The path is one track, which is always drawn: it gets a grain of its own. */
static void put_overview(struct packer *packer, uint64_t slices)
{
	uint64_t start = wp_sketch_start(packer->sketch), count = 0;
	uint64_t coarse = (wp_sketch_end(packer->sketch) - start) / MAX(slices, 1) * 2 + 1;
	wp_sketch_path(packer->sketch, 0, count_slice, &count);
	packer->on_path = true;
	packer->time = start;
	put_text(packer, "\"path\":[");
	wp_sketch_path(packer->sketch, count > slices ? coarse : 0, put_slice, packer);
	put_text(packer, "],\"levels\":[");
	wp_sketch_levels(packer->sketch, coarse, put_level, packer);
	put_text(packer, "],");
}

static void put_cells(struct packer *packer, const struct wp_cube *cube)
{
	double carries[WP_WEIGHT_COUNT] = {0};
	put_text(packer, "\"cells\":[");
	for (guint i = 0; i < cube->cells->len; i++) {
		const struct wp_cell *cell = &g_array_index(cube->cells, struct wp_cell, i);
		uint64_t numbers[3 + WP_WEIGHT_COUNT] = {cell->bin, cell->thread, cell->stack};
		for (int weight = 0; weight < WP_WEIGHT_COUNT; weight++)
			numbers[3 + weight] =
				wp_round_carrying(wp_cost_of(&cell->cost, weight), &carries[weight]);
		put_numbers(packer, numbers, G_N_ELEMENTS(numbers));
	}
	put_text(packer, "],");
}

static int compare_processes(const void *left, const void *right, void *context)
{
	const struct wp_thread *threads = context;
	uint32_t a = threads[*(const uint32_t *)left].process;
	uint32_t b = threads[*(const uint32_t *)right].process;
	return WP_COMPARE(a, b);
}

/* The threads that get a row, with those of a process together. */
static json_t *rows_json(const struct packer *packer)
{
	const struct wp_run *run = packer->export->run;
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(uint32_t));
	for (uint32_t thread = 1; thread < run->n_threads; thread++)
		if (wp_sketch_has_thread(packer->sketch, thread))
			g_array_append_val(rows, thread);
	g_array_sort_with_data(rows, compare_processes, run->threads);
	json_t *json = json_array();
	for (guint i = 0; i < rows->len; i++)
		json_array_append_new(json, json_integer(g_array_index(rows, uint32_t, i)));
	return json;
}

static json_t *timeline_json(const struct packer *packer, const struct wp_cube *cube)
{
	json_t *states = json_array(), *state_ns = json_array(), *reasons = json_array();
	for (int state = 0; state < WP_STATE_COUNT; state++) {
		json_array_append_new(states, json_string(wp_state_name(state)));
		json_array_append_new(state_ns, json_integer(packer->state_ns[state]));
	}
	for (int reason = 0; reason < WP_REASON_COUNT; reason++)
		json_array_append_new(reasons, json_string(wp_reason_name(reason)));
	return json_pack("{so so so so sI sI sI sI sb}", "states", states, "state_ns", state_ns,
	                 "reasons", reasons, "rows", rows_json(packer), "start_ns",
	                 (json_int_t)wp_sketch_start(packer->sketch), "end_ns",
	                 (json_int_t)wp_sketch_end(packer->sketch), "bin_ns", (json_int_t)cube->bin_ns,
	                 "n_bins", (json_int_t)cube->n_bins, "by_thread", cube->by_thread);
}

static void describe_merging(const struct packer *packer, const struct wp_cube *cube,
                             uint32_t pruned, GPtrArray *merged)
{
	if (packer->merged_spans)
		g_ptr_array_add(merged,
		                g_strdup_printf("The page's timeline merges %s spans shorter than %s, and "
		                                "has no wake-ups for them. Export a shorter time range to "
		                                "see them.",
		                                wp_count(packer->merged_spans).text,
		                                wp_duration(packer->grain).text));
	if (!cube->by_thread)
		g_ptr_array_add(merged, g_strdup("The page has no room for a profile of each thread. "
		                                 "Export with --thread or --process for one."));
	if (pruned)
		g_ptr_array_add(merged,
		                g_strdup_printf("The page's profile counts the %s cheapest calls as "
		                                "[small calls], and not under their own names.",
		                                wp_count(pruned).text));
}

struct wp_deflate *wp_page_begin(const struct wp_export *export, uint64_t bytes, GPtrArray *merged)
{
	wp_costs_remember(export->run, export->path);
	g_autoptr(WpProfile) profile = wp_profile_new(export->run, export->path, export->filter);
	json_t *data = json_object();
	struct wp_page_stacks stacks =
		wp_page_put_stacks(data, export, profile, bytes / BYTES_PER_STACK);
	g_autofree uint32_t *node_of = stacks.node_of;
	g_autoptr(WpSketch) sketch = wp_sketch_new(export->run, export->path, export->filter);
	g_autoptr(WpCube) cube =
		wp_cube_new(export->run, export->path, export->filter, node_of,
	                (struct wp_cube_limits){MOST_BINS, bytes / BYTES_PER_CELL});
	struct packer packer = {export, wp_deflate_new(), sketch, node_of,
	                        .grain = wp_sketch_grain_for(sketch, bytes / BYTES_PER_SLICE)};
	put_text(&packer, "{");
	put_threads(&packer);
	put_overview(&packer, bytes / BYTES_PER_PATH_SLICE);
	put_cells(&packer, cube);

	describe_merging(&packer, cube, stacks.pruned, merged);
	json_t *notes = json_array();
	for (guint i = 0; i < merged->len; i++)
		json_array_append_new(notes, json_string(merged->pdata[i]));
	json_object_set_new(data, "merged", notes);
	json_object_update_new(data, timeline_json(&packer, cube));
	put_members(&packer, data);
	return packer.gzip;
}

GByteArray *wp_page_finish(struct wp_deflate *gzip, json_t *rest)
{
	struct packer packer = {.gzip = gzip};
	put_text(&packer, ",");
	put_members(&packer, json_incref(rest));
	put_text(&packer, "}");
	return wp_deflate_finish(packer.gzip);
}
