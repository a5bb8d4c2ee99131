#include "collector/sources/bpf/carried.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include "collector/counters/events.h"
#include "collector/os/machine.h"
#include "collector/os/resources.h"
#include "collector/sources/perf_ring.h"

#define DEFAULT_EVENTS "cycles,instructions"
#define NOTABLE_MISSING_SHARE 0.02

struct counter {
	uint32_t slot; /* in the kernel side's array */
	int fd;
};

struct wp_carried {
	GArray *events;   /* struct wp_perf_event */
	GArray *counters; /* struct counter */
	bool opened[WP_BPF_CARRIED];
	bool asked; /* the user named the events */
};

/* The events of -e keep the PMU to themselves, and a cycle sample has no period in time. */
static const char *wanted_list(const struct wp_collector_options *options)
{
	if (options->events[0] || options->sample_event == WP_SAMPLE_CYCLES)
		return WP_CARRY_NONE;
	return options->carried[0] ? options->carried : DEFAULT_EVENTS;
}

static void open_encoding(struct wp_carried *carried, unsigned index,
                          const struct wp_encoding *encoding)
{
	struct wp_cpulist cpus = encoding->cpus;
	struct perf_event_attr attributes = encoding->attributes;

	if (!wp_cpulist_count(&cpus))
		wp_machine_online_cpus(&cpus);
	for (int cpu = wp_cpulist_next(&cpus, 0); cpu >= 0; cpu = wp_cpulist_next(&cpus, cpu + 1)) {
		struct counter counter = {cpu * WP_BPF_CARRIED + index, wp_perf_open(&attributes, -1, cpu)};

		if (counter.fd >= 0)
			g_array_append_val(carried->counters, counter);
		carried->opened[index] |= counter.fd >= 0;
	}
}

static bool open_events(struct wp_carried *carried, const char *list, GError **error)
{
	carried->events = wp_perf_events_parse(list, WP_PMU_DIRECTORY, error);
	if (!carried->events)
		return false;
	if (carried->events->len > WP_BPF_CARRIED) {
		g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_FAILED,
		            "samples carry up to %d events, and '%s' has %u. Count more with -e",
		            WP_BPF_CARRIED, list, carried->events->len);
		return false;
	}
	wp_raise_limit(RLIMIT_NOFILE);
	for (guint i = 0; i < carried->events->len; i++) {
		const struct wp_perf_event *event =
			&g_array_index(carried->events, struct wp_perf_event, i);

		for (unsigned pmu = 0; pmu < event->n_encodings; pmu++)
			open_encoding(carried, i, &event->encodings[pmu]);
	}
	return true;
}

struct wp_carried *wp_carried_new(const struct wp_collector_options *options, GError **error)
{
	struct wp_carried *carried = g_new0(struct wp_carried, 1);
	g_autofree char *list = g_strndup(wanted_list(options), sizeof(options->carried));

	carried->counters = g_array_new(false, false, sizeof(struct counter));
	carried->asked = options->carried[0];
	if (g_str_equal(list, WP_CARRY_NONE) || open_events(carried, list, error))
		return carried;
	wp_carried_free(carried);
	return NULL;
}

void wp_carried_free(struct wp_carried *carried)
{
	if (!carried)
		return;
	for (guint i = 0; i < carried->counters->len; i++)
		close(g_array_index(carried->counters, struct counter, i).fd);
	g_array_unref(carried->counters);
	g_clear_pointer(&carried->events, g_array_unref);
	g_free(carried);
}

bool wp_carried_has_events(const struct wp_carried *carried)
{
	return carried->counters->len;
}

/* A counter that the kernel refuses here shows in wp_carried_note_missing(). */
void wp_carried_attach(struct wp_carried *carried, const struct wp_kernel_side *kernel)
{
	for (guint i = 0; i < carried->counters->len; i++) {
		const struct counter *counter = &g_array_index(carried->counters, struct counter, i);

		bpf_map_update_elem(kernel->carried_fd, &counter->slot, &counter->fd, BPF_ANY);
	}
}

void wp_carried_describe(const struct wp_carried *carried, struct wp_writer *writer,
                         uint32_t ids[WP_BPF_CARRIED])
{
	for (guint i = 0; carried->events && i < carried->events->len; i++) {
		const char *name = g_array_index(carried->events, struct wp_perf_event, i).name;
		struct wp_counter counter = {
			.name = wp_writer_string(writer, name),
			.flags = (carried->asked ? WP_COUNTER_ASKED : 0) |
		             (carried->opened[i] ? 0 : WP_COUNTER_MISSING),
		};
		uint32_t id = wp_writer_counter(writer, &counter);

		ids[i] = carried->opened[i] ? id : 0;
	}
}

void wp_carried_note_missing(struct wp_writer *writer, uint64_t missing, uint64_t wanted)
{
	if ((double)missing <= NOTABLE_MISSING_SHARE * (double)wanted)
		return;

	g_autofree char *note = g_strdup_printf(
		"The counters that samples carry could not be scheduled for %.0f%% of the samples, so "
		"their totals are low. Another profiler or the NMI watchdog may be using the PMU.",
		100 * (double)missing / (double)wanted);
	wp_writer_property(writer, WP_PROP_NOTE "carried", note);
}
