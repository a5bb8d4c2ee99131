/* The ncurses screen: its colours, and text that cannot leave its place. */
#pragma once

#include <curses.h>

#include "views/format/term.h"

/* Follows on from enum wp_style, whose members serve as inks too. */
enum wp_ink {
	WP_INK_PATH = WP_STYLE_COUNT,
	WP_INK_RUNNING,
	WP_INK_SPINNING,
	WP_INK_RUNNABLE,
	WP_INK_BLOCKED,
	WP_INK_BAR, /* the title, and the current tab */
	WP_INK_MATCH,
	WP_INK_PROGRAM, /* boxes of the flame graph, in two shades each */
	WP_INK_PROGRAM_2,
	WP_INK_SYSTEM,
	WP_INK_SYSTEM_2,
	WP_INK_COUNT
};

struct wp_screen {
	struct wp_term term;
	SCREEN *curses;
	FILE *keyboard;
	attr_t inks[WP_INK_COUNT];
};

struct wp_area {
	int top, height;
};

bool wp_screen_open(struct wp_screen *screen, GError **error);
void wp_screen_close(struct wp_screen *screen);
/* Whether the terminal has gone away. */
bool wp_screen_lost(const struct wp_screen *screen);

/* Writes raw text at `column`, cut at the screen's edge. Returns the column after it. */
int wp_screen_print(const struct wp_screen *screen, int row, int column, attr_t ink,
                    const char *format, ...) G_GNUC_PRINTF(5, 6);
void wp_screen_fill(int row, int column, int columns, attr_t ink);

/* A cursor in a list that scrolls. */
struct wp_list {
	int cursor, top;
	int length, height; /* as last drawn */
};

/* Brings the cursor into the list, and into sight. */
void wp_list_settle(struct wp_list *list, int length, int height);
/* Moves the cursor, if the key is one that does. */
bool wp_list_key(struct wp_list *list, int key);
