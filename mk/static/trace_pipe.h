/* How the static wallprof reads a trace.dat.
 *
 * Debian has no static libtracecmd. So the archive has a small dynamic program, `read-trace`, in
 * libexec/wallprof/, with that library and the glibc that it needs. It takes the file as its
 * standard input and writes messages to its standard output: one for each fact, and a last for the
 * file as a whole. Both programs come from one build, so the messages are plain structs. */
#pragma once

#include "collector/sources/import/origin.h"

/* With this argument, `read-trace` only tries the file, as wp_trace_file_try() does. */
#define WP_TRACE_PIPE_TRY "try"

/* `text_size` bytes follow it, the last of them a NUL: the path of an exec, or in the last message
 * the name of a foreign clock. */
struct wp_trace_message {
	struct wp_fact fact; /* its pointers mean nothing. WP_FACT_NONE in the last message */
	uint32_t cpus;
	uint32_t text_size;
};
