/* Waits briefly and often in calls that fail with EINTR on a ptrace stop, and fails if one does.
 * Its children's SIGCHLD, which it ignores, would do the same to a traced thread. */
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 150

int main(void)
{
	int epoll_fd = epoll_create1(0);
	struct epoll_event event;
	for (int round = 0; round < ROUNDS; round++) {
		if (fork() == 0)
			_exit(0);
		if (epoll_wait(epoll_fd, &event, 1, 1) != 0 ||
		    nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL) != 0 || wait(NULL) < 0) {
			perror("a wait failed");
			return 1;
		}
	}
	return 0;
}
