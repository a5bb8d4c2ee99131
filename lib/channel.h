/* The program's end of lib/protocol.h. Each thread connects at its first use, and again after a
 * fork. With no collector listening, nothing happens. No function here changes errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "lib/protocol.h"

#pragma GCC visibility push(hidden)

/* The ancestor whose collector listens: 0 before anyone has looked, and -1 if there is none. */
extern _Atomic pid_t wp_channel_followed;

/* Whether it is known that no collector listens. It costs one load. */
static inline bool wp_channel_is_unheard(void)
{
	return __builtin_expect(atomic_load_explicit(&wp_channel_followed, memory_order_relaxed) < 0,
	                        1);
}

/* Whether a collector takes the calling thread's records. */
bool wp_channel_is_open(void);

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t wp_channel_now(void);

/* `name` may be NULL, and is copied. Never blocks: a full ring counts the record as lost. */
void wp_channel_put(enum wp_channel_kind kind, uint64_t time, uint64_t value, const char *name);

/* The same for two records as they are: both, or neither. */
void wp_channel_put_pair(struct wp_channel_record first, struct wp_channel_record second);

/* Regions and marks, which must not share a ring with wp_channel_put(). `name` ends at a NUL or
 * after `length` bytes. The child of a fork starts with no region open. */
void wp_channel_begin(const char *name, size_t length, bool in_parallel);
void wp_channel_end(void);
void wp_channel_mark(const char *name);

/* Returns whether a collector has carried it out. */
bool wp_channel_order(enum wp_channel_order order);

#pragma GCC visibility pop
