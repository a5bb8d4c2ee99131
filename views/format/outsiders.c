#include "views/format/outsiders.h"

#include "analysis/summary/other_programs.h"
#include "views/format/term.h"

#define MAX_NAMED 3

char *wp_outsiders_text(const struct wp_run *run, uint64_t cost_ns)
{
	struct wp_word cost = wp_duration((double)cost_ns);
	if (wp_other_programs_ruled_out(run, cost_ns))
		return g_strdup_printf(
			"Ready threads waited beside free CPUs, which cost this run %s. No other program was "
			"seen to take them: the scheduler, the recorder or a hidden process may have.",
			cost.text);

	g_auto(wp_other_programs) programs = wp_other_programs_of(run);
	GString *text = g_string_new(NULL);
	g_string_printf(text, "Other programs took CPU time, which cost this run %s", cost.text);
	for (size_t i = 0; i < MIN(programs.n, MAX_NAMED); i++)
		g_string_append_printf(text, "%s%s (%s)", i ? ", " : ". The busiest, with their children: ",
		                       programs.at[i].name,
		                       wp_duration((double)programs.at[i].cpu_ns).text);
	g_string_append_c(text, '.');
	return g_string_free(text, false);
}
