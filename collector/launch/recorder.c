#include "collector/launch/recorder.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch/child.h"
#include "collector/launch/control.h"
#include "collector/launch/helper.h"
#include "collector/launch/process.h"
#include "collector/launch/targets.h"
#include "collector/os/system.h"

#define NEVER INT64_MAX
#define HEALTH_CHECK_US 1000000

typedef struct recorder {
	const struct wp_recorder_options *options;
	struct wp_recorder_result *result;
	struct wp_collector_options collector;
	struct wp_child *child; /* NULL if there is no command */
	struct wp_targets *targets;
	struct wp_signals *signals;
	struct wp_destination *destination;
	struct wp_service *service;   /* in this process, or else */
	int helper;                   /* the socket of the process that has it */
	int control;                  /* listens for `wallprof ctl` */
	bool recording;               /* the file is open, though perhaps paused */
	bool begun;                   /* it has been other than paused */
	int64_t resume_us, finish_us; /* on the monotonic clock, or NEVER */
} Recorder;

static void release_recording(struct recorder *recorder)
{
	wp_close_fd(&recorder->control);
	wp_close_fd(&recorder->helper);
	g_clear_pointer(&recorder->service, wp_service_free);
	g_clear_pointer(&recorder->destination, wp_destination_free);
}

static void recorder_clear(struct recorder *recorder)
{
	release_recording(recorder);
	wp_child_free(recorder->child);
	wp_targets_free(recorder->targets);
	wp_signals_free(recorder->signals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

void wp_recorder_result_clear(struct wp_recorder_result *result)
{
	g_clear_pointer(&result->path, g_free);
}

static G_GNUC_PRINTF(2, 3) void notify(const struct recorder *recorder, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	recorder->options->notify(message, recorder->options->notify_data);
}

static bool request(struct recorder *recorder, enum wp_order order, int number, const char *text,
                    GError **error)
{
	struct wp_request request = {order, number};
	struct wp_service_status *status = &recorder->result->status;
	return recorder->service ? wp_service_handle(recorder->service, request, text, status, error)
	                         : wp_service_call(recorder->helper, request, text, status, error);
}

/* Under `sudo wallprof`, root stays with the helper alone, and with the command if it is to. */
static bool fork_command(struct recorder *recorder, GError **error)
{
	bool keep_root = recorder->options->keep_root;
	struct wp_invoker user;
	bool behind_sudo = wp_invoker_behind_sudo(&user);
	if (behind_sudo) {
		recorder->helper = wp_helper_fork(keep_root ? &(struct wp_invoker){0} : &user, error);
		if (recorder->helper < 0 || (!keep_root && !wp_invoker_become(&user, error)))
			return false;
	}
	char *const *command = recorder->options->command;
	if (command[0] && !recorder->options->ranks &&
	    !(recorder->child = wp_child_new(command, recorder->options->hooks, error)))
		return false;
	const struct wp_cpulist *cpus = recorder->options->cpus;
	if (cpus && recorder->child &&
	    sched_setaffinity(wp_child_pid(recorder->child), sizeof(cpus->words),
	                      (const cpu_set_t *)cpus->words) != 0)
		return wp_fail_errno(error, "cannot confine the command to its CPUs");
	return !behind_sudo || !keep_root || wp_invoker_act_as(&user, error);
}

static bool wants_others(const struct wp_recorder_options *options)
{
	for (const pid_t *pid = options->pids; pid && *pid; pid++)
		if (!wp_invoker_owns_process(geteuid(), *pid))
			return true;
	return options->cgroup;
}

static bool open_service(struct recorder *recorder, GError **error)
{
	int fd = wp_destination_fd(recorder->destination);
	recorder->collector = recorder->options->collector;
	recorder->collector.uid = geteuid();
	recorder->collector.gid = getegid();
	if (recorder->options->sudo && recorder->helper < 0 && geteuid() != 0 &&
	    (recorder->helper =
	         wp_helper_sudo(wants_others(recorder->options), recorder->signals, error)) < 0)
		return false;
	if (recorder->helper >= 0)
		return wp_helper_open(recorder->helper, fd, &recorder->collector, error);
	recorder->service = wp_service_new(fd, &recorder->collector, error);
	return recorder->service;
}

static bool prepare(struct recorder *recorder, GError **error)
{
	const char *path = recorder->options->output;
	wp_occupy_closed_streams();
	if (g_str_equal(path, WP_STANDARD_OUTPUT)) {
		if (!(recorder->destination = wp_destination_open(path, error)))
			return false;
		dup2(STDERR_FILENO, STDOUT_FILENO);
	}
	if (!fork_command(recorder, error) || !(recorder->signals = wp_signals_new(error)) ||
	    (!recorder->destination && !(recorder->destination = wp_destination_open(path, error)))) {
		if (recorder->helper >= 0)
			g_prefix_error(error, "as user %u, who called sudo: ", geteuid());
		return false;
	}
	recorder->targets = wp_targets_new(recorder->options->pids, error);
	return recorder->targets && open_service(recorder, error);
}

static int64_t deadline(uint64_t from_now_ns)
{
	return from_now_ns ? g_get_monotonic_time() + (int64_t)(from_now_ns / 1000) : NEVER;
}

/* Call it whenever recording may have begun. */
static void start_duration(struct recorder *recorder)
{
	if (recorder->result->status.state != WP_SERVICE_RECORDING)
		return;
	recorder->begun = true;
	recorder->resume_us = NEVER;
	if (recorder->finish_us == NEVER)
		recorder->finish_us = deadline(recorder->options->duration_ns);
}

static bool request_each(struct recorder *recorder, enum wp_order order, const pid_t *pids,
                         GError **error)
{
	for (; pids && *pids; pids++)
		if (!request(recorder, order, *pids, "", error))
			return false;
	return true;
}

static bool choose_processes(struct recorder *recorder, GError **error)
{
	const struct wp_recorder_options *options = recorder->options;
	const pid_t command[] = {recorder->child ? wp_child_pid(recorder->child) : 0, 0};
	return request_each(recorder, WP_ORDER_ATTACH, options->pids, error) &&
	       (!options->cgroup || request(recorder, WP_ORDER_ATTACH, 0, options->cgroup, error)) &&
	       request_each(recorder, WP_ORDER_FOLLOW,
	                    options->ranks ? wp_ranks_pids(options->ranks) : command, error);
}

static char *describe_command(const struct wp_recorder_options *options)
{
	if (!options->command[0] && options->cgroup)
		return g_strdup(options->cgroup);
	g_auto(GStrv) words = options->command[0] ? g_strdupv((char **)options->command)
	                                          : wp_target_command(options->pids[0]);
	return options->collector.no_arguments ? g_strdup(words[0])
	                                       : g_strjoinv((char[]){WP_ARGUMENT_SEPARATOR, 0}, words);
}

static bool start(struct recorder *recorder, GError **error)
{
	g_autofree char *joined = describe_command(recorder->options);
	struct wp_child *child = recorder->child;
	struct wp_ranks *ranks = recorder->options->ranks;
	recorder->control = wp_control_listen(wp_destination_fd(recorder->destination));
	if (!choose_processes(recorder, error) ||
	    !request(recorder, WP_ORDER_START, ranks ? (int)wp_ranks_job_size(ranks) : 0, joined,
	             error) ||
	    (child && !wp_child_release(child, error)))
		return false;
	if (ranks)
		wp_ranks_release(ranks);
	recorder->recording = true;
	recorder->resume_us = deadline(recorder->options->delay_ns);
	start_duration(recorder);

	enum wp_backend backend = recorder->result->status.backend;
	if (recorder->collector.backend == WP_BACKEND_AUTO && backend != WP_BACKEND_BPF)
		notify(recorder, "recording with the %s backend, as bpf is not available; %s",
		       wp_backend_names[backend],
		       recorder->helper < 0 && geteuid() != 0 ? "--sudo sees more"
		                                              : "'wallprof doctor' tells why");
	g_autoptr(GError) misplaced = NULL;
	if (!wp_destination_commit(recorder->destination, &misplaced))
		notify(recorder, "%s", misplaced->message);
	recorder->result->path = g_strdup(wp_destination_path(recorder->destination));
	return true;
}

static void finish(struct recorder *recorder, int wait_status)
{
	if (!recorder->recording)
		return;
	recorder->recording = false;
	g_autoptr(GError) error = NULL;
	recorder->result->cut_short = !request(recorder, WP_ORDER_FINISH, wait_status, "", &error);
	if (error)
		notify(recorder, "the recording ends early: %s", error->message);
	else if (!recorder->begun && !recorder->result->status.statistics.wall_ns)
		notify(recorder, "the run ended before recording began, so the file holds nothing of it");
	release_recording(recorder);
}

static void finish_early(struct recorder *recorder)
{
	finish(recorder, 0);
	if (recorder->child)
		notify(recorder, "stopped recording; the command goes on as process %d",
		       wp_child_pid(recorder->child));
}

/* There is no use in slowing the command down for a recording that cannot be written. */
static void keep_schedule(struct recorder *recorder)
{
	int64_t now = g_get_monotonic_time();
	enum wp_order order = now >= recorder->resume_us ? WP_ORDER_RESUME : WP_ORDER_STATUS;
	if (now >= recorder->finish_us || !request(recorder, order, 0, "", NULL) ||
	    recorder->result->status.write_failed)
		finish_early(recorder);
	start_duration(recorder);
}

static int next_timeout_ms(const struct recorder *recorder)
{
	if (!recorder->recording)
		return -1;
	int64_t left_us = MIN(recorder->resume_us, recorder->finish_us) - g_get_monotonic_time();
	return (CLAMP(left_us, 0, HEALTH_CHECK_US) + 999) / 1000;
}

static void obey_control(struct recorder *recorder)
{
	struct wp_request asked;
	g_autofree char *text = NULL;
	WP_AUTO_FD int client = wp_control_accept(recorder->control, &asked, &text);
	if (client < 0)
		return;
	g_autoptr(GError) failure = NULL;
	if (asked.order != WP_ORDER_FINISH)
		request(recorder, asked.order, 0, text, &failure);
	else
		finish_early(recorder);
	if (recorder->result->cut_short)
		wp_fail(&failure, "the recording could not be finished: see the recorder's message");
	start_duration(recorder);
	wp_service_send_answer(client, &recorder->result->status, failure);
}

/* Sees to the recording until a signal comes, `fd` (or -1) is readable, or a while has passed. */
static void wait_for_news(struct recorder *recorder, int fd)
{
	struct pollfd watched[] = {{wp_signals_fd(recorder->signals), POLLIN, 0},
	                           {recorder->control, POLLIN, 0},
	                           {fd, POLLIN, 0}};
	poll(watched, G_N_ELEMENTS(watched), next_timeout_ms(recorder));
	if (watched[1].revents)
		obey_control(recorder);
	if (recorder->recording && !watched[0].revents && !watched[2].revents)
		keep_schedule(recorder);
}

/* The ranks have signals of their own. One that comes here only ends the recording. */
static void await_ranks(struct recorder *recorder)
{
	struct wp_ranks *ranks = recorder->options->ranks;
	int wait_status;
	while (!wp_ranks_ended(ranks, &wait_status)) {
		wait_for_news(recorder, wp_ranks_fd(ranks));
		for (struct wp_signal signal; wp_signals_next(recorder->signals, &signal);)
			finish(recorder, 0);
	}
	finish(recorder, wait_status);
}

static void await_command(struct recorder *recorder)
{
	int *wait_status = &recorder->result->wait_status;
	for (bool patient = true; !wp_child_ended(recorder->child, wait_status);) {
		if (!patient) {
			finish_early(recorder);
			*wait_status = W_EXITCODE(0, SIGINT);
			return;
		}
		wait_for_news(recorder, -1);
		patient = wp_signals_pass_on(recorder->signals, wp_child_pid(recorder->child),
		                             &recorder->result->interrupted);
	}
	finish(recorder, *wait_status);
}

/* Without a command. A signal ends the recording, and is not passed on. */
static void await_targets(struct recorder *recorder)
{
	const struct wp_recorder_options *options = recorder->options;
	if (!options->duration_ns && isatty(STDERR_FILENO))
		notify(recorder, "recording; press Ctrl-C to stop");
	for (struct wp_signal signal; recorder->recording;) {
		int running = wp_targets_running(recorder->targets);
		if ((running < 0 && !options->cgroup) || wp_signals_next(recorder->signals, &signal))
			break;
		wait_for_news(recorder, running);
	}
	finish(recorder, -1);
}

bool wp_recorder_run(const struct wp_recorder_options *options, struct wp_recorder_result *result,
                     GError **error)
{
	g_auto(Recorder) recorder = {
		.options = options, .result = result, .helper = -1, .control = -1, .finish_us = NEVER};
	if (!prepare(&recorder, error) || !start(&recorder, error))
		return false;
	(options->ranks ? await_ranks : recorder.child ? await_command : await_targets)(&recorder);
	return true;
}
