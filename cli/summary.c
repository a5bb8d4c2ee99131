#include "cli/summary.h"

#include "cli/memory_limit.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "views/text/summary.h"

void wp_cli_print_summary(const char *path)
{
	wp_progress("The file is whole; summing it up");
	g_autoptr(GError) error = NULL;
	g_autoptr(WpRun) run = wp_limit_memory(&error) ? wp_run_load(path, NULL, &error) : NULL;
	if (!run) {
		wp_cli_warning("%s", error->message);
		return;
	}
	g_autoptr(WpPath) critical = wp_path_new(run);
	g_autoptr(WpPathBreakdown) breakdown = wp_path_breakdown_new(run, critical, NULL);
	struct wp_term term = wp_term_for(stderr);
	wp_progress_end();
	wp_summary_print(&term, run, breakdown, g_str_equal(path, WP_DEFAULT_RECORDING) ? NULL : path);
}
