/* The code in one process's address space, at one moment. */
#pragma once

#include "symbols/elf/module.h"

struct wp_region {
	uint64_t start, end;
	uint64_t bias; /* an address in the region, less this, is the module's own */
	struct wp_code_module *module;
};

struct wp_space *wp_space_new(void);
struct wp_space *wp_space_copy(const struct wp_space *space);
void wp_space_free(struct wp_space *space);

/* Puts `module` over whatever was there, and takes over the caller's reference to it. Returns
 * whether some address that had a meaning now has another. */
bool wp_space_map(struct wp_space *space, const struct wp_mapping *mapping,
                  struct wp_code_module *module);

/* The region that holds the code at `address`, or NULL. Valid until the space changes. */
const struct wp_region *wp_space_find(const struct wp_space *space, uint64_t address);
/* A region of the module whose global variables include `address`, or NULL. */
const struct wp_region *wp_space_find_data(const struct wp_space *space, uint64_t address);
