#include "analysis/replay/compile.h"

#include "analysis/infer/infer.h"
#include "analysis/replay/builder.h"

static void select_span(uint32_t id, const struct wp_span *span, G_GNUC_UNUSED uint32_t stack,
                        G_GNUC_UNUSED const struct wp_cost *cost, void *context)
{
	struct wp_graph *graph = context;
	const struct wp_thread *thread = &graph->run->threads[id];
	if (!id)
		return;
	if (!graph->selected[id])
		graph->selected[id] = g_new0(bool, thread->n_spans);
	graph->selected[id][span - thread->spans] = true;
}

/* Fills in all that follows from the graph's model, beliefs and selection. */
static struct wp_graph *compile(struct wp_graph *graph)
{
	const struct wp_model *model = graph->model;
	graph->n_programs = graph->run->n_threads + model->tasks.n;
	graph->programs = g_new0(struct wp_program, graph->n_programs);
	graph->worker_sets = g_new0(struct wp_ids, model->pools.n);
	g_autofree bool *has_start = g_new0(bool, graph->n_programs);
	g_autofree uint32_t *latch_of = g_new(uint32_t, model->edges.n);
	struct wp_builder builder = {
		.graph = graph,
		.marks = g_new0(struct wp_marks, graph->n_programs),
		.has_start = has_start,
		.latch_of = latch_of,
	};
	wp_segmentation_init(&builder.segments, graph);
	if (model->finisher)
		graph->finisher = WP_LAST(builder.segments.by_thread[model->finisher]).program;
	wp_place_marks(&builder);
	wp_write_programs(&builder);

	wp_segmentation_clear(&builder.segments);
	wp_marks_free_each(builder.marks, graph->n_programs);
	return graph;
}

struct wp_graph *wp_compile_graph(const struct wp_run *run, const struct wp_path *path,
                                  const struct wp_filter *filter)
{
	struct wp_graph *graph = g_new(struct wp_graph, 1);
	*graph = (struct wp_graph){.run = run, .model = wp_model_of(run)};
	if (filter) {
		graph->from = filter->from;
		graph->to = filter->to ?: run->wall;
		graph->selected = g_new0(bool *, run->n_threads);
		wp_costs_visit(run, path, filter, select_span, graph);
	}
	return compile(graph);
}

struct wp_graph *wp_compile_twin(const struct wp_graph *graph, enum wp_belief weakest)
{
	struct wp_graph *twin = g_new(struct wp_graph, 1);
	*twin = (struct wp_graph){.run = graph->run,
	                          .model = graph->model,
	                          .beliefs = weakest + 1,
	                          .from = graph->from,
	                          .to = graph->to,
	                          .selected = graph->selected};
	return compile(twin);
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
	for (int belief = 0; belief < WP_BELIEFS; belief++)
		wp_graph_free(graph->twins[belief]);
	for (uint32_t id = 0; graph->selected && !graph->beliefs && id < graph->run->n_threads; id++)
		g_free(graph->selected[id]);
	if (!graph->beliefs)
		g_free(graph->selected);
	g_free(graph->programs);
	wp_latches_clear(&graph->latches);
	wp_ids_free_each(graph->worker_sets, graph->model->pools.n);
	g_free(graph);
}
