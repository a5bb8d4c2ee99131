/* What a recording is missing, in words. */
#include <inttypes.h>
#include <string.h>

#include "analysis/profile/metrics.h"
#include "analysis/summary/languages.h"

/* Fewer complete stacks than this share are worth a warning. */
#define ENOUGH_COMPLETE 0.99

/* So are short phases without aligned samples, over more than this share of the run. */
#define NOTABLE_SHARE 0.05

#define ADD(list, ...) g_ptr_array_add(list, g_strdup_printf(__VA_ARGS__))

static void add_losses(const struct wp_quality *quality, GPtrArray *list)
{
	uint64_t explained = MIN(quality->paused_ns + quality->unread_ns, quality->unknown_ns);
	double unknown = (double)(quality->unknown_ns - explained) / 1e9;

	if (quality->truncated)
		ADD(list, "The recording was cut short: it ends before the run did.");
	if (quality->damaged_chunks)
		ADD(list, "%u damaged part%s of the file could not be read.", quality->damaged_chunks,
		    quality->damaged_chunks == 1 ? "" : "s");
	if (quality->skipped_events)
		ADD(list, "%" PRIu64 " events of kinds that this version does not know were skipped.",
		    quality->skipped_events);
	if (quality->lost[WP_LOSS_SCHEDULER])
		ADD(list, "%" PRIu64 " scheduler events were lost, which leaves %.3f s of the run unknown.",
		    quality->lost[WP_LOSS_SCHEDULER], unknown);
	else if (unknown > 0)
		ADD(list, "Events were lost, which leaves %.3f s of the run unknown.", unknown);
	if (quality->paused_ns)
		ADD(list, "Recording was paused for %.3f s, which count as unknown.",
		    (double)quality->paused_ns / 1e9);
	if (quality->unread_ns)
		ADD(list,
		    "%.3f s of the run lie far outside --time and were not read, so they count as "
		    "unknown.%s --read-all reads everything.",
		    (double)quality->unread_ns / 1e9,
		    quality->end_unread ? " Through them, the critical path follows observed wake-ups only."
		                        : "");
	if (quality->lost[WP_LOSS_SAMPLES])
		ADD(list, "%" PRIu64 " samples were lost; their time went to the samples beside them.",
		    quality->lost[WP_LOSS_SAMPLES]);
	if (quality->lost[WP_LOSS_STACKS])
		ADD(list, "%" PRIu64 " %s time is under [no stack].", quality->lost[WP_LOSS_STACKS],
		    quality->lost[WP_LOSS_STACKS] == 1 ? "stack was lost; its" : "stacks were lost; their");
	if (quality->lost[WP_LOSS_PROGRAM])
		ADD(list,
		    "%" PRIu64 " records from inside the program were lost, so MPI and OpenMP dependencies "
		    "are inferred.",
		    quality->lost[WP_LOSS_PROGRAM]);
	if (quality->lost[WP_LOSS_REGIONS])
		ADD(list,
		    "%" PRIu64 " regions or marks were lost; their time went to the regions around them.",
		    quality->lost[WP_LOSS_REGIONS]);
	if (quality->lost[WP_LOSS_MAPPINGS])
		ADD(list, "%" PRIu64 " records of mapped files were lost, so some names may be missing.",
		    quality->lost[WP_LOSS_MAPPINGS]);
}

static void add_lacks(const struct wp_run *run, GPtrArray *list)
{
	const struct wp_quality *quality = &run->quality;
	uint64_t incomplete = quality->stacks - quality->complete_stacks;

	if (wp_run_lacks(run, "switches"))
		ADD(list, "The recording has no scheduler switches: %s.",
		    quality->samples ? "time between samples is unknown" : "short waits are not seen");
	else if (wp_run_lacks(run, "wakeups"))
		ADD(list, "The recording has no wake-ups: every dependency is inferred.");
	if (wp_run_lacks(run, "samples"))
		ADD(list, "The recording has no samples: running time is not split by function.");
	if (wp_run_lacks(run, "wait-stacks"))
		ADD(list, "Waits have no stacks in this recording.");
	else if (incomplete > 1 && (double)incomplete > (1 - ENOUGH_COMPLETE) * (double)quality->stacks)
		ADD(list, "%" PRIu64 " of %" PRIu64 " stacks are incomplete, so callers' totals are low.",
		    incomplete, quality->stacks);
}

static double statistical_share(const struct wp_run *run, const struct wp_thread *thread)
{
	uint64_t ns = 0;

	for (uint32_t i = 0; i < thread->n_spans; i++)
		if (thread->spans[i].flags & WP_SPAN_STATISTICAL)
			ns += wp_span_length(&thread->spans[i]);
	return (double)ns / (double)MAX(run->wall, 1);
}

static const char *alignment_remedy(const struct wp_run *run)
{
	const struct wp_counter *clock = &run->tables->counters[run->clock];

	if (g_strcmp0(wp_tables_property(run->tables, WP_PROP_BACKEND), "bpf") != 0)
		return "The bpf backend samples them together: record with --sudo";
	if (!g_str_equal(run->tables->strings[clock->name], "cpu-clock"))
		return "Record with --clock cpu-clock";
	if (clock->frequency_hz < WP_LOWEST_ALIGNED_HZ)
		return "Record with -F " G_STRINGIFY(WP_LOWEST_ALIGNED_HZ) " or more";
	if (wp_tables_property(run->tables, WP_PROP_MERGE_NOTE "0"))
		return "Several hosts never are: look at each host's own file for such phases";
	return "The machine was too busy to align its timers when the recording began: record again";
}

/* Without aligned samples, only a runtime's structure tells what a team did at one instant, and a
 * program's own loops have none: see wp_grid_align(). */
static void add_short_phases(const struct wp_run *run, GPtrArray *list)
{
	if (run->tables->counters[run->clock].flags & WP_COUNTER_ALIGNED)
		return;
	double any = 0, own = 0; /* the largest shares of a thread */

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_team *team = &run->teams[run->threads[id].team];
		double share = team->n_stragglers ? statistical_share(run, &run->threads[id]) : 0;

		any = MAX(any, share);
		own = team->kind == WP_TEAM_THREADS ? MAX(own, share) : own;
	}
	if (any > NOTABLE_SHARE)
		ADD(list,
		    "For %.0f%% of the run, phases are shorter than the sampling period and the CPUs were "
		    "not sampled together, so %s. %s.",
		    100 * any,
		    own > NOTABLE_SHARE ? "serial work is under-weighted"
		                        : "imbalance inside them may be blamed on the wrong function",
		    alignment_remedy(run));
}

static void add_counters(const struct wp_run *run, GPtrArray *list)
{
	g_autofree struct wp_metrics *metrics = wp_metrics_new(run, false);
	g_autoptr(GString) missing = g_string_new(NULL);

	for (unsigned i = 0; i < metrics->count; i++)
		if (metrics->list[i].status == WP_METRIC_MISSING)
			g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
			                       metrics->list[i].name);
	if (missing->len)
		ADD(list, "Not counted, because the machine cannot sample them: %s.", missing->str);
	if (metrics->count && run->quality.lost[WP_LOSS_SAMPLES])
		ADD(list, "The count of a lost sample went to the next one on its CPU, or is missing.");
}

/* `merge` lists the ranks that it misses in a note of its own. */
static void add_other_hosts(const struct wp_tables *tables, GPtrArray *list)
{
	uint64_t size = g_ascii_strtoull(wp_tables_property(tables, WP_PROP_RANKS) ?: "", NULL, 10);

	if (!size || wp_tables_property(tables, WP_PROP_MERGE_NOTE "0"))
		return;
	g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);

	for (uint32_t id = 1; id < tables->n_commands; id++)
		if (tables->commands[id].rank)
			g_hash_table_add(ranks, GUINT_TO_POINTER(tables->commands[id].rank));
	guint count = g_hash_table_size(ranks);

	if (count && count < size)
		ADD(list,
		    "This file has %u of the job's %" PRIu64
		    " ranks, so waits for the rest may be blamed on "
		    "others. Join the files of all hosts with 'wallprof merge'.",
		    count, size);
}

static void add_notes(const struct wp_tables *tables, GPtrArray *list)
{
	for (uint32_t i = 1; i < tables->n_properties; i++) {
		const char *key = tables->strings[tables->properties[i].key];
		const char *value = tables->strings[tables->properties[i].value];

		if (*value && g_str_has_prefix(key, WP_PROP_NOTE) &&
		    wp_tables_property(tables, key) == value)
			g_ptr_array_add(list, g_strdup(value));
	}
}

char **wp_run_caveats(const struct wp_run *run)
{
	GPtrArray *list = g_ptr_array_new();

	add_losses(&run->quality, list);
	add_lacks(run, list);
	add_short_phases(run, list);
	add_counters(run, list);
	add_other_hosts(run->tables, list);
	wp_add_language_caveats(run, list);
	add_notes(run->tables, list);
	g_ptr_array_add(list, NULL);
	return (char **)g_ptr_array_free(list, FALSE);
}
