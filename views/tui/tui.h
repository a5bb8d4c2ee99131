/* The terminal UI. */
#pragma once

#include "views/tui/input.h"

enum wp_tui_end {
	WP_TUI_FAILED,
	WP_TUI_DONE,
	/* The user left while other threads still read the input. Exit without freeing it. */
	WP_TUI_ABANDONED,
};

/* Takes over the terminal on standard output until the user quits. */
enum wp_tui_end wp_tui_run(const struct wp_tui_input *input, GError **error);
