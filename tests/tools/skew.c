/* skew FILE OFFSET_SECONDS DRIFT >COPY: copies a recording as if its host's clock had been ahead by
 * that offset at the start, and had run faster by that fraction. */
#include <stdio.h>
#include <unistd.h>

#include "analysis/cluster/combine.h"
#include "analysis/model/run.h"

#define SECOND 1e9

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (argc != 4) {
		fputs("usage: skew FILE OFFSET_SECONDS DRIFT >COPY\n", stderr);
		return 2;
	}
	g_autoptr(WpRun) run = wp_run_load(argv[1], NULL, &error);
	g_assert_no_error(error);
	g_autoptr(GMappedFile) file = g_mapped_file_new(argv[1], FALSE, NULL);
	g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
	g_autoptr(GArray) clock = wp_clock_map_new();
	g_autoptr(WpWriter) writer = wp_writer_new(STDOUT_FILENO);
	uint64_t start = run->origin + (int64_t)(g_ascii_strtod(argv[2], NULL) * SECOND);

	wp_clock_map_add(clock, run->origin, start);
	wp_clock_map_add(clock, run->origin + (uint64_t)SECOND,
	                 start + (uint64_t)((1 + g_ascii_strtod(argv[3], NULL)) * SECOND));
	if (wp_combine(&(struct wp_ingredient){bytes, clock}, 1, writer, &error))
		wp_writer_finish(writer, &error);
	g_assert_no_error(error);
	return 0;
}
