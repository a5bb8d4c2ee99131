/* Walks a thread's stack, from its registers and a copy of the stack's top. */
#pragma once

#include "symbols/elf/space.h"
#include "symbols/unwind/rules.h"

/* One frame. It borrows the module from the address space. */
struct wp_step {
	struct wp_code_module *module;
	struct wp_site *site;
	uint64_t address; /* the module's own; for a call, the return address less one */
	bool call;
};

/* Fails if no code is mapped at `pc`, which is a return address if `call` is set. Here and below,
 * `space` is NULL for a process of which nothing is known. */
bool wp_step_at(const struct wp_space *space, uint64_t pc, bool call, struct wp_step *step);

/* Starts to fetch the words of a capture's stack that its walk will probably read. Copies end at
 * the stack's top, and a program's outer frames seldom change, so those are the words that an
 * `earlier` walk read at the same distance from the end. */
void wp_unwind_prefetch(const struct wp_capture *capture, const struct wp_stack_proof *earlier);

/* Fills in up to `capacity` steps, innermost first, and returns how many. */
size_t wp_unwind(const struct wp_space *space, const struct wp_abi *abi,
                 const struct wp_capture *capture, struct wp_step *steps, size_t capacity,
                 struct wp_stack_proof *proof);
