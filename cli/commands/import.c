/* `wallprof import`: makes a recording of what perf or trace-cmd wrote. */
#include "collector/sources/import/import.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/summary.h"
#include "collector/launch/destination.h"
#include "collector/os/system.h"
#include "views/format/term.h"

/* The input is read twice, so a pipe goes to a temporary file first. */
static int copy_of(int pipe_fd, GError **error)
{
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("wallprof-import-XXXXXX", &path, error);
	char block[1 << 16];
	ssize_t size;

	if (fd < 0)
		return -1;
	unlink(path);
	while ((size = read(pipe_fd, block, sizeof block)) > 0 && wp_write_all(fd, block, size))
		continue;
	if (size != 0) {
		wp_fail_errno(error, "cannot copy it to %s (set TMPDIR to a folder with room)",
		              g_get_tmp_dir());
		wp_close_fd(&fd);
	}
	return fd;
}

static int open_input(const char *path, const char *output, GError **error)
{
	int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status, target;

	if (fd < 0 || fstat(fd, &status) != 0) {
		wp_fail(error, "%s", g_strerror(errno));
	} else if (S_ISDIR(status.st_mode)) {
		wp_fail(error, "it is a directory. What 'perf record --threads' writes is not "
		               "supported; record without that flag");
	} else if (isatty(fd)) {
		wp_fail(error, "it is a terminal; name a file, or pipe 'perf record -o -' into it");
	} else if (!S_ISREG(status.st_mode)) {
		WP_AUTO_FD int stream = fd;
		return copy_of(stream, error);
	} else if (stat(output, &target) == 0 && target.st_dev == status.st_dev &&
	           target.st_ino == status.st_ino) {
		wp_fail(error, "it is the output too; give -o another name");
	} else {
		return fd;
	}
	wp_close_fd(&fd);
	return -1;
}

static bool import(const char *input, const char *output, const struct wp_import_options *options,
                   struct wp_destination **destination, struct wp_import_result *result,
                   GError **error)
{
	wp_progress_reading("Importing", input);
	WP_AUTO_FD int fd = open_input(input, output, error);
	g_autoptr(WpWriter) writer = NULL;

	if (fd >= 0) {
		wp_progress("Importing");
		*destination = wp_destination_open(output, error);
		if (!*destination)
			return false;
		wp_on_interrupt(wp_destination_abandon, *destination);
		writer = wp_writer_new(wp_destination_fd(*destination));
	}
	if (fd < 0 || !wp_import(fd, options, writer, result, error)) {
		g_prefix_error(error, "cannot import %s: ", g_str_equal(input, "-") ? "the input" : input);
		return false;
	}
	return wp_writer_finish(writer, error) && wp_destination_commit(*destination, error);
}

static void print_result(const struct wp_import_result *result, const char *path)
{
	if (result->busiest)
		wp_cli_warning("the file covers a whole machine, and all of it was taken. Choose with "
		               "--process; the busiest are %s",
		               result->busiest);
	if (result->samples_in_file > result->statistics.samples)
		fprintf(stderr, "wallprof: left out %s samples of idle CPUs and other processes\n",
		        wp_count(result->samples_in_file - result->statistics.samples).text);
	if (path)
		wp_cli_print_summary(path);
}

static int run(int argc, char **argv)
{
	const char *output = WP_DEFAULT_RECORDING;
	g_auto(GStrv) processes = NULL;
	bool all = false, quiet = false;
	const struct wp_option entries[] = {
		{"output", 'o', "FILE",
	     "Write to FILE (default: " WP_DEFAULT_RECORDING "; - is standard output)",
	     .text = &output},
		{"process", 'p', "PID|NAME", "Take only this process and its descendants (repeatable)",
	     .list = &processes},
		{"all", 'a', NULL, "Take every process, even if perf ran a command", .flag = &all},
		{"quiet", 'q', NULL, "Print no summary", .flag = &quiet},
		{0}};
	const struct wp_cli_usage usage = {
		.operands = "FILE",
		.description = "Makes a recording of perf's perf.data or trace-cmd's trace.dat; - is "
					   "standard input. Names come from the binaries on this machine. It says what "
					   "the file lacks, and which flags would give more. An earlier recording is "
					   "kept as FILE.old.",
		.examples = "wallprof import perf.data\n"
					"wallprof import trace.dat --process solver -o solver.data",
		.options = entries};
	wp_cli_parse(&usage, &argc, &argv);
	if (argc != 2)
		return wp_cli_usage_error("name one file to import: wallprof import perf.data");
	if (all && processes)
		return wp_cli_usage_error("--all and --process both say what to take; choose one");

	const struct wp_import_options options = {(const char *const *)processes, all};
	g_autoptr(WpDestination) destination = NULL;
	g_autoptr(GError) error = NULL;
	struct wp_import_result result = {0};
	bool done = import(argv[1], output, &options, &destination, &result, &error);
	wp_on_interrupt(NULL, NULL);
	wp_progress_end();
	if (done && !quiet)
		print_result(&result, wp_destination_path(destination));
	g_free(result.busiest);
	return done ? WP_EXIT_OK : wp_cli_fail(error);
}

WP_CLI_COMMAND(.name = "import", .summary = "Convert a file of perf or trace-cmd", .order = 115,
               .run = run);
