#include "collector/builds/facts.h"

#include "recording/build_facts.h"

struct marks {
	bool ran;
	bool after_job;  /* it ran, or needs one that did */
	bool before_job; /* it ran, or one that did needs it */
	uint32_t number; /* in the recording, or 0 */
	uint32_t last_needer;
};

static void mark_between_jobs(const struct wp_build_graph *graph, const struct wp_ids *order,
                              struct marks *marks)
{
	for (size_t i = 0; i < order->n; i++)
		WP_EACH (need, graph->targets.at[order->at[i]].needs)
			marks[order->at[i]].after_job |= marks[*need].after_job;
	for (size_t i = order->n; i-- > 0;)
		WP_EACH (need, graph->targets.at[order->at[i]].needs)
			marks[*need].before_job |= marks[order->at[i]].before_job;
}

void wp_write_build_graph(struct wp_writer *writer, uint32_t tool,
                          const struct wp_build_graph *graph, struct wp_tool_children *children)
{
	g_auto(wp_ids) order = wp_build_graph_order(graph);
	g_autofree struct marks *marks = g_new0(struct marks, graph->targets.n);
	g_auto(wp_build_facts) out = {0};
	uint32_t count = 0;

	wp_match_children(graph, &order, children);
	WP_EACH (child, *children)
		if (child->target != WP_NO_TARGET)
			marks[child->target] =
				(struct marks){.ran = true, .after_job = true, .before_job = true};
	mark_between_jobs(graph, &order, marks);

	WP_EACH (id, order) {
		const struct wp_declared_target *target = &graph->targets.at[*id];

		if (!marks[*id].after_job || !marks[*id].before_job)
			continue;
		uint32_t number = ++count;
		wp_build_facts_add(&out,
		                   (struct wp_build_fact){WP_BUILD_TARGET, tool, number, 0, target->name});
		if (target->pool && marks[*id].ran)
			wp_build_facts_add(&out, (struct wp_build_fact){WP_BUILD_POOL, tool, number,
			                                                target->pool_depth, target->pool});
		WP_EACH (need, target->needs) {
			if (marks[*need].number && marks[*need].last_needer != number)
				wp_build_facts_add(&out, (struct wp_build_fact){WP_BUILD_NEEDS, tool, number,
				                                                marks[*need].number, NULL});
			marks[*need].last_needer = number;
		}
		marks[*id].number = number;
	}
	WP_EACH (child, *children)
		if (child->target != WP_NO_TARGET)
			wp_build_facts_add(&out, (struct wp_build_fact){WP_BUILD_JOB, tool,
			                                                marks[child->target].number,
			                                                child->thread, NULL});
	wp_build_facts_write(writer, &out);
}
