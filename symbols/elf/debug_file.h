/* Finds the file that a binary's debug information was split off into. */
#pragma once

#include "symbols/elf/image.h"

typedef struct wp_debuginfod WpDebuginfod;

/* Looks by build id under /usr/lib/debug, then by .gnu_debuglink around `path`, where the binary
 * is. Returns a descriptor of a file that matches its build id or checksum, or -1. */
int wp_debug_file_open(const struct wp_image *binary, const char *path);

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
