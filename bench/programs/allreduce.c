/* allreduce FILE COUNT: each rank makes COUNT reductions of one number, and nothing else. Rank 0
 * writes the nanoseconds that one took to FILE. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	double own = 1, sum;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	long count = strtol(argv[2], NULL, 10);
	MPI_Barrier(MPI_COMM_WORLD);
	double start = MPI_Wtime();
	for (long i = 0; i < count; i++)
		MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	double seconds = MPI_Wtime() - start;
	FILE *out = rank ? NULL : fopen(argv[1], "w");
	if (out) {
		fprintf(out, "%f\n", 1e9 * seconds / (double)count);
		fclose(out);
	}
	return MPI_Finalize();
}
