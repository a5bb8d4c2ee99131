/* The part of OpenMP 5's tool interface that the hooks use. GCC has no <omp-tools.h>, and the
 * specification fixes these numbers and layouts. */
#pragma once

#include <stdint.h>

typedef union {
	uint64_t value;
	void *ptr;
} ompt_data_t;

typedef void (*ompt_interface_fn_t)(void);
typedef ompt_interface_fn_t (*ompt_function_lookup_t)(const char *name);

typedef struct {
	int (*initialize)(ompt_function_lookup_t lookup, int device, ompt_data_t *tool);
	void (*finalize)(ompt_data_t *tool);
	ompt_data_t tool_data;
} ompt_start_tool_result_t;

typedef struct {
	ompt_data_t variable;
	int dependence_type;
} ompt_dependence_t;

enum {
	ompt_callback_parallel_begin = 3,
	ompt_callback_parallel_end = 4,
	ompt_callback_task_create = 5,
	ompt_callback_task_schedule = 6,
	ompt_callback_implicit_task = 7,
	ompt_callback_sync_region_wait = 16,
	ompt_callback_mutex_released = 17,
	ompt_callback_dependences = 18,
	ompt_callback_work = 20,
	ompt_callback_masked = 21,
	ompt_callback_sync_region = 23,
	ompt_callback_mutex_acquire = 26,
	ompt_callback_mutex_acquired = 27,

	ompt_scope_begin = 1,

	ompt_sync_region_barrier_implicit = 2,
	ompt_sync_region_taskwait = 5,
	ompt_sync_region_taskgroup = 6,
	ompt_sync_region_reduction = 7,
	ompt_sync_region_barrier_implicit_parallel = 9,
	ompt_sync_region_barrier_teams = 10,

	ompt_work_loop = 1,
	ompt_work_sections = 2,
	ompt_work_single_executor = 3,
	ompt_work_loop_static = 10,
	ompt_work_loop_other = 13,

	ompt_mutex_test_lock = 2,
	ompt_mutex_test_nest_lock = 4,
	ompt_mutex_critical = 5,
	ompt_mutex_ordered = 7,

	ompt_task_implicit = 0x2,
	ompt_task_explicit = 0x4,
	ompt_task_taskwait = 0x10,
	ompt_task_final = 0x20000000,

	ompt_task_yield = 2,
	ompt_task_early_fulfill = 5,
	ompt_task_late_fulfill = 6,
	ompt_task_switch = 7,
	ompt_taskwait_complete = 8,

	ompt_parallel_league = 0x40000000,

	ompt_dependence_type_in = 1,
	ompt_dependence_type_source = 5,
	ompt_dependence_type_sink = 6,
};
