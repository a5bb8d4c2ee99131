/* Source lines and inlined calls, from DWARF. */
#pragma once

#include "symbols/elf/debug_file.h"
#include "symbols/names/name.h"

/* The most that a file's compressed debug information may inflate to. */
#define WP_MAX_INFLATED_BYTES (64 << 20)

/* Reads the ELF file `fd`, which belongs to the binary at `place`. Returns NULL if that fails.
 * Whenever debug information turns out to be unreadable, now or later, `*problem` gets a clause
 * that says why, for g_free(), unless it has one. All three must outlive the result. */
struct wp_source *wp_source_new(int fd, struct wp_binary_place place, char **problem);
void wp_source_free(struct wp_source *source);

/* Adds files, lines and inlined calls to a name that has only its real function. That function's
 * name is replaced only if it is unnamed, or if its symbol says less: see wp_die_outranks(). */
void wp_source_describe(struct wp_source *source, uint64_t address, struct wp_code_name *name);

/* See wp_image_release_pages(). */
void wp_source_release_pages(const struct wp_source *source);

/* An estimate of the memory in use, which grows with each compilation unit that is looked into. */
size_t wp_source_bytes(const struct wp_source *source);
