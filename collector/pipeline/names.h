/* Finds the names of frames and objects and writes them, within limits of CPU time and memory.
 * All of it happens on one thread: see collector/pipeline/naming.h. */
#pragma once

#include "collector/pipeline/stacks_options.h"
#include "recording/writer.h"
#include "symbols/elf/module.h"
#include "symbols/elf/user.h"

enum wp_name_kind {
	WP_NAME_PC,   /* a frame where a thread was stopped */
	WP_NAME_CALL, /* a frame at a return address less one */
	WP_NAME_OBJECT,
};

struct wp_name_request {
	struct wp_code_module *module; /* its tag is its id in the recording */
	uint64_t address;              /* the module's own */
	uint32_t id;                   /* of the frame or object */
	enum wp_name_kind kind;
};

GArray *wp_name_requests_new(void);

/* Gives the calling thread the rights of `user` for the rest of its life. */
struct wp_names *wp_names_new(struct wp_writer *writer, const struct wp_user *user,
                              const struct wp_stacks_options *options);

/* Takes over `requests`, with a reference to its module for each. Source lines may be left for a
 * later call, unless `run_over` says that the program no longer needs the CPUs. */
void wp_names_serve(struct wp_names *names, GArray *requests, bool run_over);

/* Writes all that was left, and frees `names`. */
void wp_names_finish(struct wp_names *names);
