/* One program for each kind of finding, chosen by the argument. Each is made for two CPUs. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 20
#define MAX_THREADS 8

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A clock that stands still while the thread waits for a CPU. Unlike its CPU time, it goes on while
 * a hypervisor holds that CPU back, which a recording shows as running too. */
static double on_cpu_ms(void)
{
	char counts[64] = "";
	int file = open("/proc/thread-self/schedstat", O_RDONLY);

	if (read(file, counts, sizeof counts - 1) <= 0)
		abort();
	double now = now_ms();
	close(file);
	return now - strtod(strchr(counts, ' '), NULL) / 1e6;
}

/* Defines a function that runs for so many milliseconds, however busy the machine is. */
#define WORK(name)                                                               \
	static __attribute__((noipa)) void name(int ms)                              \
	{                                                                            \
		for (double end = on_cpu_ms() + ms; on_cpu_ms() < end;)                  \
			for (double until = end - on_cpu_ms() + now_ms(); now_ms() < until;) \
				for (volatile int i = 0; i < 50000;)                             \
					i++;                                                         \
	}

WORK(prepare)
WORK(solve)
WORK(update)
WORK(store)

static pthread_barrier_t round_over;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2];

static void on_threads(long count, void *(*body)(void *))
{
	pthread_t threads[MAX_THREADS];

	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, body, (void *)i);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void *even_share(void *unused)
{
	solve(10 * ROUNDS);
	return unused;
}

static void *small_share(void *unused)
{
	solve(3 * ROUNDS);
	return unused;
}

static void *uneven_rounds(void *index)
{
	for (long round = 0; round < ROUNDS; round++) {
		solve(round % 2 == (long)index ? 12 : 3);
		pthread_barrier_wait(&round_over);
	}
	return NULL;
}

static void *locked_updates(void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		prepare(1);
		pthread_mutex_lock(&table_lock);
		update(6);
		pthread_mutex_unlock(&table_lock);
	}
	return unused;
}

static void *pipe_stage(void *is_consumer)
{
	static char items[2][32768];

	for (int round = 0; round < 2 * ROUNDS; round++) {
		if (is_consumer) {
			if (read(pipe_ends[0], items[1], sizeof items[1]) > 0)
				store(6);
		} else {
			prepare(2);
			if (write(pipe_ends[1], items[0], sizeof items[0]) < 0)
				break;
		}
	}
	return NULL;
}

static __attribute__((noipa)) void await_device(void)
{
	for (int round = 0; round < ROUNDS; round++)
		usleep(15000);
}

static void pin_here(void)
{
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof here, &here);
}

int main(int argc, char **argv)
{
	const char *kind = argc == 2 ? argv[1] : "";

	if (strcmp(kind, "serial") == 0) {
		prepare(10 * ROUNDS);
		on_threads(2, small_share);
	} else if (strcmp(kind, "imbalance") == 0) {
		pthread_barrier_init(&round_over, NULL, 2);
		on_threads(2, uneven_rounds);
	} else if (strcmp(kind, "lock") == 0) {
		on_threads(2, locked_updates);
	} else if (strcmp(kind, "stage") == 0 && pipe(pipe_ends) == 0) {
		on_threads(2, pipe_stage);
	} else if (strcmp(kind, "sleep") == 0) {
		await_device();
		on_threads(2, small_share);
	} else if (strcmp(kind, "crowded") == 0) {
		on_threads(MAX_THREADS, small_share);
	} else if (strcmp(kind, "pinned") == 0) {
		pin_here();
		on_threads(2, even_share);
	} else if (strcmp(kind, "balanced") == 0) {
		on_threads(2, even_share);
	} else {
		fputs("usage: bottlenecks serial|imbalance|lock|stage|sleep|crowded|pinned|balanced\n",
		      stderr);
		return 2;
	}
	return 0;
}
