/* `flood regions|barriers|tasks|chunks|locks COUNT`: that many constructs with no work in them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long spawn(long count)
{
	long left = 0, right = 0;

	if (count > 0) {
#pragma omp task shared(left)
		left = 1 + spawn((count - 1) / 2);
	}
	if (count > 1) {
#pragma omp task shared(right)
		right = 1 + spawn(count - 2 - (count - 1) / 2);
	}
#pragma omp taskwait
	return left + right;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0, done = 0;

	if (!count)
		return 2;
	if (strcmp(argv[1], "regions") == 0) {
		for (long i = 0; i < count; i++) {
#pragma omp parallel
#pragma omp master
			done++;
		}
	} else if (strcmp(argv[1], "barriers") == 0) {
#pragma omp parallel
		for (long i = 0; i < count; i++) {
#pragma omp master
			done++;
#pragma omp barrier
		}
	} else if (strcmp(argv[1], "tasks") == 0) {
#pragma omp parallel
#pragma omp single
		done = spawn(count);
	} else if (strcmp(argv[1], "chunks") == 0) {
#pragma omp parallel for schedule(dynamic) reduction(+ : done)
		for (long i = 0; i < count; i++)
			done++;
	} else {
#pragma omp parallel for
		for (long i = 0; i < count; i++) {
#pragma omp critical
			done++;
		}
	}
	printf("%ld\n", done);
	return 0;
}
