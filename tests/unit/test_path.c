/* Timelines, the path and the weights of small runs whose answers are exact. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/summary/chain.h"
#include "tests/support/analysed.h"
#include "tests/support/near.h"

#define JOIN "main;libc.so.6!pthread_join"

#define assert_legs(analysed, expected)                        \
	do {                                                       \
		g_autofree char *legs = wp_analysed_legs(&(analysed)); \
		assert_string_equal(legs, expected);                   \
	} while (0)
#define assert_ms(ns, expected) assert_near((double)(ns) / 1e6, expected, 1e-3)

/* Thread 1 and its thread 2, both created at 0. */
static struct wp_synth *two_threads(void)
{
	struct wp_synth *synth = wp_synth_new(2);

	wp_synth_sampling(synth, MS, true);
	wp_synth_thread(synth, 0, wp_synth_process(synth, 0, 0, "app"), "worker");
	return synth;
}

static void crosses_to_the_waker(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = wp_synth_new(2);
	uint32_t first = wp_synth_process(synth, 0, 0, "app");
	uint32_t worker = wp_synth_thread(synth, 10 * MS, first, "worker");

	wp_synth_run(synth, first, 0, 0, 10 * MS, "main;setup");
	wp_synth_run(synth, first, 0, 10 * MS, 20 * MS, "main;chore");
	wp_synth_block(synth, first, 20 * MS, WP_OFF_FUTEX, 0, JOIN);
	wp_synth_run(synth, worker, 1, 12 * MS, 50 * MS, "work;solve");
	wp_synth_wake(synth, 50 * MS, worker, first);
	wp_synth_exit(synth, worker, 50 * MS);
	wp_synth_run(synth, first, 0, 53 * MS, 60 * MS, "main;print");
	wp_synth_exit(synth, first, 60 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_legs(result, "1:0-10 + 2:10-50 > 1:50-60");
	assert_ms(result.path->state_ns[WP_RUNNABLE], 5);
	assert_ms(wp_analysed_cost(&result, "solve").path, 40);
	assert_ms(wp_analysed_cost(&result, "chore").path, 0);
	assert_ms(wp_analysed_cost(&result, "chore").wall, 2 + 8 / 2.0);
	assert_ms(wp_analysed_cost(&result, "solve").wall, 8 / 2.0 + 30);
	assert_ms(wp_analysed_cost(&result, "pthread_join").off_cpu, 33);
	const struct wp_thread *thread = &result.run->threads[first];
	assert_int_equal(thread->spans[wp_thread_span_at(thread, 30 * MS)].reason, WP_REASON_JOIN);

	g_autoptr(WpPath) part = wp_path_new_to(result.run, worker, 30 * MS);
	assert_int_equal(part->n_legs, 2);
	assert_ms(part->end, 30);
}

static void weighs_by_wall_time_not_by_cycles(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = wp_synth_new(128);
	uint32_t first = wp_synth_process(synth, 0, 0, "app");

	wp_synth_run(synth, first, 0, 0, 90 * MS, "main;serial");
	for (unsigned cpu = 1; cpu < 128; cpu++) {
		uint32_t worker = wp_synth_thread(synth, 90 * MS, first, "worker");

		wp_synth_run(synth, worker, cpu, 90 * MS, 100 * MS, "work;parallel");
		wp_synth_exit(synth, worker, 100 * MS);
	}
	wp_synth_run(synth, first, 0, 90 * MS, 100 * MS, "main;parallel");
	wp_synth_exit(synth, first, 100 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_ms(wp_analysed_cost(&result, "serial").wall, 90);
	assert_ms(wp_analysed_cost(&result, "parallel").wall, 10);
	assert_ms(wp_analysed_cost(&result, "parallel").cpu, 1280);
	assert_near(wp_mean_parallelism(result.run), 13.7, 1e-6);
}

static void an_interrupt_has_no_waker(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = two_threads();

	wp_synth_run(synth, 2, 1, 0, 30 * MS, "work;bystander");
	wp_synth_run(synth, 1, 0, 0, 5 * MS, "main;ask");
	wp_synth_block(synth, 1, 5 * MS, WP_OFF_DISK, 0, "main;load;libc.so.6!read");
	wp_synth_wake(synth, 20 * MS, 2, 1)->detail = WP_WAKE_INTERRUPT;
	wp_synth_run(synth, 1, 0, 20 * MS, 30 * MS, "main;use");
	wp_synth_exit(synth, 1, 30 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_legs(result, "1:0-30");
	assert_ms(result.path->blocked_ns[WP_REASON_DISK], 15);
	assert_ms(wp_analysed_cost(&result, "load").path, 15);
}

static void a_loopback_sender_is_a_waker(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = two_threads();

	wp_synth_run(synth, 2, 1, 0, 20 * MS, "work;serve");
	wp_synth_run(synth, 1, 0, 0, 5 * MS, "main;ask");
	wp_synth_block(synth, 1, 5 * MS, WP_OFF_POLL, 0, "main;libc.so.6!poll");
	wp_synth_wake(synth, 20 * MS, 2, 1)->detail = WP_WAKE_LOOPBACK;
	wp_synth_run(synth, 1, 0, 20 * MS, 30 * MS, "main;use");
	wp_synth_exit(synth, 1, 30 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_legs(result, "2:0-20 > 1:20-30");
}

static void a_wake_up_may_come_before_the_sleep(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = two_threads();

	wp_synth_run(synth, 2, 1, 0, 40 * MS, "work;other");
	wp_synth_run(synth, 1, 0, 0, 10 * MS, "main;first");
	wp_synth_wake(synth, 10 * MS - US, 2, 1);
	wp_synth_block(synth, 1, 10 * MS, WP_OFF_FUTEX, 0, JOIN);
	wp_synth_run(synth, 1, 0, 14 * MS, 20 * MS, "main;second");
	/* This one finds no sleep to end, and must not end the next. */
	wp_synth_wake(synth, 15 * MS, 2, 1);
	wp_synth_block(synth, 1, 20 * MS, WP_OFF_TIMER, 0, "main;libc.so.6!usleep");
	wp_synth_wake(synth, 30 * MS, 0, 1);
	wp_synth_run(synth, 1, 0, 30 * MS, 40 * MS, "main;third");
	wp_synth_exit(synth, 1, 40 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_legs(result, "1:0-40");
	assert_ms(result.path->state_ns[WP_RUNNABLE], 4);
	assert_ms(result.path->state_ns[WP_BLOCKED], 10);
}

static void a_retried_wait_is_one_wait(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = two_threads();
	const char *wait = "main;libc.so.6!sem_timedwait";

	wp_synth_run(synth, 2, 1, 0, 25 * MS, "work;compress");
	for (uint64_t at = 0; at <= 30 * MS; at += 10 * MS) {
		uint64_t begin = at == 30 * MS ? 25 * MS : at;

		wp_synth_run(synth, 1, 0, begin, begin + US, wait);
		wp_synth_block(synth, 1, begin + US, WP_OFF_FUTEX, 0, wait)->flags = WP_EVF_TIMED;
		wp_synth_wake(synth, at == 20 * MS ? 25 * MS : at + 10 * MS, at == 20 * MS ? 2 : 0, 1);
	}
	wp_synth_exit(synth, 1, 40 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	const struct wp_thread *thread = &result.run->threads[1];
	const struct wp_span *early = &thread->spans[wp_thread_span_at(thread, 5 * MS)];
	const struct wp_span *last = &thread->spans[wp_thread_span_at(thread, 35 * MS)];
	assert_legs(result, "2:0-25 > 1:25-40");
	assert_true((early->flags & WP_SPAN_RETRIED) && early->reason == WP_REASON_CONDITION);
	assert_true(!(last->flags & WP_SPAN_RETRIED) && last->reason == WP_REASON_TIMER);
}

static void a_killed_thread_held_nobody_up(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = two_threads();

	wp_synth_run(synth, 1, 0, 0, 20 * MS, "main;finish");
	wp_synth_exit(synth, 1, 20 * MS);
	wp_synth_run(synth, 2, 1, 0, 21 * MS, "work;bystander");
	wp_synth_event(synth,
	               (struct wp_event){
					   .type = WP_EV_EXIT, .time = 21 * MS, .thread = 2, .flags = WP_EVF_KILLED});
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_END, .time = 21 * MS, .thread = 2});

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_legs(result, "1:0-20 > 2:20-21");
}

static void a_gap_is_unknown_and_hides_its_edges(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = two_threads();

	wp_synth_run(synth, 2, 1, 0, 30 * MS, "work;solve");
	wp_synth_run(synth, 1, 0, 0, 5 * MS, "main;setup");
	wp_synth_block(synth, 1, 5 * MS, WP_OFF_FUTEX, 0, JOIN);
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_LOST, .time = 10 * MS, .value = 7});
	wp_synth_wake(synth, 15 * MS, 2, 1);
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_LOST_END, .time = 20 * MS});
	wp_synth_run(synth, 1, 0, 25 * MS, 30 * MS, "main;print");
	wp_synth_exit(synth, 1, 30 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	g_auto(GStrv) caveats = wp_run_caveats(result.run);
	assert_legs(result, "1:0-30");
	assert_ms(result.path->state_ns[WP_UNKNOWN], 10);
	assert_ms(result.path->unresolved_ns, 5);
	assert_ms(result.run->quality.unknown_ns, 10);
	assert_non_null(strstr(caveats[0], "7 scheduler events were lost"));
}

/* Stretches of 30 and 70 us: few of them hold a sample. */
static void short_stretches_are_charged_fairly(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = wp_synth_new(2);

	wp_synth_sampling(synth, 1001001, true);
	uint32_t first = wp_synth_process(synth, 0, 0, "app");
	uint64_t at = 0;
	for (int round = 0; round < 6000; round++, at += 137 * US) {
		bool brief = round % 2;
		uint64_t end = at + (brief ? 30 : 70) * US;

		wp_synth_run(synth, first, 0, at, end, brief ? "main;brief" : "main;long");
		wp_synth_block(synth, first, end, WP_OFF_TIMER, 0, "main;libc.so.6!usleep");
		wp_synth_wake(synth, at + 137 * US, 0, first);
	}
	wp_synth_exit(synth, first, at);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_ms(wp_analysed_cost(&result, "brief").path, 90);
	assert_ms(wp_analysed_cost(&result, "long").path, 210);
}

static void recursion_counts_once(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	uint32_t first = wp_synth_process(synth, 0, 0, "app");

	wp_synth_run(synth, first, 0, 0, 10 * MS, "main;walk@a.c:1;visit;walk@a.c:2;libc.so.6!malloc");
	wp_synth_exit(synth, first, 10 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	g_autoptr(WpPathBreakdown) breakdown = wp_path_breakdown_new(result.run, result.path, NULL);
	assert_ms(wp_analysed_cost(&result, "walk").wall, 10);
	assert_int_equal(breakdown->n_functions, 1);
	assert_string_equal(result.run->calls.functions[breakdown->functions[0].id].name, "walk");
}

static void a_function_is_one_with_its_file_and_without(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	uint32_t first = wp_synth_process(synth, 0, 0, "app");

	wp_synth_run(synth, first, 0, 0, 10 * MS, "main;solve@a.c:1");
	wp_synth_run(synth, first, 0, 10 * MS, 20 * MS, "main;solve{symbol}");
	wp_synth_exit(synth, first, 20 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	g_autoptr(WpPathBreakdown) breakdown = wp_path_breakdown_new(result.run, result.path, NULL);
	assert_int_equal(breakdown->n_functions, 1);
	assert_string_equal(result.run->calls.functions[breakdown->functions[0].id].file, "a.c");
}

static void ten_thousand_hand_offs_fold_into_one_step(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = two_threads();
	uint64_t at = 200 * MS;

	wp_synth_run(synth, 2, 1, 0, US, "work");
	wp_synth_block(synth, 2, US, WP_OFF_FUTEX, 0, JOIN);
	wp_synth_run(synth, 1, 0, 0, at, "main;load");
	for (uint32_t turn = 0, me = 1; turn < 10000; turn++, me = 3 - me) {
		wp_synth_wake(synth, at, me, 3 - me);
		wp_synth_block(synth, me, at, WP_OFF_FUTEX, 0, JOIN);
		wp_synth_run(synth, 3 - me, 0, at, at + 100 * US, "main;step");
		at += 100 * US;
	}
	wp_synth_wake(synth, at, 1, 2);
	wp_synth_block(synth, 1, at, WP_OFF_FUTEX, 0, JOIN);
	wp_synth_run(synth, 2, 0, at, at + 300 * MS, "work;save");
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_END, .time = at + 300 * MS, .thread = 2});

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	g_autoptr(GArray) chain = wp_chain_new(result.run, result.path, NULL, 10);
	assert_int_equal(chain->len, 3);
	assert_in_range(g_array_index(chain, struct wp_step, 1).handoffs, 9900, 10000);
	assert_ms(g_array_index(chain, struct wp_step, 0).end, 200);
}

static void filters_keep_the_weights_of_the_whole_run(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = two_threads();

	wp_synth_run(synth, 1, 0, 0, 40 * MS, "main;own");
	wp_synth_run(synth, 2, 1, 20 * MS, 30 * MS, "work;help");
	wp_synth_exit(synth, 2, 30 * MS);
	wp_synth_exit(synth, 1, 40 * MS);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	struct wp_filter range = {.from = 15 * MS + 500 * US, .to = 25 * MS};
	struct wp_filter serial = {.max_level = 1, .limit_level = true};
	g_autoptr(WpProfile) in_range = wp_profile_new(result.run, result.path, &range);
	g_autoptr(WpProfile) when_serial = wp_profile_new(result.run, result.path, &serial);
	assert_ms(in_range->threads[1].wall, 4.5 + 2.5);
	assert_ms(in_range->total[0].path, 9.5);
	assert_ms(when_serial->threads[1].wall, 30);
	assert_ms(when_serial->threads[2].wall, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(crosses_to_the_waker),
		cmocka_unit_test(weighs_by_wall_time_not_by_cycles),
		cmocka_unit_test(an_interrupt_has_no_waker),
		cmocka_unit_test(a_loopback_sender_is_a_waker),
		cmocka_unit_test(a_wake_up_may_come_before_the_sleep),
		cmocka_unit_test(a_retried_wait_is_one_wait),
		cmocka_unit_test(a_killed_thread_held_nobody_up),
		cmocka_unit_test(a_gap_is_unknown_and_hides_its_edges),
		cmocka_unit_test(short_stretches_are_charged_fairly),
		cmocka_unit_test(recursion_counts_once),
		cmocka_unit_test(a_function_is_one_with_its_file_and_without),
		cmocka_unit_test(ten_thousand_hand_offs_fold_into_one_step),
		cmocka_unit_test(filters_keep_the_weights_of_the_whole_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
