#include "recording/topology.h"

#include <stdlib.h>

#include "base/keys.h"
#include "base/sort.h"

enum field {
	CPU,
	CORE,
	PACKAGE,
	NODE,
	FIELD_COUNT
};

static bool parse_entry(const char *entry, guint64 *numbers)
{
	g_auto(GStrv) fields = g_strsplit(entry, ":", -1);

	for (enum field field = CPU; field < FIELD_COUNT; field++)
		if (!fields[field] ||
		    !g_ascii_string_to_unsigned(fields[field], 10, 0, UINT32_MAX, &numbers[field], NULL))
			return false;
	return true;
}

struct wp_topology wp_topology_parse(const char *text, const struct wp_cpulist *only)
{
	g_auto(GStrv) entries = g_strsplit(text ?: "", " ", WP_MAX_CPUS + 1);
	/* By package and core id, since those ids repeat in each package: how many CPUs came up to the
	 * core's latest. */
	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
	struct wp_topology topology = {0};

	for (char **entry = entries; *entry; entry++) {
		guint64 numbers[FIELD_COUNT];

		if (!parse_entry(*entry, numbers) || !wp_cpulist_has(only, numbers[CPU]))
			continue;
		void *core = GSIZE_TO_POINTER(numbers[PACKAGE] << 32 | numbers[CORE]);
		size_t after = GPOINTER_TO_SIZE(g_hash_table_lookup(latest, core));
		const struct wp_cpu_place *before = after && topology.at ? &topology.at[after - 1] : NULL;

		wp_topology_add(&topology, (struct wp_cpu_place){
									   .cpu = numbers[CPU],
									   .package = numbers[PACKAGE],
									   .node = numbers[NODE],
									   .core = before ? before->core : numbers[CPU],
									   .sibling = before ? before->sibling + 1 : 0,
								   });
		g_hash_table_insert(latest, core, GSIZE_TO_POINTER(topology.n));
	}
	return topology;
}

static int whole_cores_first(const void *first, const void *second)
{
	const struct wp_cpu_place *a = first, *b = second;

	return WP_COMPARE(a->sibling, b->sibling)
	           ?: WP_COMPARE(a->package, b->package)
	                  ?: WP_COMPARE(a->node, b->node)
	                         ?: WP_COMPARE(a->cpu, b->cpu);
}

struct wp_cpulist wp_topology_choose(struct wp_topology *topology, uint32_t count)
{
	struct wp_cpulist chosen = {0};

	WP_SORT(*topology, whole_cores_first);
	for (size_t i = 0; i < MIN(count, topology->n); i++)
		wp_cpulist_add(&chosen, topology->at[i].cpu);
	return chosen;
}
