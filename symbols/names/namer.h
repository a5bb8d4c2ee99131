/* Names the addresses of one ELF module. Each table is read when it is first needed. */
#pragma once

#include "symbols/elf/debug_file.h"
#include "symbols/names/name.h"

typedef struct wp_namer WpNamer;

/* `fd` is the binary, and `path` where it ran from. `debug_fd` is its debug file; if that is -1
 * and the binary has no debug information, the file is looked for on this machine, then through
 * `debuginfod` unless that is NULL. The caller keeps both descriptors, and may close them.
 * Returns NULL if `fd` is no ELF file. */
struct wp_namer *wp_namer_new(int fd, const char *path, int debug_fd,
                              struct wp_debuginfod *debuginfod);
/* The same for a binary that may have run in a container. `place.root` must outlive the result. */
struct wp_namer *wp_namer_new_at(int fd, struct wp_binary_place place, int debug_fd,
                                 struct wp_debuginfod *debuginfod);
void wp_namer_free(struct wp_namer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpNamer, wp_namer_free)

/* Finds all but lines and inlined calls. `call`: `address` is a return address less one. */
void wp_namer_name_function(struct wp_namer *namer, uint64_t address, bool call,
                            struct wp_code_name *name);
/* Adds those, which cost far more, to the name that was just found. */
void wp_namer_add_source(struct wp_namer *namer, uint64_t address, struct wp_code_name *name);

/* The global variable at `address`, with "+0xOFFSET" inside one, for g_free(); or NULL. */
char *wp_namer_variable(struct wp_namer *namer, uint64_t address);

/* The address of the code at `offset` in the binary's file, or 0. */
uint64_t wp_namer_address_of(const struct wp_namer *namer, uint64_t offset);

/* If debug information is there but has turned out to be unreadable, a clause that says why, such
 * as "its debug information is damaged". Else NULL. */
const char *wp_namer_problem(const struct wp_namer *namer);
/* A guess at the CPU time that reading the debug information will take at first: 0 once that is
 * done, and -1 if there is none. */
int64_t wp_namer_source_cost_ns(const struct wp_namer *namer);

/* Estimates of the memory in use: for symbols, and for debug information. */
size_t wp_namer_symbol_bytes(const struct wp_namer *namer);
size_t wp_namer_source_bytes(const struct wp_namer *namer);
/* Frees the latter, until it is needed again. */
void wp_namer_close_source(struct wp_namer *namer);

/* Gives back the pages of its files that it has touched. */
void wp_namer_release_pages(const struct wp_namer *namer);

/* "[MODULE]", for g_free(): the one function of all the code whose bounds are not known. */
char *wp_whole_module_name(const char *path);
