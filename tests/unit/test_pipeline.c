/* The collector's middle, fed with raw events by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collector/os/machine.h"
#include "collector/pipeline/pipeline.h"
#include "tests/support/memory_writer.h"
#include "tests/support/readback.h"

#define COMMAND 100
#define FINISHED_AT 1000000000

struct rig {
	struct wp_memory_writer memory;
	struct wp_stacks *stacks;
	struct wp_translator *translator;
	struct wp_pipeline *pipeline;
	struct wp_collector_statistics statistics;
};

static struct wp_raw_event *add(struct rig *rig, uint64_t time, uint8_t type, uint32_t task)
{
	struct wp_raw_event *event = wp_pipeline_add(rig->pipeline, 0, NULL);

	*event = (struct wp_raw_event){.time = time, .type = type, .task = task};
	return event;
}

/* The key is the tid. A `creator` of 0 makes it a thread that was found. */
static void add_task(struct rig *rig, uint64_t time, uint32_t creator, uint32_t pid, uint32_t tid)
{
	void *data;
	struct wp_raw_event *event = wp_pipeline_add(rig->pipeline, sizeof(struct wp_raw_task), &data);

	*(struct wp_raw_task *)data =
		(struct wp_raw_task){.pid = pid, .tid = tid, .is_command = pid == COMMAND};
	*event = (struct wp_raw_event){.time = time,
	                               .type = creator ? WP_EV_FORK : WP_RAW_FOUND,
	                               .task = tid,
	                               .other = creator,
	                               .data = data};
}

/* The run starts at time 2, with thread 1 alone. */
static struct rig begin(void)
{
	struct rig rig = {.memory = wp_memory_writer_new()};

	rig.stacks = wp_stacks_new(rig.memory.writer, &(struct wp_stacks_options){.offline = true});
	rig.translator = wp_translator_new(rig.memory.writer, rig.stacks, NULL);
	rig.pipeline = wp_pipeline_new(rig.translator);
	add_task(&rig, 1, 0, COMMAND, COMMAND);
	add(&rig, 2, WP_EV_START, 0);
	return rig;
}

static struct wp_readback *finish(struct rig *rig)
{
	wp_pipeline_finish(rig->pipeline);
	wp_translator_finish(rig->translator, FINISHED_AT, 0, &rig->statistics);
	wp_stacks_finish(rig->stacks);
	wp_translator_free(rig->translator);
	wp_stacks_free(rig->stacks);
	return wp_readback_new(wp_memory_writer_close(&rig->memory, true));
}

/* `expected` follows the first state and the start. */
static void assert_events(const struct wp_readback *recording, const struct wp_event *expected,
                          size_t count)
{
	assert_int_equal(recording->n_events, 2 + count);
	for (size_t i = 0; i < count; i++) {
		const struct wp_event *event = &recording->events[2 + i];

		assert_int_equal(event->type, expected[i].type);
		assert_int_equal(event->time, expected[i].time);
		assert_int_equal(event->thread, expected[i].thread);
		assert_int_equal(event->other, expected[i].other);
	}
}

/* Each turn adds events from its horizon on, some of them beyond the next horizons, in more blocks
 * than one. An event carries its own time and its place in the order of adding. */
static void merges_by_time_and_keeps_ties_in_order(G_GNUC_UNUSED void **state)
{
	enum {
		TURNS = 40,
		TURN_NS = 5000,
		PLACE_BITS = 24
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct rig rig = begin();
	uint64_t count = 0;

	for (uint64_t horizon = TURN_NS; horizon <= (uint64_t)TURNS * TURN_NS; horizon += TURN_NS) {
		wp_pipeline_advance(rig.pipeline, horizon);
		for (int left = g_rand_int_range(random, 0, 20000); left; left--) {
			uint64_t time = horizon + g_rand_int_range(random, 0, 3 * TURN_NS);

			add(&rig, time, WP_EV_SAMPLE, COMMAND)->value = time << PLACE_BITS | count++;
		}
	}

	g_autoptr(WpReadback) recording = finish(&rig);
	assert_int_equal(recording->n_events, count + 3);
	assert_int_equal(rig.statistics.samples, count);
	for (const struct wp_event *event = recording->events + 2; count--; event++) {
		assert_int_equal(event->time, event->value >> PLACE_BITS);
		assert_true(event->value > event[-1].value);
	}
}

static void an_exec_moves_a_thread_to_the_leaders_tid(G_GNUC_UNUSED void **state)
{
	static const struct wp_raw_exec exec = {.path = "/bin/next", .tid = COMMAND};
	static const struct wp_event expected[] = {
		{.time = 10, .type = WP_EV_FORK, .thread = 2, .other = 1},
		{.time = 20, .type = WP_EV_SWITCH_OUT, .thread = 1},
		{.time = 20, .type = WP_EV_EXEC, .thread = 2},
		{.time = 30, .type = WP_EV_SWITCH_OUT, .thread = 2},
		{.time = 30, .type = WP_EV_END, .thread = 2},
	};
	struct rig rig = begin();

	add_task(&rig, 10, COMMAND, COMMAND, 101);

	struct wp_raw_event *event = add(&rig, 20, WP_EV_EXEC, COMMAND);
	event->other = 101;
	event->data = &exec;
	add(&rig, 30, WP_EV_SWITCH_OUT, COMMAND)->detail = WP_OFF_DEAD;
	add(&rig, 40, WP_EV_MARK, 0);

	g_autoptr(WpReadback) recording = finish(&rig);
	assert_events(recording, expected, G_N_ELEMENTS(expected));
	assert_int_equal(rig.statistics.wall_ns, 28);
}

static void lost_deaths_and_births_are_made_up_for(G_GNUC_UNUSED void **state)
{
	static const struct wp_event expected[] = {
		{.time = 10, .type = WP_EV_FORK, .thread = 2, .other = 1},
		{.time = 20, .type = WP_EV_SWITCH_OUT, .thread = 2},
		{.time = 20, .type = WP_EV_FORK, .thread = 3, .other = 1},
		{.time = 40, .type = WP_EV_STATE, .thread = 1},
		{.time = 41, .type = WP_EV_STATE, .thread = 4},
		{.time = 42, .type = WP_EV_SWITCH_OUT, .thread = 3},
		{.time = FINISHED_AT, .type = WP_EV_END},
	};
	struct rig rig = begin();

	add_task(&rig, 10, COMMAND, 200, 200);
	add_task(&rig, 20, COMMAND, 200, 200);
	add(&rig, 30, WP_EV_SWITCH_IN, 300);
	add_task(&rig, 40, 0, COMMAND, COMMAND);
	add_task(&rig, 41, 0, COMMAND, 300);
	add(&rig, 42, WP_RAW_SNAPSHOT, 0)->value = 39;

	g_autoptr(WpReadback) recording = finish(&rig);
	assert_events(recording, expected, G_N_ELEMENTS(expected));
	assert_int_equal(rig.statistics.processes, 3);
}

static void the_run_ends_with_a_command_that_was_reaped_early(G_GNUC_UNUSED void **state)
{
	static const struct wp_event expected[] = {
		{.time = 10, .type = WP_EV_EXIT, .thread = 1},
		{.time = FINISHED_AT, .type = WP_EV_END, .thread = 1},
	};
	struct rig rig = begin();

	add(&rig, 10, WP_EV_EXIT, COMMAND);

	g_autoptr(WpReadback) recording = finish(&rig);
	assert_events(recording, expected, G_N_ELEMENTS(expected));
}

static void a_known_stack_holds_while_its_slots_and_its_code_do(G_GNUC_UNUSED void **state)
{
	g_autofree struct wp_known_set *sets = g_new0(struct wp_known_set, WP_KNOWN_SETS);
	struct wp_known *known = wp_known_new(sets);
	uint64_t words[] = {1, 0x5000, 2, 0x7000};
	struct wp_raw_stack stack = {
		.space = 1, .user = {.pc = 0x1000, .stack = words, .stack_size = sizeof(words)}};
	struct wp_stack_proof proof = {
		.usable = true, .n_slots = 2, .slots = {{24, 0x7000}, {8, 0x5000}}};
	uint64_t now = wp_kernel_time();

	wp_known_learn(known, COMMAND, &stack, &proof, 42);
	words[2] = 3;
	assert_int_equal(wp_known_recall(known, &stack), 42);
	words[3]++;
	assert_int_equal(wp_known_recall(known, &stack), 0);
	words[3]--;
	stack.space++;
	assert_int_equal(wp_known_recall(known, &stack), 0);
	stack.space--;

	wp_known_withdraw(known, &(struct wp_mapping){.pid = COMMAND, .start = 0x6000, .size = 0x100},
	                  now);
	wp_known_withdraw(known, &(struct wp_mapping){.pid = 200, .start = 0x5000, .size = 0x100}, now);
	assert_int_equal(wp_known_recall(known, &stack), 42);
	assert_false(wp_known_is_stale(known, 42, now));
	wp_known_withdraw(known, &(struct wp_mapping){.pid = COMMAND, .start = 0x5000, .size = 0x100},
	                  now);
	assert_int_equal(wp_known_recall(known, &stack), 0);
	assert_true(wp_known_is_stale(known, 42, now));
	assert_false(wp_known_is_stale(known, 42, UINT64_MAX));
	wp_known_free(known);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merges_by_time_and_keeps_ties_in_order),
		cmocka_unit_test(an_exec_moves_a_thread_to_the_leaders_tid),
		cmocka_unit_test(lost_deaths_and_births_are_made_up_for),
		cmocka_unit_test(the_run_ends_with_a_command_that_was_reaped_early),
		cmocka_unit_test(a_known_stack_holds_while_its_slots_and_its_code_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
