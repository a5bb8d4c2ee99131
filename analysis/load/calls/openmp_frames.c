#include "analysis/load/calls/openmp_frames.h"

#include <string.h>

bool wp_is_hook_frame(const struct wp_tables *tables, const struct wp_frame *frame)
{
	return g_str_has_suffix(tables->strings[tables->modules[frame->module].path],
	                        "libwallprof-hooks.so");
}

static const struct wp_frame *frame_of(const struct wp_tables *tables, uint32_t stack)
{
	return &tables->frames[tables->stacks[stack].frame];
}

const struct wp_frame *wp_frame_outside_hooks(const struct wp_tables *tables, uint32_t stack)
{
	while (stack && wp_is_hook_frame(tables, frame_of(tables, stack)))
		stack = tables->stacks[stack].parent;
	return frame_of(tables, stack);
}

bool wp_is_hooks_clock(const struct wp_tables *tables, uint32_t callers, const char *name)
{
	return callers && wp_is_hook_frame(tables, frame_of(tables, callers)) &&
	       strstr(name, "clock_gettime");
}

const char *wp_runtime_frame_name(const struct wp_stack_class *above, bool in_spin_loop,
                                  bool is_root)
{
	enum wp_reason reason = above->runtime == WP_CODE_OPENMP ? above->reason : WP_REASON_NONE;

	if (reason == WP_REASON_LOCK)
		return in_spin_loop ? "lock spin" : "lock wait";
	if (reason == WP_REASON_TASK)
		return in_spin_loop ? "task spin" : "task scheduling";
	if (in_spin_loop)
		return above->working ? "runtime lock spin" : "barrier spin";
	if (reason == WP_REASON_BARRIER)
		return "barrier wait";
	return is_root && above->runtime != WP_CODE_OPENMP ? "OpenMP worker" : "OpenMP runtime";
}

ptrdiff_t wp_outlined_parent_length(const char *name)
{
	static const char *const marks[] = {" [clone ._omp_fn.", "._omp_fn.", ".omp_outlined",
	                                    ".omp_task_entry"};

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
		if (strstr(name, marks[i]))
			return strstr(name, marks[i]) - name;
	return -1;
}

/* A call into another module goes through the PLT or the GOT, which names the callee. */
bool wp_entered_by_tail_call(const struct wp_tables *tables, uint32_t stack)
{
	uint32_t runtime = wp_frame_outside_hooks(tables, stack)->module;

	while (stack && (frame_of(tables, stack)->module == runtime ||
	                 wp_is_hook_frame(tables, frame_of(tables, stack))))
		stack = tables->stacks[stack].parent;
	const char *callee = tables->strings[frame_of(tables, stack)->callee];

	return stack && !g_str_has_prefix(callee, "GOMP_") && !g_str_has_prefix(callee, "__kmpc_");
}
