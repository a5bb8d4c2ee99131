#include "views/text/openmp.h"

#include "views/format/table.h"

static const struct wp_column columns[] = {
	{"Construct", WP_COLUMN_FIXED, false},
	{"Function", WP_COLUMN_FUNCTION, false},
	{"Line", WP_COLUMN_PATH, false},
	{"Calls", WP_COLUMN_NUMBER, true},
	{"Mean", WP_COLUMN_NUMBER, true},
	{"Work", WP_COLUMN_NUMBER, false},
	{"Imbalance", WP_COLUMN_NUMBER, false},
	{"Overhead", WP_COLUMN_NUMBER, false},
	{"Lock wait", WP_COLUMN_NUMBER, false},
	{"Span", WP_COLUMN_NUMBER, false},
	{"", WP_COLUMN_FIXED, true},
};

static void time_cell(struct wp_table *table, enum wp_style style, uint64_t ns)
{
	wp_table_cell(table, style, "%s", ns ? wp_duration((double)ns).text : "");
}

static void add_remark(struct wp_table *table, const struct wp_omp_construct *construct)
{
	const struct wp_omp_loop *loop = &construct->loop;

	if (construct->kind == WP_OMP_PARALLEL)
		wp_table_cell(table, WP_DIM, "%u thread%s%s", construct->team,
		              construct->team == 1 ? "" : "s", construct->fixed ? ", fixed" : "");
	else if (construct->kind == WP_OMP_FOR && loop->chunk)
		wp_table_cell(table, WP_DIM, "%s,%u of %s", wp_omp_schedule_name(loop->schedule),
		              loop->chunk, wp_count(loop->iterations).text);
	else if (construct->kind == WP_OMP_FOR)
		wp_table_cell(table, WP_DIM, "%s of %s", wp_omp_schedule_name(loop->schedule),
		              wp_count(loop->iterations).text);
	else
		wp_table_cell(table, WP_DIM, "%s", "");
}

static void add_row(struct wp_table *table, const struct wp_omp_construct *construct)
{
	bool region = construct->kind == WP_OMP_PARALLEL;
	enum wp_style style = region ? WP_BOLD : WP_PLAIN;

	wp_table_cell(table, style, "%s%s", region ? "" : "  ", wp_omp_kind_name(construct->kind));
	wp_table_cell(table, style, "%s", construct->function);
	wp_table_cell(table, WP_DIM, "%s", wp_place(construct->file, construct->line).text);
	wp_table_cell(table, WP_PLAIN, "%s", wp_count(construct->calls).text);
	time_cell(table, WP_PLAIN, construct->length_ns / MAX(construct->calls, 1));
	time_cell(table, style, construct->work_ns);
	time_cell(table, WP_PLAIN, construct->imbalance_ns);
	time_cell(table, WP_PLAIN, construct->overhead_ns);
	time_cell(table, WP_PLAIN, construct->lock_wait_ns);
	time_cell(table, WP_PLAIN, construct->span_ns);
	add_remark(table, construct);
}

void wp_constructs_print(const struct wp_term *term, const struct wp_run *run,
                         const struct wp_construct_rows *rows, uint32_t limit)
{
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	uint32_t regions = 0, inside = 0, left_out = 0;

	WP_EACH (id, rows->order) {
		const struct wp_omp_construct *construct = &run->openmp->constructs.at[*id];

		regions += construct->kind == WP_OMP_PARALLEL;
		inside = construct->kind == WP_OMP_PARALLEL ? 0 : inside + 1;
		if (regions <= limit && inside <= limit)
			add_row(table, construct);
		else
			left_out++;
	}
	wp_term_paragraph(term, WP_BOLD, 0, "Parallel regions take %s of the run's %s (%s)",
	                  wp_duration((double)rows->parallel_ns).text,
	                  wp_duration((double)run->wall).text,
	                  wp_share((double)rows->parallel_ns, (double)run->wall).text);
	wp_term_print(term, WP_PLAIN, "\n");
	wp_table_print(table, 2);
	if (left_out)
		wp_term_print(term, WP_DIM, "  and %u more, which --limit 0 shows\n", left_out);
	wp_term_print(term, WP_PLAIN, "\n");
	wp_term_paragraph(term, WP_DIM, 0,
	                  "Work, imbalance, overhead and lock wait are summed over threads, and a "
	                  "region's include all that is in it. Span is the longest chain of tasks.");
	for (char **note = rows->notes; *note; note++)
		wp_term_paragraph(term, WP_DIM, 0, "%s", *note);
}
