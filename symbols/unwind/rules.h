/* A module's unwind rules, worked out once for each address that a stack passes through. */
#pragma once

#include "symbols/elf/module.h"
#include "symbols/unwind/site_table.h"

/* `address` is the module's own; for a call it is the return address less one. The site lives as
 * long as the module. Any thread may ask, and a known site costs no lock. */
struct wp_site *wp_module_site(struct wp_code_module *module, uint64_t address, bool call);

/* Whether the call site at `address` can really be one. True if the code cannot be read. */
bool wp_site_follows_call(struct wp_site *site, const struct wp_code_module *module,
                          uint64_t address);
