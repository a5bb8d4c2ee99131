/* What the generator's simulated programs share. */
#pragma once

#include "tests/support/machine.h"
#include "tests/support/shapes.h"
#include "tests/support/stack_text.h"

struct wp_workload {
	const struct wp_generator_options *options;
	struct wp_writer *writer;
	struct wp_machine *machine;
	struct wp_stack_text *stack_text;
	GPtrArray *owned; /* blocks to free at the end */
};

/* Each runs its program to the end. */
void wp_workload_threads(struct wp_workload *workload);
void wp_workload_build(struct wp_workload *workload);

/* In the text that these take, each "$" stands for a hostile suffix, or for nothing. */
uint32_t wp_workload_string(struct wp_workload *workload, const char *text);
uint32_t wp_workload_stack(struct wp_workload *workload, const char *text);
/* `command` is split at spaces. */
void wp_workload_exec(struct wp_workload *workload, struct wp_actor *actor, const char *command);

/* Zeroed memory that lasts as long as the workload. */
void *wp_workload_alloc(struct wp_workload *workload, size_t count, size_t size);
/* From half to one and a half times `usual`. */
uint64_t wp_workload_vary(struct wp_workload *workload, uint64_t usual);
