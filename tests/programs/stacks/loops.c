/* Loops to be read, not run. A function's prefix says what must be seen in it. Needs no libc. */
#ifdef __aarch64__
#define RELAX() __asm__ volatile("yield")
#else
#define RELAX() __asm__ volatile("pause")
#endif
#define DELAY() __asm__ volatile("nop; nop; nop; nop; nop; nop; nop; nop")
#define LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define EXPORT(declaration) \
	declaration;            \
	declaration

struct node {
	struct node *next;
};

extern void imported(void);
static volatile int flag;

EXPORT(void poll_global(void))
{
	while (!flag)
		continue;
}

EXPORT(void poll_ticket(unsigned *serving, unsigned mine))
{
	while (LOAD(serving) != mine)
		continue;
}

EXPORT(void poll_either(volatile long *a, volatile long *b))
{
	while (!(*a & 4) && *b < 7)
		continue;
}

EXPORT(void pause_until(int *ready))
{
	while (!LOAD(ready))
		RELAX();
}

EXPORT(int pause_counted(int *ready, long limit))
{
	for (long i = 0; i < limit; i++) {
		if (LOAD(ready))
			return 1;
		RELAX();
	}
	return 0;
}

EXPORT(void pause_nops(int *ready))
{
	while (!LOAD(ready))
		DELAY();
}

EXPORT(void pause_timed(int *ready, unsigned long limit))
{
#ifdef __x86_64__
	while (!LOAD(ready) && __builtin_ia32_rdtsc() < limit)
#else
	while (!LOAD(ready) && limit--)
#endif
		DELAY();
}

EXPORT(void work_padded(volatile long *out, long count))
{
	DELAY();
	for (long i = 0; i < count; i++) {
		DELAY();
		out[i] = i;
	}
}

EXPORT(const char *work_scan(const volatile char *text))
{
	while (*text)
		text++;
	return (const char *)text;
}

EXPORT(struct node *work_walk(struct node *node))
{
	while (node->next)
		node = node->next;
	return node;
}

EXPORT(unsigned work_find_root(const unsigned *parent, unsigned i))
{
	while (parent[i] != i)
		i = parent[i];
	return i;
}

EXPORT(unsigned long work_until_told(unsigned long x))
{
	while (!flag)
		x = x * 5 + 1;
	return x;
}

EXPORT(void work_count_down(volatile int *counter))
{
	while (--*counter)
		continue;
}

EXPORT(void work_retry(long *sum))
{
	long seen = LOAD(sum);

	while (
		!__atomic_compare_exchange_n(sum, &seen, seen + 3, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
}

EXPORT(long work_call(long n))
{
	volatile long kept[9] = {0};

	for (long i = 0; i < n; i++)
		imported();
	return kept[3];
}

/* A state that has no case leads straight back to the dispatch. */
EXPORT(int work_dispatch(volatile int *state, volatile int *out))
{
	for (;;) {
		switch (*state) {
		case 0:
			out[0] = 5;
			break;
		case 1:
			out[7] += 2;
			break;
		case 2:
			out[2] ^= 9;
			break;
		case 3:
			imported();
			break;
		case 4:
			return out[3];
		}
	}
}
