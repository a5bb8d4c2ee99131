/* Comparing floating-point numbers in cmocka tests. Include it after <cmocka.h>.
 *
 * cmocka's own comparison rounds both sides to float, and passes if either is NaN or infinite, so a
 * share that was divided by zero would match any expected value. scripts/lint keeps it out. */
#pragma once

#include <math.h>

/* Fails unless `actual` is within the absolute `tolerance` of `expected`. NaN is near nothing. */
#define assert_near(actual, expected, tolerance)                                                  \
	do {                                                                                          \
		const double near_actual = (double)(actual), near_expected = (double)(expected);          \
		const double near_tolerance = (double)(tolerance);                                        \
		if (!(fabs(near_actual - near_expected) <= near_tolerance))                               \
			fail_msg("%s is %.9g, not %.9g give or take %g", #actual, near_actual, near_expected, \
			         near_tolerance);                                                             \
	} while (0)
