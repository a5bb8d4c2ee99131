/* wallprof merge */
#include <errno.h>
#include <unistd.h>

#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/replacement.h"
#include "collector/launch/destination.h"
#include "views/json/cluster.h"
#include "views/text/cluster.h"

static void add_file(struct wp_mpi_job *job, const char *path)
{
	g_autoptr(GError) error = NULL;
	/* GLib's message would name the file again. */
	if (access(path, R_OK) != 0)
		g_set_error_literal(&error, G_FILE_ERROR, g_file_error_from_errno(errno),
		                    g_strerror(errno));
	g_autoptr(GMappedFile) file = error ? NULL : g_mapped_file_new(path, FALSE, &error);
	g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;

	if (bytes)
		wp_mpi_job_add(job, path, bytes);
	else
		wp_mpi_job_add_failure(job, path, error);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* An earlier merge into the same directory is not one of the job's recordings. */
static void add_directory(struct wp_mpi_job *job, GDir *directory, const char *path,
                          const char *output)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; (name = g_dir_read_name(directory));)
		if (g_str_has_suffix(name, ".data"))
			g_ptr_array_add(files, g_build_filename(path, name, NULL));
	g_ptr_array_sort(files, compare_names);
	for (guint i = 0; i < files->len; i++)
		if (!wp_is_same_file(files->pdata[i], output))
			add_file(job, files->pdata[i]);
}

static bool write_job(const struct wp_mpi_job *job, const char *output, GError **error)
{
	g_autoptr(WpDestination) file = wp_destination_open(output, error);

	if (!file)
		return false;
	g_autoptr(WpWriter) writer = wp_writer_new(wp_destination_fd(file));
	wp_on_interrupt(wp_destination_abandon, file);
	bool written = wp_mpi_job_write(job, writer, error) && wp_writer_finish(writer, error);
	wp_on_interrupt(NULL, NULL);
	return written && wp_destination_commit(file, error);
}

static int merge(char **inputs, const char *output, int alignment, uint32_t size, bool as_json)
{
	g_autoptr(WpMpiJob) job = wp_mpi_job_new();
	g_autoptr(GError) error = NULL;
	FILE *report = g_str_equal(output, "-") ? stderr : stdout;

	job->size = size;
	wp_progress("Reading the recordings");
	for (; *inputs; inputs++) {
		g_autoptr(GDir) directory = g_dir_open(*inputs, 0, NULL);

		if (wp_is_same_file(*inputs, output))
			return wp_cli_usage_error("%s is also the output; name another with -o", *inputs);
		if (directory)
			add_directory(job, directory, *inputs, output);
		else
			add_file(job, *inputs);
	}
	wp_progress("Merging");
	if (!wp_mpi_job_align(job, alignment, &error) || !write_job(job, output, &error)) {
		for (guint i = 0; i < job->notes->len; i++)
			wp_cli_warning("%s", (const char *)job->notes->pdata[i]);
		return wp_cli_fail(error);
	}
	wp_progress_end();
	if (as_json) {
		struct wp_json json = wp_json_begin(report);

		wp_mpi_job_put_json(&json, job);
		wp_json_end(&json);
	} else {
		struct wp_term term = wp_term_for(report);

		wp_mpi_job_print(&term, job);
	}
	return WP_EXIT_OK;
}

static int run_merge(int argc, char **argv)
{
	const char *output = WP_DEFAULT_RECORDING;
	int alignment = WP_ALIGN_AUTO;
	bool json = false;
	uint32_t size = 0;
	const struct wp_option options[] = {
		{"output", 'o', "FILE",
	     "Write to FILE (default: " WP_DEFAULT_RECORDING "; - is standard output)",
	     .text = &output},
		{"align", 0, "HOW",
	     "How to align the clocks: auto (default), pmpi, time-of-day, job or none",
	     .choice = &alignment, .choices = wp_alignment_names},
		{"ranks", 0, "N", "The job had N ranks, if its launcher did not say so", .count = &size,
	     .least = 1, .most = G_MAXINT32},
		{"json", 0, NULL, "Print JSON", .flag = &json},
		{0},
	};
	const struct wp_cli_usage usage = {
		.operands = "DIRECTORY|FILE...",
		.description =
			"Aligns the clocks of an MPI job's recordings, one from each host, and merges "
			"them into one. A directory stands for its *.data files. What cannot be "
			"read is reported and left out. An earlier recording is kept as FILE.old.",
		.examples = "wallprof merge job/\n"
					"wallprof merge -o job.data node1.data node2.data",
		.options = options,
	};

	wp_cli_parse(&usage, &argc, &argv);
	if (argc < 2)
		return wp_cli_usage_error(
			"name the job's directory, or its recordings: wallprof merge job/");
	if (wp_destination_is_directory(output))
		return wp_cli_usage_error("%s is a directory; give -o the name of a file", output);
	return merge(argv + 1, output, alignment, size, json);
}

WP_CLI_COMMAND(.name = "merge", .summary = "Merge the recordings of an MPI job's hosts",
               .order = 120, .run = run_merge);
