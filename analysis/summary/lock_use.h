/* What ran under a lock while threads waited for it, and which thread waited for which.
 *
 * The kernel sees only sleeps and wake-ups, not who takes a lock or when. But once a thread has
 * gone to sleep on a lock, the next release must wake someone. So the thread that makes the next
 * wake-up held the lock all the way from that sleep:
 *
 *     holder   ====[####### known to hold it #######]====
 *     waiter   ====[ asleep ........................ ]====
 *
 * A thread that was woken, and does not sleep again before it wakes the next, has held the lock
 * since its own wake-up. No other time is counted, so the shares are those of contended holds.
 */
#pragma once

#include "analysis/summary/locks.h"
#include "base/array.h"

struct wp_lock_holder {
	uint32_t function; /* the holder's innermost of the program's own */
	uint64_t ns;
};
WP_DEFINE_ARRAY(wp_lock_holders, struct wp_lock_holder)

struct wp_lock_pair {
	uint32_t waiter, releaser; /* threads */
	uint64_t wait_ns, waits;
};
WP_DEFINE_ARRAY(wp_lock_pairs, struct wp_lock_pair)

/* Both lists have the longest first. */
struct wp_lock_use {
	struct wp_lock_holders holders;
	struct wp_lock_pairs pairs;
	uint64_t held_ns; /* of all the holders */
};

/* One for each of the first locks of a struct wp_locks. A lock that is only spun on has an empty
 * one. */
struct wp_lock_uses {
	struct wp_lock_use *at;
	size_t n;
};
typedef struct wp_lock_uses WpLockUses;

/* Makes at most `limit`, in one pass. A wait counts if `filter`, which may be NULL, keeps it and
 * its end lies in the filter's time range. */
struct wp_lock_uses *wp_lock_uses_new(const struct wp_run *run, const struct wp_filter *filter,
                                      const struct wp_locks *locks, size_t limit);
void wp_lock_uses_free(struct wp_lock_uses *uses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpLockUses, wp_lock_uses_free)
