/* `constructs locks|regions|tasks COUNT ROUNDS`: runs that many OpenMP constructs, each with that
 * many rounds of work, and writes the nanoseconds that one took to cost.txt. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void work(long rounds)
{
	unsigned long x = 1;

	for (long i = 0; i < rounds; i++) {
		x = x * 6364136223846793005UL + 1;
		__asm__ volatile("" : "+r"(x));
	}
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	long count = strtol(argv[2], NULL, 10), rounds = strtol(argv[3], NULL, 10);
	double start = omp_get_wtime();

	if (strcmp(argv[1], "regions") == 0) {
		for (long i = 0; i < count; i++) {
#pragma omp parallel
			work(rounds);
		}
	} else if (strcmp(argv[1], "tasks") == 0) {
#pragma omp parallel
#pragma omp single
		for (long i = 0; i < count; i++) {
#pragma omp task
			work(rounds);
		}
	} else {
#pragma omp parallel for
		for (long i = 0; i < count; i++) {
#pragma omp critical
			work(rounds);
		}
	}

	FILE *out = fopen("cost.txt", "w");
	return !out || fprintf(out, "%f\n", (omp_get_wtime() - start) * 1e9 / (double)count) < 0 ||
	       fclose(out);
}
