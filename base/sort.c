/* A natural merge sort of the keys and their indexes. The elements then move once. */
#include "base/sort.h"

#include <glib.h>
#include <string.h>

#define NEARBY 8

struct item {
	uint64_t key;
	size_t index;
} __attribute__((may_alias));

/* Takes items into the run for as long as each belongs no more than NEARBY places back. */
static size_t make_run(struct item *at, size_t start, size_t n)
{
	size_t end = start + 1;
	for (; end < n; end++) {
		const struct item next = at[end];
		if (at[end - 1].key <= next.key)
			continue;
		if (end - start > NEARBY && at[end - NEARBY].key > next.key)
			break;
		size_t hole = end;
		for (; hole > start && at[hole - 1].key > next.key; hole--)
			at[hole] = at[hole - 1];
		at[hole] = next;
	}
	return end;
}

/* The merge has no branch, which would be wrong half the time. It works from both ends at once,
 * since each step has to wait for the one before. */
static void merge(const struct item *from, struct item *to, size_t start, size_t middle, size_t end)
{
	size_t left = start, right = middle, left_end = middle, right_end = end;
	for (size_t safe; (safe = MIN(left_end - left, right_end - right) / 2);)
		while (safe--) {
			size_t take_right = from[right].key < from[left].key;
			size_t take_left = from[right_end - 1].key < from[left_end - 1].key;
			to[start++] = from[left + ((right - left) & -take_right)];
			to[--end] = from[right_end - 1 - ((right_end - left_end) & -take_left)];
			right += take_right;
			left += 1 - take_right;
			left_end -= take_left;
			right_end -= 1 - take_left;
		}
	while (start < end)
		to[start++] = left == left_end || (right < right_end && from[right].key < from[left].key)
		                  ? from[right++]
		                  : from[left++];
}

/* Merges `count` runs, whose `count + 1` bounds are given, from `at` into `to`: that is `at` itself
 * or `spare`. They are split near the middle item, so that a long run is merged few times. */
static void merge_runs(struct item *at, struct item *spare, struct item *to, const size_t *bounds,
                       size_t count)
{
	size_t start = bounds[0], end = bounds[count], split = 1;
	if (count == 1) {
		if (to != at)
			memcpy(to + start, at + start, (end - start) * sizeof *at);
		return;
	}
	while (split + 1 < count && bounds[split] + bounds[split + 1] < start + end)
		split++;
	struct item *from = to == at ? spare : at;
	merge_runs(at, spare, from, bounds, split);
	merge_runs(at, spare, from, bounds + split, count - split);
	merge(from, to, start, bounds[split], end);
}

static void sort_items(struct item *items, size_t count)
{
	g_autofree size_t *bounds = g_new(size_t, count / NEARBY + 2);
	size_t runs = 0;
	for (bounds[0] = 0; bounds[runs] < count; runs++)
		bounds[runs + 1] = make_run(items, bounds[runs], count);
	g_autofree struct item *spare = runs > 1 ? g_new(struct item, count) : NULL;
	merge_runs(items, spare, items, bounds, runs);
}

static uint64_t key_of(const char *keys, size_t index, size_t size)
{
	uint64_t key;
	memcpy(&key, keys + index * size, sizeof key);
	return key;
}

void wp_sort_by_key(void *elements, size_t count, size_t size, size_t key_offset)
{
	if (count < 2)
		return;
	const char *keys = (char *)elements + key_offset;
	size_t in_order = 1;
	while (in_order < count && key_of(keys, in_order - 1, size) <= key_of(keys, in_order, size))
		in_order++;
	if (in_order == count)
		return;

	/* Such elements are no dearer to move than their indexes. */
	if (size == sizeof(struct item) && !key_offset) {
		sort_items(elements, count);
		return;
	}
	g_autofree struct item *items = g_new(struct item, count);
	for (size_t i = 0; i < count; i++)
		items[i] = (struct item){key_of(keys, i, size), i};
	sort_items(items, count);
	g_autofree char *unsorted = g_memdup2(elements, count * size);
	for (size_t i = 0; i < count; i++)
		memcpy((char *)elements + i * size, unsorted + items[i].index * size, size);
}
