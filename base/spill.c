/* A hole in a file costs nothing, so each block gets a slot up to eight times its size. Most
 * growth then needs no copy, and a few sizes of slot, each with a free list, cover everything. */
#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define FILE_BYTES ((size_t)1 << 43) /* half of the most that ext4 allows */
#define SMALLEST_SLOT ((size_t)16 << 10)
#define CLASS_SHIFT 3
/* Giving a smaller block's pages back to the file system would cost more than it saves. */
#define LEAST_RELEASED_BYTES ((size_t)1 << 20)

struct wp_spill_slot {
	size_t size;
	size_t stale_bytes; /* of `contents`; the rest is zeros */
	unsigned size_class;
	struct wp_spill_slot *next_unused;
	max_align_t contents[];
};

static size_t slot_bytes(unsigned size_class)
{
	return SMALLEST_SLOT << CLASS_SHIFT * size_class;
}

static bool fits(size_t size, unsigned size_class)
{
	return size <= slot_bytes(size_class) - sizeof(struct wp_spill_slot);
}

static struct wp_spill_slot *header_of(void *block)
{
	return (struct wp_spill_slot *)block - 1;
}

static int open_unnamed(const char *directory)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/wallprof-XXXXXX", directory);

	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

bool wp_spill_open(struct wp_spill *spill, const char *directory)
{
	struct rlimit largest_file;

	/* Passing that limit would kill the process. */
	if (getrlimit(RLIMIT_FSIZE, &largest_file) == 0 && largest_file.rlim_cur < FILE_BYTES) {
		errno = EFBIG;
		return false;
	}

	int fd = open_unnamed(directory);
	if (fd < 0)
		return false;

	void *start = ftruncate(fd, FILE_BYTES)
	                  ? MAP_FAILED
	                  : mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (start == MAP_FAILED)
		return false;
	madvise(start, FILE_BYTES, MADV_DONTDUMP);
	pthread_mutex_init(&spill->lock, NULL);
	__atomic_store_n(&spill->start, start, __ATOMIC_RELEASE);
	return true;
}

bool wp_spill_owns(const struct wp_spill *spill, const void *address)
{
	const char *start = __atomic_load_n(&spill->start, __ATOMIC_ACQUIRE);

	return start && (uintptr_t)address - (uintptr_t)start < FILE_BYTES;
}

static struct wp_spill_slot *take_slot(struct wp_spill *spill, unsigned size_class)
{
	pthread_mutex_lock(&spill->lock);

	struct wp_spill_slot *slot = spill->unused[size_class];
	if (slot) {
		spill->unused[size_class] = slot->next_unused;
	} else if (slot_bytes(size_class) <= FILE_BYTES - spill->used) {
		slot = (void *)(spill->start + spill->used);
		spill->used += slot_bytes(size_class);
	}
	pthread_mutex_unlock(&spill->lock);
	return slot;
}

static void set_size(struct wp_spill_slot *slot, size_t size)
{
	slot->size = size;
	if (slot->stale_bytes < size)
		slot->stale_bytes = size;
}

void *wp_spill_allocate(struct wp_spill *spill, size_t size, bool zeroed)
{
	unsigned size_class = 0;

	while (size_class < WP_SPILL_CLASSES && !fits(size, size_class))
		size_class++;

	struct wp_spill_slot *slot =
		size_class < WP_SPILL_CLASSES ? take_slot(spill, size_class) : NULL;
	if (!slot) {
		errno = ENOMEM;
		return NULL;
	}
	if (zeroed)
		memset(slot->contents, 0, size < slot->stale_bytes ? size : slot->stale_bytes);
	slot->size_class = size_class;
	set_size(slot, size);
	return slot->contents;
}

void *wp_spill_resize(struct wp_spill *spill, void *block, size_t size)
{
	struct wp_spill_slot *slot = header_of(block);

	if (fits(size, slot->size_class)) {
		set_size(slot, size);
		return block;
	}

	void *larger = wp_spill_allocate(spill, size, false);
	if (larger) {
		memcpy(larger, block, slot->size);
		wp_spill_free(spill, block);
	}
	return larger;
}

void wp_spill_free(struct wp_spill *spill, void *block)
{
	struct wp_spill_slot *slot = header_of(block);
	unsigned size_class = slot->size_class;

	/* A hole zeroes the header too. Where the file system has no holes, the block stays stale. */
	if (slot->stale_bytes >= LEAST_RELEASED_BYTES)
		madvise(slot, slot_bytes(size_class), MADV_REMOVE);
	pthread_mutex_lock(&spill->lock);
	slot->next_unused = spill->unused[size_class];
	spill->unused[size_class] = slot;
	pthread_mutex_unlock(&spill->lock);
}

void wp_spill_evict(struct wp_spill *spill)
{
	madvise(spill->start, FILE_BYTES, MADV_DONTNEED);
}
