/* `make_study FOLDER MOST [COMMAND]` writes a scaling study of a synthetic program: two runs at
 * each power of two up to MOST threads. It loses time to each of serial code, a sleep, imbalance
 * and a lock, and most of all to false sharing of `counters` in solve(). */
#include <stdio.h>
#include <stdlib.h>

#include "recording/study_folder.h"
#include "tests/support/study.h"

#define COUNTERS 0x601040

static void write_run(const char *folder, uint32_t threads, uint32_t run, const char *command)
{
	uint64_t work_ns = (4000 + 40 * run) * MS + (threads - 1) * 100 * MS;
	g_autoptr(WpSynth) synth = wp_synth_program_run(&(struct wp_synth_program){
		.threads = threads,
		.command = command,
		.setup_ns = 40 * MS,
		.sleep_ns = 10 * MS,
		.solve_ns = work_ns / threads,
		.late_ns = 15 * MS,
		.locked_ns = 20 * MS / threads,
		.solve = "solve@app.c:20{atomic}",
	});
	g_autofree char *path = wp_study_path(folder, threads, run, WP_STUDY_RECORDING);

	for (uint32_t thread = 1; threads > 1 && thread <= 2; thread++)
		wp_synth_accesses(synth, thread, 60 * MS, 5, WP_MEMORY_PEER, COUNTERS + 8 * (thread - 1),
		                  thread == 1 ? "counters" : "counters+0x8");
	for (enum wp_memory_level level = WP_MEMORY_UNKNOWN; level < WP_MEMORY_LEVEL_COUNT; level++)
		if (level != WP_MEMORY_PEER)
			wp_synth_accesses(synth, 1, 61 * MS, 1, level, 2 * (uint64_t)COUNTERS,
			                  level == WP_MEMORY_RAM ? "grid+0x40" : NULL);
	wp_synth_save(synth, path);
}

int main(int argc, char **argv)
{
	if (argc < 3 || g_mkdir_with_parents(argv[1], 0777) != 0) {
		fputs("usage: make_study FOLDER MOST [COMMAND]\n", stderr);
		return 2;
	}
	for (uint32_t threads = 1; threads <= strtoul(argv[2], NULL, 10); threads *= 2)
		for (uint32_t run = 1; run <= 2; run++)
			write_run(argv[1], threads, run, argv[3]);
	return 0;
}
