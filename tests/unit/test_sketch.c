/* Merging loses detail, never time: sketches and cubes against the run that they stand for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/explore/cube.h"
#include "analysis/explore/sketch.h"
#include "tests/support/generator.h"
#include "tests/support/near.h"
#include "tests/support/synth.h"

static struct wp_run *generate_run(enum wp_shape shape)
{
	struct wp_generator_options options = {shape, .events = 8000, .cpus = 3, .threads = 5,
	                                       .seed = 7};
	g_autoptr(GBytes) bytes = wp_generate_bytes(&options);
	size_t size;
	const void *data = g_bytes_get_data(bytes, &size);
	struct wp_run *run = wp_run_read(wp_reader_open_memory(data, size, NULL), NULL, NULL);
	assert_non_null(run);
	return run;
}

static void collect(const struct wp_slice *slice, void *slices)
{
	g_array_append_vals(slices, slice, 1);
}

static GArray *slices_of(struct wp_sketch *sketch, uint32_t thread, uint64_t grain)
{
	GArray *slices = g_array_new(false, false, sizeof(struct wp_slice));
	if (thread)
		wp_sketch_thread(sketch, thread, grain, collect, slices);
	else
		wp_sketch_path(sketch, grain, collect, slices);
	return slices;
}

/* Checks the order too. */
static void add_states(const GArray *slices, uint64_t *state_ns)
{
	const struct wp_slice *all = (struct wp_slice *)slices->data;
	for (guint i = 0; i < slices->len; i++) {
		assert_true(all[i].start < all[i].end);
		assert_true(!i || all[i - 1].end <= all[i].start);
		for (int state = 0; state < WP_STATE_COUNT; state++)
			state_ns[state] += all[i].state_ns[state];
	}
}

static void check_sketch(const struct wp_run *run, const struct wp_path *path,
                         const struct wp_filter *filter, uint64_t budget)
{
	g_autoptr(WpSketch) sketch = wp_sketch_new(run, path, filter);
	g_autoptr(WpProfile) profile = wp_profile_new(run, path, filter);
	uint64_t grain = wp_sketch_grain_for(sketch, budget), count = 0;
	for (uint32_t thread = 1; thread < run->n_threads; thread++) {
		g_autoptr(GArray) slices = slices_of(sketch, thread, grain);
		uint64_t ns[WP_STATE_COUNT] = {0};
		add_states(slices, ns);
		assert_int_equal(ns[WP_RUNNING] + ns[WP_SPINNING], profile->threads[thread].cpu);
		assert_int_equal(ns[WP_RUNNABLE] + ns[WP_THROTTLED] + ns[WP_BLOCKED],
		                 profile->threads[thread].off_cpu);
		count += slices->len;
	}
	if (!filter) {
		g_autoptr(GArray) slices = slices_of(sketch, 0, grain);
		uint64_t ns[WP_STATE_COUNT] = {0};
		add_states(slices, ns);
		assert_memory_equal(ns, path->state_ns, sizeof(ns));
		assert_in_range(count, 1, budget);
	}
}

static void test_a_sketch_keeps_the_time_in_each_state(G_GNUC_UNUSED void **state)
{
	for (int shape = 0; shape < WP_SHAPE_COUNT; shape++) {
		g_autoptr(WpRun) run = generate_run(shape);
		g_autoptr(WpPath) path = wp_path_new(run);
		struct wp_filter range = {.from = run->wall / 3, .to = run->wall / 2};
		struct wp_filter serial = {.min_level = 1, .max_level = 1, .limit_level = true};
		for (uint64_t budget = 100; budget <= 1000000; budget *= 10) {
			check_sketch(run, path, NULL, budget);
			check_sketch(run, path, &range, budget);
			check_sketch(run, path, &serial, budget);
		}
	}
}

static void test_a_long_span_stands_alone(G_GNUC_UNUSED void **state)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	uint32_t thread = wp_synth_process(synth, 0, 0, "app");
	for (uint64_t time = 0; time < 100 * US; time += 10 * US) {
		wp_synth_run(synth, thread, 0, time, time + 7 * US, "main");
		wp_synth_block(synth, thread, time + 7 * US, WP_OFF_TIMER, 0, "main;nap");
		wp_synth_wake(synth, time + 10 * US, 0, thread);
	}
	wp_synth_run(synth, thread, 0, 100 * US, 101 * US, "main");
	wp_synth_block(synth, thread, 101 * US, WP_OFF_DISK, 0, "main;load");
	wp_synth_wake(synth, 5 * MS, 0, thread)->detail = WP_WAKE_INTERRUPT;
	wp_synth_run(synth, thread, 0, 5 * MS, 5 * MS + US, "main");
	wp_synth_exit(synth, thread, 5 * MS + US);
	g_autoptr(WpRun) run = wp_run_read(wp_synth_reader(synth), NULL, NULL);
	g_autoptr(WpPath) path = wp_path_new(run);
	g_autoptr(WpSketch) sketch = wp_sketch_new(run, path, NULL);

	g_autoptr(GArray) slices = slices_of(sketch, thread, MS);
	const struct wp_slice *all = (struct wp_slice *)slices->data;
	assert_int_equal(slices->len, 3);
	assert_true(all[0].mixed);
	assert_int_equal(all[0].state, WP_RUNNING);
	assert_int_equal(all[0].state_ns[WP_RUNNING], 71 * US);
	assert_int_equal(all[0].state_ns[WP_BLOCKED], 30 * US);
	assert_int_equal(all[1].spans, 1);
	assert_int_equal(all[1].start, 101 * US);
	assert_int_equal(all[1].reason, WP_REASON_DISK);
	assert_string_equal(wp_calls_function(&run->calls, all[1].stack)->name, "load");
}

static void add_work(uint64_t start, uint64_t end, double level, void *work)
{
	*(double *)work += level * (end - start);
}

static void test_mean_levels_keep_the_work(G_GNUC_UNUSED void **state)
{
	g_autoptr(WpRun) run = generate_run(WP_SHAPE_BARRIERS);
	g_autoptr(WpPath) path = wp_path_new(run);
	g_autoptr(WpSketch) sketch = wp_sketch_new(run, path, NULL);
	for (uint64_t grain = 0; grain < 10 * run->wall; grain = wp_grain_next(grain)) {
		double work = 0;
		wp_sketch_levels(sketch, grain, add_work, &work);
		assert_near(work / run->wall, wp_mean_parallelism(run), 1e-5);
	}
}

static void test_a_cube_of_any_shape_adds_up_to_the_profile(G_GNUC_UNUSED void **state)
{
	g_autoptr(WpRun) run = generate_run(WP_SHAPE_LOCKS);
	g_autoptr(WpPath) path = wp_path_new(run);
	g_autoptr(WpProfile) profile = wp_profile_new(run, path, NULL);
	for (size_t cells = 100; cells <= 100000; cells *= 10) {
		g_autoptr(WpCube) cube =
			wp_cube_new(run, path, NULL, NULL, (struct wp_cube_limits){500, cells});
		g_autofree struct wp_cost *sums = g_new0(struct wp_cost, run->calls.n_nodes);
		assert_in_range(cube->cells->len, 1, cells);
		assert_true(cells != 100 || !cube->by_thread);
		assert_true(cells != 100000 || (cube->by_thread && cube->n_bins == 500));
		for (guint i = 0; i < cube->cells->len; i++) {
			const struct wp_cell *cell = &g_array_index(cube->cells, struct wp_cell, i);
			wp_cost_add(&sums[cell->stack], &cell->cost);
		}
		for (uint32_t node = 0; node < run->calls.n_nodes; node++)
			for (int weight = 0; weight < WP_WEIGHT_COUNT; weight++)
				assert_true(ABS(wp_cost_of(&sums[node], weight) -
				                wp_cost_of(&profile->self[node], weight)) < 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_sketch_keeps_the_time_in_each_state),
		cmocka_unit_test(test_a_long_span_stands_alone),
		cmocka_unit_test(test_mean_levels_keep_the_work),
		cmocka_unit_test(test_a_cube_of_any_shape_adds_up_to_the_profile),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
