/* The main thread waits in turn for a lock, a timer beside a busy thread, a pipe and a child.
 * Each step takes 100 ms. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STEP_MS 100
#define STEP __attribute__((noinline)) void

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int locked, rested;

static inline __attribute__((always_inline)) void compute(long ms)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 50000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
	         ms * 1000);
}

static STEP hold_lock(void)
{
	compute(STEP_MS);
}

static STEP stand_by(void)
{
	while (!rested)
		compute(1);
}

static STEP fill_pipe(void)
{
	compute(STEP_MS + 1);
}

static STEP wind_up(void)
{
	compute(STEP_MS + 2);
}

static void *helper(void *unused)
{
	pthread_mutex_lock(&mutex);
	locked = 1;
	hold_lock();
	pthread_mutex_unlock(&mutex);
	stand_by();
	return unused;
}

int main(void)
{
	pthread_t thread;
	int ends[2];
	char byte = 0;

	pthread_create(&thread, NULL, helper, NULL);
	while (!locked)
		usleep(100);
	pthread_mutex_lock(&mutex);
	usleep(STEP_MS * 1000);
	if (pipe(ends))
		return 1;
	if (fork() == 0) {
		fill_pipe();
		if (write(ends[1], &byte, 1) != 1)
			return 1;
		wind_up();
		return 0;
	}
	/* Not before the fork, which would then wait for a kernel lock that the exiting helper holds.
	 */
	rested = 1;
	return read(ends[0], &byte, 1) != 1 || wait(NULL) < 0;
}
