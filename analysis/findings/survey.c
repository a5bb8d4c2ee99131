#include "analysis/findings/survey.h"

#include "analysis/summary/serial_code.h"
#include "base/parallel.h"

/* With more of the run than this beyond judging, it cannot be called balanced. */
#define MAX_BLIND 0.1

static void begin_results(struct wp_survey *survey)
{
	survey->findings = g_array_new(false, false, sizeof(struct wp_finding));
	survey->refusal = survey->blind = NULL;
	survey->explained_stacks = g_new0(bool, survey->run->calls.n_nodes);
	survey->explained_times = g_new0(struct wp_explained_times, survey->run->n_threads);
}

static void clear_results(struct wp_survey *survey)
{
	g_array_unref(survey->findings);
	g_clear_error(&survey->refusal);
	g_clear_error(&survey->blind);
	g_free(survey->explained_stacks);
	wp_explained_times_free_each(survey->explained_times, survey->run->n_threads);
}

struct wp_survey *wp_survey_new(const struct wp_graph *graph, const struct wp_path *path,
                                const struct wp_filter *filter)
{
	const struct wp_run *run = graph->run;
	struct wp_survey *survey = g_new(struct wp_survey, 1);

	*survey = (struct wp_survey){
		.run = run,
		.graph = graph,
		.path = path,
		.filter = g_memdup2(filter ?: &(struct wp_filter){0}, sizeof(*filter)),
		.own = wp_own_code_new(run),
		.overheads = wp_overheads_by_stack(run),
		.serial = wp_serial_stacks(run, path),
	};
	begin_results(survey);
	survey->filter->fold = NULL; /* a remedy applies to the code that really ran */
	survey->profile = wp_profile_new(run, path, survey->filter);
	survey->wall = survey->profile->total[0].wall;
	return survey;
}

void wp_survey_free(struct wp_survey *survey)
{
	g_free(survey->filter);
	wp_profile_free(survey->profile);
	wp_own_code_free(survey->own);
	g_free(survey->overheads);
	clear_results(survey);
	g_free(survey);
}

static void merge(struct wp_survey *survey, struct wp_survey *branch)
{
	g_array_append_vals(survey->findings, branch->findings->data, branch->findings->len);
	survey->refusal = survey->refusal ?: g_steal_pointer(&branch->refusal);
	survey->blind = survey->blind ?: g_steal_pointer(&branch->blind);
	for (uint32_t id = 0; id < survey->run->calls.n_nodes; id++)
		survey->explained_stacks[id] |= branch->explained_stacks[id];
	for (uint32_t thread = 0; thread < survey->run->n_threads; thread++)
		WP_EACH (time, branch->explained_times[thread])
			wp_explained_times_add(&survey->explained_times[thread], *time);
	clear_results(branch);
}

struct branches {
	struct wp_survey *surveys;
	wp_search *search;
	const void *context;
};

static void search_branch(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
	const struct branches *branches = context;

	branches->search(&branches->surveys[index], index, branches->context);
}

void wp_survey_each(struct wp_survey *survey, size_t count, wp_search *search, const void *context)
{
	g_autofree struct wp_survey *surveys = g_new(struct wp_survey, count);

	for (size_t i = 0; i < count; i++) {
		surveys[i] = *survey;
		begin_results(&surveys[i]);
	}
	wp_parallel_for(count, wp_workers_for(survey->run->quality.events, MAX(count, 1)),
	                search_branch, &(struct branches){surveys, search, context});
	for (size_t i = 0; i < count; i++)
		merge(survey, &surveys[i]);
}

static void set_gain(const struct wp_survey *survey, struct wp_finding *finding,
                     const struct wp_prediction *prediction)
{
	double wall = (double)survey->run->wall, after = (double)prediction->predicted_ns;
	double gain = MIN((double)(survey->idle_ns ?: prediction->replayed_ns) - after, wall);

	finding->forecast = true;
	/* The remedy has its part of the range, and the idle machine the rest. */
	double part = gain / ((double)prediction->replayed_ns - after);
	finding->gain_ns = (uint64_t)gain;
	finding->gain_low_ns = (uint64_t)MAX(0, gain - part * ((double)prediction->high_ns - after));
	finding->gain_high_ns = (uint64_t)MIN(gain + part * (after - (double)prediction->low_ns), wall);
}

struct wp_finding *wp_add_unforecast(struct wp_survey *survey, enum wp_finding_kind kind,
                                     uint32_t stack, double observed_ns)
{
	struct wp_finding finding = {
		.kind = kind,
		.node = survey->own->nodes[stack],
		.function = wp_own_function(survey->own, stack),
		.observed_ns = (uint64_t)CLAMP(observed_ns, 0, survey->wall),
		.what_if = g_new0(char *, 1),
	};

	g_array_append_val(survey->findings, finding);
	return &g_array_index(survey->findings, struct wp_finding, survey->findings->len - 1);
}

struct wp_finding *wp_try_remedy(struct wp_survey *survey, enum wp_finding_kind kind,
                                 uint32_t stack, double observed_ns, struct wp_scenario *remedy)
{
	/* A hot loop's remedy is modest on purpose, so less is asked of it. */
	double least = survey->notable / (kind == WP_FINDING_HOT_LOOP ? 3 : 1);

	if (survey->idle_ns)
		wp_scenario_idle_machine(remedy);
	uint64_t wanted =
		(uint64_t)MAX((double)(survey->idle_ns ?: survey->graph->replayed_ns) - least, 0);
	g_autoptr(WpPrediction) prediction =
		survey->replays ? wp_predict_time(survey->graph, remedy, wanted,
	                                      survey->refusal ? NULL : &survey->refusal)
						: NULL;
	if (prediction ? prediction->predicted_ns >= wanted : MIN(observed_ns, survey->wall) <= least)
		return NULL;
	struct wp_finding *finding = wp_add_unforecast(survey, kind, stack, observed_ns);
	if (prediction)
		set_gain(survey, finding, prediction);
	if (survey->idle_ns)
		wp_finding_add_option(finding, "--idle-machine", NULL);
	return finding;
}

void wp_finding_add_option(struct wp_finding *finding, const char *option, const char *format, ...)
{
	guint length = g_strv_length(finding->what_if);

	if (!finding->forecast)
		return;
	finding->what_if = g_renew(char *, finding->what_if, length + 3);
	char **next = finding->what_if + length;
	next[0] = g_strdup(option);
	next[1] = next[2] = NULL;
	if (format) {
		va_list arguments;
		va_start(arguments, format);
		next[1] = g_strdup_vprintf(format, arguments);
		va_end(arguments);
	}
}

void wp_survey_explain(struct wp_survey *survey, uint32_t thread, uint64_t start, uint64_t end)
{
	wp_explained_times_add(&survey->explained_times[thread],
	                       (struct wp_explained_time){start, end});
}

void wp_survey_blind(struct wp_survey *survey, double ns, const char *what, const char *remedy)
{
	double wall = (double)survey->run->wall;
	if (!survey->blind && ns > MAX_BLIND * wall)
		g_set_error(&survey->blind, WP_REPLAY_ERROR, WP_REPLAY_REFUSED,
		            "no findings: %.0f%% of the run is %s\n%s", wp_percent(ns, wall), what, remedy);
}

char *wp_function_argument(const struct wp_calls *calls, uint32_t function)
{
	const struct wp_call_function *own = &calls->functions[function];
	for (uint32_t other = 0; other < calls->n_functions; other++)
		if (other != function && g_str_equal(calls->functions[other].name, own->name))
			return g_strdup_printf("%s@%s", own->name, own->module);
	return g_strdup(own->name);
}

bool *wp_nodes_of_place(const struct wp_calls *calls, uint32_t id, char **argument)
{
	const struct wp_node *node = &calls->nodes[id];
	g_autofree char *file = g_path_get_basename(node->file);
	bool *nodes = node->line ? wp_nodes_of_line(calls, file, node->line) : NULL;

	*argument = nodes ? g_strdup_printf("%s:%u", file, node->line)
	                  : wp_function_argument(calls, node->function);
	return nodes ?: wp_nodes_of_function(calls, node->function);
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

void wp_add_thread_time(const struct wp_run *run, uint32_t id, uint64_t start, uint64_t end,
                        double *ns)
{
	const struct wp_thread *thread = &run->threads[id];

	for (uint32_t at = thread->n_spans ? wp_thread_span_at(thread, start) : 0;
	     at < thread->n_spans && thread->spans[at].start < end; at++) {
		const struct wp_span *span = &thread->spans[at];
		uint64_t from = MAX(start, (uint64_t)span->start), to = MIN(end, wp_span_end(span));

		ns[span->stack] += to > from ? (double)(to - from) : 0;
	}
}

uint32_t wp_index_of_max(const double *values, uint32_t count)
{
	uint32_t best = 0;
	for (uint32_t i = 1; i < count; i++)
		if (values[i] > values[best])
			best = i;
	return best;
}
