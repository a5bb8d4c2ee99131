/* A module is one version of one file of code, shared by every process that maps it. */
#pragma once

#include <elf.h>
#include <glib.h>
#include <sys/stat.h>

#include "symbols/elf/capture.h"

typedef struct wp_code_module WpCodeModule;

enum wp_origin {
	WP_ORIGIN_FILE,
	WP_ORIGIN_VDSO,
	WP_ORIGIN_JIT, /* all the anonymous code of one process */
	WP_ORIGIN_KERNEL,
};

/* Where a process's runtime would write its perf map, held so that it outlasts the process. */
struct wp_jit_origin {
	int directory;       /* the process's own /tmp, or -1 */
	uint32_t pid;        /* in its own namespace */
	uid_t owner;         /* who runs it */
	int64_t started_sec; /* on the real-time clock */
};

/* Only the last three fields change after creation, and only the unwinding thread uses them. */
struct wp_code_module {
	gint references;
	enum wp_origin kind;
	char *path;
	char *build_id; /* hex, or NULL */
	/* The contents. If -1, `problem` says why, and addresses in the module are file offsets
	 * (for a file) or the process's own (otherwise). */
	int fd;
	char *problem;
	int original_fd; /* the file itself, where `fd` is a private copy of it; else -1 */
	struct stat status;
	Elf64_Phdr *segments;
	size_t n_segments;
	struct wp_jit_origin jit;
	int root; /* the root directory of the container that it was found in, or -1 */
	/* Set once, before the module is first mapped: see symbols/unwind/python.h. */
	struct wp_python_build *python;
	gsize python_sought;

	struct wp_rules *rules; /* made at the first unwinding */
	void (*free_rules)(struct wp_rules *rules);
	uint32_t tag; /* for the user of the unwinder */
};

/* A module without contents, with one reference. */
struct wp_code_module *wp_module_new(enum wp_origin kind, const char *path);
/* Gives the module the ELF file `fd`, which it closes. Fails, with `fd` closed, if it is none. */
bool wp_module_load(struct wp_code_module *module, int fd);

/* Both may be called from any thread. */
struct wp_code_module *wp_module_ref(struct wp_code_module *module);
void wp_module_unref(struct wp_code_module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCodeModule, wp_module_unref)

/* Whether the file has been written to since it was loaded. */
bool wp_module_outdated(const struct wp_code_module *module);
/* Whether `fd` still holds what was loaded: a private copy always does. */
bool wp_module_readable(const struct wp_code_module *module);

/* What to subtract from an address in `mapping` to get the module's own. */
uint64_t wp_module_bias(const struct wp_code_module *module, const struct wp_mapping *mapping);
/* Whether the module's own `address` is in a writable segment, .bss included. */
bool wp_module_has_data_at(const struct wp_code_module *module, uint64_t address);
