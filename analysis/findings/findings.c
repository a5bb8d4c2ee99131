/* Runs the searches, and ranks what they find. */
#include "analysis/findings/findings.h"

#include "analysis/findings/searches.h"
#include "analysis/replay/twins.h"
#include "base/keys.h"

/* The share of the run that a remedy must gain. */
#define MIN_GAIN 0.03
/* Gains whose ranges overlap tie, unless one is less than this share of the other: a very wide
 * range would tie with anything. */
#define TIE_SHARE 0.75

/* The first N_CAUSES need nothing from each other, and run side by side. The rest follow in turn:
 * each leaves alone what earlier ones have explained. */
#define N_CAUSES (WP_FINDING_KIND_COUNT - 2)
static const struct search {
	enum wp_finding_kind kind;
	const char *name;
	void (*find)(struct wp_survey *survey);
} searches[WP_FINDING_KIND_COUNT] = {
	{WP_FINDING_IMBALANCE, "load_imbalance", wp_find_imbalance},
	{WP_FINDING_LOCK, "lock_contention", wp_find_contention},
	{WP_FINDING_OVERSUBSCRIBED, "too_many_threads", wp_find_too_many_threads},
	{WP_FINDING_GC_PAUSE, "gc_pause", wp_find_gc_pauses},
	{WP_FINDING_MEMORY, "memory_churn", wp_find_memory_churn},
	{WP_FINDING_OVERHEAD, "parallel_overhead", wp_find_parallel_overhead},
	{WP_FINDING_ATOMICS, "shared_memory_contention", wp_find_contended_atomics},
	{WP_FINDING_COMMUNICATION, "communication", wp_find_communication},
	{WP_FINDING_JOB_ORDER, "job_order", wp_find_job_order},
	{WP_FINDING_LATE_SENDER, "late_sender", wp_find_late_senders},
	{WP_FINDING_STAGE, "slow_stage", wp_find_slow_stages},
	{WP_FINDING_WAIT, "io_or_sleep", wp_find_waits},
	{WP_FINDING_PINNING, "bad_pinning", wp_find_bad_pinning},
	{WP_FINDING_SERIAL, "serial_phase", wp_find_serial_phases},
	{WP_FINDING_HOT_LOOP, "hot_loop", wp_find_hot_loops},
};

const char *wp_finding_kind_name(enum wp_finding_kind kind)
{
	const struct search *search = searches;

	while (search->kind != kind)
		search++;
	return search->name;
}

/* Other programs make threads late too, and that is not this program's fault. Returns 0 if they
 * cost little. They cost no more than the critical path waited for a CPU. */
static uint64_t time_when_idle(const struct wp_graph *graph, const struct wp_path *path)
{
	double least = MIN_GAIN * (double)graph->replayed_ns, kept_off = 0;
	if ((double)path->state_ns[WP_RUNNABLE] < least)
		return 0;
	for (uint32_t id = 1; id < graph->run->n_threads && kept_off < least; id++) {
		const struct wp_times *idle = &graph->model->idle_cpus[id];
		for (size_t i = 0; i + 1 < idle->n; i += 2)
			kept_off += (double)(idle->at[i + 1] - idle->at[i]);
	}
	if (kept_off < least)
		return 0;
	g_autoptr(WpScenario) scenario = wp_scenario_new(graph->run);
	wp_scenario_idle_machine(scenario);
	g_autoptr(WpOutcome) outcome = wp_simulate(graph, scenario, NULL);
	return !outcome->abandoned && (double)outcome->ns < (1 - MIN_GAIN) * (double)graph->replayed_ns
	           ? outcome->ns
	           : 0;
}

static void find_cause(struct wp_survey *survey, size_t index, G_GNUC_UNUSED const void *context)
{
	searches[index].find(survey);
}

static int tier_of(const struct wp_finding *finding)
{
	return 2 * (finding->kind == WP_FINDING_HOT_LOOP) + !finding->forecast;
}

static int by_gain(const void *left, const void *right)
{
	const struct wp_finding *a = left, *b = right;

	return WP_COMPARE(tier_of(a), tier_of(b))
	           ?: WP_COMPARE(b->gain_ns, a->gain_ns) ?: WP_COMPARE(b->observed_ns, a->observed_ns);
}

/* Nothing in this order varies from one recording to the next. */
static int by_kind_and_title(const void *left, const void *right)
{
	const struct wp_finding *a = left, *b = right;

	return WP_COMPARE(a->kind, b->kind) ?: strcmp(a->title, b->title);
}

static bool ties(const struct wp_finding *best, const struct wp_finding *other)
{
	return best->forecast && tier_of(best) == tier_of(other) &&
	       other->gain_high_ns >= best->gain_low_ns &&
	       (double)other->gain_ns >= TIE_SHARE * (double)best->gain_ns;
}

static void rank(GArray *list)
{
	g_array_sort(list, by_gain);
	struct wp_finding *all = (struct wp_finding *)list->data;
	for (guint first = 0, end; first < list->len; first = end) {
		for (end = first + 1; end < list->len && ties(&all[first], &all[end]);)
			end++;
		qsort(all + first, end - first, sizeof(*all), by_kind_and_title);
		for (guint i = first + 1; i < end; i++)
			all[i].tied = true;
	}
}

static struct wp_findings *collect(struct wp_survey *survey)
{
	struct wp_findings *findings = g_new0(struct wp_findings, 1);

	rank(survey->findings);
	findings->outsiders_ns = survey->idle_ns ? survey->graph->replayed_ns - survey->idle_ns : 0;
	findings->n_findings = survey->findings->len;
	findings->findings = g_array_steal(survey->findings, NULL);
	findings->balanced = !findings->n_findings || findings->findings->kind == WP_FINDING_HOT_LOOP;
	for (uint32_t i = 0; i < findings->n_findings && !findings->no_gains; i++)
		if (!findings->findings[i].forecast && survey->refusal)
			findings->no_gains = g_strdup(survey->refusal->message);
	return findings;
}

struct wp_findings *wp_findings_new(const struct wp_graph *graph, const struct wp_path *path,
                                    const struct wp_filter *filter, GError **error)
{
	g_autoptr(WpSurvey) survey = wp_survey_new(graph, path, filter);

	survey->replays = wp_graph_is_sound(graph, &survey->refusal);
	survey->idle_ns = survey->replays ? time_when_idle(graph, path) : 0;
	survey->notable = MIN_GAIN * survey->wall *
	                  (survey->idle_ns ? (double)survey->idle_ns / (double)graph->replayed_ns : 1);
	wp_survey_each(survey, N_CAUSES, find_cause, NULL);
	for (size_t i = N_CAUSES; i < G_N_ELEMENTS(searches); i++)
		searches[i].find(survey);
	wp_survey_blind(
		survey, (double)path->unresolved_ns, "waiting whose cause is unknown",
		"critical-path shows where. For MPI, record with the PMPI library, and merge all hosts.");

	g_autoptr(WpFindings) findings = collect(survey);
	if (findings->balanced && (survey->refusal || survey->blind)) {
		g_propagate_error(error, g_error_copy(survey->refusal ?: survey->blind));
		return NULL;
	}
	return g_steal_pointer(&findings);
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
	g_free(findings->no_gains);
	g_free(findings);
}
