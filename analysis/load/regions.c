/* Each event says how many regions are open around it, so one whose parent is missing is left out
 * rather than put in the wrong place.
 *
 * The timelines are already cut at a thread's own begins and ends. An OpenMP worker is also in the
 * regions that its master opened outside the parallel region. Its spans are not cut for those: a
 * sample takes the master's regions at its instant, and any other span those that last throughout.
 */
#include "analysis/load/regions.h"

#include "analysis/load/passes.h"
#include "base/keys.h"

/* Every stack may come in every region stack. Past this many nodes, new ones are shown as cut. */
#define MAX_NODES (1U << 22)

struct region_thread {
	struct wp_change *region_stacks;
	uint32_t *open; /* visits, outermost first */
	uint32_t n_region_stacks, n_open;
};

struct wp_region_threads {
	GArray *by_thread;    /* struct region_thread */
	GHashTable *children; /* parent, name and in_parallel -> region stack */
	GHashTable *joined;   /* the master's region stack and the worker's -> region stack */
	GHashTable *framed;   /* region stack and plain stack -> node */
	GArray *plain;        /* by node: the same stack without regions, plus one; or 0 */
};

static struct wp_region_stack *region_stack_at(const struct wp_regions *regions, uint32_t id)
{
	return &g_array_index(regions->region_stacks, struct wp_region_stack, id);
}

static struct wp_regions *new_regions(void)
{
	struct wp_regions *regions = g_new(struct wp_regions, 1);

	regions->region_stacks =
		g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct wp_region_stack)), 1);
	regions->visits = g_array_new(FALSE, FALSE, sizeof(struct wp_visit));
	regions->threads = g_new(struct wp_region_threads, 1);
	*regions->threads = (struct wp_region_threads){
		.by_thread = g_array_new(FALSE, TRUE, sizeof(struct region_thread)),
		.children = wp_pair_table_new(),
		.joined = wp_pair_table_new(),
		.framed = wp_pair_table_new(),
		.plain = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
	};
	return regions;
}

void wp_regions_free(struct wp_regions *regions)
{
	if (!regions)
		return;
	struct wp_region_threads *threads = regions->threads;
	for (guint id = 0; id < threads->by_thread->len; id++) {
		g_free(g_array_index(threads->by_thread, struct region_thread, id).region_stacks);
		g_free(g_array_index(threads->by_thread, struct region_thread, id).open);
	}
	g_array_unref(threads->by_thread);
	g_hash_table_unref(threads->children);
	g_hash_table_unref(threads->joined);
	g_hash_table_unref(threads->framed);
	g_array_unref(threads->plain);
	g_free(threads);
	g_array_unref(regions->region_stacks);
	g_array_unref(regions->visits);
	g_free(regions);
}

static struct region_thread *thread_at(const struct wp_run *run, uint32_t id)
{
	GArray *by_thread = run->regions->threads->by_thread;

	if (by_thread->len < run->n_threads)
		g_array_set_size(by_thread, run->n_threads);
	return &g_array_index(by_thread, struct region_thread, id);
}

static uint32_t child_of(struct wp_regions *regions, uint32_t parent, uint32_t name,
                         bool in_parallel)
{
	void *key = wp_pair(parent << 1 | in_parallel, name);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(regions->threads->children, key));

	if (id)
		return id;
	struct wp_region_stack region_stack = {
		parent, name, region_stack_at(regions, parent)->depth + 1, in_parallel};
	id = g_array_append_val(regions->region_stacks, region_stack)->len - 1;
	g_hash_table_insert(regions->threads->children, key, GUINT_TO_POINTER(id));
	return id;
}

uint32_t wp_regions_present(const struct wp_run *run, uint32_t thread)
{
	const struct region_thread *own = run->regions ? thread_at(run, thread) : NULL;

	return own && own->n_region_stacks ? own->region_stacks[own->n_region_stacks - 1].id : 0;
}

static void enter(struct region_thread *own, uint64_t now, uint32_t region_stack)
{
	WP_GROW(own->region_stacks, own->n_region_stacks);
	own->region_stacks[own->n_region_stacks++] = (struct wp_change){now, region_stack};
}

static void leave(struct wp_run *run, struct region_thread *own, uint64_t now, bool whole)
{
	struct wp_visit *visit =
		&g_array_index(run->regions->visits, struct wp_visit, own->open[--own->n_open]);

	visit->end = MAX(now, visit->start);
	visit->whole &= whole;
	enter(own, now, region_stack_at(run->regions, visit->node)->parent);
}

void wp_regions_take(struct wp_run *run, const struct wp_event *event, uint64_t now, bool recording)
{
	run->regions = run->regions ?: new_regions();
	struct region_thread *own = thread_at(run, event->thread);
	bool begins = event->type == WP_EV_REGION_BEGIN;

	if (event->value >= WP_MAX_REGION_DEPTH || event->value + !begins > own->n_open)
		return;
	while (own->n_open > event->value + !begins)
		leave(run, own, now, false);
	if (!begins) {
		leave(run, own, now, recording);
		return;
	}
	uint32_t region_stack = child_of(run->regions, wp_regions_present(run, event->thread),
	                                 event->ref, event->detail == WP_REGION_IN_PARALLEL);
	struct wp_visit visit = {now, now, event->thread, region_stack, recording};

	own->open = own->open ?: g_new(uint32_t, WP_MAX_REGION_DEPTH);
	own->open[own->n_open++] = g_array_append_val(run->regions->visits, visit)->len - 1;
	enter(own, now, region_stack);
}

void wp_regions_abandon(struct wp_run *run, uint32_t thread, uint64_t now)
{
	if (!run->regions)
		return;
	for (uint32_t id = thread; id < (thread ? thread + 1 : run->n_threads); id++)
		for (struct region_thread *own = thread_at(run, id); own->n_open;)
			leave(run, own, now, false);
}

static uint32_t own_regions(const struct wp_run *run, uint32_t thread, uint64_t time)
{
	const struct region_thread *own = thread_at(run, thread);

	if (!own->n_region_stacks || time < own->region_stacks[0].time)
		return 0;
	return own->region_stacks[wp_change_at(own->region_stacks, own->n_region_stacks, time)].id;
}

/* What a master passes on to its workers from `from` to `to`. */
static uint32_t shared_regions(const struct wp_run *run, uint32_t master, uint64_t from,
                               uint64_t to)
{
	uint32_t first = own_regions(run, master, from);
	uint32_t last = to == from ? first : own_regions(run, master, to);

	while (first != last || region_stack_at(run->regions, first)->in_parallel) {
		uint32_t *inner = first >= last ? &first : &last;

		*inner = region_stack_at(run->regions, *inner)->parent;
	}
	return first;
}

static uint32_t join(struct wp_regions *regions, uint32_t outer, uint32_t inner)
{
	if (!outer || !inner)
		return outer | inner;
	uint32_t id =
		GPOINTER_TO_UINT(g_hash_table_lookup(regions->threads->joined, wp_pair(outer, inner)));

	if (!id) {
		struct wp_region_stack region_stack = *region_stack_at(regions, inner);

		id = child_of(regions, join(regions, outer, region_stack.parent), region_stack.name, true);
		g_hash_table_insert(regions->threads->joined, wp_pair(outer, inner), GUINT_TO_POINTER(id));
	}
	return id;
}

/* The regions of `thread`, whose own are `own`, from `from` to `to`. */
static uint32_t with_masters(struct wp_run *run, uint32_t thread, uint32_t own, uint64_t from,
                             uint64_t to)
{
	uint32_t id = run->threads[thread].team;
	const struct wp_team *team = id ? &run->teams[id] : NULL;

	if (!team || team->kind != WP_TEAM_OPENMP || team->members[0] == thread)
		return own;
	return join(run->regions, shared_regions(run, team->members[0], from, to), own);
}

/* In `framed`, this stack stands for a region stack's own frame. */
#define NO_STACK UINT32_MAX

static uint32_t frame_of(struct wp_run *run, struct wp_call_builder *calls, uint32_t id)
{
	GHashTable *framed = run->regions->threads->framed;
	uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(framed, wp_pair(id, NO_STACK)));

	if (id && !node) {
		struct wp_region_stack region_stack = *region_stack_at(run->regions, id);

		node = wp_call_builder_region(calls, frame_of(run, calls, region_stack.parent),
		                              run->tables->strings[region_stack.name]);
		g_hash_table_insert(framed, wp_pair(id, NO_STACK), GUINT_TO_POINTER(node));
	}
	return node;
}

/* Every copy keeps the original's OpenMP region, by which a team's stacks are known to belong
 * together even where its members are in different region stacks. */
static uint32_t hang(struct wp_run *run, struct wp_call_builder *calls, uint32_t region_stack,
                     uint32_t stack)
{
	uint32_t frame = frame_of(run, calls, region_stack);

	if (!stack || run->calls.n_nodes > MAX_NODES)
		return wp_call_builder_marker(calls, frame, stack ? "[cut]" : "[no stack]");
	uint32_t node = wp_call_builder_graft(calls, frame, 1, stack);
	struct wp_node *nodes = run->calls.nodes;

	while (nodes[stack].depth + nodes[frame].depth > nodes[node].depth && stack)
		stack = nodes[stack].parent;
	for (uint32_t copy = node; stack; copy = nodes[copy].parent, stack = nodes[stack].parent)
		nodes[copy].region = nodes[stack].region;
	return node;
}

static uint32_t framed(struct wp_run *run, struct wp_call_builder *calls, uint32_t region_stack,
                       uint32_t stack)
{
	struct wp_region_threads *memo = run->regions->threads;

	if (stack < memo->plain->len && g_array_index(memo->plain, uint32_t, stack))
		stack = g_array_index(memo->plain, uint32_t, stack) - 1;
	if (!region_stack)
		return stack;
	uint32_t node =
		GPOINTER_TO_UINT(g_hash_table_lookup(memo->framed, wp_pair(region_stack, stack)));
	if (!node) {
		node = hang(run, calls, region_stack, stack);
		g_hash_table_insert(memo->framed, wp_pair(region_stack, stack), GUINT_TO_POINTER(node));
		g_array_set_size(memo->plain, run->calls.n_nodes);
		g_array_index(memo->plain, uint32_t, node) = stack + 1;
	}
	return node;
}

static uint32_t frame_at(struct wp_run *run, struct wp_call_builder *calls, uint32_t thread,
                         uint64_t time, uint32_t stack)
{
	if (!stack)
		return stack;
	return framed(run, calls, with_masters(run, thread, own_regions(run, thread, time), time, time),
	              stack);
}

static void frame_span(struct wp_run *run, struct wp_call_builder *calls, uint32_t thread,
                       struct wp_span *span)
{
	uint64_t from = span->start, to = MAX(wp_span_end(span), from + 1) - 1;

	if (span->state == WP_BLOCKED && span->waker)
		span->waker_stack = frame_at(run, calls, span->waker, wp_span_end(span), span->waker_stack);
	if (wp_span_on_cpu(span))
		from = to =
			span->flags & WP_SPAN_SAMPLED ? MIN(from + span->sample_offset, to) : (from + to) / 2;
	span->stack =
		framed(run, calls, with_masters(run, thread, own_regions(run, thread, from), from, to),
	           span->stack);
}

void wp_regions_frame(struct wp_run *run, struct wp_call_builder *calls)
{
	for (uint32_t id = 1; run->regions && id < run->n_threads; id++) {
		struct wp_thread *thread = &run->threads[id];

		for (uint32_t i = 0; i < thread->n_spans; i++)
			if (thread->spans[i].state != WP_UNKNOWN &&
			    !(thread->spans[i].flags & WP_SPAN_STATISTICAL))
				frame_span(run, calls, id, &thread->spans[i]);
		for (uint32_t i = 0; i < thread->n_counts; i++)
			thread->counts[i].stack =
				frame_at(run, calls, id, thread->counts[i].time, thread->counts[i].stack);
		for (uint32_t i = 0; i < thread->n_syncs; i++)
			thread->syncs[i].stack =
				frame_at(run, calls, id, thread->syncs[i].time, thread->syncs[i].stack);
	}
}

void wp_regions_finish(struct wp_run *run, struct wp_call_builder *calls)
{
	if (!run->regions)
		return;
	wp_regions_abandon(run, 0, run->wall);
	for (guint i = 0; i < run->regions->visits->len; i++) {
		struct wp_visit *visit = &g_array_index(run->regions->visits, struct wp_visit, i);
		uint64_t last = run->threads[visit->thread].end;

		visit->whole &= visit->end <= last;
		visit->start = MIN(visit->start, last);
		visit->end = MIN(visit->end, last);
		visit->node = frame_of(
			run, calls, with_masters(run, visit->thread, visit->node, visit->start, visit->start));
	}
}
