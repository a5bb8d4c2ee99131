#include <math.h>

#include "views/format/table.h"
#include "views/text/counters.h"

#define FULL_COVERAGE 0.995

static struct wp_word remark_on(const struct wp_metric *metric)
{
	struct wp_word word = {""};
	const char *fixed =
		metric->status == WP_METRIC_MISSING          ? "missing: the machine lacks it"
		: metric->status == WP_METRIC_UNSCHEDULED    ? "not counted: it never got a counter"
		: metric->status == WP_METRIC_PARTIAL        ? "partial: some CPUs did not count it"
		: isnan(metric->coverage) && !metric->faults ? "low if it had to share a counter"
													 : "";

	if (!*fixed && metric->coverage < FULL_COVERAGE)
		g_snprintf(word.text, sizeof(word.text), "scaled up from %s of the time",
		           wp_share(metric->coverage, 1).text);
	else
		g_strlcpy(word.text, fixed, sizeof(word.text));
	return word;
}

static struct wp_word handling_word(const struct wp_event_counts *event_counts,
                                    const struct wp_figures *figures)
{
	return event_counts->handling_known ? wp_duration(figures->handling) : (struct wp_word){"-"};
}

static void add_total(struct wp_table *table, const char *name, struct wp_word overall,
                      struct wp_word on_path, const char *remark)
{
	wp_table_cell(table, WP_ACCENT, "%s", name);
	wp_table_cell(table, WP_PLAIN, "%s", overall.text);
	wp_table_cell(table, WP_BOLD, "%s", on_path.text);
	wp_table_cell(table, WP_WARNING, "%s", remark);
}

void wp_event_counts_print_totals(const struct wp_term *term, const struct wp_run *run,
                                  const struct wp_event_counts *event_counts)
{
	static const struct wp_column columns[] = {
		{"", WP_COLUMN_TEXT, false},
		{"Overall", WP_COLUMN_NUMBER, false},
		{"On the path", WP_COLUMN_NUMBER, false},
		{"", WP_COLUMN_TEXT, false},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	const struct wp_figures *all = &event_counts->total->in[WP_OVERALL];
	const struct wp_figures *path = &event_counts->total->in[WP_ON_PATH];

	for (unsigned i = 0; i < event_counts->metrics->count; i++) {
		const struct wp_metric *metric = &event_counts->metrics->list[i];

		add_total(table, metric->name,
		          wp_event_count(metric->name, wp_event_counts_value(event_counts, all, i)),
		          wp_event_count(metric->name, wp_event_counts_value(event_counts, path, i)),
		          remark_on(metric).text);
	}
	for (guint i = 0; i < event_counts->ratios->len; i++) {
		const struct wp_ratio *ratio = &g_array_index(event_counts->ratios, struct wp_ratio, i);
		double overall = wp_event_counts_ratio(event_counts, all, ratio);

		if (!isnan(overall))
			add_total(table, ratio->title, wp_ratio_word(ratio, overall),
			          wp_ratio_word(ratio, wp_event_counts_ratio(event_counts, path, ratio)), "");
	}
	if (event_counts->options.only_faults) {
		add_total(table, "handling", handling_word(event_counts, all),
		          handling_word(event_counts, path),
		          event_counts->handling_known ? "" : "unknown: no sample names the kernel's code");
		add_total(table, "waiting", wp_duration(all->waiting), wp_duration(path->waiting), "");
	}
	wp_term_print(term, WP_BOLD, "%s\n",
	              event_counts->options.only_faults ? "Page faults" : "Counters");
	wp_table_print(table, 2);
	if (event_counts->options.only_faults && event_counts->handling_known)
		wp_term_print(term, WP_PLAIN, "  They take %s of the critical path.\n",
		              wp_share(path->handling + path->waiting, (double)run->wall).text);
}

/* The program's functions that led to `node`, innermost first. */
static char *list_callers(const struct wp_calls *calls, uint32_t node)
{
	GString *text = g_string_new(NULL);

	while ((node = calls->nodes[node].parent)) {
		const struct wp_call_function *function = wp_calls_function(calls, node);

		if (function->code != WP_CODE_PROGRAM)
			continue;
		g_string_append_printf(text, "%s%s", text->len ? " < " : "", function->name);
		if (calls->nodes[node].line)
			g_string_append_printf(text, ":%u", calls->nodes[node].line);
	}
	return g_string_free(text, false);
}

/* Three cells: a name, where it is, and its callers. */
static void add_subject(struct wp_table *table, const struct wp_run *run, enum wp_count_key key,
                        uint32_t id)
{
	g_autofree char *callers = key == WP_COUNT_BY_STACK ? list_callers(&run->calls, id) : NULL;

	if (key == WP_COUNT_BY_MAPPING) {
		wp_table_cell(table, WP_ACCENT, "%s", id ? run->tables->strings[id] : "[unknown]");
		wp_table_cell(table, WP_PLAIN, "%s", "");
	} else if (key == WP_COUNT_BY_THREAD) {
		wp_table_cell(table, WP_ACCENT, "%s [%u]", run->threads[id].name, run->threads[id].tid);
		wp_table_cell(table, WP_PLAIN, "%s", "");
	} else {
		const struct wp_node *node = &run->calls.nodes[id];
		const struct wp_call_function *function = wp_calls_function(&run->calls, id);

		wp_table_cell(table, WP_ACCENT, "%s", function->name);
		wp_table_cell(table, WP_PLAIN, "%s",
		              key != WP_COUNT_BY_FUNCTION && *node->file
		                  ? wp_place(node->file, node->line).text
		                  : function->module);
	}
	wp_table_cell(table, WP_DIM, "%s", callers ?: "");
}

static void add_column(GArray *columns, const char *title, enum wp_column_kind kind, bool optional)
{
	g_array_append_vals(columns, &(struct wp_column){title, kind, optional}, 1);
}

/* Ratios come before the later counts, which are the first to go on a narrow terminal. */
static struct wp_table *new_table(const struct wp_term *term,
                                  const struct wp_event_counts *event_counts)
{
	g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct wp_column));
	enum wp_count_key key = event_counts->options.key;
	unsigned shown = 0;

	add_column(columns,
	           key == WP_COUNT_BY_MAPPING  ? "Mapping"
	           : key == WP_COUNT_BY_THREAD ? "Thread"
	                                       : "Function",
	           key == WP_COUNT_BY_MAPPING ? WP_COLUMN_PATH : WP_COLUMN_FUNCTION, false);
	add_column(columns, "Where", WP_COLUMN_PATH, false);
	add_column(columns, "Called by", WP_COLUMN_TEXT, false);
	add_column(columns, "Handling", WP_COLUMN_NUMBER, false);
	add_column(columns, "Waiting", WP_COLUMN_NUMBER, false);
	for (guint i = 0; i < event_counts->ratios->len; i++)
		add_column(columns, g_array_index(event_counts->ratios, struct wp_ratio, i).title,
		           WP_COLUMN_NUMBER, false);
	for (unsigned i = 0; i < event_counts->metrics->count; i++)
		if (wp_metric_has_counts(&event_counts->metrics->list[i]))
			add_column(columns, event_counts->metrics->list[i].name, WP_COLUMN_NUMBER, shown++ > 0);
	return wp_table_new(term, (const void *)columns->data, columns->len);
}

/* A column that is blank throughout is left out. */
static void add_figures(struct wp_table *table, const struct wp_event_counts *event_counts,
                        const struct wp_figures *figures)
{
	const struct wp_figures *total = &event_counts->total->in[event_counts->options.order];

	wp_table_cell(table, WP_BOLD, "%s",
	              total->handling > 0 ? wp_duration(figures->handling).text : "");
	wp_table_cell(table, WP_BOLD, "%s",
	              total->waiting > 0 ? wp_duration(figures->waiting).text : "");
	for (guint i = 0; i < event_counts->ratios->len; i++) {
		const struct wp_ratio *ratio = &g_array_index(event_counts->ratios, struct wp_ratio, i);

		wp_table_cell(
			table, WP_BOLD, "%s",
			isnan(wp_event_counts_ratio(event_counts, total, ratio))
				? ""
				: wp_ratio_word(ratio, wp_event_counts_ratio(event_counts, figures, ratio)).text);
	}
	for (unsigned i = 0; i < event_counts->metrics->count; i++) {
		const struct wp_metric *metric = &event_counts->metrics->list[i];

		if (wp_metric_has_counts(metric))
			wp_table_cell(table, WP_PLAIN, "%s",
			              wp_event_count(metric->name, figures->amounts[i].count).text);
	}
}

static bool is_empty(const struct wp_event_counts *event_counts, const struct wp_count_row *row)
{
	const struct wp_figures *figures = &row->in[event_counts->options.order];

	for (unsigned i = 0; i < event_counts->metrics->count; i++)
		if (figures->amounts[i].count > 0)
			return false;
	return figures->handling + figures->waiting <= 0;
}

void wp_event_counts_print_rows(const struct wp_term *term, const struct wp_run *run,
                                const struct wp_event_counts *event_counts, unsigned limit)
{
	const struct wp_count_options *options = &event_counts->options;
	g_autoptr(WpTable) table = new_table(term, event_counts);
	unsigned count = event_counts->rows->len;

	while (count && is_empty(event_counts, event_counts->rows->pdata[count - 1]))
		count--;
	if (!count)
		return;

	unsigned shown = MIN(limit, count);
	for (unsigned i = 0; i < shown; i++) {
		const struct wp_count_row *row = event_counts->rows->pdata[i];

		add_subject(table, run, options->key, row->id);
		add_figures(table, event_counts, &row->in[options->order]);
	}
	g_autofree char *title =
		g_strdup_printf("By %s%s", wp_count_key_names[options->key],
	                    options->order == WP_ON_PATH ? ", on the critical path" : "");
	bool with_calls = !options->innermost && options->key < WP_COUNT_BY_THREAD;
	wp_term_heading(term, title, with_calls ? "with calls into the system and runtimes" : NULL);
	wp_table_print(table, 2);
	if (shown < count)
		wp_term_print(term, WP_DIM, "  and %s more; --limit 0 shows all\n",
		              wp_count(count - shown).text);
}
