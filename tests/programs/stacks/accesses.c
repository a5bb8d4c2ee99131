/* Loops that each touch memory in the one way that the start of their name says. */

#define COUNT 4096 /* a constant, so that no round is peeled off a vector loop */

struct node {
	struct node *next;
};

void atomic_counter(long *counter, long times)
{
	for (long i = 0; i < times; i++)
		__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

void store_fixed(volatile long *place, long times)
{
	for (long i = 0; i < times; i++)
		*place = i;
}

void store_scattered(char *table, unsigned long state, long times)
{
	for (long i = 0; i < times; i++) {
		state = state * 6364136223846793005UL + 1;
		table[state >> 44] = 1;
	}
}

unsigned store_updated(unsigned *seed)
{
	*seed = *seed * 1103515245 + 12345;
	return *seed >> 16;
}

long load_list(const struct node *node)
{
	long length = 0;

	for (; node; node = node->next)
		length++;
	return length;
}

void stream_triad(double *restrict a, const double *b, const double *c, double factor)
{
	for (long i = 0; i < COUNT; i++)
		a[i] = b[i] + factor * c[i];
}

long stream_sum(const long *values)
{
	long sum = 0;

	for (long i = 0; i < COUNT; i++)
		sum += values[i];
	return sum;
}

unsigned long none_arithmetic(unsigned long state, long times)
{
	for (long i = 0; i < times; i++)
		state = state * state + 1;
	return state;
}
