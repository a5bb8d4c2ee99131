#include "collector/sources/hooks/channels.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "collector/os/machine.h"
#include "collector/os/sockets.h"
#include "collector/os/system.h"
#include "lib/protocol.h"

#define MAX_RINGS 16384
#define MAX_PENDING 256
#define MAX_NAME_BYTES 256
/* Inner regions give way to a backlog before outer ones, and all before the stacks do. */
#define BACKLOG_PER_LEVEL (8 << 20)
#define MAX_SHED_LEVEL 3
#define CHORE_INTERVAL_NS 1000000000

struct caller {
	int fd;
	pid_t pid;
};

struct channel {
	struct wp_channel_ring *ring;
	uint64_t tail, lost, lost_regions; /* our own counts, which the program cannot change */
	uint64_t depth;                    /* of the regions that were passed on, and are open */
	struct wp_channel_record place;    /* the last WP_CHANNEL_OPENMP_PLACE or _MPI_PLACE */
	pid_t pid;
	uint32_t tid;
};

struct wp_channels {
	GArray *listeners;
	int epoll_fd;    /* of the listeners: all that the feeding thread knows of them */
	GArray *callers; /* connected, with no ring sent yet */
	GArray *channels;
	uid_t user;
	uint64_t next_chores;
};

static const struct {
	uint8_t type, detail;
} events[WP_CHANNEL_KIND_COUNT] = {
	[WP_CHANNEL_MPI_ENTER] = {WP_EV_MPI, WP_MPI_ENTER},
	[WP_CHANNEL_MPI_LEAVE] = {WP_EV_MPI, WP_MPI_LEAVE},
	[WP_CHANNEL_MPI_SEND] = {WP_EV_MPI, WP_MPI_SEND},
	[WP_CHANNEL_MPI_SENT] = {WP_EV_MPI, WP_MPI_SENT},
	[WP_CHANNEL_MPI_RECEIVED] = {WP_EV_MPI, WP_MPI_RECEIVED},
	[WP_CHANNEL_MPI_ARRIVE] = {WP_EV_MPI, WP_MPI_ARRIVE},
	[WP_CHANNEL_MPI_AWAIT] = {WP_EV_MPI, WP_MPI_AWAIT},
	[WP_CHANNEL_MPI_CALLS] = {WP_EV_MPI, WP_MPI_CALLS},
	[WP_CHANNEL_MPI_BYTES] = {WP_EV_MPI, WP_MPI_BYTES},
	[WP_CHANNEL_MPI_TRACE_OFF] = {WP_EV_MPI, WP_MPI_TRACE_OFF},
	[WP_CHANNEL_MPI_TRACE_ON] = {WP_EV_MPI, WP_MPI_TRACE_ON},
	[WP_CHANNEL_MPI_CLOCK] = {WP_EV_CLOCK, WP_CLOCK_FIRST_RANK},
	[WP_CHANNEL_BEGIN] = {WP_EV_REGION_BEGIN, WP_REGION_SERIAL},
	[WP_CHANNEL_BEGIN_IN_PARALLEL] = {WP_EV_REGION_BEGIN, WP_REGION_IN_PARALLEL},
	[WP_CHANNEL_END] = {WP_EV_REGION_END, 0},
	[WP_CHANNEL_MARK] = {WP_EV_MARK, 0},
};

static void hang_up(void *caller)
{
	close(((struct caller *)caller)->fd);
}

static void unmap_channel(void *channel)
{
	munmap(((struct channel *)channel)->ring, sizeof(struct wp_channel_ring));
}

static GArray *new_array(size_t size, GDestroyNotify clear)
{
	GArray *array = g_array_new(FALSE, FALSE, size);

	g_array_set_clear_func(array, clear);
	return array;
}

struct wp_channels *wp_channels_new(uid_t user)
{
	struct wp_channels *channels = g_new0(struct wp_channels, 1);

	channels->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	channels->listeners = wp_fd_array_new();
	channels->callers = new_array(sizeof(struct caller), hang_up);
	channels->channels = new_array(sizeof(struct channel), unmap_channel);
	channels->user = user;
	return channels;
}

void wp_channels_free(struct wp_channels *channels)
{
	if (!channels)
		return;
	if (channels->epoll_fd >= 0)
		close(channels->epoll_fd);
	g_array_unref(channels->listeners);
	g_array_unref(channels->callers);
	g_array_unref(channels->channels);
	g_free(channels);
}

void wp_channels_listen(struct wp_channels *channels, pid_t pid)
{
	int fd = wp_socket_listen_for(WP_CHANNEL_SOCKET, pid);

	if (fd < 0)
		return;
	if (epoll_ctl(channels->epoll_fd, EPOLL_CTL_ADD, fd,
	              &(struct epoll_event){.events = EPOLLIN, .data.fd = fd}))
		close(fd);
	else
		g_array_append_val(channels->listeners, fd);
}

static void accept_callers(struct wp_channels *channels, int listener)
{
	for (int tries = 0; tries < MAX_PENDING && channels->callers->len < MAX_PENDING; tries++) {
		struct caller caller;

		caller.fd = wp_socket_accept_program(listener, channels->user, &caller.pid);
		if (caller.fd >= 0)
			g_array_append_val(channels->callers, caller);
		else if (errno != EACCES)
			return;
	}
}

/* Without the seal, the program could cut the file and crash the collector. */
static void map_ring(struct wp_channels *channels, int fd, pid_t pid)
{
	struct channel channel = {.pid = pid};
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat file;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &file) != 0 ||
	    (size_t)file.st_size < sizeof(*channel.ring) || channels->channels->len >= MAX_RINGS)
		return;
	channel.ring = mmap(NULL, sizeof(*channel.ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (channel.ring == MAP_FAILED)
		return;
	channel.tid = channel.ring->tid;
	g_array_append_val(channels->channels, channel);
}

/* Returns whether the caller is done with. */
static bool hear(struct wp_channels *channels, const struct caller *caller)
{
	WP_AUTO_FD int fd = -1;

	if (wp_socket_receive_with_fd(caller->fd, (char[1]){0}, 1, &fd) < 0)
		return errno != EAGAIN;
	if (fd >= 0)
		map_ring(channels, fd, caller->pid);
	return true;
}

/* An address becomes a stack of one frame, which is named like any other. `text` may be "". */
static struct wp_raw_event *add_at_place(struct wp_pipeline *pipeline, uint64_t address,
                                         const char *text)
{
	struct {
		struct wp_raw_stack stack;
		uint64_t address;
		char text[];
	} * place;
	size_t size = strlen(text) + 1;
	struct wp_raw_event *event = wp_pipeline_add(pipeline, sizeof(*place) + size, (void **)&place);

	place->address = address;
	place->stack = (struct wp_raw_stack){.user_chain = &place->address, .user_depth = 1};
	memcpy(place->text, text, size);
	event->stack = address ? &place->stack : NULL;
	event->data = *text ? place->text : NULL;
	return event;
}

/* The program is taken to share this process's time namespace. */
static void add_record(struct wp_pipeline *pipeline, const struct channel *channel,
                       struct wp_channel_record record, uint64_t now)
{
	char name[MAX_NAME_BYTES + 1];
	struct wp_raw_event *event;

	const char *shared = channel->ring->names + record.name;
	size_t length = strnlen(shared, MIN(MAX_NAME_BYTES, WP_CHANNEL_NAME_BYTES - record.name));
	memcpy(name, shared, length);
	name[length] = 0;

	if (record.kind == WP_CHANNEL_MPI_CALLS || record.kind == WP_CHANNEL_MPI_BYTES) {
		event = add_at_place(pipeline, channel->place.value, name);
		event->call = MIN(channel->place.time, WP_MPI_HIGH_PEER);
	} else {
		event = length ? wp_pipeline_add_text(pipeline, name) : wp_pipeline_add(pipeline, 0, NULL);
	}
	uint64_t time = record.time - wp_clock_offset();
	event->time = MIN(time, now);
	event->value = record.value;
	event->type = events[record.kind].type;
	event->detail = events[record.kind].detail;
	event->task = channel->tid;
	event->claimed_by = channel->pid;
}

static void add_openmp_step(struct wp_pipeline *pipeline, const struct channel *channel,
                            struct wp_channel_record record, uint64_t now)
{
	struct wp_raw_event *event = add_at_place(pipeline, channel->place.value, "");

	record.time -= wp_clock_offset();
	event->time = MIN(record.time, now);
	event->value = record.value;
	event->type = WP_EV_OPENMP;
	event->detail = record.name >> 16;
	event->call = record.name;
	event->task = channel->place.name;
	event->claimed_by = channel->pid;
}

/* A record that waited out a backlog would be passed on with a false time, so it is given up at
 * once. A region goes whole, with those inside it. */
static bool admit(struct channel *channel, struct wp_channel_record record, size_t backlog,
                  uint64_t *lost)
{
	size_t margin = (1 + MIN(channel->depth, MAX_SHED_LEVEL)) * BACKLOG_PER_LEVEL;
	bool admitted = backlog + margin < WP_BACKLOG_WITHOUT_STACKS;

	switch (events[record.kind].type) {
	case WP_EV_REGION_END:
		admitted = channel->depth && record.value == channel->depth - 1;
		channel->depth -= admitted;
		return admitted;
	case WP_EV_REGION_BEGIN:
		admitted &= record.value == channel->depth && record.value < WP_MAX_REGION_DEPTH;
		channel->depth += admitted;
		lost[WP_LOSS_REGIONS] += !admitted;
		return admitted;
	case WP_EV_MARK:
		lost[WP_LOSS_REGIONS] += !admitted;
		return admitted;
	default:
		lost[WP_LOSS_PROGRAM] += backlog >= WP_BACKLOG_WITHOUT_STACKS;
		return backlog < WP_BACKLOG_WITHOUT_STACKS;
	}
}

/* How far the program's count has gone past ours, which then follows it. */
static uint64_t growth(uint64_t *ours, uint64_t theirs)
{
	uint64_t before = *ours;

	*ours = MAX(before, theirs);
	return MIN(*ours - before, UINT32_MAX);
}

static void drain(struct wp_pipeline *pipeline, struct channel *channel)
{
	struct wp_channel_ring *ring = channel->ring;
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
	uint64_t lost[WP_LOSS_COUNT] = {
		[WP_LOSS_PROGRAM] = growth(&channel->lost, ring->lost),
		[WP_LOSS_REGIONS] = growth(&channel->lost_regions, ring->lost_regions),
	};
	uint64_t now = wp_kernel_time();
	size_t backlog = wp_pipeline_backlog(pipeline);

	head = channel->tail + MIN(head - channel->tail, WP_CHANNEL_RECORDS);
	for (; channel->tail != head; channel->tail++) {
		struct wp_channel_record record = ring->records[channel->tail % WP_CHANNEL_RECORDS];

		atomic_signal_fence(memory_order_seq_cst); /* what is checked is the copy */
		if (record.kind == WP_CHANNEL_OPENMP_PLACE || record.kind == WP_CHANNEL_MPI_PLACE)
			channel->place = record;
		else if (record.kind == WP_CHANNEL_OPENMP && admit(channel, record, backlog, lost))
			add_openmp_step(pipeline, channel, record, now);
		else if (record.kind < WP_CHANNEL_KIND_COUNT && events[record.kind].type &&
		         record.name < WP_CHANNEL_NAME_BYTES && admit(channel, record, backlog, lost))
			add_record(pipeline, channel, record, now);
	}
	atomic_store_explicit(&ring->tail, head, memory_order_release);
	/* With no time, a loss comes first in its turn. Stamped now, it could fall after the end. */
	for (unsigned kind = 0; kind < WP_LOSS_COUNT; kind++)
		if (lost[kind])
			*wp_pipeline_add(pipeline, 0, NULL) =
				(struct wp_raw_event){.type = WP_EV_LOST, .detail = kind, .value = lost[kind]};
}

static uint64_t time_of_day(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void note_time_of_day(struct wp_pipeline *pipeline)
{
	uint64_t before = wp_kernel_time(), day = time_of_day();
	uint64_t after = wp_kernel_time();

	/* A reading that was interrupted is no good, and another will come. */
	if (after - before < 50000)
		*wp_pipeline_add(pipeline, 0, NULL) = (struct wp_raw_event){
			.type = WP_EV_CLOCK, .detail = WP_CLOCK_TIME_OF_DAY, .time = after, .value = day};
}

static bool feed(struct wp_pipeline *pipeline, void *context)
{
	struct wp_channels *channels = context;
	uint64_t now = wp_kernel_time();
	bool chores = now >= channels->next_chores;
	struct epoll_event ready[16];
	int n_ready = epoll_wait(channels->epoll_fd, ready, G_N_ELEMENTS(ready), 0);

	if (chores) {
		/* The second reading comes soon, so that even a short run shows its clock's rate. */
		channels->next_chores = now + CHORE_INTERVAL_NS / (channels->next_chores ? 1 : 10);
		note_time_of_day(pipeline);
	}
	for (int i = 0; i < n_ready; i++)
		accept_callers(channels, ready[i].data.fd);
	for (guint i = channels->callers->len; i-- > 0;)
		if (hear(channels, &g_array_index(channels->callers, struct caller, i)))
			g_array_remove_index_fast(channels->callers, i);

	for (guint i = channels->channels->len; i-- > 0;) {
		struct channel *channel = &g_array_index(channels->channels, struct channel, i);
		bool gone = channel->ring->closed || (chores && kill(channel->pid, 0) && errno == ESRCH);

		drain(pipeline, channel);
		if (gone)
			g_array_remove_index_fast(channels->channels, i);
	}
	return n_ready > 0 || channels->callers->len || channels->channels->len;
}

struct wp_feeder wp_channels_feeder(struct wp_channels *channels)
{
	return (struct wp_feeder){feed, channels, channels->epoll_fd};
}
