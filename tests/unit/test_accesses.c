/* Sampled accesses to memory: their levels, their import, and what they add up to. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/summary/accesses.h"
#include "collector/counters/accesses.h"
#include "tests/support/bytes.h"
#include "tests/support/imported.h"
#include "tests/support/study.h"

#define LOAD PERF_MEM_S(OP, LOAD)
#define HIT (LOAD | PERF_MEM_S(LVL, HIT))
#define NUMBER(level) ((uint64_t)(level) << 33)
#define REMOTE (UINT64_C(1) << 37)
#define HOPS(count) ((uint64_t)(count) << 43)
#define CONTENDED (HIT | PERF_MEM_S(LVL, L3) | PERF_MEM_S(SNOOP, HITM))

static void reads_levels_in_the_old_form_and_the_new(void **state G_GNUC_UNUSED)
{
	static const uint64_t cases[][2] = {
		{PERF_MEM_S(OP, NA), WP_MEMORY_NONE},
		{HIT | PERF_MEM_S(LVL, LFB), WP_MEMORY_L1},
		{HIT | PERF_MEM_S(LVL, L3) | PERF_MEM_S(SNOOP, HIT), WP_MEMORY_L3},
		{HIT | PERF_MEM_S(LVL, LOC_RAM), WP_MEMORY_RAM},
		{HIT | PERF_MEM_S(LVL, REM_RAM1), WP_MEMORY_REMOTE},
		{CONTENDED, WP_MEMORY_PEER},
		{PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, MISS), WP_MEMORY_UNKNOWN},
		{LOAD | NUMBER(2), WP_MEMORY_L2},
		{HIT | NUMBER(13), WP_MEMORY_RAM},
		{HIT | NUMBER(13) | REMOTE | HOPS(2), WP_MEMORY_REMOTE},
		{HIT | NUMBER(2) | REMOTE | HOPS(1), WP_MEMORY_L2},
		{HIT | NUMBER(11) | UINT64_C(2) << 38, WP_MEMORY_PEER},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(wp_memory_level_of(cases[i][0]), cases[i][1]);
}

static struct wp_run *load(struct wp_reader *reader)
{
	struct wp_run *run = wp_run_read(reader, NULL, NULL);

	assert_non_null(run);
	return run;
}

static void tells_false_sharing_from_true(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth =
		wp_synth_program_run(&(struct wp_synth_program){2, .setup_ns = MS, .solve_ns = 9 * MS});

	wp_synth_accesses(synth, 1, 2 * MS, 9, WP_MEMORY_PEER, 0x1000, "head");
	wp_synth_accesses(synth, 2, 2 * MS, 9, WP_MEMORY_PEER, 0x1038, "tail+0x8");
	wp_synth_accesses(synth, 1, 3 * MS, 5, WP_MEMORY_PEER, 0x1040, "total");
	wp_synth_accesses(synth, 2, 3 * MS, 5, WP_MEMORY_PEER, 0x1040, "total");
	wp_synth_accesses(synth, 2, 4 * MS, 4, WP_MEMORY_PEER, 0x7008, "");
	wp_synth_accesses(synth, 1, 5 * MS, 1, WP_MEMORY_RAM, 0x2000, "grid");
	wp_synth_accesses(synth, 2, 5 * MS, 1, WP_MEMORY_RAM, 0x3000, "grid+0x1000");
	wp_synth_accesses(synth, 2, 6 * MS, 7, WP_MEMORY_L2, 0, NULL);

	g_autoptr(WpRun) run = load(wp_synth_reader(synth));
	g_autoptr(WpMemory) memory = wp_memory_new(run, NULL);
	g_autoptr(WpMemory) late = wp_memory_new(run, &(struct wp_filter){.from = 5 * MS});
	g_autoptr(GString) spots = g_string_new(NULL);

	WP_EACH (spot, memory->spots)
		g_string_append_printf(spots, "%s:%s:%u; ", spot->name,
		                       wp_sharing_name(spot->sharing) ?: "-", spot->threads);
	assert_string_equal(
		spots->str, "head, tail:false:2; total:true:2; cache line 0x7000:unclear:1; grid:-:2; ");
	assert_int_equal(memory->sum.all_samples, 41);
	assert_int_equal(late->sum.all_samples, 9);
	assert_string_equal(run->calls.functions[memory->functions.at->function].name, "solve");
	assert_ptr_equal(memory->functions.at->spot, memory->spots.at);
}

static void keeps_to_a_filters_bounds_on_parallelism(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth =
		wp_synth_program_run(&(struct wp_synth_program){2, .setup_ns = 4 * MS, .solve_ns = 9 * MS});

	wp_synth_accesses(synth, 1, 2 * MS, 3, WP_MEMORY_L2, 0, NULL);
	wp_synth_accesses(synth, 1, 8 * MS, 5, WP_MEMORY_L2, 0, NULL);

	g_autoptr(WpRun) run = load(wp_synth_reader(synth));
	g_autoptr(WpMemory) serial =
		wp_memory_new(run, &(struct wp_filter){.max_level = 1, .limit_level = true});
	g_autoptr(WpMemory) parallel = wp_memory_new(run, &(struct wp_filter){.min_level = 2});

	assert_int_equal(serial->sum.all_samples, 3);
	assert_int_equal(parallel->sum.all_samples, 5);
}

static void put_record(GByteArray *file, uint32_t type, GByteArray *body)
{
	WP_PUT(file, struct perf_event_header,
	       {type, PERF_RECORD_MISC_USER, sizeof(struct perf_event_header) + body->len});
	g_byte_array_append(file, body->data, body->len);
	g_byte_array_unref(body);
}

static void imports_addresses_latencies_and_levels(void **state G_GNUC_UNUSED)
{
	enum {
		PIPE_HEADER_SIZE = 16,
		RECORD_ATTRIBUTES = 64
	};
	GByteArray *file = g_byte_array_append(g_byte_array_new(), (const guint8 *)"PERFILE2", 8);
	const struct perf_event_attr event = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(event),
		.sample_period = 1000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
	                   PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC,
	};

	WP_PUT(file, uint64_t, PIPE_HEADER_SIZE);
	put_record(file, RECORD_ATTRIBUTES, WP_PUT(g_byte_array_new(), struct perf_event_attr, event));
	for (uint64_t i = 0; i < 8; i++)
		put_record(file, PERF_RECORD_SAMPLE,
		           WP_PUT(g_byte_array_new(), uint64_t, 0x400000, (10 + i % 2) << 32 | 10,
		                  (i + 1) * MS, 0x5000 + 8 * (i % 2), 100 + i,
		                  i < 6 ? CONTENDED : HIT | PERF_MEM_S(LVL, LOC_RAM)));

	g_autoptr(GBytes) input = g_byte_array_free_to_bytes(file);
	g_autoptr(GBytes) recording = wp_import_bytes(input, NULL, NULL);
	g_autoptr(WpRun) run = load(wp_reader_open_memory(g_bytes_get_data(recording, NULL),
	                                                  g_bytes_get_size(recording), NULL));
	g_autoptr(WpMemory) memory = wp_memory_new(run, NULL);

	assert_int_equal(memory->sum.samples[WP_MEMORY_PEER], 6);
	assert_int_equal((uint64_t)memory->sum.weight[WP_MEMORY_RAM], 106 + 107);
	assert_int_equal(memory->spots.n, 1);
	assert_string_equal(memory->spots.at->name, "cache line 0x5000");
	assert_int_equal(memory->spots.at->sharing, WP_SHARING_FALSE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_levels_in_the_old_form_and_the_new),
		cmocka_unit_test(tells_false_sharing_from_true),
		cmocka_unit_test(keeps_to_a_filters_bounds_on_parallelism),
		cmocka_unit_test(imports_addresses_latencies_and_levels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
