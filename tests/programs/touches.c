/* Two threads that each touch their own half of one cache line of `counters`, and take a page fault
 * on it every time. tests/accesses.bats turns the faults' samples into those of contended loads. */
#include <pthread.h>
#include <sys/mman.h>

#define PAGE 65536 /* a multiple of every page size */
#define TOUCHES 20

static volatile long counters[PAGE / sizeof(long)] __attribute__((aligned(PAGE)));

static __attribute__((noinline)) void *touch(void *index)
{
	for (int i = 0; i < TOUCHES; i++) {
		madvise((void *)counters, PAGE, MADV_DONTNEED);
		counters[(long)index]++;
	}
	return NULL;
}

int main(void)
{
	pthread_t other;

	touch(NULL);
	return pthread_create(&other, NULL, touch, (void *)4) || pthread_join(other, NULL);
}
