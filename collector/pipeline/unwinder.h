/* Gives each raw event its stack in the recording, and keeps the known stacks up to date. */
#pragma once

#include "collector/pipeline/known.h"
#include "collector/pipeline/tasks.h"

struct wp_unwinder {
	struct wp_stacks *stacks;
	struct wp_known *known;     /* or NULL */
	const struct wp_walk *walk; /* made ahead for the event in hand, or NULL; the owner sets it */
	uint64_t lost;              /* stacks that events came without; the owner resets it */
};

/* The id of the stack that `raw` has for `thread`, which may be NULL, or 0 if it has none. */
uint32_t wp_unwinder_stack(struct wp_unwinder *unwinder, const struct wp_live_thread *thread,
                           const struct wp_raw_event *raw);

/* Takes a WP_RAW_MAPPING of a recorded process. */
void wp_unwinder_map(struct wp_unwinder *unwinder, const struct wp_raw_event *raw);

/* Takes a WP_RAW_PYTHON_CODE or a WP_RAW_PYTHON_STACK. */
void wp_unwinder_take_python(struct wp_unwinder *unwinder, const struct wp_raw_event *raw);
