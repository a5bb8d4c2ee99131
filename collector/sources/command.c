#include "collector/sources/command.h"

#include <string.h>
#include <sys/stat.h>

#include "collector/builds/watch.h"
#include "collector/os/job.h"
#include "symbols/elf/proc.h"

#define CUT "..."
#define MAX_ENVIRONMENT_SIZE (WP_PIPELINE_MAX_DATA / 2)

static uint32_t find_rank(const struct wp_command_text *text, uint32_t tid)
{
	size_t size = 0;
	g_autofree char *whole = text->environment_cut ? wp_proc_read(tid, "environ", &size) : NULL;

	if (size)
		return wp_job_rank(whole, size);
	return text->environment ? wp_job_rank(text->environment, text->environment_size) : 0;
}

static const char *join_arguments(char *out, const char *arguments, size_t size)
{
	if (!arguments || !size || !*arguments)
		return NULL;
	for (size_t i = 0; i < size; i++)
		out[i] = (char)(arguments[i] ?: WP_ARGUMENT_SEPARATOR);
	if (arguments[size - 1] || size == WP_MAX_ARGUMENTS_SIZE)
		memcpy(out + size, CUT, sizeof(CUT));
	else
		out[size - 1] = '\0';
	return out;
}

/* How much of the environment goes with the exec: whole entries, or nothing. */
static size_t kept_environment(const struct wp_command_text *text)
{
	if (!text->environment || !wp_build_needs_environment(text->path))
		return 0;
	const char *end =
		memrchr(text->environment, 0, MIN(text->environment_size, MAX_ENVIRONMENT_SIZE));
	return end ? end + 1 - text->environment : 0;
}

static const char *join_environment(char *out, const struct wp_command_text *text)
{
	size_t size = kept_environment(text);

	if (!text->environment || !wp_build_needs_environment(text->path))
		return NULL;
	for (size_t i = 0; i < size; i++)
		out[i] = (char)(text->environment[i] ?: WP_ARGUMENT_SEPARATOR);
	out[size ? size - 1 : 0] = '\0';
	return out;
}

static size_t size_of_exec(const struct wp_command_text *text)
{
	return sizeof(struct wp_raw_exec) + strlen(text->path) + 1 + strlen(text->directory ?: "") + 1 +
	       MIN(text->arguments_size, WP_MAX_ARGUMENTS_SIZE) + sizeof(CUT) + kept_environment(text) +
	       1;
}

/* The strings are stored behind it. */
static struct wp_raw_exec *fill_exec(struct wp_raw_exec *exec, const struct wp_command_text *text,
                                     uint32_t tid)
{
	const char *directory = text->directory ?: "";
	size_t path_size = strlen(text->path) + 1, directory_size = strlen(directory) + 1;
	size_t arguments_size = MIN(text->arguments_size, WP_MAX_ARGUMENTS_SIZE);
	char *room = (char *)(exec + 1);

	*exec = (struct wp_raw_exec){
		.path = memcpy(room, text->path, path_size),
		.directory = memcpy(room + path_size, directory, directory_size),
		.arguments =
			join_arguments(room + path_size + directory_size, text->arguments, arguments_size),
		.environment = join_environment(
			room + path_size + directory_size + arguments_size + sizeof(CUT), text),
		.uid = text->uid,
		.rank = find_rank(text, tid),
		.tid = tid,
	};
	return exec;
}

struct wp_raw_event *wp_command_add(struct wp_pipeline *pipeline,
                                    const struct wp_command_text *text, uint32_t tid)
{
	void *memory;
	struct wp_raw_event *event = wp_pipeline_add(pipeline, size_of_exec(text), &memory);

	event->type = WP_EV_EXEC;
	event->data = fill_exec(memory, text, tid);
	return event;
}

typedef void *text_user(void *context, const struct wp_command_text *text, uint32_t pid);

static void *with_running(uint32_t pid, bool no_arguments, text_user *use, void *context)
{
	struct wp_command_text text = {0};
	g_autofree char *path = wp_proc_link(pid, "exe");
	g_autofree char *directory = no_arguments ? NULL : wp_proc_link(pid, "cwd");
	g_autofree char *arguments =
		no_arguments ? NULL : wp_proc_read(pid, "cmdline", &text.arguments_size);
	g_autofree char *environment = wp_proc_read(pid, "environ", &text.environment_size);
	g_autofree char *folder = g_strdup_printf("/proc/%u", pid);
	struct stat status;

	if (stat(folder, &status) == 0) {
		text.environment = environment;
		text.uid = status.st_uid;
	}
	text.path = path ?: "";
	text.directory = directory;
	text.arguments = arguments;
	return use(context, &text, pid);
}

static void *add(void *pipeline, const struct wp_command_text *text, uint32_t pid)
{
	return wp_command_add(pipeline, text, pid);
}

struct wp_raw_event *wp_command_add_running(struct wp_pipeline *pipeline, uint32_t pid,
                                            bool no_arguments)
{
	return with_running(pid, no_arguments, add, pipeline);
}

static void *allocate(G_GNUC_UNUSED void *context, const struct wp_command_text *text, uint32_t pid)
{
	return fill_exec(g_malloc(size_of_exec(text)), text, pid);
}

struct wp_raw_exec *wp_command_read_running(uint32_t pid, bool no_arguments)
{
	return with_running(pid, no_arguments, allocate, NULL);
}
