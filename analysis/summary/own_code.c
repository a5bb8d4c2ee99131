#include "analysis/summary/own_code.h"

#include <string.h>

#define MAX_COMMAND 60 /* characters */
#define MAX_LISTED 3
#define MIN_LISTED_SHARE 0.1

static bool is_jit(const struct wp_run *run, const struct wp_call_function *function)
{
	const struct wp_tables *tables = run->tables;

	for (uint32_t id = 1; id < tables->n_modules; id++)
		if (tables->modules[id].kind == WP_MODULE_JIT &&
		    function->module_path == tables->strings[tables->modules[id].path])
			return true;
	return false;
}

/* Packages of interpreted languages come with their sources, and yet are not the user's. */
static bool is_own_source(const char *file)
{
	return *file && *file != '<' && !strstr(file, "/site-packages/") &&
	       !strstr(file, "/dist-packages/") && !strstr(file, "/node_modules/");
}

static bool *find_editable(const struct wp_run *run)
{
	const struct wp_calls *calls = &run->calls;
	bool *editable = g_new0(bool, calls->n_functions);
	const char *last_module = NULL;
	bool jit = false;

	for (uint32_t id = 1; id < calls->n_functions; id++) {
		const struct wp_call_function *function = &calls->functions[id];

		if (function->module_path != last_module)
			jit = is_jit(run, function);
		last_module = function->module_path;
		editable[id] = function->code == WP_CODE_PROGRAM && !function->unnamed &&
		               (*function->file ? is_own_source(function->file) : jit);
	}
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		if (is_own_source(calls->nodes[id].file) &&
		    wp_calls_function(calls, id)->code == WP_CODE_PROGRAM)
			editable[calls->nodes[id].function] = true;
	return editable;
}

static uint32_t *find_nodes(const struct wp_run *run, const bool *editable)
{
	const struct wp_calls *calls = &run->calls;
	uint32_t *nodes = g_new0(uint32_t, calls->n_nodes);

	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id], *above = &calls->nodes[nodes[node->parent]];
		bool from_header = (node->flags & WP_NODE_INLINED) && !g_str_equal(node->file, above->file);
		const struct wp_call_function *function = &calls->functions[node->function];
		bool beside = function->code == WP_CODE_PROGRAM && !function->unnamed &&
		              function->module_path == calls->functions[above->function].module_path;

		if (editable[above->function] && (from_header || !(editable[node->function] || beside)))
			nodes[id] = nodes[node->parent];
		else
			nodes[id] = node->owner;
	}
	return nodes;
}

/* GCC calls a construct's body NAME._omp_fn.N, which C++ shows as "NAME [clone ._omp_fn.N]". */
static char *enclosing_name(const char *name)
{
	const char *suffix = strstr(name, " [clone ._omp_") ?: strstr(name, "._omp_");

	return suffix && suffix != name ? g_strndup(name, suffix - name) : NULL;
}

static uint32_t *find_functions(const struct wp_calls *calls)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	uint32_t *functions = g_new0(uint32_t, calls->n_functions);

	for (uint32_t id = 1; id < calls->n_functions; id++)
		g_hash_table_insert(by_name, (char *)calls->functions[id].name, GUINT_TO_POINTER(id));
	for (uint32_t id = 1; id < calls->n_functions; id++) {
		g_autofree char *name = enclosing_name(calls->functions[id].name);

		functions[id] = (name ? GPOINTER_TO_UINT(g_hash_table_lookup(by_name, name)) : 0) ?: id;
	}
	/* Clang's bodies are all called .omp_outlined., and go by the function that opens the region.
	 */
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];

		if (node->region && functions[node->function] == node->function &&
		    g_str_has_prefix(calls->functions[node->function].name, ".omp_"))
			functions[node->function] = functions[calls->nodes[node->region].function];
	}
	return functions;
}

struct wp_own_code *wp_own_code_new(const struct wp_run *run)
{
	struct wp_own_code *own = g_new(struct wp_own_code, 1);
	bool *editable = find_editable(run);

	*own =
		(struct wp_own_code){run, editable, find_nodes(run, editable), find_functions(&run->calls)};
	return own;
}

void wp_own_code_free(struct wp_own_code *own)
{
	if (!own)
		return;
	g_free(own->editable);
	g_free(own->nodes);
	g_free(own->functions);
	g_free(own);
}

char *wp_own_name(const struct wp_own_code *own, uint32_t id)
{
	const struct wp_call_function *function = &own->run->calls.functions[id];

	if (function->unnamed)
		return g_strdup(function->module);
	if (own->run->tables->n_commands > 2 && *function->module &&
	    (!own->editable[id] || g_str_equal(function->name, "main")))
		return g_strdup_printf("%s (%s)", function->name, function->module);
	return enclosing_name(function->name) ?: g_strdup(function->name);
}

char *wp_short_command(const struct wp_run *run, uint32_t command)
{
	g_autofree char *line = wp_run_command_line(run, command);
	g_autofree char *valid = g_utf8_make_valid(line, -1);

	if (g_utf8_strlen(valid, -1) <= MAX_COMMAND)
		return g_steal_pointer(&valid);
	g_autofree char *start = g_utf8_substring(valid, 0, MAX_COMMAND);
	return g_strconcat(start, "...", NULL);
}

/* By function. Stacks that never reach the program's code count for function 0. */
static double *sum_by_function(const struct wp_own_code *own, const double *ns)
{
	const struct wp_calls *calls = &own->run->calls;
	double *sums = g_new0(double, calls->n_functions);

	for (uint32_t id = 0; id < calls->n_nodes; id++) {
		uint32_t function = wp_own_function(own, id);

		sums[calls->functions[function].code == WP_CODE_PROGRAM ? function : 0] += ns[id];
	}
	return sums;
}

static uint32_t heaviest_function(const struct wp_calls *calls, const double *sums)
{
	uint32_t best = 0;

	for (uint32_t id = 1; id < calls->n_functions; id++)
		if (sums[id] > (best ? sums[best] : 0))
			best = id;
	return best;
}

struct wp_own_place wp_own_heaviest(const struct wp_own_code *own, const double *ns)
{
	const struct wp_calls *calls = &own->run->calls;
	g_autofree double *sums = sum_by_function(own, ns);
	g_autoptr(GHashTable) lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct wp_own_place place = {.function = heaviest_function(calls, sums)};

	for (uint32_t id = 1; place.function && id < calls->n_nodes; id++) {
		if (ns[id] <= 0 || wp_own_function(own, id) != place.function)
			continue;
		void *line = GUINT_TO_POINTER(calls->nodes[own->nodes[id]].line);
		double *sum = g_hash_table_lookup(lines, line);

		if (!sum)
			g_hash_table_insert(lines, line, sum = g_new0(double, 1));
		place.ns += ns[id];
		*sum += ns[id];
		if (*sum > place.line_ns) {
			place.line_ns = *sum;
			place.node = own->nodes[id];
		}
	}
	return place;
}

char *wp_own_shares(const struct wp_own_code *own, const double *ns)
{
	const struct wp_calls *calls = &own->run->calls;
	g_autofree double *sums = sum_by_function(own, ns);
	GString *text = g_string_new(NULL);
	double total = 0;

	for (uint32_t id = 1; id < calls->n_functions; id++)
		total += sums[id];
	for (int i = 0; i < MAX_LISTED; i++) {
		uint32_t function = heaviest_function(calls, sums);

		if (!function || (i && sums[function] < MIN_LISTED_SHARE * total))
			break;
		g_autofree char *name = wp_own_name(own, function);
		g_string_append_printf(text, "%s%.0f%% in %s", i ? ", " : "", 100 * sums[function] / total,
		                       name);
		sums[function] = 0;
	}
	if (!text->len)
		g_string_append(text, "in no known function");
	return g_string_free(text, false);
}
