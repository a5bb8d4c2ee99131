#include "collector/sources/bpf/sampler.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collector/counters/events.h"
#include "collector/sources/bpf/alignment.h"
#include "collector/sources/bpf/errors.h"
#include "collector/sources/perf_ring.h"

#define NS_PER_SECOND 1000000000
#define NOTABLE_DRIFT_SHARE 0.1

struct wp_sampler {
	GArray *timers;                 /* struct wp_timer */
	struct wp_alignment *alignment; /* or NULL */
	unsigned frequency_hz;
	bool cycles;
};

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
		struct wp_timer timer = {cpu, wp_perf_open(&attributes, -1, cpu), &kernel->cpus[cpu]};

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

static bool start(struct wp_sampler *sampler, struct wp_kernel_side *kernel, GError **error)
{
	if (open_timers(sampler, kernel)) {
		if (!sampler->cycles)
			sampler->alignment =
				wp_alignment_new((const void *)sampler->timers->data, sampler->timers->len,
			                     NS_PER_SECOND / sampler->frequency_hz);
		return true;
	}
	if (!sampler->cycles)
		return wp_bpf_fail(error, "start sampling", errno);
	g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_UNSUPPORTED,
	            "cannot sample cycles: %s. Many virtual machines have no such counter; "
	            "use --clock cpu-clock",
	            g_strerror(errno));
	return false;
}

struct wp_sampler *wp_sampler_new(struct wp_kernel_side *kernel,
                                  const struct wp_collector_options *options, GError **error)
{
	struct wp_sampler *sampler = g_new0(struct wp_sampler, 1);

	sampler->timers = g_array_new(false, false, sizeof(struct wp_timer));
	sampler->frequency_hz =
		wp_perf_allowed_frequency(options->frequency_hz ?: WP_DEFAULT_FREQUENCY_HZ);
	sampler->cycles = options->sample_event == WP_SAMPLE_CYCLES;
	if (start(sampler, kernel, error))
		return sampler;
	wp_sampler_free(sampler);
	return NULL;
}

void wp_sampler_free(struct wp_sampler *sampler)
{
	if (!sampler)
		return;
	wp_alignment_free(sampler->alignment);
	for (size_t i = 0; i < sampler->timers->len; i++)
		close(g_array_index(sampler->timers, struct wp_timer, i).fd);
	g_array_unref(sampler->timers);
	g_free(sampler);
}

unsigned wp_sampler_frequency(const struct wp_sampler *sampler)
{
	return sampler->frequency_hz;
}

uint32_t wp_sampler_describe(const struct wp_sampler *sampler, struct wp_writer *writer)
{
	struct wp_counter counter = {
		.name = wp_writer_string(writer, sampler->cycles ? "cycles" : "cpu-clock"),
		.frequency_hz = sampler->frequency_hz,
		.flags = WP_COUNTER_CLOCK | (sampler->alignment ? WP_COUNTER_ALIGNED : 0),
	};

	return wp_writer_counter(writer, &counter);
}

void wp_sampler_check(struct wp_sampler *sampler)
{
	if (sampler->alignment)
		wp_alignment_check(sampler->alignment);
}

/* A pinned event that found no free counter is in an error state, and reads as an empty file. */
static void note_unscheduled(const struct wp_sampler *sampler, struct wp_writer *writer)
{
	unsigned unscheduled = 0;
	uint64_t count;

	for (size_t i = 0; i < sampler->timers->len; i++)
		unscheduled +=
			!read(g_array_index(sampler->timers, struct wp_timer, i).fd, &count, sizeof(count));
	if (!unscheduled)
		return;

	g_autofree char *note =
		g_strdup_printf("The cycle counter could not be scheduled on %u of %u CPUs, which gave no "
	                    "samples from then "
	                    "on: other pinned events fill the PMU. Record with --clock cpu-clock.",
	                    unscheduled, sampler->timers->len);
	wp_writer_property(writer, WP_PROP_NOTE "unscheduled", note);
}

void wp_sampler_write_notes(const struct wp_sampler *sampler, struct wp_writer *writer)
{
	if (sampler->cycles)
		note_unscheduled(sampler, writer);
	if (sampler->alignment && wp_alignment_drifted_share(sampler->alignment) > NOTABLE_DRIFT_SHARE)
		wp_writer_property(writer, WP_PROP_NOTE "drift",
		                   "The CPUs' samples kept falling out of step, as when other profilers "
		                   "start and stop. Shares of very short phases are less sure.");
}
