#include "symbols/names/jit_name.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Cuts ":NUMBER" off the end of `text`, and returns the number or 0. */
static uint32_t cut_number(char *text)
{
	char *colon = strrchr(text, ':');
	guint64 number = 0;

	if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX, &number, NULL))
		*colon = '\0';
	return number;
}

/* Both a name ("get size") and a path may have spaces, but a script's name has a slash or a colon
 * in its first word. */
static const char *space_before_script(const char *text)
{
	const char *space = strchr(text, ' ');

	while (space && strcspn(space + 1, "/:") >= strcspn(space + 1, " "))
		space = strchr(space + 1, ' ');
	return space;
}

/* KIND:[TIER]NAME SCRIPT:LINE:COLUMN, where the name may be empty. */
static bool parse_v8(const char *label, struct wp_jit_name *name)
{
	static const char *const kinds[] = {
		"JS:", "LazyCompile:", "Function:", "Script:", "InterpretedFunction:", "Eval:"};
	const char *text = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(label, kinds[i]))
			text = label + strlen(kinds[i]);
	if (!text)
		return false;
	text += strspn(text, "~^+*'");

	const char *space = space_before_script(text);
	size_t length = space ? (size_t)(space - text) : strlen(text);

	if (space) {
		name->file = g_strdup(space + 1 + (g_str_has_prefix(space, " file://") ? 7 : 0));

		uint32_t last = cut_number(name->file);

		name->line = cut_number(name->file) ?: last;
	}
	name->function =
		length ? g_strndup(text, length) : g_strdup_printf("<anonymous>:%u", name->line);
	return true;
}

static bool parse_python(const char *label, struct wp_jit_name *name)
{
	const char *text = g_str_has_prefix(label, "py::") ? label + strlen("py::") : NULL;
	const char *colon = text ? strchr(text, ':') : NULL;

	if (!colon)
		return false;
	name->function = g_strndup(text, colon - text);
	name->file = g_strdup(colon + 1);
	return true;
}

/* A lambda's class has its address in its name, as in Orders$$Lambda$1/0x0000000800c01000.run. */
static void drop_class_address(char *method)
{
	char *address = strstr(method, "/0x") ?: strstr(method, ".0x");
	const char *rest = address ? strchr(address + 1, '.') : NULL;

	if (rest)
		memmove(address, rest, strlen(rest) + 1);
}

/* RESULT CLASS.METHOD(PARAMETERS), as the JVM itself writes it. */
static bool parse_java(const char *label, struct wp_jit_name *name)
{
	const char *method = strchr(label, ' ');
	size_t length = method ? strcspn(++method, " (:") : 0;

	if (!length || method[length] != '(' || !memchr(method, '.', length) ||
	    !g_str_has_suffix(label, ")"))
		return false;
	name->function = g_strndup(method, length);
	drop_class_address(name->function);
	return true;
}

/* LCLASS;::METHOD, as agents write it. */
static bool parse_java_descriptor(const char *label, struct wp_jit_name *name)
{
	const char *end = label[0] == 'L' ? strstr(label, ";::") : NULL;

	if (!end)
		return false;
	name->function = g_strdup_printf("%.*s.%s", (int)(end - label - 1), label + 1, end + 3);
	drop_class_address(g_strdelimit(name->function, "/", '.'));
	return true;
}

struct wp_jit_name wp_jit_name_parse(const char *label)
{
	struct wp_jit_name name = {0};

	if (!parse_v8(label, &name) && !parse_python(label, &name) && !parse_java(label, &name) &&
	    !parse_java_descriptor(label, &name))
		name.function = g_strdup(label);
	return name;
}

void wp_jit_name_clear(struct wp_jit_name *name)
{
	g_clear_pointer(&name->function, g_free);
	g_clear_pointer(&name->file, g_free);
}
