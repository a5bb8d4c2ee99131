#include "collector/launch/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/os/system.h"

static void close_open_fds(int kept, bool only_inherited)
{
	g_autoptr(GDir) open_fds = g_dir_open("/proc/self/fd", 0, NULL);
	g_autoptr(GArray) doomed = g_array_new(false, false, sizeof(int));
	for (const char *name; open_fds && (name = g_dir_read_name(open_fds));) {
		int fd = atoi(name);
		if (fd > STDERR_FILENO && fd != kept &&
		    !(only_inherited && fcntl(fd, F_GETFD) == FD_CLOEXEC))
			g_array_append_val(doomed, fd);
	}
	g_clear_pointer(&open_fds, g_dir_close);
	for (unsigned i = 0; i < doomed->len; i++)
		close(g_array_index(doomed, int, i));
}

void wp_close_all_but(int kept)
{
	close_open_fds(kept, false);
}

void wp_close_inherited(void)
{
	close_open_fds(-1, true);
}

void wp_go_to_background(int kept)
{
	setsid();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	int nothing = open("/dev/null", O_RDWR);
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		dup2(nothing, stream);
	wp_close_all_but(kept);
}

void wp_occupy_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

pid_t wp_fork_connected(int *socket_fd, GError **error)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
		wp_fail_errno(error, "cannot make a socket (see `ulimit -n`)");
		return -1;
	}
	pid_t pid = fork();
	if (pid < 0) {
		wp_fail_errno(error, "cannot start a process (see `ulimit -u`)");
		close(ends[0]);
	}
	close(ends[pid != 0]);
	*socket_fd = pid < 0 ? -1 : ends[pid == 0];
	return pid;
}
