#include "collector/sources/bpf/counters.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collector/counters/accesses.h"
#include "collector/counters/events.h"
#include "collector/os/machine.h"
#include "collector/sources/bpf/errors.h"
#include "collector/sources/perf_ring.h"

/* One event on the CPUs of one PMU, which is a counter of the recording. */
struct counter {
	const char *name;
	struct wp_bpf_counter shared;
	GArray *fds; /* empty if the machine lacks it */
};

struct wp_counters {
	struct wp_kernel_side *kernel;
	GArray *events, *counters;
	GArray *leaders; /* descriptors of events that only lead another's group */
	unsigned frequency_hz;
};

static void close_all(GArray *fds)
{
	for (guint i = 0; i < fds->len; i++)
		close(g_array_index(fds, int, i));
	g_array_unref(fds);
}

static void clear_counter(void *element)
{
	close_all(((struct counter *)element)->fds);
}

static struct counter *add_counter(struct wp_counters *counters, const char *name)
{
	struct counter counter = {.name = name, .fds = g_array_new(false, false, sizeof(int))};

	g_array_append_val(counters->counters, counter);
	return &g_array_index(counters->counters, struct counter, counters->counters->len - 1);
}

static void choose_sampling(struct perf_event_attr *attributes, struct wp_bpf_counter *shared,
                            unsigned frequency_hz)
{
	bool software = attributes->type == PERF_TYPE_SOFTWARE;

	/* Among the samples of one task, the CPU's clock is the task's. */
	if (software && attributes->config == PERF_COUNT_SW_TASK_CLOCK)
		attributes->config = PERF_COUNT_SW_CPU_CLOCK;
	shared->one_by_one = software && attributes->config != PERF_COUNT_SW_CPU_CLOCK;
	shared->of_faults = software && (attributes->config == PERF_COUNT_SW_PAGE_FAULTS ||
	                                 attributes->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
	                                 attributes->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	shared->of_accesses = wp_samples_accesses(attributes);
	attributes->freq = !shared->one_by_one;
	attributes->sample_period = shared->one_by_one ? 1 : frequency_hz;
	attributes->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* The kernel refuses a program that takes stacks on a precise event without this. */
	attributes->sample_type |= attributes->precise_ip ? PERF_SAMPLE_CALLCHAIN : 0;
}

/* Returns -1 with errno on failure. */
static int open_on_cpu(struct wp_counters *counters, struct perf_event_attr *attributes,
                       uint64_t leader_config, int cpu)
{
	if (!leader_config)
		return wp_perf_open(attributes, -1, cpu);

	int leader = wp_perf_open(
		&(struct perf_event_attr){.type = attributes->type, .config = leader_config}, -1, cpu);

	if (leader < 0)
		return -1;
	g_array_append_val(counters->leaders, leader);
	return wp_perf_open_in_group(attributes, -1, cpu, leader);
}

/* Fails with errno. */
static bool open_counter(struct wp_counters *counters, const char *name,
                         const struct wp_encoding *encoding)
{
	const struct wp_kernel_side *kernel = counters->kernel;
	const struct wp_cpulist *cpus =
		wp_cpulist_count(&encoding->cpus) ? &encoding->cpus : &kernel->online;
	struct counter *counter = add_counter(counters, name);
	struct perf_event_attr attributes = encoding->attributes;

	choose_sampling(&attributes, &counter->shared, counters->frequency_hz);
	for (int cpu = wp_cpulist_next(cpus, 0); cpu >= 0; cpu = wp_cpulist_next(cpus, cpu + 1)) {
		int fd = open_on_cpu(counters, &attributes, encoding->leader_config, cpu);

		if (fd < 0 && wp_perf_event_is_lacking(errno))
			continue;
		if (fd < 0)
			return false;
		g_array_append_val(counter->fds, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, kernel->count_program_fd))
			return false;
	}
	return true;
}

static bool open_all(struct wp_counters *counters, GError **error)
{
	for (guint i = 0; i < counters->events->len; i++) {
		const struct wp_perf_event *event =
			&g_array_index(counters->events, struct wp_perf_event, i);
		g_autofree char *action = g_strconcat("sample ", event->name, NULL);

		if (!event->n_encodings)
			add_counter(counters, event->name);
		for (unsigned pmu = 0; pmu < event->n_encodings; pmu++)
			if (!open_counter(counters, event->name, &event->encodings[pmu]))
				return wp_bpf_fail(error, action, errno);
	}
	return true;
}

struct wp_counters *wp_counters_new(struct wp_kernel_side *kernel,
                                    const struct wp_collector_options *options, GError **error)
{
	struct wp_counters *counters = g_new0(struct wp_counters, 1);
	g_autofree char *list = g_strndup(options->events, sizeof(options->events));

	counters->kernel = kernel;
	counters->frequency_hz = options->frequency_hz ?: WP_DEFAULT_FREQUENCY_HZ;
	counters->counters = g_array_new(false, false, sizeof(struct counter));
	counters->leaders = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(counters->counters, clear_counter);
	if (!*list)
		return counters;
	counters->frequency_hz = wp_perf_allowed_frequency(counters->frequency_hz);
	counters->events = wp_perf_events_parse(list, WP_PMU_DIRECTORY, error);
	if (counters->events && open_all(counters, error))
		return counters;
	wp_counters_free(counters);
	return NULL;
}

void wp_counters_free(struct wp_counters *counters)
{
	if (!counters)
		return;
	g_array_unref(counters->counters);
	close_all(counters->leaders);
	g_clear_pointer(&counters->events, g_array_unref);
	g_free(counters);
}

void wp_counters_start(struct wp_counters *counters, struct wp_writer *writer)
{
	for (guint i = 0; i < counters->counters->len; i++) {
		struct counter *counter = &g_array_index(counters->counters, struct counter, i);
		struct wp_counter definition = {
			.name = wp_writer_string(writer, counter->name),
			.frequency_hz = counter->shared.one_by_one ? 0 : counters->frequency_hz,
			.flags = WP_COUNTER_ASKED | (counter->fds->len ? 0 : WP_COUNTER_MISSING),
		};

		counter->shared.id = wp_writer_counter(writer, &definition);
		for (guint cpu = 0; cpu < counter->fds->len; cpu++) {
			uint64_t id;

			if (ioctl(g_array_index(counter->fds, int, cpu), PERF_EVENT_IOC_ID, &id) ||
			    bpf_map_update_elem(counters->kernel->counters_fd, &id, &counter->shared, BPF_ANY))
				wp_writer_property(writer, WP_PROP_NOTE "counters",
				                   "A counter could not be started on every CPU, so it reads low.");
		}
	}
}

static void add_reading(struct wp_pipeline *pipeline, const struct counter *counter,
                        enum wp_reading kind, uint64_t ns)
{
	struct wp_raw_event *event = wp_pipeline_add(pipeline, 0, NULL);

	event->time = wp_kernel_time();
	event->type = WP_EV_READING;
	event->detail = kind;
	event->counter = counter->shared.id;
	event->value = ns;
}

void wp_counters_read(const struct wp_counters *counters, struct wp_pipeline *pipeline)
{
	for (guint i = 0; i < counters->counters->len; i++) {
		const struct counter *counter = &g_array_index(counters->counters, struct counter, i);

		for (guint cpu = 0; cpu < counter->fds->len; cpu++) {
			struct wp_perf_reading reading;

			if (!wp_perf_read(g_array_index(counter->fds, int, cpu), &reading))
				continue;
			add_reading(pipeline, counter, WP_READING_ENABLED, reading.enabled);
			add_reading(pipeline, counter, WP_READING_RUNNING, reading.running);
		}
	}
}
