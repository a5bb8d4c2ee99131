/* A module's unwind rules, worked out once for each address that a stack passes through. */
#pragma once

#include "symbols/elf/module.h"
#include "symbols/unwind/rule.h"

/* A place in a module's code where a thread was stopped, or where it made a call. */
struct wp_site {
	const struct wp_rule *rule;
	uint32_t tag;         /* for the user of the unwinder; starts as 0 */
	uint8_t follows_call; /* wp_site_follows_call()'s answer plus one, once it was asked */
};

/* `address` is the module's own; for a call it is the return address less one. The site lives as
 * long as the module. Only one thread may use a module's sites. */
struct wp_site *wp_module_site(struct wp_code_module *module, uint64_t address, bool call);

/* Whether the call site at `address` can really be one. True if the code cannot be read. */
bool wp_site_follows_call(struct wp_site *site, const struct wp_code_module *module,
                          uint64_t address);
