#include "collector/launch/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch/message.h"
#include "collector/launch/process.h"
#include "collector/os/system.h"

#define SOCKET_PREFIX "wallprof/helper/"
#define UUID_LENGTH 36

/* `owner`: whose processes may be recorded; 0 for anyone's. */
static void answer_requests(int socket_fd, struct wp_service *service, uid_t owner)
{
	struct wp_service_status status = {0};
	struct wp_request request;
	for (char *text; wp_message_receive(socket_fd, &request, sizeof request, &text, NULL);) {
		g_autoptr(GError) failure = NULL;
		if (request.order < WP_ORDER_START && owner &&
		    !wp_invoker_owns_process(owner, request.number))
			wp_fail(&failure, "process %d has ended, or is not yours", request.number);
		else
			wp_service_handle(service, request, text, &status, &failure);
		wp_service_send_answer(socket_fd, &status, failure);
		g_free(text);
	}
	/* This is refused unless the recorder went away in the middle of the run. */
	wp_service_handle(service, (struct wp_request){WP_ORDER_FINISH, 0}, "", &status, NULL);
}

/* What libdebuginfod would find in the user's environment: its servers, a newline and its cache. */
static char *export_debuginfod_settings(void)
{
	g_autofree char *servers = g_strdup(g_getenv("DEBUGINFOD_URLS") ?: "");
	g_autofree char *usual_cache =
		g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
	return g_strjoin("\n", g_strdelimit(servers, "\n", ' '),
	                 g_getenv("DEBUGINFOD_CACHE_PATH") ?: usual_cache, NULL);
}

/* Only a thread that has the user's rights acts on them. */
static bool import_debuginfod_settings(const char *settings)
{
	g_auto(GStrv) parts = g_strsplit(settings, "\n", 2);
	return g_strv_length(parts) == 2 && g_setenv("DEBUGINFOD_URLS", parts[0], true) &&
	       g_setenv("DEBUGINFOD_CACHE_PATH", parts[1], true);
}

/* They come from a process with fewer rights. */
static bool check_options(const struct wp_collector_options *options, GError **error)
{
	return ((unsigned)options->backend < WP_BACKEND_COUNT &&
	        options->frequency_hz <= WP_MAX_FREQUENCY_HZ) ||
	       wp_fail(error, "the collector was asked for a backend or a rate that it does not have");
}

static void serve(int socket_fd, const struct wp_invoker *user, bool all)
{
	struct wp_collector_options options;
	g_autofree char *settings = NULL;
	WP_AUTO_FD int output_fd = -1;
	if (!wp_message_receive(socket_fd, &options, sizeof options, &settings, &output_fd))
		return;
	options.debuginfod = import_debuginfod_settings(settings);
	options.uid = user->uid;
	options.gid = user->gid;

	g_autoptr(GError) failure = NULL;
	g_autoptr(WpService) service =
		check_options(&options, &failure) ? wp_service_new(output_fd, &options, &failure) : NULL;
	wp_service_send_answer(socket_fd, &(struct wp_service_status){0}, failure);
	if (service)
		answer_requests(socket_fd, service, all ? 0 : user->uid);
}

static G_NORETURN void become_helper(int socket_fd, const struct wp_invoker *user, bool all)
{
	wp_go_to_background(socket_fd);
	serve(socket_fd, user, all);
	_exit(0);
}

int wp_helper_fork(const struct wp_invoker *user, GError **error)
{
	int socket_fd = -1;
	if (wp_fork_connected(&socket_fd, error) == 0)
		become_helper(socket_fd, user, true);
	return socket_fd;
}

bool wp_helper_main(bool all, GError **error)
{
	struct wp_invoker user;
	char socket_name[sizeof(SOCKET_PREFIX) + UUID_LENGTH];
	if (!wp_invoker_behind_sudo(&user) || !fgets(socket_name, sizeof(socket_name), stdin) ||
	    !g_str_has_prefix(socket_name, SOCKET_PREFIX))
		return wp_fail(error, "--" WP_HELPER_OPTION " is only for `record --sudo` to use");
	WP_AUTO_FD int socket_fd = wp_socket_connect(socket_name);
	if (socket_fd < 0)
		return wp_fail_errno(error, "cannot reach the recorder");
	if (wp_socket_peer(socket_fd) != user.uid)
		return wp_fail(error, "the recorder belongs to another user");

	signal(SIGHUP, SIG_IGN); /* sudo may close its terminal before the child has left it */
	pid_t pid = fork();
	if (pid == 0)
		become_helper(socket_fd, &user, all);
	return pid > 0 || wp_fail_errno(error, "cannot start the collector");
}

static void unblock_signals(void *signals)
{
	wp_signals_unblock(signals);
}

/* Returns the reading end of a pipe that holds `text`, which is short; or -1. */
static int pipe_with(const char *text)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return -1;
	if (!wp_write_all(ends[1], text, strlen(text)))
		wp_close_fd(&ends[0]);
	close(ends[1]);
	return ends[0];
}

static bool run_sudo(const char *socket_name, bool all, const struct wp_signals *signals,
                     GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	if (!self)
		return false;
	const char *name = all ? WP_HELPER_OPTION_ALL : WP_HELPER_OPTION;
	g_autofree char *option = g_strdup_printf("--%s=" WP_HELPER_VALUE, name);
	char *argv[] = {"sudo", "--", self, "record", option, NULL};
	WP_AUTO_FD int input = pipe_with(socket_name);
	if (input < 0)
		return wp_fail_errno(error, "cannot make a pipe for sudo");
	GSpawnFlags flags =
		G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_DO_NOT_REAP_CHILD;
	GPid sudo;
	int status;
	if (!g_spawn_async_with_fds(NULL, argv, NULL, flags, unblock_signals, (void *)signals, &sudo,
	                            input, -1, -1, NULL))
		return wp_fail(error, "cannot run sudo. Install it, or run wallprof as root");
	if (TEMP_FAILURE_RETRY(waitpid(sudo, &status, 0)) != sudo || status != 0)
		return wp_fail(error,
		               "sudo did not start the collector. Without a terminal, run `sudo -v` "
		               "first or allow '%s record --%s\\=" WP_HELPER_VALUE "' with NOPASSWD",
		               self, name);
	return true;
}

int wp_helper_sudo(bool all, const struct wp_signals *signals, GError **error)
{
	g_autofree char *unique = g_uuid_string_random();
	g_autofree char *name = g_strconcat(SOCKET_PREFIX, unique, NULL);
	WP_AUTO_FD int listener = wp_socket_listen(name);
	if (listener < 0) {
		wp_fail_errno(error, "cannot make a socket for the collector");
		return -1;
	}
	if (!run_sudo(name, all, signals, error))
		return -1;
	/* The helper connected before sudo returned. */
	for (int socket_fd; (socket_fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		if (wp_socket_peer(socket_fd) == 0)
			return socket_fd;
		close(socket_fd);
	}
	wp_fail(error, "sudo did not run the collector as root. Check `sudo -l`");
	return -1;
}

bool wp_helper_open(int socket_fd, int output_fd, const struct wp_collector_options *options,
                    GError **error)
{
	g_autofree char *settings = options->debuginfod ? export_debuginfod_settings() : NULL;
	wp_message_send(socket_fd, options, sizeof *options, settings, output_fd);
	return wp_service_await_answer(socket_fd, &(struct wp_service_status){0}, error);
}
