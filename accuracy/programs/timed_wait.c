/* The main thread waits with a time limit, over and over. The worker ends the wait, not the timer.
 */
#include "work.h"
#include <pthread.h>
#include <semaphore.h>

WORK(compress_block)
WORK(write_index)

static sem_t finished;

static void *worker(void *unused)
{
	compress_block(880);
	sem_post(&finished);
	return unused;
}

int main(void)
{
	struct timespec limit;
	pthread_t other;

	sem_init(&finished, 0, 0);
	pthread_create(&other, NULL, worker, NULL);
	do {
		clock_gettime(CLOCK_REALTIME, &limit);
		limit.tv_nsec += 200000000;
		limit.tv_sec += limit.tv_nsec / 1000000000;
		limit.tv_nsec %= 1000000000;
	} while (sem_timedwait(&finished, &limit));
	write_index(120);
}
