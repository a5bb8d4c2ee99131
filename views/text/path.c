#include "views/text/path.h"
#include "analysis/summary/files.h"
#include "views/format/activity.h"
#include "views/format/command_line.h"
#include "views/format/doubts.h"
#include "views/format/table.h"

/* Rows and remarks below these shares of the path are left out. */
#define MIN_ROW 0.001
#define MIN_EXPLAINED 0.01
#define MIN_MENTION 0.1
#define PIPE_WIDTH 120

static int width_of(const struct wp_term *term)
{
	return term->width ? term->width : PIPE_WIDTH;
}

static uint32_t rows_worth_showing(const struct wp_part *parts, uint32_t count, uint64_t total,
                                   uint32_t limit)
{
	uint32_t rows = 0;

	while (rows < MIN(count, limit) && (double)parts[rows].ns >= MIN_ROW * (double)total)
		rows++;
	return rows;
}

static void add_time(struct wp_table *table, uint64_t ns, uint64_t total)
{
	wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)ns).text);
	wp_table_cell(table, WP_BOLD, "%s", wp_share((double)ns, (double)total).text);
}

static void print_rest(const struct wp_term *term, const struct wp_part *parts, uint32_t shown,
                       uint32_t count, uint64_t total)
{
	uint64_t rest = 0;

	for (uint32_t i = shown; i < count; i++)
		rest += parts[i].ns;
	if ((double)rest >= MIN_ROW * (double)total)
		wp_term_print(term, WP_DIM, "  and %s more, with %s\n", wp_count(count - shown).text,
		              wp_share((double)rest, (double)total).text);
}

static void print_activities(const struct wp_term *term, const struct wp_path_breakdown *breakdown)
{
	static const struct wp_column columns[] = {
		{NULL, WP_COLUMN_NUMBER, false},
		{NULL, WP_COLUMN_NUMBER, false},
		{NULL, WP_COLUMN_FIXED, true},
		{NULL, WP_COLUMN_TEXT, false},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	uint32_t rows = rows_worth_showing(breakdown->activities, breakdown->n_activities,
	                                   breakdown->total_ns, WP_ACTIVITY_COUNT);

	for (const struct wp_part *part = breakdown->activities; part < breakdown->activities + rows;
	     part++) {
		enum wp_style style = part->id == WP_RUNNING   ? WP_GOOD
		                      : part->id == WP_UNKNOWN ? WP_BAD
		                                               : WP_WARNING;

		add_time(table, part->ns, breakdown->total_ns);
		wp_table_cell(table, style, "%s",
		              wp_bar(term, (double)part->ns / (double)breakdown->total_ns, 20).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_activity_phrase(part->id));
	}
	wp_table_print(table, 2);
}

/* The largest activity of a function other than running, if it is worth a mention. */
static void add_waiting(struct wp_table *table, const struct wp_path_view *view,
                        const struct wp_part *part)
{
	const struct wp_calls *calls = &view->run->calls;
	const uint64_t *by_activity = view->breakdown->function_ns[part->id];
	const struct wp_call_function *call =
		wp_calls_function(calls, calls->nodes[view->breakdown->wait_nodes[part->id]].entry);
	unsigned most = WP_RUNNING + 1;

	for (unsigned activity = most; activity < WP_ACTIVITY_COUNT; activity++)
		if (by_activity[activity] > by_activity[most])
			most = activity;
	double share = (double)by_activity[most] / (double)part->ns;
	bool in_call = call->code != WP_CODE_MARKER && !call->unnamed && most != WP_RUNNABLE &&
	               most != WP_THROTTLED;
	if (share < MIN_MENTION || (double)part->ns < MIN_EXPLAINED * (double)view->breakdown->total_ns)
		wp_table_cell(table, WP_PLAIN, "%s", "");
	else
		wp_table_cell(table, WP_WARNING, "%.0f%% %s%s%s", 100 * share, wp_activity_phrase(most),
		              in_call ? " in " : "", in_call ? call->name : "");
}

/* The nearest caller with a name of the program's, which is all that says what stripped code is. */
static const char *named_caller(const struct wp_calls *calls, const struct wp_node *node)
{
	for (uint32_t at = node->parent; at; at = calls->nodes[at].parent) {
		const struct wp_call_function *caller = wp_calls_function(calls, at);

		if (caller->code == WP_CODE_PROGRAM && !caller->unnamed &&
		    calls->nodes[at].function != node->function)
			return caller->name;
	}
	return "";
}

static void print_functions(const struct wp_term *term, const struct wp_path_view *view,
                            uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"Time", WP_COLUMN_NUMBER, false},       {"Share", WP_COLUMN_NUMBER, false},
		{"Function", WP_COLUMN_FUNCTION, false}, {"Where", WP_COLUMN_PATH, false},
		{"Of which", WP_COLUMN_TEXT, false},     {"Called by", WP_COLUMN_FUNCTION, true},
	};
	const struct wp_path_breakdown *breakdown = view->breakdown;
	const struct wp_calls *calls = &view->run->calls;
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	uint32_t rows = rows_worth_showing(breakdown->functions, breakdown->n_functions,
	                                   breakdown->total_ns, limit);

	for (const struct wp_part *part = breakdown->functions; part < breakdown->functions + rows;
	     part++) {
		const struct wp_call_function *function = &calls->functions[part->id];
		const struct wp_node *node = &calls->nodes[breakdown->profile->functions[part->id].hottest];

		add_time(table, part->ns, breakdown->total_ns);
		wp_table_cell(table, WP_ACCENT, "%s", function->name);
		wp_table_cell(table, WP_PLAIN, "%s",
		              *node->file         ? wp_place(node->file, node->line).text
		              : function->unnamed ? ""
		                                  : function->module);
		add_waiting(table, view, part);
		wp_table_cell(table, WP_DIM, "%s", named_caller(calls, node));
	}
	wp_term_heading(term, "Functions on the path", "with their calls into the system and runtimes");
	wp_table_print(table, 2);
	print_rest(term, breakdown->functions, rows, breakdown->n_functions, breakdown->total_ns);
}

static void print_commands(const struct wp_term *term, const struct wp_path_view *view,
                           uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"Time", WP_COLUMN_NUMBER, false},
		{"Share", WP_COLUMN_NUMBER, false},
		{"Command", WP_COLUMN_TEXT, false},
	};
	const struct wp_path_breakdown *breakdown = view->breakdown;
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	uint32_t rows =
		rows_worth_showing(breakdown->commands, breakdown->n_commands, breakdown->total_ns, limit);

	for (const struct wp_part *part = breakdown->commands; part < breakdown->commands + rows;
	     part++) {
		g_autofree char *brief = wp_command_brief(term, view->run, part->id, width_of(term) - 22);

		add_time(table, part->ns, breakdown->total_ns);

		wp_table_cell(table, WP_ACCENT, "%s", brief);
	}
	wp_term_print(term, WP_BOLD, "\nCommands on the path\n");
	wp_table_print(table, 2);
	print_rest(term, breakdown->commands, rows, breakdown->n_commands, breakdown->total_ns);
}

static void print_files(const struct wp_term *term, const struct wp_path_view *view, uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"Time", WP_COLUMN_NUMBER, false},
		{"Share", WP_COLUMN_NUMBER, false},
		{"File", WP_COLUMN_PATH, false},
	};
	g_autoptr(GArray) files = wp_files_on_path(view->run, view->path, view->filter, WP_REASON_NONE);
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	const struct wp_part *parts = (const void *)files->data;
	uint64_t total = view->breakdown->total_ns;
	uint32_t rows = rows_worth_showing(parts, files->len, total, limit);

	if (!rows)
		return;
	for (uint32_t i = 0; i < rows; i++) {
		add_time(table, parts[i].ns, total);
		wp_table_cell(table, WP_ACCENT, "%s", view->run->tables->strings[parts[i].id]);
	}
	wp_term_print(term, WP_BOLD, "\nFiles waited for\n");
	wp_table_print(table, 2);
	print_rest(term, parts, rows, files->len, total);
}

/* Whether the largest part is nearly all of the step. */
static bool dominant(const struct wp_step *step, const struct wp_top *top)
{
	return (double)top->parts[0].ns >= (1 - MIN_MENTION) * (double)step->selected_ns;
}

static char *program_name(const struct wp_run *run, uint32_t command)
{
	char *line = wp_run_command_line(run, command);

	*strchrnul(line, ' ') = 0;
	return line;
}

/* The different programs that have a fair part in the step. */
static char *list_programs(const struct wp_run *run, const struct wp_step *step)
{
	char *names[WP_STEP_TOP + 1] = {0};
	size_t count = 0;

	for (uint32_t i = 0; i < MIN(step->commands.count, WP_STEP_TOP); i++) {
		g_autofree char *name = program_name(run, step->commands.parts[i].id);

		if (!g_strv_contains((const char *const *)names, name) &&
		    (double)step->commands.parts[i].ns >= MIN_MENTION * (double)step->commands.parts[0].ns)
			names[count++] = g_steal_pointer(&name);
	}
	char *list = g_strjoinv(", ", names);
	while (count > 0)
		g_free(names[--count]);
	return list;
}

static char *describe_who(const struct wp_term *term, const struct wp_path_view *view,
                          const struct wp_step *step)
{
	const struct wp_thread *thread = &view->run->threads[step->threads.parts[0].id];
	int columns = (width_of(term) - 22) / 2;
	g_autofree char *command =
		view->breakdown->n_commands > 1 && dominant(step, &step->commands)
			? wp_command_brief(term, view->run, step->commands.parts[0].id, columns)
			: NULL;
	bool loops = step->handoffs >= 2 * (uint64_t)step->threads.count;

	if (!step->threads.parts[0].id)
		return g_strdup("[unknown]");
	if (dominant(step, &step->threads) && command && thread->tid == thread->pid)
		return g_steal_pointer(&command);
	if (dominant(step, &step->threads))
		return g_strdup_printf("%s [%u]", thread->name, thread->tid);

	g_autofree char *programs = list_programs(view->run, step);
	if (!dominant(step, &step->commands) && !loops)
		return g_strdup_printf("%s commands: %s", wp_count(step->commands.count).text, programs);
	if (step->statistical || !loops)
		return g_strdup_printf("%s threads of %s", wp_count(step->threads.count).text, programs);
	return g_strdup_printf("%s hand-offs in %s", wp_count(step->handoffs).text, programs);
}

static char *describe_what(const struct wp_term *term, const struct wp_path_view *view,
                           const struct wp_step *step)
{
	GString *text = g_string_new(NULL);
	int columns = term->width ? (term->width - 22) / 2 : 0;

	if (step->activities.parts[0].id != WP_RUNNING)
		g_string_printf(text, "%s in ", wp_activity_phrase(step->activities.parts[0].id));
	for (uint32_t i = 0; i < MIN(step->functions.count, WP_STEP_TOP); i++) {
		const struct wp_part *part = &step->functions.parts[i];
		double share = (double)part->ns / (double)step->selected_ns;
		g_autofree char *name =
			wp_term_fit_function(term, view->run->calls.functions[part->id].name, columns);

		if (i &&
		    (share < MIN_MENTION || (columns && (int)(text->len + strlen(name)) + 6 > columns)))
			break;
		g_string_append_printf(text, "%s%s", i ? ", " : "", name);
		if (!dominant(step, &step->functions))
			g_string_append_printf(text, " %.0f%%", 100 * share);
	}
	return g_string_free(text, FALSE);
}

static void print_chain(const struct wp_term *term, const struct wp_path_view *view)
{
	static const struct wp_column columns[] = {
		{"From", WP_COLUMN_NUMBER, false}, {"For", WP_COLUMN_NUMBER, false},
		{"", WP_COLUMN_FIXED, false},      {"Who", WP_COLUMN_TEXT, false},
		{"What", WP_COLUMN_TEXT, false},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));

	for (guint i = 0; i < view->chain->len; i++) {
		const struct wp_step *step = &g_array_index(view->chain, struct wp_step, i);
		g_autofree char *who = describe_who(term, view, step);
		g_autofree char *what = describe_what(term, view, step);

		wp_table_cell(table, WP_DIM, "%.3f s", (double)step->start / 1e9);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)step->selected_ns).text);
		wp_table_cell(table, WP_WARNING, "%s", step->statistical ? "~" : step->inferred ? "?" : "");
		wp_table_cell(table, WP_PLAIN, "%s", who);
		wp_table_cell(table, WP_ACCENT, "%s", what);
	}
	wp_term_print(term, WP_BOLD, "\nChain of threads and processes\n");
	wp_table_print(table, 2);
}

static void print_doubts(const struct wp_term *term, const struct wp_path *path)
{
	struct wp_doubt doubts[WP_MAX_DOUBTS];
	size_t count = wp_path_doubts(path, doubts);

	wp_term_print(term, WP_PLAIN, "\n");
	for (size_t i = 0; i < count; i++) {
		bool tiny = (double)doubts[i].ns < MIN_ROW * (double)path->end;

		wp_term_paragraph(term, tiny ? WP_DIM : WP_WARNING, 0, "%s of the path %s%s%s",
		                  tiny ? "Under 0.1%"
		                       : wp_share((double)doubts[i].ns, (double)path->end).text,
		                  doubts[i].claim, doubts[i].mark, doubts[i].detail);
	}
	if (!count)
		wp_term_print(term, WP_DIM, "Every dependency on this path was observed.\n");
}

void wp_path_print(const struct wp_term *term, const struct wp_path_view *view, uint32_t limit)
{
	const struct wp_path_breakdown *breakdown = view->breakdown;

	wp_term_print(term, WP_BOLD, "Critical path: %s",
	              wp_duration((double)breakdown->total_ns).text);
	if (breakdown->total_ns != view->run->wall)
		wp_term_print(term, WP_PLAIN, " of the run's %s",
		              wp_duration((double)view->run->wall).text);
	wp_term_print(term, WP_PLAIN, "\n");
	if (!breakdown->total_ns) {
		wp_term_print(term, WP_PLAIN, "Nothing here lies on the critical path.\n");
		return;
	}
	print_activities(term, breakdown);
	if (breakdown->n_commands > 1)
		print_commands(term, view, limit);
	print_functions(term, view, limit);
	print_files(term, view, limit);
	print_chain(term, view);
	print_doubts(term, view->path);
}
