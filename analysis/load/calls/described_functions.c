#include "analysis/load/calls/described_functions.h"

#include <glib.h>

static guint hash_symbol(gconstpointer data)
{
	const struct wp_function *function = data;

	return g_int64_hash(&function->start) * 31 + function->module;
}

static gboolean same_symbol(gconstpointer left, gconstpointer right)
{
	const struct wp_function *a = left, *b = right;

	return a->start == b->start && a->module == b->module && a->name == b->name;
}

uint32_t *wp_described_functions(const struct wp_tables *tables)
{
	const struct wp_function *functions = tables->functions;
	g_autoptr(GHashTable) with_file = g_hash_table_new(hash_symbol, same_symbol);
	uint32_t *described = g_new0(uint32_t, tables->n_functions);

	for (uint32_t id = 1; id < tables->n_functions; id++)
		if (functions[id].start && functions[id].file)
			g_hash_table_add(with_file, (void *)&functions[id]);
	for (uint32_t id = 1; id < tables->n_functions; id++) {
		const struct wp_function *same =
			functions[id].file ? NULL : g_hash_table_lookup(with_file, &functions[id]);

		described[id] = same ? same - functions : id;
	}
	return described;
}
