/* Gives equal rows of a fixed size the same number, counting from 1.
 *
 * A long recording interns millions of locations. This keeps one copy of each row and 5 to 11
 * bytes of index, where a GHashTable would take an allocation for each.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct wp_intern {
	GArray *rows;    /* by number; row 0 is zeros, and is never found */
	uint32_t *slots; /* numbers, by open addressing */
	size_t n_slots, row_size;
};

/* Rows are a multiple of 8 bytes long, and have no padding. */
void wp_intern_init(struct wp_intern *intern, size_t row_size);
void wp_intern_clear(struct wp_intern *intern);

/* Returns 0 if the row was never added. */
uint32_t wp_intern_find(const struct wp_intern *intern, const void *row);
/* The row must be new. It gets the next number. */
void wp_intern_add(struct wp_intern *intern, const void *row);
