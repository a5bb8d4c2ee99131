#include "cli/event_counts.h"

#include "cli/session.h"
#include "views/json/counters.h"
#include "views/text/counters.h"

#define DEFAULT_LIMIT 15

static void print(const struct wp_session *session, const struct wp_event_counts *event_counts,
                  const struct wp_event_counts *mappings, unsigned limit)
{
	const struct wp_term *term = &session->term;

	wp_session_print_notes(session);
	wp_event_counts_print_totals(term, session->run, event_counts);
	wp_event_counts_print_rows(term, session->run, event_counts, limit);
	if (!event_counts->metrics->count)
		wp_term_paragraph(term, WP_DIM, 0, "For counts and mappings, record with '-e paging'.");
	else if (mappings)
		wp_event_counts_print_rows(term, session->run, mappings, limit);
}

static int show(const struct wp_session *session, struct wp_count_options options, unsigned limit)
{
	const struct wp_run *run = session->run;
	g_autoptr(WpEventCounts) event_counts =
		wp_event_counts_new(run, session->path, &session->filter, options);
	g_autoptr(WpEventCounts) mappings = NULL;

	if (!options.only_faults && !event_counts->metrics->count)
		return wp_cli_error("%s has no counters\nRecord with some: wallprof record -e memory ...",
		                    session->input);
	options.key = WP_COUNT_BY_MAPPING;
	if (options.only_faults)
		mappings = wp_event_counts_new(run, session->path, &session->filter, options);
	if (!session->json) {
		print(session, event_counts, mappings, limit);
		return WP_EXIT_OK;
	}
	struct wp_json json = wp_session_begin_json(session);
	wp_event_counts_put_totals(&json, event_counts);
	wp_event_counts_put_rows(&json, "rows", run, event_counts);
	if (mappings)
		wp_event_counts_put_rows(&json, "mappings", run, mappings);
	wp_json_end(&json);
	return WP_EXIT_OK;
}

int wp_cli_event_counts(struct wp_cli_usage usage, bool faults, int argc, char **argv)
{
	const char *keys[WP_COUNT_BY_MAPPING + 1] = {0};
	int key = 0;
	bool on_path = false, self = false;
	const struct wp_option options[] = {
		{"by", 0, "KIND", "A row for each function (default), line, stack or thread",
	     .choice = &key, .choices = keys},
		{"path", 0, NULL, "Rows show the critical path alone", .flag = &on_path},
		{"self", 0, NULL,
	     "Give system and runtime code its own rows, instead of charging its caller",
	     .flag = &self},
		{0},
	};
	g_autoptr(GError) error = NULL;

	memcpy(keys, wp_count_key_names, WP_COUNT_BY_MAPPING * sizeof(*keys));
	usage.options = options;
	usage.rows = "rows";
	usage.default_limit = DEFAULT_LIMIT;
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);
	return show(session,
	            (struct wp_count_options){.key = key,
	                                      .order = on_path ? WP_ON_PATH : WP_OVERALL,
	                                      .innermost = self,
	                                      .only_faults = faults},
	            session->limit);
}
