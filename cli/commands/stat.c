/* `wallprof stat`: watches a command or running processes, and records nothing. */
#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "cli/running.h"
#include "cli/stat_output.h"
#include "collector/launch/child.h"
#include "collector/launch/signals.h"
#include "collector/launch/targets.h"
#include "collector/os/system.h"

#define NS_PER_SECOND 1000000000
#define SHORTEST_INTERVAL_NS 10000000

typedef struct job {
	char **pid_lists, **event_lists;
	const char *output, *interval, *duration;
	bool json;
	/* What those mean. */
	GArray *pids, *events;
	uint64_t interval_ns, duration_ns; /* UINT64_MAX for none */
	FILE *file;
	/* What is watched: the child or the targets. */
	struct wp_child *child;
	struct wp_targets *targets;
	struct wp_signals *signals;
	int wait_status;
	bool interrupted;
} Job;

static void job_clear(struct job *job)
{
	g_strfreev(job->pid_lists);
	g_strfreev(job->event_lists);
	g_clear_pointer(&job->pids, g_array_unref);
	g_clear_pointer(&job->events, g_array_unref);
	g_clear_pointer(&job->file, fclose);
	g_clear_pointer(&job->child, wp_child_free);
	wp_targets_free(job->targets);
	wp_signals_free(job->signals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static void parse(struct job *job, int *argc, char ***argv)
{
	const struct wp_option options[] = {
		{"pid", 'p', "PID", "Watch a running process and its children (repeatable)",
	     .list = &job->pid_lists},
		{"event", 'e', "LIST",
	     "Count perf's events too, or the presets memory, branches and paging",
	     .list = &job->event_lists},
		{"interval", 'I', "TIME",
	     "Print a line every TIME (default: 1s; 0 prints only the summary)",
	     .text = &job->interval},
		{"duration", 0, "TIME", "With -p, stop after TIME", .text = &job->duration},
		{"output", 'o', "FILE", "Write to FILE; - is standard output, the default with -p",
	     .text = &job->output},
		{"json", 0, NULL, "Print a JSON object on each line", .flag = &job->json},
		{0}};
	const struct wp_cli_usage usage = {
		.operands = "[--] [COMMAND [ARGUMENT...]]",
		.description = "Shows how many CPUs a program keeps busy, what its threads do, and its "
					   "switches, faults and counters, as it runs and in all. It needs no root. "
					   "A command keeps standard output, and its exit status becomes wallprof's.",
		.examples = "wallprof stat -- make -j8\n"
					"wallprof stat -e memory -I 200ms -- ./app\n"
					"wallprof stat -p 4242 --duration 10s --json",
		.options = options,
		.stop_at_operand = true};

	wp_cli_parse(&usage, argc, argv);
}

static bool choose_times(struct job *job, GError **error)
{
	job->duration_ns = UINT64_MAX;
	if (!wp_cli_parse_time_with_unit("-I", job->interval ?: "1s", &job->interval_ns, error) ||
	    (job->duration && !wp_cli_parse_time(job->duration, &job->duration_ns, error)))
		return false;
	if (job->interval_ns && job->interval_ns < SHORTEST_INTERVAL_NS)
		return wp_cli_reject(error, "-I takes 10ms or more, or 0 for the summary alone");
	job->interval_ns = job->interval_ns ?: UINT64_MAX;
	return job->duration_ns || wp_cli_reject(error, "--duration must be more than 0");
}

static bool understand(struct job *job, bool has_command, GError **error)
{
	if (has_command == (job->pid_lists != NULL))
		return wp_cli_reject(error, "name either a command or -p PID: wallprof stat -- ./app");
	if (has_command && job->duration)
		return wp_cli_reject(error, "--duration is for -p; a command is watched to its end");
	job->pids = g_array_new(true, false, sizeof(pid_t));
	if (job->event_lists && !(job->events = wp_cli_parse_events(job->event_lists, error)))
		return false;
	return wp_cli_parse_pids(job->pid_lists, job->pids, error) && choose_times(job, error);
}

static bool find_subject(struct job *job, char *const *command, GError **error)
{
	if (*command && (job->child = wp_child_new(command, WP_HOOKS_OFF, error)))
		g_array_append_vals(job->pids, &(pid_t){wp_child_pid(job->child)}, 1);
	if (!*command)
		job->targets = wp_targets_new((const pid_t *)job->pids->data, error);
	return (job->child || job->targets) && (job->signals = wp_signals_new(error));
}

static FILE *open_output(struct job *job, GError **error)
{
	if (!job->output)
		return job->child ? stderr : stdout;
	if (g_str_equal(job->output, "-"))
		return stdout;
	job->file = fopen(job->output, "we");
	if (!job->file)
		wp_fail_errno(error, "cannot write %s", job->output);
	return job->file;
}

/* Waits for up to `ns`, and returns whether the watch is over. A command gets the signals. */
static bool await_end(struct job *job, uint64_t ns)
{
	int target = job->targets ? wp_targets_running(job->targets) : -1;
	struct pollfd fds[] = {{wp_signals_fd(job->signals), POLLIN, 0}, {target, POLLIN, 0}};
	struct timespec limit = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};

	if (job->targets && target < 0)
		return true;
	ppoll(fds, G_N_ELEMENTS(fds), &limit, NULL);
	for (struct wp_signal signal; wp_signals_next(job->signals, &signal);) {
		job->interrupted |= signal.number == SIGINT;
		if (job->child && !signal.to_group)
			kill(wp_child_pid(job->child), signal.number);
		if (!job->child && !signal.ignored)
			return true;
	}
	return job->child && wp_child_ended(job->child, &job->wait_status);
}

static void watch(struct job *job, struct wp_monitor *monitor, struct wp_stat_output *output)
{
	bool prints = job->interval_ns != UINT64_MAX;
	uint64_t period = prints ? job->interval_ns : NS_PER_SECOND;

	for (bool over = false; !over;) {
		uint64_t now = wp_monitor_elapsed(monitor);
		uint64_t due = MIN((now / period + 1) * period, job->duration_ns);

		for (; !over && now < due; now = wp_monitor_elapsed(monitor))
			over = await_end(job, due - now);

		struct wp_measures interval = wp_monitor_read(monitor, over && job->child);
		if (prints)
			wp_stat_print_interval(output, &interval);
		over |= now >= job->duration_ns || (!job->child && ferror(output->term.out));
	}

	struct wp_measures summary = wp_monitor_summary(monitor);
	wp_stat_print_summary(output, &summary);
}

static bool run_job(struct job *job, char *const *command, GError **error)
{
	if (!understand(job, *command, error) || !find_subject(job, command, error))
		return false;

	g_autoptr(WpMonitor) monitor =
		wp_monitor_new((const pid_t *)job->pids->data, job->child, job->events, error);
	FILE *out = monitor ? open_output(job, error) : NULL;
	if (!out || (job->child && !wp_child_release(job->child, error)))
		return false;

	g_auto(WpStatOutput) output = wp_stat_output_new(out, job->json, monitor);
	watch(job, monitor, &output);
	return !job->file || !ferror(job->file) ||
	       wp_fail(error, "cannot write all of %s; is its disk full?", job->output);
}

static int run_stat(int argc, char **argv)
{
	g_auto(Job) job = {0};
	g_autoptr(GError) error = NULL;

	parse(&job, &argc, &argv);
	if (!run_job(&job, argv + 1, &error))
		return wp_cli_fail_to_run(error);
	g_clear_pointer(&job.signals, wp_signals_free);
	return wp_cli_pass_on_status(job.wait_status, job.interrupted);
}

WP_CLI_COMMAND(.name = "stat", .summary = "Watch a program's parallelism and counters live",
               .order = 15, .run = run_stat);
