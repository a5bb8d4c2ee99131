/* Programs whose work is sleep, so that their time does not depend on the CPUs at hand.
 *
 *     sleepers branches|barriers|pipeline FACTOR
 *
 * FACTOR really makes slow_step() that much faster. Each prints its time on paper, in ms. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROUNDS 4
#define ITEM_BYTES 4096

static long slow_ms, other_ms = 60;
static pthread_barrier_t barrier;
static int ends[2];

static __attribute__((noinline)) void slow_step(void)
{
	usleep(slow_ms * 1000);
	__asm__ volatile("# slow");
}

static __attribute__((noinline)) void other_step(void)
{
	usleep(other_ms * 1000);
	__asm__ volatile("# other");
}

/* Two threads run side by side until the join. */
static void *branches(void *is_slow)
{
	for (int round = 0; round < ROUNDS; round++)
		(is_slow ? slow_step : other_step)();
	return NULL;
}

/* They take turns at being late for a barrier. */
static void *barriers(void *is_first)
{
	for (int round = 0; round < ROUNDS; round++) {
		(round % 2 == !is_first ? slow_step : other_step)();
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

/* The slow one takes what the other makes, through a pipe. */
static void *pipeline(void *is_consumer)
{
	char item[ITEM_BYTES] = {0};

	for (int round = 0; round < ROUNDS; round++) {
		if (!is_consumer)
			other_step();
		if ((is_consumer ? read(ends[0], item, sizeof item) : write(ends[1], item, sizeof item)) !=
		    ITEM_BYTES)
			abort();
		if (is_consumer)
			slow_step();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3 || pipe(ends) != 0)
		return 2;
	void *(*body)(void *) = strcmp(argv[1], "branches") == 0   ? branches
	                        : strcmp(argv[1], "barriers") == 0 ? barriers
	                                                           : pipeline;
	pthread_t other;

	slow_ms = 120 / atol(argv[2]);
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&other, NULL, body, NULL);
	body(&other);
	pthread_join(other, NULL);

	long longer = slow_ms > other_ms ? slow_ms : other_ms;
	printf("%ld\n", ROUNDS * longer + (body == pipeline ? slow_ms + other_ms - longer : 0));
	return 0;
}
