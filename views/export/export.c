#include "views/export/export.h"

#include "views/format/term.h"

#define MAX_LABEL_BYTES 200

uint32_t wp_export_caller(const struct wp_export *export, uint32_t node)
{
	const uint32_t *fold = export->filter ? export->filter->fold : NULL;
	do
		node = export->run->calls.nodes[node].parent;
	while (node && fold && fold[node] != node);
	return node;
}

char *wp_export_title(const struct wp_run *run)
{
	const char *command = wp_tables_property(run->tables, WP_PROP_COMMAND);
	return g_strdelimit(g_strdup(command ? command : ""), (char[]){WP_ARGUMENT_SEPARATOR, 0}, ' ');
}

GDateTime *wp_export_started(const struct wp_run *run)
{
	const char *text = wp_tables_property(run->tables, WP_PROP_STARTED);
	return text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
}

char *wp_export_thread_label(const struct wp_run *run, uint32_t thread)
{
	if (!thread)
		return g_strdup("no thread");
	const char *name = run->threads[thread].name;
	return g_strdup_printf("%s %u", *name ? name : "thread", run->threads[thread].tid);
}

char *wp_export_process_label(const struct wp_run *run, uint32_t thread)
{
	if (!thread || !run->threads[thread].command)
		return g_strdup(thread ? run->threads[thread].name : "no process");
	g_autofree char *line = wp_run_command_line(run, run->threads[thread].command);
	size_t length = strlen(line);
	if (length <= MAX_LABEL_BYTES)
		return g_steal_pointer(&line);
	/* A compiler's command line names its file last. */
	return g_strdup_printf("%.*s ... %s", MAX_LABEL_BYTES / 2, line,
	                       line + length - MAX_LABEL_BYTES / 2);
}

bool wp_export_too_large(const struct wp_export *export, GError **error)
{
	g_set_error(error, WP_EXPORT_ERROR, 0,
	            "this run does not fit in %s, even with no detail\n"
	            "Raise --max-size, or select a part of the run with the filters (see --help).",
	            wp_size(export->max_bytes).text);
	return false;
}
