#include "collector/builds/ninja.h"

#include <string.h>

#include "collector/builds/ninja_lexer.h"

#define MAX_INCLUDE_DEPTH 32
#define MAX_RULE_DEPTH 4 /* of a rule's variables that name each other */

/* A file and those that it includes share one scope. A subninja has its own, inside that. */
struct scope {
	const struct scope *outer;
	GHashTable *variables; /* expanded */
	GHashTable *rules;     /* each is a table of variables that are still to be expanded */
};

/* A build statement. Its command is expanded last, since ninja gives a variable of the file the
 * value that it has at the end. */
struct statement {
	const struct scope *scope;
	GHashTable *rule;      /* NULL for phony */
	GHashTable *variables; /* expanded; "in" and "out" are among them */
	uint32_t target;       /* its first output */
	unsigned nesting;
};
WP_DEFINE_ARRAY(statements, struct statement)

struct reader {
	struct wp_build_graph *graph;
	char *directory;
	GPtrArray *scopes;
	GHashTable *pool_depths;
	struct statements statements;
	bool in_dyndep; /* statements add to those that there are */
};

static GHashTable *new_variables(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static struct scope *new_scope(struct reader *reader, const struct scope *outer)
{
	struct scope *scope = g_new(struct scope, 1);

	*scope = (struct scope){
		outer, new_variables(),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref)};
	g_ptr_array_add(reader->scopes, scope);
	return scope;
}

static void free_scope(void *data)
{
	struct scope *scope = data;

	g_hash_table_unref(scope->variables);
	g_hash_table_unref(scope->rules);
	g_free(scope);
}

/* The statement's own variables come first, then its rule's, and then those of the files. */
static void look_up(void *context, const char *name, GString *out)
{
	struct statement *in = context;
	const char *value = in->variables ? g_hash_table_lookup(in->variables, name) : NULL;
	const char *of_rule = in->rule ? g_hash_table_lookup(in->rule, name) : NULL;

	if (!value && of_rule) {
		struct statement inner = *in;

		if (++inner.nesting < MAX_RULE_DEPTH)
			wp_ninja_expand(of_rule, look_up, &inner, out);
		return;
	}
	for (const struct scope *scope = in->scope; scope && !value; scope = scope->outer)
		value = g_hash_table_lookup(scope->variables, name);
	g_string_append(out, value ?: "");
}

static char *expand(const char *text, struct statement in)
{
	GString *out = g_string_new(NULL);

	wp_ninja_expand(text, look_up, &in, out);
	return g_string_free(out, false);
}

/* Without "." and "x/..", as ninja names a file. */
static char *canonical(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);
	g_autoptr(GPtrArray) kept = g_ptr_array_new();

	for (char **part = parts; *part; part++) {
		if (g_str_equal(*part, "..") && kept->len && !g_str_equal(kept->pdata[kept->len - 1], ".."))
			g_ptr_array_set_size(kept, (gint)kept->len - 1);
		else if (**part && !g_str_equal(*part, "."))
			g_ptr_array_add(kept, *part);
	}
	g_ptr_array_add(kept, NULL);
	g_autofree char *joined = g_strjoinv("/", (char **)kept->pdata);
	return g_strconcat(*path == '/' ? "/" : "", joined, NULL);
}

/* Reads the indented lines under a statement. With a `scope`, their values are expanded in it. */
static bool read_variables(const char **at, const struct scope *scope, GHashTable *variables)
{
	while (wp_ninja_next_line(at)) {
		g_autofree char *name = wp_ninja_name(at);

		if (!name || !wp_ninja_take(at, "="))
			return false;
		g_autofree char *value = wp_ninja_value(at);
		g_hash_table_insert(variables, g_steal_pointer(&name),
		                    scope ? expand(value, (struct statement){.scope = scope})
		                          : g_steal_pointer(&value));
	}
	return true;
}

/* Returns how many paths there are now. */
static guint read_paths(const char **at, GPtrArray *paths)
{
	for (char *path; (path = wp_ninja_path(at));)
		g_ptr_array_add(paths, path);
	return paths->len;
}

/* Expands `paths` in place, and returns the first `count` joined by spaces. */
static char *expand_paths(GPtrArray *paths, guint count, struct statement in)
{
	GString *joined = g_string_new(NULL);

	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *raw = paths->pdata[i], *path = expand(raw, in);

		paths->pdata[i] = canonical(path);
		if (i < count)
			g_string_append_printf(joined, "%s%s", i ? " " : "", (char *)paths->pdata[i]);
	}
	return g_string_free(joined, false);
}

/* build OUTPUTS | IMPLICIT: RULE INPUTS | IMPLICIT || ORDER_ONLY |@ VALIDATIONS */
static bool read_build(struct reader *reader, const struct scope *scope, const char **at)
{
	g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) validations = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) variables = new_variables();

	guint explicit_outputs = read_paths(at, outputs);
	if (wp_ninja_take(at, "|"))
		read_paths(at, outputs);
	g_autofree char *rule = wp_ninja_take(at, ":") ? wp_ninja_name(at) : NULL;
	guint explicit_inputs = read_paths(at, inputs);
	while (wp_ninja_take(at, "|"))
		read_paths(at, wp_ninja_take(at, "@") ? validations : inputs);
	if (!rule || !outputs->len || !read_variables(at, scope, variables))
		return false;

	struct statement statement = {.scope = scope, .variables = variables};
	char *out = expand_paths(outputs, explicit_outputs, statement);
	char *in = expand_paths(inputs, explicit_inputs, statement);
	g_hash_table_insert(variables, g_strdup("out"), out);
	g_hash_table_insert(variables, g_strdup("in"), in);
	g_hash_table_insert(variables, g_strdup("in_newline"), g_strdup(in));
	statement.target = wp_build_graph_target(reader->graph, outputs->pdata[0]);
	for (guint i = 0; i < inputs->len; i++)
		wp_build_graph_add_need(reader->graph, statement.target, inputs->pdata[i]);
	for (guint i = 1; i < outputs->len; i++)
		wp_build_graph_add_need(reader->graph,
		                        wp_build_graph_target(reader->graph, outputs->pdata[i]),
		                        outputs->pdata[0]);

	for (; scope && !statement.rule; scope = scope->outer)
		statement.rule = g_hash_table_lookup(scope->rules, rule);
	if (statement.rule && !reader->in_dyndep) {
		g_hash_table_ref(statement.rule);
		g_hash_table_ref(statement.variables);
		statements_add(&reader->statements, statement);
	}
	return true;
}

static bool read_rule_or_pool(struct reader *reader, struct scope *scope, const char **at,
                              bool is_pool)
{
	g_autofree char *name = wp_ninja_name(at);
	g_autoptr(GHashTable) variables = new_variables();

	if (!name || !read_variables(at, is_pool ? scope : NULL, variables))
		return false;
	if (is_pool)
		g_hash_table_insert(reader->pool_depths, g_steal_pointer(&name),
		                    g_strdup(g_hash_table_lookup(variables, "depth")));
	else
		g_hash_table_insert(scope->rules, g_steal_pointer(&name), g_steal_pointer(&variables));
	return true;
}

static bool read_file(struct reader *reader, struct scope *scope, const char *name,
                      unsigned nesting);

static bool read_statement(struct reader *reader, struct scope *scope, const char **at,
                           unsigned nesting)
{
	g_autofree char *word = wp_ninja_name(at);

	if (!word)
		return false;
	if (g_str_equal(word, "build"))
		return read_build(reader, scope, at);
	if (g_str_equal(word, "rule") || g_str_equal(word, "pool"))
		return read_rule_or_pool(reader, scope, at, g_str_equal(word, "pool"));

	bool assigns = wp_ninja_take(at, "=");
	g_autofree char *raw =
		assigns || g_str_equal(word, "default") ? wp_ninja_value(at) : wp_ninja_path(at);
	g_autofree char *value = expand(raw ?: "", (struct statement){.scope = scope});
	if (g_str_equal(word, "include"))
		return read_file(reader, scope, value, nesting + 1);
	if (g_str_equal(word, "subninja"))
		return read_file(reader, new_scope(reader, scope), value, nesting + 1);
	if (assigns)
		g_hash_table_insert(scope->variables, g_steal_pointer(&word), g_steal_pointer(&value));
	return assigns || g_str_equal(word, "default");
}

static bool read_file(struct reader *reader, struct scope *scope, const char *name,
                      unsigned nesting)
{
	g_autofree char *path =
		g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(reader->directory, name, NULL);
	g_autofree char *text = NULL;

	if (nesting > MAX_INCLUDE_DEPTH || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &text, NULL, NULL))
		return false;
	for (const char *at = text;;) {
		wp_ninja_next_line(&at);
		if (!at[strspn(at, " \r")])
			return true;
		if (!read_statement(reader, scope, &at, nesting))
			return false;
	}
}

/* Gives each target its command and pool, and returns the set of dyndep files. */
static GHashTable *finish_statements(struct reader *reader)
{
	GHashTable *dyndeps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	WP_EACH (statement, reader->statements) {
		struct wp_declared_target *target = &reader->graph->targets.at[statement->target];
		g_autofree char *command = expand("$command", *statement);
		g_autofree char *pool = expand("$pool", *statement);
		g_autofree char *dyndep = expand("$dyndep", *statement);

		wp_times_add(&target->commands, wp_command_key(command));
		target->pool_depth =
			g_ascii_strtoull(g_hash_table_lookup(reader->pool_depths, pool) ?: "0", NULL, 10);
		target->pool = target->pool_depth ? g_intern_string(pool) : NULL;
		if (*dyndep)
			g_hash_table_add(dyndeps, g_steal_pointer(&dyndep));
	}
	return dyndeps;
}

/* ninja brings its own file up to date before it builds anything else. */
static void put_manifest_first(struct reader *reader, const char *manifest)
{
	g_autofree char *name = canonical(manifest);
	uint32_t id = wp_build_graph_target(reader->graph, name);

	WP_EACH (statement, reader->statements)
		if (statement->target != id)
			wp_ids_add(&reader->graph->targets.at[statement->target].needs, id);
}

/* The value of the last `-LETTER VALUE`, or `fallback`. Flags may be run together, as in -vCdir. */
static const char *option(char *const *arguments, char letter, const char *fallback)
{
	for (arguments++; *arguments && !g_str_equal(*arguments, "--"); arguments++) {
		if (**arguments != '-' || (*arguments)[1] == '-')
			continue;
		const char *with_value = strpbrk(*arguments, "Cdfjkltw");
		if (!with_value || (!with_value[1] && !arguments[1]))
			continue;
		const char *value = with_value[1] ? with_value + 1 : *++arguments;
		if (*with_value == letter)
			fallback = value;
	}
	return fallback;
}

struct wp_build_graph *wp_ninja_read(const struct wp_invocation *invocation)
{
	g_autoptr(WpBuildGraph) graph = wp_build_graph_new();
	g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(free_scope);
	g_autoptr(GHashTable) pool_depths = new_variables();
	const char *folder = option(invocation->arguments, 'C', ".");
	const char *manifest = option(invocation->arguments, 'f', "build.ninja");
	g_autofree char *directory = g_path_is_absolute(folder)
	                                 ? g_strdup(folder)
	                                 : g_build_filename(invocation->directory, folder, NULL);
	struct reader reader = {
		.graph = graph, .directory = directory, .scopes = scopes, .pool_depths = pool_depths};

	g_hash_table_insert(pool_depths, g_strdup("console"), g_strdup("1"));
	bool readable = read_file(&reader, new_scope(&reader, NULL), manifest, 0);
	g_autoptr(GHashTable) dyndeps = finish_statements(&reader);
	g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(dyndeps, NULL);
	reader.in_dyndep = true;
	/* One that is missing belongs to targets that were never built. */
	for (const char **name = names; *name; name++)
		read_file(&reader, new_scope(&reader, NULL), *name, 0);
	put_manifest_first(&reader, manifest);

	WP_EACH (statement, reader.statements) {
		g_hash_table_unref(statement->rule);
		g_hash_table_unref(statement->variables);
	}
	statements_clear(&reader.statements);
	return readable ? g_steal_pointer(&graph) : NULL;
}
