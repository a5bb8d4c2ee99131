#include "collector/builds/matching.h"

#include <string.h>

#include "recording/tables.h"

struct target_state {
	struct wp_ids children;
	bool has_own_command; /* one that no other target has */
	uint32_t visit;
};

struct matcher {
	const struct wp_build_graph *graph;
	struct wp_tool_children *children;
	GHashTable *candidates; /* by a command's key: struct wp_ids, the targets that have it */
	struct target_state *states;
	uint32_t visit;
};

void wp_tool_child_set_command(struct wp_tool_child *child, const char *path, const char *arguments)
{
	/* The kernel puts a script's interpreter in front of it. */
	g_autofree char *script = g_strdup_printf("%c%s", WP_ARGUMENT_SEPARATOR, path);
	const char *first = strstr(arguments, script),
			   *last = strrchr(arguments, WP_ARGUMENT_SEPARATOR);
	bool is_script =
		first && (!first[strlen(script)] || first[strlen(script)] == WP_ARGUMENT_SEPARATOR);

	child->keys[0] = wp_command_key(is_script ? first : arguments);
	child->keys[1] = wp_command_key(last ?: arguments);
}

static void free_ids(void *ids)
{
	wp_ids_clear(ids);
	g_free(ids);
}

static void index_commands(struct matcher *matcher, const struct wp_ids *order)
{
	WP_EACH (id, *order)
		WP_EACH (key, matcher->graph->targets.at[*id].commands) {
			struct wp_ids *ids = g_hash_table_lookup(matcher->candidates, key);

			if (!ids)
				g_hash_table_insert(matcher->candidates, key, ids = g_new0(struct wp_ids, 1));
			if (!ids->n || WP_LAST(*ids) != *id)
				wp_ids_add(ids, *id);
		}
}

/* The targets that have the child's command, or NULL. Leaves its key in `keys[0]`. */
static const struct wp_ids *candidates_of(const struct matcher *matcher,
                                          struct wp_tool_child *child)
{
	for (size_t i = 0; i < WP_JOB_KEYS; i++) {
		const struct wp_ids *ids = g_hash_table_lookup(matcher->candidates, &child->keys[i]);

		if (ids) {
			child->keys[0] = child->keys[i];
			return ids;
		}
	}
	return NULL;
}

/* How far in time `child` is from the nearest child of the target. UINT64_MAX if the target has
 * none, was busy then, or has run that command as often as its recipe says. */
static uint64_t distance(const struct matcher *matcher, uint32_t target,
                         const struct wp_tool_child *child)
{
	uint64_t nearest = UINT64_MAX;
	int unused = 0;

	WP_EACH (key, matcher->graph->targets.at[target].commands)
		unused += *key == child->keys[0];
	WP_EACH (index, matcher->states[target].children) {
		const struct wp_tool_child *other = &matcher->children->at[*index];

		if (other->start < child->end && child->start < other->end)
			return UINT64_MAX;
		unused -= other->keys[0] == child->keys[0];
		nearest = MIN(nearest, other->end <= child->start ? child->start - other->end
		                                                  : other->start - child->end);
	}
	return unused > 0 ? nearest : UINT64_MAX;
}

/* Whether no child of a target that this one needs, however indirectly, ended after `time`. */
static bool was_ready(struct matcher *matcher, uint32_t target, uint64_t time)
{
	g_auto(wp_ids) pending = {0};

	matcher->visit++;
	for (wp_ids_add(&pending, target); pending.n;) {
		const struct wp_ids *needs = &matcher->graph->targets.at[pending.at[--pending.n]].needs;

		WP_EACH (need, *needs) {
			struct target_state *state = &matcher->states[*need];

			WP_EACH (index, state->children)
				if (matcher->children->at[*index].end > time)
					return false;
			if (!state->children.n && state->visit != matcher->visit)
				wp_ids_add(&pending, *need);
			state->visit = matcher->visit;
		}
	}
	return true;
}

static uint32_t choose(struct matcher *matcher, const struct wp_ids *candidates,
                       const struct wp_tool_child *child)
{
	uint64_t least = UINT64_MAX;
	uint32_t nearest = WP_NO_TARGET;

	WP_EACH (id, *candidates) {
		uint64_t gap = distance(matcher, *id, child);

		if (gap < least && was_ready(matcher, *id, child->start)) {
			least = gap;
			nearest = *id;
		}
	}
	if (nearest != WP_NO_TARGET)
		return nearest;
	/* A target with a command of its own that never ran was up to date. */
	WP_EACH (id, *candidates)
		if (!matcher->states[*id].children.n && !matcher->states[*id].has_own_command &&
		    was_ready(matcher, *id, child->start))
			return *id;
	return WP_NO_TARGET;
}

static void assign(struct matcher *matcher, struct wp_tool_child *child, uint32_t target)
{
	child->target = target;
	if (target != WP_NO_TARGET)
		wp_ids_add(&matcher->states[target].children, child - matcher->children->at);
}

void wp_match_children(const struct wp_build_graph *graph, const struct wp_ids *order,
                       struct wp_tool_children *children)
{
	g_autoptr(GHashTable) candidates =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_ids);
	g_autofree struct target_state *states = g_new0(struct target_state, graph->targets.n);
	struct matcher matcher = {graph, children, candidates, states, 0};

	index_commands(&matcher, order);
	WP_EACH (id, *order)
		WP_EACH (key, graph->targets.at[*id].commands)
			states[*id].has_own_command |=
				((struct wp_ids *)g_hash_table_lookup(candidates, key))->n == 1;
	WP_EACH (child, *children) {
		const struct wp_ids *ids = candidates_of(&matcher, child);

		assign(&matcher, child, ids && ids->n == 1 ? ids->at[0] : WP_NO_TARGET);
	}
	WP_EACH (child, *children) {
		const struct wp_ids *ids = candidates_of(&matcher, child);

		if (ids && ids->n > 1)
			assign(&matcher, child, choose(&matcher, ids, child));
	}
	for (size_t i = 0; i < graph->targets.n; i++)
		wp_ids_clear(&states[i].children);
}
