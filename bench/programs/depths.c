/* Two threads that each spend half of their CPU time under a large stack, and half under a small
 * one.
 *
 *     depths SECONDS
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TURN_SECONDS 0.02
#define FRAME_BYTES (150 << 10)

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static __attribute__((noinline)) void compute(void)
{
	for (double end = cpu_seconds() + TURN_SECONDS; cpu_seconds() < end;)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

static __attribute__((noinline)) void under_large_stack(void)
{
	char frame[FRAME_BYTES];

	memset(frame, 1, sizeof(frame));
	compute();
	__asm__ volatile("" : : "r"(frame) : "memory");
}

static void *take_turns(void *seconds)
{
	while (cpu_seconds() < *(double *)seconds) {
		under_large_stack();
		compute();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	pthread_t other;

	if (pthread_create(&other, NULL, take_turns, &seconds))
		return 1;
	take_turns(&seconds);
	return pthread_join(other, NULL);
}
