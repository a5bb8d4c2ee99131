/* In the static wallprof, this takes the place of collector/sources/import/trace_file.c. */
#include "mk/static/trace_pipe.h"

#include <limits.h>
#include <stdio.h>
#include <sys/wait.h>

/* With `output`, which gets a pipe, it reads the file. Without, it tries the file. */
static bool start(int fd, int *output, GPid *pid, GError **error)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *home = g_path_get_dirname(program ?: "/");
	g_autofree char *folder = g_canonicalize_filename("../libexec/wallprof", home);
	g_autofree char *loader = g_build_filename(folder, "ld.so", NULL);
	g_autofree char *reader = g_build_filename(folder, "read-trace", NULL);
	const char *words[] = {
		loader, "--library-path", folder, reader, output ? NULL : WP_TRACE_PIPE_TRY, NULL};

	/* The user's LD_PRELOAD and LD_LIBRARY_PATH are for the machine's own glibc. */
	if (g_spawn_async_with_pipes_and_fds(NULL, words, (const char *[]){NULL},
	                                     G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, fd, -1, -1, NULL,
	                                     NULL, 0, pid, NULL, output, NULL, NULL))
		return true;
	return wp_origin_reject(error, "reading it takes %s.\nKeep the archive's folders together",
	                        loader);
}

static bool finish(GPid pid, GError **error)
{
	int status;

	return (waitpid(pid, &status, 0) == pid && status == 0) || wp_trace_file_unreadable(error);
}

bool wp_trace_file_try(int fd, GError **error)
{
	GPid pid;

	return start(fd, NULL, &pid, error) && finish(pid, error);
}

bool wp_trace_file_read(int fd, struct wp_origin *origin, wp_fact_visitor *visit, void *context,
                        GError **error)
{
	struct wp_trace_message message;
	char text[PATH_MAX];
	int output;
	GPid pid;

	if (!start(fd, &output, &pid, error))
		return false;

	FILE *stream = fdopen(output, "r");

	while (fread(&message, sizeof(message), 1, stream) == 1 && message.text_size <= sizeof(text) &&
	       fread(text, 1, message.text_size, stream) == message.text_size) {
		struct wp_raw_exec exec = {.path = text};

		message.fact.exec = message.text_size ? &exec : NULL;
		if (message.fact.kind != WP_FACT_NONE) {
			visit(context, &message.fact);
		} else {
			origin->cpus = message.cpus;
			origin->foreign_clock = message.text_size ? g_intern_string(text) : NULL;
		}
	}
	(void)fclose(stream);
	origin->whole_machine = true;
	return finish(pid, error);
}
