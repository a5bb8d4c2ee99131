/* A call tree as sorted rows that open one level at a time: flat, top-down, bottom-up, or with each
 * function's callers and callees. A whole bottom-up tree can be a hundred times the size of the
 * top-down one, so rows are made only when they are asked for. */
#pragma once

#include "analysis/profile/tree.h"

enum wp_outline_kind {
	WP_OUTLINE_FLAT,      /* one row for each function */
	WP_OUTLINE_TOP_DOWN,  /* a row's children are what it called */
	WP_OUTLINE_BOTTOM_UP, /* functions with a self cost; children divide it among the callers */
	/* As flat, with children. Callers add up to the function's total, and callees to its total less
	 * its self cost. For that, recursion counts the outermost caller and the innermost callee. */
	WP_OUTLINE_CALLERS,
	WP_OUTLINE_KIND_COUNT
};

/* "flat", "top-down", "bottom-up", "callers" and NULL. */
extern const char *const wp_outline_names[WP_OUTLINE_KIND_COUNT + 1];

struct wp_order {
	enum wp_weight weight;
	bool by_total; /* for rows of whole functions; all others go by total */
};

struct wp_row {
	const struct wp_call_function *function; /* NULL for the root */
	struct wp_row *parent;
	struct wp_cost self, total;
	struct wp_cost
		own;        /* of a whole function: self, and the system and runtime code that it calls */
	uint32_t depth; /* 0 for the root */
	bool is_caller; /* it called its parent row */
	bool has_children, has_siblings;

	GPtrArray *children; /* private, like the rest */
	GArray *members;
	uint32_t node;
};

struct wp_outline {
	const struct wp_tree *tree;
	enum wp_outline_kind kind;
	struct wp_order order;
	struct wp_row *root; /* its total is the tree's */
};
typedef struct wp_outline WpOutline;

/* Borrows the finished `tree`. */
struct wp_outline *wp_outline_new(const struct wp_tree *tree, enum wp_outline_kind kind,
                                  struct wp_order order);
void wp_outline_free(struct wp_outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpOutline, wp_outline_free)

/* The row's children, callers first and then costliest first. The outline owns them. */
const GPtrArray *wp_outline_children(const struct wp_outline *outline, struct wp_row *row);
/* Frees the descendants of a row of a top-down or bottom-up outline, to be made again on demand. */
void wp_outline_forget(const struct wp_outline *outline, struct wp_row *row);

/* Whether the top rows go by their self cost. */
static inline bool wp_outline_by_self(enum wp_outline_kind kind, struct wp_order order)
{
	return kind == WP_OUTLINE_BOTTOM_UP || (kind != WP_OUTLINE_TOP_DOWN && !order.by_total);
}

/* The cost that the row is sorted by. */
double wp_outline_cost(const struct wp_outline *outline, const struct wp_row *row);

/* Why a share of wall time differs markedly from the share of CPU time, if it does. */
enum wp_contrast {
	WP_CONTRAST_NONE,
	WP_CONTRAST_SERIAL,   /* more wall: it runs while few others do */
	WP_CONTRAST_WAITING,  /* more wall: it mostly waits, and nothing else works */
	WP_CONTRAST_PARALLEL, /* more CPU: it runs on many CPUs at once */
	WP_CONTRAST_SPINNING, /* more CPU: it mostly spins */
	WP_CONTRAST_COUNT
};

/* A whole function is judged by its self cost, and then by its own. Top-down, a call is judged by
 * its total, and only the outermost of a chain that would all get the same mark has it. */
enum wp_contrast wp_outline_contrast(const struct wp_outline *outline, const struct wp_row *row);
/* "serial", "waiting", "parallel", "spinning", or NULL for none. */
const char *wp_contrast_name(enum wp_contrast contrast);
