/* The scaling table of `bottlenecks`. */
#include "views/format/table.h"
#include "views/text/advice.h"

#define BAR_COLUMNS 12
#define MAX_COMMAND_BYTES 60 /* of one that is suggested as it was recorded */
/* A point's other reading is shown if it is this many times as long. */
#define NOTABLE_DOUBT 1.05

static const char *const limit_words[WP_SCALING_LIMIT_COUNT] = {
	[WP_SCALING_WORK] = "the CPUs",
	[WP_SCALING_SERIAL] = "serial code",
	[WP_SCALING_LOCK] = "a critical section",
	[WP_SCALING_LONGEST_TASK] = "the longest task",
	[WP_SCALING_FEW_CHUNKS] = "too few chunks",
	[WP_SCALING_CHAIN] = "a dependency chain",
	[WP_SCALING_WAITING] = "I/O or sleep",
	[WP_SCALING_IMBALANCE] = "load imbalance",
	[WP_SCALING_OVERHEAD] = "the runtime's overhead",
	[WP_SCALING_KEPT_THREADS] = "unknown: regions keep their threads",
};

static bool is_doubted(const struct wp_scaling_point *point)
{
	return (double)point->high_ns > NOTABLE_DOUBT * (double)point->ns;
}

/* Whether the two would read the same. */
static bool are_alike(const struct wp_scaling_point *a, const struct wp_scaling_point *b)
{
	return a->limit == b->limit && a->function == b->function &&
	       a->extrapolated == b->extrapolated &&
	       g_str_equal(wp_duration((double)a->ns).text, wp_duration((double)b->ns).text) &&
	       g_str_equal(wp_duration((double)a->high_ns).text, wp_duration((double)b->high_ns).text);
}

/* The row stands for all counts up to `last_cpus`. */
static void add_row(struct wp_table *table, const struct wp_term *term, const struct wp_run *run,
                    const struct wp_scaling *scaling, const struct wp_scaling_point *point,
                    uint32_t last_cpus, double best)
{
	enum wp_style style = point->extrapolated ? WP_DIM : WP_PLAIN;
	double ns = MAX((double)point->ns, 1);
	bool recorded = point->cpus == scaling->recorded_cpus;
	if (last_cpus > point->cpus)
		wp_table_cell(table, style, "%u-%u", point->cpus, last_cpus);
	else
		wp_table_cell(table, recorded ? WP_BOLD : style, "%s%u", recorded ? "> " : "", point->cpus);
	if (is_doubted(point))
		wp_table_cell(table, style, "%s to %s", wp_duration(ns).text,
		              wp_duration((double)point->high_ns).text);
	else
		wp_table_cell(table, style, "%s", wp_duration(ns).text);
	wp_table_cell(table, style, "%.2f%s", (double)scaling->points[0].ns / ns,
	              point->extrapolated ? "*" : " ");
	wp_table_cell(table, point->extrapolated ? WP_DIM : WP_ACCENT, "%s",
	              wp_bar(term, best / ns, BAR_COLUMNS).text);
	wp_table_cell(table, style, "%s%s%s", limit_words[point->limit], point->function ? " in " : "",
	              point->function ? run->calls.functions[point->function].name : "");
}

static void print_notes(const struct wp_term *term, const struct wp_scaling *scaling)
{
	const struct wp_scaling_point *last = &scaling->points[scaling->n_points - 1];
	wp_term_paragraph(term, WP_DIM, 2, "> As recorded. %s",
	                  scaling->resized ? "Pools and builds have as many workers as there are CPUs."
	                                   : "The program keeps the threads that it started.");
	if (is_doubted(last))
		wp_term_paragraph(term, WP_DIM, 2,
		                  "The longer time holds if wallprof's guesses are wrong; 'wallprof "
		                  "what-if --threads N --explain', or --jobs N, lists them.");
	if (last->extrapolated)
		wp_term_paragraph(
			term, WP_DIM, 2,
			"* Past the %u thread%s that worked at once: assumes that more are started, "
			"that serial code and locks stay, and that the rest shrinks in proportion.",
			scaling->threads, scaling->threads == 1 ? "" : "s");
}

/* The recorded command for a shell, or a placeholder. The caller frees it. */
static char *command_to_study(const struct wp_run *run)
{
	g_auto(GStrv) words = g_strsplit(wp_tables_property(run->tables, WP_PROP_COMMAND) ?: "",
	                                 (char[]){WP_ARGUMENT_SEPARATOR, 0}, -1);
	g_autoptr(GString) line = g_string_new(NULL);
	for (char **word = words; *word; word++) {
		g_autofree char *quoted = wp_shell_word(*word);
		g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
	}
	return g_strdup(line->len && line->len <= MAX_COMMAND_BYTES ? line->str : "COMMAND");
}

static void print_inflation(const struct wp_term *term, const struct wp_run *run,
                            const struct wp_scaling *scaling)
{
	g_autofree char *command = command_to_study(run);
	if (scaling->studied)
		wp_term_paragraph(
			term, WP_DIM, 2,
			"Work inflates as the study measured up to %u threads. Past that it follows the "
			"trend, which may be far off: 'wallprof scale --up-to N' gives a range.",
			scaling->studied);
	else
		wp_term_paragraph(
			term, WP_DIM, 2,
			"Assumes no work inflation. To measure it for --study: wallprof scale -- %s", command);
}

void wp_scaling_print(const struct wp_term *term, const struct wp_run *run,
                      const struct wp_phases *phases, const struct wp_scaling *scaling)
{
	static const struct wp_column columns[] = {{"CPUs", WP_COLUMN_NUMBER, false},
	                                           {"Time", WP_COLUMN_NUMBER, false},
	                                           {"Speed-up", WP_COLUMN_NUMBER, false},
	                                           {"", WP_COLUMN_FIXED, true},
	                                           {"Limited by", WP_COLUMN_TEXT, false}};
	if (!scaling->span_ns)
		return;
	wp_term_print(term, WP_BOLD, "\nScaling\n");
	wp_term_paragraph(
		term, WP_PLAIN, 2,
		"Work %s, span %s. Serial fraction %.1f%%: %s of the time on one CPU cannot be shared.",
		wp_duration((double)phases->work_ns).text, wp_duration((double)scaling->span_ns).text,
		100 * scaling->serial_fraction, wp_duration((double)scaling->serial_ns).text);
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	double best = (double)scaling->points[0].ns;
	for (uint32_t i = 0; i < scaling->n_points; i++)
		best = MIN(best, (double)scaling->points[i].ns);
	const struct wp_scaling_point *end = &scaling->points[scaling->n_points - 1], *last = end;
	while (last > scaling->points && last[-1].cpus > scaling->recorded_cpus &&
	       are_alike(last - 1, end))
		last--;
	for (const struct wp_scaling_point *point = scaling->points; point <= last; point++)
		add_row(table, term, run, scaling, point, point == last ? end->cpus : point->cpus, best);
	wp_table_print(table, 2);
	print_notes(term, scaling);
	print_inflation(term, run, scaling);
}
