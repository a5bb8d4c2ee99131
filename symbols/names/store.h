/* Binaries and debug files in directories that the user names, found by build id. */
#pragma once

#include "symbols/names/namer.h"

typedef struct wp_store WpStore;

/* Looks at every file under the NULL-ended `directories`, and passes over those it cannot read.
 * Links to files are followed, as in a .build-id tree; links to directories are not. */
struct wp_store *wp_store_new(const char *const *directories);
void wp_store_free(struct wp_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpStore, wp_store_free)

/* A namer for the module that ran from `path`, or NULL if no file has its build id. */
struct wp_namer *wp_store_namer(const struct wp_store *store, const char *build_id,
                                const char *path);
