#include "analysis/summary/path_breakdown.h"

#include "analysis/model/places.h"
#include "analysis/profile/select.h"
#include "base/keys.h"

bool wp_path_next_selected(const struct wp_run *run, const struct wp_path *path,
                           const struct wp_filter *filter, struct wp_selected_piece *piece)
{
	const struct wp_piece *whole = &piece->whole;
	const GArray *times = piece->times = piece->times ?: wp_select_times(run, filter);

	while (piece->next < times->len) {
		const struct wp_interval *part = &g_array_index(times, struct wp_interval, piece->next);
		uint64_t start = MAX(MAX(piece->end, whole->start), part->start);

		if (start >= part->end) {
			piece->next++;
		} else if (start < whole->end && wp_filter_keeps(filter, whole->thread, whole->span)) {
			piece->start = start;
			piece->end = MIN(whole->end, part->end);
			piece->stack =
				filter && filter->fold ? filter->fold[whole->span->stack] : whole->span->stack;
			return true;
		} else if (!wp_path_next(run, path, &piece->whole)) {
			break;
		}
	}
	wp_selected_piece_clear(piece);
	return false;
}

void wp_selected_piece_clear(struct wp_selected_piece *piece)
{
	g_clear_pointer(&piece->times, g_array_unref);
}

/* `waiting` is by node. */
static void gather(const struct wp_run *run, struct wp_path_breakdown *breakdown, uint64_t *waiting,
                   const struct wp_selected_piece *piece)
{
	const struct wp_span *span = piece->whole.span;
	uint32_t thread = piece->whole.thread, stack = piece->stack;
	uint32_t function = wp_owner_function(run, stack);
	uint64_t ns = piece->end - piece->start;

	wp_profile_add(thread, span, stack, &(struct wp_cost){.path = (double)ns}, breakdown->profile);
	breakdown->total_ns += ns;
	breakdown->activities[wp_activity_of(span)].ns += ns;
	breakdown->functions[function].ns += ns;
	breakdown->function_ns[function][wp_activity_of(span)] += ns;
	breakdown->commands[wp_run_command_at(run, thread, span->start)].ns += ns;
	if (span->state != WP_RUNNING) {
		waiting[stack] += ns;
		if (!breakdown->wait_nodes[function] ||
		    waiting[stack] > waiting[breakdown->wait_nodes[function]])
			breakdown->wait_nodes[function] = stack;
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct wp_part *a = left, *b = right;

	return WP_COMPARE(b->ns, a->ns) ?: WP_COMPARE(a->id, b->id);
}

uint32_t wp_parts_rank(struct wp_part *parts, uint32_t count)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++)
		if (parts[i].ns)
			parts[kept++] = parts[i];
	if (kept)
		qsort(parts, kept, sizeof(*parts), largest_first);
	return kept;
}

static uint32_t rank_by_index(struct wp_part *parts, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		parts[i].id = i;
	return wp_parts_rank(parts, count);
}

struct wp_path_breakdown *wp_path_breakdown_new(const struct wp_run *run,
                                                const struct wp_path *path,
                                                const struct wp_filter *filter)
{
	struct wp_path_breakdown *breakdown = g_new(struct wp_path_breakdown, 1);
	g_autofree uint64_t *waiting = g_new0(uint64_t, run->calls.n_nodes);

	*breakdown = (struct wp_path_breakdown){
		.functions = g_new0(struct wp_part, run->calls.n_functions),
		.commands = g_new0(struct wp_part, run->tables->n_commands),
		.function_ns = g_malloc0_n(run->calls.n_functions, sizeof(*breakdown->function_ns)),
		.wait_nodes = g_new0(uint32_t, run->calls.n_functions),
		.profile = wp_profile_begin(run),
	};
	for (struct wp_selected_piece piece = {0}; wp_path_next_selected(run, path, filter, &piece);)
		gather(run, breakdown, waiting, &piece);
	wp_profile_finish(run, breakdown->profile);
	breakdown->n_activities = rank_by_index(breakdown->activities, WP_ACTIVITY_COUNT);
	breakdown->n_functions = rank_by_index(breakdown->functions, run->calls.n_functions);
	breakdown->n_commands = rank_by_index(breakdown->commands, run->tables->n_commands);
	return breakdown;
}

void wp_path_breakdown_free(struct wp_path_breakdown *breakdown)
{
	if (!breakdown)
		return;
	g_free(breakdown->functions);
	g_free(breakdown->commands);
	g_free(breakdown->function_ns);
	g_free(breakdown->wait_nodes);
	wp_profile_free(breakdown->profile);
	g_free(breakdown);
}
