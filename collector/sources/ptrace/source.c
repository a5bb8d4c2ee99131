/* The ptrace backend: a wall-clock profile wherever a debugger works.
 *
 * The kernel ties tracees to one thread, so a thread of this source seizes the command, serves its
 * stops and polls. A timer's signal breaks its waits. When that thread ends, for whatever reason,
 * the kernel lets every tracee go on.
 */
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "collector/os/machine.h"
#include "collector/os/resources.h"
#include "collector/os/system.h"
#include "collector/sources/ptrace/poller.h"
#include "collector/sources/source.h"
#include "symbols/elf/proc.h"

#define DEFAULT_HZ 99
#define MAX_HZ 1000
#define MAX_LAST_STOPS 100
#define SECOND_NS 1000000000
#define TICK_SIGNAL SIGRTMIN
#define FOLLOWED \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC)

enum stage {
	SEIZING,
	RUNNING,
	STOPPING,
};

struct source {
	unsigned hz;
	bool no_arguments;
	GThread *tracer;

	GMutex lock; /* over the rest. The tracer holds it except while it waits. */
	GCond changed;
	enum stage stage;
	GArray *commands; /* the pids of those that live */
	pid_t to_seize;   /* 0 once that is done */
	int failure;      /* its errno */
	struct wp_pipeline *pipeline;
	struct wp_poller *poller;
	bool paused, begun, resumed;
};

static void on_tick(int signal G_GNUC_UNUSED)
{
}

static int start_timer(uint64_t period_ns, timer_t *timer)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
	event._sigev_un._tid = gettid();
	struct timespec period = {period_ns / SECOND_NS, period_ns % SECOND_NS};
	sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = on_tick}, NULL);
	if (timer_create(CLOCK_MONOTONIC, &event, timer) != 0)
		return errno;
	timer_settime(*timer, 0, &(struct itimerspec){period, period}, NULL);
	return 0;
}

/* Waits for a stop or an exit, and leaves it to be taken. Returns its thread, or 0 at a tick. */
static pid_t peek(struct source *source, siginfo_t *info)
{
	sigset_t tick;
	sigemptyset(&tick);
	sigaddset(&tick, TICK_SIGNAL);
	*info = (siginfo_t){0};
	g_mutex_unlock(&source->lock);
	pthread_sigmask(SIG_UNBLOCK, &tick, NULL);
	waitid(P_ALL, 0, info, WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD);
	pthread_sigmask(SIG_BLOCK, &tick, NULL);
	g_mutex_lock(&source->lock);
	return info->si_pid;
}

static bool is_last_command(struct source *source, pid_t tid)
{
	for (unsigned i = 0; i < source->commands->len; i++)
		if (g_array_index(source->commands, pid_t, i) == tid)
			return g_array_remove_index_fast(source->commands, i)->len == 0;
	return false;
}

/* Returns false at the last command's exit. This process may be its parent, which needs the status,
 * so it is not reaped here. */
static bool take(struct source *source, const siginfo_t *info)
{
	pid_t tid = info->si_pid;
	siginfo_t taken = {0};
	if (info->si_code == CLD_TRAPPED || info->si_code == CLD_STOPPED) {
		/* Without WEXITED, this finds nothing if the thread was killed since the peek. */
		waitid(P_PID, tid, &taken, WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
		if (taken.si_code == CLD_TRAPPED)
			wp_poller_stopped(source->poller, tid, W_STOPCODE(taken.si_status));
		return true;
	}
	wp_poller_exited(source->poller, tid, wp_wait_status(info));
	if (is_last_command(source, tid))
		return false;
	waitid(P_PID, tid, &taken, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
	return true;
}

/* With very many threads, polls are spaced out so that they take at most half of the time. */
static void trace(struct source *source, uint64_t period_ns)
{
	uint64_t due = wp_kernel_time() + period_ns / 2;
	for (int last_stops = MAX_LAST_STOPS; last_stops;) {
		siginfo_t info;
		pid_t found = peek(source, &info);
		if (found && !take(source, &info))
			return;
		/* The launcher may have seen the command's exit first, behind other threads' stops. */
		if (source->stage == STOPPING)
			last_stops = found ? last_stops - 1 : 0;
		uint64_t now = wp_kernel_time();
		if (now < due || source->stage != RUNNING)
			continue;
		if (!source->paused && wp_pipeline_backlog(source->pipeline) < WP_BACKLOG_FULL) {
			wp_poller_poll(source->poller, source->resumed);
			source->resumed = false;
		}
		uint64_t after = wp_kernel_time();
		due = MAX(now + period_ns * 9 / 10, after + (after - now));
		wp_pipeline_advance(source->pipeline, after - MIN(after, WP_POLLER_BACKDATING_NS));
	}
}

static void *run_tracer(void *data)
{
	struct source *source = data;
	uint64_t period_ns = SECOND_NS / source->hz;
	timer_t timer;
	wp_schedule_prompt();
	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&source->lock);
	int timer_failure = start_timer(period_ns, &timer);
	while (source->stage == SEIZING) {
		if (source->to_seize) {
			source->failure = timer_failure
			                      ?: ptrace(PTRACE_SEIZE, source->to_seize, NULL, (void *)FOLLOWED)
			                         ? errno
			                         : 0;
			source->to_seize = 0;
			g_cond_broadcast(&source->changed);
		}
		g_cond_wait(&source->changed, &source->lock);
	}
	if (source->poller)
		trace(source, period_ns);
	if (!timer_failure)
		timer_delete(timer);
	return NULL;
}

static bool refuse(int cause, GError **error)
{
	g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_PERMISSION,
	            "cannot trace the command: %s\nptrace needs kernel.yama.ptrace_scope at 0 or 1, a "
	            "container that allows it, and no debugger on wallprof. Or use --sudo.",
	            g_strerror(cause));
	return false;
}

static void *source_open(const struct wp_collector_options *options, GError **error)
{
	g_autoptr(GError) unusable = NULL;
	if (!wp_proc_is_usable(&unusable)) {
		g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_UNSUPPORTED,
		            "cannot poll the command: %s", unusable->message);
		return NULL;
	}
	g_autofree char *scope = wp_read_text("/proc/sys/kernel/yama/ptrace_scope");
	bool forbidden = scope && *scope >= (geteuid() == 0 ? '3' : '2');
	/* No process has the number 0, so anything but ESRCH comes from a filter. */
	if (forbidden || (ptrace(PTRACE_INTERRUPT, 0, NULL, NULL) != 0 && errno != ESRCH)) {
		refuse(forbidden ? EPERM : errno, error);
		return NULL;
	}
	struct source *source = g_new0(struct source, 1);
	source->hz = MIN(options->frequency_hz ?: DEFAULT_HZ, MAX_HZ);
	source->no_arguments = options->no_arguments;
	source->paused = options->start_paused;
	source->commands = g_array_new(false, false, sizeof(pid_t));
	g_mutex_init(&source->lock);
	g_cond_init(&source->changed);
	source->tracer = g_thread_new("wp-tracer", run_tracer, source);
	return source;
}

static bool source_follow(void *data, pid_t pid, GError **error)
{
	struct source *source = data;
	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&source->lock);
	g_array_append_val(source->commands, pid);
	source->to_seize = pid;
	g_cond_broadcast(&source->changed);
	while (source->to_seize)
		g_cond_wait(&source->changed, &source->lock);
	return !source->failure || refuse(source->failure, error);
}

static void add_of_run(struct wp_raw_event *event, enum wp_event_type type)
{
	event->time = wp_kernel_time();
	event->type = type;
}

static void source_start(void *data, struct wp_writer *writer, struct wp_stacks *stacks,
                         struct wp_pipeline *pipeline)
{
	struct source *source = data;
	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&source->lock);
	g_autofree char *note = g_strdup_printf(
		"Threads were polled through ptrace %u times a second. Shares of time are estimates, and "
		"who waited for whom was not seen. For that, record with --sudo.",
		source->hz);
	wp_writer_property(writer, WP_PROP_BACKEND, "ptrace");
	wp_writer_property(writer, WP_PROP_LACKS, "switches wakeups syncs");
	wp_writer_property(writer, WP_PROP_NOTE "ptrace", note);
	source->pipeline = pipeline;
	source->poller = wp_poller_new(pipeline, stacks, SECOND_NS / source->hz, source->no_arguments);
	for (unsigned i = 0; i < source->commands->len; i++)
		wp_poller_follow(source->poller, g_array_index(source->commands, pid_t, i));
	if ((source->begun = !source->paused))
		add_of_run(wp_pipeline_add(pipeline, 0, NULL), WP_EV_START);
	source->stage = RUNNING;
	g_cond_broadcast(&source->changed);
}

static void source_set_paused(void *data, bool paused)
{
	struct source *source = data;
	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&source->lock);
	if (paused == source->paused)
		return;
	add_of_run(wp_pipeline_add(source->pipeline, 0, NULL), paused          ? WP_EV_PAUSE
	                                                       : source->begun ? WP_EV_RESUME
	                                                                       : WP_EV_START);
	source->paused = paused;
	source->begun = source->resumed = true;
}

static void source_mark(void *data, const char *name)
{
	struct source *source = data;
	g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&source->lock);
	add_of_run(wp_pipeline_add_text(source->pipeline, name), WP_EV_MARK);
}

static void source_stop(void *data)
{
	struct source *source = data;
	g_mutex_lock(&source->lock);
	source->stage = STOPPING;
	g_cond_broadcast(&source->changed);
	g_mutex_unlock(&source->lock);
	g_clear_pointer(&source->tracer, g_thread_join);
}

static void source_free(void *data)
{
	struct source *source = data;
	source_stop(source);
	wp_poller_free(source->poller);
	g_array_unref(source->commands);
	g_mutex_clear(&source->lock);
	g_cond_clear(&source->changed);
	g_free(source);
}

const struct wp_source_type wp_ptrace_source = {
	.open = source_open,
	.free = source_free,
	.follow = source_follow,
	.start = source_start,
	.set_paused = source_set_paused,
	.mark = source_mark,
	.stop = source_stop,
};
