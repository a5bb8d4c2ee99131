/* EXEC events, from the memory of a new program or from /proc. */
#pragma once

#include "collector/pipeline/pipeline.h"

/* Lists hold strings that each end with a NUL. The last may be cut. */
struct wp_command_text {
	const char *path;
	const char *directory; /* or NULL */
	const char *arguments, *environment;
	size_t arguments_size, environment_size;
	uint32_t uid;         /* of the process, if there is an `environment` */
	bool environment_cut; /* then the whole is read from /proc, if the process still lives */
};

/* Longer argument lists are cut here, visibly. */
#define WP_MAX_ARGUMENTS_SIZE (32 << 10)

/* Adds an EXEC, whose time and task are for the caller to set. Of the environment, only the MPI
 * rank is kept, unless the program is a build tool that needs more. */
struct wp_raw_event *wp_command_add(struct wp_pipeline *pipeline,
                                    const struct wp_command_text *text, uint32_t tid);

/* The same for the program that process `pid` is running. */
struct wp_raw_event *wp_command_add_running(struct wp_pipeline *pipeline, uint32_t pid,
                                            bool no_arguments);
/* Its data alone, which the caller frees with g_free(). */
struct wp_raw_exec *wp_command_read_running(uint32_t pid, bool no_arguments);
