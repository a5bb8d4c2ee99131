/* Growing arrays whose elements have a type that the compiler checks.
 *
 *     WP_DEFINE_ARRAY(wp_edges, struct wp_edge)
 *
 * defines `struct wp_edges`, with `at[0]` to `at[n - 1]` as its elements, and these functions:
 *
 *     wp_edges_add(&edges, edge)    appends a copy, and returns where it is
 *     wp_edges_clear(&edges)        frees the storage, but nothing that elements point to
 *     wp_edges_free_each(lists, n)  clears each of an array of them, and frees that array
 *
 * All zeros is an empty array, and `g_auto(wp_edges) edges = {0};` clears itself. Adding may move
 * the elements. To drop elements from the end, lower `n`.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot stand in parentheses.
#define WP_DEFINE_ARRAY(name, type)                                                      \
	typedef struct name {                                                                \
		type *at;                                                                        \
		size_t n, capacity;                                                              \
	} name;                                                                              \
                                                                                         \
	G_GNUC_UNUSED static inline type *name##_add(struct name *array, type element)       \
	{                                                                                    \
		if (G_UNLIKELY(array->n == array->capacity)) {                                   \
			array->capacity = 2 * array->capacity + 4;                                   \
			array->at = g_realloc_n(array->at, array->capacity, sizeof(type));           \
		}                                                                                \
		array->at[array->n] = element;                                                   \
		return &array->at[array->n++];                                                   \
	}                                                                                    \
                                                                                         \
	G_GNUC_UNUSED static inline void name##_clear(struct name *array)                    \
	{                                                                                    \
		g_free(array->at);                                                               \
		*array = (struct name){0};                                                       \
	}                                                                                    \
                                                                                         \
	G_GNUC_UNUSED static inline void name##_free_each(struct name *arrays, size_t count) \
	{                                                                                    \
		for (size_t i = 0; arrays && i < count; i++)                                     \
			g_free(arrays[i].at);                                                        \
		g_free(arrays);                                                                  \
	}                                                                                    \
                                                                                         \
	G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(name, name##_clear)

/* A loop in which `element` points at each element in turn. The array must not grow meanwhile. */
#define WP_EACH(element, array) \
	for (__auto_type element = (array).at; element && element < (array).at + (array).n; element++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes room for one more element of a plain C array that holds `count`. Its capacity is the next
 * power of two, so none is stored. */
#define WP_GROW(array, count)                                                            \
	do {                                                                                 \
		if (((count) & ((count)-1)) == 0)                                                \
			(array) = g_realloc_n(array, MAX(2 * (size_t)(count), 1), sizeof(*(array))); \
	} while (0)

/* The last element. There must be one. */
#define WP_LAST(array) ((array).at[(array).n - 1])

WP_DEFINE_ARRAY(wp_ids, uint32_t)
WP_DEFINE_ARRAY(wp_times, uint64_t)
