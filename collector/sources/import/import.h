/* Makes a recording of what perf or trace-cmd wrote.
 *
 * The file is read more than once. The first reading is a scan (scan.h): which threads there are,
 * what the file lacks, and how far out of order it is. Some files need it twice. The last reading
 * feeds the same tracker and pipeline as the perf backend does, so memory does not grow with the
 * file.
 */
#pragma once

#include "collector/pipeline/statistics.h"
#include "collector/sources/import/options.h"
#include "recording/writer.h"

struct wp_import_result {
	struct wp_collector_statistics statistics;
	uint64_t samples_in_file;
	/* Where a whole machine was taken for want of a choice: its busiest processes. The caller
	 * frees it. Otherwise NULL. */
	char *busiest;
};

/* `fd` is a regular file, which is read from its start. The caller then finishes the writer. It
 * forks for a trace.dat, and the child only reads that. */
bool wp_import(int fd, const struct wp_import_options *options, struct wp_writer *writer,
               struct wp_import_result *result, GError **error);
