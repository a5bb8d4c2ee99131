/* Finds the place that a user would edit, given a stack.
 *
 * The innermost frame is seldom that place. It may be in libc, in a helper that was inlined from a
 * header, in a library or an interpreter that came without sources, or in the function that the
 * compiler made of an OpenMP construct's body.
 */
#pragma once

#include "analysis/model/run.h"

struct wp_own_code {
	const struct wp_run *run;
	bool *editable;      /* by function: it has sources, or was compiled as the program ran */
	uint32_t *nodes;     /* by node: the frame to point at, which is that node or a caller */
	uint32_t *functions; /* by function: the one that a construct's body stands in, else itself */
};
typedef struct wp_own_code WpOwnCode;

struct wp_own_code *wp_own_code_new(const struct wp_run *run);
void wp_own_code_free(struct wp_own_code *own);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpOwnCode, wp_own_code_free)

static inline uint32_t wp_own_function(const struct wp_own_code *own, uint32_t stack)
{
	return own->functions[own->run->calls.nodes[own->nodes[stack]].function];
}

/* What to call a function in a sentence. One with no name goes by its library or program, and where
 * several programs ran, one with no sources has its program's name too. The caller frees it. */
char *wp_own_name(const struct wp_own_code *own, uint32_t id);

/* A command line that is cut to fit in a title. The caller frees it. */
char *wp_short_command(const struct wp_run *run, uint32_t command);

/* One of the user's functions, and its part of some time. */
struct wp_own_place {
	uint32_t function;  /* 0 if none has any */
	uint32_t node;      /* on its line with the most */
	double ns, line_ns; /* the function's, and that line's */
};

/* The user's function with the most of `ns`, which is by node. */
struct wp_own_place wp_own_heaviest(const struct wp_own_code *own, const double *ns);

/* Such as "60% in solve and 30% in update": the few functions with most of `ns`, which is by node,
 * each with its calls into libraries. The caller frees it. */
char *wp_own_shares(const struct wp_own_code *own, const double *ns);
