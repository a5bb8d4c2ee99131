/* Runs the passes that compile a graph. */
#include "analysis/infer/infer.h"
#include "analysis/replay/builder.h"
#include "analysis/replay/simulator.h"

static void select_span(uint32_t id, const struct wp_span *span, G_GNUC_UNUSED uint32_t stack,
                        G_GNUC_UNUSED const struct wp_cost *cost, void *context)
{
	struct wp_builder *builder = context;
	const struct wp_thread *thread = &builder->graph->run->threads[id];
	if (!id)
		return;
	if (!builder->selected[id])
		builder->selected[id] = g_new0(bool, thread->n_spans);
	builder->selected[id][span - thread->spans] = true;
}

struct wp_graph *wp_graph_build(const struct wp_run *run, const struct wp_path *path,
                                const struct wp_filter *filter)
{
	const struct wp_model *model = wp_model_of(run);
	uint32_t n_programs = run->n_threads + model->tasks.n;
	struct wp_graph *graph = g_new(struct wp_graph, 1);
	*graph = (struct wp_graph){
		.run = run,
		.model = model,
		.programs = g_new0(struct wp_program, n_programs),
		.n_programs = n_programs,
		.worker_sets = g_new0(struct wp_ids, model->pools.n),
	};
	g_autofree bool *has_start = g_new0(bool, n_programs);
	g_autofree uint32_t *latch_of = g_new(uint32_t, model->edges.n);
	g_autofree bool **selected = g_new0(bool *, run->n_threads);
	struct wp_builder builder = {
		.graph = graph,
		.marks = g_new0(struct wp_marks, n_programs),
		.has_start = has_start,
		.latch_of = latch_of,
		.filter = filter,
		.selected = selected,
	};
	if (filter)
		wp_costs_visit(run, path, filter, select_span, &builder);
	wp_segmentation_init(&builder.segments, model);
	if (model->finisher)
		graph->finisher = WP_LAST(builder.segments.by_thread[model->finisher]).program;
	wp_place_marks(&builder);
	wp_write_programs(&builder);

	wp_segmentation_clear(&builder.segments);
	wp_marks_free_each(builder.marks, n_programs);
	for (uint32_t id = 0; id < run->n_threads; id++)
		g_free(selected[id]);
	return graph;
}

struct wp_graph *wp_graph_new_within(const struct wp_run *run, const struct wp_path *path,
                                     const struct wp_filter *filter)
{
	struct wp_graph *graph = wp_graph_build(run, path, filter);
	g_autoptr(WpOutcome) unchanged = wp_simulate(graph, NULL, NULL);
	graph->replayed_ns = unchanged->ns;
	return graph;
}

struct wp_graph *wp_graph_new(const struct wp_run *run)
{
	return wp_graph_new_within(run, NULL, NULL);
}

void wp_graph_free(struct wp_graph *graph)
{
	if (!graph)
		return;
	for (uint32_t id = 0; id < graph->n_programs; id++) {
		g_free(graph->programs[id].steps);
		g_free(graph->programs[id].positions);
		g_free(graph->programs[id].threads);
	}
	g_free(graph->programs);
	wp_latches_clear(&graph->latches);
	wp_ids_free_each(graph->worker_sets, graph->model->pools.n);
	g_free(graph);
}
