#include "views/text/summary.h"

#include "views/format/activity.h"
#include "views/format/command_line.h"

#define TOP_ROWS 3
#define NAME_COLUMNS 40
#define MIN_SHARE 0.05

/* For a build, commands say more than the compilers' functions do. */
static char *describe_top(const struct wp_term *term, const struct wp_run *run,
                          const struct wp_path_breakdown *breakdown)
{
	bool by_command = breakdown->n_commands > 1 &&
	                  breakdown->commands[0].ns < breakdown->total_ns / 10 * 9 &&
	                  breakdown->functions[0].ns < breakdown->total_ns / 2;
	const struct wp_part *parts = by_command ? breakdown->commands : breakdown->functions;
	uint32_t count = MIN(by_command ? breakdown->n_commands : breakdown->n_functions, TOP_ROWS);
	GString *text = g_string_new(NULL);

	for (uint32_t i = 0; i < count; i++) {
		double share = (double)parts[i].ns / (double)breakdown->total_ns;
		g_autofree char *name =
			by_command
				? wp_command_brief(term, run, parts[i].id, NAME_COLUMNS)
				: wp_term_fit_function(term, run->calls.functions[parts[i].id].name, NAME_COLUMNS);

		if (i == 0 || share >= MIN_SHARE)
			g_string_append_printf(text, "%s%s %.0f%%", i ? ", " : "", name, 100 * share);
	}
	if (breakdown->activities[0].id != WP_RUNNING)
		g_string_append_printf(text, "; mostly %s",
		                       wp_activity_phrase(breakdown->activities[0].id));
	return g_string_free(text, FALSE);
}

void wp_summary_print(const struct wp_term *term, const struct wp_run *run,
                      const struct wp_path_breakdown *breakdown, const char *input)
{
	g_auto(GStrv) caveats = wp_run_caveats(run);
	g_autofree char *quoted = input ? wp_shell_word(input) : NULL;
	bool has_path = !wp_run_lacks(run, "switches");
	const char *next = has_path ? "bottlenecks" : "report";

	wp_term_paragraph(term, WP_BOLD, 0,
	                  "wallprof: %s wall time, mean parallelism %.2f on %u CPU%s (%s recorded)",
	                  wp_duration((double)run->wall).text, wp_mean_parallelism(run), run->cpus,
	                  run->cpus == 1 ? "" : "s", wp_size(run->quality.file_bytes).text);
	if (breakdown->total_ns && has_path) {
		g_autofree char *top = describe_top(term, run, breakdown);

		wp_term_paragraph(term, WP_PLAIN, 2, "Critical path: %s", top);
	}
	for (char **caveat = caveats; *caveat; caveat++)
		wp_term_paragraph(term, WP_WARNING, 2, "%s", *caveat);
	wp_term_print(term, WP_PLAIN, "  Next: wallprof %s%s%s\n", next, input ? " -i " : "",
	              quoted ?: "");
}
