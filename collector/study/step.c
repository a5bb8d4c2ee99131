#include "collector/study/step.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/os/system.h"

#define KEPT_OUTPUT_BYTES (1 << 20)
#define LAST_WORDS_BYTES 600
#define LAST_WORDS_LINES 5

struct child_setup {
	const struct wp_step *step;
	struct wp_signals *signals;
	struct sigaction on_pipe, on_file_size; /* as they were before wp_signals_new() */
};

static void restore_dispositions(const struct child_setup *setup)
{
	sigaction(SIGPIPE, &setup->on_pipe, NULL);
	sigaction(SIGXFSZ, &setup->on_file_size, NULL);
}

static void set_up_child(void *data)
{
	const struct child_setup *setup = data;
	const struct wp_step *step = setup->step;

	restore_dispositions(setup);
	wp_signals_unblock(setup->signals);
	if (step->user && (setresuid(0, 0, 0) != 0 || setresgid(getgid(), getgid(), getgid()) != 0 ||
	                   (!step->is_recorder && !wp_invoker_become(step->user, NULL))))
		_exit(1);
}

static int open_input(void)
{
	struct stat status;

	if (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
	    lseek(STDIN_FILENO, 0, SEEK_SET) == 0)
		return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static bool create(const char *path, int *fd, GError **error)
{
	*fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	return *fd >= 0 || wp_fail_errno(error, "cannot write %s", path);
}

static void take_signals(struct wp_signals *signals, pid_t pid, struct wp_step_result *result)
{
	for (struct wp_signal signal; wp_signals_next(signals, &signal);) {
		/* A script's background job ignores SIGINT, yet `kill -INT $!` means to end it. */
		if (signal.ignored && (signal.number != SIGINT || signal.to_group))
			continue;
		if (pid && !signal.to_group)
			kill(pid, signal.number);
		result->signal = signal.number;
	}
}

static off_t size_of(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_size : 0;
}

bool wp_step_run(const struct wp_step *step, struct wp_step_result *result, GError **error)
{
	WP_AUTO_FD int in = open_input(), out = -1, err = -1;
	struct child_setup setup = {.step = step};
	GPid pid;

	*result = (struct wp_step_result){0};
	sigaction(SIGPIPE, NULL, &setup.on_pipe);
	sigaction(SIGXFSZ, NULL, &setup.on_file_size);
	if (!create(step->out, &out, error) || !create(step->err, &err, error) ||
	    !(setup.signals = wp_signals_new(error)))
		return false;

	bool started =
		g_spawn_async_with_fds(NULL, step->arguments, step->environment,
	                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
	                           set_up_child, &setup, &pid, in, out, err, error);

	while (started && waitpid(pid, &result->wait_status, WNOHANG) == 0) {
		poll(&(struct pollfd){wp_signals_fd(setup.signals), POLLIN, 0}, 1, -1);
		take_signals(setup.signals, pid, result);
	}
	take_signals(setup.signals, 0, result);
	wp_signals_free(setup.signals);
	restore_dispositions(&setup);
	if (!size_of(step->out))
		unlink(step->out);
	if (!size_of(step->err))
		unlink(step->err);
	return started;
}

char *wp_step_last_words(const struct wp_step *step)
{
	const char *path = size_of(step->err) ? step->err : step->out;
	WP_AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	char tail[LAST_WORDS_BYTES + 1] = "";
	off_t size = size_of(path);

	if (pread(fd, tail, LAST_WORDS_BYTES, MAX(size - LAST_WORDS_BYTES, 0)) <= 0)
		return g_strdup("");

	g_auto(GStrv) lines = g_strsplit(g_strchomp(tail), "\n", -1);
	guint count = g_strv_length(lines);

	return g_strjoinv("\n", lines + count - MIN(count, LAST_WORDS_LINES));
}

void wp_step_trim_output(const struct wp_step *step)
{
	const char *paths[] = {step->out, step->err};

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		if (size_of(paths[i]) > KEPT_OUTPUT_BYTES && truncate(paths[i], KEPT_OUTPUT_BYTES) != 0)
			unlink(paths[i]);
}
