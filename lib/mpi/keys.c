#include "lib/mpi/keys.h"

#include <pthread.h>
#include <stdlib.h>

#define STREAM_BUCKETS 65536
/* A program that never repeats a tag would need an entry for each message. Past this many, new
 * streams get no sequence numbers, and their messages are matched by order alone. */
#define MAX_STREAMS (8 * STREAM_BUCKETS)

enum direction {
	SENT,
	RECEIVED,
	DIRECTIONS
};

/* The messages with one group, sender, receiver and tag. MPI delivers them in order. */
struct stream {
	struct stream *next;
	uint64_t key;
	uint32_t messages[DIRECTIONS];
};

static int group_attribute = MPI_KEYVAL_INVALID;
static struct wp_mpi_group *groups, *world;
static struct stream *streams[STREAM_BUCKETS];
static uint32_t n_streams;
static bool threaded = true;
static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;

void wp_mpi_lock(void)
{
	if (threaded)
		pthread_mutex_lock(&tables_lock);
}

void wp_mpi_unlock(void)
{
	if (threaded)
		pthread_mutex_unlock(&tables_lock);
}

void wp_mpi_keys_begin(void)
{
	MPI_Group members;
	int level;

	PMPI_Query_thread(&level);
	threaded = level == MPI_THREAD_MULTIPLE;
	PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &group_attribute, NULL);
	PMPI_Comm_group(MPI_COMM_WORLD, &members);
	world = wp_mpi_group_take(members);
}

static struct wp_mpi_group *describe(MPI_Group members)
{
	MPI_Group everyone;
	int size;

	PMPI_Group_size(members, &size);
	struct wp_mpi_group *group = calloc(1, sizeof(*group) + size * sizeof(int));
	int *ranks = calloc(size, sizeof(*ranks));
	if (!group || !ranks) {
		free(group);
		free(ranks);
		return NULL;
	}
	for (int i = 0; i < size; i++)
		ranks[i] = i;
	PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
	PMPI_Group_translate_ranks(members, size, ranks, everyone, group->world_ranks);
	PMPI_Group_free(&everyone);
	free(ranks);
	PMPI_Group_rank(members, &group->own_rank);
	group->size = size;
	for (int i = 0; i < size; i++)
		group->key = wp_mpi_mix(group->key, (uint64_t)group->world_ranks[i] + 1);
	return group;
}

struct wp_mpi_group *wp_mpi_group_take(MPI_Group members)
{
	struct wp_mpi_group *group = group_attribute == MPI_KEYVAL_INVALID ? NULL : describe(members);

	PMPI_Group_free(&members);
	if (!group)
		return NULL;
	wp_mpi_lock();
	struct wp_mpi_group *known = groups;
	while (known && known->key != group->key)
		known = known->next;
	if (known) {
		free(group);
	} else {
		group->next = groups;
		known = groups = group;
	}
	wp_mpi_unlock();
	return known;
}

struct wp_mpi_group *wp_mpi_group_of(const struct wp_mpi_call *call, MPI_Comm comm)
{
	struct wp_mpi_group *group = NULL;
	MPI_Group members;
	int found = 0, inter;

	if (!call->thread || !world || comm == MPI_COMM_NULL)
		return NULL;
	if (comm == MPI_COMM_WORLD)
		return world;
	if (PMPI_Comm_get_attr(comm, group_attribute, &group, &found) != MPI_SUCCESS || found)
		return group;
	PMPI_Comm_test_inter(comm, &inter);
	if (!inter && PMPI_Comm_group(comm, &members) == MPI_SUCCESS)
		group = wp_mpi_group_take(members);
	PMPI_Comm_set_attr(comm, group_attribute, group);
	return group;
}

uint64_t wp_mpi_collective_key(struct wp_mpi_group *group)
{
	if (!group)
		return 0;
	wp_mpi_lock();
	uint64_t number = group->collectives++;
	wp_mpi_unlock();
	return wp_mpi_mix(group->key, number);
}

static struct stream *find_stream(uint64_t key)
{
	struct stream **link = &streams[(key >> 1) % STREAM_BUCKETS];

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	if (!*link && n_streams < MAX_STREAMS && (*link = calloc(1, sizeof(**link)))) {
		(*link)->key = key;
		n_streams++;
	}
	return *link;
}

static uint64_t message_key(const struct wp_mpi_group *group, enum direction direction, int peer,
                            int tag, bool advance)
{
	if (!group || peer < 0 || peer >= group->size)
		return 0;
	int from = direction == SENT ? group->own_rank : peer;
	int to = direction == SENT ? peer : group->own_rank;
	uint64_t key = wp_mpi_mix(wp_mpi_mix(wp_mpi_mix(group->key, from), to), tag);
	uint32_t number = 0;

	wp_mpi_lock();
	struct stream *stream = find_stream(key);
	if (stream) {
		number = stream->messages[direction];
		stream->messages[direction] += advance;
	}
	wp_mpi_unlock();
	return wp_mpi_mix(key, number);
}

uint64_t wp_mpi_send_key(const struct wp_mpi_group *group, int peer, int tag)
{
	return message_key(group, SENT, peer, tag, true);
}

uint64_t wp_mpi_receive_key(const struct wp_mpi_group *group, int peer, int tag)
{
	return message_key(group, RECEIVED, peer, tag, true);
}

uint64_t wp_mpi_probe_key(const struct wp_mpi_group *group, int peer, int tag)
{
	return message_key(group, RECEIVED, peer, tag, false);
}
