/* Analyses that may take seconds, run on other threads so that keys are answered meanwhile. */
#pragma once

#include "analysis/explore/outline.h"
#include "analysis/findings/findings.h"
#include "analysis/summary/lock_use.h"
#include "analysis/summary/phases.h"
#include "views/format/term.h"

enum wp_query_kind {
	WP_QUERY_COSTS,
	WP_QUERY_LOCKS,
	WP_QUERY_PHASES,
	WP_QUERY_FINDINGS,
	WP_QUERY_WHAT_IF,
	WP_QUERY_TOPICS,
	WP_QUERY_KIND_COUNT
};

/* A question and, once it is collected, its answer. It owns both. */
struct wp_query {
	enum wp_query_kind kind;
	unsigned version; /* the asker's own count of its questions */
	struct wp_filter filter;
	struct wp_order order;
	uint32_t function; /* to speed up by `factor` */
	double factor;
	struct wp_term term; /* how to print the topics; its `out` is not used */
	const char *file;    /* borrowed: as in struct wp_topic_input */

	struct wp_profile *profile;
	struct wp_tree *tree;
	struct wp_outline *outlines[WP_OUTLINE_KIND_COUNT];
	struct wp_locks *locks;
	struct wp_lock_uses *lock_uses;
	struct wp_phases *phases;
	struct wp_findings *findings;
	struct wp_prediction *prediction;
	char *topics; /* as they were printed; from malloc() */
	GError *error;
};

void wp_query_free(struct wp_query *query);

/* Borrows both. */
struct wp_queries *wp_queries_new(const struct wp_run *run, const struct wp_path *path);
/* Every query has been collected. */
void wp_queries_free(struct wp_queries *queries);

void wp_queries_start(struct wp_queries *queries, struct wp_query *query);
/* A finished query, or NULL. Does not wait. */
struct wp_query *wp_queries_collect(struct wp_queries *queries);
/* Frees a query on another thread, since large trees take a while. */
void wp_queries_discard(struct wp_queries *queries, struct wp_query *query);
