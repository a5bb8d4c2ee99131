#include "collector/sources/import/describe.h"

#include <sys/utsname.h>

#include "collector/sources/import/sample_rate.h"
#include "symbols/names/kallsyms.h"

static void note(struct wp_writer *writer, const char *topic, const char *sentence)
{
	g_autofree char *key = g_strconcat(WP_PROP_NOTE, topic, NULL);

	wp_writer_property(writer, key, sentence);
}

/* For a clock with a fixed period of cycles. Leaves a note unless the file proves the result. */
static uint32_t estimate_frequency(const struct wp_origin *origin, const struct wp_file_scan *scan,
                                   const struct wp_origin_event *event, struct wp_writer *writer)
{
	static const char *const reasons[] = {
		[WP_RATE_MEASURED] = "is estimated from the intervals between samples",
		[WP_RATE_NOMINAL] = "is a guess from the processor's name",
		[WP_RATE_ASSUMED] = "is a guess",
	};
	g_autoptr(GArray) none = g_array_new(false, false, sizeof(uint64_t));
	struct wp_cycle_rate rate =
		wp_estimate_cycle_rate(event->clock == scan->timed ? scan->intervals : none, event->cycles,
	                           g_hash_table_lookup(origin->properties, WP_PROP_CPU_MODEL));
	g_autofree char *sentence =
		g_strdup_printf("The file has a fixed period of cycles and no clock rate. The rate of %.2f "
	                    "GHz, which turns "
	                    "its samples into time, %s. Record with -F in place of -c.",
	                    rate.ghz, reasons[rate.basis]);

	if (rate.basis != WP_RATE_MEASURED || !wp_import_has_switches(scan))
		note(writer, "period", sentence);
	return CLAMP(rate.ghz * 1e9 / (double)MAX(event->cycles, 1) + 0.5, 1, 1e9);
}

/* The first kind of clock that has samples stands for running time. Returns whether there is one.
 */
static bool define_counters(const struct wp_origin *origin, const struct wp_file_scan *scan,
                            struct wp_writer *writer, uint32_t *counters)
{
	uint32_t clock_kind = 0, clock = 0;

	for (size_t i = 0; i < scan->samples->len && i < origin->events->len; i++) {
		const struct wp_origin_event *event =
			&g_array_index(origin->events, struct wp_origin_event, i);
		bool is_clock = event->clock && (!clock || event->clock == clock_kind);

		if (!g_array_index(scan->samples, uint64_t, i))
			continue;

		struct wp_counter counter = {wp_writer_string(writer, event->name), event->frequency_hz,
		                             is_clock ? WP_COUNTER_CLOCK : 0};

		if (is_clock && !clock && !counter.frequency_hz)
			counter.frequency_hz = estimate_frequency(origin, scan, event, writer);
		counters[i] = is_clock && clock ? clock : wp_writer_counter(writer, &counter);
		if (is_clock) {
			clock = counters[i];
			clock_kind = event->clock;
		}
	}
	return clock;
}

static void note_perf_flags(const struct wp_file_scan *scan, bool has_clock,
                            struct wp_writer *writer)
{
	g_autoptr(GString) flags = g_string_new(NULL);

	if (!has_clock || !scan->traced_switches)
		g_string_append(flags, " -e cpu-clock");
	if (!has_clock || !scan->sample_stacks || (scan->traced_switches && !scan->wait_stacks))
		g_string_append(flags, " --call-graph dwarf");
	if (!scan->switch_records && !wp_import_sees_deaths(scan))
		g_string_append(flags, " --switch-events");
	if (!scan->traced_switches)
		g_string_append(flags, " -e sched:sched_switch");
	if (!scan->early_wakes)
		g_string_append(flags, " -e sched:sched_waking");
	if (!flags->len)
		return;
	g_string_prepend(flags, "To see more, give 'perf record' these flags:");
	if (!scan->traced_switches || !scan->early_wakes)
		g_string_append(flags, " (the sched: events need root)");
	note(writer, "flags", g_string_append_c(flags, '.')->str);
}

static void note_doubts(const struct wp_origin *origin, const struct wp_file_scan *scan,
                        struct wp_writer *writer)
{
	if (origin->truncated)
		note(writer, "cut",
		     "The imported file has no proper end, so it may stop before the run did.");
	if (!origin->from_perf && !(scan->traced_switches && scan->early_wakes))
		note(writer, "flags",
		     "To see more, record with 'trace-cmd record -e sched -e task:task_newtask'.");
	if (scan->late_wakes && !scan->early_wakes)
		note(writer, "wakers",
		     "sched_wakeup hides many wakers behind an interrupt, so the path may stay on waits "
		     "that a thread ended. sched_waking shows them.");
	if (wp_import_misses_arrivals(scan))
		note(writer, "arrivals", "Waiting for a CPU counts as running in this recording.");
	if (origin->lacks_cpus && wp_import_has_switches(scan))
		note(writer, "cpus", "The file does not tell which CPU ran what; --sample-cpu does.");
	if (scan->kernel_stacks && !wp_import_is_of_this_kernel(origin, scan))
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

uint32_t *wp_import_describe(const struct wp_origin *origin, const struct wp_file_scan *scan,
                             struct wp_writer *writer)
{
	uint32_t *counters = g_new0(uint32_t, origin->events->len + 1);
	bool has_clock = define_counters(origin, scan, writer, counters);
	bool has_switches = wp_import_has_switches(scan);
	bool has_wakes = has_switches && (scan->early_wakes || scan->late_wakes);
	g_autofree char *lacks = g_strconcat(
		has_switches ? "" : "switches ", has_wakes ? "" : "wakeups ",
		has_wakes && !wp_import_sees_deaths(scan) ? "exit-wakes " : "",
		scan->wait_stacks ? "" : "wait-stacks ", has_clock ? "" : "samples ", "syncs", NULL);

	write_properties(origin, writer);
	wp_writer_property(writer, WP_PROP_LACKS, lacks);
	if (origin->from_perf)
		note_perf_flags(scan, has_clock, writer);
	note_doubts(origin, scan, writer);
	return counters;
}

bool wp_import_is_of_this_kernel(const struct wp_origin *origin, const struct wp_file_scan *scan)
{
	struct utsname system;

	uname(&system);
	if (g_strcmp0(g_hash_table_lookup(origin->properties, WP_PROP_KERNEL), system.release) != 0 ||
	    g_strcmp0(g_hash_table_lookup(origin->properties, WP_PROP_ARCH), system.machine) != 0)
		return false;
	return !scan->kernel_stacks ||
	       (scan->kernel_address &&
	        wp_kallsyms_address(WP_KALLSYMS, scan->kernel_symbol) == scan->kernel_address);
}
