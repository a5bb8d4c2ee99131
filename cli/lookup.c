#include "cli/lookup.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "cli/options.h"
#include "cli/spelling.h"
#include "cli/suggest.h"
#include "views/format/shorten.h"

enum {
	SUGGESTIONS = 4,
	LISTED_FUNCTIONS = 12,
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

/* Returns how well those that match best do. `module` may be NULL. */
static enum wp_closeness choose_closest(const struct wp_calls *calls, const char *name,
                                        const char *module, bool *set)
{
	enum wp_closeness best = WP_NO_MATCH;
	for (uint32_t id = 0; id < calls->n_functions; id++) {
		if (module && !in_module(&calls->functions[id], module))
			continue;
		enum wp_closeness closeness = wp_spelling_compare(name, &calls->functions[id]);
		if (closeness > best) {
			memset(set, 0, id * sizeof *set);
			best = closeness;
		}
		set[id] = closeness == best && best != WP_NO_MATCH;
	}
	return best;
}

/* Whoever writes a short name means their own function, if they have one, and not a library's. */
static void prefer_program(const struct wp_calls *calls, bool *set)
{
	bool has_own = false;
	for (uint32_t id = 0; id < calls->n_functions; id++)
		has_own |= set[id] && calls->functions[id].code == WP_CODE_PROGRAM;
	for (uint32_t id = 0; has_own && id < calls->n_functions; id++)
		set[id] &= calls->functions[id].code == WP_CODE_PROGRAM;
}

/* Fails unless all of `set` are instances of one function. */
static bool check_one_meaning(const struct wp_calls *calls, const char *name, const bool *set,
                              GError **error)
{
	g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) choices = g_string_new(NULL);
	for (uint32_t id = 0; id < calls->n_functions; id++)
		if (set[id] && g_hash_table_add(paths, wp_spelling_path(&calls->functions[id])) &&
		    g_hash_table_size(paths) <= LISTED_FUNCTIONS)
			g_string_append_printf(choices, "\n  %s", calls->functions[id].name);
	guint count = g_hash_table_size(paths);
	return count == 1 ||
	       wp_cli_reject(error, "'%s' may mean %u functions. Name one, or all with '*%s':%s%s",
	                     name, count, name, choices->str,
	                     count > LISTED_FUNCTIONS ? "\n  ..." : "");
}

bool *wp_lookup_functions(const struct wp_run *run, const char *name, GError **error)
{
	g_autofree bool *set = g_new0(bool, run->calls.n_functions);
	enum wp_closeness closeness = choose_closest(&run->calls, name, NULL, set);
	const char *at = strrchr(name, '@');
	if (!closeness && at) {
		g_autofree char *function = g_strndup(name, at - name);
		closeness = choose_closest(&run->calls, function, at + 1, set);
	}
	if (closeness == WP_BY_LAST_SCOPES || closeness == WP_BY_OTHER_CASE) {
		prefer_program(&run->calls, set);
		if (!check_one_meaning(&run->calls, name, set, error))
			return NULL;
	}
	if (closeness)
		return g_steal_pointer(&set);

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
