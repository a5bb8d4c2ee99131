#include "analysis/replay/serial_loads.h"

#include "analysis/model/places.h"

/* A function is one thread's own if the others have less than this share of its time. */
#define SHARED_SHARE 0.05

/* By function, with its callees. */
struct shares {
	double *most, *all; /* of its busiest thread, and of all */
	double *own;        /* of the thread in hand; 0 between threads */
};

static void add_thread(const struct wp_run *run, const struct wp_thread *thread, double *by_node,
                       const struct shares *shares)
{
	const struct wp_node *nodes = run->calls.nodes;
	g_auto(wp_ids) stacks = {0}, functions = {0};
	for (const struct wp_span *span = thread->spans; span < thread->spans + thread->n_spans;
	     span++) {
		if (span->state != WP_RUNNING || !wp_span_length(span))
			continue;
		if (by_node[span->stack] <= 0)
			wp_ids_add(&stacks, span->stack);
		by_node[span->stack] += (double)wp_span_length(span);
	}
	WP_EACH (stack, stacks) {
		for (uint32_t node = *stack; node; node = nodes[node].parent) {
			if (shares->own[nodes[node].function] <= 0)
				wp_ids_add(&functions, nodes[node].function);
			shares->own[nodes[node].function] += by_node[*stack];
		}
		by_node[*stack] = 0;
	}
	WP_EACH (function, functions) {
		shares->most[*function] = MAX(shares->most[*function], shares->own[*function]);
		shares->all[*function] += shares->own[*function];
		shares->own[*function] = 0;
	}
}

/* Only calls made since the barrier count: the functions around it may be one thread's too. */
static bool is_lone(const struct wp_calls *calls, const struct shares *shares, uint32_t stack,
                    uint32_t site)
{
	for (uint32_t node = stack; node; node = calls->nodes[node].parent) {
		uint32_t function = calls->nodes[node].function;
		if (calls->functions[function].code != WP_CODE_PROGRAM ||
		    shares->most[function] <= (1 - SHARED_SHARE) * shares->all[function])
			continue;
		return node == calls->nodes[stack].owner || !wp_passes_through(calls, site, function);
	}
	return false;
}

uint64_t wp_serial_part_of_loads(const struct wp_model *model, uint32_t threads)
{
	const struct wp_run *run = model->run;
	if (!model->loads.n || threads < 2)
		return 0;
	size_t count = run->calls.n_functions;
	g_autofree double *sums = g_new0(double, 3 * count);
	g_autofree double *by_node = g_new0(double, run->calls.n_nodes);
	const struct shares shares = {sums, sums + count, sums + 2 * count};
	for (uint32_t id = 1; id < run->n_threads; id++)
		add_thread(run, &run->threads[id], by_node, &shares);

	double serial = 0;
	WP_EACH (load, model->loads) {
		const struct wp_thread *thread = &run->threads[load->thread];
		double work = 0, lone = 0;
		for (uint32_t i = wp_thread_span_at(thread, load->start);
		     load->to_mean < 1 && i < thread->n_spans && thread->spans[i].start < load->end; i++) {
			const struct wp_span *span = &thread->spans[i];
			double ns = span->state == WP_RUNNING ? (double)wp_span_length(span) : 0;
			work += ns;
			lone += ns > 0 && is_lone(&run->calls, &shares, span->stack, load->site) ? ns : 0;
		}
		double beyond_others = work * (1 - load->to_mean) * threads / (threads - 1);
		serial += CLAMP(beyond_others, 0, lone);
	}
	return (uint64_t)serial;
}
