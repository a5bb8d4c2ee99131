#include "collector/sources/perf/fact.h"

#include <string.h>

/* Copying is done twice: with no memory to measure the size, and then for real. */
struct arena {
	char *memory;
	size_t used;
};

static void *keep(struct arena *arena, const void *from, size_t size)
{
	size_t at = arena->used;

	if (!from)
		return NULL;
	arena->used += (size + 7) & ~(size_t)7;
	return arena->memory ? memcpy(arena->memory + at, from, size) : NULL;
}

static const char *keep_text(struct arena *arena, const char *text)
{
	return text ? keep(arena, text, strlen(text) + 1) : NULL;
}

static const struct wp_fact *keep_fact(struct arena *arena, struct wp_fact fact)
{
	if (fact.stack) {
		struct wp_raw_stack stack = *fact.stack;

		stack.user.stack = keep(arena, stack.user.stack, stack.user.stack_size);
		stack.user_chain = keep(arena, stack.user_chain, stack.user_depth * sizeof(uint64_t));
		stack.kernel_chain = keep(arena, stack.kernel_chain, stack.kernel_depth * sizeof(uint64_t));
		fact.stack = keep(arena, &stack, sizeof(stack));
	}
	if (fact.mapping) {
		struct wp_mapping mapping = *fact.mapping;

		mapping.path = keep_text(arena, mapping.path);
		fact.mapping = keep(arena, &mapping, sizeof(mapping));
	}
	if (fact.exec) {
		struct wp_raw_exec exec = *fact.exec;

		exec.path = keep_text(arena, exec.path);
		exec.arguments = keep_text(arena, exec.arguments);
		exec.directory = keep_text(arena, exec.directory);
		exec.environment = keep_text(arena, exec.environment);
		fact.exec = keep(arena, &exec, sizeof(exec));
	}
	return keep(arena, &fact, sizeof(fact));
}

void wp_fact_send(const struct wp_fact *fact, struct wp_pipeline *pipeline)
{
	struct arena measure = {0};
	void *memory;

	keep_fact(&measure, *fact);

	struct wp_raw_event *event = wp_pipeline_add(pipeline, measure.used, &memory);

	event->type = WP_RAW_PRIVATE;
	event->time = fact->time;
	event->data = keep_fact(&(struct arena){memory, 0}, *fact);
}

void wp_fact_send_loss(struct wp_pipeline *pipeline, enum wp_loss kind, uint64_t count,
                       uint64_t from, uint64_t to)
{
	bool gap = kind == WP_LOSS_SCHEDULER;

	*wp_pipeline_add(pipeline, 0, NULL) = (struct wp_raw_event){
		.type = WP_EV_LOST, .detail = kind, .value = count, .time = gap ? MIN(from, to) : to};
	if (gap)
		*wp_pipeline_add(pipeline, 0, NULL) =
			(struct wp_raw_event){.type = WP_EV_LOST_END, .time = to};
}

static uint32_t renumber(const struct wp_tid_map *map, uint32_t tid)
{
	return map->tids ? GPOINTER_TO_UINT(g_hash_table_lookup(map->tids, GUINT_TO_POINTER(tid)))
	                 : tid;
}

void wp_tid_map_apply(struct wp_tid_map *map, struct wp_fact *fact)
{
	if (!fact->traced)
		return;
	if (fact->tid && fact->kernel_tid && fact->tid != fact->kernel_tid) {
		map->tids = map->tids ?: g_hash_table_new(NULL, NULL);
		g_hash_table_insert(map->tids, GUINT_TO_POINTER(fact->kernel_tid),
		                    GUINT_TO_POINTER(fact->tid));
	}
	fact->tid = fact->tid ?: renumber(map, fact->kernel_tid);
	fact->other = renumber(map, fact->other);
}

void wp_tid_map_clear(struct wp_tid_map *map)
{
	g_clear_pointer(&map->tids, g_hash_table_unref);
}
