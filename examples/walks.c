/* The example of the tutorial's scaling study: how far random walks get.
 *
 *     gcc -O2 -g -fopenmp walks.c -o walks
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define WALKS 100000
#define STEPS 1000
#define MAX_THREADS 1024

/* Each thread has a random number generator of its own, so none needs a lock. */
static unsigned seeds[MAX_THREADS];

static long walk(unsigned *seed)
{
	long position = 0;

	for (int step = 0; step < STEPS; step++)
		position += rand_r(seed) > RAND_MAX / 2 ? 1 : -1;
	return position;
}

int main(void)
{
	long squares = 0;

#pragma omp parallel reduction(+ : squares)
	{
		unsigned *seed = &seeds[omp_get_thread_num() % MAX_THREADS];

		*seed = 1 + omp_get_thread_num();
#pragma omp for
		for (int i = 0; i < WALKS; i++) {
			long end = walk(seed);

			squares += end * end;
		}
	}
	printf("mean squared distance %.0f (in theory %d)\n", (double)squares / WALKS, STEPS);
	return 0;
}
