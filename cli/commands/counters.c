/* wallprof counters */
#include "cli/event_counts.h"

static int run_counters(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description = "Shows the events of 'wallprof record -e' for each function or line, with "
					   "IPC and miss rates, overall and on the critical path. The first event "
					   "sorts the rows.",
		.examples = "wallprof record --sudo -e memory -- ./app\n"
					"wallprof counters --path\n"
					"wallprof counters --by line --function solve",
	};

	return wp_cli_event_counts(usage, false, argc, argv);
}

WP_CLI_COMMAND(.name = "counters", .summary = "Show counters, IPC and miss rates by function",
               .order = 72, .run = run_counters);
