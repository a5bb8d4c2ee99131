#include "recording/excerpt.h"

#include "base/keys.h"

struct dependency {
	uint32_t thread, origin;
};
WP_DEFINE_ARRAY(dependencies, struct dependency)

struct wp_excerpt {
	const struct wp_index *index;
	size_t skipped_from, read_from,
		read_to; /* chunks: those in the first and from the last are skipped */
	size_t next; /* the chunk that comes next */
	bool skipping;
	struct wp_summary *beginning; /* of the first part, until its states are needed */
	GHashTable *states;           /* struct wp_event, by thread */
	GHashTable *origins; /* by thread: the one that it depends on where the reading stopped */
	struct dependencies pending; /* of the part whose summary is being read */
	struct wp_event end;         /* held until its part's dependencies are in */
};

struct wp_excerpt *wp_excerpt_new(const struct wp_index *index, uint64_t from, uint64_t to)
{
	const struct wp_part *parts = index->parts.at;
	size_t first = 1, last = 0, n = index->parts.n;

	while (first < n && parts[first].end_time - index->start < from && !parts[first].needed_later &&
	       !parts[0].needed_later)
		first++;
	while (last + 1 < n && (!last || parts[last - 1].end_time - index->start < to))
		last++;

	size_t read_from = parts[first - 1].end_chunk, read_to = MAX(parts[last].end_chunk, read_from);
	if (parts[0].end_chunk + read_to - read_from > index->chunks.n / 2)
		return NULL;

	struct wp_excerpt *excerpt = g_new(struct wp_excerpt, 1);
	*excerpt = (struct wp_excerpt){
		.index = index,
		.skipped_from = parts[0].end_chunk,
		.read_from = read_from,
		.read_to = read_to,
		.beginning = first > 1 ? wp_summary_new() : NULL,
		.states = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.origins = g_hash_table_new(NULL, NULL),
	};
	return excerpt;
}

void wp_excerpt_free(struct wp_excerpt *excerpt)
{
	if (!excerpt)
		return;
	g_clear_pointer(&excerpt->beginning, wp_summary_free);
	g_hash_table_unref(excerpt->states);
	g_hash_table_unref(excerpt->origins);
	dependencies_clear(&excerpt->pending);
	g_free(excerpt);
}

/* Returns whether the event is to be handed out. */
static bool take_earlier(struct wp_excerpt *excerpt, const struct wp_event *event)
{
	void *key = GUINT_TO_POINTER(event->thread);

	switch (event->type) {
	case WP_EV_STATE:
		g_hash_table_insert(excerpt->states, key, g_memdup2(event, sizeof(*event)));
		return false;
	case WP_EV_SWITCH_OUT:
		g_hash_table_remove(excerpt->states, key);
		return true;
	case WP_EV_LOST:
	case WP_EV_PAUSE:
		g_hash_table_remove_all(excerpt->states);
		return false;
	default:
		return event->type != WP_EV_WAKE;
	}
}

void wp_excerpt_follow(struct wp_excerpt *excerpt, const struct wp_event *events, size_t count)
{
	for (size_t i = 0; excerpt->beginning && i < count; i++)
		wp_summary_add(excerpt->beginning, &events[i], events[i].time);
}

static void leave_beginning(struct wp_excerpt *excerpt)
{
	g_auto(wp_event_list) events = {0};

	wp_summary_finish(excerpt->beginning, 0, &events);
	WP_EACH (event, events)
		take_earlier(excerpt, event);
	g_clear_pointer(&excerpt->beginning, wp_summary_free);
}

uint64_t wp_excerpt_skips(struct wp_excerpt *excerpt, uint64_t offset)
{
	const struct wp_extents *chunks = &excerpt->index->chunks;

	while (excerpt->next < chunks->n && chunks->at[excerpt->next].offset < offset)
		excerpt->next++;
	if (excerpt->next == chunks->n || chunks->at[excerpt->next].offset != offset)
		return 0;

	size_t chunk = excerpt->next++;
	excerpt->skipping =
		chunk >= excerpt->read_to || (chunk >= excerpt->skipped_from && chunk < excerpt->read_from);
	if (excerpt->skipping && excerpt->beginning)
		leave_beginning(excerpt);
	return excerpt->skipping ? chunks->at[chunk].size : 0;
}

bool wp_excerpt_is_skipping(const struct wp_excerpt *excerpt)
{
	return excerpt->skipping;
}

static uint32_t origin_of(const struct wp_excerpt *excerpt, uint32_t thread)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(excerpt->origins, GUINT_TO_POINTER(thread)))
	           ?: thread;
}

static bool take_later(struct wp_excerpt *excerpt, const struct wp_event *event)
{
	if (event->type == WP_EV_WAKE)
		dependencies_add(&excerpt->pending,
		                 (struct dependency){event->thread, origin_of(excerpt, event->other)});
	if (event->type == WP_EV_END && !excerpt->end.type)
		excerpt->end = *event;
	return !excerpt->end.type && (event->type == WP_EV_CLOCK || event->type == WP_EV_READING);
}

size_t wp_excerpt_take_summary(struct wp_excerpt *excerpt, struct wp_event *events, size_t count,
                               bool ends_part)
{
	bool later = excerpt->next > excerpt->read_to;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (later ? take_later(excerpt, &events[i]) : take_earlier(excerpt, &events[i]))
			events[kept++] = events[i];
	if (!ends_part)
		return kept;
	WP_EACH (dependency, excerpt->pending)
		g_hash_table_insert(excerpt->origins, GUINT_TO_POINTER(dependency->thread),
		                    GUINT_TO_POINTER(dependency->origin));
	excerpt->pending.n = 0;
	if (excerpt->end.type) {
		events[kept] = excerpt->end;
		events[kept++].thread = origin_of(excerpt, excerpt->end.thread);
		excerpt->end.type = 0;
	}
	return kept;
}

static int by_thread(const void *a, const void *b)
{
	return WP_COMPARE(((const struct wp_event *)a)->thread, ((const struct wp_event *)b)->thread);
}

void wp_excerpt_add_states(struct wp_excerpt *excerpt, uint64_t time, GArray *events)
{
	g_autoptr(GList) states = g_list_sort(g_hash_table_get_values(excerpt->states), by_thread);

	for (GList *link = states; link; link = link->next) {
		struct wp_event *state = link->data;

		state->time = time;
		g_array_append_vals(events, state, 1);
	}
	g_hash_table_remove_all(excerpt->states);
}
