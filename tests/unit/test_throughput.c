/* What lets the collector keep up: lent stacks, unwinding ahead, ring sizes and the throttle. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "collector/pipeline/loans.h"
#include "collector/sources/bpf/ring_sizes.h"
#include "collector/sources/bpf/throttle.h"
#include "recording/stack_tree.h"
#include "tests/support/own_stack.h"

#define MS UINT64_C(1000000)
#define GIB (UINT64_C(1) << 30)

/* A pipeline whose one thread is this one, with key 1. */
struct rig {
	struct wp_own_stacks own;
	struct wp_translator *translator;
	struct wp_pipeline *pipeline;
};

static struct rig begin(unsigned cpus)
{
	struct rig rig = {.own = wp_own_stacks_new(NULL)};
	void *task;

	rig.translator = wp_translator_new(rig.own.memory.writer, rig.own.stacks, NULL);
	rig.pipeline = wp_pipeline_new(rig.translator);
	wp_pipeline_expect(rig.pipeline, cpus, 1000);

	struct wp_raw_event *found = wp_pipeline_add(rig.pipeline, sizeof(struct wp_raw_task), &task);
	*(struct wp_raw_task *)task = (struct wp_raw_task){.pid = rig.own.pid, .tid = rig.own.pid};
	*found = (struct wp_raw_event){.type = WP_RAW_FOUND, .task = 1, .data = task};
	wp_pipeline_add(rig.pipeline, 0, NULL)->type = WP_EV_START;
	return rig;
}

static struct wp_raw_stack *add_sample(struct rig *rig, uint64_t time,
                                       const struct wp_capture *capture)
{
	void *stack;
	struct wp_raw_event *event =
		wp_pipeline_add(rig->pipeline, sizeof(struct wp_raw_stack), &stack);

	*(struct wp_raw_stack *)stack = (struct wp_raw_stack){.user = *capture};
	*event = (struct wp_raw_event){.type = WP_EV_SAMPLE, .time = time, .task = 1, .stack = stack};
	return stack;
}

/* The samples' stacks as text, in order. */
static GPtrArray *finish(struct rig *rig)
{
	struct wp_collector_statistics statistics;
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	wp_pipeline_finish(rig->pipeline);
	wp_translator_finish(rig->translator, 0, 0, &statistics);
	wp_translator_free(rig->translator);

	g_autoptr(WpReadback) recording = wp_own_stacks_close(&rig->own);
	for (size_t i = 0; i < recording->n_events; i++)
		if (recording->events[i].type == WP_EV_SAMPLE)
			g_ptr_array_add(names, wp_stack_names(recording->tables, recording->events[i].stack));
	return names;
}

static __attribute__((noinline)) void descend(unsigned depth, struct wp_capture *capture)
{
	if (depth)
		descend(depth - 1, capture);
	else
		wp_capture_self(capture);
	__asm__ volatile("" ::: "memory"); /* no tail call */
}

/* The process loses its mappings in the middle of the second batch. */
static GPtrArray *unwind_on(unsigned cpus, const struct wp_capture *captures, size_t count)
{
	struct rig rig = begin(cpus);

	for (uint64_t time = 1; time <= 2 * WP_WALKER_BATCH - 100; time++) {
		add_sample(&rig, time, &captures[time * time % 7919 % count]);
		if (time == WP_WALKER_BATCH + 100)
			*wp_pipeline_add(rig.pipeline, 0, NULL) =
				(struct wp_raw_event){.type = WP_RAW_UNMAPPED, .time = time, .value = rig.own.pid};
	}
	return finish(&rig);
}

static void several_threads_unwind_as_one_does(void **state G_GNUC_UNUSED)
{
	struct wp_capture captures[20];

	for (unsigned i = 0; i < G_N_ELEMENTS(captures); i++)
		descend(i * 5, &captures[i]);

	g_autoptr(GPtrArray) serial = unwind_on(1, captures, G_N_ELEMENTS(captures));
	g_autoptr(GPtrArray) parallel = unwind_on(64, captures, G_N_ELEMENTS(captures));

	assert_int_equal(parallel->len, serial->len);
	for (guint i = 0; i < serial->len; i++) {
		assert_string_equal(parallel->pdata[i], serial->pdata[i]);
		assert_int_equal(strstr(parallel->pdata[i], ";main;") != NULL, i < WP_WALKER_BATCH + 100);
	}
	for (unsigned i = 0; i < G_N_ELEMENTS(captures); i++)
		g_free((void *)captures[i].stack);
}

static void a_loan_keeps_its_ring_until_it_is_passed_or_recalled(void **state G_GNUC_UNUSED)
{
	struct rig rig = begin(1);
	struct wp_loans loans = {0};
	struct wp_capture capture;

	descend(3, &capture);
	wp_loans_add(&loans, rig.pipeline, &add_sample(&rig, 10, &capture)->user, 10, 100);
	wp_loans_add(&loans, rig.pipeline, &add_sample(&rig, 30, &capture)->user, 30, 200);
	assert_int_equal(wp_loans_settle(&loans, rig.pipeline, 300, 200), 100);

	wp_pipeline_advance(rig.pipeline, 20);
	while (wp_pipeline_passed(rig.pipeline) < 20)
		g_usleep(100);
	assert_int_equal(wp_loans_settle(&loans, rig.pipeline, 300, 200), 200);
	assert_int_equal(loans.copied_bytes, 0);

	assert_int_equal(wp_loans_settle(&loans, rig.pipeline, 401, 200), 401);
	assert_int_equal(loans.copied_bytes, capture.stack_size);
	memset((void *)capture.stack, 0, capture.stack_size);

	g_autoptr(GPtrArray) names = finish(&rig);
	assert_non_null(strstr(names->pdata[0], ";main;"));
	assert_string_equal(names->pdata[1], names->pdata[0]);
	wp_loans_clear(&loans);
	g_free((void *)capture.stack);
}

static void equal_stacks_have_one_id(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	struct wp_stack_tree tree;

	wp_stack_tree_init(&tree);
	for (uint32_t i = 0, stack = 0; i < 100000; i++) {
		struct wp_stack node = {g_rand_int_range(random, 0, 8) ? stack : 0,
		                        g_rand_int_range(random, 0, 4)};
		void *key = GUINT_TO_POINTER(node.parent * 4 + node.frame);

		stack = wp_stack_tree_find(&tree, node);
		assert_int_equal(stack, GPOINTER_TO_UINT(g_hash_table_lookup(ids, key)));
		if (!stack) {
			stack = tree.nodes.n;
			wp_stack_tree_add(&tree, node);
			g_hash_table_insert(ids, key, GUINT_TO_POINTER(stack));
		}
	}
	wp_stack_tree_clear(&tree);
}

static void rings_hold_many_stacks_within_their_total(void **state G_GNUC_UNUSED)
{
	struct wp_bpf_settings settings;

	for (unsigned cpus = 1; cpus <= 1024; cpus *= 2)
		for (unsigned hz = 999; hz <= WP_MAX_FREQUENCY_HZ; hz *= 20) {
			wp_ring_sizes(&(struct wp_collector_options){.frequency_hz = hz}, cpus, 512 * GIB,
			              &settings);
			assert_true(cpus * (settings.data_size + WP_BPF_DATA_SLACK +
			                    settings.slots * sizeof(struct wp_bpf_record)) <=
			            GIB);
			assert_true(cpus > 256 || settings.data_size >= 10 * WP_BPF_MAX_STACK);
		}
	wp_ring_sizes(&(struct wp_collector_options){0}, 8, 8 * GIB, &settings);
	assert_true(settings.data_size >= 40 * WP_BPF_MAX_STACK);
	wp_ring_sizes(&(struct wp_collector_options){0}, 64, 2 * GIB, &settings);
	assert_int_equal(settings.data_size, 512 << 10);
	wp_ring_sizes(&(struct wp_collector_options){.buffer_kib = 100}, 256, 2 * GIB, &settings);
	assert_int_equal(settings.data_size, 64 << 10);
}

static void the_rate_falls_while_behind_and_then_recovers(void **state G_GNUC_UNUSED)
{
	const size_t long_backlog = WP_THROTTLE_BACKLOG + 1000;
	struct wp_throttle throttle = {0};

	assert_int_equal(wp_throttle_update(&throttle, 1000 * MS, WP_THROTTLE_BACKLOG, 0), 1);
	assert_int_equal(wp_throttle_update(&throttle, 1100 * MS, long_backlog, 0), 2);
	assert_int_equal(wp_throttle_update(&throttle, 1110 * MS, long_backlog + 1, 5), 2);
	assert_int_equal(wp_throttle_update(&throttle, 1200 * MS, long_backlog - 1, 0), 2);
	assert_int_equal(wp_throttle_update(&throttle, 1300 * MS, 0, 5), 4);
	assert_int_equal(wp_throttle_update(&throttle, 3200 * MS, 0, 0), 4);
	assert_int_equal(wp_throttle_update(&throttle, 3300 * MS, 0, 0), 2);
	assert_int_equal(wp_throttle_update(&throttle, 5300 * MS, 0, 0), 1);
	assert_int_equal(wp_throttle_update(&throttle, 9000 * MS, 0, 0), 1);
	assert_int_equal(throttle.lowered_ns, 4200 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(several_threads_unwind_as_one_does),
		cmocka_unit_test(a_loan_keeps_its_ring_until_it_is_passed_or_recalled),
		cmocka_unit_test(equal_stacks_have_one_id),
		cmocka_unit_test(rings_hold_many_stacks_within_their_total),
		cmocka_unit_test(the_rate_falls_while_behind_and_then_recovers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
