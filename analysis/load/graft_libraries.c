/* Work that a library's own threads do for a call, as OpenBLAS's, MKL's and oneTBB's do.
 *
 *     caller  main > solve_step > cblas_dgemm > kernel
 *     worker  start_thread > blas_thread_server > kernel
 *
 * The worker's stack says nothing of solve_step, though making that faster would save its work too.
 * So it is hung under the call that a thread of the program is in at that time, as an OpenMP
 * worker's is under its region. runtimes.conf says which libraries have such pools. If several
 * threads are in such calls, the first gets the work, which may be wrong.
 *
 * Such libraries also have kernels in assembly, at which a stack is cut. A cut stack in the library
 * is hung under the call that its thread's nearest whole stack has, and keeps its "[cut]".
 */
#include "analysis/load/passes.h"
#include "base/keys.h"

/* How many spans away a whole stack may be, to speak for a cut one. */
#define REACH 256

struct frames {
	uint32_t outermost; /* node that is neither a marker nor the system's */
	uint32_t pool_call; /* the outermost node of a pool's code */
};

struct grafter {
	struct wp_run *run;
	struct wp_call_builder *calls;
	GArray *frames;     /* struct frames, by node */
	GHashTable *grafts; /* parent and stack -> node */
};

static struct frames frames_of(struct grafter *grafter, uint32_t stack)
{
	const struct wp_calls *calls = &grafter->run->calls;
	while (grafter->frames->len <= stack) {
		uint32_t node = grafter->frames->len;
		const struct wp_call_function *function = wp_calls_function(calls, node);
		struct frames own = {0};
		if (node)
			own = g_array_index(grafter->frames, struct frames, calls->nodes[node].parent);
		if (!own.outermost && function->code != WP_CODE_SYSTEM && function->code != WP_CODE_MARKER)
			own.outermost = node;
		if (!own.pool_call && function->pool)
			own.pool_call = node;
		g_array_append_val(grafter->frames, own);
	}
	return g_array_index(grafter->frames, struct frames, stack);
}

/* The node by which the program entered a pool's code, or 0. */
static uint32_t call_in(struct grafter *grafter, uint32_t stack)
{
	struct frames frames = frames_of(grafter, stack);
	return frames.outermost && frames.outermost < frames.pool_call ? frames.pool_call : 0;
}

/* The pool of a stack that begins in that pool's code, or 0. */
static uint8_t rooted_in(struct grafter *grafter, uint32_t stack)
{
	struct frames frames = frames_of(grafter, stack);
	return frames.outermost == frames.pool_call
	           ? wp_calls_function(&grafter->run->calls, frames.pool_call)->pool
	           : 0;
}

static bool is_cut(const struct grafter *grafter, uint32_t stack)
{
	return grafter->run->calls.nodes[stack].flags & WP_NODE_CUT;
}

/* Hangs the span's stack under `call`, if that is of the same pool. */
static bool graft(struct grafter *grafter, struct wp_span *span, uint32_t call)
{
	const struct wp_calls *calls = &grafter->run->calls;
	if (!call || wp_calls_function(calls, call)->pool != rooted_in(grafter, span->stack))
		return false;
	void *key = wp_pair(call, span->stack);
	uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(grafter->grafts, key));
	if (!node) {
		uint32_t top = frames_of(grafter, span->stack).outermost;
		while (is_cut(grafter, top) && calls->nodes[top].parent)
			top = calls->nodes[top].parent;
		node = wp_call_builder_graft(grafter->calls, call, top, span->stack);
		g_hash_table_insert(grafter->grafts, key, GUINT_TO_POINTER(node));
	}
	span->stack = node;
	return true;
}

/* Returns whether the thread makes any call into a pool. */
static bool mend_cut_stacks(struct grafter *grafter, struct wp_thread *thread)
{
	g_auto(wp_ids) whole = {0}; /* spans in such calls */
	for (uint32_t i = 0; i < thread->n_spans; i++)
		if (!is_cut(grafter, thread->spans[i].stack) && call_in(grafter, thread->spans[i].stack))
			wp_ids_add(&whole, i);
	size_t near = 0;
	for (uint32_t i = 0; whole.n && i < thread->n_spans; i++) {
		while (near + 1 < whole.n && whole.at[near] + whole.at[near + 1] < 2 * i)
			near++;
		if (is_cut(grafter, thread->spans[i].stack) && ABS((int64_t)whole.at[near] - i) <= REACH)
			graft(grafter, &thread->spans[i],
			      call_in(grafter, thread->spans[whole.at[near]].stack));
	}
	return whole.n;
}

static void graft_worker(struct grafter *grafter, struct wp_thread *worker,
                         const struct wp_ids *callers)
{
	WP_EACH_SPAN (span, worker) {
		if (span->reason || !rooted_in(grafter, span->stack))
			continue;
		uint64_t middle = span->start + wp_span_length(span) / 2;
		WP_EACH (id, *callers) {
			const struct wp_thread *caller = &grafter->run->threads[*id];
			if (caller->start <= middle && middle < caller->end &&
			    graft(grafter, span,
			          call_in(grafter, wp_span_at(grafter->run, *id, middle)->stack)))
				break;
		}
	}
}

void wp_graft_under_callers(struct wp_run *run, struct wp_call_builder *calls)
{
	bool any = false;
	for (uint32_t id = 0; id < run->calls.n_functions; id++)
		any |= run->calls.functions[id].pool;
	if (!any)
		return;
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frames));
	g_autoptr(GHashTable) grafts = wp_pair_table_new();
	g_autofree bool *calls_pool = g_new0(bool, run->n_threads);
	struct wp_ids *callers = g_new0(struct wp_ids, run->tables->n_processes);
	struct grafter grafter = {run, calls, frames, grafts};
	for (uint32_t id = 1; id < run->n_threads; id++)
		if ((calls_pool[id] = mend_cut_stacks(&grafter, &run->threads[id])))
			wp_ids_add(&callers[run->threads[id].process], id);
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (!calls_pool[id] && callers[run->threads[id].process].n)
			graft_worker(&grafter, &run->threads[id], &callers[run->threads[id].process]);
	wp_ids_free_each(callers, run->tables->n_processes);
}
