/* Puts the hooks into a program that is about to be executed, and only into one that can take them.
 *
 * A plain LD_PRELOAD is inherited by every descendant, and shows: `env` prints it, the loader
 * complains in a 32-bit program or in another root, and AddressSanitizer refuses to start. So the
 * hooks take themselves out of the environment when they are loaded, and each exec decides anew,
 * from the program's ELF headers. The recorder makes the first such decision with the same code.
 *
 * What is added to LD_PRELOAD follows a space, which the loader takes as a separator:
 *
 *     LD_PRELOAD=[THE USER'S VALUE:] [libasan.so.8:]HOOKS[:PMPI LIBRARY]
 *
 * Nothing here allocates or changes errno, so it may run between vfork() and exec. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#define WP_HOOKS_FILE "libwallprof-hooks.so"
#if defined(__aarch64__)
#define WP_SYSTEM_LOADER "/lib/ld-linux-aarch64.so.1"
#else
#define WP_SYSTEM_LOADER "/lib64/ld-linux-x86-64.so.2"
#endif

struct wp_preload {
	char library[PATH_MAX]; /* absolute, with no space or colon; "" for no hooks */
	struct stat loader;     /* the one under which the library is known to load */
};

/* What one exec adds to LD_PRELOAD; "" for nothing. */
struct wp_preload_addition {
	char text[1024];
};

/* Fails, and leaves no hooks, if the path cannot stand in LD_PRELOAD. */
bool wp_preload_init(struct wp_preload *preload, const char *library);

/* With `search`, a `file` without a slash is looked for in PATH, as execvp() does. */
void wp_preload_choose(const struct wp_preload *preload, const char *file, bool search,
                       char *const *environment, struct wp_preload_addition *addition);

/* The bytes that wp_preload_environment() needs. */
size_t wp_preload_size(char *const *environment, const struct wp_preload_addition *addition);

/* Returns `environment` with the addition, built in `room`, which is aligned for pointers. */
char *const *wp_preload_environment(char *const *environment,
                                    const struct wp_preload_addition *addition, void *room);

/* Undoes an addition in place. Returns whether there was one. */
bool wp_preload_remove(char **environment, const char *library);
