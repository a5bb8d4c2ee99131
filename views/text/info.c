#include "views/text/info.h"

#include <string.h>
#include <sys/wait.h>

#include "analysis/summary/constructs.h"
#include "views/content/info.h"
#include "views/format/table.h"

enum {
	LABEL_WIDTH = 16,
	LISTED_MARKS = 20
};

G_GNUC_PRINTF(4, 5)
static void fact(const struct wp_term *term, const char *label, enum wp_style style,
                 const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (!*text)
		return;
	g_auto(GStrv) lines = wp_term_wrap(term, text, term->width ? term->width - LABEL_WIDTH : 0);
	for (char **line = lines; *line; line++, label = "") {
		wp_term_print(term, WP_DIM, "  %-*s", LABEL_WIDTH - 2, label);
		wp_term_print(term, style, "%s\n", *line);
	}
}

static const char *plural(uint64_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

static void print_run(const struct wp_term *term, const struct wp_run *run,
                      const struct wp_thread_times *times)
{
	g_autofree char *command = wp_info_command(run);
	int status = run->exit_status;
	wp_term_print(term, WP_BOLD, "Run\n");
	fact(term, "Command", WP_PLAIN, "%s", command);
	fact(term, "Started", WP_PLAIN, "%s", wp_tables_property(run->tables, WP_PROP_STARTED) ?: "");
	fact(term, "Wall time", WP_PLAIN, "%s", wp_duration((double)run->wall).text);
	if (status == -1)
		fact(term, "Ended", WP_PLAIN, "not while it was recorded");
	else if (WIFSIGNALED(status))
		fact(term, "Ended", WP_WARNING, "by signal %d (%s)", WTERMSIG(status),
		     g_strsignal(WTERMSIG(status)));
	else
		fact(term, "Ended", status ? WP_WARNING : WP_PLAIN, "with exit status %d",
		     WEXITSTATUS(status));
	fact(term, "Threads", WP_PLAIN, "%s in %s process%s", wp_count(times->threads).text,
	     wp_count(times->processes).text, plural(times->processes, "es"));
	fact(term, "Parallelism", WP_PLAIN, "%.2f threads working on average",
	     wp_mean_parallelism(run));
	fact(term, "CPUs", WP_PLAIN, run->cpu_list && *run->cpu_list ? "%u (%s)" : "%u", run->cpus,
	     run->cpu_list);
	fact(term, "Processor", WP_PLAIN, "%s",
	     wp_tables_property(run->tables, WP_PROP_CPU_MODEL) ?: "");
	fact(term, "Host", WP_PLAIN, "%s", wp_tables_property(run->tables, WP_PROP_HOST) ?: "");
	if (wp_tables_property(run->tables, WP_PROP_KERNEL))
		fact(term, "Kernel", WP_PLAIN, "%s %s", wp_tables_property(run->tables, WP_PROP_KERNEL),
		     wp_tables_property(run->tables, WP_PROP_ARCH) ?: "");
}

static void add_time(struct wp_table *table, const struct wp_term *term, const char *state,
                     const char *reason, uint64_t ns, uint64_t whole)
{
	if (!ns)
		return;
	g_autofree char *label = g_strconcat(state, reason ? ": " : NULL, reason, NULL);
	wp_table_cell(table, WP_DIM, "%s", g_strdelimit(label, "_", ' '));
	wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)ns).text);
	wp_table_cell(table, WP_PLAIN, "%s", wp_share((double)ns, (double)whole).text);
	wp_table_cell(table, WP_ACCENT, "%s", wp_bar(term, (double)ns / (double)whole, 24).text);
}

static void print_states(const struct wp_term *term, const struct wp_thread_times *times)
{
	const struct wp_column columns[] = {{.kind = WP_COLUMN_FIXED},
	                                    {.kind = WP_COLUMN_NUMBER},
	                                    {.kind = WP_COLUMN_NUMBER},
	                                    {.kind = WP_COLUMN_FIXED, .optional = true}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	for (int state = 0; state < WP_BLOCKED; state++)
		add_time(table, term, wp_state_name(state), NULL, times->state_ns[state], times->thread_ns);
	for (int reason = 0; reason < WP_REASON_COUNT; reason++)
		add_time(table, term, wp_state_name(WP_BLOCKED), wp_reason_name(reason),
		         times->blocked_ns[reason], times->thread_ns);
	if (times->thread_ns)
		wp_term_print(term, WP_BOLD, "\nTime of all threads\n");
	wp_table_print(table, 2);
}

static void print_marks(const struct wp_term *term, const struct wp_run *run)
{
	const struct wp_column columns[] = {{.kind = WP_COLUMN_NUMBER}, {.kind = WP_COLUMN_TEXT}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	for (uint32_t i = 0; i < MIN(run->n_marks, LISTED_MARKS); i++) {
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)run->marks[i].time).text);
		wp_table_cell(table, WP_PLAIN, "%s", run->tables->strings[run->marks[i].id]);
	}
	if (run->n_marks)
		wp_term_print(term, WP_BOLD, "\nMarks\n");
	wp_table_print(table, 2);
	if (run->n_marks > LISTED_MARKS)
		wp_term_print(term, WP_DIM, "  and %u more, which --json lists\n",
		              run->n_marks - LISTED_MARKS);
}

static void print_losses(const struct wp_term *term, const struct wp_run *run)
{
	static const char *const names[WP_LOSS_COUNT] = {
		"scheduler events",         "samples",         "stacks", "mappings",
		"records from the program", "regions or marks"};
	const struct wp_quality *quality = &run->quality;
	g_autoptr(GString) lost = g_string_new(NULL);
	for (int kind = 0; kind < WP_LOSS_COUNT; kind++)
		if (quality->lost[kind])
			g_string_append_printf(lost, "%s%s %s", lost->len ? ", " : "",
			                       wp_count(quality->lost[kind]).text, names[kind]);
	bool whole = !quality->truncated && !quality->damaged_chunks;
	if (lost->len || whole)
		fact(term, "Lost", lost->len ? WP_BAD : WP_GOOD, "%s", lost->len ? lost->str : "nothing");
	if (quality->unknown_ns)
		fact(term, "Unknown time", WP_BAD, "%s (%s of the run)",
		     wp_duration((double)quality->unknown_ns).text,
		     wp_share((double)quality->unknown_ns, (double)run->wall).text);
	if (quality->truncated)
		fact(term, "Truncated", WP_BAD, "the file ends early");
	if (quality->damaged_chunks)
		fact(term, "Damaged", WP_BAD, "%u chunk%s", quality->damaged_chunks,
		     plural(quality->damaged_chunks, "s"));
}

static void print_hooks(const struct wp_term *term, const struct wp_run *run)
{
	g_autofree const char **hooks = wp_run_hooks(run);
	g_autofree char *names = g_strjoinv(", ", (char **)hooks);
	bool sampled = wp_run_has_unhooked_openmp(run);
	fact(term, "Hooks", WP_PLAIN, "%s%s", *names || !sampled ? names : "none",
	     sampled ? "; OpenMP waits without hooks are inferred from samples" : "");
}

void wp_info_print(const struct wp_term *term, const char *file, const struct wp_run *run,
                   const struct wp_thread_times *times)
{
	const struct wp_quality *quality = &run->quality;
	print_run(term, run, times);
	print_states(term, times);
	print_marks(term, run);

	wp_term_print(term, WP_BOLD, "\nRecording\n");
	fact(term, "File", WP_PLAIN, "%s (%s bytes, format %u)", file,
	     wp_count(quality->file_bytes).text, quality->version);
	fact(term, "Backend", WP_PLAIN, "%s",
	     wp_tables_property(run->tables, WP_PROP_BACKEND) ?: "unknown");
	print_hooks(term, run);
	fact(term, "Events", WP_PLAIN, "%s", wp_count(quality->events).text);
	if (run->clock && run->sample_period)
		fact(term, "Samples", WP_PLAIN, "%s of %s, one for each %s on a CPU%s",
		     wp_count(quality->samples).text, wp_info_clock_name(run),
		     wp_duration((double)run->sample_period).text,
		     wp_info_is_aligned(run) ? ", aligned" : "");
	else
		fact(term, "Samples", WP_PLAIN, "%s", wp_count(quality->samples).text);
	fact(term, "Stacks", WP_PLAIN, quality->stacks ? "%s, of which %s (%s) are complete" : "%s",
	     wp_count(quality->stacks).text, wp_count(quality->complete_stacks).text,
	     wp_share((double)quality->complete_stacks, (double)quality->stacks).text);
	fact(term, "Dependencies", WP_PLAIN, "%s observed, %s inferred, %s unresolved",
	     wp_count(quality->observed_edges).text, wp_count(quality->inferred_edges).text,
	     wp_count(quality->unresolved_spins).text);
	print_losses(term, run);
}
