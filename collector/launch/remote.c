#include "collector/launch/remote.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch/child.h"
#include "collector/launch/destination.h"
#include "collector/launch/invoker.h"
#include "collector/launch/process.h"
#include "collector/launch/signals.h"
#include "collector/os/system.h"
#include "recording/format.h"

#define MARKER "wallprof-stream "
#define SSH_FAILED 255
#define INTERRUPTS_TO_HANG_UP 3 /* the remote recorder acts on the first two */

typedef struct transfer {
	const struct wp_remote *remote;
	const struct wp_recorder_options *options;
	struct wp_recorder_result *result;
	struct wp_signals *signals;
	struct wp_destination *destination;
	GPid ssh;
	int stream;
	GString *line;  /* the current one, until the marker */
	int remote_pid; /* 0 until then */
	int interrupts;
	bool committed;
} Transfer;

static void transfer_clear(struct transfer *transfer)
{
	wp_close_fd(&transfer->stream);
	wp_destination_free(transfer->destination);
	wp_signals_free(transfer->signals);
	g_string_free(transfer->line, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transfer, transfer_clear)

static void append_quoted(GString *script, char *const *words)
{
	for (; *words; words++) {
		g_autofree char *quoted = g_shell_quote(*words);
		g_string_append_printf(script, " %s", quoted);
	}
}

/* The `exit` keeps the login shell there, to turn a death by a signal into an exit status. */
static char *recording_script(const struct wp_remote *remote, char *const *command)
{
	GString *script = g_string_new("sh -c 'command -v \"$1\" >/dev/null || exit 127; "
	                               "echo; echo " MARKER "$$; exec \"$@\"' sh");
	append_quoted(script, (char *[]){(char *)remote->program, "record", "-q", "-o", "-", NULL});
	append_quoted(script, remote->flags);
	g_string_append(script, " --");
	append_quoted(script, command);
	g_string_append(script, "; exit");
	return g_string_free(script, false);
}

/* ssh leaves these ignored, and so outlives a Ctrl-C. */
static void shield_from_terminal(void *signals)
{
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	wp_signals_unblock(signals);
}

/* With `stream` NULL, it runs in the background with no input or output. */
static bool spawn_ssh(struct transfer *transfer, const char *script, int *stream, GError **error)
{
	const struct wp_remote *remote = transfer->remote;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	wp_add_words(builder, (const char *const *)remote->ssh);
	wp_add_words(builder, (const char *[]){"-T", "--", remote->host, script, NULL});
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	GSpawnFlags flags = stream ? G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN
	                           : G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
	if (!g_spawn_async_with_pipes(NULL, argv, NULL, flags | G_SPAWN_SEARCH_PATH,
	                              shield_from_terminal, transfer->signals,
	                              stream ? &transfer->ssh : NULL, NULL, stream, NULL, NULL))
		return wp_fail(error, "cannot run '%s'. Install it, or name another with --ssh", argv[0]);
	return true;
}

static void pass_on(struct transfer *transfer, const struct wp_signal *signal)
{
	if (signal->ignored && (signal->to_group || signal->number != SIGINT))
		return;
	if (signal->number == SIGINT) {
		transfer->result->interrupted = true;
		transfer->interrupts++;
	}
	if (!transfer->remote_pid || transfer->interrupts >= INTERRUPTS_TO_HANG_UP) {
		kill(transfer->ssh, SIGTERM);
		return;
	}
	g_autofree char *script =
		g_strdup_printf("kill -%s %d", sigabbrev_np(signal->number), transfer->remote_pid);
	spawn_ssh(transfer, script, NULL, NULL);
}

/* Returns how many of the bytes come before the recording. */
static size_t skip_preamble(struct transfer *transfer, const char *bytes, size_t size)
{
	size_t used = 0;
	while (used < size && !transfer->remote_pid) {
		char next = bytes[used++];
		if (next != '\n') {
			g_string_append_c(transfer->line, next);
			continue;
		}
		if (g_str_has_prefix(transfer->line->str, MARKER))
			transfer->remote_pid = MAX(atoi(transfer->line->str + strlen(MARKER)), 0);
		g_string_truncate(transfer->line, 0);
	}
	return used;
}

/* After a failed write the stream is still drained, so that the command goes on. */
static void store(struct transfer *transfer, const char *bytes, size_t size)
{
	struct wp_recorder_result *result = transfer->result;
	int fd = wp_destination_fd(transfer->destination);
	result->status.bytes += size;
	g_autoptr(GError) problem = NULL;
	if (!result->cut_short && !wp_write_all(fd, bytes, size)) {
		wp_fail_errno(&problem, "the recording ends early: cannot write it");
		result->cut_short = true;
	} else if (!transfer->committed && result->status.bytes > WP_FORMAT_HEADER_SIZE) {
		transfer->committed = true;
		wp_destination_commit(transfer->destination, &problem);
		result->path = g_strdup(wp_destination_path(transfer->destination));
	}
	if (problem)
		transfer->options->notify(problem->message, transfer->options->notify_data);
}

static void copy_stream(struct transfer *transfer)
{
	for (;;) {
		struct pollfd watched[] = {{transfer->stream, POLLIN, 0},
		                           {wp_signals_fd(transfer->signals), POLLIN, 0}};
		poll(watched, G_N_ELEMENTS(watched), -1);
		for (struct wp_signal signal; wp_signals_next(transfer->signals, &signal);)
			pass_on(transfer, &signal);
		if (!watched[0].revents)
			continue;
		char bytes[1 << 16];
		ssize_t size = TEMP_FAILURE_RETRY(read(transfer->stream, bytes, sizeof bytes));
		if (size <= 0)
			return;
		size_t skipped = skip_preamble(transfer, bytes, size);
		store(transfer, bytes + skipped, size - skipped);
	}
}

/* ssh, or the remote recorder, has already told standard error the cause. */
static bool explain_no_recording(const struct transfer *transfer, int status, GError **error)
{
	const struct wp_remote *remote = transfer->remote;
	if (!transfer->remote_pid && status == WP_CHILD_ERROR_NOT_FOUND)
		return wp_fail(error,
		               "%s has no '%s'. Copy wallprof-record there, and name it with "
		               "--remote-path",
		               remote->host, remote->program);
	if (!transfer->remote_pid)
		return wp_fail(error, "cannot reach %s. Check that ssh can log in there", remote->host);
	if (status != WP_CHILD_ERROR_NOT_FOUND && status != WP_CHILD_ERROR_CANNOT_RUN)
		return wp_fail(error, "nothing was recorded on %s", remote->host);
	g_set_error(error, WP_CHILD_ERROR, status, "the command did not run on %s", remote->host);
	return false;
}

bool wp_remote_run(const struct wp_remote *remote, const struct wp_recorder_options *options,
                   struct wp_recorder_result *result, GError **error)
{
	g_auto(Transfer) transfer = {.remote = remote,
	                             .options = options,
	                             .result = result,
	                             .stream = -1,
	                             .line = g_string_new(NULL)};
	g_autofree char *script = recording_script(remote, options->command);
	struct wp_invoker user;
	wp_occupy_closed_streams();
	signal(SIGCHLD, SIG_DFL);
	if ((wp_invoker_behind_sudo(&user) && !wp_invoker_become(&user, error)) ||
	    !(transfer.signals = wp_signals_new(error)) ||
	    !(transfer.destination = wp_destination_open(options->output, error)) ||
	    !spawn_ssh(&transfer, script, &transfer.stream, error))
		return false;

	copy_stream(&transfer);
	waitpid(transfer.ssh, &result->wait_status, 0);
	int status = WIFEXITED(result->wait_status) ? WEXITSTATUS(result->wait_status) : SSH_FAILED;
	if (result->interrupted && status == 128 + SIGINT)
		result->wait_status = W_EXITCODE(0, SIGINT);
	return result->status.bytes > WP_FORMAT_HEADER_SIZE ||
	       explain_no_recording(&transfer, status, error);
}
