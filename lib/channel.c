#include "lib/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define MAX_ANCESTORS 64
#define NAME_SLOTS 8192
#define MAX_NAME_BYTES 256
#define RECENT_SLOTS 61
#define PREFETCH_RECORDS 32
#define ROOM_PER_LEVEL 512
#define ORDER_PATIENCE_MS 10000

struct channel {
	struct wp_channel_ring *ring;
	uint64_t depth; /* of open regions */
	uint64_t sent;  /* how many of those, from the outermost, the collector was told of */
	uint32_t names_used;
	uint32_t n_names;
	uint32_t name_slots[NAME_SLOTS]; /* offsets of names, by their hash */
	uint32_t recent[RECENT_SLOTS];   /* the same, by the address that they last came from */
};

static __thread struct channel *own;
static __thread bool tried;
_Atomic pid_t wp_channel_followed;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;

uint64_t wp_channel_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static pid_t parent_of(pid_t pid)
{
	char text[512];

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	ssize_t size = read(fd, text, sizeof(text) - 1);
	close(fd);

	/* The line is "PID (NAME) S PARENT ...", and the name may hold anything. */
	text[size > 0 ? size : 0] = 0;
	const char *end = strrchr(text, ')');
	return end && strlen(end) > 4 ? (pid_t)strtol(end + 4, NULL, 10) : 0;
}

/* Anyone may take an abstract name, so only the user's own collector or root's is believed. */
static int connect_to(const char *name, pid_t pid)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, name, pid);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0)
		return -1;
	if (connect(fd, (struct sockaddr *)&address,
	            offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0 &&
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	    (peer.uid == 0 || peer.uid == geteuid()))
		return fd;
	close(fd);
	return -1;
}

static int find_collector(void)
{
	pid_t pid = wp_channel_followed;

	if (pid)
		return pid > 0 ? connect_to(WP_CHANNEL_SOCKET, pid) : -1;
	pid = getpid();
	for (int i = 0; i < MAX_ANCESTORS && pid > 0; i++, pid = parent_of(pid)) {
		int fd = connect_to(WP_CHANNEL_SOCKET, pid);

		if (fd >= 0) {
			wp_channel_followed = pid;
			return fd;
		}
	}
	wp_channel_followed = -1;
	return -1;
}

static bool send_descriptor(int socket_fd, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	struct msghdr message = {
		.msg_iov = &(struct iovec){(char[]){0}, 1},
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	return sendmsg(socket_fd, &message, MSG_NOSIGNAL) == 1;
}

static struct wp_channel_ring *share_ring(int socket_fd)
{
	struct wp_channel_ring *ring = MAP_FAILED;
	int fd = memfd_create("wallprof", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return NULL;
	if (ftruncate(fd, sizeof(*ring)) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
		ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		ring->tid = (pid_t)syscall(SYS_gettid);
		if (!send_descriptor(socket_fd, fd)) {
			munmap(ring, sizeof(*ring));
			ring = MAP_FAILED;
		}
	}
	close(fd);
	return ring == MAP_FAILED ? NULL : ring;
}

static void drop(void)
{
	if (own)
		munmap(own->ring, sizeof(*own->ring));
	free(own);
	own = NULL;
}

static void at_thread_exit(void *unused __attribute__((unused)))
{
	if (own)
		own->ring->closed = 1;
	drop();
}

static void in_forked_child(void)
{
	drop();
	tried = false;
}

static void set_up(void)
{
	pthread_key_create(&exit_key, at_thread_exit);
	pthread_atfork(NULL, NULL, in_forked_child);
}

static __attribute__((noinline)) bool open_channel(void)
{
	int saved_errno = errno;

	tried = true;
	pthread_once(&once, set_up);
	int socket_fd = find_collector();
	if (socket_fd >= 0) {
		struct channel *channel = calloc(1, sizeof(*channel));

		if (channel && (channel->ring = share_ring(socket_fd))) {
			channel->names_used = 1;
			pthread_setspecific(exit_key, own = channel);
		} else {
			free(channel);
		}
		close(socket_fd);
	}
	errno = saved_errno;
	return own;
}

bool wp_channel_is_open(void)
{
	return own || (!tried && open_channel());
}

/* Returns 0 once the table is full. A long name loses its end. */
static uint32_t name_offset(struct channel *channel, const char *name, size_t limit)
{
	char *names = channel->ring->names;
	uint32_t hash = 0;
	size_t length = 0;

	for (; length < limit && length < MAX_NAME_BYTES && name[length]; length++)
		hash = hash * 33 + (unsigned char)name[length];
	for (;; hash++) {
		uint32_t *slot = &channel->name_slots[hash % NAME_SLOTS];

		if (*slot && (strncmp(names + *slot, name, length) != 0 || names[*slot + length]))
			continue;
		if (!*slot && channel->n_names < NAME_SLOTS / 2 &&
		    channel->names_used + length < WP_CHANNEL_NAME_BYTES) {
			*slot = channel->names_used;
			memcpy(names + *slot, name, length);
			channel->names_used += length + 1;
			channel->n_names++;
		}
		return *slot;
	}
}

static uint32_t recent_name_offset(struct channel *channel, const char *name, size_t limit)
{
	uint32_t *recent = &channel->recent[(uintptr_t)name % RECENT_SLOTS];

	if (limit != SIZE_MAX || strcmp(channel->ring->names + *recent, name) != 0)
		*recent = name_offset(channel, name, limit);
	return *recent;
}

static uint64_t room_in(const struct wp_channel_ring *ring)
{
	return WP_CHANNEL_RECORDS - (atomic_load_explicit(&ring->head, memory_order_relaxed) -
	                             atomic_load_explicit(&ring->tail, memory_order_acquire));
}

static void append(struct wp_channel_ring *ring, struct wp_channel_record record)
{
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);

	__builtin_prefetch(&ring->records[(head + PREFETCH_RECORDS) % WP_CHANNEL_RECORDS], 1);
	ring->records[head % WP_CHANNEL_RECORDS] = record;
	atomic_store_explicit(&ring->head, head + 1, memory_order_release);
}

void wp_channel_put(enum wp_channel_kind kind, uint64_t time, uint64_t value, const char *name)
{
	if (!wp_channel_is_open())
		return;
	if (room_in(own->ring))
		append(own->ring, (struct wp_channel_record){
							  time, value, name ? name_offset(own, name, SIZE_MAX) : 0, kind});
	else
		atomic_fetch_add_explicit(&own->ring->lost, 1, memory_order_relaxed);
}

void wp_channel_put_pair(struct wp_channel_record first, struct wp_channel_record second)
{
	if (!wp_channel_is_open())
		return;
	if (room_in(own->ring) >= 2) {
		append(own->ring, first);
		append(own->ring, second);
	} else {
		atomic_fetch_add_explicit(&own->ring->lost, 1, memory_order_relaxed);
	}
}

/* Each level of nesting must leave more of the ring free than the one around it. So the ends of
 * open regions always fit, and a flood of inner regions does not cost the outer ones. */
static bool send_named(struct channel *channel, enum wp_channel_kind kind, const char *name,
                       size_t length, bool allowed)
{
	uint32_t offset = 0;

	if (!name || !length || !*name) {
		name = "(unnamed)";
		length = SIZE_MAX;
	}
	if (allowed && room_in(channel->ring) > (channel->sent + 1) * ROOM_PER_LEVEL)
		offset = recent_name_offset(channel, name, length);
	if (offset)
		append(channel->ring,
		       (struct wp_channel_record){wp_channel_now(), channel->sent, offset, kind});
	else
		atomic_fetch_add_explicit(&channel->ring->lost_regions, 1, memory_order_relaxed);
	return offset;
}

void wp_channel_begin(const char *name, size_t length, bool in_parallel)
{
	struct channel *channel = own;

	if (!channel)
		return;
	channel->sent += send_named(
		channel, in_parallel ? WP_CHANNEL_BEGIN_IN_PARALLEL : WP_CHANNEL_BEGIN, name, length,
		channel->sent == channel->depth && channel->depth < WP_CHANNEL_MAX_DEPTH);
	channel->depth++;
}

void wp_channel_end(void)
{
	struct channel *channel = own;

	if (channel && channel->depth && --channel->depth < channel->sent)
		append(channel->ring,
		       (struct wp_channel_record){wp_channel_now(), --channel->sent, 0, WP_CHANNEL_END});
}

void wp_channel_mark(const char *name)
{
	if (wp_channel_is_open())
		send_named(own, WP_CHANNEL_MARK, name, SIZE_MAX, true);
}

bool wp_channel_order(enum wp_channel_order order)
{
	if (!wp_channel_is_open())
		return false;
	int saved_errno = errno, fd = connect_to(WP_CHANNEL_ORDER_SOCKET, wp_channel_followed);
	uint8_t byte = order;
	bool done = false;

	if (fd >= 0) {
		done =
			send(fd, &byte, 1, MSG_NOSIGNAL) == 1 &&
			TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN, 0}, 1, ORDER_PATIENCE_MS)) == 1 &&
			recv(fd, &byte, 1, 0) == 1;
		close(fd);
	}
	errno = saved_errno;
	return done;
}
