/* Two threads or ranks, for about 0.4 s. In each step one works alone for a unit of time, and then
 * one works for two units while the other works for one.
 *
 * They synchronise through OpenMP, through MPI with -DMPI, or else in a spin loop of their own.
 * The argument is the unit, in microseconds. Each call is added to calls.txt as a JSON object,
 * with its start and end by the program's own clock. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef MPI
#include <mpi.h>
#endif

#include "spend.h"

SPENDER(alone)
SPENDER(slow_half)
SPENDER(fast_half)

static long unit, steps;

/* By step, and by who made it: the two halves, and then the call that runs alone. */
static struct call {
	const char *name;
	long long start, end;
	long microseconds;
} (*calls)[3];

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

#define TIMED(slot, function, us)                            \
	do {                                                     \
		long long start = now();                             \
		function(us);                                        \
		(slot) = (struct call){#function, start, now(), us}; \
	} while (0)

/* Line by line, so that those of two ranks do not mix. */
static void save_calls(void)
{
	FILE *file = fopen("calls.txt", "a");

	if (!file)
		abort();
	setlinebuf(file);
	for (long step = 0; step < steps; step++)
		for (const struct call *call = calls[step]; call < calls[step] + 3; call++)
			if (call->name)
				fprintf(file,
				        "{\"step\":%ld,\"name\":\"%s\",\"start\":%lld,\"end\":%lld,\"cpu\":%ld}\n",
				        step, call->name, call->start, call->end, call->microseconds * 1000);
	fclose(file);
}

/* Short steps vary, or they could keep time with the sampler and show it only one part of each. */
static long unit_of(long step)
{
	return unit < 1000 ? unit * (70 + step * step % 61) / 100 : unit;
}

static void do_half(long step, long me)
{
	if (step % 2 == me)
		TIMED(calls[step][me], slow_half, 2 * unit_of(step));
	else
		TIMED(calls[step][me], fast_half, unit_of(step));
}

#ifdef _OPENMP
/* On a busy machine each barrier can take a time slice, and thousands would take minutes. */
static void run(void)
{
	long long deadline = now() + 2000000000;

	for (long step = 0; step < steps && now() < deadline; step++) {
		TIMED(calls[step][2], alone, unit_of(step));
#pragma omp parallel for num_threads(2)
		for (long me = 0; me < 2; me++)
			do_half(step, me);
	}
}
#else
static void barrier(void)
{
#ifdef MPI
	MPI_Barrier(MPI_COMM_WORLD);
#else
	static atomic_long arrivals;
	long all = (arrivals++ / 2 + 1) * 2;

	while (arrivals < all)
		continue;
#endif
}

static void *take_part(void *rank)
{
	int me = *(int *)rank;

	for (long step = 0; step < steps; step++) {
		if (me == 0)
			TIMED(calls[step][2], alone, unit_of(step));
		barrier();
		do_half(step, me);
		barrier();
	}
	return NULL;
}

static void run(void)
{
	int ranks[] = {0, 1};

#ifdef MPI
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, ranks);
	take_part(ranks);
	MPI_Finalize();
#else
	pthread_t other;

	pthread_create(&other, NULL, take_part, &ranks[1]);
	take_part(ranks);
	pthread_join(other, NULL);
#endif
}
#endif

int main(int argc, char **argv)
{
	unit = argc > 1 ? atol(argv[1]) : 12000;
	steps = 140000 / unit;
	calls = calloc(steps, sizeof(*calls));
	run();
	save_calls();
	return 0;
}
