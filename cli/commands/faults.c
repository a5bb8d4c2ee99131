/* wallprof faults */
#include "cli/event_counts.h"

static int run_faults(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description = "Shows the time that page faults took: handling, in the kernel, and "
					   "waiting, mostly for a disk. After 'wallprof record -e paging' it also "
					   "counts minor and major faults, and names the mappings that they touched.",
		.examples = "wallprof record --sudo -e paging -- ./app\n"
					"wallprof faults --path\n"
					"wallprof faults --by stack",
	};

	return wp_cli_event_counts(usage, true, argc, argv);
}

WP_CLI_COMMAND(.name = "faults", .summary = "Show page faults by function, stack and mapping",
               .order = 74, .run = run_faults);
