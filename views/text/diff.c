#include "views/text/diff.h"

#include <math.h>

#include "views/format/table.h"
#include "views/text/cpu_time.h"

/* Rows under this share of the longer run are noise. */
#define NOTABLE 0.005

static const struct wp_column columns[] = {{"Old", WP_COLUMN_NUMBER, false},
                                           {"New", WP_COLUMN_NUMBER, false},
                                           {"Change", WP_COLUMN_NUMBER, false},
                                           {"", WP_COLUMN_FUNCTION, false}};

static void add_row(struct wp_table *table, const char *name, double old, double new,
                    double notable)
{
	double change = new - old;
	wp_table_cell(table, WP_PLAIN, "%s", wp_duration(old).text);
	wp_table_cell(table, WP_PLAIN, "%s", wp_duration(new).text);
	wp_table_cell(table,
	              fabs(change) <= notable ? WP_DIM
	              : change < 0            ? WP_GOOD
	                                      : WP_BAD,
	              "%s%s", change >= 1 ? "+" : "", wp_duration(change).text);
	wp_table_cell(table, WP_PLAIN, "%s", name);
}

static void add_heading(struct wp_table *table, const char *heading)
{
	for (size_t i = 1; i < G_N_ELEMENTS(columns); i++)
		wp_table_cell(table, WP_PLAIN, "%s", "");
	wp_table_cell(table, WP_BOLD, "%s", heading);
}

/* Adds an indented row if it is notable, with `*heading` before it if that is not yet there. */
static void add_detail(struct wp_table *table, const char **heading, const char *name, double old,
                       double new, double notable)
{
	if (MAX(old, new) <= notable)
		return;
	if (*heading)
		add_heading(table, g_steal_pointer(heading));
	add_row(table, name, old, new, notable);
	wp_table_prefix(table, "  ");
}

static void add_waits(struct wp_table *table, const struct wp_diff_totals *old,
                      const struct wp_diff_totals *new, double notable)
{
	const char *heading = "Critical path";
	for (enum wp_state state = 0; state < WP_STATE_COUNT; state++)
		if (state != WP_BLOCKED && state != WP_SPINNING)
			add_detail(table, &heading,
			           state == WP_RUNNABLE ? "waiting for a CPU" : wp_state_name(state),
			           old->path[state], new->path[state], notable);
	for (enum wp_reason reason = 0; reason < WP_REASON_COUNT; reason++) {
		g_autofree char *name = g_strdup_printf("%s wait", wp_reason_name(reason));
		add_detail(table, &heading, name, old->path_waits[reason], new->path_waits[reason],
		           notable);
	}
	heading = "Waits, summed over threads";
	add_detail(table, &heading, "for a CPU", old->queued, new->queued, notable);
	for (enum wp_reason reason = 0; reason < WP_REASON_COUNT; reason++)
		add_detail(table, &heading, wp_reason_name(reason), old->waits[reason], new->waits[reason],
		           notable);
}

static void print_notes(const struct wp_term *term, const struct wp_diff_view *view)
{
	for (enum wp_side side = WP_OLD; side < WP_SIDES; side++) {
		g_auto(GStrv) caveats = wp_run_caveats(view->runs[side]);
		for (char **caveat = caveats; *caveat; caveat++)
			wp_term_paragraph(term, WP_WARNING, 0, "In the %s run: %s", wp_side_name(side),
			                  *caveat);
	}
	if (view->selection)
		wp_term_paragraph(term, WP_ACCENT, 0, "Filters: %s", view->selection);
}

void wp_diff_print(const struct wp_term *term, const struct wp_diff_view *view, uint32_t limit)
{
	const struct wp_diff *diff = view->diff;
	const struct wp_diff_totals *old = &diff->totals[WP_OLD], *new = &diff->totals[WP_NEW];
	double notable = NOTABLE * MAX(old->wall, new->wall), slowdown = wp_diff_slowdown(diff);
	print_notes(term, view);
	struct wp_word before = wp_duration(old->wall), after = wp_duration(new->wall);
	if (fabs(new->wall - old->wall) <= notable)
		wp_term_paragraph(term, WP_BOLD, 0, "The runs take about as long: %s, then %s.",
		                  before.text, after.text);
	else
		wp_term_paragraph(term, slowdown < 0 ? WP_GOOD : WP_BAD, 0,
		                  "The new run takes %.1f%% %s time: %s, then %s.", fabs(slowdown),
		                  slowdown < 0 ? "less" : "more", before.text, after.text);
	wp_term_print(term, WP_PLAIN, "Threads working on average: %.2f, then %.2f.\n",
	              old->parallelism, new->parallelism);
	wp_efficiencies_print_change(term, &old->cpu_time->efficiencies, &new->cpu_time->efficiencies);
	wp_term_print(term, WP_PLAIN, "\n");

	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	add_row(table, "Wall time", old->wall, new->wall, notable);
	add_row(table, "with at most one thread working", old->serial, new->serial, notable);
	wp_table_prefix(table, "  ");
	add_row(table, "Work, summed over threads", old->work, new->work, notable);
	const char *heading = "Where the CPU time went";
	for (enum wp_cpu_use use = 0; use < WP_USE_UNUSED; use++)
		add_detail(table, &heading, wp_cpu_use_title(use), old->cpu_time->ns[use],
		           new->cpu_time->ns[use], notable);
	add_waits(table, old, new, notable);
	heading = "Functions on the critical path";
	for (uint32_t i = 0; i < MIN(limit, diff->n_functions); i++) {
		const struct wp_diff_function *function = &diff->functions[i];
		add_detail(table, &heading, function->name, function->own[WP_OLD].path,
		           function->own[WP_NEW].path, notable);
	}
	wp_table_print(table, 0);
	for (char **note = diff->notes; *note; note++) {
		wp_term_print(term, WP_PLAIN, "\n");
		wp_term_paragraph(term, WP_WARNING, 0, "%s", *note);
	}
}
