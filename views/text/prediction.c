#include <math.h>

#include "views/format/table.h"
#include "views/text/advice.h"

char *wp_limit_describe(const struct wp_run *run, const struct wp_limit *limit)
{
	const char *function = run->calls.functions[limit->function].name;
	g_autofree char *lock = wp_lock_name(run, limit->object);
	switch (limit->kind) {
	case WP_LIMIT_CPUS:
		return g_strdup("waiting for a CPU");
	case WP_LIMIT_LOCK:
		return g_strdup_printf("%s, holding %s", function, lock);
	case WP_LIMIT_WAIT:
		return limit->reason
		           ? g_strdup_printf("%s wait in %s", wp_reason_name(limit->reason), function)
		           : g_strdup("unknown or throttled time");
	default:
		return g_strdup(function);
	}
}

static void print_verdict(const struct wp_term *term, const struct wp_prediction *p)
{
	double before = (double)p->replayed_ns, after = (double)p->predicted_ns;
	g_autofree char *changes = g_strjoinv(", ", p->changes);
	wp_term_paragraph(term, WP_BOLD, 0, "With %s:", changes);
	wp_term_print(term, WP_PLAIN, "\n  Recorded   %s on %u CPU%s\n",
	              wp_duration((double)p->wall_ns).text, p->recorded_cpus,
	              p->recorded_cpus == 1 ? "" : "s");
	wp_term_print(term, WP_PLAIN, "  Predicted  ");
	wp_term_print(term, WP_BOLD, "%s", wp_duration(after).text);
	wp_term_print(term, WP_DIM, " (%s to %s)\n", wp_duration((double)p->low_ns).text,
	              wp_duration((double)p->high_ns).text);
	if (fabs(after - before) <= before / 200)
		wp_term_print(term, WP_WARNING, "  No gain\n");
	else if (after < before)
		wp_term_print(term, WP_GOOD, "  Gain       %s, %s of the run\n",
		              wp_duration(before - after).text, wp_share(before - after, before).text);
	else
		wp_term_print(term, WP_BAD, "  Loss       %s, %s of the run\n",
		              wp_duration(after - before).text, wp_share(after - before, before).text);
}

static void print_replay(const struct wp_term *term, const struct wp_prediction *p)
{
	double wall = (double)p->wall_ns, replayed = (double)p->predicted_ns;
	wp_term_print(term, WP_BOLD, "With nothing changed:\n");
	wp_term_print(term, WP_PLAIN, "\n  Recorded   %s on %u CPU%s\n", wp_duration(wall).text,
	              p->recorded_cpus, p->recorded_cpus == 1 ? "" : "s");
	wp_term_print(term, WP_PLAIN, "  Replayed   %s, %s off\n", wp_duration(replayed).text,
	              wp_share(fabs(replayed - wall), wall).text);
}

void wp_prediction_print(const struct wp_term *term, const struct wp_run *run,
                         const struct wp_prediction *prediction)
{
	bool changed = prediction->changes[0];
	if (changed)
		print_verdict(term, prediction);
	else
		print_replay(term, prediction);

	static const struct wp_column columns[] = {{NULL, WP_COLUMN_NUMBER, false},
	                                           {NULL, WP_COLUMN_NUMBER, false},
	                                           {NULL, WP_COLUMN_FUNCTION, false}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	for (uint32_t i = 0; i < prediction->n_limits; i++) {
		const struct wp_limit *limit = &prediction->limits[i];
		g_autofree char *text = wp_limit_describe(run, limit);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)limit->ns).text);
		wp_table_cell(table, WP_PLAIN, "%s",
		              wp_share((double)limit->ns, (double)prediction->predicted_ns).text);
		wp_table_cell(table, WP_PLAIN, "%s", text);
	}
	if (prediction->n_limits)
		wp_term_print(term, WP_BOLD, "\nWhat limits it%s, with %.1f threads working on average:\n",
		              changed ? " then" : "", prediction->parallelism);
	wp_table_print(table, 2);
	for (char **note = prediction->notes; *note; note++) {
		wp_term_print(term, WP_PLAIN, "\n");
		wp_term_paragraph(term, WP_DIM, 0, "%s", *note);
	}
}
