/* Unwinds this program's own stacks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <execinfo.h>

#include "recording/reader.h"
#include "symbols/unwind/rule.h"
#include "tests/support/own_stack.h"

#define REAL __attribute__((noinline))
#define SCRAMBLES 5000
#define LARGE_FRAME_BYTES (128 << 10)

REAL static void recurse(struct wp_capture *capture, int depth)
{
	if (depth > 1)
		recurse(capture, depth - 1);
	else
		wp_capture_self(capture);
	__asm__ volatile("");
}

REAL static void with_large_frame(struct wp_capture *capture)
{
	char array[LARGE_FRAME_BYTES];

	wp_capture_self(capture);
	__asm__ volatile("" : : "r"(array) : "memory");
}

static unsigned count_frames(const char *names, const char *function)
{
	g_auto(GStrv) frames = g_strsplit(names, ";", -1);
	unsigned count = 0;

	for (char **frame = frames; *frame; frame++)
		count += !function || g_str_equal(*frame, function);
	return count;
}

static char *unwind_once(const struct wp_capture *capture, struct wp_stack_proof *proof)
{
	struct wp_own_stacks own = wp_own_stacks_new(NULL);
	uint32_t stack = wp_stacks_unwind(own.stacks, own.pid, capture, proof);
	g_autoptr(WpReadback) back = wp_own_stacks_close(&own);

	assert_null(back->error);
	return wp_stack_names(back->tables, stack);
}

static void a_deep_stack_is_complete_up_to_the_limit_and_cut_past_it(void **state G_GNUC_UNUSED)
{
	struct wp_stack_proof proof;
	struct wp_capture deep, too_deep;

	recurse(&deep, 200);
	recurse(&too_deep, 2 * WP_MAX_STACK_DEPTH);

	g_autofree char *whole = unwind_once(&deep, &proof);

	assert_true(g_str_has_prefix(whole, "_start;"));
	assert_int_equal(count_frames(whole, "recurse"), 200);
	assert_true(proof.complete && !proof.usable);

	g_autofree char *cut = unwind_once(&too_deep, &proof);

	assert_true(g_str_has_prefix(cut, "[cut];recurse;"));
	assert_in_range(count_frames(cut, NULL), WP_MAX_STACK_DEPTH / 2, WP_MAX_STACK_DEPTH);
	assert_false(proof.complete || proof.starved);
	g_free((void *)deep.stack);
	g_free((void *)too_deep.stack);
}

static void a_short_copy_is_cut_and_asks_for_more(void **state G_GNUC_UNUSED)
{
	struct wp_stack_proof proof;
	struct wp_capture capture;

	with_large_frame(&capture);

	g_autofree char *whole = unwind_once(&capture, &proof);

	assert_true(proof.complete && !proof.starved);
	capture.stack_size = proof.stack_needed;

	g_autofree char *same = unwind_once(&capture, &proof);

	assert_string_equal(same, whole);
	capture.stack_size = LARGE_FRAME_BYTES / 8;

	g_autofree char *cut = unwind_once(&capture, &proof);

	assert_string_equal(cut, "[cut];with_large_frame;wp_capture_self");
	assert_true(proof.starved && !proof.complete && !proof.usable);
	assert_true(proof.stack_needed > LARGE_FRAME_BYTES);
	g_free((void *)capture.stack);
}

/* Everything outside the proof is replaced by noise; then each slot in turn. */
static void a_proof_names_all_that_matters_and_nothing_else(void **state G_GNUC_UNUSED)
{
	struct wp_own_stacks own = wp_own_stacks_new(NULL);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct wp_stack_proof proof;
	struct wp_capture capture;

	recurse(&capture, 5);

	g_autofree uint8_t *bytes = (uint8_t *)capture.stack;
	uint32_t stack = wp_stacks_unwind(own.stacks, own.pid, &capture, &proof);

	assert_true(proof.usable && proof.n_slots > 5);
	for (size_t i = 0; i < capture.stack_size; i++)
		bytes[i] = g_rand_int(random);
	for (uint32_t i = 0; i < proof.n_slots; i++)
		memcpy(bytes + proof.slots[i].offset, &proof.slots[i].value, sizeof(uint64_t));
	for (unsigned i = 0; i < WP_REGISTER_COUNT; i++)
		if (!(proof.registers & 1U << i))
			capture.registers[i] = (uint64_t)g_rand_int(random) << 4;
	assert_int_equal(wp_stacks_unwind(own.stacks, own.pid, &capture, NULL), stack);
	for (uint32_t i = 0; i < proof.n_slots; i++) {
		bytes[proof.slots[i].offset + 4] ^= 0x55;
		assert_int_not_equal(wp_stacks_unwind(own.stacks, own.pid, &capture, NULL), stack);
		bytes[proof.slots[i].offset + 4] ^= 0x55;
	}
	wp_readback_free(wp_own_stacks_close(&own));
}

/* Fills `words` with the real stack's slots, in any order, and with pointers into itself. Most
 * slots also get their own place back. The last, which leads to the entry, is left out. */
static void scramble(uint64_t *words, uint64_t sp, const struct wp_stack_proof *real, GRand *random)
{
	int n_words = (int)(real->stack_needed / sizeof *words), n_slots = (int)real->n_slots - 1;

	for (int i = 0; i < n_words; i++)
		words[i] = g_rand_int_range(random, 0, 8)
		               ? real->slots[g_rand_int_range(random, 0, n_slots)].value
		               : sp + sizeof *words * g_rand_int_range(random, 0, n_words);
	for (int i = 0; i < n_slots; i++)
		if (g_rand_int_range(random, 0, 8))
			words[real->slots[i].offset / sizeof *words] = real->slots[i].value;
}

/* Any code but the entry itself, which needs no stack to be complete. */
static uint64_t random_pc(const struct wp_own_stacks *own, struct wp_capture capture, GRand *random)
{
	struct wp_stack_proof proof;

	capture.stack_size = 0;
	do {
		capture.pc = (uintptr_t)recurse + g_rand_int_range(random, 0, 1 << 16);
		wp_stacks_unwind(own->stacks, own->pid, &capture, &proof);
	} while (proof.complete);
	return capture.pc;
}

static void a_scrambled_stack_is_always_cut(void **state G_GNUC_UNUSED)
{
	struct wp_own_stacks own = wp_own_stacks_new(NULL);
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	struct wp_stack_proof real, proof;
	struct wp_capture capture;
	unsigned n_cut = 0, deepest = 0;

	recurse(&capture, 5);
	wp_stacks_unwind(own.stacks, own.pid, &capture, &real);
	assert_true(real.usable);
	capture.stack_size = real.stack_needed;

	g_autofree uint64_t *words = (uint64_t *)capture.stack;
	uint64_t pc = capture.pc, sp = capture.registers[wp_abi_of(WP_OWN_MACHINE)->sp];

	for (unsigned round = 0; round < SCRAMBLES; round++) {
		scramble(words, sp, &real, random);
		capture.pc = round % 2 ? pc : random_pc(&own, capture, random);
		wp_stacks_unwind(own.stacks, own.pid, &capture, &proof);
		n_cut += !proof.complete;
		deepest = MAX(deepest, proof.n_slots);
	}

	g_autoptr(WpReadback) back = wp_own_stacks_close(&own);

	assert_int_equal(n_cut, SCRAMBLES);
	assert_true(deepest >= real.n_slots);
	assert_null(back->error);
	assert_int_equal(back->status->damaged_chunks, 0);
}

static void a_chain_is_complete_only_if_it_reaches_the_entry(void **state G_GNUC_UNUSED)
{
	struct wp_own_stacks own = wp_own_stacks_new(NULL);
	void *addresses[64];
	int count = backtrace(addresses, G_N_ELEMENTS(addresses));
	uint32_t whole = wp_stacks_from_chain(own.stacks, own.pid, (uint64_t *)addresses, count);
	uint32_t cut = wp_stacks_from_chain(own.stacks, own.pid, (uint64_t *)addresses, count - 1);
	g_autoptr(WpReadback) back = wp_own_stacks_close(&own);
	g_autofree char *whole_names = wp_stack_names(back->tables, whole);
	g_autofree char *cut_names = wp_stack_names(back->tables, cut);

	assert_int_equal(count_frames(whole_names, __func__), 1);
	assert_true(g_str_has_prefix(whole_names, "_start;") && g_str_has_prefix(cut_names, "[cut];"));
	assert_string_equal(strchr(whole_names, ';'), strchr(cut_names, ';'));
}

static void a_child_inherits_its_mappings_until_it_execs(void **state G_GNUC_UNUSED)
{
	struct wp_own_stacks own = wp_own_stacks_new(NULL);
	uint32_t child = own.pid + 1;
	struct wp_capture capture;

	wp_capture_self(&capture);

	uint32_t stack = wp_stacks_unwind(own.stacks, own.pid, &capture, NULL);

	wp_stacks_fork(own.stacks, own.pid, child);
	wp_stacks_exit(own.stacks, own.pid);
	assert_int_equal(wp_stacks_unwind(own.stacks, child, &capture, NULL), stack);
	wp_stacks_exec(own.stacks, child);
	stack = wp_stacks_unwind(own.stacks, child, &capture, NULL);

	g_autoptr(WpReadback) back = wp_own_stacks_close(&own);
	g_autofree char *names = wp_stack_names(back->tables, stack);

	assert_string_equal(names, "[cut]");
	g_free((void *)capture.stack);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_deep_stack_is_complete_up_to_the_limit_and_cut_past_it),
		cmocka_unit_test(a_short_copy_is_cut_and_asks_for_more),
		cmocka_unit_test(a_proof_names_all_that_matters_and_nothing_else),
		cmocka_unit_test(a_scrambled_stack_is_always_cut),
		cmocka_unit_test(a_chain_is_complete_only_if_it_reaches_the_entry),
		cmocka_unit_test(a_child_inherits_its_mappings_until_it_execs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
