/* Whether what a user typed is a way to write a function's name.
 *
 * A compiler's name for a function says more than its author ever wrote. Both are therefore reduced
 * to a path of plain words, and the user's path has to be the end of the function's:
 *
 *   app::Table<int>::name[abi:cxx11]      app Table name
 *   <app::Grid as app::Solver>::relax     app Grid relax,  or app Solver relax
 *   example.com/app.(*Grid[...]).relax    example com app Grid relax
 *   main.<locals>.step, in jobs.py        jobs main step
 */
#pragma once

#include "analysis/model/calls.h"

/* From the worst to the best. */
enum wp_closeness {
	WP_NO_MATCH,
	WP_BY_WILDCARD,
	WP_BY_OTHER_CASE, /* as by its last scopes, in Fortran's sense of equal */
	WP_BY_LAST_SCOPES,
	WP_BY_BARE_NAME, /* all of it but template arguments and the like */
	WP_BY_NAME
};

enum wp_closeness wp_spelling_compare(const char *typed, const struct wp_call_function *function);

/* The function's path, for g_free(). All instances of one template have the same. */
char *wp_spelling_path(const struct wp_call_function *function);
