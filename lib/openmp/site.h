/* Sites: the places in the program that call the OpenMP runtime, and which runtime each one calls.
 *
 * A preloaded wrapper usually finds the real function with RTLD_NEXT. That fails for Python, which
 * opens extensions with RTLD_LOCAL, and is wrong where two wheels each bring a renamed libgomp: a
 * region must run in the same runtime that answers its omp_get_thread_num(). So the runtime is
 * looked up for each calling module, and remembered for each site.
 *
 * Sites and runtimes are never freed. Any thread may call these functions. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "lib/openmp/entries.h"
#include "recording/openmp.h"

#define WP_OMP_MAX_SITES 16384
#define WP_OMP_CACHE_LINE 64

struct wp_omp_library {
	void *entries[WP_OMP_ENTRY_COUNT]; /* NULL for one that it lacks */
	bool has_ompt;                     /* LLVM's or Intel's, which may stand in for libgomp */
	unsigned default_team;             /* the size that the environment gives a team */
};

struct wp_omp_site {
	const void *address; /* of an outlined function, or inside a call instruction */
	const struct wp_omp_library *library; /* NULL if no wrapper has asked for it */
	enum wp_omp_construct_kind kind;
	uint32_t index;        /* from 1 to below WP_OMP_MAX_SITES */
	bool asks_max_threads; /* its module uses omp_get_max_threads() */
	/* The length of the last phase that began here, in ns; 0 before the first. */
	_Atomic uint64_t phase_ns;
};

/* Never NULL. Past WP_OMP_MAX_SITES, new places share one site for each runtime and kind. */
struct wp_omp_site *wp_omp_site_at(const void *address, enum wp_omp_construct_kind kind);

/* The same, with its `library`. `enclosing` is that of the region that the thread is in, or NULL.
 */
struct wp_omp_site *wp_omp_site_calling(const void *address, enum wp_omp_construct_kind kind,
                                        const struct wp_omp_library *enclosing);

/* The size of a team when the program does not choose one. */
unsigned wp_omp_default_team(int processors);

/* Like malloc(), but they end the program rather than fail. The second gives whole cache lines. */
void *wp_omp_allocate(size_t size);
void *wp_omp_allocate_lines(size_t size);

/* The real function behind the wrapper `name`. */
#define WP_OMP_REAL(library, name) ((__typeof__(name) *)(library)->entries[WP_OMP_ENTRY_##name])

/* In a wrapper: an address inside the instruction that called it. */
#define WP_OMP_CALLER ((const char *)__builtin_return_address(0) - 1)

#define WP_EXPORT __attribute__((visibility("default")))
