/* A stack shows only names. Whether a thread there works or waits depends on whose code each name
 * is: the program's, the system's, or that of a runtime which waits by spinning. That knowledge
 * stands in tables of patterns: runtimes.conf, which is built in, and the user's own. */
#pragma once

#include "analysis/model/run.h"

typedef struct wp_runtimes WpRuntimes;

/* What a function's name says. */
struct wp_role {
	uint8_t code;   /* enum wp_code */
	uint8_t reason; /* enum wp_reason: what a wait inside it is for */
	uint8_t pool;   /* see struct wp_call_function */
	uint8_t duty;   /* enum wp_duty */
	bool spins;     /* to be inside it is to spin */
	bool works;     /* to be inside it is not to spin, though a runtime called it */
	bool opens_region;
	const struct wp_runtime *runtime; /* NULL if no table knows it. It belongs to the tables */
};

/* The built-in table, and then those in `files` (NULL-ended, or NULL), which take precedence. */
struct wp_runtimes *wp_runtimes_new(const char *const *files, GError **error);
void wp_runtimes_free(struct wp_runtimes *runtimes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpRuntimes, wp_runtimes_free)

/* `module` is a path. `code` is the function's if the table does not know it. */
struct wp_role wp_runtimes_role(const struct wp_runtimes *runtimes, const char *module,
                                const char *function, enum wp_code code);

/* A sentence for each pattern of the table `file` that applies to no function of `calls`.
 * `file` is as it was given to wp_runtimes_new(). The caller frees the result with g_strfreev(). */
char **wp_runtimes_unmatched(const struct wp_runtimes *runtimes, const char *file,
                             const struct wp_calls *calls);

/* The tables that `run` was loaded with. */
const struct wp_runtimes *wp_run_runtimes(const struct wp_run *run);
