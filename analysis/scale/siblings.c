/* One sweep keeps, for each core, a clock that runs while two or more of its CPUs are busy. A span
 * gets what that clock advanced between its start and its end. */
#include "analysis/scale/siblings.h"

#include "analysis/model/span_merge.h"
#include "recording/topology.h"

struct core {
	uint64_t shared_ns, updated;
	uint32_t busy;
};

struct occupant {
	const struct wp_span *span; /* NULL while the thread is on no known core */
	struct core *core;
	uint64_t shared_before;
};

static uint64_t shared_until(struct core *core, uint64_t now)
{
	if (core->busy > 1)
		core->shared_ns += now - core->updated;
	core->updated = now;
	return core->shared_ns;
}

static void sweep(const struct wp_run *run, struct core *const *core_of, double *by_node)
{
	g_autofree struct occupant *occupants = g_new0(struct occupant, run->n_threads);
	g_auto(WpMerge) merge;

	wp_merge_init(&merge, run, NULL, 0, 0);
	while (wp_merge_time(&merge) != UINT64_MAX) {
		struct wp_merge_entry next = wp_merge_pop(&merge);
		const struct wp_thread *thread = &run->threads[next.thread];
		const struct wp_span *span = &thread->spans[next.span];
		struct occupant *last = &occupants[next.thread];

		if (last->span) {
			uint64_t shared = shared_until(last->core, next.time) - last->shared_before;

			by_node[last->span->stack] += last->span->state == WP_RUNNING ? (double)shared : 0;
			last->core->busy--;
			last->span = NULL;
		}
		if (next.span < thread->n_spans && wp_span_on_cpu(span) && span->cpu < WP_MAX_CPUS &&
		    core_of[span->cpu]) {
			struct core *core = core_of[span->cpu];

			*last = (struct occupant){span, core, shared_until(core, next.time)};
			core->busy++;
		}
	}
}

double *wp_work_beside_sibling(const struct wp_run *run)
{
	double *by_node = g_new0(double, run->calls.n_nodes);
	struct wp_cpulist allowed;

	wp_cpulist_parse(&allowed, run->cpu_list);
	g_auto(wp_topology) topology =
		wp_topology_parse(wp_tables_property(run->tables, WP_PROP_TOPOLOGY), &allowed);
	g_autofree struct core *cores = g_new0(struct core, WP_MAX_CPUS);
	g_autofree struct core **core_of = g_new0(struct core *, WP_MAX_CPUS);
	bool any = false;

	WP_EACH (place, topology) {
		if (!place->sibling)
			continue;
		core_of[place->cpu] = core_of[place->core] = &cores[place->core];
		any = true;
	}
	if (any)
		sweep(run, core_of, by_node);
	return by_node;
}
