#include "collector/launch/child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch/process.h"
#include "collector/os/system.h"

struct wp_child {
	const char *name;
	pid_t pid;
	int gate; /* a byte releases the child, which answers with errno if its exec fails */
	bool released;
};

static bool refuse(const char *name, int cause, GError **error)
{
	bool exists = g_file_test(name, G_FILE_TEST_EXISTS);
	bool searched = !strchr(name, '/');
	const char *reason = g_strerror(cause);
	if (cause == ENOENT && searched && g_file_test(name, G_FILE_TEST_IS_REGULAR))
		reason = "command not found in PATH. Put ./ before it to run the file in this directory";
	else if (cause == ENOENT && searched)
		reason = "command not found. Check its name and PATH";
	else if (cause == ENOENT && exists)
		reason =
			"its interpreter is missing. Check its #! line, or ask `file` which loader it needs";
	else if (cause == ENOENT)
		reason = "command not found. Check its path";
	else if (cause == EACCES && g_file_test(name, G_FILE_TEST_IS_DIR))
		reason = "it is a directory. Name a program";
	else if (cause == EACCES)
		reason = "no permission. Check its mode (chmod +x) and that of its directories";
	g_set_error(error, WP_CHILD_ERROR,
	            cause == ENOENT ? WP_CHILD_ERROR_NOT_FOUND : WP_CHILD_ERROR_CANNOT_RUN,
	            "cannot run '%s': %s", name, reason);
	return false;
}

/* Catches the usual mistakes before a password is asked for or anything is loaded. */
static bool check_runnable(const char *name, GError **error)
{
	g_autofree char *path = g_find_program_in_path(name);
	if (path)
		return true;
	if (!strchr(name, '/'))
		return refuse(name, ENOENT, error);
	return refuse(name, access(name, F_OK) == 0 ? EACCES : errno, error);
}

static G_NORETURN void await_release(int gate, char *const *command,
                                     const struct wp_preload *preload)
{
	char go;
	if (TEMP_FAILURE_RETRY(recv(gate, &go, 1, 0)) == 1) {
		wp_hooks_exec(preload, command);
		int cause = errno;
		send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
	}
	_exit(WP_CHILD_ERROR_CANNOT_RUN);
}

struct wp_child *wp_child_new(char *const *command, enum wp_hooks_mode hooks, GError **error)
{
	int gate;
	struct wp_preload preload;
	if (!check_runnable(command[0], error) || !wp_hooks_prepare(&preload, hooks, command[0], error))
		return NULL;
	pid_t pid = wp_fork_connected(&gate, error);
	if (pid < 0)
		return NULL;
	if (pid == 0)
		await_release(gate, command, &preload);

	/* Were SIGCHLD ignored, the kernel would discard the command's status. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
	struct wp_child *child = g_new(struct wp_child, 1);
	*child = (struct wp_child){.name = command[0], .pid = pid, .gate = gate};
	return child;
}

pid_t wp_child_pid(const struct wp_child *child)
{
	return child->pid;
}

bool wp_child_release(struct wp_child *child, GError **error)
{
	int cause;
	if (send(child->gate, "", 1, MSG_NOSIGNAL) != 1)
		return wp_fail(error, "interrupted before '%s' had started", child->name);
	if (TEMP_FAILURE_RETRY(recv(child->gate, &cause, sizeof cause, MSG_WAITALL)) == sizeof cause)
		return refuse(child->name, cause, error);
	child->released = true;
	return true;
}

bool wp_child_ended(struct wp_child *child, int *wait_status)
{
	/* This only looks: a tracer in this process needs to see the exit too, and takes the stops. */
	siginfo_t info = {0};
	waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT);
	if (!info.si_pid || info.si_code == CLD_TRAPPED)
		return false;
	*wait_status = wp_wait_status(&info);
	return true;
}

void wp_child_free(struct wp_child *child)
{
	if (!child)
		return;
	shutdown(child->gate, SHUT_RDWR);
	close(child->gate);
	waitpid(child->pid, NULL, child->released ? WNOHANG : 0);
	g_free(child);
}
