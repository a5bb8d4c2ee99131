/* Samples that all CPUs take at one instant are a snapshot of the program, which analysis needs for
 * phases shorter than the period.
 *
 * A cpu-clock timer keeps the phase that it was started at, and setting its period restarts it.
 * So a thread on each CPU restarts that CPU's timer on a common grid of instants, sees when the
 * next tick was really due, and tries again, earlier or later by the error that it saw.
 */
#include "collector/sources/bpf/sampler.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collector/counters/events.h"
#include "collector/os/machine.h"
#include "collector/sources/bpf/errors.h"
#include "collector/sources/perf_ring.h"

#define NS_PER_SECOND 1000000000
#define TOLERANCE_NS 2000 /* either side of the grid */
#define DRIFT_NS 20000    /* worth a caveat */
#define PATIENCE_PERIODS 32
#define LEAST_PATIENCE_NS 32000000 /* a disturbance is no shorter at a high rate */
#define SPIN_NS \
	1500000 /* a wait this short is not trusted to a sleep, nor an interrupt to idling */
#define LONGEST_ALIGNED_PERIOD_NS 20000000

struct timer {
	int cpu, fd;
	uint64_t period;
	struct wp_bpf_cpu *shared;
	uint64_t deadline; /* for aligning it */
	bool on_grid;
};

struct wp_sampler {
	GArray *timers;
	unsigned frequency_hz;
	bool cycles, aligned;
	bool lacks_cycles;
};

static void close_timers(struct wp_sampler *sampler)
{
	for (size_t i = 0; i < sampler->timers->len; i++)
		close(g_array_index(sampler->timers, struct timer, i).fd);
	g_array_set_size(sampler->timers, 0);
}

static bool open_timers(struct wp_sampler *sampler, struct wp_kernel_side *kernel)
{
	uint64_t period = NS_PER_SECOND / sampler->frequency_hz;
	struct perf_event_attr attributes = {
		.type = sampler->cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = sampler->cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_SW_CPU_CLOCK,
		.freq = sampler->cycles,
		.sample_period = sampler->cycles ? sampler->frequency_hz : period,
		.pinned = 1, /* taking turns with other events would leave holes, and shift a timer */
		.exclude_idle = !sampler->cycles,
	};

	for (int cpu = wp_cpulist_next(&kernel->online, 0); cpu >= 0;
	     cpu = wp_cpulist_next(&kernel->online, cpu + 1)) {
		struct timer timer = {.cpu = cpu,
		                      .fd = wp_perf_open(&attributes, -1, cpu),
		                      .period = period,
		                      .shared = &kernel->cpus[cpu]};

		if (timer.fd < 0 && errno == ENODEV && !sampler->cycles)
			continue; /* the CPU has gone offline */
		if (timer.fd < 0)
			return false;
		g_array_append_val(sampler->timers, timer);
		if (ioctl(timer.fd, PERF_EVENT_IOC_SET_BPF, kernel->sample_program_fd))
			return false;
	}
	return true;
}

static void sleep_until_near(uint64_t time)
{
	uint64_t now = wp_kernel_time();

	if (time > now + SPIN_NS)
		g_usleep((time - now - SPIN_NS) / 1000);
}

/* Restarts the timer `lead` before a point of the grid, and gives how late the next tick was. */
static bool restart(struct timer *timer, int64_t lead, int64_t *lateness)
{
	volatile __u64 *tick = &timer->shared->last_tick;
	uint64_t point = ((wp_kernel_time() + lead) / timer->period + 1) * timer->period;
	uint64_t expected = point + timer->period;

	sleep_until_near(point - lead);
	while (wp_kernel_time() < point - lead)
		continue;
	if (ioctl(timer->fd, PERF_EVENT_IOC_PERIOD, &timer->period))
		return false;
	*tick = 0;
	sleep_until_near(expected);
	while (!*tick && wp_kernel_time() < expected + timer->period)
		continue;
	*lateness = (int64_t)(*tick - expected);
	return *tick;
}

/* Returns its argument on success. A CPU outside our cpuset is outside the command's too. */
static void *align_timer(void *argument)
{
	struct timer *timer = argument;
	struct wp_cpulist only = {0};
	int64_t lead = 0, lateness;

	wp_cpulist_add(&only, timer->cpu);
	if (sched_setaffinity(0, sizeof(only.words), (cpu_set_t *)only.words))
		return timer;
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
	while (!timer->on_grid && wp_kernel_time() < timer->deadline) {
		if (!restart(timer, lead, &lateness))
			continue;
		timer->on_grid = ABS(lateness) <= TOLERANCE_NS;
		/* Part of an error is noise, and a large one is a disturbance. */
		if (ABS(lateness) < (int64_t)timer->period / 8)
			lead = MAX(lead + (lead ? lateness / 2 : lateness), 0);
	}
	return timer->on_grid ? timer : NULL;
}

static bool align(struct wp_sampler *sampler)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new();
	bool aligned = true;

	for (size_t i = 0; i < sampler->timers->len; i++) {
		struct timer *timer = &g_array_index(sampler->timers, struct timer, i);

		timer->deadline =
			wp_kernel_time() + MAX(PATIENCE_PERIODS * timer->period, LEAST_PATIENCE_NS);
		g_ptr_array_add(threads, g_thread_try_new("wallprof-align", align_timer, timer, NULL));
	}
	for (size_t i = 0; i < threads->len; i++)
		aligned &= threads->pdata[i] && g_thread_join(threads->pdata[i]);
	return aligned;
}

static bool start(struct wp_sampler *sampler, struct wp_kernel_side *kernel,
                  enum wp_sample_event event, GError **error)
{
	sampler->cycles = event != WP_SAMPLE_CPU_CLOCK;
	if (sampler->cycles && open_timers(sampler, kernel))
		return true;
	if (event == WP_SAMPLE_CYCLES) {
		g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_UNSUPPORTED,
		            "cannot sample cycles: %s. Many virtual machines have no such counter; "
		            "use --clock cpu-clock",
		            g_strerror(errno));
		return false;
	}
	close_timers(sampler);
	sampler->lacks_cycles = sampler->cycles;
	sampler->cycles = false;
	if (!open_timers(sampler, kernel))
		return wp_bpf_fail(error, "start sampling", errno);
	sampler->aligned =
		NS_PER_SECOND / sampler->frequency_hz <= LONGEST_ALIGNED_PERIOD_NS && align(sampler);
	return true;
}

struct wp_sampler *wp_sampler_new(struct wp_kernel_side *kernel,
                                  const struct wp_collector_options *options, GError **error)
{
	struct wp_sampler *sampler = g_new0(struct wp_sampler, 1);

	sampler->timers = g_array_new(false, false, sizeof(struct timer));
	sampler->frequency_hz =
		wp_perf_allowed_frequency(options->frequency_hz ?: WP_DEFAULT_FREQUENCY_HZ);
	if (start(sampler, kernel, options->sample_event, error))
		return sampler;
	wp_sampler_free(sampler);
	return NULL;
}

void wp_sampler_free(struct wp_sampler *sampler)
{
	if (!sampler)
		return;
	close_timers(sampler);
	g_array_unref(sampler->timers);
	g_free(sampler);
}

uint32_t wp_sampler_describe(const struct wp_sampler *sampler, struct wp_writer *writer)
{
	struct wp_counter counter = {
		.name = wp_writer_string(writer, sampler->cycles ? "cycles" : "cpu-clock"),
		.frequency_hz = sampler->frequency_hz,
		.flags = WP_COUNTER_CLOCK | (sampler->aligned ? WP_COUNTER_ALIGNED : 0),
	};
	uint32_t id = wp_writer_counter(writer, &counter);

	if (sampler->lacks_cycles)
		wp_writer_counter(writer, &(struct wp_counter){.name = wp_writer_string(writer, "cycles"),
		                                               .flags = WP_COUNTER_MISSING});
	return id;
}

bool wp_sampler_drifted(const struct wp_sampler *sampler)
{
	for (size_t i = 0; sampler->aligned && i < sampler->timers->len; i++) {
		const struct timer *timer = &g_array_index(sampler->timers, struct timer, i);
		uint64_t phase = timer->shared->last_tick % timer->period;

		if (timer->on_grid && MIN(phase, timer->period - phase) > DRIFT_NS)
			return true;
	}
	return false;
}
