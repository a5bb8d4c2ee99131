#include "symbols/names/perf_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "symbols/elf/user.h"
#include "symbols/names/demangle.h"
#include "symbols/names/jit_name.h"

#define BYTES_PER_ENTRY 192
#define MAX_ENTRIES 400000

struct entry {
	uint64_t start, end;
	char name[];
};

struct wp_perf_map {
	const struct wp_jit_origin *origin;
	FILE *file;
	GTree *entries; /* disjoint, and keys to themselves */
	struct wp_jit_name last;
};

/* Overlapping entries compare as equal. */
static int compare_entries(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
	const struct entry *left = a;
	const struct entry *right = b;

	return (left->start >= right->end) - (left->end <= right->start);
}

struct wp_perf_map *wp_perf_map_new(const struct wp_jit_origin *origin)
{
	struct wp_perf_map *map = g_new0(struct wp_perf_map, 1);

	map->origin = origin;
	map->entries = g_tree_new_full(compare_entries, NULL, g_free, NULL);
	return map;
}

void wp_perf_map_free(struct wp_perf_map *map)
{
	if (!map)
		return;
	if (map->file)
		(void)fclose(map->file);
	g_tree_unref(map->entries);
	wp_jit_name_clear(&map->last);
	g_free(map);
}

static FILE *open_map(const struct wp_jit_origin *origin)
{
	const int clock_slack_sec = 2;
	g_autofree char *name = g_strdup_printf("perf-%u.map", origin->pid);
	int fd = origin->directory < 0 ? -1 : wp_open_regular(origin->directory, name, O_NOFOLLOW);
	struct stat status;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) == 0 && (status.st_uid == origin->owner || status.st_uid == 0) &&
	    status.st_mtim.tv_sec >= origin->started_sec - clock_slack_sec)
		return fdopen(fd, "r");
	close(fd);
	return NULL;
}

static void add_line(struct wp_perf_map *map, const char *line)
{
	char *rest;
	uint64_t start = g_ascii_strtoull(line, &rest, 16);
	uint64_t end = start + g_ascii_strtoull(rest, &rest, 16);

	if (end <= start || *rest++ != ' ')
		return;

	size_t length = MIN(strcspn(rest, "\n"), WP_MAX_NAME_BYTES);
	struct entry *entry = g_malloc0(sizeof *entry + length + 1);

	entry->start = start;
	entry->end = end;
	memcpy(entry->name, rest, length);
	while (g_tree_remove(map->entries, entry))
		continue;
	if (length > 0 && g_tree_nnodes(map->entries) < MAX_ENTRIES)
		g_tree_insert(map->entries, entry, entry);
	else
		g_free(entry);
}

/* A line that is still being written is left for the next time. */
void wp_perf_map_update(struct wp_perf_map *map)
{
	char line[2 * WP_MAX_NAME_BYTES];

	if (!map->file)
		map->file = open_map(map->origin);
	if (!map->file)
		return;

	off_t line_start = ftello(map->file);

	while (fgets(line, sizeof line, map->file)) {
		int last = strchr(line, '\n') ? '\n' : 0;

		while (last != '\n' && last != EOF)
			last = getc(map->file);
		if (last == EOF)
			break;
		add_line(map, line);
		line_start = ftello(map->file);
	}
	(void)fseeko(map->file, line_start, SEEK_SET);
}

bool wp_perf_map_name(struct wp_perf_map *map, uint64_t address, struct wp_code_name *name)
{
	const struct entry wanted = {address, address + 1};
	const struct entry *entry = g_tree_lookup(map->entries, &wanted);

	if (!entry)
		return false;
	wp_jit_name_clear(&map->last);
	map->last = wp_jit_name_parse(entry->name);
	wp_code_name_init(name, map->last.function, entry->start, entry->end);
	name->places[0].declared_file = map->last.file;
	name->places[0].declared_line = map->last.line;
	return true;
}

size_t wp_perf_map_bytes(const struct wp_perf_map *map)
{
	return (size_t)g_tree_nnodes(map->entries) * BYTES_PER_ENTRY;
}
