/* Finds the module behind a mapping, and keeps recent ones for the next process that maps them.
 * Every function but the destructor may be called from any thread. */
#pragma once

#include "symbols/elf/module.h"
#include "symbols/elf/user.h"

/* Files are opened with the rights of `user`, which may be NULL and must outlive the catalog.
 * `offline`: the mappings are not of this machine's running processes. */
struct wp_catalog *wp_catalog_new(const struct wp_user *user, bool offline);
void wp_catalog_free(struct wp_catalog *catalog);

/* Takes an offline mapping of the vDSO that has no build id to be this machine's. */
void wp_catalog_share_vdso(struct wp_catalog *catalog);

/* Finds the mapping's module now, and keeps it for the wp_catalog_find() of the same mapping.
 * Returns a new reference. */
struct wp_code_module *wp_catalog_reserve(struct wp_catalog *catalog,
                                          const struct wp_mapping *mapping);

/* Returns a new reference. A file that cannot be read, or is no longer the one that was mapped,
 * gives a module without contents. */
struct wp_code_module *wp_catalog_find(struct wp_catalog *catalog,
                                       const struct wp_mapping *mapping);
