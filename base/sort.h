/* Sorting by a 64-bit key, for the large and nearly sorted arrays of the analysis.
 *
 * The sort is stable. It takes time n log r, where r counts the runs that are already in order,
 * and it calls no comparison function. For any other order, use WP_SORT() or g_array_sort().
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void wp_sort_by_key(void *elements, size_t count, size_t size, size_t key_offset);

/* Sorts a typed array (base/array.h) by its elements' uint64_t member `key`, lowest first. */
#define WP_SORT_BY(array, key)                                \
	wp_sort_by_key((array).at, (array).n, sizeof *(array).at, \
	               _Generic((array).at->key, uint64_t         \
	                        : offsetof(__typeof__(*(array).at), key)))

/* Sorts a typed array, which may be empty, by a comparison function. This sort is not stable. */
#define WP_SORT(array, compare) \
	((array).n ? qsort((array).at, (array).n, sizeof *(array).at, compare) : (void)0)
