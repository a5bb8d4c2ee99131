/* The runtimes' entry points that the hooks wrap or call. */
#pragma once

/* X(name, schedule): libgomp's loops, by the arguments that their first call takes. */
#define WP_GOMP_CHUNKED_LOOPS(X)            \
	X(static, WP_OMP_STATIC)                \
	X(dynamic, WP_OMP_DYNAMIC)              \
	X(guided, WP_OMP_GUIDED)                \
	X(nonmonotonic_dynamic, WP_OMP_DYNAMIC) \
	X(nonmonotonic_guided, WP_OMP_GUIDED)
#define WP_GOMP_ORDERED_LOOPS(X)       \
	X(ordered_static, WP_OMP_STATIC)   \
	X(ordered_dynamic, WP_OMP_DYNAMIC) \
	X(ordered_guided, WP_OMP_GUIDED)
#define WP_GOMP_RUNTIME_LOOPS(X) \
	X(runtime, ) X(nonmonotonic_runtime, ) X(maybe_nonmonotonic_runtime, )

#define WP_GOMP_LOOP_ENTRIES(name, ...)        \
	WP_OMP_ENTRY(GOMP_loop_##name##_start)     \
	WP_OMP_ENTRY(GOMP_loop_##name##_next)      \
	WP_OMP_ENTRY(GOMP_loop_ull_##name##_start) \
	WP_OMP_ENTRY(GOMP_loop_ull_##name##_next)
#define WP_GOMP_COMBINED_ENTRIES(name, ...) \
	WP_GOMP_LOOP_ENTRIES(name) WP_OMP_ENTRY(GOMP_parallel_loop_##name)
#define WP_OMP_LOCK_ENTRIES(name) WP_OMP_ENTRY(omp_##name) WP_OMP_ENTRY(omp_##name##_)
#define WP_KMP_DISPATCH_ENTRIES(type) \
	WP_OMP_ENTRY(__kmpc_dispatch_init_##type) WP_OMP_ENTRY(__kmpc_dispatch_next_##type)

/* Expands WP_OMP_ENTRY(name) for each. */
#define WP_OMP_ENTRIES                              \
	WP_OMP_ENTRY(omp_get_thread_num)                \
	WP_OMP_ENTRY(omp_get_num_threads)               \
	WP_OMP_ENTRY(omp_get_max_threads)               \
	WP_OMP_ENTRY(omp_get_num_procs)                 \
	WP_OMP_ENTRY(omp_get_schedule)                  \
	WP_OMP_ENTRY(GOMP_parallel)                     \
	WP_OMP_ENTRY(GOMP_parallel_reductions)          \
	WP_OMP_ENTRY(GOMP_parallel_sections)            \
	WP_OMP_ENTRY(GOMP_parallel_start)               \
	WP_OMP_ENTRY(GOMP_parallel_sections_start)      \
	WP_OMP_ENTRY(GOMP_parallel_loop_static_start)   \
	WP_OMP_ENTRY(GOMP_parallel_loop_dynamic_start)  \
	WP_OMP_ENTRY(GOMP_parallel_loop_guided_start)   \
	WP_OMP_ENTRY(GOMP_parallel_loop_runtime_start)  \
	WP_OMP_ENTRY(GOMP_parallel_end)                 \
	WP_OMP_ENTRY(GOMP_barrier)                      \
	WP_OMP_ENTRY(GOMP_barrier_cancel)               \
	WP_OMP_ENTRY(GOMP_single_start)                 \
	WP_OMP_ENTRY(GOMP_single_copy_start)            \
	WP_OMP_ENTRY(GOMP_sections_start)               \
	WP_OMP_ENTRY(GOMP_sections2_start)              \
	WP_OMP_ENTRY(GOMP_sections_next)                \
	WP_OMP_ENTRY(GOMP_sections_end)                 \
	WP_OMP_ENTRY(GOMP_sections_end_cancel)          \
	WP_OMP_ENTRY(GOMP_loop_start)                   \
	WP_OMP_ENTRY(GOMP_loop_ull_start)               \
	WP_OMP_ENTRY(GOMP_loop_ordered_start)           \
	WP_OMP_ENTRY(GOMP_loop_ull_ordered_start)       \
	WP_OMP_ENTRY(GOMP_loop_end)                     \
	WP_OMP_ENTRY(GOMP_loop_end_cancel)              \
	WP_GOMP_CHUNKED_LOOPS(WP_GOMP_COMBINED_ENTRIES) \
	WP_GOMP_RUNTIME_LOOPS(WP_GOMP_COMBINED_ENTRIES) \
	WP_GOMP_ORDERED_LOOPS(WP_GOMP_LOOP_ENTRIES)     \
	WP_GOMP_LOOP_ENTRIES(ordered_runtime)           \
	WP_OMP_ENTRY(GOMP_doacross_post)                \
	WP_OMP_ENTRY(GOMP_doacross_ull_post)            \
	WP_OMP_ENTRY(GOMP_task)                         \
	WP_OMP_ENTRY(GOMP_taskloop)                     \
	WP_OMP_ENTRY(GOMP_taskloop_ull)                 \
	WP_OMP_ENTRY(GOMP_taskwait)                     \
	WP_OMP_ENTRY(GOMP_taskwait_depend)              \
	WP_OMP_ENTRY(GOMP_taskgroup_start)              \
	WP_OMP_ENTRY(GOMP_taskgroup_end)                \
	WP_OMP_ENTRY(GOMP_critical_start)               \
	WP_OMP_ENTRY(GOMP_critical_end)                 \
	WP_OMP_ENTRY(GOMP_critical_name_start)          \
	WP_OMP_ENTRY(GOMP_critical_name_end)            \
	WP_OMP_ENTRY(GOMP_atomic_start)                 \
	WP_OMP_ENTRY(GOMP_atomic_end)                   \
	WP_OMP_ENTRY(GOMP_ordered_start)                \
	WP_OMP_ENTRY(GOMP_ordered_end)                  \
	WP_OMP_LOCK_ENTRIES(set_lock)                   \
	WP_OMP_LOCK_ENTRIES(unset_lock)                 \
	WP_OMP_LOCK_ENTRIES(test_lock)                  \
	WP_OMP_LOCK_ENTRIES(set_nest_lock)              \
	WP_OMP_LOCK_ENTRIES(unset_nest_lock)            \
	WP_OMP_LOCK_ENTRIES(test_nest_lock)             \
	WP_OMP_ENTRY(__kmpc_omp_task_begin_if0)         \
	WP_OMP_ENTRY(__kmpc_push_num_threads)           \
	WP_KMP_DISPATCH_ENTRIES(4)                      \
	WP_KMP_DISPATCH_ENTRIES(4u)                     \
	WP_KMP_DISPATCH_ENTRIES(8)                      \
	WP_KMP_DISPATCH_ENTRIES(8u)

enum wp_omp_entry {
#define WP_OMP_ENTRY(name) WP_OMP_ENTRY_##name,
	WP_OMP_ENTRIES
#undef WP_OMP_ENTRY
		WP_OMP_ENTRY_COUNT
};

/* For their types only: the hooks call them through WP_OMP_REAL(). */
int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int omp_get_num_procs(void);
void omp_get_schedule(unsigned *kind, int *chunk);
