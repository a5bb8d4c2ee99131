/* wallprof export */
#include <signal.h>
#include <unistd.h>

#include "analysis/profile/tree.h"
#include "cli/replacement.h"
#include "cli/session.h"
#include "views/export/export.h"

#define MEGABYTE UINT64_C(1000000)

enum {
	CHROME,
	HTML,
	PPROF,
	FOLDED,
	FORMAT_COUNT
};

static const char *const format_names[FORMAT_COUNT + 1] = {"chrome", "html", "pprof", "folded"};

static const struct format {
	bool (*write)(const struct wp_export *export, FILE *out, GError **error);
	const char *suffixes[3]; /* the first is that of the default output */
	unsigned megabytes;      /* the default limit, or 0 if it has none */
	const char *next_step;
} formats[FORMAT_COUNT] = {
	[CHROME] = {wp_export_chrome, {".json"}, 50, "Open it at https://ui.perfetto.dev."},
	[HTML] = {wp_export_html, {".html", ".htm"}, 20, "Open it in a browser."},
	[PPROF] = {wp_export_pprof, {".pb.gz", ".pprof"}, 0, "Open it with pprof."},
	[FOLDED] = {wp_export_folded, {".folded"}, 0, "Open it with flamegraph.pl or speedscope."},
};

/* What was not given is -1, NULL or 0. */
struct options {
	int format, weight, split;
	const char *output;
	uint64_t max_bytes;
	bool all_curves;
};

static int choose_format(const struct options *options, GError **error)
{
	if (options->format >= 0)
		return options->format;
	for (int format = 0; options->output && format < FORMAT_COUNT; format++)
		for (const char *const *suffix = formats[format].suffixes; *suffix; suffix++)
			if (g_str_has_suffix(options->output, *suffix))
				return format;
	wp_cli_reject(error, "give --format chrome, html, pprof or folded");
	return -1;
}

static bool apply_options(const struct options *options, int format, struct wp_export *export,
                          GError **error)
{
	const char *unused = options->weight >= 0 && format == CHROME           ? "--weight"
	                     : options->split >= 0 && format != FOLDED          ? "--by"
	                     : options->all_curves && format != HTML            ? "--all-curves"
	                     : options->max_bytes && !formats[format].megabytes ? "--max-size"
	                                                                        : NULL;
	if (unused)
		return wp_cli_reject(error, "%s does not apply to --format %s", unused,
		                     format_names[format]);

	export->weight = options->weight >= 0 ? options->weight : WP_WEIGHT_WALL;
	if (options->split >= 0)
		export->split = WP_EXPORT_BY_THREAD + options->split;
	export->max_bytes = options->max_bytes ?: formats[format].megabytes * MEGABYTE;
	export->all_curves = options->all_curves;
	return true;
}

static struct wp_replacement *open_output(const char *path, const char *input, int format,
                                          GError **error)
{
	if (strcmp(path, "-") != 0 &&
	    wp_is_same_file(path, strcmp(input, "-") ? input : "/dev/stdin")) {
		wp_cli_reject(error, "%s is the recording itself\nChoose another file with -o.", path);
		return NULL;
	}
	if (format == PPROF && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO)) {
		wp_cli_reject(error, "a pprof profile is not text\nRedirect it, or name a file with -o.");
		return NULL;
	}
	return wp_replacement_open(path, error);
}

static void show_progress(const char *activity, double done, void *file)
{
	if (((const struct wp_replacement *)file)->stream == stdout)
		wp_progress_yield_to(stdout);
	else
		wp_progress_share(activity, done);
}

static bool write_export(struct wp_session *session, int format, struct wp_export *export,
                         struct wp_replacement *file, GError **error)
{
	g_autoptr(GPtrArray) merged = g_ptr_array_new_with_free_func(g_free);
	export->run = session->run;
	export->path = session->path;
	export->filter = &session->filter;
	export->selection = session->selection;
	export->merged = merged;
	export->progress = show_progress;
	export->context = file;
	if (file->stream == stdout)
		wp_progress_yield_to(stdout);
	else
		wp_progress("Writing");
	signal(SIGXFSZ, SIG_IGN); /* so that `ulimit -f` gives an error to report */
	bool written =
		formats[format].write(export, file->stream, error) && wp_replacement_commit(file, error);
	wp_progress_end();
	if (!written)
		return false;

	wp_session_warn(session);
	for (guint i = 0; i < merged->len; i++)
		wp_cli_warning("%s", (char *)merged->pdata[i]);
	if (file->target) {
		struct wp_term term = wp_term_for(stderr);
		wp_term_print(&term, WP_PLAIN, "Wrote %s (%s). %s\n", file->path,
		              wp_size(ftello(file->stream)).text, formats[format].next_step);
	}
	return true;
}

static int run(int argc, char **argv)
{
	static const char *const splits[] = {"thread", "process", NULL};
	struct options options = {.format = -1, .weight = -1, .split = -1};
	const struct wp_option entries[] = {
		{"format", 'f', "FORMAT", "chrome, html, pprof or folded (default: by the output's suffix)",
	     .choice = &options.format, .choices = format_names},
		{"output", 'o', "FILE", "Where to write; - is standard output (default: wallprof.SUFFIX)",
	     .text = &options.output},
		{"weight", 'w', "WEIGHT",
	     "wall (default), path, cpu or off-cpu; pprof and html hold all, and open on this one",
	     .choice = &options.weight, .choices = wp_weight_names},
		{"by", 0, "KIND", "Start each folded stack with its thread or process",
	     .choice = &options.split, .choices = splits},
		{"max-size", 0, "SIZE",
	     "Merge detail to stay within SIZE (default: 50MB for chrome, 20MB for html)",
	     .bytes = &options.max_bytes},
		{"all-curves", 0, NULL,
	     "Give a page all its What-if curves, however long they take to replay",
	     .flag = &options.all_curves},
		{0},
	};
	const struct wp_cli_usage usage = {
		.description = "Writes a recording as a Chrome trace for Perfetto, a web page in one file, "
					   "a pprof profile, or folded stacks. An earlier file is replaced only once "
					   "the new one is whole.",
		.examples = "wallprof export --format html -o report.html\n"
					"wallprof export --format chrome -o trace.json\n"
					"wallprof export --format folded --weight path -o - | flamegraph.pl >path.svg",
		.options = entries,
		.no_json = true,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;
	struct wp_export export = {0};
	int format = choose_format(&options, &error);
	if (format < 0 || !apply_options(&options, format, &export, &error))
		return wp_cli_fail(error);
	g_autofree char *usual = g_strconcat("wallprof", formats[format].suffixes[0], NULL);
	g_autoptr(WpReplacement) file =
		open_output(options.output ?: usual, session->input, format, &error);
	if (!file || !wp_session_load(session, &error) ||
	    !write_export(session, format, &export, file, &error))
		return wp_cli_fail(error);
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "export",
               .summary = "Write a web page, a Chrome trace, or pprof or folded stacks",
               .order = 100, .run = run);
