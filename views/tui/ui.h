/* The state of the terminal UI, and its parts.
 *
 * The screen has the timeline above, and below it one pane out of several tabs. Keys only change
 * this state; every frame is then drawn whole from it. The panes show the latest answers of the
 * background queries, which may lag behind the selection: see wp_ui_pending().
 */
#pragma once

#include "analysis/explore/activity.h"
#include "analysis/explore/highlight.h"
#include "analysis/explore/moment.h"
#include "analysis/explore/narrow.h"
#include "views/tui/input.h"
#include "views/tui/queries.h"
#include "views/tui/screen.h"

enum {
	WP_KEY_ESCAPE = 27
};

enum wp_tab {
	WP_TAB_FINDINGS,
	WP_TAB_FLAT, /* these four are in the order of enum wp_outline_kind */
	WP_TAB_TOP_DOWN,
	WP_TAB_BOTTOM_UP,
	WP_TAB_CALLERS,
	WP_TAB_FLAME,
	WP_TAB_LOCKS,
	WP_TAB_SOURCE,
	WP_TAB_TOPICS,
	WP_TAB_NUMBERED,
	WP_TAB_WHAT_IF = WP_TAB_NUMBERED, /* these two lie over another tab for a while */
	WP_TAB_HELP,
	WP_TAB_COUNT
};

struct wp_timeline {
	struct wp_activity *activity;
	GArray *threads; /* uint32_t: those that have a lane */
	bool by_cpu;
	struct wp_list lanes;
	struct wp_window window;
	uint64_t cursor;
	bool selecting;
	uint64_t anchor_from, anchor_to; /* the column where selecting began */
	GArray *history;                 /* struct wp_moment: where jumps started */
	struct wp_load *loads;           /* of `loaded` */
	struct wp_window loaded;
	struct wp_highlight highlight; /* of a finding, or empty */
	size_t visited;                /* how many of its stretches the cursor has been taken to */
};

/* A row is known by a hash of the functions on the way to it, which outlasts a new selection. */
struct wp_calls_view {
	GArray *rows;     /* those in sight when scrolling, or NULL if they must be listed again */
	GHashTable *open; /* a row's hash -> whether it is open, plus one, where the user has said */
	size_t current;   /* the hash of the row under the cursor; 0 until the user moves it */
};

struct wp_flame {
	GPtrArray *trail; /* the functions on the way to the current box */
	unsigned zoom;    /* the depth of the box that has the full width */
};

enum wp_prompt {
	WP_PROMPT_NONE,
	WP_PROMPT_SEARCH,
	WP_PROMPT_FACTOR,
};

struct wp_ui {
	struct wp_tui_input input;
	const struct wp_run *run;
	char **caveats;
	struct wp_screen screen;

	struct wp_narrowing narrowing;
	struct wp_order order;
	const struct wp_call_function *annotated, *sped_up;
	double factor;

	struct wp_queries *queries;
	struct wp_query *answers[WP_QUERY_KIND_COUNT];
	unsigned versions[WP_QUERY_KIND_COUNT]; /* raised when an answer no longer holds */
	bool running[WP_QUERY_KIND_COUNT];

	enum wp_tab tab, tab_below;
	bool in_timeline;     /* which half the arrow keys go to */
	bool enlarged;        /* that half has the whole screen */
	bool helped_timeline; /* `in_timeline` before the help was opened */
	struct wp_timeline timeline;
	struct wp_list lists[WP_TAB_COUNT];
	struct wp_calls_view calls[WP_OUTLINE_KIND_COUNT];
	struct wp_flame flame;
	GArray *page; /* of the current tab if it is text, or NULL if it must be written again */

	enum wp_prompt prompt;
	GString *typed;
	char *search;
	unsigned searches; /* how often the same search was repeated */
	char *message;     /* for the last line, until the next key */
	bool quit;
};

/* state.c */
void wp_ui_say(struct wp_ui *ui, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* To be called after a change to `narrowing`. */
void wp_ui_reselect(struct wp_ui *ui);
void wp_ui_show(struct wp_ui *ui, enum wp_tab tab);
enum wp_query_kind wp_query_for(enum wp_tab tab);
/* Collects answers, and starts the queries that the current tab needs. Returns whether any came. */
bool wp_ui_tend_queries(struct wp_ui *ui);
/* Whether the current tab waits for an answer. */
bool wp_ui_pending(const struct wp_ui *ui);
/* Whether `text` has what was searched for, in any case. */
bool wp_ui_matches(const struct wp_ui *ui, const char *text);
/* The function under the cursor in the half that has the keys, or NULL. */
const struct wp_call_function *wp_ui_function(struct wp_ui *ui);

/* frame.c and keys.c */
void wp_ui_draw(struct wp_ui *ui);
void wp_ui_key(struct wp_ui *ui, int key);

/* timeline.c and detail.c draw, and cursor.c moves. */
void wp_timeline_init(struct wp_ui *ui);
void wp_timeline_clear(struct wp_timeline *timeline);
int wp_timeline_lanes(const struct wp_timeline *timeline);
struct wp_moment wp_timeline_moment(const struct wp_ui *ui);
/* As for a pane. Arrow keys count only if `in_timeline`. */
bool wp_timeline_key(struct wp_ui *ui, int key);
bool wp_timeline_search(struct wp_ui *ui);
/* Lights the finding's stretches and goes to the longest. With NULL, goes to the next longest. */
void wp_timeline_light(struct wp_ui *ui, const struct wp_finding *finding);
/* Uses at most the area, and returns the height that it took. */
int wp_timeline_draw(struct wp_ui *ui, struct wp_area area);
/* Two lines on what is under the cursor. */
void wp_detail_draw(const struct wp_ui *ui, int row);
/* A time with enough digits to tell the timeline's columns apart. */
struct wp_word wp_timeline_time(const struct wp_timeline *timeline, uint64_t time);

/* What a tab does. */
struct wp_pane {
	void (*draw)(struct wp_ui *ui, struct wp_area area);
	bool (*key)(struct wp_ui *ui, int key); /* returns whether it took the key */
	bool (*search)(struct wp_ui *ui);       /* moves to the next match, if there is one */
	const struct wp_call_function *(*current)(struct wp_ui *ui);
	const char *hints; /* "KEY what it does", joined by tabs */
};

extern const struct wp_pane wp_calls_pane, wp_flame_pane, wp_page_pane;
const struct wp_pane *wp_pane_of(enum wp_tab tab);

/* The functions on the way to the next costliest call that matches the search, or NULL. */
GPtrArray *wp_calls_next_match(const struct wp_ui *ui);

/* From here on in the text, lines are about `function` and `finding`. Either may be NULL. */
struct wp_page_mark {
	long offset;
	const struct wp_call_function *function;
	const struct wp_finding *finding;
};

/* How text is printed for a page, but for its `out`. */
struct wp_term wp_page_term(const struct wp_ui *ui);
/* Prints the current tab. Adds struct wp_page_mark to `marks`. */
void wp_contents_print(const struct wp_ui *ui, const struct wp_term *term, GArray *marks);
