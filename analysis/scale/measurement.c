#include "analysis/scale/measurement.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/profile/metrics.h"
#include "analysis/scale/siblings.h"
#include "analysis/summary/accesses.h"
#include "analysis/summary/cpu_time.h"

static const enum wp_spent spent_as[WP_USE_COUNT] = {
	[WP_USE_USEFUL] = WP_SPENT_WORK,
	[WP_USE_MEMORY] = WP_SPENT_WORK,
	[WP_USE_SERIAL] = WP_SPENT_SERIAL,
	[WP_USE_IMBALANCE] = WP_SPENT_IMBALANCE,
	[WP_USE_LOCKS] = WP_SPENT_LOCKS,
	[WP_USE_RUNTIME] = WP_SPENT_RUNTIME,
	[WP_USE_COMMUNICATION] = WP_SPENT_COMMUNICATION,
	[WP_USE_OTHER_WAITS] = WP_SPENT_WAITS,
	[WP_USE_NO_CPU] = WP_SPENT_NO_CPU,
	[WP_USE_UNKNOWN] = WP_SPENT_UNKNOWN,
	[WP_USE_UNUSED] = WP_SPENT_NO_THREAD,
};

static bool is_in_kernel(const struct wp_call_function *function)
{
	return g_str_equal(function->module, "[kernel]");
}

const char *wp_scale_function_name(const struct wp_own_code *own, uint32_t stack)
{
	const struct wp_call_function *function =
		&own->run->calls.functions[wp_own_function(own, stack)];

	return function->unnamed || is_in_kernel(function) ? function->module : function->name;
}

/* Taking and releasing a lock costs more under contention, and that is the lock's doing. */
static bool is_locking(const struct wp_calls *calls, const struct wp_node *node)
{
	static const char *const calls_on_locks[] = {"pthread_mutex_", "pthread_rwlock_",
	                                             "pthread_spin_", "mutex::", "Mutex::"};
	const char *entry = node->entry ? wp_calls_function(calls, node->entry)->name : "";

	for (size_t i = 0; i < G_N_ELEMENTS(calls_on_locks); i++)
		if (strstr(entry, calls_on_locks[i]))
			return true;
	return false;
}

static struct wp_scale_cost cost_of_stack(const struct wp_calls *calls, uint32_t stack,
                                          const double *uses, double beside_sibling)
{
	const struct wp_node *node = &calls->nodes[stack];
	bool in_kernel = is_in_kernel(&calls->functions[node->function]);
	double useful = uses[WP_USE_USEFUL];
	struct wp_scale_cost cost = {.work[WP_WORK_MEMORY] = uses[WP_USE_MEMORY]};

	for (enum wp_cpu_use use = 0; use < WP_USE_COUNT; use++)
		cost.spent[spent_as[use]] += uses[use];
	if (useful > 0 && is_locking(calls, node)) {
		cost.spent[WP_SPENT_WORK] -= useful;
		cost.spent[WP_SPENT_LOCKS] += useful;
	} else {
		cost.work[in_kernel ? WP_WORK_KERNEL : node->access] = useful;
	}
	cost.beside_sibling = MIN(beside_sibling, cost.spent[WP_SPENT_WORK]);
	return cost;
}

static void charge(struct wp_scale_figures *figures, const struct wp_own_code *own, uint32_t stack,
                   const struct wp_scale_cost *cost)
{
	const struct wp_node *place = &own->run->calls.nodes[own->nodes[stack]];
	const char *name = wp_scale_function_name(own, stack);

	wp_scale_cost_add(&figures->total, cost, 1);
	wp_scale_cost_add(wp_scale_figures_at(figures, WP_BY_FUNCTION, name, "", 0), cost, 1);
	wp_scale_cost_add(wp_scale_figures_at(figures, WP_BY_LINE, name, place->file, place->line),
	                  cost, 1);
}

static bool is_used(const double *uses)
{
	for (enum wp_cpu_use use = 0; use < WP_USE_COUNT; use++)
		if (uses[use] > 0)
			return true;
	return false;
}

static void add_times(struct wp_measurement *measurement, const struct wp_own_code *own,
                      const struct wp_cpu_time *time)
{
	const struct wp_calls *calls = &own->run->calls;
	g_autofree double *beside_sibling = wp_work_beside_sibling(own->run);
	double *spent = measurement->figures->total.spent;
	double rest = measurement->threads * measurement->wall;

	for (uint32_t stack = 0; stack < calls->n_nodes; stack++) {
		if (!is_used(time->by_stack[stack]))
			continue;
		struct wp_scale_cost cost =
			cost_of_stack(calls, stack, time->by_stack[stack], beside_sibling[stack]);

		charge(measurement->figures, own, stack, &cost);
	}
	/* The rest is negative where more threads ran at once than the run was asked to use. */
	for (enum wp_spent part = 0; part < WP_SPENT_COUNT; part++)
		rest -= spent[part];
	spent[WP_SPENT_NO_THREAD] = rest;
}

static void add_cpu_totals(struct wp_scale_figures *figures, const struct wp_run *run,
                           const struct wp_profile *profile)
{
	figures->total.cpu_total = profile->total[0].cpu;
	for (uint32_t id = 1; id < run->calls.n_functions; id++) {
		const struct wp_call_function *function = &run->calls.functions[id];
		const struct wp_function_cost *cost = &profile->functions[id];

		if (cost->total.cpu > 0)
			wp_scale_figures_at(figures, WP_BY_FUNCTION,
			                    function->unnamed ? function->module : function->name, "", 0)
				->cpu_total += function->unnamed ? cost->own.cpu : cost->total.cpu;
	}
	/* Some rows stand for no one function: the kernel with no caller, or time with no stack. */
	g_autoptr(GPtrArray) rows = wp_scale_rank(figures, WP_BY_FUNCTION, NULL, WP_SPENT_WORK);
	for (unsigned i = 0; i < rows->len; i++) {
		struct wp_scale_cost *cost = &((struct wp_scale_row *)rows->pdata[i])->cost;

		cost->cpu_total = MAX(cost->cpu_total, cost->spent[WP_SPENT_WORK]);
	}
}

/* By counter: its enum wp_work_event, or WP_WORK_EVENT_COUNT. */
static uint8_t *find_work_events(const struct wp_run *run, const struct wp_metrics *metrics)
{
	static const char *const names[] = {"instructions", "cycles", "cache-misses", NULL};
	uint8_t *events = g_new0(uint8_t, run->tables->n_counters);

	for (uint32_t counter = 0; counter < run->tables->n_counters; counter++) {
		int index = metrics->sources[counter].metric;
		bool whole = index >= 0 && metrics->list[index].status == WP_METRIC_COUNTED;
		const char *name = whole ? metrics->list[index].name : "";
		g_autofree char *bare = g_strndup(name, strcspn(name, ":"));

		while (names[events[counter]] && !g_str_equal(names[events[counter]], bare))
			events[counter]++;
	}
	return events;
}

/* Neighbours in one array or structure are one variable, and those on the heap one cache line. */
static void add_data(struct wp_scale_figures *figures, const struct wp_own_code *own,
                     const struct wp_counted *sample)
{
	const struct wp_tables *tables = own->run->tables;
	const struct wp_object *object = &tables->objects[sample->object];
	const char *symbol = tables->strings[object->name];
	g_autofree char *name = *symbol ? g_strndup(symbol, strcspn(symbol, "+"))
	                                : g_strdup_printf("the cache line at 0x%" PRIx64,
	                                                  object->key & -(uint64_t)WP_CACHE_LINE_BYTES);

	wp_scale_figures_at(figures, WP_BY_DATA, wp_scale_function_name(own, sample->stack), name, 0)
		->accesses[sample->level]++;
}

static void add_counts(struct wp_scale_figures *figures, const struct wp_own_code *own,
                       const struct wp_cpu_time *time)
{
	const struct wp_run *run = own->run;
	g_autofree struct wp_metrics *metrics = wp_metrics_new(run, false);
	g_autofree uint8_t *events = find_work_events(run, metrics);
	g_autofree struct wp_scale_cost **by_stack = g_new0(struct wp_scale_cost *, run->calls.n_nodes);

	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_counts; i++) {
			const struct wp_counted *sample = &run->threads[id].counts[i];
			uint8_t event = events[sample->counter];
			struct wp_scale_cost **cost = &by_stack[sample->stack];

			/* A spinning thread executes instructions too, but they are not the work's. */
			if (!sample->level &&
			    (event == WP_WORK_EVENT_COUNT || time->by_stack[sample->stack][WP_USE_USEFUL] <= 0))
				continue;
			*cost = *cost
			            ?: wp_scale_figures_at(figures, WP_BY_FUNCTION,
			                                   wp_scale_function_name(own, sample->stack), "", 0);
			if (event < WP_WORK_EVENT_COUNT)
				(*cost)->events[event] +=
					(double)sample->value * metrics->sources[sample->counter].scale;
			if (sample->level)
				(*cost)->accesses[sample->level]++;
			if (sample->level && sample->object)
				add_data(figures, own, sample);
		}
}

static const char *build_id_of(const struct wp_tables *tables, const char *program)
{
	for (uint32_t id = 1; id < tables->n_modules; id++) {
		g_autofree char *name = g_path_get_basename(tables->strings[tables->modules[id].path]);

		if (g_str_equal(name, program))
			return tables->strings[tables->modules[id].build_id];
	}
	return "";
}

static char *program_of(const struct wp_tables *tables, uint32_t command)
{
	return command ? g_path_get_basename(tables->strings[tables->commands[command].path])
	               : g_strdup("");
}

static void identify(struct wp_measurement *measurement, const struct wp_run *run,
                     const struct wp_profile *profile)
{
	const struct wp_tables *tables = run->tables;
	g_autofree double *cpu = g_new0(double, tables->n_commands);
	uint32_t busiest = 0;

	for (uint32_t id = 1; id < run->n_threads; id++) {
		uint32_t command = run->threads[id].command;

		cpu[command] += profile->threads[id].cpu;
		busiest = cpu[command] > cpu[busiest] ? command : busiest;
	}
	measurement->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (uint32_t command = 1; command < tables->n_commands; command++)
		g_hash_table_add(measurement->programs, program_of(tables, command));
	measurement->program = program_of(tables, busiest);
	measurement->build_id = g_strdup(build_id_of(tables, measurement->program));
	measurement->command = g_strsplit(wp_tables_property(tables, WP_PROP_COMMAND) ?: "",
	                                  (char[]){WP_ARGUMENT_SEPARATOR, 0}, -1);
	measurement->cpu_model = g_strdup(wp_tables_property(tables, WP_PROP_CPU_MODEL) ?: "");
}

struct wp_measurement *wp_measure(const struct wp_run *run, const struct wp_path *path,
                                  const char *file, uint32_t threads)
{
	struct wp_measurement *measurement = g_new(struct wp_measurement, 1);

	*measurement = (struct wp_measurement){
		.file = g_strdup(file),
		.threads = threads ?: wp_count_busy_workers(run),
		.guessed = !threads,
		.started = wp_count_started_workers(run),
		.created = run->n_threads - 1,
		.cpus = run->cpus,
		.wall = (double)run->wall,
		.sample_period = (double)run->sample_period,
		.figures = wp_scale_figures_new(),
		.caveats = wp_run_caveats(run),
		.exit_status = run->exit_status,
		.truncated = run->quality.truncated,
	};
	/* A run with one thread at work is serial code, and its idle CPUs are charged to that. */
	uint32_t workers = measurement->started > 1 ? MIN(measurement->started, measurement->threads)
	                                            : measurement->threads;
	g_autoptr(WpCpuTime) time = wp_cpu_time_for_threads(run, path, measurement->threads, workers);
	g_autoptr(WpProfile) profile = wp_profile_new(run, path, NULL);
	g_autoptr(WpOwnCode) own = wp_own_code_new(run);

	add_times(measurement, own, time);
	add_cpu_totals(measurement->figures, run, profile);
	add_counts(measurement->figures, own, time);
	identify(measurement, run, profile);
	return measurement;
}

void wp_measurement_free(struct wp_measurement *measurement)
{
	if (!measurement)
		return;
	g_free(measurement->file);
	wp_scale_figures_free(measurement->figures);
	g_strfreev(measurement->command);
	g_free(measurement->program);
	g_free(measurement->build_id);
	g_hash_table_unref(measurement->programs);
	g_free(measurement->cpu_model);
	g_strfreev(measurement->caveats);
	g_free(measurement);
}
