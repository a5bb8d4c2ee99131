/* Priority queues: binary heaps in typed arrays.
 *
 *     WP_DEFINE_HEAP(wp_timers, struct wp_timer, time)
 *
 * defines the array (see base/array.h), and keeps the element with the lowest `time` in `at[0]`:
 *
 *     wp_timers_push(&timers, timer)
 *     wp_timers_pop(&timers)             takes out `at[0]`, which must exist, and returns it
 *     wp_timers_replace(&timers, timer)  does both, in half the time
 *
 * Elements with equal keys come out in no set order.
 */
#pragma once

#include "base/array.h"

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot stand in parentheses.
#define WP_DEFINE_HEAP(name, type, key)                                                   \
	WP_DEFINE_ARRAY(name, type)                                                           \
                                                                                          \
	G_GNUC_UNUSED static inline void name##_push(struct name *heap, type element)         \
	{                                                                                     \
		size_t hole = heap->n;                                                            \
		name##_add(heap, element);                                                        \
		for (; hole && heap->at[(hole - 1) / 2].key > element.key; hole = (hole - 1) / 2) \
			heap->at[hole] = heap->at[(hole - 1) / 2];                                    \
		heap->at[hole] = element;                                                         \
	}                                                                                     \
                                                                                          \
	G_GNUC_UNUSED static inline type name##_replace(struct name *heap, type element)      \
	{                                                                                     \
		type *at = heap->at, top = at[0];                                                 \
		size_t hole = 0;                                                                  \
		for (size_t child = 1; child < heap->n; hole = child, child = 2 * child + 1) {    \
			child += child + 1 < heap->n && at[child + 1].key < at[child].key;            \
			if (at[child].key >= element.key)                                             \
				break;                                                                    \
			at[hole] = at[child];                                                         \
		}                                                                                 \
		at[hole] = element;                                                               \
		return top;                                                                       \
	}                                                                                     \
                                                                                          \
	G_GNUC_UNUSED static inline type name##_pop(struct name *heap)                        \
	{                                                                                     \
		heap->n--;                                                                        \
		return name##_replace(heap, heap->at[heap->n]);                                   \
	}
// NOLINTEND(bugprone-macro-parentheses)
