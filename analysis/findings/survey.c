#include "analysis/findings/survey.h"

#include "analysis/replay/simulator.h"
#include "base/keys.h"

/* The share of the run that a remedy must gain. */
#define MIN_GAIN 0.03
/* With more of the run than this beyond judging, it cannot be called balanced. */
#define MAX_BLIND 0.1

const char *wp_finding_kind_name(enum wp_finding_kind kind)
{
	static const char *const names[WP_FINDING_KIND_COUNT] = {
		[WP_FINDING_SERIAL] = "serial_phase",  [WP_FINDING_IMBALANCE] = "load_imbalance",
		[WP_FINDING_LOCK] = "lock_contention", [WP_FINDING_STAGE] = "slow_stage",
		[WP_FINDING_WAIT] = "io_or_sleep",     [WP_FINDING_OVERSUBSCRIBED] = "too_many_threads",
		[WP_FINDING_PINNING] = "bad_pinning",  [WP_FINDING_HOT_LOOP] = "hot_loop",
	};
	return names[kind];
}

struct wp_finding *wp_try_remedy(struct wp_survey *survey, enum wp_finding_kind kind, uint32_t node,
                                 struct wp_scenario *remedy)
{
	if (survey->idle_ns)
		wp_scenario_idle_machine(remedy);
	g_autoptr(WpPrediction) prediction =
		wp_predict(survey->graph, remedy, survey->refusal ? NULL : &survey->refusal);
	if (!prediction)
		return NULL;
	double before = (double)(survey->idle_ns ?: prediction->replayed_ns);
	double after = (double)prediction->predicted_ns,
		   gain = MIN(before - after, (double)survey->run->wall);
	/* A hot loop's remedy is modest on purpose, so less is asked of it. */
	if (gain <= survey->notable / (kind == WP_FINDING_HOT_LOOP ? 3 : 1))
		return NULL;
	/* The remedy has its part of the range, and the idle machine the rest. */
	double part = gain / ((double)prediction->replayed_ns - after);
	struct wp_finding finding = {
		.kind = kind,
		.node = node,
		.gain_ns = (uint64_t)gain,
		.gain_low_ns = (uint64_t)MAX(0, gain - part * ((double)prediction->high_ns - after)),
		.gain_high_ns = (uint64_t)MIN(gain + part * (after - (double)prediction->low_ns),
	                                  (double)survey->run->wall),
		.what_if = g_new0(char *, 4),
	};
	if (survey->idle_ns)
		finding.what_if[0] = g_strdup("--idle-machine");
	g_array_append_val(survey->findings, finding);
	return &g_array_index(survey->findings, struct wp_finding, survey->findings->len - 1);
}

void wp_survey_blind(struct wp_survey *survey, double ns, const char *what, const char *remedy)
{
	double wall = (double)survey->run->wall;
	if (!survey->refusal && ns > MAX_BLIND * wall)
		g_set_error(&survey->refusal, WP_REPLAY_ERROR, WP_REPLAY_REFUSED,
		            "no findings: %.0f%% of the run is %s\n%s", wp_percent(ns, wall), what, remedy);
}

void wp_finding_set_option(struct wp_finding *finding, const char *option, const char *format, ...)
{
	char **next = finding->what_if + g_strv_length(finding->what_if);
	next[0] = g_strdup(option);
	if (format) {
		va_list arguments;
		va_start(arguments, format);
		next[1] = g_strdup_vprintf(format, arguments);
		va_end(arguments);
	}
}

char *wp_function_argument(const struct wp_calls *calls, uint32_t function)
{
	const struct wp_call_function *own = &calls->functions[function];
	for (uint32_t other = 0; other < calls->n_functions; other++)
		if (other != function && g_str_equal(calls->functions[other].name, own->name))
			return g_strdup_printf("%s@%s", own->name, own->module);
	return g_strdup(own->name);
}

uint32_t wp_heaviest_node(const struct wp_survey *survey, uint32_t function)
{
	const struct wp_cost *total = survey->profile->total;
	uint32_t best = 0;
	for (uint32_t id = 1; id < survey->run->calls.n_nodes; id++)
		if (survey->run->calls.nodes[id].function == function &&
		    (!best || total[id].wall > total[best].wall))
			best = id;
	return best;
}

uint32_t wp_index_of_max(const double *values, uint32_t count)
{
	uint32_t best = 0;
	for (uint32_t i = 1; i < count; i++)
		if (values[i] > values[best])
			best = i;
	return best;
}

/* Other programs make threads late too, and that is not this program's fault. Returns 0 if they
 * cost little. */
static uint64_t time_when_idle(const struct wp_graph *graph)
{
	g_autoptr(WpScenario) scenario = wp_scenario_new(graph->run);
	wp_scenario_idle_machine(scenario);
	g_autoptr(WpOutcome) outcome = wp_simulate(graph, scenario, NULL);
	return !outcome->abandoned && (double)outcome->ns < (1 - MIN_GAIN) * (double)graph->replayed_ns
	           ? outcome->ns
	           : 0;
}

static int by_gain(const void *left, const void *right)
{
	const struct wp_finding *a = left, *b = right;
	return WP_COMPARE(b->gain_ns, a->gain_ns);
}

struct wp_findings *wp_findings_new(const struct wp_graph *graph, const struct wp_path *path,
                                    const struct wp_filter *filter, GError **error)
{
	if (!wp_graph_is_sound(graph, error))
		return NULL;
	const struct wp_run *run = graph->run;
	struct wp_filter unfolded = filter ? *filter : (struct wp_filter){0};
	unfolded.fold = NULL; /* a remedy applies to the code that really ran */
	g_autoptr(WpProfile) profile = wp_profile_new(run, path, &unfolded);
	g_autofree bool *threads = g_new0(bool, run->n_threads);
	g_autofree bool *functions = g_new0(bool, run->calls.n_functions);
	g_autofree bool *locks = g_new0(bool, run->tables->n_objects);
	g_autofree bool *sites = g_new0(bool, run->calls.n_nodes);
	uint64_t idle_ns = time_when_idle(graph);
	struct wp_survey survey = {
		.run = run,
		.graph = graph,
		.path = path,
		.filter = &unfolded,
		.profile = profile,
		.wall = profile->total[0].wall,
		.notable = MIN_GAIN * profile->total[0].wall *
	               (idle_ns ? (double)idle_ns / (double)graph->replayed_ns : 1),
		.idle_ns = idle_ns,
		.findings = g_array_new(false, false, sizeof(struct wp_finding)),
		.explained_threads = threads,
		.explained_functions = functions,
		.explained_locks = locks,
		.explained_sites = sites,
	};
	wp_find_contention(&survey);
	wp_find_imbalance(&survey);
	wp_find_slow_stages(&survey);
	wp_find_serial_phases(&survey);
	wp_find_waits(&survey);
	wp_find_cpu_shortage(&survey);
	wp_survey_blind(
		&survey, (double)path->unresolved_ns, "waiting whose cause is unknown",
		"critical-path shows where. For MPI, record with the PMPI library, and merge all hosts.");
	uint32_t faults = survey.findings->len;
	if (!faults && survey.refusal) {
		g_propagate_error(error, survey.refusal);
		g_array_unref(survey.findings);
		return NULL;
	}
	wp_find_hot_loops(&survey);
	g_clear_error(&survey.refusal);
	g_array_sort(survey.findings, by_gain);

	struct wp_findings *findings = g_new(struct wp_findings, 1);
	findings->outsiders_ns = idle_ns ? graph->replayed_ns - idle_ns : 0;
	findings->balanced = faults == 0;
	findings->n_findings = survey.findings->len;
	findings->findings = (struct wp_finding *)g_array_free(survey.findings, false);
	return findings;
}

void wp_findings_free(struct wp_findings *findings)
{
	if (!findings)
		return;
	for (uint32_t i = 0; i < findings->n_findings; i++) {
		struct wp_finding *finding = &findings->findings[i];
		g_free(finding->title);
		g_free(finding->evidence);
		g_free(finding->assumption);
		g_free(finding->advice);
		g_strfreev(finding->what_if);
	}
	g_free(findings->findings);
	g_free(findings);
}
