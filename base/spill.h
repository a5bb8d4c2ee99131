/* Blocks of memory that live in a temporary file, so that they need not stay resident.
 *
 * The file is sparse, has no name, and is mapped once. The kernel writes changed pages back to it
 * and reads them again on demand, so a block is used like any other memory. Any thread may call
 * these functions, and none of them calls malloc(). When the file system is full, touching a block
 * raises SIGBUS.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#define WP_SPILL_CLASSES 10

struct wp_spill {
	char *start; /* NULL until it is open */
	size_t used; /* bytes of the file that were ever handed out */
	struct wp_spill_slot *unused[WP_SPILL_CLASSES];
	pthread_mutex_t lock;
};

/* Opens a spill that is all zeros. It lasts as long as the process. Sets errno on failure. */
bool wp_spill_open(struct wp_spill *spill, const char *directory);

/* Whether `address` is in one of its blocks. The spill need not be open. */
bool wp_spill_owns(const struct wp_spill *spill, const void *address);

/* Like malloc(), or with `zeroed` like calloc(). */
void *wp_spill_allocate(struct wp_spill *spill, size_t size, bool zeroed);
/* Like realloc() and free(), for one of its blocks. */
void *wp_spill_resize(struct wp_spill *spill, void *block, size_t size);
void wp_spill_free(struct wp_spill *spill, void *block);

/* Takes all blocks out of the process's resident memory. They keep their contents, and may be in
 * use meanwhile. */
void wp_spill_evict(struct wp_spill *spill);
