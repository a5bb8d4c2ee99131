/* Who ended a sleep, in recordings without wake-ups. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/model/run.h"
#include "tests/support/synth.h"

enum {
	SLEEPER = 1,
	FIRST,
	SECOND
};

/* Three threads. The first sleeps from 1 ms to 10 ms. */
static struct wp_synth *new_sleeper(enum wp_off_cpu reason)
{
	struct wp_synth *synth = wp_synth_new(3);

	wp_writer_property(wp_synth_writer(synth), WP_PROP_LACKS, "wakeups wait-stacks syncs");
	wp_synth_process(synth, 0, 0, "app");
	wp_synth_thread(synth, 0, SLEEPER, "first");
	wp_synth_thread(synth, 0, SLEEPER, "second");
	wp_synth_run(synth, SLEEPER, 0, 0, 1 * MS, "main");
	wp_synth_block(synth, SLEEPER, 1 * MS, reason, 0, "main")->stack = 0;
	wp_synth_run(synth, SLEEPER, 0, 10 * MS, 12 * MS, "main");
	return synth;
}

static void work_until(struct wp_synth *synth, uint32_t thread, uint64_t from, uint64_t to)
{
	wp_synth_run(synth, thread, thread - 1, from, to, "work");
	wp_synth_block(synth, thread, to, WP_OFF_OTHER, 0, "work");
}

/* Frees `synth`. */
static void assert_wait(struct wp_synth *synth, uint32_t waker, uint64_t end, unsigned flags)
{
	g_autoptr(WpRun) run = wp_run_read(wp_synth_reader(synth), NULL, NULL);
	const struct wp_thread *thread = &run->threads[SLEEPER];
	const struct wp_span *wait = &thread->spans[wp_thread_span_at(thread, 2 * MS)];

	wp_synth_free(synth);
	assert_int_equal(wait->state, WP_BLOCKED);
	assert_int_equal(wait->waker, waker);
	assert_int_equal(wp_span_end(wait), end);
	assert_int_equal(wait->flags, flags);
	assert_int_equal(run->quality.inferred_edges, waker != 0);
}

static void the_only_worker_is_the_waker(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = new_sleeper(WP_OFF_OTHER);

	work_until(synth, FIRST, 0, 11 * MS);
	work_until(synth, SECOND, 10 * MS - 20 * US, 11 * MS);
	assert_wait(synth, FIRST, 10 * MS, WP_SPAN_INFERRED);
}

static void a_sleep_on_a_timer_has_no_waker(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = new_sleeper(WP_OFF_TIMER);

	work_until(synth, FIRST, 0, 11 * MS);
	assert_wait(synth, 0, 10 * MS, 0);
}

static void two_workers_leave_it_unresolved(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = new_sleeper(WP_OFF_FUTEX);

	work_until(synth, FIRST, 0, 11 * MS);
	work_until(synth, SECOND, 0, 11 * MS);
	assert_wait(synth, 0, 10 * MS, WP_SPAN_INFERRED);
}

static void a_hand_off_beats_a_bystander(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = new_sleeper(WP_OFF_FUTEX);

	work_until(synth, FIRST, 0, 11 * MS);
	work_until(synth, SECOND, 0, 10 * MS - 30 * US);
	assert_wait(synth, SECOND, 10 * MS - 30 * US, WP_SPAN_INFERRED);
}

static void an_exit_beats_a_bystander(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = new_sleeper(WP_OFF_FUTEX);

	work_until(synth, FIRST, 0, 11 * MS);
	wp_synth_run(synth, SECOND, 2, 0, 9 * MS, "work");
	wp_synth_exit(synth, SECOND, 9 * MS);
	assert_wait(synth, SECOND, 9 * MS, WP_SPAN_INFERRED);
}

static void a_peer_that_stopped_long_ago_counts_only_for_a_futex(void **state G_GNUC_UNUSED)
{
	struct wp_synth *futex = new_sleeper(WP_OFF_FUTEX), *other = new_sleeper(WP_OFF_OTHER);

	work_until(futex, FIRST, 0, 4 * MS);
	work_until(other, FIRST, 0, 4 * MS);
	assert_wait(futex, FIRST, 4 * MS, WP_SPAN_INFERRED);
	assert_wait(other, 0, 10 * MS, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_only_worker_is_the_waker),
		cmocka_unit_test(a_sleep_on_a_timer_has_no_waker),
		cmocka_unit_test(two_workers_leave_it_unresolved),
		cmocka_unit_test(a_hand_off_beats_a_bystander),
		cmocka_unit_test(an_exit_beats_a_bystander),
		cmocka_unit_test(a_peer_that_stopped_long_ago_counts_only_for_a_futex),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
