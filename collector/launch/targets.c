#include "collector/launch/targets.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/os/system.h"
#include "symbols/elf/proc.h"

struct wp_targets {
	size_t count;
	int pidfds[];
};

struct wp_targets *wp_targets_new(const pid_t *pids, GError **error)
{
	size_t count = 0;
	while (pids && pids[count])
		count++;

	struct wp_targets *targets = g_malloc0(sizeof(*targets) + count * sizeof(int));
	for (size_t i = 0; i < count; i++) {
		int fd = (int)syscall(SYS_pidfd_open, pids[i], 0);
		if (fd >= 0) {
			targets->pidfds[targets->count++] = fd;
			continue;
		}
		if (errno == ESRCH || errno == EINVAL || errno == ENOENT)
			wp_fail(error,
			        "there is no process %d. 'ps -e' lists them; for a thread, give "
			        "the number of its process",
			        pids[i]);
		else
			wp_fail_errno(error, "cannot watch process %d", pids[i]);
		wp_targets_free(targets);
		return NULL;
	}
	return targets;
}

void wp_targets_free(struct wp_targets *targets)
{
	while (targets && targets->count)
		close(targets->pidfds[--targets->count]);
	g_free(targets);
}

int wp_targets_running(struct wp_targets *targets)
{
	for (; targets->count; close(targets->pidfds[--targets->count])) {
		struct pollfd last = {targets->pidfds[targets->count - 1], POLLIN, 0};
		if (poll(&last, 1, 0) <= 0)
			return last.fd;
	}
	return -1;
}

char **wp_target_command(pid_t pid)
{
	size_t size = 0;
	g_autofree char *text = wp_proc_read(pid, "cmdline", &size);
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	if (!size) {
		g_autofree char *name = g_strdup_printf("process %d", pid);
		g_strv_builder_add(words, name);
	}
	for (size_t at = 0; text && at < size; at += strlen(text + at) + 1)
		g_strv_builder_add(words, text + at);
	return g_strv_builder_end(words);
}
