#include "analysis/load/calls/runtimes.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

__asm__(".pushsection .rodata\n"
        "builtin_runtimes: .incbin \"analysis/load/calls/runtimes.conf\"\n"
        ".byte 0\n"
        ".popsection");
extern const char builtin_runtimes[] __attribute__((visibility("hidden")));

#define MAX_TABLE_BYTES (1 << 20)
#define BYTE_ORDER_MARK 0xfeff

enum list {
	LIST_MODULES,
	LIST_FUNCTIONS,
	LIST_SPIN,
	LIST_WORK,
	LIST_REGION,
	LIST_POOL,
	LIST_LOCK,
	LIST_CONDITION,
	LIST_JOIN,
	LIST_BARRIER,
	LIST_MESSAGE,
	LIST_TASK,
	LIST_ACQUIRE,
	LIST_RELEASE,
	LIST_OTHER_WAIT,
	LIST_GC_PAUSE,
	LIST_GC_WORKER,
	LIST_GC_REQUEST,
	LIST_EVENT_LOOP,
	LIST_INTERPRETER,
	LIST_COUNT
};

static const struct {
	const char *key;
	enum wp_reason reason;
	enum wp_duty duty;
} lists[LIST_COUNT] = {
	[LIST_MODULES] = {"modules", WP_REASON_NONE},
	[LIST_FUNCTIONS] = {"functions", WP_REASON_NONE},
	[LIST_SPIN] = {"spin", WP_REASON_NONE},
	[LIST_WORK] = {"work", WP_REASON_NONE},
	[LIST_REGION] = {"region", WP_REASON_NONE},
	[LIST_POOL] = {"pool", WP_REASON_NONE},
	[LIST_LOCK] = {"lock", WP_REASON_LOCK},
	[LIST_CONDITION] = {"condition", WP_REASON_CONDITION},
	[LIST_JOIN] = {"join", WP_REASON_JOIN},
	[LIST_BARRIER] = {"barrier", WP_REASON_BARRIER},
	[LIST_MESSAGE] = {"message", WP_REASON_MESSAGE},
	[LIST_TASK] = {"task", WP_REASON_TASK},
	[LIST_ACQUIRE] = {"acquire", .duty = WP_DUTY_ACQUIRE},
	[LIST_RELEASE] = {"release", .duty = WP_DUTY_RELEASE},
	[LIST_OTHER_WAIT] = {"other_wait", .duty = WP_DUTY_OTHER_WAIT},
	[LIST_GC_PAUSE] = {"gc_pause", .duty = WP_DUTY_GC_PAUSE},
	[LIST_GC_WORKER] = {"gc_worker", .duty = WP_DUTY_GC_WORKER},
	[LIST_GC_REQUEST] = {"gc_request", .duty = WP_DUTY_GC_REQUEST},
	[LIST_EVENT_LOOP] = {"event_loop", .duty = WP_DUTY_EVENT_LOOP},
	[LIST_INTERPRETER] = {"interpreter", .duty = WP_DUTY_INTERPRETER},
};

/* The keys whose values are plain text. */
static const struct {
	const char *key;
	size_t offset;
} texts[] = {
	{"gc_advice", offsetof(struct wp_runtime, gc_advice)},
	{"jit_advice", offsetof(struct wp_runtime, jit_advice)},
	{"interpreter_advice", offsetof(struct wp_runtime, interpreter_advice)},
	{"threads_variable", offsetof(struct wp_runtime, threads_variable)},
};

static const char *const kinds[] = {
	[WP_CODE_PROGRAM] = "program", [WP_CODE_SYSTEM] = "system",   [WP_CODE_OPENMP] = "openmp",
	[WP_CODE_MPI] = "mpi",         [WP_CODE_RUNTIME] = "runtime",
};

struct rule {
	GPatternSpec *pattern;
	enum wp_code code;
	uint8_t pool; /* the number of its group, among those that list a pool */
	struct wp_runtime *group;
	const char *file, *text; /* for messages; `file` is "" in the built-in table */
};
WP_DEFINE_ARRAY(rule_list, struct rule)

struct wp_runtimes {
	struct rule_list rules[LIST_COUNT]; /* the last that matches wins */
	GPtrArray *groups;
	GStringChunk *strings;
	unsigned pools;
};

static const char *keep(struct wp_runtimes *runtimes, const char *text)
{
	return g_string_chunk_insert_const(runtimes->strings, text);
}

static bool is_kind_key(const char *key)
{
	return g_ascii_strcasecmp(key, "kind") == 0;
}

static bool read_kind(GKeyFile *file, const char *group, char **keys, enum wp_code *code,
                      GError **error)
{
	while (*keys && !is_kind_key(*keys))
		keys++;
	g_autofree char *kind = *keys ? g_key_file_get_value(file, group, *keys, NULL) : NULL;

	for (size_t i = 0; kind && i < G_N_ELEMENTS(kinds); i++)
		if (g_ascii_strcasecmp(g_strstrip(kind), kinds[i]) == 0) {
			*code = i;
			return true;
		}
	g_autofree char *fault =
		kind ? g_strdup_printf("the kind '%s'", kind) : g_strdup("no line 'kind = ...'");
	g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
	            "[%s] has %s; the kinds are openmp, mpi, runtime, system and program", group,
	            fault);
	return false;
}

/* Commas and spaces belong only in templates, parameter lists and the names of operators. */
static bool is_one_pattern(const char *pattern)
{
	bool compound = strpbrk(pattern, "<(") || strstr(pattern, "operator");

	return !strpbrk(pattern, compound ? "\"'#" : "\"'#, \t");
}

/* `rule` has all but the pattern. */
static bool read_list(struct wp_runtimes *runtimes, enum list list, const char *value,
                      struct rule rule, GError **error)
{
	runtimes->pools += list == LIST_POOL;
	rule.pool = MIN(runtimes->pools, UINT8_MAX);
	g_auto(GStrv) patterns = g_strsplit(value, ";", -1);

	for (char **pattern = patterns; *pattern; pattern++) {
		if (!is_one_pattern(g_strstrip(*pattern))) {
			g_set_error(
				error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
				"[%s] %s: separate patterns by semicolons, without quotes, and put comments on "
				"lines of their own; write a space in a name as ?",
				rule.group->name, lists[list].key);
			return false;
		}
		if (**pattern) {
			rule.pattern = g_pattern_spec_new(*pattern);
			rule.text = keep(runtimes, *pattern);
			rule.group->lists_acquire |= list == LIST_ACQUIRE;
			rule_list_add(&runtimes->rules[list], rule);
		}
	}
	return true;
}

static bool read_key(struct wp_runtimes *runtimes, GKeyFile *file, const char *key,
                     struct rule rule, GError **error)
{
	g_autofree char *value = g_key_file_get_value(file, rule.group->name, key, NULL);
	g_autoptr(GString) known = g_string_new("kind");

	for (size_t list = 0; list < LIST_COUNT; list++) {
		if (g_ascii_strcasecmp(key, lists[list].key) == 0)
			return read_list(runtimes, list, value, rule, error);
		g_string_append_printf(known, ", %s", lists[list].key);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		if (g_ascii_strcasecmp(key, texts[i].key) == 0) {
			G_STRUCT_MEMBER(const char *, rule.group, texts[i].offset) =
				keep(runtimes, g_strstrip(value));
			return true;
		}
		g_string_append_printf(known, ", %s", texts[i].key);
	}
	g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_KEY_NOT_FOUND,
	            "[%s] has an unknown key '%s'; the keys are %s", rule.group->name, key, known->str);
	return false;
}

/* Of a key that a group has twice, GKeyFile would keep only the last value. */
static bool has_no_repeats(const char *text, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	const char *group = "";

	for (char **at = lines; *at; at++) {
		char *line = g_strstrip(*at), *equals = strchr(line, '=');

		if (*line == '[')
			group = line;
		if (*line == '[' || *line == '#' || !equals)
			continue;
		*equals = '\0';
		g_autofree char *key = g_ascii_strdown(g_strchomp(line), -1);
		if (!g_hash_table_add(seen, g_strconcat(group, key, NULL))) {
			g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
			            "%s has '%s' twice; give it once, with semicolons between its patterns",
			            group, line);
			return false;
		}
	}
	return true;
}

static bool read_table(struct wp_runtimes *runtimes, const char *path, const char *text,
                       GError **error)
{
	g_autoptr(GKeyFile) file = g_key_file_new();

	if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, error) ||
	    !has_no_repeats(text, error))
		return false;
	g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
	for (char **group = groups; *group; group++) {
		g_auto(GStrv) keys = g_key_file_get_keys(file, *group, NULL, NULL);
		struct rule rule = {.file = keep(runtimes, path), .group = g_new0(struct wp_runtime, 1)};

		rule.group->name = keep(runtimes, *group);
		g_ptr_array_add(runtimes->groups, rule.group);
		if (!read_kind(file, *group, keys, &rule.code, error))
			return false;
		for (char **key = keys; *key; key++)
			if (!is_kind_key(*key) && !read_key(runtimes, file, *key, rule, error))
				return false;
	}
	return true;
}

/* The file may be a pipe, and endless. */
static char *read_text(const char *path, GError **error)
{
	g_autofree char *text = g_malloc0(MAX_TABLE_BYTES + 2);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MAX_TABLE_BYTES + 1, file) : 0;
	int failure = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (failure)
		g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(failure),
		                    g_strerror(failure));
	else if (size > MAX_TABLE_BYTES || !g_utf8_validate_len(text, size, NULL))
		g_set_error_literal(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_UNKNOWN_ENCODING,
		                    "it must be UTF-8 text of at most 1 MiB");
	else
		return g_steal_pointer(&text);
	return NULL;
}

static bool read_file(struct wp_runtimes *runtimes, const char *path, GError **error)
{
	g_autofree char *text = read_text(path, error);

	if (!text)
		return false;
	g_autoptr(GString) lines = g_string_new(NULL);
	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		gunichar letter = g_utf8_get_char(at);

		if (letter == '\r' || letter == '\n')
			g_string_append_c(lines, '\n');
		else if (letter != BYTE_ORDER_MARK)
			g_string_append_unichar(lines, g_unichar_isspace(letter) ? ' ' : letter);
	}
	return read_table(runtimes, path, lines->str, error);
}

struct wp_runtimes *wp_runtimes_new(const char *const *files, GError **error)
{
	g_autoptr(WpRuntimes) runtimes = g_new0(struct wp_runtimes, 1);

	runtimes->groups = g_ptr_array_new_with_free_func(g_free);
	runtimes->strings = g_string_chunk_new(4096);
	if (!read_table(runtimes, "", builtin_runtimes, error))
		return NULL;
	for (; files && *files; files++)
		if (!read_file(runtimes, *files, error)) {
			g_prefix_error(error, "cannot use the runtime table %s: ", *files);
			return NULL;
		}
	return g_steal_pointer(&runtimes);
}

void wp_runtimes_free(struct wp_runtimes *runtimes)
{
	if (!runtimes)
		return;
	for (size_t list = 0; list < LIST_COUNT; list++) {
		WP_EACH (rule, runtimes->rules[list])
			g_pattern_spec_free(rule->pattern);
		rule_list_clear(&runtimes->rules[list]);
	}
	g_ptr_array_unref(runtimes->groups);
	g_string_chunk_free(runtimes->strings);
	g_free(runtimes);
}

/* The program's functions may be called anything, so only rules meant for them apply. A duty
 * holds whoever's the code is: Netty and Asio are built into their programs. */
static bool applies(const struct rule *rule, enum list list, enum wp_code code)
{
	if (list == LIST_MODULES || list == LIST_FUNCTIONS || list == LIST_POOL || lists[list].duty ||
	    code != WP_CODE_PROGRAM)
		return true;
	return rule->code == WP_CODE_PROGRAM && list != LIST_REGION;
}

/* A module's pattern is of its base name, or of its whole path if it has a slash. */
static bool fits(const struct rule *rule, enum list list, const char *text)
{
	const char *slash =
		list == LIST_MODULES && !strchr(rule->text, '/') ? strrchr(text, '/') : NULL;

	return g_pattern_match_string(rule->pattern, slash ? slash + 1 : text);
}

static const struct rule *match(const struct wp_runtimes *runtimes, enum list list,
                                const char *text, enum wp_code code)
{
	const struct rule_list *rules = &runtimes->rules[list];

	for (size_t i = rules->n; i-- > 0;)
		if (applies(&rules->at[i], list, code) && fits(&rules->at[i], list, text))
			return &rules->at[i];
	return NULL;
}

/* Rust calls a trait's method "<TYPE as TRAIT>::METHOD". If the trait is the program's, so is the
 * method, whoever's the type is. */
static const struct rule *match_function(const struct wp_runtimes *runtimes, const char *name,
                                         enum wp_code code)
{
	const struct rule *owner = match(runtimes, LIST_FUNCTIONS, name, code);
	int depth = 0;

	for (const char *at = name; owner && *name == '<' && *at; at++) {
		depth += (*at == '<') - (*at == '>' && at[-1] != '-');
		if (depth == 0)
			break;
		if (depth == 1 && g_str_has_prefix(at, " as ")) {
			g_autofree char *trait = g_strconcat("<", at + strlen(" as "), NULL);

			return match(runtimes, LIST_FUNCTIONS, trait, code) ? owner : NULL;
		}
	}
	return owner;
}

struct wp_role wp_runtimes_role(const struct wp_runtimes *runtimes, const char *module,
                                const char *function, enum wp_code code)
{
	g_autofree char *name = g_utf8_make_valid(function, -1);
	g_autofree char *file = g_utf8_make_valid(module, -1);
	const struct rule *owner = match(runtimes, LIST_MODULES, file, code);

	/* A numerical library may have a runtime or the C++ library's templates built in. A user's word
	 * that a library is the program's is final. */
	if (owner ? owner->code == WP_CODE_PROGRAM && !*owner->file : code == WP_CODE_PROGRAM)
		owner = match_function(runtimes, name, code) ?: owner;
	code = owner ? owner->code : code;

	g_autofree char *base = g_path_get_basename(file);
	const struct rule *pool =
		match(runtimes, LIST_POOL, name, code) ?: match(runtimes, LIST_POOL, base, code);
	struct wp_role role = {
		.code = code,
		.pool = pool ? pool->pool : 0,
		.spins = match(runtimes, LIST_SPIN, name, code),
		.works = match(runtimes, LIST_WORK, name, code),
		.opens_region = match(runtimes, LIST_REGION, name, code),
		.runtime = owner ? owner->group : NULL,
	};

	for (size_t list = LIST_LOCK; list <= LIST_TASK && !role.reason; list++)
		if (match(runtimes, list, name, code))
			role.reason = lists[list].reason;
	for (size_t list = LIST_ACQUIRE; list < LIST_COUNT && !role.duty; list++) {
		const struct rule *rule = match(runtimes, list, name, code);

		if (rule) {
			role.duty = lists[list].duty;
			role.runtime = rule->group;
		}
	}
	return role;
}

/* Returns NULL if the rule applies to some function. */
static const char *why_unmatched(const struct rule *rule, enum list list,
                                 const struct wp_calls *calls)
{
	const char *why = list == LIST_MODULES ? "no file name in the recording's stacks"
	                                       : "no function in the recording's stacks";

	for (uint32_t id = 0; id < calls->n_functions; id++) {
		const struct wp_call_function *function = &calls->functions[id];
		g_autofree char *text =
			g_utf8_make_valid(list == LIST_MODULES ? function->module_path : function->name, -1);

		if (list == LIST_POOL ? function->pool != rule->pool : !fits(rule, list, text))
			continue;
		if (applies(rule, list, function->code))
			return NULL;
		why = list == LIST_REGION
		          ? "only functions of the program, which cannot open a region"
		          : "only functions of the program; list them under 'functions', or use "
		            "'kind = program'";
	}
	return why;
}

char **wp_runtimes_unmatched(const struct wp_runtimes *runtimes, const char *file,
                             const struct wp_calls *calls)
{
	GPtrArray *sentences = g_ptr_array_new();

	for (size_t list = 0; list < LIST_COUNT; list++)
		WP_EACH (rule, runtimes->rules[list]) {
			const char *why =
				g_str_equal(rule->file, file) ? why_unmatched(rule, list, calls) : NULL;

			if (why)
				g_ptr_array_add(sentences, g_strdup_printf("%s: [%s] %s: '%s' matches %s", file,
				                                           rule->group->name, lists[list].key,
				                                           rule->text, why));
		}
	g_ptr_array_add(sentences, NULL);
	return (char **)g_ptr_array_free(sentences, FALSE);
}
