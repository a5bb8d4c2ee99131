/* The containers of base/, held against plain loops on seeded random input. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/heap.h"
#include "base/parallel.h"
#include "base/search.h"
#include "base/sort.h"
#include "base/spill.h"

struct item {
	uint32_t serial;
	uint64_t key;
};
WP_DEFINE_HEAP(items, struct item, key)

/* Rising keys, each up to `disorder` above its place. */
static struct items random_items(uint32_t seed, uint32_t count, int32_t disorder)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct items made = {0};
	for (uint32_t i = 0; i < count; i++)
		items_add(&made, (struct item){i, i / 2 + g_rand_int_range(random, 0, disorder)});
	return made;
}

static void sorting_is_stable_and_keeps_every_element(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 0; seed < 200; seed++) {
		uint32_t count = seed * seed / 20;
		g_auto(items) sorted = random_items(seed, count, 1 + seed % 7 * (seed % 50));
		g_autofree bool *seen = g_new0(bool, count);
		WP_SORT_BY(sorted, key);
		assert_int_equal(sorted.n, count);
		WP_EACH (item, sorted) {
			assert_false(seen[item->serial]);
			seen[item->serial] = true;
			assert_true(item == sorted.at || item[-1].key < item->key ||
			            (item[-1].key == item->key && item[-1].serial < item->serial));
		}
	}
}

static void pairs_that_begin_with_their_key_sort_alike(void **state G_GNUC_UNUSED)
{
	g_auto(items) sorted = random_items(1, 1000, 300);
	struct {
		uint64_t key, serial;
	} pairs[1000];
	WP_EACH (item, sorted) {
		pairs[item->serial].key = item->key;
		pairs[item->serial].serial = item->serial;
	}
	WP_SORT_BY(sorted, key);
	wp_sort_by_key(pairs, G_N_ELEMENTS(pairs), sizeof(*pairs), 0);
	for (size_t i = 0; i < sorted.n; i++)
		assert_int_equal(pairs[i].serial, sorted.at[i].serial);
}

static void a_heap_gives_the_lowest_key_first(void **state G_GNUC_UNUSED)
{
	g_auto(items) input = random_items(1, 500, 1000), heap = {0};
	WP_EACH (item, input)
		items_push(&heap, *item);
	WP_SORT_BY(input, key);
	assert_int_equal(items_replace(&heap, (struct item){.key = 5000}).key, input.at[0].key);
	for (size_t i = 1; i < input.n; i++)
		assert_int_equal(items_pop(&heap).key, input.at[i].key);
	assert_int_equal(items_pop(&heap).key, 5000);
	assert_int_equal(heap.n, 0);
}

static void a_search_finds_every_boundary(void **state G_GNUC_UNUSED)
{
	for (size_t count = 0; count < 40; count++)
		for (size_t boundary = 0; boundary <= count; boundary++) {
			assert_int_equal(WP_COUNT_BEFORE(i, count, i < boundary), boundary);
			assert_int_equal(WP_LAST_BEFORE(i, count, i < boundary), boundary ? boundary - 1 : 0);
		}
}

struct visits {
	atomic_uint by_index[1000];
	unsigned by_worker[4];
};

static void visit(void *context, size_t index, unsigned worker)
{
	struct visits *visits = context;
	visits->by_index[index]++;
	visits->by_worker[worker]++;
}

static void a_parallel_loop_does_each_iteration_once(void **state G_GNUC_UNUSED)
{
	for (unsigned workers = 1; workers <= 4; workers++) {
		struct visits visits = {0};
		unsigned total = 0;
		wp_parallel_for(G_N_ELEMENTS(visits.by_index), workers, visit, &visits);
		for (size_t i = 0; i < G_N_ELEMENTS(visits.by_index); i++)
			assert_int_equal(visits.by_index[i], 1);
		for (unsigned i = 0; i < workers; i++)
			total += visits.by_worker[i];
		assert_int_equal(total, G_N_ELEMENTS(visits.by_index));
	}
}

static bool is_filled(const uint8_t *block, size_t size, uint8_t value)
{
	return block[0] == value && memcmp(block, block + 1, size - 1) == 0;
}

static void spilled_blocks_keep_their_contents(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct wp_spill spill = {0};
	uint8_t *blocks[8] = {0};
	size_t sizes[8] = {0};

	assert_false(wp_spill_open(&spill, "/no/such/directory"));
	assert_true(wp_spill_open(&spill, g_get_tmp_dir()));
	assert_false(wp_spill_owns(&spill, blocks));
	for (int step = 0; step < 300; step++) {
		int i = g_rand_int_range(random, 0, G_N_ELEMENTS(blocks));
		size_t size = g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 10, 21));

		if (blocks[i] && step % 2) {
			blocks[i] = wp_spill_resize(&spill, blocks[i], size);
			assert_true(is_filled(blocks[i], MIN(size, sizes[i]), i + 1));
		} else {
			if (blocks[i])
				wp_spill_free(&spill, blocks[i]);
			blocks[i] = wp_spill_allocate(&spill, size, true);
			assert_true(is_filled(blocks[i], size, 0));
		}
		assert_true(wp_spill_owns(&spill, blocks[i]));
		memset(blocks[i], i + 1, sizes[i] = size);
		if (step % 16 == 0)
			wp_spill_evict(&spill);
	}
	assert_null(wp_spill_allocate(&spill, SIZE_MAX, false));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorting_is_stable_and_keeps_every_element),
		cmocka_unit_test(pairs_that_begin_with_their_key_sort_alike),
		cmocka_unit_test(a_heap_gives_the_lowest_key_first),
		cmocka_unit_test(a_search_finds_every_boundary),
		cmocka_unit_test(a_parallel_loop_does_each_iteration_once),
		cmocka_unit_test(spilled_blocks_keep_their_contents),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
