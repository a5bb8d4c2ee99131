/* MiniDebugInfo. Fedora and RHEL strip their binaries, but leave in the section .gnu_debugdata a
 * small ELF file, compressed with xz, that has the symbols of the functions that are not exported.
 */
#pragma once

#include "symbols/elf/image.h"

/* Returns a descriptor of that file, or -1. If the section is there but cannot be used, and
 * `*problem` is NULL, that gets a clause about it, for g_free(). */
int wp_mini_debug_open(const struct wp_image *binary, char **problem);
