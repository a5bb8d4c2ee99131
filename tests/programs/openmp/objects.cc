// Tasks whose data has a copy constructor, and a detached one.
#include <cstdio>
#include <omp.h>
#include <vector>

static long total(const std::vector<long> &values)
{
	std::vector<long> own = values;
	long sum = 0;

#pragma omp parallel
#pragma omp single
	{
		omp_event_handle_t event;

#pragma omp task firstprivate(own) shared(sum) detach(event)
		{
			sum += own[0];
			omp_fulfill_event(event);
		}
#pragma omp taskwait
#pragma omp taskloop firstprivate(own) reduction(+ : sum) grainsize(1)
		for (unsigned long long i = 0; i < 3; i++)
			sum += own[i];
	}
	return sum;
}

int main()
{
	std::printf("%ld\n", total({1, 20, 300}));
}
