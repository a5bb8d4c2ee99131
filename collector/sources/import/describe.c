#include "collector/sources/import/describe.h"

#include <sys/utsname.h>

#include "symbols/names/kallsyms.h"

static int by_value(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static uint32_t measured_frequency(const struct wp_file_census *census)
{
	GArray *intervals = census->intervals;

	if (!intervals->len)
		return WP_DEFAULT_FREQUENCY_HZ;
	g_array_sort(intervals, by_value);
	return MAX(1000000000 / g_array_index(intervals, uint64_t, intervals->len / 2), 1);
}

/* The first kind of clock that has samples stands for running time. Returns whether there is one.
 */
static bool define_counters(const struct wp_origin *origin, const struct wp_file_census *census,
                            struct wp_writer *writer, uint32_t *counters)
{
	uint32_t clock_kind = 0, clock = 0;

	for (size_t i = 0; i < census->samples->len && i < origin->events->len; i++) {
		const struct wp_origin_event *event =
			&g_array_index(origin->events, struct wp_origin_event, i);
		bool is_clock = event->clock && (!clock || event->clock == clock_kind);

		if (!g_array_index(census->samples, uint64_t, i))
			continue;

		struct wp_counter counter = {wp_writer_string(writer, event->name), event->frequency_hz,
		                             is_clock ? WP_COUNTER_CLOCK : 0};

		if (is_clock && !counter.frequency_hz)
			counter.frequency_hz = measured_frequency(census);
		counters[i] = is_clock && clock ? clock : wp_writer_counter(writer, &counter);
		if (is_clock) {
			clock = counters[i];
			clock_kind = event->clock;
		}
	}
	return clock;
}

static void note(struct wp_writer *writer, const char *topic, const char *sentence)
{
	g_autofree char *key = g_strconcat(WP_PROP_NOTE, topic, NULL);

	wp_writer_property(writer, key, sentence);
}

static void note_perf_flags(const struct wp_file_census *census, bool has_clock,
                            struct wp_writer *writer)
{
	g_autoptr(GString) flags = g_string_new(NULL);

	if (!has_clock || !census->traced_switches)
		g_string_append(flags, " -e cpu-clock");
	if (!has_clock || !census->sample_stacks || (census->traced_switches && !census->wait_stacks))
		g_string_append(flags, " --call-graph dwarf");
	if (!census->switch_records && !wp_import_sees_deaths(census))
		g_string_append(flags, " --switch-events");
	if (!census->traced_switches)
		g_string_append(flags, " -e sched:sched_switch");
	if (!census->early_wakes)
		g_string_append(flags, " -e sched:sched_waking");
	if (!flags->len)
		return;
	g_string_prepend(flags, "To see more, give 'perf record' these flags:");
	if (!census->traced_switches || !census->early_wakes)
		g_string_append(flags, " (the sched: events need root)");
	note(writer, "flags", g_string_append_c(flags, '.')->str);
}

static void note_doubts(const struct wp_origin *origin, const struct wp_file_census *census,
                        struct wp_writer *writer)
{
	if (origin->truncated)
		note(writer, "cut",
		     "The imported file has no proper end, so it may stop before the run did.");
	if (!origin->from_perf && !(census->traced_switches && census->early_wakes))
		note(writer, "flags",
		     "To see more, record with 'trace-cmd record -e sched -e task:task_newtask'.");
	if (census->late_wakes && !census->early_wakes)
		note(writer, "wakers",
		     "sched_wakeup hides many wakers behind an interrupt, so the path may stay on waits "
		     "that a thread ended. sched_waking shows them.");
	if (wp_import_misses_arrivals(census))
		note(writer, "arrivals", "Waiting for a CPU counts as running in this recording.");
	if (origin->lacks_cpus && wp_import_has_switches(census))
		note(writer, "cpus", "The file does not tell which CPU ran what; --sample-cpu does.");
	if (census->kernel_stacks && !wp_import_is_of_this_kernel(origin, census))
		note(writer, "kernel",
		     "The kernel's functions have no names. They need an import as root, on the machine "
		     "that recorded and before it restarts.");
}

static void write_properties(const struct wp_origin *origin, struct wp_writer *writer)
{
	g_autofree char *cpus = origin->cpus > 1
	                            ? g_strdup_printf("0-%u", MIN(origin->cpus, WP_MAX_CPUS) - 1)
	                            : g_strdup("0");
	GHashTableIter iterator;
	void *key, *value;

	wp_writer_property(writer, WP_PROP_BACKEND, "import");
	wp_writer_property(writer, WP_PROP_VERSION, WP_VERSION);
	wp_writer_property(writer, WP_PROP_CLOCK, origin->from_perf ? "perf" : "ftrace");
	wp_writer_property(writer, WP_PROP_CPUS, cpus);
	wp_writer_property(writer, WP_PROP_ONLINE, cpus);
	g_hash_table_iter_init(&iterator, origin->properties);
	while (g_hash_table_iter_next(&iterator, &key, &value))
		wp_writer_property(writer, key, value);
}

uint32_t *wp_import_describe(const struct wp_origin *origin, const struct wp_file_census *census,
                             struct wp_writer *writer)
{
	uint32_t *counters = g_new0(uint32_t, origin->events->len + 1);
	bool has_clock = define_counters(origin, census, writer, counters);
	bool has_switches = wp_import_has_switches(census);
	bool has_wakes = has_switches && (census->early_wakes || census->late_wakes);
	g_autofree char *lacks = g_strconcat(
		has_switches ? "" : "switches ", has_wakes ? "" : "wakeups ",
		has_wakes && !wp_import_sees_deaths(census) ? "exit-wakes " : "",
		census->wait_stacks ? "" : "wait-stacks ", has_clock ? "" : "samples ", "syncs", NULL);

	write_properties(origin, writer);
	wp_writer_property(writer, WP_PROP_LACKS, lacks);
	if (origin->from_perf)
		note_perf_flags(census, has_clock, writer);
	note_doubts(origin, census, writer);
	return counters;
}

bool wp_import_is_of_this_kernel(const struct wp_origin *origin,
                                 const struct wp_file_census *census)
{
	struct utsname system;

	uname(&system);
	if (g_strcmp0(g_hash_table_lookup(origin->properties, WP_PROP_KERNEL), system.release) != 0 ||
	    g_strcmp0(g_hash_table_lookup(origin->properties, WP_PROP_ARCH), system.machine) != 0)
		return false;
	return !census->kernel_stacks ||
	       (census->kernel_address &&
	        wp_kallsyms_address(WP_KALLSYMS, census->kernel_symbol) == census->kernel_address);
}
