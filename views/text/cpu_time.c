#include "views/text/cpu_time.h"

#include <math.h>

#include "views/format/table.h"

#define BAR_COLUMNS 20
#define MIN_SHARE 0.005 /* of all CPU time, for a row to be shown */

void wp_cpu_time_print(const struct wp_term *term, const struct wp_run *run,
                       const struct wp_cpu_time *time)
{
	static const struct wp_column columns[] = {{"", WP_COLUMN_NUMBER, false},
	                                           {"", WP_COLUMN_NUMBER, false},
	                                           {"", WP_COLUMN_FIXED, true},
	                                           {"", WP_COLUMN_FIXED, false},
	                                           {"", WP_COLUMN_FUNCTION, true}};
	const struct wp_efficiencies *pop = &time->efficiencies;
	double total = time->cpus * time->wall;

	if (isnan(pop->parallel))
		return;
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	g_autoptr(WpOwnCode) own = wp_own_code_new(run);
	for (enum wp_cpu_use use = 0; use < WP_USE_COUNT; use++) {
		if (time->ns[use] < MIN_SHARE * total)
			continue;
		struct wp_own_place top = wp_cpu_time_top_place(own, time, use);
		g_autofree char *name = wp_own_name(own, top.function);
		wp_table_cell(table, WP_BOLD, "%s", wp_share(time->ns[use], total).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration(time->ns[use]).text);
		wp_table_cell(table, use == WP_USE_USEFUL ? WP_GOOD : WP_ACCENT, "%s",
		              wp_bar(term, time->ns[use] / total, BAR_COLUMNS).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_cpu_use_title(use));
		if (top.function && use != WP_USE_NO_CPU)
			wp_table_cell(table, WP_DIM, "%.0f%% in %s", 100 * top.ns / time->ns[use], name);
		else
			wp_table_cell(table, WP_DIM, "%s", "");
	}
	wp_term_print(term, WP_BOLD, "\nWhere the CPU time went (%u x %s)\n", time->cpus,
	              wp_duration(time->wall).text);
	wp_table_print(table, 2);
	wp_term_paragraph(term, WP_PLAIN, 2,
	                  "Parallel efficiency of %u worker%s: %.2f = load balance %.2f x "
	                  "serialisation %.2f x transfer %.2f.",
	                  time->workers, time->workers == 1 ? "" : "s", pop->parallel,
	                  pop->load_balance, pop->serialisation, pop->transfer);
}

void wp_efficiencies_print_change(const struct wp_term *term, const struct wp_efficiencies *old,
                                  const struct wp_efficiencies *new)
{
	if (isnan(old->parallel) || isnan(new->parallel))
		return;
	wp_term_paragraph(term, WP_PLAIN, 0,
	                  "Parallel efficiency: %.2f, then %.2f (load balance %.2f, then %.2f; "
	                  "serialisation %.2f, then %.2f; transfer %.2f, then %.2f).",
	                  old->parallel, new->parallel, old->load_balance, new->load_balance,
	                  old->serialisation, new->serialisation, old->transfer, new->transfer);
}
