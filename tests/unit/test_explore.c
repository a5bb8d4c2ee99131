/* Outlines and timeline summaries, against plain sums over generated runs. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/explore/activity.h"
#include "analysis/explore/moment.h"
#include "analysis/explore/outline.h"
#include "tests/support/generator.h"
#include "tests/support/near.h"
#include "tests/support/synth.h"

enum {
	COLUMNS = 37
};

static struct wp_run *generated_run(enum wp_shape shape, uint64_t events)
{
	g_autoptr(GBytes) bytes = wp_generate_bytes(
		&(struct wp_generator_options){.shape = shape, .events = events, .cpus = 4, .threads = 6});
	size_t size;
	const void *data = g_bytes_get_data(bytes, &size);
	return wp_run_read(wp_reader_open_memory(data, size, NULL), NULL, NULL);
}

/* Random stacks over four functions, so that most are recursive. */
static struct wp_run *recursive_run(void)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint32_t thread = wp_synth_process(synth, 0, 0, "app");
	for (uint64_t i = 0; i < 500; i++) {
		g_autoptr(GString) stack = g_string_new("main");
		for (int depth = g_rand_int_range(random, 0, 9); depth--;)
			g_string_append_printf(stack, ";%c@a.c:%d", 'a' + g_rand_int_range(random, 0, 4),
			                       depth);
		wp_synth_run(synth, thread, 0, i * MS, (i + 1) * MS, stack->str);
	}
	return wp_run_read(wp_synth_reader(synth), NULL, NULL);
}

static double children_wall(const struct wp_outline *outline, struct wp_row *row, bool callers)
{
	const GPtrArray *children = wp_outline_children(outline, row);
	double sum = 0;
	for (unsigned i = 0; i < children->len; i++) {
		const struct wp_row *child = children->pdata[i];
		sum += child->is_caller == callers ? child->total.wall : 0;
	}
	return sum;
}

static void recursion_counts_once(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpRun) run = recursive_run();
	g_autoptr(WpPath) path = wp_path_new(run);
	g_autoptr(WpProfile) profile = wp_profile_new(run, path, NULL);
	g_autoptr(WpTree) tree = wp_tree_of_profile(&run->calls, NULL, profile);
	g_autoptr(WpOutline) callers = wp_outline_new(tree, WP_OUTLINE_CALLERS, (struct wp_order){0});
	const GPtrArray *rows = wp_outline_children(callers, callers->root);
	assert_int_equal(rows->len, 5);
	for (unsigned i = 0; i < rows->len; i++) {
		struct wp_row *row = rows->pdata[i];
		bool outermost = g_str_equal(row->function->name, "main");
		assert_near(row->total.wall,
		            profile->functions[row->function - run->calls.functions].total.wall, 1);
		assert_near(children_wall(callers, row, true), outermost ? 0 : row->total.wall, 1);
		assert_near(children_wall(callers, row, false), row->total.wall - row->self.wall, 1);
	}

	g_autoptr(WpOutline) up = wp_outline_new(tree, WP_OUTLINE_BOTTOM_UP, (struct wp_order){0});
	assert_near(children_wall(up, up->root, false), run->wall, 1);
	for (struct wp_row *row = wp_outline_children(up, up->root)->pdata[0]; row->has_children;
	     row = wp_outline_children(up, row)->pdata[0])
		assert_near(children_wall(up, row, true), row->total.wall, 1);
}

/* The time of one thread in one state within a column; on one CPU, unless that is negative. */
static uint64_t plain_sum(const struct wp_thread *thread, const struct wp_window *window,
                          int column, enum wp_state state, int cpu)
{
	uint64_t from = wp_window_edge(window, column), to = wp_window_edge(window, column + 1),
			 sum = 0;
	for (uint32_t i = wp_thread_span_at(thread, from);
	     i < thread->n_spans && thread->spans[i].start < to; i++) {
		const struct wp_span *span = &thread->spans[i];
		uint64_t start = MAX((uint64_t)span->start, from), end = MIN(wp_span_end(span), to);
		if (span->state == state && start < end && (cpu < 0 || span->cpu == (uint32_t)cpu))
			sum += end - start;
	}
	return sum;
}

static void check_window(const struct wp_activity *activity, struct wp_window window, double slack)
{
	const struct wp_run *run = activity->run;
	struct wp_state_times slices[COLUMNS];
	for (uint32_t id = 1; id < run->n_threads; id++) {
		wp_activity_of_thread(activity, id, &window, slices);
		for (int column = 0; column < COLUMNS; column++)
			for (int kind = 0; kind < WP_STATE_COUNT; kind++)
				assert_int_equal(slices[column].ns[kind],
				                 plain_sum(&run->threads[id], &window, column, kind, -1));
	}
	g_autofree struct wp_load *loads = wp_activity_of_cpus(activity, &window);
	for (uint32_t i = 0; i < activity->n_cpus * COLUMNS; i++) {
		uint64_t sum = 0;
		for (uint32_t id = 1; id < run->n_threads; id++)
			sum += plain_sum(&run->threads[id], &window, (int)(i % COLUMNS), WP_RUNNING,
			                 (int)activity->cpus[i / COLUMNS]);
		assert_near(loads[i].running_ns, sum, slack);
	}
}

static void columns_are_right_at_every_zoom(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpRun) run = generated_run(WP_SHAPE_HANDOFFS, 400000);
	g_autoptr(WpActivity) activity = wp_activity_new(run);
	check_window(activity, (struct wp_window){0, run->wall, COLUMNS},
	             0.005 * (double)run->wall / COLUMNS);
	for (uint64_t width = run->wall / 10; width > 0; width /= 30)
		check_window(activity, (struct wp_window){run->wall / 3, run->wall / 3 + width, COLUMNS},
		             0);
}

static void a_jump_lands_on_the_waker_while_it_lives(void **state G_GNUC_UNUSED)
{
	for (int shape = 0; shape < WP_SHAPE_COUNT; shape++) {
		g_autoptr(WpRun) run = generated_run(shape, 5000);
		unsigned jumps = 0;
		for (uint32_t id = 1; id < run->n_threads; id++)
			for (struct wp_moment at = {id, 0}; (at = wp_moment_of_wait(run, at, true)).thread;) {
				const struct wp_span *last = wp_moment_stretch(run, at).last;
				struct wp_moment waker = wp_moment_of_waker(run, at);
				assert_int_equal(waker.thread, last->waker);
				assert_true(!waker.thread ||
				            (wp_moment_span(run, waker) && waker.time < wp_span_end(last)));
				jumps += waker.thread != 0;
			}
		assert_true(jumps > 0 || shape == WP_SHAPE_OPENMP);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once),
		cmocka_unit_test(columns_are_right_at_every_zoom),
		cmocka_unit_test(a_jump_lands_on_the_waker_while_it_lives),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
