/* What is known of an address in code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "symbols/disasm/access.h"
#include "symbols/disasm/single.h"
#include "symbols/disasm/spin.h"

#define WP_MAX_NAME_DEPTH 48

/* A function, and the place in it. Unknown files are NULL and unknown lines 0. */
struct wp_source_place {
	const char *function;
	const char *declared_file;
	const char *file;
	uint32_t declared_line;
	uint32_t line;
};

/* The strings belong to whoever filled it in, until that is asked for another name. */
struct wp_code_name {
	uint64_t start; /* of the real function; 0 if its bounds are not known */
	uint64_t size;
	bool unnamed; /* no symbol: the function is called MODULE+0xSTART, or [MODULE] */
	struct wp_spin_evidence spin;
	enum wp_access_kind access;
	enum wp_single_block single;
	const char *callee; /* of a call through the PLT or GOT; else NULL */
	/* The real function, then the inlined calls that lead from it to the address. At least one. */
	unsigned depth;
	struct wp_source_place places[WP_MAX_NAME_DEPTH];
};

/* Starts a name that has a real function and nothing else. */
static inline void wp_code_name_init(struct wp_code_name *name, const char *function,
                                     uint64_t start, uint64_t end)
{
	name->start = start;
	name->size = end - start;
	name->unnamed = false;
	name->spin = (struct wp_spin_evidence){0};
	name->access = WP_ACCESS_KIND_NONE;
	name->single = WP_SINGLE_CLOSED;
	name->callee = NULL;
	name->depth = 1;
	name->places[0] = (struct wp_source_place){.function = function};
}
