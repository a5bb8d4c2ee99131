#include "cli/stat_output.h"

#include <math.h>

#include "views/format/counts.h"
#include "views/format/table.h"

#define ROWS_PER_HEADING 24
#define COUNT_WIDTH 9
#define FULL_COVERAGE 0.995

static const struct {
	const char *key, *title, *label;
} usages[WP_USAGE_COUNT] = {
	{"cpu_ns", NULL, NULL},
	{"switches", "switches", "switches"},
	{"minor_faults", "minor", "minor faults"},
	{"major_faults", "major", "major faults"},
};

static const struct {
	const char *key, *title;
} gauges[WP_GAUGE_COUNT] = {
	{"processes", "procs"}, {"threads", "threads"},      {"running", "run"},
	{"sleeping", "sleep"},  {"uninterruptible", "disk"}, {"stopped", "stop"},
};

struct wp_stat_output wp_stat_output_new(FILE *out, bool json, const struct wp_monitor *monitor)
{
	struct wp_stat_output output = {.term = wp_term_for(out), .json = json};
	const char *names[WP_MAX_EVENTS + 1] = {0};

	output.meters = wp_monitor_meters(monitor, &output.n_meters);
	for (unsigned i = 0; i < output.n_meters; i++)
		names[i] = output.meters[i].status == WP_METER_COUNTING ? output.meters[i].name : "";
	output.ratios = wp_ratios_find(names);
	return output;
}

void wp_stat_output_clear(struct wp_stat_output *output)
{
	g_array_unref(output->ratios);
}

static const struct wp_ratio *ratio_at(const struct wp_stat_output *output, unsigned index)
{
	return &g_array_index(output->ratios, struct wp_ratio, index);
}

static double ratio_of(const struct wp_ratio *ratio, const struct wp_measures *measures)
{
	return measures->counts[ratio->numerator] / measures->counts[ratio->denominator];
}

static json_t *event_json(const struct wp_meter *meter, double count, double coverage)
{
	const char *status = meter->status == WP_METER_MISSING     ? "missing"
	                     : meter->status == WP_METER_FORBIDDEN ? "forbidden"
	                     : isnan(count)                        ? "unscheduled"
	                                                           : "counted";

	return json_pack("{s:o, s:s, s:o, s:o}", "name", wp_json_text(meter->name), "status", status,
	                 "count", wp_json_count(count), "coverage", wp_json_real(coverage));
}

static void print_json(const struct wp_stat_output *output, const struct wp_measures *measures,
                       bool summary)
{
	json_t *events = json_array(), *ratios = json_object();
	json_t *line = json_pack(
		"{s:s, s:I, s:I, s:o, s:o}", "type", summary ? "summary" : "interval", "start_ns",
		(json_int_t)measures->start_ns, "end_ns", (json_int_t)measures->end_ns, "parallelism",
		wp_json_real(measures->parallelism), "queued", wp_json_real(measures->queued));

	for (size_t i = 0; i < WP_GAUGE_COUNT; i++)
		json_object_set_new(line, gauges[i].key, wp_json_real(measures->gauges[i]));
	for (size_t i = 0; i < WP_USAGE_COUNT; i++)
		json_object_set_new(line, usages[i].key, wp_json_count(measures->usage[i]));
	for (unsigned i = 0; i < output->n_meters; i++)
		json_array_append_new(
			events, event_json(&output->meters[i], measures->counts[i], measures->coverage[i]));
	for (guint i = 0; i < output->ratios->len; i++)
		wp_json_set_named(ratios, ratio_at(output, i)->key,
		                  wp_json_real(ratio_of(ratio_at(output, i), measures)));
	json_object_set_new(line, "events", events);
	json_object_set_new(line, "ratios", ratios);

	/* In one write, since the command may share the stream. */
	g_autofree char *text =
		json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
	fprintf(output->term.out, "%s\n", text);
	json_decref(line);
}

static struct wp_word decimal(double value)
{
	return wp_ratio_word(&(struct wp_ratio){0}, value);
}

struct row {
	GString *heading, *cells;
};

static void add_cell(struct row *row, const char *title, int least_width, struct wp_word value)
{
	int width = MAX((int)strlen(title), least_width) + (row->cells->len > 0);

	g_string_append_printf(row->heading, "%*s", width, title);
	g_string_append_printf(row->cells, "%s%*s", row->cells->len ? " " : "",
	                       width - (row->cells->len > 0), value.text);
}

static void print_row(struct wp_stat_output *output, const struct wp_measures *interval)
{
	g_autoptr(GString) heading = g_string_new(NULL), cells = g_string_new(NULL);
	struct row row = {heading, cells};

	add_cell(&row, "seconds", 0, decimal((double)interval->end_ns / 1e9));
	add_cell(&row, "CPUs", 6, decimal(interval->parallelism));
	add_cell(&row, "queued", 0, decimal(interval->queued));
	for (size_t i = WP_GAUGE_THREADS; i < WP_GAUGE_COUNT; i++)
		add_cell(&row, gauges[i].title, 4, wp_event_count("", interval->gauges[i]));
	for (size_t i = WP_USAGE_SWITCHES; i < WP_USAGE_COUNT; i++)
		add_cell(&row, usages[i].title, i == WP_USAGE_MAJOR_FAULTS ? 6 : COUNT_WIDTH,
		         wp_event_count("", interval->usage[i]));
	for (guint i = 0; i < output->ratios->len; i++)
		add_cell(&row, ratio_at(output, i)->title, 6,
		         wp_ratio_word(ratio_at(output, i), ratio_of(ratio_at(output, i), interval)));
	for (unsigned i = 0; i < output->n_meters; i++)
		if (output->meters[i].status == WP_METER_COUNTING)
			add_cell(&row, output->meters[i].name, COUNT_WIDTH,
			         wp_event_count(output->meters[i].name, interval->counts[i]));
	if (!output->rows || (output->term.width && output->rows % ROWS_PER_HEADING == 0))
		wp_term_print(&output->term, WP_BOLD, "%s\n", heading->str);
	wp_term_print(&output->term, WP_PLAIN, "%s\n", cells->str);
	output->rows++;
}

void wp_stat_print_interval(struct wp_stat_output *output, const struct wp_measures *interval)
{
	if (output->json)
		print_json(output, interval, false);
	else
		print_row(output, interval);
	fflush(output->term.out);
}

static void add_line(struct wp_table *table, struct wp_word value, const char *label,
                     const char *remark)
{
	wp_table_cell(table, WP_BOLD, "%s", value.text);
	wp_table_cell(table, WP_PLAIN, "%s", label);
	wp_table_cell(table, WP_DIM, "%s", remark);
}

static char *remark_on(const struct wp_meter *meter, double count, double coverage)
{
	if (meter->status == WP_METER_MISSING)
		return g_strdup("missing: the machine lacks it");
	if (meter->status == WP_METER_FORBIDDEN)
		return g_strdup("not permitted: see kernel.perf_event_paranoid");
	if (isnan(count))
		return g_strdup("not counted: it never got a counter");
	if (coverage < FULL_COVERAGE)
		return g_strdup_printf("scaled up from %s of the time", wp_share(coverage, 1).text);
	return g_strdup(meter->user_only ? "the kernel's part needs root" : "");
}

static void print_totals(const struct wp_stat_output *output, const struct wp_measures *summary)
{
	static const struct wp_column columns[] = {{NULL, WP_COLUMN_NUMBER, false},
	                                           {NULL, WP_COLUMN_FIXED, false},
	                                           {NULL, WP_COLUMN_TEXT, false}};
	g_autoptr(WpTable) table = wp_table_new(&output->term, columns, G_N_ELEMENTS(columns));
	const double *means = summary->gauges;
	g_autofree char *states = g_strdup_printf("%.1f running or ready, %.1f asleep, %.1f on a disk",
	                                          means[WP_GAUGE_RUNNING], means[WP_GAUGE_SLEEPING],
	                                          means[WP_GAUGE_UNINTERRUPTIBLE]);

	add_line(table, wp_duration((double)summary->end_ns), "wall time", "");
	add_line(table, wp_duration(summary->usage[WP_USAGE_CPU_NS]), "CPU time", "");
	add_line(table, decimal(summary->parallelism), "CPUs busy", "spinning counts as busy");
	if (!isnan(summary->queued))
		add_line(table, decimal(summary->queued), "queued", "threads waiting for a CPU");
	if (!isnan(means[WP_GAUGE_THREADS]))
		add_line(table, decimal(means[WP_GAUGE_THREADS]), "threads", states);
	for (size_t i = WP_USAGE_SWITCHES; i < WP_USAGE_COUNT; i++)
		add_line(table, wp_event_count("", summary->usage[i]), usages[i].label, "");
	for (unsigned i = 0; i < output->n_meters; i++) {
		const struct wp_meter *meter = &output->meters[i];
		g_autofree char *remark = remark_on(meter, summary->counts[i], summary->coverage[i]);

		add_line(table, wp_event_count(meter->name, summary->counts[i]), meter->name, remark);
	}
	for (guint i = 0; i < output->ratios->len; i++) {
		const struct wp_ratio *ratio = ratio_at(output, i);

		add_line(table, wp_ratio_word(ratio, ratio_of(ratio, summary)), ratio->title, "");
	}
	wp_term_print(&output->term, WP_PLAIN, "\n");
	wp_table_print(table, 2);
}

void wp_stat_print_summary(const struct wp_stat_output *output, const struct wp_measures *summary)
{
	if (output->json)
		print_json(output, summary, true);
	else
		print_totals(output, summary);
	fflush(output->term.out);
}
