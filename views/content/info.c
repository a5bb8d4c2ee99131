#include "views/content/info.h"

char *wp_info_command(const struct wp_run *run)
{
	char *command = g_strdup(wp_tables_property(run->tables, WP_PROP_COMMAND) ?: "");
	return g_strdelimit(command, (char[]){WP_ARGUMENT_SEPARATOR, '\0'}, ' ');
}

const char *wp_info_host(const struct wp_run *run, uint32_t thread)
{
	const struct wp_tables *tables = run->tables;
	uint32_t host = tables->processes[run->threads[thread].process].host;

	return host ? tables->strings[host] : wp_tables_property(tables, WP_PROP_HOST) ?: "";
}

bool wp_info_is_aligned(const struct wp_run *run)
{
	return run->tables->counters[run->clock].flags & WP_COUNTER_ALIGNED;
}

const char *wp_info_clock_name(const struct wp_run *run)
{
	return run->clock ? run->tables->strings[run->tables->counters[run->clock].name] : NULL;
}
