/* Finds the constructs. Compilers copy code, and every rank has its own, so places with one kind
 * and source line are one construct. Without a line, each address is one. */
#include "analysis/load/calls/openmp_frames.h"
#include "analysis/load/openmp/openmp.h"
#include "base/keys.h"

static uint32_t construct_at(struct wp_run *run, GHashTable *by_source, uint32_t stack,
                             uint32_t node, enum wp_omp_construct_kind kind)
{
	struct wp_omp_constructs *constructs = &run->openmp->constructs;
	const struct wp_frame *frame = &run->tables->frames[run->tables->stacks[stack].frame];
	const struct wp_call_function *function = wp_calls_function(&run->calls, node);
	const struct wp_node *place = &run->calls.nodes[node];
	char *key = place->line ? g_strdup_printf("%d %u %s", kind, place->line, place->file)
	                        : g_strdup_printf("%d +%" G_GINT64_MODIFIER "x %s", kind,
	                                          frame->address, function->module_path);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(by_source, key));

	if (!id) {
		id = constructs->n;
		wp_omp_constructs_add(
			constructs,
			(struct wp_omp_construct){
				.kind = kind,
				.function = function->name,
				.file = place->file,
				.line = place->line,
				.node = node,
				.is_short = kind == WP_OMP_SINGLE && (frame->flags & WP_FRAME_SHORT_BLOCK),
				.is_open = kind == WP_OMP_SINGLE && (frame->flags & WP_FRAME_OPEN_BLOCK),
				.region = kind == WP_OMP_PARALLEL ? id : 0});
	}
	g_hash_table_replace(by_source, key, GUINT_TO_POINTER(id));
	return id;
}

void wp_openmp_find_constructs(struct wp_run *run, const struct wp_call_builder *calls)
{
	g_autoptr(GHashTable) by_source = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) by_stack = wp_pair_table_new();

	WP_EACH (point, run->openmp->points) {
		uint32_t stack = point->construct;
		void *key = wp_pair(stack, point->kind);

		point->construct = GPOINTER_TO_UINT(g_hash_table_lookup(by_stack, key));
		if (point->construct || !point->kind)
			continue;
		point->construct =
			construct_at(run, by_source, stack, wp_call_builder_nodes(calls)[stack], point->kind);
		g_hash_table_insert(by_stack, key, GUINT_TO_POINTER(point->construct));
	}
}

/* An outlined function whose name does not tell its parent lies in the source of its region. */
void wp_openmp_name_constructs(struct wp_run *run)
{
	struct wp_openmp *openmp = run->openmp;

	WP_EACH (construct, openmp->constructs) {
		ptrdiff_t length = wp_outlined_parent_length(construct->function);

		if (length > 0)
			construct->function =
				g_string_chunk_insert_len(openmp->names, construct->function, length);
	}
	WP_EACH (construct, openmp->constructs)
		if (wp_outlined_parent_length(construct->function) == 0 && construct->region)
			construct->function = openmp->constructs.at[construct->region].function;
}

void wp_openmp_name_locks(struct wp_run *run, struct wp_added_objects *objects)
{
	for (uint32_t id = 1; run->openmp && id < run->openmp->constructs.n; id++) {
		struct wp_omp_construct *construct = &run->openmp->constructs.at[id];

		if (construct->kind != WP_OMP_CRITICAL && construct->kind != WP_OMP_LOCK &&
		    construct->kind != WP_OMP_ORDERED)
			continue;
		g_autofree char *label = wp_omp_label(run->openmp, id);

		construct->object = wp_add_object(objects, 0, label);
	}
}

/* So that a construct is chosen along with the functions that lead to it. */
void wp_openmp_place_constructs(struct wp_run *run, struct wp_call_builder *calls)
{
	g_autofree uint32_t *sampled = g_new0(uint32_t, run->calls.n_functions);

	for (uint32_t id = run->calls.n_nodes; id-- > 1;)
		if (!(run->calls.nodes[id].flags & (WP_NODE_CUT | WP_NODE_WORKER)))
			sampled[run->calls.nodes[id].function] = id;
	WP_EACH (construct, run->openmp->constructs) {
		uint32_t like = sampled[run->calls.nodes[construct->node].function];

		if (like && construct->node)
			construct->node = wp_call_builder_graft(calls, run->calls.nodes[like].parent,
			                                        construct->node, construct->node);
	}
}
