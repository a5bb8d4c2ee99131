/* Tells from GCC's code what the time after a `single` directive is spent on.
 *
 *     if (GOMP_single_start())
 *             block;
 *     GOMP_barrier();          with `nowait`, the program's next statement instead
 *
 * Nothing tells the runtime where the block ends, so the OpenMP hooks time it up to their next
 * call. With `nowait` that may take in a whole static loop, which is not serial at all. */
#pragma once

#include "symbols/disasm/instruction.h"

enum wp_single_block {
	WP_SINGLE_CLOSED, /* the runtime is called next, or the region ends; also where in doubt */
	WP_SINGLE_SHORT,  /* it has no loop and no call, so its time is that of what follows it */
	WP_SINGLE_OPEN,   /* more of the program's code follows it */
};

/* The symbol that a call or a jump goes to through the PLT or GOT, or NULL. */
typedef const char *wp_import_finder(void *context, const struct wp_instruction *instruction);

/* `address` is where GOMP_single_start() returns to. `outlined` says that the function is the body
 * of a region, or may be. */
enum wp_single_block wp_single_block_at(const struct wp_image *image, uint64_t address,
                                        bool outlined, wp_import_finder *find, void *context);
