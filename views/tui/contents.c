/* What the text tabs say. */
#include "views/format/costs.h"
#include "views/text/advice.h"
#include "views/text/annotation.h"
#include "views/text/lock_use.h"
#include "views/tui/ui.h"

enum {
	SOURCE_CONTEXT = 6,
	LISTED_LOCKS = 50,
	KEY_COLUMNS = 18
};

static void mark(const struct wp_term *term, GArray *marks, const struct wp_call_function *function)
{
	g_array_append_vals(marks, &(struct wp_page_mark){ftell(term->out), function, NULL}, 1);
}

static void print_help(const struct wp_ui *ui, const struct wp_term *term)
{
	static const char *const rows[][2] = {
		{"Anywhere"},
		{"Tab", "move between the timeline and the lower pane"},
		{"1 to 9", "show a tab in the lower pane"},
		{"o", "give the whole screen to the current half, or give it back"},
		{"/  n", "search threads or rows; next match"},
		{"m", "weigh by wall time, critical path, CPU time or off-CPU time"},
		{"Esc", "undo one filter or selection"},
		{"q", "quit"},
		{"Timeline"},
		{"arrows, hjkl", "move; < and > take long steps, Home and End go to the ends"},
		{"+  -  0", "zoom in, zoom out, show the whole run"},
		{"Space", "start or finish selecting a range, which filters the tabs"},
		{"P  t  z", "select this phase; select this lane; zoom to the selection"},
		{"w  b", "jump to the thread that ended this wait; jump back"},
		{"p", "jump to the thread that the critical path is on"},
		{"[  ]", "previous and next wait of this thread"},
		{"c", "lanes for CPUs or for threads"},
		{"On a finding"},
		{"v", "light its stretches in the timeline; there, go to the next longest"},
		{"On a function, in either half"},
		{"x", "what if it were faster?"},
		{"a", "its source lines"},
		{"f", "only stacks that pass through it"},
		{"H", "hide its module: charge that to its callers"},
		{"Call trees"},
		{"Enter, arrows", "open and close a row; in the flame graph Enter zooms"},
		{"", "a row marked with a hollow arrow or ~ opens further, to calls under 1%"},
		{"s", "sort functions by self or by total cost"},
	};
	for (char **caveat = ui->caveats; *caveat; caveat++)
		wp_term_paragraph(term, WP_WARNING, 0, "Note: %s", *caveat);
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		if (!rows[i][1]) {
			wp_term_print(term, WP_BOLD, i || *ui->caveats ? "\n%s\n" : "%s\n", rows[i][0]);
			continue;
		}
		g_auto(GStrv) lines = wp_term_wrap(term, rows[i][1], term->width - KEY_COLUMNS);
		for (char **line = lines; *line; line++) {
			wp_term_print(term, WP_ACCENT, "  %-*s", KEY_COLUMNS - 2,
			              line == lines ? rows[i][0] : "");
			wp_term_print(term, WP_PLAIN, "%s\n", *line);
		}
	}
	wp_term_print(term, WP_BOLD, "\nMarks where wall and CPU shares disagree\n");
	wp_contrasts_print(term, NULL, 2);
}

static void print_source(const struct wp_ui *ui, const struct wp_term *term, GArray *marks)
{
	const struct wp_query *costs = ui->answers[WP_QUERY_COSTS];
	const struct wp_calls *calls = &ui->run->calls;
	if (!ui->annotated)
		wp_term_paragraph(term, WP_PLAIN, 0, "Move the cursor to a function and press a.");
	if (!ui->annotated || !costs)
		return;
	g_autofree bool *functions = g_new0(bool, calls->n_functions);
	functions[ui->annotated - calls->functions] = true;
	struct wp_cost total;
	g_autoptr(GArray) lines = wp_lines_of(calls, costs->profile, functions, &total);
	g_autoptr(GArray) listing = wp_listing_new(
		ui->run, lines, &(struct wp_listing_options){ui->input.source_dirs, SOURCE_CONTEXT});
	g_autofree char *name = wp_term_fit_function(term, ui->annotated->name, term->width);
	mark(term, marks, ui->annotated);
	wp_term_print(term, WP_BOLD, lines->len ? "%s" : "%s costs nothing in this selection.", name);
	wp_listing_print(term, listing, &costs->profile->total[0]);
}

static void print_findings(const struct wp_ui *ui, const struct wp_term *term,
                           const struct wp_findings *findings, GArray *marks)
{
	const struct wp_calls *calls = &ui->run->calls;
	wp_findings_print_intro(term, ui->run, findings);
	for (uint32_t i = 0; i < findings->n_findings; i++) {
		const struct wp_finding *finding = &findings->findings[i];
		struct wp_page_mark about = {i ? ftell(term->out) : 0,
		                             finding->node ? wp_calls_function(calls, finding->node) : NULL,
		                             finding};
		g_array_append_val(marks, about);
		wp_finding_print(term, ui->run, finding, i + 1, ui->input.file);
	}
	mark(term, marks, NULL);
}

void wp_contents_print(const struct wp_ui *ui, const struct wp_term *term, GArray *marks)
{
	const struct wp_query *query = ui->answers[wp_query_for(ui->tab)];
	const struct wp_query *phases = ui->answers[WP_QUERY_PHASES];
	if (ui->tab == WP_TAB_HELP) {
		print_help(ui, term);
	} else if (ui->tab == WP_TAB_SOURCE) {
		print_source(ui, term, marks);
	} else if (!query || (ui->tab == WP_TAB_WHAT_IF && wp_ui_pending(ui))) {
		return;
	} else if (query->error) {
		g_auto(GStrv) lines = g_strsplit(query->error->message, "\n", -1);
		for (char **line = lines; *line; line++)
			wp_term_paragraph(term, WP_WARNING, 0, "%s", *line);
	} else if (query->findings) {
		print_findings(ui, term, query->findings, marks);
	} else if (query->kind == WP_QUERY_TOPICS) {
		fputs(query->topics ?: "", term->out);
	} else if (query->locks) {
		wp_locks_print(term, ui->run, query->locks, LISTED_LOCKS);
		wp_lock_uses_print(term, ui->run, query->locks, query->lock_uses);
	} else {
		mark(term, marks, &ui->run->calls.functions[query->function]);
		wp_prediction_print(term, ui->run, query->prediction);
	}
	if (ui->tab == WP_TAB_FINDINGS && phases)
		wp_phases_print(term, ui->run, phases->phases);
}
