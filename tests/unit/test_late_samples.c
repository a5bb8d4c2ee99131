/* Samples that arrive just after their thread's switch out, or before its command has begun. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tests/support/analysed.h"

struct late_sample {
	uint64_t time;
	uint16_t cpu;
	uint8_t flags;
};

/* The main thread sleeps on CPU 0 from 2 ms, until a worker wakes it at 10 ms. */
static void check_sleep(const struct late_sample *samples, size_t count, enum wp_state expected)
{
	g_autoptr(WpSynth) synth = wp_synth_new(2);
	uint32_t main = wp_synth_process(synth, 0, 0, "app");
	uint32_t worker = wp_synth_thread(synth, 1 * MS, main, "worker");
	uint32_t stack = wp_synth_stack(synth, "main;wait");

	wp_synth_run(synth, main, 0, 0, 2 * MS, "main;setup");
	wp_synth_block(synth, main, 2 * MS, WP_OFF_FUTEX, 0, "main;wait");
	for (size_t i = 0; i < count; i++)
		wp_synth_event(synth, (struct wp_event){.type = WP_EV_SAMPLE,
		                                        .time = samples[i].time,
		                                        .thread = main,
		                                        .stack = stack,
		                                        .ref = wp_synth_clock(synth),
		                                        .cpu = samples[i].cpu,
		                                        .flags = samples[i].flags});
	wp_synth_run(synth, worker, 1, 1 * MS, 10 * MS, "work");
	wp_synth_wake(synth, 10 * MS, worker, main);
	wp_synth_exit(synth, worker, 10 * MS);
	wp_synth_run(synth, main, 0, 10 * MS, 11 * MS, "main;print");
	wp_synth_exit(synth, main, 11 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	const struct wp_thread *thread = &result.run->threads[main];
	const struct wp_span *span = &thread->spans[wp_thread_span_at(thread, 6 * MS)];

	assert_int_equal(span->state, expected);
	if (expected == WP_BLOCKED) {
		assert_int_equal(wp_span_length(span), 8 * MS);
		assert_int_equal(span->waker, worker);
	}
}

static void an_nmi_in_the_scheduler_leaves_the_sleep_and_its_waker(void **state G_GNUC_UNUSED)
{
	check_sleep((struct late_sample[]){{2 * MS + 1 * US, 0, WP_EVF_KERNEL}}, 1, WP_BLOCKED);
}

static void other_samples_show_a_missed_switch_in(void **state G_GNUC_UNUSED)
{
	check_sleep((struct late_sample[]){{3 * MS, 0, 0}}, 1, WP_RUNNING);
	check_sleep((struct late_sample[]){{3 * MS, 1, WP_EVF_KERNEL}}, 1, WP_RUNNING);
	check_sleep((struct late_sample[]){{3 * MS, 0, WP_EVF_KERNEL}, {4 * MS, 0, WP_EVF_KERNEL}}, 2,
	            WP_RUNNING);
}

/* A sample without a stack falls at 1 ms, in a process that execs at `exec`. */
static uint64_t incomplete_stacks(uint64_t exec)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	uint32_t main = wp_synth_process(synth, 0, 0, NULL);

	wp_synth_sampling(synth, 10 * MS, true);
	wp_synth_run(synth, main, 0, 100 * US, 50 * MS, "main");
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_SAMPLE,
	                                        .time = 1 * MS,
	                                        .thread = main,
	                                        .ref = wp_synth_clock(synth)});
	wp_synth_exec(synth, main, exec, "app");
	wp_synth_exit(synth, main, 50 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	return result.run->quality.stacks - result.run->quality.complete_stacks;
}

static void the_recorders_own_start_is_no_incomplete_stack(void **state G_GNUC_UNUSED)
{
	assert_int_equal(incomplete_stacks(2 * MS), 0);
	assert_int_equal(incomplete_stacks(50 * US), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_nmi_in_the_scheduler_leaves_the_sleep_and_its_waker),
		cmocka_unit_test(the_recorders_own_start_is_no_incomplete_stack),
		cmocka_unit_test(other_samples_show_a_missed_switch_in),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
