#include "views/format/outsiders.h"
#include "views/format/table.h"
#include "views/text/advice.h"

#define INDENT 3
#define BAR_COLUMNS 20
#define MAX_LEVEL_ROWS 10

static void append_argument(GString *command, const char *argument)
{
	g_autofree char *word = wp_shell_word(argument);
	g_string_append_printf(command, " %s", word);
}

void wp_finding_print(const struct wp_term *term, const struct wp_run *run,
                      const struct wp_finding *finding, uint32_t rank, const char *input)
{
	const struct wp_node *node = &run->calls.nodes[finding->node];
	struct wp_word place = wp_place(node->file, node->line);
	int room = term->width ? MAX(term->width - INDENT - 2 - (int)strlen(place.text), 20) : 0;
	g_autofree char *title = wp_term_fit_function(term, finding->title, room);
	wp_term_print(term, WP_BOLD, "\n%u. %s", rank, title);
	wp_term_print(term, WP_ACCENT, "%s%s\n", *place.text ? "  " : "", place.text);
	if (!finding->forecast)
		wp_term_paragraph(term, WP_WARNING, INDENT,
		                  "No forecast of its gain. It was seen for %s (%s).",
		                  wp_duration((double)finding->observed_ns).text,
		                  wp_share((double)finding->observed_ns, (double)run->wall).text);
	else
		wp_term_paragraph(term, WP_GOOD, INDENT, "Gain %s (%s) %s; range %s to %s.%s",
		                  wp_duration((double)finding->gain_ns).text,
		                  wp_share((double)finding->gain_ns, (double)run->wall).text,
		                  finding->assumption, wp_duration((double)finding->gain_low_ns).text,
		                  wp_duration((double)finding->gain_high_ns).text,
		                  finding->tied ? " It ties with the one above." : "");
	wp_term_paragraph(term, WP_PLAIN, INDENT, "%s", finding->evidence);
	wp_term_paragraph(term, WP_PLAIN, INDENT, "%s", finding->advice);
	if (!finding->forecast)
		return;

	g_autoptr(GString) command = g_string_new("wallprof what-if");
	if (input) {
		append_argument(command, "-i");
		append_argument(command, input);
	}
	for (char **argument = finding->what_if; *argument; argument++)
		append_argument(command, *argument);
	wp_term_print(term, WP_DIM, "%*s$ %s\n", INDENT, "", command->str);
}

void wp_findings_print_intro(const struct wp_term *term, const struct wp_run *run,
                             const struct wp_findings *findings)
{
	g_auto(GStrv) refusal = g_strsplit(findings->no_gains ?: "", "\n", -1);
	for (char **line = refusal; *line; line++)
		wp_term_paragraph(term, WP_WARNING, 0, "%s", *line);
	if (findings->outsiders_ns) {
		g_autofree char *text = wp_outsiders_text(run, findings->outsiders_ns);
		wp_term_paragraph(term, WP_WARNING, 0, "%s What follows is for an idle machine.", text);
	}
	if (findings->balanced)
		wp_term_paragraph(
			term, WP_GOOD, 0,
			"No serial phase, imbalance, contention, overhead or wait is worth 3%% of the run.");
	else if (findings->n_findings > 1 && !findings->no_gains)
		wp_term_paragraph(term, WP_DIM, 0,
		                  "Each gain is for that change alone: they do not add up.");
}

void wp_findings_print(const struct wp_term *term, const struct wp_run *run,
                       const struct wp_findings *findings, uint32_t limit, const char *input)
{
	wp_findings_print_intro(term, run, findings);
	for (uint32_t i = 0; i < MIN(limit, findings->n_findings); i++)
		wp_finding_print(term, run, &findings->findings[i], i + 1, input);
	if (findings->n_findings > limit)
		wp_term_print(term, WP_DIM, "\n%u more: give --limit 0.\n", findings->n_findings - limit);
}

static void print_levels(const struct wp_term *term, const struct wp_run *run,
                         const struct wp_phases *phases)
{
	static const struct wp_column columns[] = {{"Threads", WP_COLUMN_NUMBER, false},
	                                           {"Time", WP_COLUMN_NUMBER, false},
	                                           {"Share", WP_COLUMN_NUMBER, false},
	                                           {"", WP_COLUMN_FIXED, true}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	bool grouped = phases->n_levels > MAX_LEVEL_ROWS;
	for (uint32_t first = 0, last; first < phases->n_levels; first = last + 1) {
		last = grouped && first > 2 ? MIN(2 * first - 2, phases->n_levels - 1) : first;
		double ns = 0;
		for (uint32_t level = first; level <= last; level++)
			ns += (double)phases->level_ns[level];
		if (ns < (double)run->wall / 2000)
			continue;
		if (first == last)
			wp_table_cell(table, WP_PLAIN, "%u", first);
		else
			wp_table_cell(table, WP_PLAIN, "%u-%u", first, last);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration(ns).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_share(ns, (double)run->wall).text);
		wp_table_cell(table, WP_ACCENT, "%s",
		              wp_bar(term, ns / (double)run->wall, BAR_COLUMNS).text);
	}
	wp_term_print(term, WP_BOLD, "\nWall time by working threads\n");
	wp_table_print(table, 2);
}

void wp_phases_print(const struct wp_term *term, const struct wp_run *run,
                     const struct wp_phases *phases)
{
	static const struct wp_column columns[] = {{"#", WP_COLUMN_NUMBER, false},
	                                           {"Start", WP_COLUMN_NUMBER, false},
	                                           {"Length", WP_COLUMN_NUMBER, false},
	                                           {"Threads", WP_COLUMN_NUMBER, false},
	                                           {"", WP_COLUMN_FIXED, true},
	                                           {"Share", WP_COLUMN_NUMBER, false},
	                                           {"Main function", WP_COLUMN_FUNCTION, false}};
	if (!phases->n_phases)
		return;
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	for (uint32_t i = 0; i < phases->n_phases; i++) {
		const struct wp_phase *phase = &phases->phases[i];
		wp_table_cell(table, WP_DIM, "%u", i + 1);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)phase->start).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)(phase->end - phase->start)).text);
		wp_table_cell(table, WP_PLAIN, "%.1f", phase->parallelism);
		wp_table_cell(
			table, WP_ACCENT, "%s",
			wp_bar(term, phase->parallelism / MAX(phases->n_levels - 1, run->cpus), BAR_COLUMNS / 2)
				.text);
		wp_table_cell(table, WP_PLAIN, "%.0f%%", 100 * phase->share);
		wp_table_cell(table, WP_PLAIN, "%s", run->calls.functions[phase->function].name);
	}
	wp_term_print(term, WP_BOLD, "\nPhases\n");
	wp_table_print(table, 2);
	print_levels(term, run, phases);
}
