#include "symbols/unwind/site_table.h"

#define FIRST_SLOTS 64
#define SITES_PER_BLOCK 128

static struct wp_site_index *new_index(struct wp_site_table *table, size_t n_slots)
{
	struct wp_site_index *index = g_malloc0(sizeof(*index) + n_slots * sizeof(*index->slots));

	index->mask = n_slots - 1;
	g_ptr_array_add(table->memory, index);
	return index;
}

void wp_site_table_init(struct wp_site_table *table)
{
	*table = (struct wp_site_table){.memory = g_ptr_array_new_with_free_func(g_free)};
	table->index = new_index(table, FIRST_SLOTS);
}

void wp_site_table_clear(struct wp_site_table *table)
{
	g_clear_pointer(&table->memory, g_ptr_array_unref);
}

static void place(struct wp_site_index *index, struct wp_site *site)
{
	size_t at = wp_site_hash(site->address);

	while (index->slots[at & index->mask])
		at++;
	__atomic_store_n(&index->slots[at & index->mask], site, __ATOMIC_RELEASE);
}

static void grow(struct wp_site_table *table)
{
	const struct wp_site_index *old = table->index;
	struct wp_site_index *index = new_index(table, 2 * (old->mask + 1));

	for (size_t at = 0; at <= old->mask; at++)
		if (old->slots[at])
			place(index, old->slots[at]);
	__atomic_store_n(&table->index, index, __ATOMIC_RELEASE);
}

struct wp_site *wp_site_table_add(struct wp_site_table *table, uint64_t address,
                                  const struct wp_rule *rule)
{
	if (table->n_sites > table->index->mask / 2)
		grow(table);
	if (table->n_sites % SITES_PER_BLOCK == 0) {
		table->block = g_new(struct wp_site, SITES_PER_BLOCK);
		g_ptr_array_add(table->memory, table->block);
	}

	struct wp_site *site = &table->block[table->n_sites++ % SITES_PER_BLOCK];
	*site = (struct wp_site){.address = address, .rule = rule};
	place(table->index, site);
	return site;
}
