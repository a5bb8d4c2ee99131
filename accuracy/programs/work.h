/* Work of a known length, so that each program's right answer can be worked out on paper.
 *
 * WORK(name) defines name(ms), which burns ms milliseconds of the calling thread's CPU time.
 * SPEEDUP_name=2 in the environment really makes it twice as fast: the experiment that a
 * prediction is held against.
 */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double clock_ms(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

static inline double speedup_of(const char *variable)
{
	const char *value = getenv(variable);

	return value ? atof(value) : 1;
}

#define WORK(name)                                                                          \
	__attribute__((noinline)) void name(double ms)                                          \
	{                                                                                       \
		double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms / speedup_of("SPEEDUP_" #name); \
		do {                                                                                \
			unsigned long x = 1;                                                            \
			for (int i = 0; i < 8000; i++) {                                                \
				x = x * 6364136223846793005UL + 1;                                          \
				__asm__ volatile("" : "+r"(x));                                             \
			}                                                                               \
		} while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end);                                  \
	}
