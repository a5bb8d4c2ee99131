#include "analysis/summary/overheads.h"

#include <glib.h>

static bool matches_any(const char *name, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (g_pattern_match_simple(*patterns, name))
			return true;
	return false;
}

bool wp_is_fault_handler(const struct wp_call_function *function)
{
	static const char *const entries[] = {"asm_exc_page_fault", "exc_page_fault", "do_page_fault",
	                                      "page_fault",         "do_mem_abort",   NULL};

	return function->code == WP_CODE_SYSTEM && g_strv_contains(entries, function->name);
}

static bool is_allocator(const struct wp_call_function *function)
{
	static const char *const modules[] = {"libjemalloc*", "libtcmalloc*", "libmimalloc*",
	                                      "libtbbmalloc*", NULL};
	static const char *const names[] = {"*malloc",
	                                    "*calloc",
	                                    "*realloc",
	                                    "*memalign",
	                                    "free",
	                                    "cfree",
	                                    "*libc_free",
	                                    "_int_free*",
	                                    "aligned_alloc",
	                                    "operator new*",
	                                    "__rust_*alloc*",
	                                    "malloc_trim",
	                                    "systrim",
	                                    "operator delete*",
	                                    "runtime.mallocgc*",
	                                    NULL};

	return matches_any(function->module, modules) ||
	       (function->code == WP_CODE_SYSTEM && matches_any(function->name, names));
}

static bool changes_mappings(const struct wp_call_function *function)
{
	static const char *const names[] = {
		"*sys_mmap",       "*sys_munmap", "*sys_mremap", "*sys_madvise", "*sys_brk", "*mmap64",
		"*_munmap",        "mmap",        "munmap",      "mremap",       "madvise",  "brk",
		"flush_tlb_func*", NULL};

	return function->code == WP_CODE_SYSTEM && matches_any(function->name, names);
}

static enum wp_overhead mpi_overhead(const char *name)
{
	static const char *const setting_up[] = {"*mpi_init*", "*mpi_finalize*", NULL};
	g_autofree char *lower = g_ascii_strdown(name, -1);

	if (g_pattern_match_simple("*mpi_file_*", lower))
		return WP_OVERHEAD_NONE;
	return matches_any(lower, setting_up) ? WP_OVERHEAD_RUNTIME : WP_OVERHEAD_MPI;
}

static enum wp_overhead overhead_of(const struct wp_call_function *function)
{
	if (function->code == WP_CODE_MPI)
		return mpi_overhead(function->name);
	if (function->code == WP_CODE_OPENMP || function->code == WP_CODE_RUNTIME)
		return WP_OVERHEAD_RUNTIME;
	if (wp_is_fault_handler(function))
		return WP_OVERHEAD_FAULT;
	if (changes_mappings(function))
		return WP_OVERHEAD_MAPPING;
	return is_allocator(function) ? WP_OVERHEAD_ALLOCATOR : WP_OVERHEAD_NONE;
}

uint8_t *wp_overheads_by_stack(const struct wp_calls *calls)
{
	g_autofree uint8_t *by_function = g_new(uint8_t, calls->n_functions);
	/* By node: a runtime was entered since the program's code last ran. Its entry point decides. */
	g_autofree bool *in_runtime = g_new0(bool, calls->n_nodes);
	uint8_t *by_stack = g_new0(uint8_t, calls->n_nodes);

	for (uint32_t id = 0; id < calls->n_functions; id++)
		by_function[id] = overhead_of(&calls->functions[id]);
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		enum wp_code code = calls->functions[node->function].code;
		enum wp_overhead own = by_function[node->function], above = by_stack[node->parent];

		if (code == WP_CODE_PROGRAM && !own)
			continue;
		in_runtime[id] = in_runtime[node->parent] || code == WP_CODE_OPENMP ||
		                 code == WP_CODE_MPI || code == WP_CODE_RUNTIME;
		bool keeps = in_runtime[node->parent] || !own || above > WP_OVERHEAD_ALLOCATOR;
		by_stack[id] = keeps ? above : own;
	}
	return by_stack;
}
