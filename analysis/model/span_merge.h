/* Steps through the spans of many threads in the order of their starts. A thread's closing span,
 * which marks its end, comes too.
 *
 * It is a tournament tree of losers, with a leaf for each thread. Unlike a heap's, the path that a
 * step takes through it is known beforehand, so the processor has no branch to guess.
 */
#pragma once

#include "analysis/model/run.h"

struct wp_merge_entry {
	uint64_t time;
	uint32_t thread;
	uint32_t span;
};

struct wp_merge_leaf {
	const struct wp_span *next, *closing;
	uint32_t thread;
	uint32_t span; /* the index of `next` */
};

struct wp_merge_node {
	uint64_t time; /* UINT64_MAX if the leaf has no more spans */
	uint64_t leaf;
};

struct wp_merge {
	struct wp_merge_leaf *leaves;
	/* Node 0 has the winner. Node i has the loser between 2i and 2i + 1, and leaf j is node
	 * `count` + j. */
	struct wp_merge_node *nodes;
	size_t count;
};

/* Takes `threads`, or all if that is NULL, each from its span that holds `from`. Their arrays of
 * spans must not move meanwhile. */
void wp_merge_init(struct wp_merge *merge, const struct wp_run *run, const uint32_t *threads,
                   uint32_t n_threads, uint64_t from);
void wp_merge_clear(struct wp_merge *merge);
typedef struct wp_merge WpMerge;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpMerge, wp_merge_clear)

/* The start of the next span, or UINT64_MAX after the last. */
static inline uint64_t wp_merge_time(const struct wp_merge *merge)
{
	return merge->nodes[0].time;
}

/* Takes the next span. There must be one. */
static inline struct wp_merge_entry wp_merge_pop(struct wp_merge *merge)
{
	struct wp_merge_node *nodes = merge->nodes;
	uint64_t winner = nodes[0].leaf, time = UINT64_MAX;
	struct wp_merge_leaf *leaf = &merge->leaves[winner];
	struct wp_merge_entry entry = {nodes[0].time, leaf->thread, leaf->span++};

	if (leaf->next != leaf->closing) {
		time = (++leaf->next)->start;
		__builtin_prefetch((const char *)leaf->next + 64);
	}
	for (size_t at = (merge->count + winner) / 2; at; at /= 2) {
		uint64_t other = nodes[at].time;
		uint64_t swap = (nodes[at].leaf ^ winner) & -(uint64_t)(other < time);
		uint64_t earlier = MIN(other, time);

		nodes[at].time = other ^ time ^ earlier;
		nodes[at].leaf ^= swap;
		time = earlier;
		winner ^= swap;
	}
	nodes[0].time = time;
	nodes[0].leaf = winner;
	__builtin_prefetch(merge->leaves[winner].next + 1);
	return entry;
}

/* The same, and with it the thread's next spans for as long as their state and reason stay. */
static inline struct wp_merge_entry wp_merge_pop_state(struct wp_merge *merge)
{
	struct wp_merge_leaf *leaf = &merge->leaves[merge->nodes[0].leaf];
	struct wp_merge_entry entry = {merge->nodes[0].time, leaf->thread, leaf->span};
	const struct wp_span *first = leaf->next, *last = first;

	while (last + 1 < leaf->closing && last[1].state == first->state &&
	       last[1].reason == first->reason)
		last++;
	leaf->next = last;
	leaf->span += last - first;
	wp_merge_pop(merge);
	return entry;
}
