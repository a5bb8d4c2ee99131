#include "cli/lookup.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "cli/options.h"
#include "cli/suggest.h"
#include "views/format/shorten.h"

enum {
	SUGGESTIONS = 4,
	LISTED_THREADS = 6
};

static bool matches(const char *pattern, const char *name)
{
	return strcmp(pattern, name) == 0 ||
	       (strpbrk(pattern, "*?") && fnmatch(pattern, name, FNM_NOESCAPE) == 0);
}

static void reject_unknown(const char *kind, const char *text, const GPtrArray *known,
                           const char *listing, GError **error)
{
	g_autofree char *suggestion = wp_suggest(text, known, SUGGESTIONS);
	wp_cli_reject(error, "the recording has no %s '%s'%s\n'wallprof %s' lists those that it has.",
	              kind, text, suggestion, listing);
}

static bool in_module(const struct wp_call_function *function, const char *name)
{
	size_t length = strlen(name);
	return length && (matches(name, function->module) || strcmp(name, function->module_path) == 0 ||
	                  (strncmp(name, function->module, length) == 0 &&
	                   g_str_has_prefix(function->module + length, ".so")));
}

enum closeness {
	NO_MATCH,
	BY_WILDCARD,
	BY_LAST_SCOPES,
	BY_BARE_NAME,
	BY_NAME
};

static enum closeness compare_function(const char *wanted, const char *name)
{
	g_autofree char *plain = wp_name_without_parameters(name), *bare = wp_name_bare(name);
	if (strcmp(wanted, name) == 0 || strcmp(wanted, plain) == 0)
		return BY_NAME;
	if (strcmp(wanted, bare) == 0)
		return BY_BARE_NAME;
	g_autofree char *scoped = g_strconcat("::", wanted, NULL);
	if (g_str_has_suffix(bare, scoped) || g_str_has_suffix(plain, scoped) ||
	    g_str_has_suffix(name, scoped))
		return BY_LAST_SCOPES;
	return matches(wanted, name) || matches(wanted, bare) ? BY_WILDCARD : NO_MATCH;
}

static bool *closest_functions(const struct wp_calls *calls, const char *name, const char *module)
{
	bool *set = g_new0(bool, calls->n_functions);
	enum closeness best = NO_MATCH;
	for (uint32_t id = 0; id < calls->n_functions; id++) {
		if (module && !in_module(&calls->functions[id], module))
			continue;
		enum closeness closeness = compare_function(name, calls->functions[id].name);
		if (closeness > best) {
			memset(set, 0, id * sizeof *set);
			best = closeness;
		}
		set[id] = closeness == best && best != NO_MATCH;
	}
	if (best == NO_MATCH)
		g_clear_pointer(&set, g_free);
	return set;
}

bool *wp_lookup_functions(const struct wp_run *run, const char *name, GError **error)
{
	bool *set = closest_functions(&run->calls, name, NULL);
	const char *at = strrchr(name, '@');
	if (!set && at) {
		g_autofree char *function = g_strndup(name, at - name);
		set = closest_functions(&run->calls, function, at + 1);
	}
	if (set)
		return set;

	g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
	for (uint32_t id = 1; id < run->calls.n_functions; id++)
		g_ptr_array_add(known, wp_name_bare(run->calls.functions[id].name));
	reject_unknown("function", name, known, "report --limit 0", error);
	return NULL;
}

bool *wp_lookup_module(const struct wp_run *run, const char *name, GError **error)
{
	g_autofree bool *set = g_new0(bool, run->calls.n_functions);
	g_autoptr(GPtrArray) known = g_ptr_array_new();
	bool found = false;
	for (uint32_t id = 0; id < run->calls.n_functions; id++) {
		found |= set[id] = in_module(&run->calls.functions[id], name);
		g_ptr_array_add(known, (char *)run->calls.functions[id].module);
	}
	if (found)
		return g_steal_pointer(&set);
	reject_unknown("module", name, known, "report --by module", error);
	return NULL;
}

bool *wp_lookup_regions(const struct wp_run *run, const char *name, GError **error)
{
	g_autofree bool *set = g_new0(bool, run->calls.n_functions);
	g_autoptr(GPtrArray) known = g_ptr_array_new();
	bool found = false;
	for (uint32_t id = 0; id < run->calls.n_functions; id++) {
		const char *region = run->calls.functions[id].region;
		if (!region)
			continue;
		found |= set[id] = matches(name, region);
		g_ptr_array_add(known, (char *)region);
	}
	if (found)
		return g_steal_pointer(&set);
	reject_unknown("region", name, known, "regions", error);
	return NULL;
}

static bool parse_id(const char *text, uint32_t *id)
{
	guint64 value = 0;
	bool parsed = g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &value, NULL);
	*id = value;
	return parsed;
}

static const char *process_name(const struct wp_run *run, const struct wp_thread *thread)
{
	const char *path = run->tables->strings[run->tables->commands[thread->command].path];
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : *path ? path : thread->name;
}

static bool *find_threads(const struct wp_run *run, const char *text, bool by_process,
                          GError **error)
{
	g_autofree bool *set = g_new0(bool, run->n_threads);
	g_autoptr(GPtrArray) known = g_ptr_array_new();
	uint32_t number;
	bool numeric = parse_id(text, &number), found = false;
	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		if (!thread->n_spans)
			continue;
		const char *name = by_process ? process_name(run, thread) : thread->name;
		found |= set[id] =
			(numeric && number == (by_process ? thread->pid : thread->tid)) || matches(text, name);
		g_ptr_array_add(known, (char *)name);
	}
	if (found)
		return g_steal_pointer(&set);
	reject_unknown(by_process ? "process" : "thread", text, known,
	               by_process ? "report --by process" : "report --by thread", error);
	return NULL;
}

bool *wp_lookup_threads(const struct wp_run *run, const char *text, GError **error)
{
	return find_threads(run, text, false, error);
}

bool *wp_lookup_process(const struct wp_run *run, const char *text, GError **error)
{
	return find_threads(run, text, true, error);
}

uint32_t wp_lookup_thread(const struct wp_run *run, const char *text, uint64_t time, GError **error)
{
	g_autofree bool *set = wp_lookup_threads(run, text, error);
	if (!set)
		return 0;
	g_autoptr(GString) tids = g_string_new(NULL);
	uint32_t any = 0, alive = 0, n_any = 0, n_alive = 0;
	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		if (!set[id])
			continue;
		any = id;
		if (++n_any <= LISTED_THREADS)
			g_string_append_printf(tids, " %u", thread->tid);
		if (thread->start <= time && time <= thread->end) {
			alive = id;
			n_alive++;
		}
	}
	if (n_any == 1 || n_alive == 1)
		return n_any == 1 ? any : alive;
	wp_cli_reject(error, "'%s' names %u threads; give one tid (%s%s) and a time when it was alive",
	              text, n_any, tids->str + 1, n_any > LISTED_THREADS ? " ..." : "");
	return 0;
}

bool wp_lookup_time(const struct wp_run *run, const char *text, uint64_t *ns, GError **error)
{
	for (uint32_t i = 0; i < run->n_marks; i++)
		if (strcmp(text, run->tables->strings[run->marks[i].id]) == 0) {
			*ns = run->marks[i].time;
			return true;
		}
	if (!g_str_has_suffix(text, "%"))
		return wp_cli_parse_time(text, ns, error);
	char *end;
	double percent = g_ascii_strtod(text, &end);
	if (end == text || strcmp(end, "%") != 0 || !(percent >= 0 && percent <= 100))
		return wp_cli_reject(error, "'%s' is not a share of the run, from 0%% to 100%%", text);
	*ns = llround((double)run->wall * percent / 100);
	return true;
}
