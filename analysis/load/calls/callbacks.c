#include "analysis/load/calls/callbacks.h"

#include <string.h>

static bool is_library(const char *path)
{
	const char *name = strrchr(path, '/') ?: path;

	return g_str_has_suffix(name, ".so") || strstr(name, ".so.");
}

bool wp_is_mpi_entry(const char *name)
{
	return g_str_has_prefix(name, "MPI_") || g_str_has_prefix(name, "PMPI_");
}

bool *wp_modules_called_by_program(const struct wp_tables *tables)
{
	bool *called = g_new0(bool, tables->n_modules);

	for (uint32_t id = 1; id < tables->n_stacks; id++) {
		const struct wp_stack *stack = &tables->stacks[id];
		const struct wp_frame *caller = &tables->frames[tables->stacks[stack->parent].frame];
		bool *known = &called[tables->frames[stack->frame].module];

		/* An entry point of MPI may jump on into another library, and leave no frame. */
		*known = *known || (caller->module &&
		                    !is_library(tables->strings[tables->modules[caller->module].path]) &&
		                    !wp_is_mpi_entry(tables->strings[caller->callee]));
	}
	return called;
}

bool wp_is_callback(const struct wp_calls *calls, uint32_t node,
                    const struct wp_call_function *function, bool in_collective_and_called)
{
	if (!is_library(function->module_path) || in_collective_and_called)
		return true;
	for (; node; node = calls->nodes[node].parent) {
		const struct wp_call_function *outer = wp_calls_function(calls, node);

		if (outer->code == WP_CODE_PROGRAM &&
		    g_str_equal(outer->module_path, function->module_path))
			return true;
	}
	return false;
}
