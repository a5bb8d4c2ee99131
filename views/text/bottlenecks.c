#include "views/text/bottlenecks.h"

#include "views/text/advice.h"
#include "views/text/cpu_time.h"

static void print_refusal(const struct wp_term *term, const GError *refusal)
{
	g_auto(GStrv) lines = g_strsplit(refusal->message, "\n", -1);
	for (char **line = lines; *line; line++)
		wp_term_paragraph(term, WP_WARNING, 0, "%s", *line);
}

void wp_bottlenecks_print(const struct wp_term *term, const struct wp_bottlenecks_view *view,
                          uint32_t limit, const char *input)
{
	const struct wp_run *run = view->run;
	wp_term_print(term, WP_BOLD, "%s on %u CPU%s, with %.2f threads working on average.\n",
	              wp_duration((double)run->wall).text, run->cpus, run->cpus == 1 ? "" : "s",
	              wp_mean_parallelism(run));
	wp_cpu_time_print(term, run, view->cpu_time);
	fputc('\n', term->out);
	if (view->findings)
		wp_findings_print(term, run, view->findings, limit, input);
	else
		print_refusal(term, view->refusal);
	wp_phases_print(term, run, view->phases);
	if (!view->scaling_refusal) {
		wp_scaling_print(term, run, view->phases, &view->scaling);
	} else if (g_strcmp0(view->findings ? view->findings->no_gains : view->refusal->message,
	                     view->scaling_refusal->message) != 0) {
		fputc('\n', term->out);
		print_refusal(term, view->scaling_refusal);
	}
}
