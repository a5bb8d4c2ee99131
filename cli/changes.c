#include "cli/changes.h"

#include <math.h>

#include "analysis/model/places.h"
#include "analysis/profile/select.h"
#include "analysis/summary/job_tasks.h"
#include "analysis/summary/overheads.h"
#include "cli/lookup.h"
#include "cli/options.h"
#include "cli/suggest.h"

#define MIN_FACTOR 0.001

void wp_change_options_clear(struct wp_change_options *options)
{
	g_strfreev(options->speedups);
	g_strfreev(options->parallelized);
	g_strfreev(options->uncontended);
	g_strfreev(options->balanced);
	g_strfreev(options->schedules);
	g_strfreev(options->overlapped);
}

/* What follows the last "=" of TARGET=VALUE, or "". A C++ operator's name may have one too. */
static const char *value_of(const char *text)
{
	const char *equals = strrchr(text, '=');
	return equals && equals != text ? equals + 1 : "";
}

static char *target_of(const char *text)
{
	return g_strndup(text, value_of(text) - 1 - text);
}

/* NAN unless it is a factor. */
static double parse_factor(const char *text)
{
	char *end;
	double factor = g_ascii_strtod(text, &end);
	return end != text && (!*end || g_str_equal(end, "x")) && factor >= MIN_FACTOR ? factor : NAN;
}

/* 0 unless it is a whole number from 1 to `most`. */
static uint32_t parse_count(const char *text, uint32_t most)
{
	guint64 count;
	return g_ascii_string_to_unsigned(text, 10, 1, most, &count, NULL) ? count : 0;
}

/* KIND[,CHUNK], spelt as in a schedule clause. Returns WP_SCHEDULE_NONE for anything else. */
static enum wp_schedule parse_schedule(const char *text, uint32_t *chunk)
{
	g_auto(GStrv) words = g_strsplit(text, ",", 2);
	*chunk = words[0] && words[1] ? parse_count(g_strstrip(words[1]), UINT32_MAX) : 0;
	for (enum wp_schedule kind = WP_SCHEDULE_STATIC; words[0] && kind <= WP_SCHEDULE_GUIDED; kind++)
		if (g_ascii_strcasecmp(g_strstrip(words[0]), wp_schedule_names[kind]) == 0 &&
		    (*chunk || !words[1]))
			return kind;
	return WP_SCHEDULE_NONE;
}

bool wp_change_options_check(const struct wp_change_options *options, GError **error)
{
	for (char **text = options->schedules; text && *text; text++)
		if (!parse_schedule(value_of(*text), &(uint32_t){0}))
			return wp_cli_reject(error,
			                     "--schedule takes PLACE=KIND[,CHUNK], not '%s'\n"
			                     "The kind is static, dynamic or guided, and the chunk at least 1.",
			                     *text);
	for (char **text = options->speedups; text && *text; text++)
		if (isnan(parse_factor(value_of(*text))))
			return wp_cli_reject(
				error,
				"--speedup takes TARGET=FACTOR, not '%s'\n"
				"The factor is at least %g: 2 is twice as fast, 0.5 half, and inf takes no time.",
				*text, MIN_FACTOR);
	for (char **text = options->parallelized; text && *text; text++)
		if (!parse_count(value_of(*text), WP_MAX_CPUS))
			return wp_cli_reject(error, "--parallelize takes FUNC=N, with N from 1 to %d, not '%s'",
			                     WP_MAX_CPUS, *text);
	static const char *const readings[] = {"shared", "separate", NULL};
	return !options->pools || wp_cli_parse_choice("--pools", options->pools, readings, error) >= 0;
}

/* What follows "KIND:", or NULL. "thread::run" is a function. */
static const char *after_prefix(const char *text, const char *kind)
{
	size_t length = strlen(kind);
	return g_str_has_prefix(text, kind) && text[length] == ':' && text[length + 1] != ':'
	           ? text + length + 1
	           : NULL;
}

/* By node, for FILE:LINE. Returns false if `text` has another form. */
static bool find_line(const struct wp_run *run, const char *text, bool **nodes, GError **error)
{
	const char *colon = strrchr(text, ':');
	uint32_t line = colon ? parse_count(colon + 1, UINT32_MAX) : 0;
	if (!line)
		return false;
	g_autofree char *file = g_strndup(text, colon - text);
	*nodes = wp_nodes_of_line(&run->calls, file, line);
	if (!*nodes)
		wp_cli_reject(error,
		              "no sample or wait is at line %u of '%s'\n"
		              "'wallprof annotate FUNC' shows the lines that have any.",
		              line, file);
	return true;
}

/* By node, for FUNC, FILE:LINE, module:NAME or region:NAME. */
static bool *find_code(const struct wp_run *run, const char *text, GError **error)
{
	const char *module = after_prefix(text, "module"), *region = after_prefix(text, "region");
	bool *nodes = NULL;
	if (!module && !region && find_line(run, text, &nodes, error))
		return nodes;
	g_autofree bool *functions = module   ? wp_lookup_module(run, module, error)
	                             : region ? wp_lookup_regions(run, region, error)
	                                      : wp_lookup_functions(run, text, error);
	return functions ? wp_select_ending(&run->calls, functions, NULL) : NULL;
}

/* `text` is KIND or KIND:FUNC. */
static bool shorten_waits(struct wp_scenario *scenario, const struct wp_run *run, const char *text,
                          double factor, const char *label, GError **error)
{
	const char *names[WP_REASON_COUNT] = {0}, *colon = strchr(text, ':');
	for (enum wp_reason reason = 1; reason < WP_REASON_COUNT; reason++)
		names[reason - 1] = wp_reason_name(reason);
	g_autofree char *kind = g_strndup(text, colon ? (size_t)(colon - text) : strlen(text));
	int index = wp_cli_parse_choice("the kind of wait", g_str_equal(kind, "sleep") ? "timer" : kind,
	                                names, error);
	if (index < 0)
		return false;
	if (!wp_run_has_outside_wait(run, index + 1))
		return wp_cli_reject(
			error,
			"the run has no %s wait that was ended from outside the program\n"
			"A wait for another thread ends sooner when that thread's work is sped up.",
			kind);
	g_autofree bool *nodes = colon ? find_code(run, colon + 1, error) : NULL;
	if (colon && !nodes)
		return false;
	wp_scenario_shorten_waits(scenario, index + 1, nodes, factor, label);
	return true;
}

/* `text` is KIND or KIND:PLACE. */
static bool cut_overhead(struct wp_scenario *scenario, const struct wp_run *run, const char *text,
                         double factor, const char *label, GError **error)
{
	const char *colon = strchr(text, ':');
	g_autofree char *kind = g_strndup(text, colon ? (size_t)(colon - text) : strlen(text));
	int index = wp_cli_parse_choice("the kind of overhead", kind, wp_overhead_names, error);
	g_autofree bool *within = colon && index >= 0 ? find_code(run, colon + 1, error) : NULL;
	if (index < 0 || (colon && !within))
		return false;
	g_autofree bool *stacks = wp_overhead_stacks(run, index + 1, within);
	wp_scenario_speed_up_overhead(scenario, stacks, factor, label);
	if (index + 1 == WP_OVERHEAD_RUNTIME && !within)
		wp_scenario_speed_up_barriers(scenario, factor);
	return true;
}

static bool speed_up(struct wp_scenario *scenario, const struct wp_run *run, const char *text,
                     GError **error)
{
	g_autofree char *target = target_of(text);
	double factor = parse_factor(value_of(text));
	g_autofree char *label = isinf(factor) ? g_strdup_printf("%s taking no time", target)
	                         : factor < 1  ? g_strdup_printf("%s %.3gx slower", target, 1 / factor)
	                                       : g_strdup_printf("%s %gx faster", target, factor);
	const char *wait = after_prefix(target, "wait"), *thread = after_prefix(target, "thread");
	const char *process = after_prefix(target, "process");
	const char *overhead = after_prefix(target, "overhead");
	if (overhead)
		return cut_overhead(scenario, run, overhead, factor, label, error);
	if (wait)
		return shorten_waits(scenario, run, wait, factor, label, error);
	g_autofree bool *chosen = thread    ? wp_lookup_threads(run, thread, error)
	                          : process ? wp_lookup_process(run, process, error)
	                                    : find_code(run, target, error);
	if (chosen)
		(thread || process ? wp_scenario_speed_up_threads : wp_scenario_speed_up)(scenario, chosen,
		                                                                          factor, label);
	return chosen;
}

static bool parallelize(struct wp_scenario *scenario, const struct wp_run *run, const char *text,
                        GError **error)
{
	g_autofree char *target = target_of(text);
	g_autofree bool *nodes = find_code(run, target, error);
	uint32_t ways = parse_count(value_of(text), WP_MAX_CPUS);
	g_autofree char *label = g_strdup_printf("%s split among %u threads", target, ways);
	if (nodes)
		wp_scenario_parallelize(scenario, nodes, ways, label);
	return nodes;
}

static bool reschedule(struct wp_scenario *scenario, const struct wp_run *run, const char *text,
                       GError **error)
{
	g_autofree char *target = target_of(text);
	g_autofree bool *nodes = find_code(run, target, error);
	g_autofree char *label = g_strdup_printf("schedule(%s) at %s", value_of(text), target);
	uint32_t chunk;
	enum wp_schedule kind = parse_schedule(value_of(text), &chunk);
	if (nodes)
		wp_scenario_set_schedule(scenario, nodes, kind, chunk, label);
	return nodes;
}

static bool balance(struct wp_scenario *scenario, const struct wp_run *run, const char *text,
                    GError **error)
{
	g_autofree bool *nodes = find_code(run, text, error);
	g_autofree char *label = g_strdup_printf("the work at %s split evenly", text);
	if (nodes)
		wp_scenario_balance(scenario, nodes, label);
	return nodes;
}

static bool overlap(struct wp_scenario *scenario, const struct wp_run *run, const char *text,
                    GError **error)
{
	g_autofree bool *nodes = find_code(run, text, error);
	g_autofree char *label = g_strdup_printf("no waiting for messages at %s", text);
	if (nodes)
		wp_scenario_overlap(scenario, nodes, label);
	return nodes;
}

static bool start_first(struct wp_scenario *scenario, const struct wp_run *run, const char *text,
                        GError **error)
{
	g_autofree bool *threads = wp_lookup_process(run, text, error);
	if (!threads)
		return false;
	uint32_t task = wp_longest_job_of(run, threads);
	if (!task)
		return wp_cli_reject(error,
		                     "process '%s' is no job that waited for a slot\n--start-first takes a "
		                     "process that make, ninja, xargs -P or their like started.",
		                     text);
	g_autofree char *label = g_strdup_printf("job %s started first", text);
	wp_scenario_start_first(scenario, task, label);
	return true;
}

static bool uncontend(struct wp_scenario *scenario, const struct wp_locks *locks, const char *name,
                      GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	bool found = false;
	for (const struct wp_lock *lock = locks->locks; lock < locks->locks + locks->n_locks; lock++) {
		g_ptr_array_add(names, lock->name);
		if (g_str_equal(name, lock->name) || g_pattern_match_simple(name, lock->name)) {
			wp_scenario_uncontend(scenario, lock);
			found = true;
		}
	}
	g_autofree char *nearest = wp_suggest(name, names, 3);
	return found || wp_cli_reject(error,
	                              "no thread waited for a lock called '%s'%s\n"
	                              "'wallprof locks' lists the contended ones.",
	                              name, nearest);
}

struct wp_scenario *wp_change_options_resolve(const struct wp_change_options *options,
                                              const struct wp_run *run, const struct wp_path *path,
                                              GError **error)
{
	g_autoptr(WpScenario) scenario = wp_scenario_new(run);
	g_autoptr(WpLocks) locks = options->uncontended ? wp_locks_new(run, path, NULL) : NULL;
	bool ok = true;
	for (char **text = options->speedups; ok && text && *text; text++)
		ok = speed_up(scenario, run, *text, error);
	for (char **text = options->parallelized; ok && text && *text; text++)
		ok = parallelize(scenario, run, *text, error);
	for (char **text = options->schedules; ok && text && *text; text++)
		ok = reschedule(scenario, run, *text, error);
	for (char **text = options->balanced; ok && text && *text; text++)
		ok = balance(scenario, run, *text, error);
	for (char **text = options->uncontended; ok && text && *text; text++)
		ok = uncontend(scenario, locks, *text, error);
	if (options->pools)
		wp_scenario_settle_pools(scenario, g_ascii_strcasecmp(options->pools, "shared") == 0);
	if (options->threads)
		wp_scenario_set_threads(scenario, options->threads);
	for (char **text = options->overlapped; ok && text && *text; text++)
		ok = overlap(scenario, run, *text, error);
	if (ok && options->first_job)
		ok = start_first(scenario, run, options->first_job, error);
	if (options->jobs)
		wp_scenario_set_jobs(scenario, options->jobs);
	if (options->cpus)
		wp_scenario_set_cpus(scenario, options->cpus);
	if (options->unpin)
		wp_scenario_unpin(scenario);
	if (options->idle)
		wp_scenario_idle_machine(scenario);
	return ok ? g_steal_pointer(&scenario) : NULL;
}
