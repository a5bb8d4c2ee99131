/* Tells from the code around a sampled address what kind of memory access the thread was held up
 * by.
 *
 * A thread that waits for memory is on its CPU, so the wait shows only as samples that pile up at a
 * few instructions. What those instructions do is a hint at the cause: atomics and stores to one
 * place are slow when another CPU wants the same cache line, and a walk through an array is slow
 * when memory bandwidth runs out. It is only a hint, since a sample says nothing of the address.
 */
#pragma once

#include "symbols/elf/image.h"

/* Accesses to the thread's own stack count as none. */
enum wp_access_kind {
	WP_ACCESS_KIND_NONE,
	WP_ACCESS_KIND_ATOMIC, /* an atomic read-modify-write */
	WP_ACCESS_KIND_STORE,  /* a store, or a load of what is stored again, outside a stream */
	WP_ACCESS_KIND_LOAD, /* any other load outside one: of one place, through a pointer or an index
	                      */
	WP_ACCESS_KIND_STREAM, /* a load or store whose address advances with each round of a loop */
	WP_ACCESS_KIND_COUNT
};

/* `function_start` is where the function that holds `pc` starts, or 0 if that is not known. */
enum wp_access_kind wp_access_at(const struct wp_image *image, uint64_t pc,
                                 uint64_t function_start);
