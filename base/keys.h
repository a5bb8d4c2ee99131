/* Keys for sorting and for hash tables. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* -1, 0 or 1, for a comparison function. Each argument is evaluated twice. */
#define WP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

G_STATIC_ASSERT(sizeof(void *) == sizeof(uint64_t));

/* Two ids as the key of a table from wp_pair_table_new(). */
static inline void *wp_pair(uint32_t first, uint32_t second)
{
	return GSIZE_TO_POINTER((uint64_t)first << 32 | second);
}

/* GLib's own hash of a pointer looks at its low half alone. */
static inline guint wp_pair_hash(const void *key)
{
	return GPOINTER_TO_SIZE(key) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

static inline GHashTable *wp_pair_table_new(void)
{
	return g_hash_table_new(wp_pair_hash, NULL);
}

/* An address that means something only within a `scope`, such as a process. A table with the two
 * functions below holds structs that begin with one. */
struct wp_scoped_address {
	uint64_t address;
	uint32_t scope;
};

static inline guint wp_scoped_address_hash(const void *key)
{
	const struct wp_scoped_address *own = key;
	return (guint)(own->address >> 2) * 0x9e3779b1U + own->scope;
}

static inline gboolean wp_scoped_address_equal(const void *left, const void *right)
{
	const struct wp_scoped_address *a = left, *b = right;
	return a->address == b->address && a->scope == b->scope;
}
