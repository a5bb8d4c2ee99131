/* The sites of one module, by address. Every frame of every stack looks one up, on several threads
 * at once, so finding takes no lock. Adding needs the caller's. */
#pragma once

#include <glib.h>

#include "symbols/unwind/rule.h"

/* A place in a module's code where a thread was stopped, or where it made a call. */
struct wp_site {
	uint64_t address;
	const struct wp_rule *rule;
	struct wp_site *caller; /* the first call in this module that was seen to lead here, or NULL */
	uint32_t tag;           /* for the user of the unwinder; starts as 0 */
	uint8_t follows_call;   /* wp_site_follows_call()'s answer plus one, once it was asked */
};

/* Open addressing. A larger one replaces it, and it stays for the threads that are still in it. */
struct wp_site_index {
	size_t mask;
	struct wp_site *slots[];
};

struct wp_site_table {
	struct wp_site_index *index;
	GPtrArray *memory; /* every index and block of sites */
	struct wp_site *block;
	size_t n_sites;
};

void wp_site_table_init(struct wp_site_table *table);
void wp_site_table_clear(struct wp_site_table *table);

/* The address must be new. The site never moves. */
struct wp_site *wp_site_table_add(struct wp_site_table *table, uint64_t address,
                                  const struct wp_rule *rule);

static inline size_t wp_site_hash(uint64_t address)
{
	return address * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* NULL if there is none, or if it is only now being added. */
static inline struct wp_site *wp_site_table_find(const struct wp_site_table *table,
                                                 uint64_t address)
{
	const struct wp_site_index *index = __atomic_load_n(&table->index, __ATOMIC_ACQUIRE);

	for (size_t at = wp_site_hash(address);; at++) {
		struct wp_site *site = __atomic_load_n(&index->slots[at & index->mask], __ATOMIC_ACQUIRE);

		if (!site || site->address == address)
			return site;
	}
}
