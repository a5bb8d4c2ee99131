#include "analysis/summary/digest.h"

#include "analysis/profile/places.h"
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
static void gather(const struct wp_run *run, struct wp_digest *digest, uint64_t *waiting,
                   const struct wp_selected_piece *piece)
{
	const struct wp_span *span = piece->whole.span;
	uint32_t thread = piece->whole.thread, stack = piece->stack;
	uint32_t function = wp_owner_function(run, stack);
	uint64_t ns = piece->end - piece->start;

	wp_profile_add(thread, span, stack, &(struct wp_cost){.path = (double)ns}, digest->profile);
	digest->total_ns += ns;
	digest->activities[wp_activity_of(span)].ns += ns;
	digest->functions[function].ns += ns;
	digest->function_ns[function][wp_activity_of(span)] += ns;
	digest->commands[wp_run_command_at(run, thread, span->start)].ns += ns;
	if (span->state != WP_RUNNING) {
		waiting[stack] += ns;
		if (!digest->wait_nodes[function] || waiting[stack] > waiting[digest->wait_nodes[function]])
			digest->wait_nodes[function] = stack;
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

struct wp_digest *wp_digest_new(const struct wp_run *run, const struct wp_path *path,
                                const struct wp_filter *filter)
{
	struct wp_digest *digest = g_new(struct wp_digest, 1);
	g_autofree uint64_t *waiting = g_new0(uint64_t, run->calls.n_nodes);

	*digest = (struct wp_digest){
		.functions = g_new0(struct wp_part, run->calls.n_functions),
		.commands = g_new0(struct wp_part, run->tables->n_commands),
		.function_ns = g_malloc0_n(run->calls.n_functions, sizeof(*digest->function_ns)),
		.wait_nodes = g_new0(uint32_t, run->calls.n_functions),
		.profile = wp_profile_begin(run),
	};
	for (struct wp_selected_piece piece = {0}; wp_path_next_selected(run, path, filter, &piece);)
		gather(run, digest, waiting, &piece);
	wp_profile_finish(run, digest->profile);
	digest->n_activities = rank_by_index(digest->activities, WP_ACTIVITY_COUNT);
	digest->n_functions = rank_by_index(digest->functions, run->calls.n_functions);
	digest->n_commands = rank_by_index(digest->commands, run->tables->n_commands);
	return digest;
}

void wp_digest_free(struct wp_digest *digest)
{
	if (!digest)
		return;
	g_free(digest->functions);
	g_free(digest->commands);
	g_free(digest->function_ns);
	g_free(digest->wait_nodes);
	wp_profile_free(digest->profile);
	g_free(digest);
}
