/* Every table here only grows, by compare-and-swap, so that a fork() finds no lock held. */
#include "lib/openmp/site.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/openmp/module.h"

#define SLOT_BITS 15
#define SPARE_SITES 256 /* for the sites that are shared once the others are used up */

/* A module that calls a runtime, or that is one. */
struct binding {
	const void *module;
	const struct wp_omp_library *library;
	bool asks_max_threads;
	struct binding *next;
};

static const char *const entry_names[] = {
#define WP_OMP_ENTRY(name) #name,
	WP_OMP_ENTRIES
#undef WP_OMP_ENTRY
};

static struct binding *_Atomic bindings;
static struct wp_omp_site sites[WP_OMP_MAX_SITES];
static _Atomic uint32_t n_sites;
static struct wp_omp_site *_Atomic slots[1 << SLOT_BITS];

static const struct binding *binding_of(const void *module)
{
	const struct binding *binding = bindings;

	while (binding && binding->module != module)
		binding = binding->next;
	return binding;
}

static _Noreturn void give_up(const char *reason)
{
	fprintf(stderr, "wallprof: %s; record with --hooks off\n", reason);
	abort();
}

static void *or_give_up(void *memory)
{
	if (!memory)
		give_up("the OpenMP hooks are out of memory");
	return memory;
}

void *wp_omp_allocate(size_t size)
{
	return or_give_up(malloc(size));
}

void *wp_omp_allocate_lines(size_t size)
{
	return or_give_up(aligned_alloc(WP_OMP_CACHE_LINE, size));
}

static const struct binding *add_binding(struct binding value)
{
	struct binding *binding = wp_omp_allocate(sizeof(*binding));

	*binding = value;
	binding->next = bindings;
	while (!atomic_compare_exchange_weak(&bindings, &binding->next, binding))
		continue;
	return binding;
}

unsigned wp_omp_default_team(int processors)
{
	const char *variable = getenv("OMP_NUM_THREADS");
	long asked = variable ? strtol(variable, NULL, 10) : 0;

	return asked > 0 ? asked : processors;
}

/* The runtime that `function` is part of, or NULL if it is none. Its handle is kept, so that its
 * entry points stay valid. */
static const struct wp_omp_library *library_of(const void *function)
{
	struct wp_omp_module module = wp_omp_module_at(function, false);
	const struct binding *known = binding_of(module.base);

	if (known)
		return known->library;
	void *handle = module.path[0] ? dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	if (!handle || !dlsym(handle, "omp_get_num_procs"))
		return NULL;

	struct wp_omp_library *library = wp_omp_allocate(sizeof(*library));
	*library = (struct wp_omp_library){0};
	for (int i = 0; i < WP_OMP_ENTRY_COUNT; i++)
		library->entries[i] = dlsym(handle, entry_names[i]);
	library->has_ompt = library->entries[WP_OMP_ENTRY___kmpc_push_num_threads];
	if (!library->has_ompt)
		library->default_team = wp_omp_default_team(WP_OMP_REAL(library, omp_get_num_procs)());
	dlerror(); /* the program must not find our failed look-ups there */
	return add_binding((struct binding){.module = module.base, .library = library})->library;
}

/* In the loader's order: the global scope, then what the module itself depends on. */
static const struct wp_omp_library *search_scopes(const struct wp_omp_module *module)
{
	void *function = dlsym(RTLD_NEXT, "GOMP_barrier");
	void *handle =
		function || !module->path[0] ? NULL : dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD);

	if (handle) {
		function = dlsym(handle, "omp_get_num_procs");
		dlclose(handle);
	}
	dlerror();
	return function ? library_of(function) : NULL;
}

/* A tail call leaves the return address of a module that knows no runtime, and a weak reference is
 * satisfied by the hooks alone. */
static const struct wp_omp_library *any_library(void)
{
	if (bindings)
		return bindings->library;
	void *handle = dlopen("libgomp.so.1", RTLD_LAZY);
	const struct wp_omp_library *library =
		handle ? library_of(dlsym(handle, "omp_get_num_procs")) : NULL;

	if (!library)
		give_up("the hooks cannot find this program's OpenMP runtime");
	return library;
}

static const struct binding *bind(const void *address, const struct wp_omp_library *enclosing)
{
	const struct binding *known = binding_of(wp_omp_module_at(address, false).base);

	if (known)
		return known;
	struct wp_omp_module module = wp_omp_module_at(address, true);
	const struct wp_omp_library *library = module.bound ? library_of(module.bound) : NULL;

	library = library ?: enclosing ?: search_scopes(&module) ?: any_library();
	return add_binding((struct binding){module.base, library, module.asks_max_threads, NULL});
}

/* The site, or else the free slot for it. */
static inline struct wp_omp_site *_Atomic *slot_of(const void *address,
                                                   enum wp_omp_construct_kind kind)
{
	uint64_t hash = ((uintptr_t)address + kind) * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS);

	for (;; hash = (hash + 1) % (1 << SLOT_BITS)) {
		const struct wp_omp_site *site = atomic_load_explicit(&slots[hash], memory_order_acquire);

		if (!site || (site->address == address && site->kind == kind))
			return &slots[hash];
	}
}

static struct wp_omp_site *add_site(const void *address, enum wp_omp_construct_kind kind,
                                    const struct binding *binding)
{
	if (n_sites >= WP_OMP_MAX_SITES - SPARE_SITES)
		address = binding ? binding->library : NULL;
	for (struct wp_omp_site *fresh = NULL;;) {
		struct wp_omp_site *_Atomic *slot = slot_of(address, kind);
		struct wp_omp_site *site = *slot;

		if (site && site->address == address && site->kind == kind)
			return site;
		if (!fresh) {
			uint32_t index = ++n_sites;

			if (index >= WP_OMP_MAX_SITES)
				give_up("the program has too many OpenMP constructs");
			fresh = &sites[index];
			*fresh = (struct wp_omp_site){.address = address, .kind = kind, .index = index};
			fresh->library = binding ? binding->library : NULL;
			fresh->asks_max_threads = binding && binding->asks_max_threads;
		}
		if (!site && atomic_compare_exchange_strong(slot, &site, fresh))
			return fresh;
	}
}

static inline struct wp_omp_site *known_site(const void *address, enum wp_omp_construct_kind kind)
{
	struct wp_omp_site *site = atomic_load_explicit(slot_of(address, kind), memory_order_acquire);

	return site && site->address == address && site->kind == kind ? site : NULL;
}

struct wp_omp_site *wp_omp_site_at(const void *address, enum wp_omp_construct_kind kind)
{
	return known_site(address, kind) ?: add_site(address, kind, NULL);
}

static __attribute__((noinline)) struct wp_omp_site *
add_bound_site(const void *address, enum wp_omp_construct_kind kind,
               const struct wp_omp_library *enclosing)
{
	int saved_errno = errno;
	const struct binding *binding = bind(address, enclosing);
	struct wp_omp_site *site = add_site(address, kind, binding);

	site->library = binding->library;
	errno = saved_errno;
	return site;
}

struct wp_omp_site *wp_omp_site_calling(const void *address, enum wp_omp_construct_kind kind,
                                        const struct wp_omp_library *enclosing)
{
	struct wp_omp_site *site = known_site(address, kind);

	return site && site->library ? site : add_bound_site(address, kind, enclosing);
}
