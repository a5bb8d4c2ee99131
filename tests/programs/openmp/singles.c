/* Each function's name says what its `single` block looks like in GCC's code. */
void report(double *values);
extern double total, values[1000];

#define LOOP _Pragma("omp for") for (int i = 0; i < 1000; i++) values[i] *= 3

void short_store(void)
{
#pragma omp single nowait
	total = 0;
	LOOP;
}

void open_call(void)
{
#pragma omp single nowait
	report(values);
	LOOP;
}

void closed_call(void)
{
#pragma omp single
	report(values);
	LOOP;
}

void closed_last(void)
{
#pragma omp single
	report(values);
}

void closed_region(void)
{
#pragma omp parallel
#pragma omp single
	{
		double copy[100];

		report(copy);
	}
}
