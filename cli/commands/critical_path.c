/* wallprof critical-path */
#include "cli/lookup.h"
#include "cli/session.h"
#include "views/json/inferences.h"
#include "views/json/path.h"
#include "views/text/inferences.h"
#include "views/text/path.h"

#define DEFAULT_LIMIT 10

/* THREAD, THREAD@TIME or @TIME. Without a thread it is the one on the path at that time. */
static bool end_path_at(struct wp_session *session, const char *target, GError **error)
{
	const char *at = strrchr(target, '@');
	g_autofree char *name = g_strndup(target, at ? (size_t)(at - target) : strlen(target));
	const struct wp_run *run = session->run;
	uint64_t time = UINT64_MAX;

	if (at && !wp_lookup_time(run, at + 1, &time, error))
		return false;
	if (at && time > run->wall)
		return wp_cli_reject(error, "--to %s lies after the run, which lasted %s", target,
		                     wp_duration((double)run->wall).text);
	uint32_t thread = at == target ? session->path->legs[wp_path_leg_at(session->path, time)].thread
	                               : wp_lookup_thread(run, name, time, error);
	if (!thread && at == target)
		return wp_cli_reject(error, "no thread is on the path at %s; give --to THREAD@TIME",
		                     at + 1);
	if (!thread)
		return false;
	wp_path_free(session->path);
	session->path = wp_path_new_to(run, thread, time);
	return true;
}

static int run_critical_path(int argc, char **argv)
{
	const char *target = NULL;
	bool explain = false;
	const struct wp_option options[] = {
		{"to", 0, "THREAD@TIME", "End the path at a thread (tid or name), a time, or both",
	     .text = &target},
		{"explain", 0, NULL, "Show the inferences that the path rests on", .flag = &explain},
		{0},
	};
	const struct wp_cli_usage usage = {
		.reads_part = true,
		.description = "Shows what the run was waiting for: the chain of work and waits, across "
					   "threads and processes, that set its length.",
		.examples = "wallprof critical-path\n"
					"wallprof critical-path --to worker@1.5s",
		.options = options,
		.rows = "rows of each list",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;

	if (!wp_session_load(session, &error) || (target && !end_path_at(session, target, &error)))
		return wp_cli_fail(error);
	if (wp_run_lacks(session->run, "switches") && session->run->n_threads > 2)
		return wp_cli_error("%s does not show which thread waited for which, so it has no path\n"
		                    "Use 'wallprof report', or record again with the bpf backend.",
		                    session->input);

	g_autoptr(WpPathBreakdown) breakdown =
		wp_path_breakdown_new(session->run, session->path, &session->filter);
	g_autoptr(GArray) chain =
		wp_chain_new(session->run, session->path, &session->filter, session->limit);
	struct wp_path_view view = {session->run, session->path, &session->filter, breakdown, chain};
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);

		wp_path_put_json(&json, &view);
		if (explain)
			wp_json_put(&json, "inferences", wp_path_inferences_json(session->path));
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_path_print(&session->term, &view, session->limit);
		if (explain)
			wp_path_inferences_print(&session->term, session->path);
	}
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "critical-path", .summary = "Show what the run was waiting for", .order = 30,
               .run = run_critical_path);
