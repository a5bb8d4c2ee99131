/* A table of address ranges, filled once and then searched: a GArray of struct wp_range. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct wp_range {
	uint64_t start, end;
	const void *item; /* not owned */
};

GArray *wp_ranges_new(void);
void wp_ranges_add(GArray *ranges, uint64_t start, uint64_t end, const void *item);
/* Sorts by start, and keeps the order of equals. */
void wp_ranges_sort(GArray *ranges);

/* The range that holds `address` and starts last, or NULL. One that has more than a few others
 * inside it is found only before them. */
const struct wp_range *wp_ranges_find(const GArray *ranges, uint64_t address);
