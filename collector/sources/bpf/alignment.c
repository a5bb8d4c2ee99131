#include "collector/sources/bpf/alignment.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "collector/os/machine.h"

#define TOLERANCE_NS 2000 /* either side of the grid, at the first attempt */
#define DRIFT_NS 20000    /* a timer this far from the grid is restarted */
#define PATIENCE_NS 1000000000
#define LONGEST_PERIOD_NS (1000000000 / WP_LOWEST_ALIGNED_HZ)
/* At the start, a wait this short is not trusted to a sleep, nor an interrupt to an idle CPU. */
#define FIRST_SPIN_NS 1500000
/* During the run, spinning takes the CPU from the program. */
#define LATER_SPIN_NS 150000
#define LATER_ATTEMPTS 4

struct grid_timer {
	struct wp_timer timer;
	uint64_t period;
	int64_t lead; /* how long before a point of the grid it must be restarted */
	bool on_grid; /* it was put there; a CPU outside our cpuset is outside the command's too */
	gint queued;  /* for a restart */
};

struct wp_alignment {
	GThreadPool *restarter;
	uint64_t started, last_check, drifted_ns;
	unsigned count;
	struct grid_timer timers[];
};

static bool move_to_cpu(int cpu)
{
	struct wp_cpulist only = {0};

	wp_cpulist_add(&only, cpu);
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
	return !sched_setaffinity(0, sizeof(only.words), (cpu_set_t *)only.words);
}

static void sleep_until_near(uint64_t time, uint64_t spin_ns)
{
	uint64_t now = wp_kernel_time();

	if (time > now + spin_ns)
		g_usleep((time - now - spin_ns) / 1000);
}

/* Restarts the timer at the next point of the grid, and returns that. Returns 0 if the thread did
 * not have the CPU at that instant. */
static uint64_t restart(struct grid_timer *own, uint64_t spin_ns)
{
	uint64_t point = ((wp_kernel_time() + own->lead) / own->period + 1) * own->period, now;

	sleep_until_near(point - own->lead, spin_ns);
	while ((now = wp_kernel_time()) < point - own->lead)
		continue;
	if (now > point - own->lead + DRIFT_NS / 2 ||
	    ioctl(own->timer.fd, PERF_EVENT_IOC_PERIOD, &own->period))
		return 0;
	__atomic_store_n(&own->timer.shared->last_tick, 0, __ATOMIC_RELAXED);
	return point;
}

/* Returns when the tick that is expected at `expected` was due, or 0 if none came. */
static uint64_t await_tick(const struct grid_timer *own, uint64_t expected)
{
	volatile __u64 *tick = &own->timer.shared->last_tick;

	sleep_until_near(expected, FIRST_SPIN_NS);
	while (!*tick && wp_kernel_time() < expected + own->period)
		continue;
	return *tick;
}

/* Returns its argument on success. The tolerance grows with each miss, up to half of a drift. */
static void *align_timer(void *argument)
{
	struct grid_timer *own = argument;
	uint64_t deadline = wp_kernel_time() + PATIENCE_NS;
	int64_t tolerance = TOLERANCE_NS;

	if (!move_to_cpu(own->timer.cpu))
		return own;
	while (!own->on_grid && wp_kernel_time() < deadline) {
		uint64_t point = restart(own, FIRST_SPIN_NS);
		uint64_t tick = point ? await_tick(own, point + own->period) : 0;
		int64_t lateness = (int64_t)(tick - point - own->period);

		if (!tick)
			continue;
		own->on_grid = ABS(lateness) <= tolerance;
		tolerance = MIN(tolerance + TOLERANCE_NS / 4, DRIFT_NS / 2);
		/* Part of an error is noise, and a large one is a disturbance. */
		if (ABS(lateness) < (int64_t)own->period / 8)
			own->lead = MAX(own->lead + (own->lead ? lateness / 2 : lateness), 0);
	}
	return own->on_grid ? own : NULL;
}

static bool align_all(struct wp_alignment *alignment)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new();
	bool aligned = true;

	for (unsigned i = 0; i < alignment->count; i++)
		g_ptr_array_add(
			threads, g_thread_try_new("wallprof-align", align_timer, &alignment->timers[i], NULL));
	for (unsigned i = 0; i < threads->len; i++)
		aligned &= threads->pdata[i] && g_thread_join(threads->pdata[i]);
	return aligned;
}

/* The next check shows whether it worked. */
static void realign_timer(void *argument, G_GNUC_UNUSED void *context)
{
	struct grid_timer *own = argument;
	int attempts = move_to_cpu(own->timer.cpu) ? LATER_ATTEMPTS : 0;

	while (attempts-- && !restart(own, LATER_SPIN_NS))
		continue;
	g_atomic_int_set(&own->queued, false);
}

struct wp_alignment *wp_alignment_new(const struct wp_timer *timers, unsigned count,
                                      uint64_t period_ns)
{
	struct wp_alignment *alignment =
		g_malloc0(sizeof(*alignment) + count * sizeof(*alignment->timers));

	alignment->count = count;
	for (unsigned i = 0; i < count; i++)
		alignment->timers[i] = (struct grid_timer){.timer = timers[i], .period = period_ns};
	if (period_ns > LONGEST_PERIOD_NS || !align_all(alignment)) {
		g_free(alignment);
		return NULL;
	}
	alignment->restarter = g_thread_pool_new(realign_timer, NULL, 1, true, NULL);
	alignment->started = alignment->last_check = wp_kernel_time();
	return alignment;
}

void wp_alignment_free(struct wp_alignment *alignment)
{
	if (alignment)
		g_thread_pool_free(alignment->restarter, true, true);
	g_free(alignment);
}

void wp_alignment_check(struct wp_alignment *alignment)
{
	uint64_t now = wp_kernel_time();
	bool drifted = false;

	for (struct grid_timer *own = alignment->timers; own < alignment->timers + alignment->count;
	     own++) {
		uint64_t phase =
			__atomic_load_n(&own->timer.shared->last_tick, __ATOMIC_RELAXED) % own->period;

		if (!own->on_grid || MIN(phase, own->period - phase) <= DRIFT_NS)
			continue;
		drifted = true;
		if (g_atomic_int_compare_and_exchange(&own->queued, false, true))
			g_thread_pool_push(alignment->restarter, own, NULL);
	}
	/* On average, the drift began halfway between two checks. */
	alignment->drifted_ns += drifted ? (now - alignment->last_check) / 2 : 0;
	alignment->last_check = now;
}

double wp_alignment_drifted_share(const struct wp_alignment *alignment)
{
	return (double)alignment->drifted_ns /
	       (double)MAX(alignment->last_check - alignment->started, 1);
}
