#include "views/info.h"

#include <string.h>
#include <sys/wait.h>

#include "views/format/table.h"

enum {
	LABEL_WIDTH = 16,
	LISTED_MARKS = 20
};

static const char *const loss_keys[WP_LOSS_COUNT] = {"scheduler", "samples", "stacks",
                                                     "mappings",  "program", "regions"};

static const char *property(const struct wp_run *run, const char *key)
{
	return wp_tables_property(run->tables, key);
}

static bool is_aligned(const struct wp_run *run)
{
	return run->tables->counters[run->clock].flags & WP_COUNTER_ALIGNED;
}

static const char *clock_name(const struct wp_run *run)
{
	return run->clock ? run->tables->strings[run->tables->counters[run->clock].name] : NULL;
}

static uint64_t lost_events(const struct wp_quality *quality)
{
	return quality->lost[WP_LOSS_SCHEDULER] + quality->lost[WP_LOSS_SAMPLES];
}

char *wp_info_command(const struct wp_run *run)
{
	char *command = g_strdup(property(run, WP_PROP_COMMAND) ?: "");
	return g_strdelimit(command, (char[]){WP_ARGUMENT_SEPARATOR, '\0'}, ' ');
}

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
                      const struct wp_census *census)
{
	g_autofree char *command = wp_info_command(run);
	int status = run->exit_status;
	wp_term_print(term, WP_BOLD, "Run\n");
	fact(term, "Command", WP_PLAIN, "%s", command);
	fact(term, "Started", WP_PLAIN, "%s", property(run, WP_PROP_STARTED) ?: "");
	fact(term, "Wall time", WP_PLAIN, "%s", wp_duration((double)run->wall).text);
	if (status == -1)
		fact(term, "Ended", WP_PLAIN, "not while it was recorded");
	else if (WIFSIGNALED(status))
		fact(term, "Ended", WP_WARNING, "by signal %d (%s)", WTERMSIG(status),
		     g_strsignal(WTERMSIG(status)));
	else
		fact(term, "Ended", status ? WP_WARNING : WP_PLAIN, "with exit status %d",
		     WEXITSTATUS(status));
	fact(term, "Threads", WP_PLAIN, "%s in %s process%s", wp_count(census->threads).text,
	     wp_count(census->processes).text, plural(census->processes, "es"));
	fact(term, "Parallelism", WP_PLAIN, "%.2f threads working on average",
	     wp_mean_parallelism(run));
	fact(term, "CPUs", WP_PLAIN, run->cpu_list && *run->cpu_list ? "%u (%s)" : "%u", run->cpus,
	     run->cpu_list);
	fact(term, "Processor", WP_PLAIN, "%s", property(run, WP_PROP_CPU_MODEL) ?: "");
	fact(term, "Host", WP_PLAIN, "%s", property(run, WP_PROP_HOST) ?: "");
	if (property(run, WP_PROP_KERNEL))
		fact(term, "Kernel", WP_PLAIN, "%s %s", property(run, WP_PROP_KERNEL),
		     property(run, WP_PROP_ARCH) ?: "");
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

static void print_states(const struct wp_term *term, const struct wp_census *census)
{
	const struct wp_column columns[] = {{.kind = WP_COLUMN_FIXED},
	                                    {.kind = WP_COLUMN_NUMBER},
	                                    {.kind = WP_COLUMN_NUMBER},
	                                    {.kind = WP_COLUMN_FIXED, .optional = true}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	for (int state = 0; state < WP_BLOCKED; state++)
		add_time(table, term, wp_state_name(state), NULL, census->state_ns[state],
		         census->thread_ns);
	for (int reason = 0; reason < WP_REASON_COUNT; reason++)
		add_time(table, term, wp_state_name(WP_BLOCKED), wp_reason_name(reason),
		         census->blocked_ns[reason], census->thread_ns);
	if (census->thread_ns)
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

void wp_info_print(const struct wp_term *term, const char *file, const struct wp_run *run,
                   const struct wp_census *census)
{
	const struct wp_quality *quality = &run->quality;
	print_run(term, run, census);
	print_states(term, census);
	print_marks(term, run);

	wp_term_print(term, WP_BOLD, "\nRecording\n");
	fact(term, "File", WP_PLAIN, "%s (%s bytes, format %u)", file,
	     wp_count(quality->file_bytes).text, quality->version);
	fact(term, "Backend", WP_PLAIN, "%s", property(run, WP_PROP_BACKEND) ?: "unknown");
	fact(term, "Events", WP_PLAIN, "%s", wp_count(quality->events).text);
	if (run->clock && run->sample_period)
		fact(term, "Samples", WP_PLAIN, "%s of %s, one for each %s on a CPU%s",
		     wp_count(quality->samples).text, clock_name(run),
		     wp_duration((double)run->sample_period).text, is_aligned(run) ? ", aligned" : "");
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

static void put_count(struct wp_json *json, const char *key, uint64_t count)
{
	wp_json_put(json, key, json_integer((json_int_t)MIN(count, INT64_MAX)));
}

static void put_run(struct wp_json *json, const struct wp_run *run, const struct wp_census *census)
{
	static const char *const properties[] = {WP_PROP_BACKEND, WP_PROP_STARTED, WP_PROP_HOST,
	                                         WP_PROP_KERNEL,  WP_PROP_ARCH,    WP_PROP_CPU_MODEL};
	g_auto(GStrv) command =
		g_strsplit(property(run, WP_PROP_COMMAND) ?: "", (char[]){WP_ARGUMENT_SEPARATOR, '\0'}, -1);
	int status = run->exit_status;
	bool ended = status != -1, killed = ended && WIFSIGNALED(status);
	wp_json_put(json, "command", wp_json_texts(command));
	wp_json_put(json, "exit_code",
	            ended && !killed ? json_integer(WEXITSTATUS(status)) : json_null());
	wp_json_put(json, "signal", killed ? json_integer(WTERMSIG(status)) : json_null());
	for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
		wp_json_put(json, properties[i], wp_json_text(property(run, properties[i])));
	put_count(json, "cpus", run->cpus);
	wp_json_put(json, "cpu_list", wp_json_text(run->cpu_list));
	put_count(json, "threads", census->threads);
	put_count(json, "processes", census->processes);
	wp_json_put(json, "parallelism", wp_json_real(wp_mean_parallelism(run)));

	json_t *states = json_object();
	for (int state = 0; state < WP_UNKNOWN; state++) {
		g_autofree char *key = g_strconcat(wp_state_name(state), "_ns", NULL);
		json_object_set_new(states, key, json_integer((json_int_t)census->state_ns[state]));
	}
	wp_json_put(json, "thread_time", states);

	wp_json_begin_array(json, "marks");
	for (uint32_t i = 0; i < run->n_marks; i++)
		wp_json_append(json, json_pack("{so sI}", "name",
		                               wp_json_text(run->tables->strings[run->marks[i].id]),
		                               "time_ns", (json_int_t)run->marks[i].time));
	wp_json_end_array(json);
}

void wp_info_json(struct wp_json *json, const struct wp_run *run, const struct wp_census *census)
{
	const struct wp_quality *quality = &run->quality;
	put_run(json, run, census);
	wp_json_put(json, "recorder_version", wp_json_text(property(run, WP_PROP_VERSION)));
	put_count(json, "format_version", quality->version);
	put_count(json, "file_bytes", quality->file_bytes);
	put_count(json, "events", quality->events);
	put_count(json, "samples", quality->samples);
	wp_json_put(json, "sample_event", wp_json_text(clock_name(run)));
	put_count(json, "sample_period_ns", run->sample_period);
	wp_json_put(json, "samples_aligned", json_boolean(is_aligned(run)));
	put_count(json, "stacks", quality->stacks);
	put_count(json, "complete_stacks", quality->complete_stacks);
	put_count(json, "observed_edges", quality->observed_edges);
	put_count(json, "inferred_edges", quality->inferred_edges);
	put_count(json, "unresolved_spins", quality->unresolved_spins);
	put_count(json, "lost_events", lost_events(quality));
	json_t *lost = json_object();
	for (int kind = 0; kind < WP_LOSS_COUNT; kind++)
		json_object_set_new(lost, loss_keys[kind],
		                    json_integer((json_int_t)MIN(quality->lost[kind], INT64_MAX)));
	wp_json_put(json, "lost", lost);
	put_count(json, "unknown_ns", quality->unknown_ns);
	put_count(json, "paused_ns", quality->paused_ns);
	put_count(json, "damaged_chunks", quality->damaged_chunks);
	wp_json_put(json, "truncated", json_boolean(quality->truncated));
}
