/* Keeps the build graphs of ninja and make in the recording.
 *
 * A timeline shows when each job of a build ran, but not why it ran no earlier: it may have lacked
 * an input, or only a job slot. The build tool knows. While the run lasts, this notes how each tool
 * was started and which children it had. Once the run is over it gets each tool's rules, and
 * matches the children to them by their commands. The build itself is not touched.
 *
 * One thread at a time makes the calls, in the order of the events. Ids are the recording's. */
#pragma once

#include <sys/types.h>

#include "recording/writer.h"

enum wp_build_graphs {
	WP_BUILD_GRAPHS_AUTO, /* make is asked only where a sandbox keeps it from writing */
	WP_BUILD_GRAPHS_ON,
	WP_BUILD_GRAPHS_OFF,
};

/* All borrowed. */
struct wp_build_exec {
	uint32_t process, thread;
	const char *path;
	const char *arguments, *directory; /* as in struct wp_command, or NULL */
	const char *environment;           /* joined like the arguments, or NULL */
	uid_t uid;                         /* of the process, if it has an `environment` */
};

struct wp_build_watch;

/* Rules are read, and make is run, with the rights of `uid` and `gid`. */
struct wp_build_watch *wp_build_watch_new(enum wp_build_graphs mode, uid_t uid, gid_t gid);
void wp_build_watch_free(struct wp_build_watch *watch);

/* Whether an exec of `path` should come with its environment. */
bool wp_build_needs_environment(const char *path);

/* Process `parent` has started process `child`, whose first thread is `thread`. */
void wp_build_watch_fork(struct wp_build_watch *watch, uint32_t parent, uint32_t child,
                         uint32_t thread, uint64_t time);
void wp_build_watch_exec(struct wp_build_watch *watch, const struct wp_build_exec *exec);
void wp_build_watch_exit(struct wp_build_watch *watch, uint32_t process, uint64_t time);

/* Writes the graphs, and a note on any that were left out. Asking make may take two seconds and a
 * tenth of `wall_ns`. */
void wp_build_watch_write(struct wp_build_watch *watch, struct wp_writer *writer, uint64_t wall_ns);
