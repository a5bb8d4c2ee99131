/* Writes a synthetic recording: see tests/support/generator.h, and --help. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/generator.h"

#define SHAPES "barriers, locks, handoffs, build or openmp"

static int fail(const char *message)
{
	fprintf(stderr, "generate: %s\n", message);
	return 1;
}

static int write_file(const char *path, const struct wp_generator_options *options)
{
	g_autoptr(GError) error = NULL;
	int fd =
		g_str_equal(path, "-") ? STDOUT_FILENO : open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	if (fd < 0)
		return fail(g_strerror(errno));
	g_autoptr(WpWriter) writer = wp_writer_new(fd);
	wp_generate(writer, options);
	return wp_writer_finish(writer, &error) ? 0 : fail(error->message);
}

int main(int argc, char **argv)
{
	g_autofree char *path = NULL;
	gint64 events = 10000;
	int cpus = 4, threads = 4, phase_us = 0, seed = 1;
	gboolean hostile = FALSE;
	const GOptionEntry entries[] = {
		{"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Default: wallprof.data", "FILE"},
		{"events", 0, 0, G_OPTION_ARG_INT64, &events, "Roughly how many; default 10000", "N"},
		{"cpus", 0, 0, G_OPTION_ARG_INT, &cpus, "Default 4", "N"},
		{"threads", 0, 0, G_OPTION_ARG_INT, &threads, "Or a build's compilers; default 4", "N"},
		{"phase-us", 0, 0, G_OPTION_ARG_INT, &phase_us, "Usual length of a piece of work", "N"},
		{"seed", 0, 0, G_OPTION_ARG_INT, &seed, "Default 1", "N"},
		{"hostile", 0, 0, G_OPTION_ARG_NONE, &hostile, "Use names that need escaping", NULL},
		{0},
	};
	g_autoptr(GOptionContext) context = g_option_context_new("SHAPE");
	g_autoptr(GError) error = NULL;

	g_option_context_set_summary(context, "SHAPE is " SHAPES ".");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		return fail(error->message);
	if (events < 0 || cpus < 1 || cpus > WP_MAX_CPUS || threads < 1 || phase_us < 0)
		return fail("a number is out of range");
	for (enum wp_shape shape = 0; argc == 2 && shape < WP_SHAPE_COUNT; shape++) {
		struct wp_generator_options options = {
			shape, events, cpus, threads, phase_us * UINT64_C(1000), seed, hostile};

		if (g_str_equal(argv[1], wp_shape_names[shape]))
			return write_file(path ? path : "wallprof.data", &options);
	}
	return fail("name one shape: " SHAPES);
}
