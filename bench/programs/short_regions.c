/* OpenMP regions that are far shorter than the cost of starting them. libgomp makes two futex calls
 * for each, which wake nobody while the team spins. */
#include <stdlib.h>

#define CELLS 64

static double cells[CELLS];

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
#pragma omp parallel for
		for (int i = 0; i < CELLS; i++)
			cells[i] += i;
	}
	return cells[0] != 0;
}
