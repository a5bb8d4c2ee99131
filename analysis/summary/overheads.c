#include "analysis/summary/overheads.h"

const char *const wp_overhead_names[WP_OVERHEAD_COUNT] = {
	"runtime", "startup", "mpi", "atomic", "allocator", "fault", "mapping", NULL};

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

/* The time of wallprof's OpenMP hooks goes with the runtime's: fewer calls of it save both. */
static bool is_hooks_marker(const struct wp_call_function *function)
{
	return function->code == WP_CODE_MARKER && g_str_equal(function->name, WP_HOOKS_MARKER);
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
	return matches_any(lower, setting_up) ? WP_OVERHEAD_STARTUP : WP_OVERHEAD_MPI;
}

/* A launcher such as mpirun enters MPI's support libraries directly, where a rank enters them under
 * an MPI call. */
static bool is_launcher_call(const struct wp_calls *calls, const struct wp_node *node)
{
	static const char *const names[] = {"mca_*",      "opal_*", "pmix*", "PMIx_*",
	                                    "lib*-rte.*", "orte_*", "prte*", "libopen-pal*",
	                                    "libpmix*",   NULL};

	return !(node->flags & WP_NODE_CUT) &&
	       matches_any(calls->functions[node->function].name, names);
}

static enum wp_overhead overhead_of(const struct wp_call_function *function)
{
	if (function->code == WP_CODE_MPI)
		return mpi_overhead(function->name);
	if (function->code == WP_CODE_OPENMP || function->code == WP_CODE_RUNTIME ||
	    is_hooks_marker(function))
		return WP_OVERHEAD_RUNTIME;
	if (wp_is_fault_handler(function))
		return WP_OVERHEAD_FAULT;
	if (changes_mappings(function))
		return WP_OVERHEAD_MAPPING;
	return is_allocator(function) ? WP_OVERHEAD_ALLOCATOR : WP_OVERHEAD_NONE;
}

/* OpenMP runtimes do the atomic updates that the hardware lacks an instruction for. */
static bool is_atomic_update(const struct wp_calls *calls, const struct wp_node *node,
                             enum wp_overhead overhead)
{
	static const char *const updates[] = {"__kmpc_atomic_*", NULL};
	static const char *const locks[] = {"*mutex*", "*Mutex*", "*lock*", "*sem_*", "*cond*", NULL};
	const char *entry = node->entry ? wp_calls_function(calls, node->entry)->name : "";

	if (overhead == WP_OVERHEAD_RUNTIME)
		return matches_any(entry, updates);
	return !overhead && node->access == WP_ACCESS_ATOMIC && !matches_any(entry, locks);
}

/* A compare-and-swap loop first loads the old value, which misses the cache just as the swap does,
 * and then computes with it. So a line with an atomic counts whole, unless it streams through other
 * memory. */
static void add_rest_of_line(const struct wp_calls *calls, uint8_t *by_stack)
{
	g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);

	for (int pass = 0; pass < 2; pass++)
		for (uint32_t id = 1; id < calls->n_nodes; id++) {
			const struct wp_node *node = &calls->nodes[id];
			void *line =
				GSIZE_TO_POINTER((uint64_t)node->line * calls->n_functions + node->function);

			if (!pass && node->line && by_stack[id] == WP_OVERHEAD_ATOMIC)
				g_hash_table_add(lines, line);
			if (pass && node->access != WP_ACCESS_STREAM && !by_stack[id] &&
			    g_hash_table_contains(lines, line))
				by_stack[id] = WP_OVERHEAD_ATOMIC;
		}
}

/* The kernel enters and leaves its fault handler with interrupts off, so a sample that falls due
 * then is taken at the faulting instruction. Where an instruction's faults have more time than it
 * has itself, its own time counts with them. */
static void add_faulting_instructions(const struct wp_run *run, uint8_t *by_stack)
{
	const struct wp_calls *calls = &run->calls;
	g_autofree double *self = g_new0(double, calls->n_nodes),
					  *faults = g_new0(double, calls->n_nodes);

	for (const struct wp_thread *thread = run->threads; thread < run->threads + run->n_threads;
	     thread++)
		for (uint32_t i = 0; i < thread->n_spans; i++)
			if (thread->spans[i].state == WP_RUNNING)
				self[thread->spans[i].stack] += (double)wp_span_length(&thread->spans[i]);
	for (uint32_t id = calls->n_nodes; id-- > 1;)
		if (by_stack[id] == WP_OVERHEAD_FAULT)
			faults[calls->nodes[id].parent] += self[id] + faults[id];
		else if (!by_stack[id] && faults[id] > self[id])
			by_stack[id] = WP_OVERHEAD_FAULT;
}

uint8_t *wp_overheads_by_stack(const struct wp_run *run)
{
	const struct wp_calls *calls = &run->calls;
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
		if (own == WP_OVERHEAD_MPI && !in_runtime[node->parent] && is_launcher_call(calls, node))
			own = WP_OVERHEAD_STARTUP;
		in_runtime[id] = in_runtime[node->parent] || code == WP_CODE_OPENMP ||
		                 code == WP_CODE_MPI || code == WP_CODE_RUNTIME;
		bool keeps = in_runtime[node->parent] || !own || above > WP_OVERHEAD_ALLOCATOR;
		by_stack[id] = keeps ? above : own;
	}
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		if ((calls->nodes[id].access || calls->nodes[id].entry) &&
		    is_atomic_update(calls, &calls->nodes[id], by_stack[id]))
			by_stack[id] = WP_OVERHEAD_ATOMIC;
	add_rest_of_line(calls, by_stack);
	add_faulting_instructions(run, by_stack);
	return by_stack;
}

bool *wp_overhead_stacks(const struct wp_run *run, enum wp_overhead kind, const bool *within)
{
	const struct wp_calls *calls = &run->calls;
	g_autofree uint8_t *overheads = wp_overheads_by_stack(run);
	g_autofree bool *inside = g_new0(bool, calls->n_nodes);
	bool *stacks = g_new0(bool, calls->n_nodes);

	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		inside[id] = !within || within[id] || inside[calls->nodes[id].parent];
		stacks[id] = inside[id] && overheads[id] == kind;
	}
	return stacks;
}
