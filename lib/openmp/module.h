/* What a loaded module imports from an OpenMP runtime. It takes none of the loader's locks that
 * dlopen() holds while constructors run, since a constructor may wait for the calling thread. */
#pragma once

#include <stdbool.h>

struct wp_omp_module {
	const void *base;  /* tells modules apart; NULL if the address is in none */
	const char *path;  /* the loader's; "" for the program itself */
	const void *bound; /* an OpenMP function, not of the hooks, that it is bound to; or NULL */
	bool asks_max_threads;
};

/* The module that holds `address`. Only with `imports` are its last two fields filled in. */
struct wp_omp_module wp_omp_module_at(const void *address, bool imports);
