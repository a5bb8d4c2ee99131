/* The waits that a view lights for an imbalance. Those of a lock are in test_lock_use.c. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/explore/highlight.h"
#include "tests/support/synth.h"

#define BODY "work;body@app.c:9"
#define BARRIER ";libc.so.6!pthread_barrier_wait"

enum {
	LATE = 1,
	EARLY
};

/* Times are milliseconds:
 *
 *     LATE    0 body             30 other              60 asleep in body  61
 *     EARLY   0 body  10 asleep  30 other   40 asleep  60 work            61 */
static struct wp_run *make_run(void)
{
	g_autoptr(WpSynth) synth = wp_synth_new(2);
	wp_synth_process(synth, 0, 0, "app");
	wp_synth_thread(synth, 0, LATE, "early");
	uint32_t barrier = wp_synth_object(synth, WP_OBJECT_FUTEX, LATE, "barrier");
	for (uint64_t start = 0; start < 60 * MS; start += 30 * MS) {
		const char *stack = start ? "work;other" : BODY;
		wp_synth_run(synth, LATE, 0, start, start + 30 * MS, stack);
		wp_synth_run(synth, EARLY, 1, start, start + 10 * MS, stack);
		wp_synth_block(synth, EARLY, start + 10 * MS, WP_OFF_FUTEX, barrier, "work" BARRIER);
		wp_synth_wake(synth, start + 30 * MS, LATE, EARLY);
	}
	wp_synth_run(synth, EARLY, 1, 60 * MS, 61 * MS, "work");
	wp_synth_block(synth, LATE, 60 * MS, WP_OFF_FUTEX, barrier, BODY BARRIER);
	wp_synth_wake(synth, 61 * MS, EARLY, LATE);
	wp_synth_exit(synth, EARLY, 61 * MS);
	wp_synth_run(synth, LATE, 0, 61 * MS, 62 * MS, "work");
	wp_synth_exit(synth, LATE, 62 * MS);
	return wp_run_read(wp_synth_reader(synth), NULL, NULL);
}

static void test_a_region_lights_the_waits_in_and_after_it(G_GNUC_UNUSED void **state)
{
	g_autoptr(WpRun) run = make_run();
	g_autoptr(WpPath) path = wp_path_new(run);
	const struct wp_thread *late = &run->threads[LATE];
	struct wp_finding finding = {.kind = WP_FINDING_IMBALANCE,
	                             .node = late->spans[wp_thread_span_at(late, 15 * MS)].stack};
	g_auto(WpHighlight) highlight =
		wp_highlight_finding(&(struct wp_highlight_scope){run, path, NULL, 10}, &finding);
	assert_int_equal(highlight.count, 2);
	assert_int_equal(highlight.longest.at->thread, EARLY);
	assert_int_equal(highlight.longest.at->start, 10 * MS);
	assert_int_equal(highlight.longest.at->end, 30 * MS);
	assert_int_equal(highlight.longest.at[1].thread, LATE);
	assert_string_equal(run->calls.functions[highlight.function].name, "body");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_region_lights_the_waits_in_and_after_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
