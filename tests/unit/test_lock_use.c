/* What ran under a lock, who met there, and the stretches that a view lights for it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/explore/highlight.h"
#include "analysis/summary/lock_use.h"
#include "tests/support/synth.h"

#define TAKE ";libc.so.6!pthread_mutex_lock"

enum {
	A = 1,
	B,
	C
};

/* Times are milliseconds:
 *
 *     A   0 prepare  10 insert, holding  30 report                            90
 *     B   0 prepare  10 asleep           30 erase, holding  70 report         90
 *     C   0 prepare     20 asleep                           70 insert         90 */
static struct wp_run *make_run(void)
{
	g_autoptr(WpSynth) synth = wp_synth_new(3);
	wp_synth_process(synth, 0, 0, "app");
	wp_synth_thread(synth, 0, A, "b");
	wp_synth_thread(synth, 0, A, "c");
	uint32_t lock = wp_synth_object(synth, WP_OBJECT_FUTEX, A, "table_lock");
	wp_synth_run(synth, A, 0, 0, 10 * MS, "main;prepare");
	wp_synth_run(synth, A, 0, 10 * MS, 30 * MS, "main;insert");
	wp_synth_run(synth, B, 1, 0, 10 * MS, "work;prepare");
	wp_synth_block(synth, B, 10 * MS, WP_OFF_FUTEX, lock, "work" TAKE);
	wp_synth_run(synth, C, 2, 0, 20 * MS, "work;prepare");
	wp_synth_block(synth, C, 20 * MS, WP_OFF_FUTEX, lock, "work" TAKE);
	wp_synth_wake(synth, 30 * MS, A, B);
	wp_synth_run(synth, A, 0, 30 * MS, 90 * MS, "main;report");
	wp_synth_run(synth, B, 1, 30 * MS, 70 * MS, "work;erase");
	wp_synth_wake(synth, 70 * MS, B, C);
	wp_synth_run(synth, B, 1, 70 * MS, 90 * MS, "work;report");
	wp_synth_run(synth, C, 2, 70 * MS, 90 * MS, "work;insert");
	for (uint32_t thread = C; thread >= A; thread--)
		wp_synth_exit(synth, thread, 90 * MS);
	return wp_run_read(wp_synth_reader(synth), NULL, NULL);
}

static void assert_holder(const struct wp_run *run, const struct wp_lock_holder *holder,
                          const char *name, uint64_t ns)
{
	assert_string_equal(run->calls.functions[holder->function].name, name);
	assert_in_range(holder->ns, ns - MS, ns + MS); /* a sampling period */
}

static void test_each_hold_counts_once_however_many_wait(G_GNUC_UNUSED void **state)
{
	g_autoptr(WpRun) run = make_run();
	g_autoptr(WpPath) path = wp_path_new(run);
	g_autoptr(WpLocks) locks = wp_locks_new(run, path, NULL);
	g_autoptr(WpLockUses) uses = wp_lock_uses_new(run, NULL, locks, 5);
	assert_int_equal(uses->n, 1);
	const struct wp_lock_use *use = uses->at;
	assert_int_equal(use->held_ns, 60 * MS);
	assert_holder(run, &use->holders.at[0], "erase", 40 * MS);
	assert_holder(run, &use->holders.at[1], "insert", 20 * MS);
	const struct wp_lock_pair pairs[] = {{C, B, 50 * MS, 1}, {B, A, 20 * MS, 1}};
	assert_int_equal(use->pairs.n, 2);
	assert_memory_equal(use->pairs.at, pairs, sizeof(pairs));

	g_autoptr(WpLockUses) early =
		wp_lock_uses_new(run, &(struct wp_filter){.to = 50 * MS}, locks, 1);
	assert_int_equal(early->at->held_ns, 20 * MS);
}

static void test_a_highlight_keeps_the_longest_and_counts_the_rest(G_GNUC_UNUSED void **state)
{
	g_autoptr(WpRun) run = make_run();
	struct wp_filter filter = {.to = 60 * MS};
	g_auto(WpHighlight) highlight = {0};
	wp_highlight_locks(&(struct wp_highlight_scope){run, NULL, &filter, 1}, (uint32_t[]){1}, 1,
	                   &highlight);
	assert_int_equal(highlight.count, 2);
	assert_int_equal(highlight.longest.n, 1);
	assert_int_equal(highlight.longest.at->thread, C);
	assert_int_equal(highlight.longest.at->start, 20 * MS);
	assert_int_equal(highlight.longest.at->end, 60 * MS);
}

static void test_a_lock_finding_lights_the_waits_and_names_the_holder(G_GNUC_UNUSED void **state)
{
	g_autoptr(WpRun) run = make_run();
	g_autoptr(WpPath) path = wp_path_new(run);
	uint32_t wait = run->threads[C].spans[wp_thread_span_at(&run->threads[C], 50 * MS)].stack;
	struct wp_finding finding = {.kind = WP_FINDING_LOCK, .node = run->calls.nodes[wait].owner};
	g_auto(WpHighlight) highlight =
		wp_highlight_finding(&(struct wp_highlight_scope){run, path, NULL, 10}, &finding);
	assert_int_equal(highlight.count, 2);
	assert_int_equal(highlight.longest.at[1].thread, B);
	assert_int_equal(highlight.longest.at[1].end - highlight.longest.at[1].start, 20 * MS);
	assert_string_equal(run->calls.functions[highlight.function].name, "erase");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_hold_counts_once_however_many_wait),
		cmocka_unit_test(test_a_lock_finding_lights_the_waits_and_names_the_holder),
		cmocka_unit_test(test_a_highlight_keeps_the_longest_and_counts_the_rest),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
