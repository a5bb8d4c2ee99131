/* Reading a part of a large recording through its index gives the answers of the whole. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "recording/index.h"
#include "tests/support/analysed.h"
#include "tests/support/generator.h"
#include "tests/support/near.h"

#define EVENTS (12 * WP_PART_EVENTS)

static struct wp_reader *open_bytes(GBytes *bytes)
{
	return wp_reader_open_memory(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
}

static struct wp_analysed read_part(GBytes *bytes, uint64_t from, uint64_t to)
{
	struct wp_reader *reader = open_bytes(bytes);

	assert_true(wp_reader_indexed_length(reader) >= to);
	wp_reader_select(reader, from, to);
	return wp_analyse(reader);
}

static void assert_same_costs(const struct wp_analysed *whole, const struct wp_analysed *part,
                              uint64_t from, uint64_t to)
{
	struct wp_filter filter = {.from = from, .to = to};
	g_autoptr(WpProfile) expected = wp_profile_new(whole->run, whole->path, &filter);
	g_autoptr(WpProfile) found = wp_profile_new(part->run, part->path, &filter);

	assert_int_equal(part->run->wall, whole->run->wall);
	assert_int_equal(part->run->exit_status, whole->run->exit_status);
	assert_int_equal(part->run->quality.damaged_chunks, 0);
	assert_int_equal(part->run->quality.lost[WP_LOSS_SCHEDULER], 0);
	assert_int_equal(part->run->quality.unread_ns, part->run->quality.unknown_ns);
	assert_true(part->run->quality.events < whole->run->quality.events / 2);
	for (uint32_t id = 1; id < whole->run->n_threads; id++) {
		assert_near(found->threads[id].cpu, expected->threads[id].cpu, 1);
		assert_near(found->threads[id].off_cpu, expected->threads[id].off_cpu, 1);
		assert_near(found->threads[id].path, expected->threads[id].path, 1);
	}
}

static void check_shape(enum wp_shape shape, unsigned threads)
{
	struct wp_generator_options options = {
		.shape = shape, .events = EVENTS, .cpus = 4, .threads = threads, .seed = 1};
	g_autoptr(GBytes) bytes = wp_generate_bytes(&options);
	g_auto(WpAnalysed) whole = wp_analyse(open_bytes(bytes));
	uint64_t fiftieth = whole.run->wall / 50;

	for (uint64_t from = 0; from < 50 * fiftieth; from += 49 * fiftieth / 2) {
		g_auto(WpAnalysed) part = read_part(bytes, from, from + fiftieth);

		assert_same_costs(&whole, &part, from, from + fiftieth);
	}
}

static void threads_that_share_locks(void **state G_GNUC_UNUSED)
{
	check_shape(WP_SHAPE_LOCKS, 8);
}

static void processes_that_come_and_go(void **state G_GNUC_UNUSED)
{
	check_shape(WP_SHAPE_BUILD, 300);
}

/* The main thread sleeps from the start, and two workers never meet. Nothing near the range shows
 * that the run waits for the second. */
static void the_path_comes_from_the_thread_that_ends_last(void **state G_GNUC_UNUSED)
{
	const uint64_t end = EVENTS / 2 * MS;
	g_autoptr(WpSynth) synth = wp_synth_new(2);
	uint32_t main = wp_synth_process(synth, 0, 0, "app");

	wp_synth_run(synth, main, 0, 0, 1 * MS, "main");

	uint32_t early = wp_synth_thread(synth, 1 * MS, main, "early");
	uint32_t late = wp_synth_thread(synth, 1 * MS, main, "late");

	wp_synth_block(synth, main, 1 * MS, WP_OFF_FUTEX, 0, "main;libc.so.6!pthread_join");
	wp_synth_run(synth, early, 0, 1 * MS, end - 10 * MS, "short_job");
	wp_synth_exit(synth, early, end - 10 * MS);
	wp_synth_run(synth, late, 1, 1 * MS, end, "long_job");
	wp_synth_wake(synth, end, late, main);
	wp_synth_exit(synth, late, end);
	wp_synth_run(synth, main, 0, end, end + MS, "main");
	wp_synth_exit(synth, main, end + MS);

	g_auto(WpAnalysed) part = read_part(wp_synth_bytes(synth), end / 2, end / 2 + 100 * MS);
	const struct wp_thread *sleeper = &part.run->threads[main];

	assert_int_equal(part.path->legs[wp_path_leg_at(part.path, end / 2)].thread, late);
	assert_int_equal(sleeper->spans[wp_thread_span_at(sleeper, end / 2)].reason, WP_REASON_JOIN);
	assert_true(part.run->quality.unread_ns > end / 2);
}

static void a_small_or_cut_file_has_no_index(void **state G_GNUC_UNUSED)
{
	struct wp_generator_options options = {
		.shape = WP_SHAPE_LOCKS, .events = EVENTS, .cpus = 4, .threads = 4};
	g_autoptr(GBytes) large = wp_generate_bytes(&options);
	g_autoptr(GBytes) cut = g_bytes_new_from_bytes(large, 0, g_bytes_get_size(large) - 1);

	options.events = WP_PART_EVENTS;

	g_autoptr(GBytes) small = wp_generate_bytes(&options);
	g_autoptr(WpReader) of_small = open_bytes(small), of_cut = open_bytes(cut);

	assert_int_equal(wp_reader_indexed_length(of_small), 0);
	assert_int_equal(wp_reader_indexed_length(of_cut), 0);

	g_auto(WpAnalysed) read = wp_analyse(g_steal_pointer(&of_small));
	assert_true(read.run->quality.events >= WP_PART_EVENTS / 2);
	assert_false(read.run->quality.truncated);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_that_share_locks),
		cmocka_unit_test(processes_that_come_and_go),
		cmocka_unit_test(the_path_comes_from_the_thread_that_ends_last),
		cmocka_unit_test(a_small_or_cut_file_has_no_index),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
