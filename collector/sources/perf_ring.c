#include "collector/sources/perf_ring.h"

#include <errno.h>
#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct wp_perf_ring {
	int fd;
	struct perf_event_mmap_page *control;
	size_t mapped;
	uint64_t tail;
	GByteArray *joined; /* a record that wraps around the ring's end */
};

static int open_event(const struct perf_event_attr *attributes, pid_t pid, int cpu, int leader)
{
	return (int)syscall(SYS_perf_event_open, attributes, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

/* Some drivers, such as that of Apple's processors, cannot count a virtual machine's events, and
 * refuse unless those are left out. */
int wp_perf_open_in_group(struct perf_event_attr *attributes, pid_t pid, int cpu, int leader)
{
	attributes->size = sizeof(*attributes);

	int fd = open_event(attributes, pid, cpu, leader);
	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;

	struct perf_event_attr host_only = *attributes;
	host_only.exclude_guest = 1;
	return open_event(&host_only, pid, cpu, leader);
}

int wp_perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu)
{
	return wp_perf_open_in_group(attributes, pid, cpu, -1);
}

struct wp_perf_ring *wp_perf_ring_new(int fd, size_t size)
{
	size_t mapped = size + getpagesize();
	void *memory = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED) {
		int cause = errno;

		close(fd);
		errno = cause;
		return NULL;
	}

	struct wp_perf_ring *ring = g_new(struct wp_perf_ring, 1);
	*ring = (struct wp_perf_ring){fd, memory, mapped, 0, g_byte_array_new()};
	return ring;
}

void wp_perf_ring_free(struct wp_perf_ring *ring)
{
	if (!ring)
		return;
	munmap(ring->control, ring->mapped);
	close(ring->fd);
	g_byte_array_unref(ring->joined);
	g_free(ring);
}

void wp_perf_ring_release(struct wp_perf_ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

size_t wp_perf_ring_pending(const struct wp_perf_ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - ring->tail;
}

const struct perf_event_header *wp_perf_ring_next(struct wp_perf_ring *ring)
{
	struct perf_event_mmap_page *control = ring->control;

	wp_perf_ring_release(ring);
	if (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) == ring->tail)
		return NULL;

	const guint8 *data = (const guint8 *)control + control->data_offset;
	size_t offset = ring->tail % control->data_size, room = control->data_size - offset;
	const struct perf_event_header *record = (const void *)(data + offset);

	ring->tail += record->size;
	if (record->size <= room)
		return record;
	g_byte_array_set_size(ring->joined, 0);
	g_byte_array_append(ring->joined, data + offset, room);
	g_byte_array_append(ring->joined, data, record->size - room);
	return (const void *)ring->joined->data;
}
