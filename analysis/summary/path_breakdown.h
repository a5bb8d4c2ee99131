/* What the critical path is made of: by kind of activity, by function and by command. */
#pragma once

#include "analysis/profile/profile.h"

/* An activity is a state, or for WP_BLOCKED a reason, as one small number. */
#define WP_ACTIVITY_COUNT (WP_STATE_COUNT + WP_REASON_COUNT)

static inline unsigned wp_activity_of(const struct wp_span *span)
{
	return span->state == WP_BLOCKED ? WP_STATE_COUNT + (unsigned)span->reason : span->state;
}

static inline enum wp_state wp_activity_state(unsigned activity)
{
	return activity < WP_STATE_COUNT ? activity : WP_BLOCKED;
}

static inline enum wp_reason wp_activity_reason(unsigned activity)
{
	return activity < WP_STATE_COUNT ? WP_REASON_NONE : activity - WP_STATE_COUNT;
}

/* Time on the path, and whose it is. */
struct wp_part {
	uint64_t ns;
	uint32_t id;
};

/* Each list of parts has the largest first, and none that is empty. */
struct wp_path_breakdown {
	uint64_t total_ns; /* the selected time on the path */
	struct wp_part activities[WP_ACTIVITY_COUNT];
	struct wp_part *functions; /* by own time: see struct wp_function_cost */
	struct wp_part *commands;
	uint32_t n_activities, n_functions, n_commands;
	uint64_t (*function_ns)[WP_ACTIVITY_COUNT]; /* by function and activity: own time */
	uint32_t *wait_nodes; /* by function: the stack with most of its own time that is not running */
	struct wp_profile *profile; /* only its path costs mean anything */
};
typedef struct wp_path_breakdown WpPathBreakdown;

/* `filter` may be NULL. */
struct wp_path_breakdown *wp_path_breakdown_new(const struct wp_run *run,
                                                const struct wp_path *path,
                                                const struct wp_filter *filter);
void wp_path_breakdown_free(struct wp_path_breakdown *breakdown);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpPathBreakdown, wp_path_breakdown_free)

/* wp_path_next(), giving only what the filter selects. `filter` may be NULL. A walk that stops
 * before its end must clear the piece. */
typedef struct wp_selected_piece {
	struct wp_piece whole;
	uint64_t start, end;
	uint32_t stack; /* folded */
	GArray *times;  /* private, like the next */
	guint next;
} WpSelectedPiece;
bool wp_path_next_selected(const struct wp_run *run, const struct wp_path *path,
                           const struct wp_filter *filter, struct wp_selected_piece *piece);
void wp_selected_piece_clear(struct wp_selected_piece *piece);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpSelectedPiece, wp_selected_piece_clear)

/* Sorts parts, largest first, and returns how many are not empty. */
uint32_t wp_parts_rank(struct wp_part *parts, uint32_t count);
