#include "symbols/names/kallsyms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/elf/ranges.h"
#include "symbols/names/demangle.h"

/* The list has no sizes, so a function lasts until the next. If that is very far, what lies between
 * is code that is not listed, and the function is given a page. */
#define MAX_FUNCTION_BYTES (64 << 10)
#define LAST_FUNCTION_BYTES 4096

struct wp_kallsyms {
	GArray *functions; /* ranges */
	GStringChunk *names;
	char *last_name;
};

struct entry {
	char line[1024];
	uint64_t address;
	char type;
	const char *name; /* in `line`; then a tab and a module in brackets, if it is in one */
};

/* A line is "ADDRESS TYPE NAME". Those with a hidden address are skipped. */
static bool read_entry(FILE *file, struct entry *entry)
{
	while (fgets(entry->line, sizeof entry->line, file)) {
		char *rest;

		entry->line[strcspn(entry->line, "\n")] = 0;
		entry->address = strtoull(entry->line, &rest, 16);
		if (entry->address && strlen(rest) >= sizeof " T ") {
			entry->type = rest[1];
			entry->name = rest + strlen(" T ");
			return true;
		}
	}
	return false;
}

static void add_function(struct wp_kallsyms *kallsyms, uint64_t address, const char *name)
{
	/* BPF programs come and go, next to each other, so none is told from the rest. */
	if (g_str_has_suffix(name, "[bpf]"))
		name = "[bpf]";
	/* The padding before a function. */
	if (!g_str_has_prefix(name, "__pfx_"))
		wp_ranges_add(kallsyms->functions, address, address + LAST_FUNCTION_BYTES,
		              g_string_chunk_insert_len(kallsyms->names, name, strcspn(name, "\t")));
}

struct wp_kallsyms *wp_kallsyms_read(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		return NULL;

	struct wp_kallsyms *kallsyms = g_new0(struct wp_kallsyms, 1);
	struct entry entry;

	kallsyms->functions = wp_ranges_new();
	kallsyms->names = g_string_chunk_new(1 << 16);
	while (read_entry(file, &entry))
		if (strchr("tTwW", entry.type))
			add_function(kallsyms, entry.address, entry.name);
	(void)fclose(file);
	wp_ranges_sort(kallsyms->functions);

	struct wp_range *all = (struct wp_range *)kallsyms->functions->data;

	for (guint i = 1; i < kallsyms->functions->len; i++)
		if (all[i].start - all[i - 1].start <= MAX_FUNCTION_BYTES)
			all[i - 1].end = all[i].start;
	return kallsyms;
}

void wp_kallsyms_free(struct wp_kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_array_unref(kallsyms->functions);
	g_string_chunk_free(kallsyms->names);
	g_free(kallsyms->last_name);
	g_free(kallsyms);
}

bool wp_kallsyms_name(struct wp_kallsyms *kallsyms, uint64_t address, struct wp_code_name *name)
{
	const struct wp_range *function = wp_ranges_find(kallsyms->functions, address);

	if (!function)
		return false;
	g_free(kallsyms->last_name);
	kallsyms->last_name = wp_source_name(function->item);
	wp_code_name_init(name, kallsyms->last_name, function->start, function->end);
	return true;
}

uint64_t wp_kallsyms_address(const char *path, const char *symbol)
{
	FILE *file = fopen(path, "re");
	struct entry entry;
	uint64_t address = 0;

	if (!file)
		return 0;
	while (!address && read_entry(file, &entry))
		if (g_str_equal(entry.name, symbol))
			address = entry.address;
	(void)fclose(file);
	return address;
}
