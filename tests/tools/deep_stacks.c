/* Writes a recording in which every sample has a deep stack of its own, as in a recursive search.
 *
 *     deep_stacks SAMPLES FILE
 */
#include <stdio.h>

#include "tests/support/synth.h"

enum {
	DEPTH = 60,
	FUNCTIONS = 512
};

int main(int argc, char **argv)
{
	guint64 samples;
	if (argc != 3 || !g_ascii_string_to_unsigned(argv[1], 10, 1, UINT32_MAX, &samples, NULL)) {
		fputs("usage: deep_stacks SAMPLES FILE\n", stderr);
		return 2;
	}
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GString) stack = g_string_new(NULL);
	uint32_t thread = wp_synth_process(synth, 0, 0, "search");
	for (uint64_t i = 0; i < samples; i++) {
		g_string_assign(stack, "main");
		for (int depth = 0; depth < DEPTH; depth++)
			g_string_append_printf(stack, ";visit_%d", g_rand_int_range(random, 0, FUNCTIONS));
		wp_synth_run(synth, thread, 0, i * MS, (i + 1) * MS, stack->str);
	}
	wp_synth_exit(synth, thread, samples * MS);
	wp_synth_save(synth, argv[2]);
	return 0;
}
