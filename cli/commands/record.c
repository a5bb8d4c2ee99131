/* `wallprof record`: runs a command under the collector. */
#include <stdio.h>

#include "cli/running.h"
#include "cli/summary.h"
#include "collector/launch/helper.h"
#include "collector/launch/node.h"
#include "collector/launch/remote.h"
#include "views/format/term.h"

#define KIB 1024
#define MAX_BUFFER_BYTES (1 << 30)

static const char *const clock_names[] = {[WP_SAMPLE_AUTO] = "auto",
                                          [WP_SAMPLE_CYCLES] = "cycles",
                                          [WP_SAMPLE_CPU_CLOCK] = "cpu-clock",
                                          NULL};

static const char *const build_graph_names[] = {[WP_BUILD_GRAPHS_AUTO] = "auto",
                                                [WP_BUILD_GRAPHS_ON] = "on",
                                                [WP_BUILD_GRAPHS_OFF] = "off",
                                                NULL};

typedef struct flags {
	const char *output, *remote, *ssh, *remote_path, *serve, *serve_all, *confine;
	bool quiet;
	/* These say how to record, so with --remote they are for the other machine. */
	const char *delay, *duration, *cgroup, *carry;
	char **pids, **events;
	int backend, clock, build_graphs, hooks;
	uint32_t frequency;
	uint64_t buffer_bytes;
	bool sudo, keep_root, no_arguments, paused, debuginfod;
	char **forwarded; /* the same as options again */
} Flags;

static void flags_clear(struct flags *flags)
{
	g_strfreev(flags->pids);
	g_strfreev(flags->events);
	g_strfreev(flags->forwarded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static void parse(struct flags *flags, int *argc, char ***argv)
{
	enum {
		FIRST_FORWARDED = 8
	};
	struct wp_option options[] = {
		{"output", 'o', "FILE",
	     "Record to FILE (default: " WP_DEFAULT_RECORDING
	     "; - is standard output, and DIR/ gets a file for each host)",
	     .text = &flags->output},
		{"quiet", 'q', NULL, "Print no summary at the end", .flag = &flags->quiet},
		{"remote", 0, "HOST", "Run and record the command on HOST, through ssh",
	     .text = &flags->remote},
		{"remote-path", 0, "PATH", "Where HOST has wallprof or wallprof-record",
	     .text = &flags->remote_path},
		{"ssh", 0, "COMMAND", "Reach HOST with this, as in 'ssh -p 2222'", .text = &flags->ssh},
		{WP_HELPER_OPTION, 0, "NAME", NULL, .text = &flags->serve},
		{WP_HELPER_OPTION_ALL, 0, "NAME", NULL, .text = &flags->serve_all},
		{WP_CONFINE_OPTION, 0, "CPUS", NULL, .text = &flags->confine},
		[FIRST_FORWARDED] = {"sudo", 0, NULL, "Run the collector, and nothing else, through sudo",
	                         .flag = &flags->sudo},
		{"keep-root", 0, NULL, "Under 'sudo wallprof', run the command as root",
	     .flag = &flags->keep_root},
		{"pid", 'p', "PID", "Take in a running process and its children (repeatable)",
	     .list = &flags->pids},
		{"cgroup", 'G', "PATH", "Take in a whole service or container", .text = &flags->cgroup},
		{"delay", 'D', "TIME", "Begin to record after TIME", .text = &flags->delay},
		{"paused", 0, NULL, "Begin to record at 'wallprof ctl resume'", .flag = &flags->paused},
		{"duration", 0, "TIME", "Stop recording after TIME; the command goes on",
	     .text = &flags->duration},
		{"freq", 'F', "HZ",
	     "Samples a second on each CPU (default: " G_STRINGIFY(
			 WP_DEFAULT_FREQUENCY_HZ) "; 99 with ptrace)",
	     .count = &flags->frequency, .least = 1, .most = WP_MAX_FREQUENCY_HZ},
		{"event", 'e', "LIST",
	     "Count perf's events too, or the presets memory, branches, paging and accesses",
	     .list = &flags->events},
		{"clock", 0, "NAME",
	     "What drives the samples of time: cpu-clock (which auto, the default, means) or cycles",
	     .choice = &flags->clock, .choices = clock_names},
		{"carry", 0, "LIST",
	     "Up to two events that samples count, or none (default: cycles,instructions)",
	     .text = &flags->carry},
		{"backend", 0, "NAME", "How to record: auto (default), bpf, perf or ptrace",
	     .choice = &flags->backend, .choices = wp_backend_names},
		{"hooks", 0, "MODE", "Exact events from OpenMP and MPI runtimes: auto (default), on or off",
	     .choice = &flags->hooks, .choices = wp_hooks_mode_names},
		{"build-graph", 0, "MODE",
	     "Keep the dependencies of ninja and make: auto (default), on or off",
	     .choice = &flags->build_graphs, .choices = build_graph_names},
		{"buffer-size", 0, "SIZE",
	     "Size of each CPU's ring, such as 8M; raise it if events are lost",
	     .bytes = &flags->buffer_bytes},
		{"no-args", 0, NULL, "Leave commands' arguments and directories out",
	     .flag = &flags->no_arguments},
#ifndef WP_RECORD_ONLY
		{"debuginfod", 0, NULL, "Download missing debug files from DEBUGINFOD_URLS",
	     .flag = &flags->debuginfod},
#endif
		{0}};
	const struct wp_cli_usage usage = {
		.operands = "[--] [COMMAND [ARGUMENT...]]",
		.description = "Runs a command, and records every thread and process that it starts. The "
					   "command keeps its streams and its environment, and its exit status becomes "
					   "wallprof's. An earlier recording is kept as FILE.old.",
		.examples = "wallprof record --sudo -- ./app input.dat\n"
					"wallprof record --sudo -o build.data -- make -j8\n"
					"wallprof record --sudo -p 4242 --duration 10s\n"
					"wallprof record --sudo --remote node7 --delay 1m --duration 10s -- ./solver",
		.options = options,
		.stop_at_operand = true};
	g_autoptr(GStrvBuilder) forwarded = g_strv_builder_new();
	for (struct wp_option *option = options + FIRST_FORWARDED; option->name; option++)
		option->echo = forwarded;
	wp_cli_parse(&usage, argc, argv);
	flags->forwarded = g_strv_builder_end(forwarded);
}

static bool choose_times(const struct flags *flags, struct wp_recorder_options *options,
                         GError **error)
{
	if ((flags->delay &&
	     !wp_cli_parse_time_with_unit("--delay", flags->delay, &options->delay_ns, error)) ||
	    (flags->duration && !wp_cli_parse_time(flags->duration, &options->duration_ns, error)))
		return false;
	if (flags->duration && !options->duration_ns)
		return wp_cli_reject(error, "--duration must be more than 0");
	if (flags->delay && flags->paused)
		return wp_cli_reject(error, "--delay and --paused both say when to begin; choose one");
	options->collector.start_paused = flags->paused || options->delay_ns;
	return true;
}

static bool choose_events(const struct flags *flags, struct wp_collector_options *collector,
                          GError **error)
{
	if (!flags->events)
		return true;
	g_autofree char *list = g_strjoinv(",", flags->events);
	if (g_strlcpy(collector->events, list, sizeof(collector->events)) >= sizeof(collector->events))
		return wp_cli_reject(error, "-e takes up to %zu bytes", sizeof(collector->events) - 1);
	if (collector->backend > WP_BACKEND_BPF)
		return wp_cli_reject(
			error,
			"-e needs the bpf backend: use --sudo. Without root, 'wallprof stat -e' gives totals");
	collector->backend = WP_BACKEND_BPF;
	if (flags->remote)
		return true; /* the names are those of the other machine */
	g_autoptr(GArray) events = wp_cli_parse_events(flags->events, error);
	return events;
}

static bool choose_carried(const struct flags *flags, struct wp_collector_options *collector,
                           GError **error)
{
	if (!flags->carry)
		return true;
	if (g_strlcpy(collector->carried, flags->carry, sizeof(collector->carried)) >=
	    sizeof(collector->carried))
		return wp_cli_reject(error, "--carry takes up to %zu bytes",
		                     sizeof(collector->carried) - 1);
	if (g_str_equal(flags->carry, WP_CARRY_NONE))
		return true;
	if (flags->events || flags->clock == WP_SAMPLE_CYCLES || collector->backend > WP_BACKEND_BPF)
		return wp_cli_reject(error, "--carry needs the bpf backend and cpu-clock, and no -e");
	collector->backend = WP_BACKEND_BPF;
	if (flags->remote)
		return true;
	g_autoptr(GArray) events = wp_cli_parse_events((char *[]){collector->carried, NULL}, error);
	return events;
}

static bool choose_collector(const struct flags *flags, struct wp_collector_options *collector,
                             GError **error)
{
	if (flags->buffer_bytes > MAX_BUFFER_BYTES)
		return wp_cli_reject(error, "--buffer-size takes up to 1G");
	*collector = (struct wp_collector_options){
		.frequency_hz = flags->frequency,
		.backend = flags->backend,
		.sample_event = flags->clock,
		.build_graphs = flags->build_graphs,
		.no_arguments = flags->no_arguments,
		.buffer_kib = (flags->buffer_bytes + KIB - 1) / KIB,
		.debuginfod = flags->debuginfod,
	};
	return choose_events(flags, collector, error) && choose_carried(flags, collector, error);
}

static bool record(const struct flags *flags, const struct wp_recorder_options *options,
                   struct wp_recorder_result *result, GError **error)
{
	if (!flags->remote && (flags->ssh || flags->remote_path))
		return wp_cli_reject(error, "--ssh and --remote-path need --remote HOST");
	if (options->hooks == WP_HOOKS_ON && !options->command[0])
		return wp_cli_reject(error, "hooks cannot enter a running process; leave out --hooks on, "
		                            "and sampling serves instead");
	struct wp_job job;
	g_auto(GStrv) environment = g_get_environ();
	if (!flags->remote && !flags->pids && !flags->cgroup &&
	    wp_destination_is_directory(options->output) && wp_job_find(environment, &job))
		return wp_node_run(&job, options, result, error);
	if (!flags->remote)
		return wp_recorder_run(options, result, error);
	g_auto(GStrv) ssh = NULL;
	if (!g_shell_parse_argv(flags->ssh ?: "ssh", NULL, &ssh, NULL))
		return wp_cli_reject(error, "--ssh takes a command, with its quotes closed");
	const struct wp_remote remote = {.ssh = ssh,
	                                 .host = flags->remote,
	                                 .program = flags->remote_path ?: "wallprof",
	                                 .flags = flags->forwarded};
	return wp_remote_run(&remote, options, result, error);
}

static int report_failure(const GError *error)
{
	return error->domain == WP_NODE_ECHO ? WP_EXIT_CANNOT_WATCH : wp_cli_fail_to_run(error);
}

static void notify(const char *message, void *data G_GNUC_UNUSED)
{
	wp_cli_notice(message);
}

/* For a stream, for a part of an MPI job, or where the analysis is not linked in. */
static void print_totals(const struct wp_recorder_result *result)
{
	const struct wp_collector_statistics *totals = &result->status.statistics;
	uint64_t lost = 0;
	for (int kind = 0; kind < WP_LOSS_COUNT; kind++)
		lost += totals->lost[kind];
	g_autofree char *line = g_strdup_printf(
		"recorded %s to %s: %s events, %s lost, %s bytes%s",
		wp_duration((double)totals->wall_ns).text, result->path ?: "a stream",
		wp_count(totals->events).text, wp_count(lost).text, wp_count(result->status.bytes).text,
		result->partial ? ". Join the hosts' files with 'wallprof merge'" : "");
	notify(line, NULL);
}

static void print_summary(const struct wp_recorder_result *result)
{
#ifndef WP_RECORD_ONLY
	if (result->path && !result->partial) {
		wp_cli_print_summary(result->path);
		return;
	}
#endif
	if (result->status.state == WP_SERVICE_FINISHED)
		print_totals(result);
}

static int exit_status(const struct wp_recorder_result *result)
{
	int status = wp_cli_pass_on_status(result->wait_status, result->interrupted);
	return !status && result->cut_short ? WP_EXIT_CANNOT_WATCH : status;
}

static int run(int argc, char **argv)
{
	g_auto(Flags) flags = {0};
	g_autoptr(GError) error = NULL;
	parse(&flags, &argc, &argv);
	/* A sudo rule for the first matches a command line that has both. */
	if (flags.serve || flags.serve_all)
		return wp_helper_main(!flags.serve, &error) ? WP_EXIT_OK : wp_cli_fail(error);
	if (argc < 2 && !flags.pids && !flags.cgroup)
		return wp_cli_usage_error("name a command to record: wallprof record -- ./app");

	g_autoptr(GArray) pids = g_array_new(true, false, sizeof(pid_t));
	if (!wp_cli_parse_pids(flags.pids, pids, &error))
		return report_failure(error);

	struct wp_cpulist cpus;
	if (flags.confine && !wp_cpulist_parse(&cpus, flags.confine))
		return wp_cli_usage_error("--" WP_CONFINE_OPTION " takes a list of CPUs, such as 0-3,8");

	struct wp_recorder_options options = {.command = argv + 1,
	                                      .cpus = flags.confine ? &cpus : NULL,
	                                      .pids = (const pid_t *)pids->data,
	                                      .cgroup = flags.cgroup,
	                                      .output = flags.output ?: WP_DEFAULT_RECORDING,
	                                      .hooks = flags.hooks,
	                                      .sudo = flags.sudo,
	                                      .keep_root = flags.keep_root,
	                                      .notify = notify};
	g_auto(WpRecorderResult) result = {0};
	if (!choose_collector(&flags, &options.collector, &error) ||
	    !choose_times(&flags, &options, &error) || !record(&flags, &options, &result, &error))
		return report_failure(error);
	if (!flags.quiet)
		print_summary(&result);
	return exit_status(&result);
}

WP_CLI_COMMAND(.name = "record", .summary = "Run a command and record it", .order = 10, .run = run);
