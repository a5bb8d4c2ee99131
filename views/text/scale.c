#include "views/text/scale.h"

#include <math.h>

#include "analysis/scale/inflation.h"
#include "views/format/table.h"
#include "views/text/scale_plot.h"

/* A table with a column for each count has room for its labels, and for columns of this width. */
#define LABEL_COLUMNS 30
#define COUNT_COLUMNS 11
#define FINDING_INDENT 3
#define PLACES_OF_A_PART 3

static const char *plural(uint32_t count)
{
	return count == 1 ? "" : "s";
}

static void print_recommendation(const struct wp_term *term, const struct wp_study *study)
{
	const struct wp_study_point *fastest = study->fastest, *efficient = study->efficient;
	g_autofree char *tie =
		g_strdup_printf(", though the noise does not tell it from %u", study->as_fast->threads);

	wp_term_paragraph(term, WP_BOLD, 0,
	                  "%s: %u thread%s (%s)%s. The last that is at least %.0f%% efficient: %u "
	                  "thread%s (%s).",
	                  study->weak ? "Most work a second" : "Fastest", fastest->threads,
	                  plural(fastest->threads), wp_duration(fastest->wall.value).text,
	                  study->as_fast == fastest ? "" : tie, 100 * WP_EFFICIENT, efficient->threads,
	                  plural(efficient->threads), wp_duration(efficient->wall.value).text);
}

static void add_count(struct wp_table *table, const struct wp_scale_count *count)
{
	enum wp_style style = count->point ? WP_PLAIN : WP_DIM;

	wp_table_cell(table, style, "%s%u", count->point ? "" : "~", count->threads);
	wp_table_cell(table, style, "%s", wp_duration(count->wall.value).text);
	if (count->wall.high > count->wall.low)
		wp_table_cell(table, WP_DIM, "%s to %s", wp_duration(count->wall.low).text,
		              wp_duration(count->wall.high).text);
	else
		wp_table_cell(table, WP_DIM, "%s", "");
	wp_table_cell(table, style, "%s",
	              count->forecast.value > 0 ? wp_duration(count->forecast.value).text : "");
	wp_table_cell(table, style, "%.2fx", count->speedup.value);
	if (count->speedup.high > count->speedup.low)
		wp_table_cell(table, WP_DIM, "%.2f to %.2f", count->speedup.low, count->speedup.high);
	else
		wp_table_cell(table, WP_DIM, "%s", "");
	wp_table_cell(table, style, "%.0f%%", 100 * count->efficiency.value);
}

static void print_counts(const struct wp_term *term, const struct wp_scale_view *view)
{
	static const struct wp_column columns[] = {
		{"Threads", WP_COLUMN_NUMBER, false},    {"Time", WP_COLUMN_NUMBER, false},
		{"Range", WP_COLUMN_NUMBER, true},       {"Forecast", WP_COLUMN_NUMBER, false},
		{"Speed-up", WP_COLUMN_NUMBER, false},   {"Range", WP_COLUMN_NUMBER, true},
		{"Efficiency", WP_COLUMN_NUMBER, false},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	const struct wp_study_forecasts *forecasts = view->forecasts;

	WP_EACH (count, view->counts)
		add_count(table, count);
	wp_term_print(term, WP_PLAIN, "\n");
	wp_table_print(table, 2);
	if (forecasts->source)
		wp_term_paragraph(term, WP_DIM, 2,
		                  "The forecast replays one run on %u thread%s, and assumes no inflation.",
		                  forecasts->source, plural(forecasts->source));
	else if (forecasts->refusal)
		wp_term_paragraph(term, WP_DIM, 2, "No forecast from one run: %s.", forecasts->refusal);
	if (forecasts->beyond.n)
		wp_term_paragraph(term, WP_DIM, 2, "Counts with ~ were not run. They continue %s.",
		                  forecasts->beyond.at->replayed
		                      ? "the measured inflation in a replay of the largest run"
		                      : "the trend of each part of the lost time");
}

void wp_scale_print_answer(const struct wp_term *term, const struct wp_scale_view *view)
{
	const struct wp_study *study = view->study;

	for (char *const *caveat = view->caveats; *caveat; caveat++)
		wp_term_paragraph(term, WP_WARNING, 0, "Note: %s", *caveat);
	if (*view->caveats)
		wp_term_print(term, WP_PLAIN, "\n");
	wp_term_paragraph(term, WP_PLAIN, 0, "%s scaling of %s", study->weak ? "Weak" : "Strong",
	                  study->command ?: "the recordings");
	print_recommendation(term, study);
	print_counts(term, view);
}

/* The first of the largest counts that fit side by side, and no earlier one than `least`. */
static const struct wp_study_point *first_column(const struct wp_term *term,
                                                 const struct wp_study *study, size_t least)
{
	size_t room = term->width ? MAX((term->width - LABEL_COLUMNS) / COUNT_COLUMNS, 1) : SIZE_MAX;

	return &study->points.at[MAX(least, study->points.n - MIN(study->points.n, room))];
}

/* A column for each count from `first` to `last`, then `rest`. `titles` keeps their strings. */
static struct wp_table *table_of_counts(const struct wp_term *term,
                                        const struct wp_study_point *first,
                                        const struct wp_study_point *last,
                                        const struct wp_column *rest, size_t n_rest,
                                        GPtrArray *titles)
{
	g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct wp_column));

	for (const struct wp_study_point *point = first; point <= last; point++) {
		char *title = g_strdup_printf("On %u", point->threads);

		g_ptr_array_add(titles, title);
		g_array_append_vals(columns, &(struct wp_column){title, WP_COLUMN_NUMBER, false}, 1);
	}
	g_array_append_vals(columns, rest, n_rest);
	return wp_table_new(term, (const struct wp_column *)columns->data, columns->len);
}

static void print_losses(const struct wp_term *term, const struct wp_scale_view *view)
{
	static const struct wp_column label = {"", WP_COLUMN_TEXT, false};
	const struct wp_study_point *first = first_column(term, view->study, 1);
	const struct wp_study_point *last = &WP_LAST(view->study->points);
	g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(WpTable) table = table_of_counts(term, first, last, &label, 1, titles);

	for (enum wp_spent part = 0; part < WP_SPENT_COUNT; part++) {
		if (!wp_scale_part_is_shown(view, part))
			continue;
		for (const struct wp_study_point *point = first; point <= last; point++)
			wp_table_cell(table, WP_PLAIN, "%s", wp_duration(point->lost->total.spent[part]).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_lost_title(part));
	}
	for (const struct wp_study_point *point = first; point <= last; point++)
		wp_table_cell(table, WP_BOLD, "%s", wp_duration(point->wall.value - point->ideal).text);
	wp_table_cell(table, WP_BOLD, "in all");
	wp_term_print(term, WP_BOLD, "\nTime lost against perfect scaling\n");
	wp_table_print(table, 2);
}

/* Adds the lines that lose the most to one part, and returns how many. */
static unsigned add_places(struct wp_table *table, const struct wp_scale_view *view,
                           enum wp_spent part)
{
	const struct wp_study_point *point = view->focus;
	g_autoptr(GPtrArray) rows = wp_scale_rank(point->lost, WP_BY_LINE, NULL, part);
	unsigned most = view->limit == UINT32_MAX ? rows->len : MIN(rows->len, PLACES_OF_A_PART);
	double least = WP_SCALE_SHOWN_SHARE * point->wall.value;
	unsigned count = 0;

	for (; count < most && point->lost->total.spent[part] >= least; count++) {
		const struct wp_scale_row *row = rows->pdata[count];

		if (row->cost.spent[part] < least)
			break;
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration(row->cost.spent[part]).text);
		wp_table_cell(table, WP_PLAIN, "%s", count ? "" : wp_lost_title(part));
		wp_table_cell(table, WP_PLAIN, "%s", row->function);
		wp_table_cell(table, WP_DIM, "%s", wp_place(row->place, row->line).text);
	}
	return count;
}

static void print_places(const struct wp_term *term, const struct wp_scale_view *view)
{
	static const struct wp_column columns[] = {{NULL, WP_COLUMN_NUMBER, false},
	                                           {NULL, WP_COLUMN_FIXED, false},
	                                           {NULL, WP_COLUMN_FUNCTION, false},
	                                           {NULL, WP_COLUMN_PATH, false}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	unsigned shown = 0;

	for (enum wp_spent part = 0; part < WP_SPENT_COUNT; part++)
		shown += add_places(table, view, part);
	if (!shown)
		return;
	wp_term_print(term, WP_BOLD, "\nWhere it is lost on %u threads\n", view->focus->threads);
	wp_table_print(table, 2);
}

static void add_growth(struct wp_table *table, const struct wp_scale_view *view, const char *name)
{
	double growth = wp_function_growth(view->study, view->focus, name);

	if (isfinite(growth))
		wp_table_cell(table,
		              wp_function_is_inflated(view->study, view->focus, name) ? WP_BAD : WP_DIM,
		              "%.2fx", growth);
	else
		wp_table_cell(table, WP_DIM, "-");
}

static void print_functions(const struct wp_term *term, const struct wp_scale_view *view)
{
	static const struct wp_column rest[] = {{"Growth", WP_COLUMN_NUMBER, false},
	                                        {"", WP_COLUMN_FUNCTION, false}};
	const struct wp_study_point *last = view->focus;
	const struct wp_study_point *first = MIN(first_column(term, view->study, 0), last);
	g_autoptr(GPtrArray) rows = wp_scale_rank(last->figures, WP_BY_FUNCTION, NULL, WP_SPENT_WORK);
	g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(WpTable) table = table_of_counts(term, first, last, rest, G_N_ELEMENTS(rest), titles);
	double least = WP_SCALE_SHOWN_SHARE * last->figures->total.spent[WP_SPENT_WORK];

	for (unsigned i = 0; i < MIN(rows->len, view->limit); i++) {
		const struct wp_scale_row *row = rows->pdata[i];

		if (row->cost.spent[WP_SPENT_WORK] < least)
			break;
		for (const struct wp_study_point *point = first; point <= last; point++)
			wp_table_cell(
				table, WP_PLAIN, "%s",
				wp_duration(wp_scale_function(point->figures, row->function)->spent[WP_SPENT_WORK])
					.text);
		add_growth(table, view, row->function);
		wp_table_cell(table, WP_PLAIN, "%s", row->function);
	}
	wp_term_print(term, WP_BOLD, "\nCPU time of the work, over all threads\n");
	wp_table_print(table, 2);
}

static void print_findings(const struct wp_term *term, const struct wp_scale_view *view)
{
	if (!view->findings.n)
		wp_term_print(term, WP_GOOD, "\nNo function loses a notable share beyond noise.\n");
	for (size_t i = 0; i < MIN(view->findings.n, view->limit); i++) {
		const struct wp_scale_finding *finding = &view->findings.at[i];

		wp_term_print(term, WP_BOLD, "\n%zu. %s%s%s\n", i + 1, finding->title,
		              finding->line ? " at " : "",
		              finding->line ? wp_place(finding->file, finding->line).text : "");
		wp_term_paragraph(term, WP_PLAIN, FINDING_INDENT, "It loses %s (%s) on %u threads. %s",
		                  wp_duration(finding->lost_ns).text,
		                  wp_share(finding->lost_ns, view->focus->wall.value).text,
		                  view->focus->threads, finding->evidence);
		wp_term_paragraph(term, WP_GOOD, FINDING_INDENT, "%s", finding->advice);
	}
}

void wp_scale_print_details(const struct wp_term *term, const struct wp_scale_view *view)
{
	print_losses(term, view);
	print_places(term, view);
	print_functions(term, view);
	print_findings(term, view);
}

void wp_scale_print(const struct wp_term *term, const struct wp_scale_view *view)
{
	wp_scale_print_answer(term, view);
	wp_scale_plot_print(term, view);
	wp_scale_print_details(term, view);
}
