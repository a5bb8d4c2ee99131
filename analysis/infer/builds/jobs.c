/* Finds the build tools in a run by their names, and their jobs.
 *
 *     make   -fork-fork-|...waits...|     cargo   -spawn-|....waits....|
 *     job         [-----cc------]         thread        [-fork|..waits..]   <- the job
 *     job              [-----cc-----]     rustc               [--------]
 *
 * make and ninja fork each job themselves. cargo starts a thread for each, which runs the compiler
 * and waits for it; there the thread is the job.
 *
 * The guess is wrong for another program with such a name. It misses a tool under another name,
 * which dependencies/job_slots.c then treats like any launcher. */
#include <string.h>

#include "analysis/infer/builds/passes.h"

static enum wp_build_tool tool_of(const struct wp_run *run, const struct wp_thread *thread)
{
	static const struct {
		const char *name;
		enum wp_build_tool tool;
	} tools[] = {{"make", WP_TOOL_MAKE},         {"gmake", WP_TOOL_MAKE}, {"ninja", WP_TOOL_NINJA},
	             {"ninja-build", WP_TOOL_NINJA}, {"samu", WP_TOOL_NINJA}, {"cargo", WP_TOOL_CARGO}};

	if (!thread->n_execs)
		return WP_TOOL_NONE;
	const char *path =
		run->tables->strings[run->tables->commands[thread->execs[thread->n_execs - 1].id].path];
	for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
		if (g_str_equal(basename(path), tools[i].name))
			return tools[i].tool;
	return WP_TOOL_NONE;
}

static char **arguments_of(const struct wp_run *run, const struct wp_thread *thread)
{
	const struct wp_command *command =
		&run->tables->commands[thread->execs[thread->n_execs - 1].id];

	return g_strsplit(run->tables->strings[command->arguments],
	                  (const char[]){WP_ARGUMENT_SEPARATOR, 0}, -1);
}

static bool limits_load(char **words)
{
	for (char **word = words; *word; word++)
		if (g_str_has_prefix(*word, "-l") || g_str_has_prefix(*word, "--load-average") ||
		    g_str_has_prefix(*word, "--max-load"))
			return true;
	return false;
}

/* What the last -j or --jobs says, or 0. */
static uint32_t asked_slots(char **words)
{
	uint64_t slots = 0;

	for (char **word = words; *word; word++) {
		const char *number = g_str_has_prefix(*word, "-j")       ? *word + strlen("-j")
		                     : g_str_has_prefix(*word, "--jobs") ? *word + strlen("--jobs")
		                                                         : NULL;

		if (!number)
			continue;
		number = *number ? number + (*number == '=') : word[1] ?: "";
		/* cargo counts a negative number down from the CPUs. */
		bool negative = number[0] == '-' && g_ascii_isdigit(number[1]);
		slots = negative ? 0 : g_ascii_strtoull(number, NULL, 10) ?: WP_UNLIMITED_SLOTS;
	}
	return MIN(slots, WP_UNLIMITED_SLOTS);
}

static const struct wp_sync_point *last_reap(const struct wp_thread *thread)
{
	for (uint32_t i = thread->n_syncs; i-- > 0;)
		if (thread->syncs[i].kind == WP_SYNC_REAP)
			return &thread->syncs[i];
	return NULL;
}

/* Adds thread `id` as a job of the launcher that created it, if it is one. */
static void add_job(struct wp_builds *builds, uint32_t launcher, uint32_t id)
{
	const struct wp_thread *threads = builds->run->threads, *thread = &threads[id];
	const struct wp_thread *tool = &threads[thread->creator];
	struct wp_job job = {thread->start, thread->end, .thread = id, .launcher = launcher};
	bool in_threads = builds->launchers.at[launcher].tool == WP_TOOL_CARGO;
	const struct wp_sync_point *reap = in_threads ? last_reap(thread) : NULL;

	if ((in_threads && !reap) || in_threads != (thread->process == tool->process) ||
	    thread->start < tool->execs[tool->n_execs - 1].time)
		return;
	if (reap) {
		job.end = reap->time;
		job.command = threads[reap->object].command;
	} else if (thread->n_execs) {
		job.command = thread->execs[0].id;
	}
	if (job.end <= job.start || job.start >= tool->end)
		return;
	job.end = MIN(job.end, tool->end);
	builds->job_of[id] = builds->jobs.n;
	wp_jobs_add(&builds->jobs, job);
}

/* A reap may come before the child's last instructions. And only for $(shell ...) does make read a
 * pipe to its end before it reaps its newest child. */
static void read_syncs(struct wp_builds *builds, uint32_t id, const struct wp_ids *jobs)
{
	const struct wp_launcher *launcher = &builds->launchers.at[id];
	const struct wp_thread *thread = &builds->run->threads[launcher->thread];
	struct wp_job *newest = NULL;
	size_t started = 0;

	for (const struct wp_sync_point *sync = thread->syncs; sync < thread->syncs + thread->n_syncs;
	     sync++) {
		while (started < jobs->n && builds->jobs.at[jobs->at[started]].start < sync->time)
			newest = &builds->jobs.at[jobs->at[started++]];
		if (sync->kind == WP_SYNC_PIPE_READ && !sync->value && newest)
			newest->expands = launcher->tool == WP_TOOL_MAKE;
		if (sync->kind != WP_SYNC_REAP)
			continue;
		struct wp_job *job = &builds->jobs.at[builds->job_of[sync->object]];
		if (job->launcher == id && job->thread == sync->object && sync->time > job->start)
			job->end = MIN(job->end, sync->time);
		if (job == newest)
			newest = NULL;
	}
}

static bool is_shell_line(const struct wp_run *run, uint32_t command)
{
	static const char flag[] = {'s', 'h', WP_ARGUMENT_SEPARATOR, '-', 'c', WP_ARGUMENT_SEPARATOR,
	                            0};
	const char *arguments = run->tables->strings[run->tables->commands[command].arguments];
	const char *found = strstr(arguments, flag);

	return found && found + strlen("sh") == strchr(arguments, WP_ARGUMENT_SEPARATOR);
}

/* A job that is a line for the shell goes by the program that the shell ran for longest. */
static void look_through_shells(struct wp_builds *builds)
{
	const struct wp_run *run = builds->run;
	g_autofree uint64_t *longest = g_new0(uint64_t, builds->jobs.n);

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		uint32_t job = builds->job_of[id];

		if (!job || !thread->n_execs ||
		    (!longest[job] && !is_shell_line(run, builds->jobs.at[job].command)))
			continue;
		if (!is_shell_line(run, thread->command) && thread->end - thread->start > longest[job]) {
			longest[job] = thread->end - thread->start;
			builds->jobs.at[job].command = thread->command;
		}
	}
}

void wp_find_jobs(struct wp_builds *builds)
{
	const struct wp_run *run = builds->run;

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		enum wp_build_tool tool = tool_of(run, thread);

		if (!thread->n_spans)
			continue;
		builds->job_of[id] = builds->job_of[thread->creator];
		if (builds->launcher_of[thread->creator])
			add_job(builds, builds->launcher_of[thread->creator], id);
		if (!tool)
			continue;
		g_auto(GStrv) words = arguments_of(run, thread);
		builds->launcher_of[id] = builds->launchers.n;
		wp_launchers_add(&builds->launchers, (struct wp_launcher){.thread = id,
		                                                          .job = builds->job_of[id],
		                                                          .slots = asked_slots(words),
		                                                          .limits_load = limits_load(words),
		                                                          .tool = tool});
	}

	struct wp_ids *jobs = g_new0(struct wp_ids, builds->launchers.n);
	for (uint32_t id = 1; id < builds->jobs.n; id++)
		wp_ids_add(&jobs[builds->jobs.at[id].launcher], id);
	for (uint32_t id = 1; id < builds->launchers.n; id++)
		read_syncs(builds, id, &jobs[id]);
	wp_ids_free_each(jobs, builds->launchers.n);
	look_through_shells(builds);
}
