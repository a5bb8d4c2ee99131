/* Feeds the test's own process to collector/pipeline/stacks.h, and reads back what that wrote. */
#pragma once

#include "collector/pipeline/stacks.h"
#include "tests/support/memory_writer.h"
#include "tests/support/readback.h"

struct wp_own_stacks {
	struct wp_memory_writer memory;
	struct wp_stacks *stacks;
	uint32_t pid; /* this process's, whose mappings `stacks` knows */
};

struct wp_own_stacks wp_own_stacks_new(const struct wp_stacks_options *options);
struct wp_readback *wp_own_stacks_close(struct wp_own_stacks *own);

/* Captures the calling thread inside this function, with all of its stack. The caller frees
 * `capture->stack` with g_free(). */
void wp_capture_self(struct wp_capture *capture);

/* The names of a stack's real functions, outermost first and joined by ';'. A cut root is "[cut]".
 * The caller frees it. */
char *wp_stack_names(const struct wp_tables *tables, uint32_t stack);
