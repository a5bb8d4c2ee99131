#include "views/tui/queries.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/profile/select.h"
#include "views/text/topics.h"

enum {
	NICENESS = 10,
	DETAILED_LOCKS = 3
};

struct wp_queries {
	const struct wp_run *run;
	const struct wp_path *path;
	GThreadPool *workers, *discarded;
	GAsyncQueue *finished;
	struct wp_graph *graph; /* made once, by the first query that needs it */
	/* The same. They belong to the query of the topics, of which one runs at a time. */
	struct wp_scaling scaling;
	bool scaling_tried, has_scaling;
};

void wp_query_free(struct wp_query *query)
{
	if (!query)
		return;
	for (int kind = 0; kind < WP_OUTLINE_KIND_COUNT; kind++)
		wp_outline_free(query->outlines[kind]);
	wp_tree_free(query->tree);
	g_clear_pointer(&query->profile, wp_profile_free);
	g_clear_pointer(&query->locks, wp_locks_free);
	g_clear_pointer(&query->lock_uses, wp_lock_uses_free);
	g_clear_pointer(&query->phases, wp_phases_free);
	g_clear_pointer(&query->findings, wp_findings_free);
	g_clear_pointer(&query->prediction, wp_prediction_free);
	free(query->topics);
	g_clear_error(&query->error);
	wp_filter_release(&query->filter);
	g_free(query);
}

static const struct wp_graph *graph_of(struct wp_queries *queries)
{
	if (g_once_init_enter(&queries->graph))
		g_once_init_leave(&queries->graph, wp_graph_new(queries->run));
	return queries->graph;
}

/* NULL if the replay is refused. The tab of the findings gives the reason. */
static const struct wp_scaling *scaling_of(struct wp_queries *queries)
{
	if (!queries->scaling_tried)
		queries->has_scaling = wp_scaling_compute(graph_of(queries), &queries->scaling, NULL);
	queries->scaling_tried = true;
	return queries->has_scaling ? &queries->scaling : NULL;
}

/* Lets the thread that draws go first. On Linux a priority belongs to one thread. */
static void lower_priority(void)
{
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, getpid()) + NICENESS);
}

static void print_topics(struct wp_queries *queries, struct wp_query *query)
{
	struct wp_topic_input input = {queries->run, queries->path, &query->filter, scaling_of(queries),
	                               query->file};
	struct wp_term term = query->term;
	size_t size;
	term.out = open_memstream(&query->topics, &size);
	if (!term.out)
		return;
	wp_topics_print(&term, &input);
	fclose(term.out);
}

static void work(void *data, void *context)
{
	lower_priority();
	struct wp_query *query = data;
	struct wp_queries *queries = context;
	if (query->kind == WP_QUERY_COSTS) {
		query->profile = wp_profile_new(queries->run, queries->path, &query->filter);
		query->tree = wp_tree_of_profile(&queries->run->calls, query->filter.fold, query->profile);
		for (int kind = 0; kind < WP_OUTLINE_KIND_COUNT; kind++)
			query->outlines[kind] = wp_outline_new(query->tree, kind, query->order);
	} else if (query->kind == WP_QUERY_LOCKS) {
		query->locks = wp_locks_new(queries->run, queries->path, &query->filter);
		query->lock_uses =
			wp_lock_uses_new(queries->run, &query->filter, query->locks, DETAILED_LOCKS);
	} else if (query->kind == WP_QUERY_PHASES) {
		query->phases = wp_phases_new(queries->run, queries->path);
	} else if (query->kind == WP_QUERY_FINDINGS) {
		query->findings =
			wp_findings_new(graph_of(queries), queries->path, &query->filter, &query->error);
	} else if (query->kind == WP_QUERY_TOPICS) {
		print_topics(queries, query);
	} else {
		g_autoptr(WpScenario) scenario = wp_scenario_new(queries->run);
		wp_scenario_speed_up_function(scenario, query->function, query->factor);
		query->prediction = wp_predict(graph_of(queries), scenario, &query->error);
	}
	g_async_queue_push(queries->finished, query);
}

static void discard(void *query, void *context G_GNUC_UNUSED)
{
	lower_priority();
	wp_query_free(query);
}

struct wp_queries *wp_queries_new(const struct wp_run *run, const struct wp_path *path)
{
	struct wp_queries *queries = g_new(struct wp_queries, 1);
	*queries = (struct wp_queries){
		.run = run,
		.path = path,
		.workers = g_thread_pool_new(work, queries, WP_QUERY_KIND_COUNT, FALSE, NULL),
		.discarded = g_thread_pool_new(discard, NULL, 1, FALSE, NULL),
		.finished = g_async_queue_new(),
	};
	return queries;
}

void wp_queries_free(struct wp_queries *queries)
{
	g_thread_pool_free(queries->workers, FALSE, TRUE);
	g_thread_pool_free(queries->discarded, FALSE, TRUE);
	g_async_queue_unref(queries->finished);
	g_clear_pointer(&queries->graph, wp_graph_free);
	g_free(queries);
}

void wp_queries_start(struct wp_queries *queries, struct wp_query *query)
{
	g_thread_pool_push(queries->workers, query, NULL);
}

struct wp_query *wp_queries_collect(struct wp_queries *queries)
{
	return g_async_queue_try_pop(queries->finished);
}

void wp_queries_discard(struct wp_queries *queries, struct wp_query *query)
{
	if (query)
		g_thread_pool_push(queries->discarded, query, NULL);
}
