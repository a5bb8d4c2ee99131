/* What holds for every run, sensible or not: see wp_analyse(). */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/summary/chain.h"
#include "tests/support/analysed.h"
#include "tests/support/generator.h"

static void check_chain(const struct wp_analysed *result)
{
	g_autoptr(GArray) chain = wp_chain_new(result->run, result->path, NULL, 5);
	uint64_t at = 0;

	assert_true(chain->len <= 5);
	for (guint i = 0; i < chain->len; i++) {
		const struct wp_step *step = &g_array_index(chain, struct wp_step, i);

		assert_int_equal(step->start, at);
		at += step->selected_ns;
		assert_int_equal(step->end, at);
	}
	assert_int_equal(at, result->run->wall);
}

static void add_level(uint64_t start, uint64_t end, uint32_t level, void *work)
{
	*(double *)work += (double)(end - start) * level;
}

static void check_levels(const struct wp_analysed *result)
{
	const struct wp_cost *all = &result->profile->total[0];
	double work = 0;

	wp_levels_visit(result->run, 0, result->run->wall, add_level, &work);
	assert_true(work == all->cpu - all->spin);
}

static void assert_same_cost(const struct wp_cost *found, const struct wp_cost *expected)
{
	assert_true(fabs(found->wall - expected->wall) < 0.01);
	assert_true(found->path == expected->path && found->cpu == expected->cpu &&
	            found->spin == expected->spin && found->off_cpu == expected->off_cpu);
}

static void check_remembered_costs(const struct wp_analysed *result)
{
	/* With no filter the profile comes from remembered sums, and with one from remembered weights.
	 */
	const struct wp_filter filters[] = {{0}, {.to = result->run->wall}};

	wp_costs_remember(result->run, result->path);
	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
		g_autoptr(WpProfile) again = wp_profile_new(result->run, result->path, &filters[i]);

		for (uint32_t node = 0; node < result->run->calls.n_nodes; node++)
			assert_same_cost(&again->self[node], &result->profile->self[node]);
		for (uint32_t id = 0; id < result->run->n_threads; id++)
			assert_same_cost(&again->threads[id], &result->profile->threads[id]);
	}
}

static void made_up_programs(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 1; seed <= 40; seed++) {
		struct wp_generator_options options = {
			.shape = seed % WP_SHAPE_COUNT,
			.events = 4000,
			.cpus = 2 + seed % 7,
			.threads = 2 + seed % 11,
			.phase_ns = seed % 3 ? 0 : 80 * US,
			.seed = seed,
		};
		g_autoptr(GBytes) bytes = wp_generate_bytes(&options);
		g_auto(WpAnalysed) result = wp_analyse(
			wp_reader_open_memory(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL));

		assert_int_equal(result.path->state_ns[WP_UNKNOWN], 0);
		check_chain(&result);
		check_levels(&result);
		check_remembered_costs(&result);
	}
}

static void add_random_event(struct wp_synth *synth, GRand *random, uint64_t time)
{
	static const char *const stacks[] = {
		"",
		"main;serial",
		"main;await{pause}",
		"main;libgomp.so.1!GOMP_parallel;body",
		"libc.so.6!start_thread;libgomp.so.1!0x100;body",
		"libc.so.6!start_thread;libgomp.so.1!0x100{pause}",
		"main;libmpi.so.40!MPI_Barrier",
	};
	struct wp_event event = {
		.time = time,
		.type = WP_EV_SAMPLE,
		.thread = g_rand_int_range(random, 1, 5),
		.stack = wp_synth_stack(synth, stacks[g_rand_int_range(random, 0, G_N_ELEMENTS(stacks))]),
	};
	int dice = g_rand_int_range(random, 0, 1000);

	if (dice < 40) {
		event.type = WP_EV_SWITCH_OUT;
		event.detail = dice < 20 ? WP_OFF_PREEMPTED : WP_OFF_FUTEX;
		event.flags = dice % 2 ? WP_EVF_TIMED : 0;
	} else if (dice < 80) {
		event.type = WP_EV_SWITCH_IN;
	} else if (dice < 160) {
		event.type = WP_EV_WAKE;
		event.other = g_rand_int_range(random, 0, 5);
		event.detail = dice % WP_WAKE_COUNT;
	} else if (dice < 165) {
		event = (struct wp_event){.time = time, .type = dice == 160 ? WP_EV_LOST : WP_EV_LOST_END};
	} else if (dice == 165) {
		event.type = WP_EV_EXIT;
		event.flags = time % 2 ? WP_EVF_KILLED : 0;
	} else {
		event.ref = wp_synth_clock(synth);
	}
	wp_synth_event(synth, event);
}

static void events_in_no_sensible_order(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 1; seed <= 100; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(WpSynth) synth = wp_synth_new(4);
		uint64_t time = 0;

		wp_synth_sampling(synth, MS, seed % 2);
		wp_synth_process(synth, 0, 0, "app");
		for (int i = 0; i < 3; i++)
			wp_synth_thread(synth, 0, 1, "app");
		for (int i = 0; i < 1000; i++) {
			time += g_rand_boolean(random) ? g_rand_int_range(random, 0, 1000000) : 0;
			add_random_event(synth, random, time);
		}
		g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
		check_chain(&result);
		check_levels(&result);
		check_remembered_costs(&result);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(made_up_programs),
		cmocka_unit_test(events_in_no_sensible_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
