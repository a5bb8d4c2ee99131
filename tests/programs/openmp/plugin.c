/* A library with a region, for loader.c. Each member adds a bit, which needs the region and
 * omp_get_thread_num() to be of the same runtime. */
#include <omp.h>

int members(void);

int members(void)
{
	int bits = 0;

#pragma omp parallel num_threads(3)
	{
#pragma omp critical
		bits |= 1 << omp_get_thread_num();
#pragma omp barrier
	}
	return bits;
}

/* Its workers call the runtime while dlopen() holds the loader's lock. */
#ifdef AT_LOAD
static __attribute__((constructor)) void at_load(void)
{
	members();
}
#endif
