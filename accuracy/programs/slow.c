/* Preloaded, this makes one part of any program really slower, with no change to its code.
 * Record the slowed program, predict the gain of undoing the slow-down, and the plain program
 * is the truth.
 *
 *   SLOW_MODULE=libz.so       the start of the file's name, without its folder
 *   SLOW_RANGE=1a20+3f0       a function's address and size in it, as `nm -S` prints; or unset
 *   SLOW_FACTOR=2             1 pays for the signals and slows nothing else
 *
 * Each thread is interrupted every 0.7 ms of its CPU time. If the part is on its stack, it
 * repeats that time in the handler.
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const char *module;
static unsigned long start, size = -1;
static double factor = 1;
static __thread __attribute__((tls_model("initial-exec"))) long resumed_ns;

static long cpu_ns(void)
{
	struct timespec t;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec * 1000000000L + t.tv_nsec;
}

static int in_target(void *address)
{
	struct dl_find_object found;

	if (_dl_find_object(address, &found))
		return 0;
	const struct link_map *map = found.dlfo_link_map;
	const char *name = *map->l_name ? basename(map->l_name) : program_invocation_short_name;

	return strncmp(name, module, strlen(module)) == 0 &&
	       (unsigned long)address - map->l_addr - start < size;
}

static void on_tick(int signal)
{
	void *stack[64];
	int saved = errno, hit = 0;
	long now = cpu_ns(), end = now + (now - resumed_ns) * (factor - 1);

	for (int i = backtrace(stack, 64); i-- && !hit;)
		hit = in_target(stack[i]);
	while (hit && cpu_ns() < end) {
		unsigned long x = signal;
		for (int i = 0; i < 4000; i++) {
			x = x * 6364136223846793005UL + 1;
			__asm__ volatile("" : "+r"(x));
		}
	}
	resumed_ns = cpu_ns();
	errno = saved;
}

/* Some programs block every signal in their workers. */
int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
	int (*real)(int, const sigset_t *, sigset_t *) = dlsym(RTLD_NEXT, "pthread_sigmask");
	sigset_t allowed;

	if (!newmask)
		return real(how, newmask, oldmask);
	allowed = *newmask;
	sigdelset(&allowed, SIGTRAP);
	return real(how, &allowed, oldmask);
}

/* New threads inherit the event, but a forked child needs one of its own. */
static void start_ticks(void)
{
	struct perf_event_attr tick = {
		.size = sizeof tick,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = 700000,
		.exclude_kernel = 1,
		.inherit = 1,
		.inherit_thread = 1,
		.sigtrap = 1,
		.remove_on_exec = 1,
	};

	resumed_ns = cpu_ns();
	if (syscall(SYS_perf_event_open, &tick, 0, -1, -1, PERF_FLAG_FD_CLOEXEC) < 0) {
		perror("slow.c: perf_event_open");
		_exit(125);
	}
}

__attribute__((constructor)) static void begin(void)
{
	struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
	void *warm[1];
	const char *name = getenv("SLOW_MODULE");

	if (!name)
		return;
	module = strdup(name); /* a server may write its title over the environment */
	if (getenv("SLOW_RANGE"))
		sscanf(getenv("SLOW_RANGE"), "%lx+%lx", &start, &size);
	if (getenv("SLOW_FACTOR"))
		factor = atof(getenv("SLOW_FACTOR"));
	backtrace(warm, 1); /* loads the unwinder, which a handler must not do */
	sigaction(SIGTRAP, &action, NULL);
	start_ticks();
	pthread_atfork(NULL, NULL, start_ticks);
}
