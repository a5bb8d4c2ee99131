/* The analysis keeps nearly all its data in a few large arrays, and reads them mostly in order. So
 * this file stands in for malloc(), as glibc's manual allows, and no other code knows of the limit.
 *
 * All goes to glibc until its heap has half of the limit. From then on, large blocks come from a
 * temporary file (base/spill.h), and a thread evicts them whenever the process nears the limit. The
 * kernel still caches the file in memory that nothing else wants.
 */
#include "cli/memory_limit.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/spill.h"
#include "cli/out_of_memory.h"
#include "cli/values.h"

#define DEFAULT_LIMIT UINT64_C(4000000000)
#define LEAST_LIMIT (UINT64_C(32) << 20)
#define LARGE_BYTES 4096
/* Measuring the heap walks its free lists, so it is done once for each such part of the limit. */
#define HEAP_CHECKS 64
#define WATCH_INTERVAL_US 2000
/* An array of this size gets a mapping of its own, and then grows without leaving copies behind.
 * It is glibc's first choice, which it would raise as far as 32 MB. */
#define OWN_MAPPING_BYTES (128 << 10)

/* malloc() has no context. */
static struct {
	size_t limit; /* bytes, or 0 for none */
	const char *directory;
	atomic_size_t unchecked; /* bytes asked for since the heap was measured */
	atomic_bool tried, spilling;
	struct wp_spill spill;
} memory;

bool wp_limit_memory(GError **error)
{
	const char *text = g_getenv("WALLPROF_MEMORY"), *directory = g_getenv("TMPDIR");
	uint64_t limit = DEFAULT_LIMIT;

	if (text && *text && !wp_cli_parse_size("WALLPROF_MEMORY", text, &limit, error))
		return false;
	if (limit < LEAST_LIMIT)
		return wp_cli_reject(error, "WALLPROF_MEMORY must be at least 32M, and is '%s'", text);
	/* /tmp is often in memory itself. */
	memory.directory = directory && *directory ? directory : "/var/tmp";
	memory.limit = limit;
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
	return true;
}

/* AddressSanitizer stands in for malloc() itself. */
#ifndef __SANITIZE_ADDRESS__

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

/* Evicts at three quarters of the limit, which leaves room for what is touched between two looks.
 * Pages of files that are less than an eighth of it stay, or nothing would get done. */
static void *watch_resident_memory(void *unused G_GNUC_UNUSED)
{
	int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
	size_t pages = memory.limit / (size_t)getpagesize(), resident, of_files;
	char text[128] = {0};

	while (pread(fd, text, sizeof(text) - 1, 0) > 0 &&
	       sscanf(text, "%*u %zu %zu", &resident, &of_files) == 2) {
		if (resident > pages / 4 * 3 && of_files > pages / 8)
			wp_spill_evict(&memory.spill);
		g_usleep(WATCH_INTERVAL_US);
	}
	return NULL;
}

static bool is_spilled(const void *address)
{
	return wp_spill_owns(&memory.spill, address);
}

/* This runs inside malloc(), perhaps under a lock of GLib's, so it uses only the C library. */
static void start_spilling(void)
{
	pthread_t watcher;

	if (!wp_spill_open(&memory.spill, memory.directory)) {
		dprintf(STDERR_FILENO,
		        "wallprof: warning: this may take more than %zu MB of memory\n"
		        "No temporary file can be mapped in %s: %s\n"
		        "Set TMPDIR to a directory on a disk, and lift 'ulimit -v' and 'ulimit -f'.\n",
		        memory.limit / 1000000, memory.directory, strerror(errno));
		return;
	}
	wp_catch_out_of_space(is_spilled);
	memory.spilling = true;
	pthread_create(&watcher, NULL, watch_resident_memory, NULL);
}

static bool should_spill(size_t size)
{
	if (size < LARGE_BYTES || !memory.limit)
		return false;
	if (!memory.tried &&
	    atomic_fetch_add(&memory.unchecked, size) + size > memory.limit / HEAP_CHECKS) {
		struct mallinfo2 heap = mallinfo2();

		memory.unchecked = 0;
		if (heap.arena + heap.hblkhd + size > memory.limit / 2 &&
		    !atomic_exchange(&memory.tried, true))
			start_spilling();
	}
	return memory.spilling;
}

void *malloc(size_t size)
{
	return should_spill(size) ? wp_spill_allocate(&memory.spill, size, false) : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	size_t bytes;

	return !__builtin_mul_overflow(nmemb, size, &bytes) && should_spill(bytes)
	           ? wp_spill_allocate(&memory.spill, bytes, true)
	           : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	if (is_spilled(ptr))
		return wp_spill_resize(&memory.spill, ptr, size);

	size_t old_size = malloc_usable_size(ptr);
	if (size <= old_size || !should_spill(size))
		return __libc_realloc(ptr, size);

	void *moved = wp_spill_allocate(&memory.spill, size, false);
	if (moved && ptr) {
		memcpy(moved, ptr, old_size);
		__libc_free(ptr);
	}
	return moved;
}

void free(void *ptr)
{
	if (is_spilled(ptr))
		wp_spill_free(&memory.spill, ptr);
	else
		__libc_free(ptr);
}

#endif
