#include "collector/sources/drainer.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "collector/os/machine.h"
#include "collector/os/resources.h"
#include "collector/os/system.h"

#define MAX_LAST_TURNS 100

struct wp_drainer {
	int epoll_fd, stop_fd;
	struct wp_pipeline *pipeline;
	wp_turn *turn;
	void *source;
	GThread *thread;
	GMutex lock; /* held during a turn */
	bool stopping;
};

struct wp_drainer *wp_drainer_new(void)
{
	struct wp_drainer *drainer = g_new0(struct wp_drainer, 1);

	g_mutex_init(&drainer->lock);
	drainer->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	drainer->stop_fd = drainer->epoll_fd < 0 ? -1 : eventfd(0, EFD_CLOEXEC);
	if (drainer->stop_fd >= 0 && wp_drainer_watch(drainer, drainer->stop_fd))
		return drainer;

	int cause = errno;
	wp_drainer_free(drainer);
	errno = cause;
	return NULL;
}

void wp_drainer_free(struct wp_drainer *drainer)
{
	if (!drainer)
		return;
	wp_close_fd(&drainer->epoll_fd);
	wp_close_fd(&drainer->stop_fd);
	g_mutex_clear(&drainer->lock);
	g_free(drainer);
}

bool wp_drainer_watch(struct wp_drainer *drainer, int fd)
{
	return !epoll_ctl(drainer->epoll_fd, EPOLL_CTL_ADD, fd,
	                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

static void *drain(void *argument)
{
	struct wp_drainer *drainer = argument;
	bool hears_feeder = wp_drainer_watch(drainer, wp_pipeline_feeder_fd(drainer->pipeline));

	wp_schedule_prompt();
	for (int wait_ms = WP_TURN_UNFINISHED_MS;;) {
		struct epoll_event ready[16];

		epoll_wait(drainer->epoll_fd, ready, G_N_ELEMENTS(ready), wait_ms);

		G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = wp_drainer_hold(drainer);
		if (drainer->stopping)
			return NULL;
		wait_ms = wp_pipeline_backlog(drainer->pipeline) < WP_BACKLOG_FULL
		              ? drainer->turn(drainer->source)
		              : WP_TURN_BRISK_MS;
		if (!hears_feeder || wp_pipeline_feeder_is_busy(drainer->pipeline))
			wait_ms = MIN(wait_ms, WP_TURN_BRISK_MS);
	}
}

void wp_drainer_start(struct wp_drainer *drainer, struct wp_pipeline *pipeline, wp_turn *turn,
                      void *source)
{
	drainer->pipeline = pipeline;
	drainer->turn = turn;
	drainer->source = source;
	drainer->thread = g_thread_new("wallprof-drain", drain, drainer);
}

GMutexLocker *wp_drainer_hold(struct wp_drainer *drainer)
{
	return g_mutex_locker_new(&drainer->lock);
}

void wp_drainer_mark(struct wp_drainer *drainer, const char *name)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = wp_drainer_hold(drainer);
	struct wp_raw_event *mark = wp_pipeline_add_text(drainer->pipeline, name);

	mark->type = WP_EV_MARK;
	mark->time = wp_kernel_time();
}

bool wp_drainer_stop(struct wp_drainer *drainer)
{
	if (!drainer || !drainer->thread)
		return false;
	g_mutex_lock(&drainer->lock);
	drainer->stopping = true;
	g_mutex_unlock(&drainer->lock);
	eventfd_write(drainer->stop_fd, 1);
	g_thread_join(g_steal_pointer(&drainer->thread));
	for (int turns = 1;
	     drainer->turn(drainer->source) == WP_TURN_UNFINISHED_MS && turns < MAX_LAST_TURNS; turns++)
		g_usleep(WP_TURN_UNFINISHED_MS * G_TIME_SPAN_MILLISECOND);
	return true;
}
