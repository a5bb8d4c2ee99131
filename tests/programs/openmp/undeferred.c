/* Three regions of eight equal tasks. Only those of the first may run side by side. */
#include <unistd.h>

#define TASKS(clause)                 \
	for (int i = 0; i < 8; i++) {     \
		_Pragma(clause) usleep(1000); \
	}

int main(int argc, char **argv __attribute__((unused)))
{
#pragma omp parallel
#pragma omp single
	TASKS("omp task")
#pragma omp parallel
#pragma omp single
	TASKS("omp task if(argc > 1)")
#pragma omp parallel
#pragma omp single
#pragma omp task final(1)
	TASKS("omp task")
	return 0;
}
