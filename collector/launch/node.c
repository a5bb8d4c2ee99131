#include "collector/launch/node.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch/child.h"
#include "collector/launch/invoker.h"
#include "collector/launch/message.h"
#include "collector/launch/process.h"
#include "collector/launch/signals.h"
#include "collector/os/system.h"
#include "recording/format.h"

#define MAX_ATTEMPTS 100
#define RETRY_US 10000
#define RECORDER_GONE "this node's recorder has gone: it was killed, or crashed"

static char *socket_name(const char *directory)
{
	g_autofree char *place = g_canonicalize_filename(directory, NULL);
	g_autofree char *pids = g_file_read_link("/proc/self/ns/pid", NULL);
	g_autofree char *key = g_strjoin("\n", g_get_host_name(), place, pids ?: "", NULL);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
	return g_strdup_printf("wallprof/node/%u/%s", geteuid(), digest);
}

/* The launcher may have bound this rank to one core, which the collector must not take from it. */
static void use_all_cpus(void)
{
	unsigned long all[WP_MAX_CPUS / (8 * sizeof(long))];
	memset(all, 0xff, sizeof all);
	sched_setaffinity(0, sizeof all, (cpu_set_t *)all);
}

static void keep_notice(const char *message, void *notices)
{
	g_string_append_printf(notices, "%s\n", message);
}

static G_NORETURN void record_node(int listener, const struct wp_job *job,
                                   struct wp_recorder_options options)
{
	wp_go_to_background(listener);
	use_all_cpus();
	GString *notices = g_string_new(NULL);
	options.ranks = wp_ranks_gather(listener, job);
	options.notify = keep_notice;
	options.notify_data = notices;
	struct wp_recorder_result result = {0};
	GError *error = NULL;
	if (!*wp_ranks_pids(options.ranks))
		_exit(0);
	if (wp_recorder_run(&options, &result, &error))
		wp_ranks_dismiss(
			options.ranks,
			(struct wp_rank_verdict){.status = result.status, .failed = result.cut_short},
			notices->str, result.path);
	else
		wp_ranks_refuse(options.ranks, error->message);
	_exit(0);
}

static bool hear(int recorder, struct wp_rank_verdict *verdict, char **text)
{
	g_clear_pointer(text, g_free);
	return wp_message_receive(recorder, verdict, sizeof *verdict, text, NULL);
}

/* A recorder that has all its ranks stops listening, and drops those that still queue. */
static int join(const struct wp_job *job, const struct wp_recorder_options *options, GError **error)
{
	g_autofree char *name = socket_name(options->output);
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		int listener = wp_socket_listen(name);
		if (listener >= 0 && fork() == 0)
			record_node(listener, job, *options);
		wp_close_fd(&listener);

		WP_AUTO_FD int recorder = wp_socket_connect(name);
		struct wp_rank_verdict welcome;
		g_autofree char *text = NULL;
		if (wp_socket_peer(recorder) == geteuid() && hear(recorder, &welcome, &text))
			return wp_steal_fd(&recorder);
		g_usleep(RETRY_US);
	}
	wp_fail(error, "cannot start or reach this node's recorder (see `ulimit -u -n`)");
	return -1;
}

static bool await_start(int recorder, int32_t pid, GError **error)
{
	struct wp_rank_verdict verdict;
	g_autofree char *reason = NULL;
	wp_message_send(recorder, &pid, sizeof pid, NULL, -1);
	if (!hear(recorder, &verdict, &reason))
		return wp_fail(error, RECORDER_GONE);
	if (verdict.failed)
		g_set_error_literal(error, verdict.spokesman ? WP_COLLECTOR_ERROR : WP_NODE_ECHO,
		                    WP_COLLECTOR_ERROR_FAILED, reason);
	return !verdict.failed;
}

static void take_leave(int recorder, const struct wp_recorder_options *options,
                       struct wp_recorder_result *result)
{
	struct wp_rank_verdict verdict;
	g_autofree char *text = NULL;
	wp_message_send(recorder, &(int32_t){result->wait_status}, sizeof(int32_t), NULL, -1);
	if (!hear(recorder, &verdict, &text)) {
		options->notify("the recording ends early: " RECORDER_GONE, options->notify_data);
		result->cut_short = true;
	} else if (verdict.spokesman) {
		g_auto(GStrv) notices = g_strsplit(g_strchomp(text), "\n", -1);
		for (char **notice = notices; *notice; notice++)
			options->notify(*notice, options->notify_data);
		result->status = verdict.status;
		result->cut_short = verdict.failed;
		result->partial = verdict.partial;
		hear(recorder, &verdict, &result->path);
	}
}

bool wp_node_run(const struct wp_job *job, const struct wp_recorder_options *options,
                 struct wp_recorder_result *result, GError **error)
{
	wp_occupy_closed_streams();
	int recorder = join(job, options, error); /* left open: its closing says that we have exited */
	struct wp_invoker user;
	if (recorder < 0 ||
	    (!options->keep_root && wp_invoker_behind_sudo(&user) && !wp_invoker_become(&user, error)))
		return false;
	g_autoptr(WpChild) child = wp_child_new(options->command, options->hooks, error);
	if (!child)
		return false;
	wp_close_inherited(); /* a launcher may learn of a rank's death by the closing of its socket */
	g_autoptr(WpSignals) signals = wp_signals_new(error);
	if (!signals || !await_start(recorder, wp_child_pid(child), error) ||
	    !wp_child_release(child, error))
		return false;

	/* Launchers repeat a signal, and kill a rank that ignores it, so this never gives up. */
	while (!wp_child_ended(child, &result->wait_status)) {
		poll(&(struct pollfd){wp_signals_fd(signals), POLLIN, 0}, 1, -1);
		wp_signals_pass_on(signals, wp_child_pid(child), &result->interrupted);
	}
	take_leave(recorder, options, result);
	return true;
}
