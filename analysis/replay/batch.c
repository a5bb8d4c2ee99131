#include "analysis/replay/batch.h"

#include "base/parallel.h"

/* Each replay takes memory in proportion to the run. */
#define MOST_AT_ONCE 16

struct batch {
	const struct wp_graph *graph;
	wp_replay_job *replay;
	void *jobs;
	GError **errors; /* by job */
};

static void do_job(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
	const struct batch *batch = context;
	batch->replay(batch->graph, batch->jobs, index, &batch->errors[index]);
}

bool wp_replay_each(const struct wp_graph *graph, wp_replay_job *replay, void *jobs, size_t count,
                    GError **error)
{
	g_autofree GError **errors = g_new0(GError *, count);
	wp_parallel_for(count, wp_workers_for(graph->run->quality.events, MOST_AT_ONCE), do_job,
	                &(struct batch){graph, replay, jobs, errors});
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
