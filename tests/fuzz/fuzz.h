/* The fuzz target: the reader, and the analysis behind it.
 *
 * Random changes to a recording rarely get past its checksums, and never make a plausible schedule.
 * So an input's first byte chooses one of these readings of it:
 *
 *   'W'    a recording as it is, which starts with "WALLPROF";
 *   'C'    the unpacked contents of chunks, each after a chunk's marker, to be packed properly;
 *   'P'    a perf.data, which starts with "PERFILE2", to be imported;
 *   'p'    a script of the records of a perf.data, to be imported: see foreign.c;
 *   't'    likewise for a trace.dat;
 *   other  a script of events over a fixed set of threads, stacks and objects: see script.c.
 */
#pragma once

#include "analysis/model/run.h"

#define WP_FUZZ_CHUNKS 'C'
#define WP_FUZZ_PERF 'P'
#define WP_FUZZ_PERF_SCRIPT 'p'
#define WP_FUZZ_TRACE_SCRIPT 't'

/* Aborts if the recording makes anything break a promise of its header file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The recording that an input stands for. */
GBytes *wp_fuzz_recording(const uint8_t *data, size_t size);
GBytes *wp_fuzz_script(const uint8_t *data, size_t size);
/* Empty if the import fails. */
GBytes *wp_fuzz_import(const uint8_t *data, size_t size);

/* The input that stands for `recording` by its unpacked chunks. */
GBytes *wp_fuzz_unpack(GBytes *recording);
/* Inputs (GBytes) of each kind to start from. */
GPtrArray *wp_fuzz_seeds(void);
GBytes *wp_fuzz_random_script(GRand *rand);
/* `kind` is WP_FUZZ_PERF_SCRIPT or WP_FUZZ_TRACE_SCRIPT. */
GBytes *wp_fuzz_random_import(GRand *rand, uint8_t kind);

void wp_fuzz_check_reader(GBytes *recording);
/* `choices` picks the filters and changes to try. */
void wp_fuzz_check_analysis(GBytes *recording, const struct wp_run *run, GRand *choices);
