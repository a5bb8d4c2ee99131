#include "collector/sources/perf/tracefs.h"

#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#define TRACING "/sys/kernel/tracing"
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* On a thread of its own, so that the rest of the process stays in its namespace. */
static void *mount_privately(void *fd)
{
	if (unshare(CLONE_NEWNS) == 0 && mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
	    mount("tracefs", TRACING, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0)
		*(int *)fd = open(TRACING "/events", OPEN_FOLDER);
	return NULL;
}

int wp_tracefs_open_events(void)
{
	int fd = open(TRACING "/events", OPEN_FOLDER);

	if (fd < 0)
		g_thread_join(g_thread_new("wallprof-tracefs", mount_privately, &fd));
	return fd >= 0 ? fd : open("/sys/kernel/debug/tracing/events", OPEN_FOLDER);
}

char *wp_tracefs_format(int events_fd, const char *tracepoint)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s/format", events_fd, tracepoint);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}
