#include "cli/session.h"

#include "analysis/load/calls/runtimes.h"
#include "analysis/scale/checks.h"
#include "analysis/scale/inflated_run.h"
#include "analysis/scale/load.h"
#include "cli/filters.h"
#include "cli/memory_limit.h"

#define READING "Reading the recording"

struct wp_session_private {
	char **symbol_dirs, **runtime_files;
	struct wp_filter_options filters;
	const char *study_folder;
	struct wp_study *study;
	bool accepts_empty, read_all;
};

static struct wp_session *new_session(void)
{
	struct wp_session *session = g_new0(struct wp_session, 1);
	session->term = wp_term_for(stdout);
	session->private = g_new0(struct wp_session_private, 1);
	return session;
}

static GArray *table_new(void)
{
	return g_array_new(TRUE, TRUE, sizeof(struct wp_option));
}

static void add(GArray *table, struct wp_option option)
{
	g_array_append_val(table, option);
}

static GArray *common_options(struct wp_session *session, const struct wp_cli_usage *usage)
{
	GArray *table = table_new();
	add(table,
	    (struct wp_option){"input", 'i', "FILE",
	                       "The recording; - is standard input (default: " WP_DEFAULT_RECORDING ")",
	                       .text = &session->input});
	add(table,
	    (struct wp_option){"symbols", 0, "DIR", "Add names from binaries and debug files under DIR",
	                       .list = &session->private->symbol_dirs});
	add(table, (struct wp_option){"runtimes", 0, "FILE", "Read more rules about runtimes that spin",
	                              .list = &session->private->runtime_files});
	if (!usage->no_json)
		add(table, (struct wp_option){"json", 0, NULL, "Print JSON", .flag = &session->json});
	return table;
}

struct wp_session *wp_session_new(const struct wp_cli_usage *usage, int *argc, char ***argv)
{
	struct wp_session *session = new_session();
	g_autoptr(GArray) own = table_new(), common = common_options(session, usage);
	g_autofree char *limit_help = NULL;
	for (const struct wp_option *option = usage->options; option && option->name; option++)
		add(own, *option);
	if (usage->shows_source)
		add(own, (struct wp_option){"source", 0, "DIR", "Look for source files under DIR",
		                            .list = &session->source_dirs});
	if (usage->takes_study)
		add(own, (struct wp_option){"study", 0, "DIR",
		                            "Use the work inflation that 'wallprof scale' measured",
		                            .text = &session->private->study_folder});
	session->private->read_all = !usage->reads_part;
	if (usage->reads_part)
		add(own, (struct wp_option){"read-all", 0, NULL,
		                            "With --time, still read all of a large recording",
		                            .flag = &session->private->read_all});
	if (usage->rows) {
		limit_help = g_strdup_printf("Show N %s; 0 shows all (default: %u)", usage->rows,
		                             usage->default_limit);
		add(own, (struct wp_option){"limit", 'n', "N", limit_help, .count = &session->limit,
		                            .most = G_MAXINT32});
	}
	struct wp_option filters[WP_FILTER_OPTION_COUNT + 1] = {0};
	wp_filter_options_declare(&session->private->filters, filters);

	struct wp_cli_usage whole = *usage;
	whole.options = &g_array_index(own, struct wp_option, 0);
	whole.common_options = &g_array_index(common, struct wp_option, 0);
	whole.filters = usage->whole_run ? NULL : filters;
	session->private->accepts_empty = usage->accepts_empty;
	session->input = WP_DEFAULT_RECORDING;
	session->limit = usage->default_limit;
	wp_cli_parse(&whole, argc, argv);
	session->limit = session->limit ?: UINT32_MAX;
	return session;
}

struct wp_session *wp_session_new_like(const struct wp_session *session, const char *input)
{
	struct wp_session *other = new_session();
	other->input = input;
	other->json = session->json;
	other->private->read_all = session->private->read_all;
	other->private->symbol_dirs = g_strdupv(session->private->symbol_dirs);
	other->private->runtime_files = g_strdupv(session->private->runtime_files);
	for (int i = 0; i < WP_FILTER_OPTION_COUNT; i++)
		other->private->filters.values[i] = g_strdupv(session->private->filters.values[i]);
	return other;
}

void wp_session_free(struct wp_session *session)
{
	if (!session)
		return;
	for (int i = 0; i < WP_FILTER_OPTION_COUNT; i++)
		g_strfreev(session->private->filters.values[i]);
	g_strfreev(session->private->symbol_dirs);
	g_strfreev(session->private->runtime_files);
	wp_inflated_run_free(session->inflated);
	wp_study_free(session->private->study);
	g_free(session->private);
	wp_filter_release(&session->filter);
	g_clear_pointer(&session->path, wp_path_free);
	g_clear_pointer(&session->run, wp_run_free);
	g_free(session->selection);
	g_strfreev(session->source_dirs);
	g_free(session);
}

static void show_reading(double done, void *context G_GNUC_UNUSED)
{
	wp_progress_share(READING, done);
}

bool wp_cli_check_directories(const char *option, char **paths, GError **error)
{
	for (; paths && *paths; paths++)
		if (!g_file_test(*paths, G_FILE_TEST_IS_DIR))
			return wp_cli_reject(error, "%s needs a directory, and '%s' is not one", option,
			                     *paths);
	return true;
}

char **wp_cli_runtime_files(char **given)
{
	g_autoptr(GStrvBuilder) files = g_strv_builder_new();
	g_autofree char *own =
		g_build_filename(g_get_user_config_dir(), "wallprof", "runtimes.conf", NULL);
	if (g_file_test(own, G_FILE_TEST_EXISTS))
		g_strv_builder_add(files, own);
	for (char **file = given; file && *file; file++)
		g_strv_builder_add(files, *file);
	return g_strv_builder_end(files);
}

/* The user's standing table serves all programs, so most of it matches nothing in any one. */
static void warn_of_unmatched_patterns(const struct wp_session *session)
{
	for (char **file = session->private->runtime_files; file && *file; file++) {
		g_auto(GStrv) warnings =
			wp_runtimes_unmatched(wp_run_runtimes(session->run), *file, &session->run->calls);
		for (char **warning = warnings; *warning; warning++)
			wp_cli_warning("%s", *warning);
	}
}

static bool load_study(struct wp_session *session, struct wp_load_options options, GError **error)
{
	struct wp_session_private *private = session->private;
	options.progress = NULL;
	wp_progress("Reading the study");
	private->study = wp_study_load(
		&(struct wp_study_source){(char *[]){(char *)private->study_folder, NULL}, .load = options},
		error);
	if (!private->study)
		return false;
	g_auto(GStrv) caveats = wp_study_caveats(private->study);
	for (char **caveat = caveats; *caveat; caveat++)
		wp_cli_warning("in the study: %s", *caveat);
	session->inflated =
		wp_inflated_run_check(private->study, session->run, session->path, session->input, error);
	return session->inflated;
}

bool wp_session_load(struct wp_session *session, GError **error)
{
	struct wp_session_private *private = session->private;
	if (!wp_limit_memory(error) ||
	    !wp_cli_check_directories("--symbols", private->symbol_dirs, error) ||
	    !wp_cli_check_directories("--source", session->source_dirs, error))
		return false;

	g_auto(GStrv) runtimes = wp_cli_runtime_files(private->runtime_files);
	struct wp_load_options options = {.runtime_files = (const char *const *)runtimes,
	                                  .symbol_dirs = (const char *const *)private->symbol_dirs,
	                                  .progress = show_reading};
	wp_progress_reading(READING, session->input);
	struct wp_reader *reader = wp_reader_open(session->input, error);
	if (reader && !private->read_all)
		wp_filter_options_narrow(&private->filters, reader);
	session->run = reader ? wp_run_read(reader, &options, error) : NULL;
	if (!session->run)
		return false;
	warn_of_unmatched_patterns(session);
	if (session->run->quality.truncated && !session->run->wall && !private->accepts_empty) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
		            "%s was cut short before anything had run\nCopy it again, or record again.",
		            session->input);
		return false;
	}
	wp_progress("Finding the critical path");
	session->path = wp_path_new(session->run);
	if (private->study_folder && !load_study(session, options, error))
		return false;
	wp_progress("Adding up costs");
	session->selection = wp_filter_options_describe(&private->filters);
	return wp_filter_options_resolve(&private->filters, session->run, session->path,
	                                 &session->filter, error);
}

const char *wp_session_input_to_name(const struct wp_session *session)
{
	return g_str_equal(session->input, WP_DEFAULT_RECORDING) ? NULL : session->input;
}

struct wp_json wp_session_begin_json(const struct wp_session *session)
{
	g_auto(GStrv) caveats = wp_run_caveats(session->run);
	wp_progress_yield_to(stdout);
	struct wp_json json = wp_json_begin(stdout);
	wp_json_put(&json, "wall_ns", json_integer((json_int_t)session->run->wall));
	wp_json_put(&json, "caveats", wp_json_texts(caveats));
	wp_json_put(&json, "filters", wp_json_text(session->selection));
	return json;
}

void wp_session_print_notes(const struct wp_session *session)
{
	g_auto(GStrv) caveats = wp_run_caveats(session->run);
	wp_progress_yield_to(stdout);
	for (char **caveat = caveats; *caveat; caveat++)
		wp_term_paragraph(&session->term, WP_WARNING, 0, "Note: %s", *caveat);
	if (session->selection)
		wp_term_paragraph(&session->term, WP_ACCENT, 0, "Filters: %s", session->selection);
	if (*caveats || session->selection)
		fputc('\n', session->term.out);
}

void wp_session_warn(const struct wp_session *session)
{
	g_auto(GStrv) caveats = wp_run_caveats(session->run);
	for (char **caveat = caveats; *caveat; caveat++)
		wp_cli_warning("%s", *caveat);
}
