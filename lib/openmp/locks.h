/* Reports critical sections, `ordered` blocks and locks, whether or not anyone waited. `lock` is
 * any number that stands for one lock in the process. */
#pragma once

#include "lib/openmp/thread.h"

void wp_omp_lock_acquire(struct wp_omp_thread *thread, struct wp_omp_site *site, uintptr_t lock);
/* The request has ended, with the lock or, for a test or a nested request, without. */
void wp_omp_lock_acquired(struct wp_omp_thread *thread, uintptr_t lock, bool got);
void wp_omp_lock_release(struct wp_omp_thread *thread, uintptr_t lock);

bool wp_omp_lock_is_held(struct wp_omp_thread *thread, uintptr_t lock);
