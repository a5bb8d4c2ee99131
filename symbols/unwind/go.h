/* The function table that Go (1.18 and later) puts in every program, stripped or not. It knows
 * what the DWARF tables do not: where a goroutine starts, and which functions switch stacks. */
#pragma once

#include "symbols/elf/image.h"
#include "symbols/unwind/rule.h"

struct wp_go_function {
	uint64_t start, end;
	const char *name;
	const char *file; /* of the address asked for; may be NULL */
	uint32_t line;
};

/* NULL if the image has none. Free it with g_free(), before the image. */
struct wp_go_table *wp_go_table_new(const struct wp_image *image);

/* Both fail if `table` is NULL or `address` is not in Go code. Strings belong to the image. */
bool wp_go_function(const struct wp_go_table *table, uint64_t address,
                    struct wp_go_function *function);
bool wp_go_rule(const struct wp_go_table *table, uint64_t address, struct wp_rule *rule);
