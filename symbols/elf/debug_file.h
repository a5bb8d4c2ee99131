/* Finds the files that a binary's debug information was split off into. */
#pragma once

#include "symbols/elf/image.h"

typedef struct wp_debuginfod WpDebuginfod;

/* Where a binary ran from. Files are looked for under its root, and then under this process's. */
struct wp_binary_place {
	const char *path;
	int root; /* a descriptor of its container's root directory, or -1 */
};

/* Looks by build id under /usr/lib/debug, then by .gnu_debuglink around the binary. Returns a
 * descriptor of a file that matches its build id or checksum. Otherwise it returns -1, and if a
 * file was there all the same, `problem` gets a clause about it, for g_free(). */
int wp_debug_file_open(const struct wp_image *binary, struct wp_binary_place place, char **problem);

/* The same for the file that dwz has moved shared entries to, which `link` and `build_id` name.
 * `debug_fd` is the file that has the link. */
int wp_shared_debug_file_open(int debug_fd, const char *link, const char *build_id,
                              struct wp_binary_place place);

/* The binary's DWARF package, or -1. */
int wp_debug_package_open(int debug_fd, struct wp_binary_place place);

/* Call it before wp_debuginfod_new(), while no other thread uses the environment. */
void wp_debuginfod_prepare(void);

/* A client of the servers in DEBUGINFOD_URLS, which may take `seconds` for all its requests.
 * Fails if no server is named or libdebuginfod is not installed. */
struct wp_debuginfod *wp_debuginfod_new(unsigned seconds, GError **error);
void wp_debuginfod_free(struct wp_debuginfod *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpDebuginfod, wp_debuginfod_free)

/* Returns a descriptor of the debug file, or -1. */
int wp_debuginfod_fetch(struct wp_debuginfod *client, const char *build_id);
bool wp_debuginfod_out_of_time(const struct wp_debuginfod *client);
