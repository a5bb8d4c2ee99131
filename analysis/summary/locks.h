/* The locks that threads waited for. Waiting on a condition is idleness, and is not here. */
#pragma once

#include "analysis/profile/profile.h"

/* The waits that began at one stack, or that a release at one stack ended. */
struct wp_lock_site {
	uint32_t stack; /* 0 where it was not taken */
	uint64_t wait_ns, waits;
};

struct wp_lock {
	uint32_t object; /* 0 for a lock that is only spun on: it is known by its waiters' stack */
	char *name;      /* its global symbol or path, or else its address or place */
	bool named;
	uint64_t wait_ns; /* summed over threads */
	/* Wall time in which the critical path waited for it: the path was on a waiter, or on the
	 * holder that it then left for a waiter. */
	uint64_t path_ns;
	uint64_t waits, longest_ns;
	uint32_t threads;                         /* that waited */
	struct wp_lock_site *waiters, *releasers; /* each with the longest wait first */
	uint32_t n_waiters, n_releasers;
};

struct wp_locks {
	struct wp_lock *locks; /* by time on the path, then by wait time */
	uint32_t n_locks;
};
typedef struct wp_locks WpLocks;

/* `filter` may be NULL. The result borrows nothing. */
struct wp_locks *wp_locks_new(const struct wp_run *run, const struct wp_path *path,
                              const struct wp_filter *filter);
void wp_locks_free(struct wp_locks *locks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpLocks, wp_locks_free)

/* What to call a lock in a sentence. The caller frees it. */
char *wp_lock_name(const struct wp_run *run, uint32_t object);
