#include "views/text/regions.h"

#include <inttypes.h>

#include "views/format/activity.h"
#include "views/format/table.h"

/* Smaller parts of a visit are not listed. */
#define MIN_SHARE 0.005

static void print_table(const struct wp_term *term, const struct wp_regions_view *view,
                        uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"Region", WP_COLUMN_TEXT, false},    {"Wall", WP_COLUMN_NUMBER, false},
		{"Path", WP_COLUMN_NUMBER, true},     {"Visits", WP_COLUMN_NUMBER, false},
		{"Partial", WP_COLUMN_NUMBER, false}, {"Sum", WP_COLUMN_NUMBER, true},
		{"Median", WP_COLUMN_NUMBER, false},  {"p90", WP_COLUMN_NUMBER, true},
		{"p99", WP_COLUMN_NUMBER, false},     {"Slowest", WP_COLUMN_NUMBER, false},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	double wall = (double)view->run->wall;
	bool any_partial = false;

	for (guint i = 0; i < MIN(view->latencies->len, limit); i++) {
		const struct wp_latency *latency = wp_regions_at(view, i);
		const struct wp_cost *cost = &view->profile->functions[latency->function].total;
		const uint64_t times[] = {latency->sum, latency->p50, latency->p90, latency->p99,
		                          latency->max};

		wp_table_cell(table, WP_BOLD, "%s", wp_regions_name(view, latency));
		wp_table_cell(table, WP_PLAIN, "%s", wp_share(cost->wall, wall).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_share(cost->path, wall).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_count(latency->count).text);
		wp_table_cell(table, WP_WARNING, "%s",
		              latency->partial ? wp_count(latency->partial).text : "");
		for (size_t k = 0; k < G_N_ELEMENTS(times); k++)
			wp_table_cell(table, WP_PLAIN, "%s",
			              latency->count ? wp_duration((double)times[k]).text : "-");
		any_partial |= latency->partial > 0;
	}
	wp_table_print(table, 0);
	if (view->latencies->len > limit)
		wp_term_print(term, WP_DIM, "and %u more: use --limit 0\n", view->latencies->len - limit);
	if (any_partial)
		wp_term_paragraph(term, WP_DIM, 0,
		                  "A partial visit never ended, or began or ended while nothing was "
		                  "recorded. It has no latency.");
}

static void print_delays(const struct wp_term *term, const struct wp_run *run, const GArray *delays,
                         double length, uint32_t limit)
{
	static const struct wp_column columns[] = {
		{NULL, WP_COLUMN_NUMBER, false},   {NULL, WP_COLUMN_NUMBER, false},
		{NULL, WP_COLUMN_FUNCTION, false}, {NULL, WP_COLUMN_FIXED, false},
		{NULL, WP_COLUMN_TEXT, true},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < MIN(delays->len, limit); i++) {
		const struct wp_delay *delay = &g_array_index(delays, struct wp_delay, i);
		const struct wp_thread *thread = &run->threads[delay->thread];

		if (i && (double)delay->ns < MIN_SHARE * length)
			break;
		wp_table_cell(table, WP_PLAIN, "%s", wp_share((double)delay->ns, length).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)delay->ns).text);
		wp_table_cell(table, WP_BOLD, "%s", run->calls.functions[delay->function].name);
		wp_table_cell(table, WP_PLAIN, "%s", wp_activity_phrase(delay->activity));
		wp_table_cell(table, WP_DIM, delay->thread ? "%s %u" : "%.0s", thread->name, thread->tid);
	}
	wp_table_print(table, 2);
}

static void print_slowest(const struct wp_term *term, const struct wp_regions_view *view,
                          const struct wp_latency *latency, uint32_t limit)
{
	const struct wp_visit *visit = latency->slowest;
	const struct wp_thread *thread = &view->run->threads[visit->thread];
	struct wp_visit_path path = wp_visit_path_of(view->run, visit);
	uint64_t guessed = path.inferred_ns + path.statistical_ns + path.unresolved_ns;
	double length = (double)latency->max;

	fputc('\n', term->out);
	wp_term_paragraph(term, WP_BOLD, 0, "Critical path of the slowest '%s': %s, from %s, on %s %u",
	                  wp_regions_name(view, latency), wp_duration(length).text,
	                  wp_duration((double)visit->start).text, thread->name, thread->tid);
	print_delays(term, view->run, path.delays, length, limit);
	if (guessed)
		wp_term_paragraph(term, WP_WARNING, 2, "%s of this path is inferred or statistical.",
		                  wp_share((double)guessed, length).text);
	if (latency->max < 2 * view->run->sample_period)
		wp_term_paragraph(term, WP_WARNING, 2,
		                  "It is too short for its own samples, so running functions are a guess.");
	g_autofree char *input = view->input ? wp_shell_word(view->input) : NULL;
	wp_term_print(term, WP_DIM,
	              "  In full: wallprof critical-path%s%s --to %u@%" PRIu64 "ns --time %" PRIu64
	              "ns..\n",
	              input ? " -i " : "", input ?: "", thread->tid, visit->end, visit->start);
	g_array_unref(path.delays);
}

void wp_regions_print(const struct wp_term *term, const struct wp_regions_view *view,
                      uint32_t limit, uint32_t paths)
{
	print_table(term, view, limit);
	for (guint i = 0; paths && i < MIN(view->latencies->len, limit); i++) {
		const struct wp_latency *latency = wp_regions_at(view, i);

		if (latency->max && (latency->count > 1 || view->latencies->len == 1)) {
			print_slowest(term, view, latency, limit);
			paths--;
		}
	}
}
