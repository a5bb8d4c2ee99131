/* The web report: views/web/page.html, with its style sheets, scripts and data filled in.
 *
 * The data is compressed and in base64, so nothing that the recorded program named can be read as
 * markup. The page's content security policy forbids every request, and every script but its own.
 */
#include "analysis/infer/builds/builds.h"
#include "base/parallel.h"
#include "views/export/html_data.h"
#include "views/format/json.h"
#include "views/format/term.h"

/* Below this budget, less detail makes a page no smaller. */
#define LEAST_DETAIL_BYTES 1000

#define FILE_OF(name) ".incbin \"views/web/" name "\"\n"
#define EMBED(symbol, files)                                                      \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection"); \
	extern const char symbol[] /* NOLINT(bugprone-macro-parentheses): a declarator */

/* clang-format off */
EMBED(wp_page_markup, FILE_OF("page.html"));
EMBED(wp_page_style, FILE_OF("theme.css") FILE_OF("page.css") FILE_OF("parts.css"));
EMBED(wp_page_script, ".ascii \"'use strict';\"\n"
      FILE_OF("dom.js") FILE_OF("data.js") FILE_OF("address.js") FILE_OF("costs.js")
      FILE_OF("flame.js") FILE_OF("calls.js") FILE_OF("profile.js") FILE_OF("labels.js")
      FILE_OF("tracks.js") FILE_OF("moment.js") FILE_OF("highlight.js") FILE_OF("timeline.js")
      FILE_OF("gestures.js") FILE_OF("findings.js") FILE_OF("locks.js") FILE_OF("topics.js")
      FILE_OF("charts.js") FILE_OF("predictions.js") FILE_OF("main.js"));
/* clang-format on */

static char *hash_script(void)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	size_t size = sizeof(digest);
	g_checksum_update(checksum, (const uint8_t *)wp_page_script, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

static GString *fill_page(const GByteArray *data)
{
	g_autofree char *hash = hash_script();
	g_autofree char *base64 = g_base64_encode(data->data, data->len);
	GString *page = g_string_new(wp_page_markup);
	g_string_replace(page, "{{hash}}", hash, 1);
	g_string_replace(page, "{{style}}", wp_page_style, 1);
	g_string_replace(page, "{{script}}", wp_page_script, 1);
	g_string_replace(page, "{{data}}", base64, 1);
	return page;
}

static json_t *about_json(const struct wp_run *run)
{
	static const char *const keys[] = {WP_PROP_HOST, WP_PROP_CPU_MODEL};
	json_t *about = json_array();
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		const char *value = wp_tables_property(run->tables, keys[i]);
		if (value && *value)
			json_array_append_new(about, wp_json_text(value));
	}
	g_autoptr(GDateTime) started = wp_export_started(run);
	g_autofree char *date = started ? g_date_time_format(started, "%F %R %Z") : NULL;
	if (date)
		json_array_append_new(about, wp_json_text(date));
	json_array_append_new(about, json_sprintf("%s events", wp_count(run->quality.events).text));
	return about;
}

static json_t *path_states_json(const struct wp_path *path)
{
	json_t *parts = json_array();
	for (int state = 0; state < WP_STATE_COUNT; state++)
		if (state != WP_BLOCKED)
			json_array_append_new(parts, json_pack("{ss sI}", "name", wp_state_name(state), "ns",
			                                       (json_int_t)path->state_ns[state]));
	for (int reason = 0; reason < WP_REASON_COUNT; reason++)
		json_array_append_new(parts, json_pack("{ss+ sI}", "name", wp_reason_name(reason), " wait",
		                                       "ns", (json_int_t)path->blocked_ns[reason]));
	return parts;
}

static json_t *marks_json(const struct wp_run *run)
{
	json_t *marks = json_array();
	for (uint32_t i = 0; i < run->n_marks; i++)
		json_array_append_new(marks, json_pack("{so sI}", "name",
		                                       wp_json_text(run->tables->strings[run->marks[i].id]),
		                                       "time_ns", (json_int_t)run->marks[i].time));
	return marks;
}

/* By thread: the name of the build's target that it worked for, or null. */
static json_t *targets_json(const struct wp_run *run)
{
	g_autoptr(WpBuilds) builds = wp_builds_new(run);
	json_t *names = json_array();
	for (uint32_t i = 0; i < run->n_threads; i++) {
		uint32_t target = builds->jobs.at[builds->job_of[i]].target;
		json_array_append_new(names, wp_json_text(builds->targets.at[target].name));
	}
	return names;
}

static json_t *head_json(const struct wp_export *export)
{
	const struct wp_run *run = export->run;
	const struct wp_path *path = export->path;
	g_autofree char *title = wp_export_title(run);
	g_auto(GStrv) caveats = wp_run_caveats(run);
	json_t *basis =
		json_pack("{sI sI sI}", "inferred", (json_int_t)path->inferred_ns, "statistical",
	              (json_int_t)path->statistical_ns, "unresolved", (json_int_t)path->unresolved_ns);
	return json_pack("{so so so so sI si sf so so so so si}", "title",
	                 wp_json_text(*title ? title : "A recording"), "about", about_json(run),
	                 "caveats", wp_json_texts(caveats), "filters", wp_json_text(export->selection),
	                 "wall_ns", (json_int_t)run->wall, "cpus", (int)run->cpus, "parallelism",
	                 wp_mean_parallelism(run), "path_states", path_states_json(path), "path_basis",
	                 basis, "marks", marks_json(run), "target_of", targets_json(run), "weight",
	                 (int)export->weight);
}

/* The two halves of the page's data, which are made side by side. */
struct halves {
	const struct wp_export *export;
	struct wp_deflate *gzip; /* the timeline and the profile */
	json_t *head;            /* all the rest */
};

static void pack(struct halves *halves, uint64_t bytes)
{
	const struct wp_export *export = halves->export;
	g_ptr_array_set_size(export->merged, 0);
	halves->gzip = wp_page_begin(export, bytes, export->merged);
	export->progress("Replaying", -1, export->context);
}

static void make_half(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
	struct halves *halves = context;
	if (index == 0)
		pack(halves, halves->export->max_bytes);
	else
		json_object_update_new(halves->head, wp_page_advice(halves->export));
}

bool wp_export_html(const struct wp_export *export, FILE *out, GError **error)
{
	if (export->max_bytes < LEAST_DETAIL_BYTES)
		return wp_export_too_large(export, error);
	json_auto_t *head = head_json(export);
	struct halves halves = {export, NULL, head};
	wp_parallel_for(2, wp_workers_for(export->run->quality.events, 2), make_half, &halves);
	for (uint64_t bytes = export->max_bytes / 2;; bytes /= 2) {
		g_autoptr(GByteArray) data = wp_page_finish(halves.gzip, head);
		g_autoptr(GString) page = fill_page(data);
		if (page->len <= export->max_bytes) {
			fwrite(page->str, 1, page->len, out);
			break;
		}
		if (bytes < LEAST_DETAIL_BYTES)
			return wp_export_too_large(export, error);
		pack(&halves, bytes);
	}
	if (json_is_true(json_object_get(head, "curves_left_out")))
		g_ptr_array_add(export->merged,
		                g_strdup("The run is so large that the page leaves out What-if curves. "
		                         "--all-curves takes the time to replay them."));
	return true;
}
