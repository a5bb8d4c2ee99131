#include "collector/launch/ranks.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch/message.h"
#include "collector/os/system.h"

/* How long to wait for the next rank, if more are known to come and if that is not known. */
#define EXPECTED_RANK_MS 3000
#define POSSIBLE_RANK_MS 1000

struct wp_ranks {
	struct wp_job job;
	GArray *sockets; /* -1 once that rank has left */
	GArray *pids;
	int epoll_fd;
	unsigned running;
	int last; /* the socket of the rank that ended last */
	int wait_status;
};

static void tell(int socket_fd, struct wp_rank_verdict verdict, const char *text)
{
	wp_message_send(socket_fd, &verdict, sizeof verdict, text, -1);
}

static bool hear(int socket_fd, int32_t *number)
{
	g_autofree char *text = NULL;
	return wp_message_receive(socket_fd, number, sizeof *number, &text, NULL);
}

static void welcome(GArray *sockets, int listener, const struct wp_job *job)
{
	int patience_ms = job->local_ranks ? EXPECTED_RANK_MS : POSSIBLE_RANK_MS;
	struct pollfd watched = {listener, POLLIN, 0};
	while (sockets->len < (job->local_ranks ?: job->ranks) && poll(&watched, 1, patience_ms) > 0) {
		int rank = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		if (rank < 0)
			break;
		if (wp_socket_peer(rank) == geteuid()) {
			tell(rank, (struct wp_rank_verdict){0}, NULL);
			g_array_append_val(sockets, rank);
		} else {
			close(rank);
		}
	}
}

struct wp_ranks *wp_ranks_gather(int listener, const struct wp_job *job)
{
	struct wp_ranks *ranks = g_new(struct wp_ranks, 1);
	*ranks = (struct wp_ranks){.job = *job,
	                           .sockets = wp_fd_array_new(),
	                           .pids = g_array_new(true, false, sizeof(pid_t)),
	                           .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
	                           .last = -1};
	welcome(ranks->sockets, listener, job);
	close(listener);

	/* A rank that could not find its command has left again. */
	for (int32_t pid; ranks->running < ranks->sockets->len;) {
		int rank = g_array_index(ranks->sockets, int, ranks->running);
		if (!hear(rank, &pid) || pid <= 0) {
			g_array_remove_index(ranks->sockets, ranks->running);
			continue;
		}
		struct epoll_event watched = {EPOLLIN, {.u32 = ranks->running++}};
		epoll_ctl(ranks->epoll_fd, EPOLL_CTL_ADD, rank, &watched);
		g_array_append_val(ranks->pids, pid);
	}
	return ranks;
}

const pid_t *wp_ranks_pids(const struct wp_ranks *ranks)
{
	return &g_array_index(ranks->pids, pid_t, 0);
}

unsigned wp_ranks_job_size(const struct wp_ranks *ranks)
{
	return ranks->job.ranks;
}

void wp_ranks_release(struct wp_ranks *ranks)
{
	for (unsigned i = 0; i < ranks->sockets->len; i++)
		tell(g_array_index(ranks->sockets, int, i), (struct wp_rank_verdict){0}, NULL);
}

/* A launcher kills all ranks when one fails, so the first gives the reason before others fail. */
void wp_ranks_refuse(struct wp_ranks *ranks, const char *reason)
{
	for (unsigned i = 0; i < ranks->sockets->len; i++) {
		int rank = g_array_index(ranks->sockets, int, i);
		tell(rank, (struct wp_rank_verdict){.failed = true, .spokesman = i == 0}, reason);
		if (i == 0)
			hear(rank, &(int32_t){0});
	}
}

int wp_ranks_fd(const struct wp_ranks *ranks)
{
	return ranks->epoll_fd;
}

bool wp_ranks_ended(struct wp_ranks *ranks, int *wait_status)
{
	for (struct epoll_event ready;
	     ranks->running && epoll_wait(ranks->epoll_fd, &ready, 1, 0) > 0;) {
		WP_AUTO_FD int rank = wp_steal_fd(&g_array_index(ranks->sockets, int, ready.data.u32));
		epoll_ctl(ranks->epoll_fd, EPOLL_CTL_DEL, rank, NULL);
		int32_t status;
		if (!hear(rank, &status))
			status = W_EXITCODE(0, SIGKILL);
		ranks->wait_status = ranks->wait_status ?: status;
		if (--ranks->running)
			tell(rank, (struct wp_rank_verdict){0}, NULL);
		else
			ranks->last = wp_steal_fd(&rank);
	}
	*wait_status = ranks->wait_status;
	return !ranks->running;
}

void wp_ranks_dismiss(struct wp_ranks *ranks, struct wp_rank_verdict verdict, const char *notices,
                      const char *path)
{
	verdict.spokesman = true;
	verdict.partial = ranks->pids->len < ranks->job.ranks;
	tell(ranks->last, verdict, notices);
	tell(ranks->last, verdict, path);
}
