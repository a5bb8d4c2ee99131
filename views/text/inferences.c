#include "views/text/inferences.h"

static void print_rule(const struct wp_term *term, enum wp_rule rule, const char *weight)
{
	wp_term_print(term, WP_BOLD, "\n  %s\n", wp_rule_name(rule));
	wp_term_paragraph(term, WP_PLAIN, 4, "%s That would be wrong for %s.", wp_rule_assumption(rule),
	                  wp_rule_wrong_for(rule));
	wp_term_paragraph(term, WP_DIM, 4, "%s", weight);
}

static void print_heading(const struct wp_term *term, const char *answer, bool any)
{
	wp_term_print(term, WP_PLAIN, "\n");
	wp_term_paragraph(term, WP_BOLD, 0,
	                  any ? "The %s rests on these inferences:" : "The %s rests on no inference.",
	                  answer);
}

void wp_path_inferences_print(const struct wp_term *term, const struct wp_path *path)
{
	bool any = false;
	for (enum wp_rule rule = WP_RULE_OBSERVED + 1; rule < WP_RULE_COUNT; rule++)
		any |= path->rule_ns[rule] > 0;
	print_heading(term, "path", any);
	for (enum wp_rule rule = WP_RULE_OBSERVED + 1; rule < WP_RULE_COUNT; rule++) {
		double ns = (double)path->rule_ns[rule];
		g_autofree char *weight =
			g_strdup_printf("It puts %s on the path, which is %s of it.", wp_duration(ns).text,
		                    wp_share(ns, (double)path->end).text);
		if (path->rule_ns[rule])
			print_rule(term, rule, weight);
	}
}

void wp_reliances_print(const struct wp_term *term, const struct wp_reliances *reliances)
{
	print_heading(term, "prediction", reliances->n);
	WP_EACH (reliance, *reliances) {
		g_autoptr(GString) weight = g_string_new(NULL);
		g_string_printf(weight, "It was applied %" G_GUINT64_FORMAT " time%s.", reliance->uses,
		                reliance->uses == 1 ? "" : "s");
		if (reliance->waited_ns)
			g_string_append_printf(weight, " In the replay, threads wait %s because of it.",
			                       wp_duration((double)reliance->waited_ns).text);
		if (reliance->high_ns > reliance->low_ns)
			g_string_append_printf(weight, " If it is wrong, the run takes %s to %s.",
			                       wp_duration((double)reliance->low_ns).text,
			                       wp_duration((double)reliance->high_ns).text);
		else if (reliance->doubted)
			g_string_append(weight, " The prediction is the same without it.");
		print_rule(term, reliance->rule, weight->str);
	}
}
