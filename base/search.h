/* Binary search.
 *
 * `is_before` is an expression in the index `i`. It must be true for some first indexes below
 * `count`, and false for all the rest. The result is the number of indexes for which it is true,
 * which is also the first for which it is false:
 *
 *     size_t earlier = WP_COUNT_BEFORE(i, n_marks, marks[i].time < time);
 */
#pragma once

#include <stddef.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here.
#define WP_COUNT_BEFORE(i, count, is_before)        \
	({                                              \
		size_t low_##i = 0, left_##i = (count);     \
		while (left_##i) {                          \
			size_t half_##i = left_##i / 2;         \
			size_t i = low_##i + half_##i;          \
			_Bool before_##i = (is_before);         \
			low_##i = before_##i ? i + 1 : low_##i; \
			left_##i = (left_##i - before_##i) / 2; \
		}                                           \
		low_##i;                                    \
	})

/* The last index for which `is_before` is true, or 0 if there is none. */
#define WP_LAST_BEFORE(i, count, is_before) ((WP_COUNT_BEFORE(i, count, is_before) ?: 1) - 1)
// NOLINTEND(bugprone-macro-parentheses)
