/* The table of runtimes: whose code a function is, and what it means to be inside it. */
#pragma once

#include "analysis/model/run.h"

typedef struct wp_runtimes WpRuntimes;

/* What a function's name says. */
struct wp_role {
	uint8_t code;   /* enum wp_code */
	uint8_t reason; /* enum wp_reason: what a wait inside it is for */
	bool spins;     /* to be inside it is to spin */
	bool works;     /* to be inside it is not to spin, though a runtime called it */
	bool opens_region;
};

/* The built-in table, and then those in `files` (NULL-ended, or NULL), which take precedence. */
struct wp_runtimes *wp_runtimes_new(const char *const *files, GError **error);
void wp_runtimes_free(struct wp_runtimes *runtimes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpRuntimes, wp_runtimes_free)

/* `module` is a base name. `code` is the function's if the table does not know it. */
struct wp_role wp_runtimes_role(const struct wp_runtimes *runtimes, const char *module,
                                const char *function, enum wp_code code);
