#include "analysis/replay/batch.h"

#include "analysis/model/aside.h"

/* Each replay takes memory in proportion to the run. */
#define MOST_AT_ONCE 4

struct batch {
	const struct wp_graph *graph;
	wp_replay_job *replay;
	void *jobs;
	GError **errors; /* by job */
	size_t count;
	size_t next; /* atomic */
};

static void *work(void *data)
{
	struct batch *batch = data;
	for (size_t i; (i = __atomic_fetch_add(&batch->next, 1, __ATOMIC_RELAXED)) < batch->count;)
		batch->replay(batch->graph, batch->jobs, i, &batch->errors[i]);
	return NULL;
}

bool wp_replay_each(const struct wp_graph *graph, wp_replay_job *replay, void *jobs, size_t count,
                    GError **error)
{
	g_autofree GError **errors = g_new0(GError *, count);
	struct batch batch = {graph, replay, jobs, errors, count, 0};
	GThread *others[MOST_AT_ONCE] = {0};
	size_t threads = MIN(count, MIN(g_get_num_processors(), MOST_AT_ONCE));
	for (size_t i = 1; i < threads; i++)
		others[i] = wp_aside_start(graph->run, work, &batch);
	work(&batch);
	for (size_t i = 1; i < threads; i++)
		wp_aside_finish(&others[i]);

	bool ok = true;
	for (size_t i = 0; i < count; i++) {
		if (ok && errors[i]) {
			g_propagate_error(error, g_steal_pointer(&errors[i]));
			ok = false;
		}
		g_clear_error(&errors[i]);
	}
	return ok;
}
