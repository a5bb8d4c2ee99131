/* Lock contention: threads wait for one lock, and the code that runs under it holds them up. */
#include "analysis/findings/nesting.h"
#include "analysis/findings/searches.h"
#include "analysis/model/added_objects.h"

struct holding {
	struct wp_survey *survey;
	double *ns; /* by node: what holders did */
};

static void add_holding(struct holding *holding, uint32_t thread, uint64_t start, uint64_t end)
{
	wp_survey_explain(holding->survey, thread, start, end);
	if (wp_survey_covers(holding->survey, thread, start, end))
		wp_add_thread_time(holding->survey->run, thread, start, end, holding->ns);
}

/* A lock that is only spun on has no sections. Its holder is known from the spins that it ended. */
static void add_spins(struct holding *holding, const struct wp_lock *lock)
{
	const struct wp_run *run = holding->survey->run;
	g_autofree bool *takers = g_new0(bool, run->calls.n_functions);

	for (uint32_t i = 0; i < lock->n_waiters; i++)
		takers[wp_owner_function(run, lock->waiters[i].stack)] = true;
	for (uint32_t id = 1; id < run->n_threads; id++)
		WP_EACH (wait, holding->survey->graph->model->waits[id])
			if (wait->reason == WP_REASON_LOCK && wait->waker && wait->cause != WP_WAIT_RESOURCE &&
			    takers[wp_owner_function(run, wait->stack)])
				add_holding(holding, wait->waker, wait->start, wait->until);
}

/* Marks the lock's critical sections as explained. Returns a sentence on what runs in them, or "".
 * A finding whose waiters show no code of the program, as in Go or interpreted Java, moves there.
 */
static char *explain_sections(struct wp_survey *survey, const struct wp_lock *lock,
                              struct wp_finding *finding)
{
	const struct wp_model *model = survey->graph->model;
	g_autofree double *ns = g_new0(double, survey->run->calls.n_nodes);
	struct holding holding = {survey, ns};

	WP_EACH (section, model->sections)
		if (lock->object && model->resources.at[section->resource].object == lock->object)
			add_holding(&holding, section->thread, section->start, section->end);
	add_spins(&holding, lock);
	struct wp_own_place held = wp_own_heaviest(survey->own, ns);
	if (!held.function)
		return g_strdup("");
	if (survey->run->calls.functions[finding->function].code != WP_CODE_PROGRAM) {
		finding->function = held.function;
		finding->node = held.node;
	}
	g_autofree char *shares = wp_own_shares(survey->own, ns);
	return g_strdup_printf(" Its holders' time is %s.", shares);
}

/* `symbol` is the lock's variable, or NULL. */
static void describe_lock(struct wp_finding *finding, const char *symbol, const char *function)
{
	finding->title = symbol ? g_strdup_printf("Lock contention on %s in %s", symbol, function)
	                        : g_strdup_printf("Lock contention in %s", function);
	finding->advice = g_strdup("Move work out of the critical section, split the lock, or keep "
	                           "data per thread and merge it afterwards.");
}

static void describe_gil(struct wp_finding *finding, const char *function)
{
	finding->title = g_strdup_printf("Threads take turns with Python's GIL in %s", function);
	finding->advice =
		g_strdup("Only one thread runs Python code at a time. Use processes "
	             "(ProcessPoolExecutor, multiprocessing) or a free-threaded build, or "
	             "move the work to native code that releases the GIL, such as NumPy.");
}

static void try_lock(struct wp_survey *survey, const struct wp_lock *lock)
{
	if (wp_threads_variable_at(&survey->run->calls, lock->waiters[0].stack) &&
	    wp_has_nesting(survey))
		return;
	bool inferred = lock->object >= survey->run->n_recorded_objects;
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	wp_scenario_uncontend(remedy, lock);
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_LOCK, lock->waiters[0].stack,
	                                           (double)lock->path_ns, remedy);
	if (!finding)
		return;
	g_autofree char *held = explain_sections(survey, lock, finding);
	g_autofree char *function = wp_own_name(survey->own, finding->function);
	if (inferred && g_str_equal(lock->name, WP_GIL_NAME))
		describe_gil(finding, function);
	else
		describe_lock(finding, lock->named && !inferred ? lock->name : NULL, function);
	finding->evidence = g_strdup_printf(
		"%u thread%s waited for the lock %" G_GUINT64_FORMAT
		" time%s. The critical path waited for it during %.0f%% of the time.%s",
		lock->threads, lock->threads == 1 ? "" : "s", lock->waits, lock->waits == 1 ? "" : "s",
		wp_percent((double)lock->path_ns, survey->wall), held);
	finding->assumption = g_strdup("if nobody had to wait for it");
	wp_finding_add_option(finding, "--uncontend", "%s", lock->name);
}

void wp_find_contention(struct wp_survey *survey)
{
	g_autoptr(WpLocks) locks = wp_locks_new(survey->run, survey->path, survey->filter);
	for (uint32_t i = 0; i < MIN(locks->n_locks, WP_MAX_CANDIDATES); i++)
		if ((double)locks->locks[i].wait_ns >= survey->notable)
			try_lock(survey, &locks->locks[i]);
}
