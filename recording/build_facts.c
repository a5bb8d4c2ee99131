#include "recording/build_facts.h"

#include <string.h>

#define MAX_NAME_BYTES 4096
#define PART_BYTES (WP_MAX_STRING_SIZE / 2)

void wp_build_facts_write(struct wp_writer *writer, const struct wp_build_facts *facts)
{
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned part = 0;

	WP_EACH (fact, *facts) {
		const char *name = fact->name ?: "";

		g_string_append_printf(text, "%c %u %u %.*s\n", fact->kind, fact->target, fact->operand,
		                       (int)MIN(strcspn(name, "\n"), MAX_NAME_BYTES), name);
		if (text->len < PART_BYTES && fact != &WP_LAST(*facts))
			continue;
		g_autofree char *key = g_strdup_printf(WP_BUILD_PROPERTY "%u.%u", fact->tool, part++);
		wp_writer_property(writer, key, text->str);
		g_string_truncate(text, 0);
	}
}

static void read_part(struct wp_build_facts *facts, const struct wp_tables *tables, uint32_t tool,
                      const char *text, GStringChunk *names)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++) {
		struct wp_build_fact fact = {(unsigned char)**line, tool, 0, 0, NULL};
		char *at = *line + 1;

		if (!**line || !strchr("tnpj", **line) || *at != ' ')
			continue;
		fact.target = g_ascii_strtoull(at, &at, 10);
		fact.operand = g_ascii_strtoull(at, &at, 10);
		fact.name = g_string_chunk_insert_const(names, at + (*at == ' '));
		if (fact.kind != WP_BUILD_JOB || fact.operand < tables->n_threads)
			wp_build_facts_add(facts, fact);
	}
}

struct wp_build_facts wp_build_facts_read(const struct wp_tables *tables, GStringChunk *names)
{
	struct wp_build_facts facts = {0};

	for (uint32_t i = 1; i < tables->n_properties; i++) {
		const char *key = tables->strings[tables->properties[i].key];

		if (!g_str_has_prefix(key, WP_BUILD_PROPERTY))
			continue;
		uint64_t tool = g_ascii_strtoull(key + strlen(WP_BUILD_PROPERTY), NULL, 10);
		if (tool < tables->n_threads)
			read_part(&facts, tables, tool, tables->strings[tables->properties[i].value], names);
	}
	return facts;
}
