/* Uses every construct that the hooks wrap, and prints results that do not depend on timing. */
#include <omp.h>
#include <stdio.h>

static void loops(void)
{
	long sum = 0, last = 0, order = 0;
	unsigned long long wide = 0;
	volatile unsigned long long top = ~0ULL;

#pragma omp parallel for schedule(dynamic, 3) reduction(+ : sum) lastprivate(last)
	for (int i = 100; i > -7; i -= 2) {
		sum += i;
		last = i;
	}
#pragma omp parallel
	{
#pragma omp for schedule(guided) reduction(+ : sum) lastprivate(last) nowait
		for (long i = 0; i < 5000; i++) {
			sum += i;
			last = i;
		}
#pragma omp for schedule(runtime) reduction(+ : wide)
		for (unsigned long long i = top - 40; i < top; i += 4)
			wide += i % 1000;
#pragma omp for schedule(dynamic) ordered
		for (int i = 0; i < 12; i++) {
#pragma omp ordered
			order = order * 3 + i;
		}
#pragma omp for schedule(static) reduction(+ : sum)
		for (int i = 0; i < 10; i++)
			sum += i;
	}
	printf("loops %ld %ld %llu %ld\n", sum, last, wide, order);
}

static void blocks(void)
{
	int first = 0, second = 0, copies = 0;

#pragma omp parallel sections
	{
#pragma omp section
		first = 1;
#pragma omp section
		second = 2;
	}
#pragma omp parallel num_threads(3) reduction(+ : copies)
	{
		int value = 0;

#pragma omp single copyprivate(value)
		value = 7;
		copies += value;
#pragma omp barrier
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp atomic
		first++;
	}
	printf("blocks %d %d %d\n", first, second, copies);
}

static void locks(void)
{
	omp_lock_t lock;
	omp_nest_lock_t nest;
	int counts[3] = {0};

	omp_init_lock(&lock);
	omp_init_nest_lock(&nest);
#pragma omp parallel for
	for (int i = 0; i < 20; i++) {
#pragma omp critical(named)
		counts[0]++;
		while (!omp_test_lock(&lock))
			continue;
		counts[1]++;
		omp_unset_lock(&lock);
		omp_set_nest_lock(&nest);
		counts[2] += omp_test_nest_lock(&nest);
		omp_unset_nest_lock(&nest);
		omp_unset_nest_lock(&nest);
	}
	printf("locks %d %d %d\n", counts[0], counts[1], counts[2]);
}

static long count_leaves(int depth)
{
	long left, right;

	if (!depth)
		return 1;
#pragma omp task shared(left) untied
	left = count_leaves(depth - 1);
#pragma omp task shared(right) untied
	right = count_leaves(depth - 1);
#pragma omp taskwait
	return left + right;
}

static void tasks(void)
{
	long leaves = 0, chain = 1, sum = 0, large = 0;
	struct {
		_Alignas(64) long values[500];
	} data = {.values = {[499] = 9}};

#pragma omp parallel
#pragma omp single
	{
		leaves = count_leaves(4);
#pragma omp taskgroup
		for (int i = 0; i < 5; i++) {
#pragma omp task depend(inout : chain)
			chain = chain * 2 + i;
		}
#pragma omp task firstprivate(data) depend(out : large)
		large = data.values[499] + (long)&data % 8;
#pragma omp taskwait depend(in : large)
#pragma omp taskloop num_tasks(6) reduction(+ : sum) firstprivate(data)
		for (int i = 0; i < 60; i++)
			sum += i + data.values[499];
	}
	printf("tasks %ld %ld %ld %ld\n", leaves, chain, large, sum);
}

int main(void)
{
	loops();
	blocks();
	locks();
	tasks();
	return 3;
}
