/* Walks back from the end. The walk stays on a thread until it meets the end of a wait that another
 * thread ended, or the thread's own creation, and then crosses over at the same instant. A wait
 * with no edge stays on the path. In a statistical stretch, it follows the team's straggler. It
 * follows a periodic thread only through the wait that it caused, and then returns to the waiter.
 */
#include "analysis/path/path.h"

#include "base/search.h"

/* Edges at one instant can form a loop. After this many crossings the walk stays put. */
#define MAX_CROSSINGS 64

struct walk {
	const struct wp_run *run;
	struct wp_path *path;
	size_t capacity;
	uint32_t *cursors; /* by thread: one more than the span last visited, or 0 */
	uint64_t time, floor;
	uint32_t thread;
	bool by_guess;     /* the walk came to this thread over an inferred edge */
	enum wp_rule rule; /* by which it did */
	/* While it follows an interruption: the waiter, and the start of its wait. Else 0. */
	uint32_t interrupted;
	uint64_t interrupted_at;
};

struct crossing {
	uint32_t thread;
	enum wp_link link; /* WP_LINK_NONE: stay */
	enum wp_rule rule;
};

static const struct wp_span nobody = {.state = WP_UNKNOWN};

static bool alive_before(const struct wp_thread *thread, uint64_t time)
{
	return thread->n_spans && thread->start < time && time <= thread->end;
}

/* The span that holds the moment before the walk's time. The walk only moves back, so it starts
 * from where it last was on this thread. */
static const struct wp_span *span_before(struct walk *walk, uint32_t id)
{
	const struct wp_thread *thread = &walk->run->threads[id];
	uint32_t at =
		walk->cursors[id] ? walk->cursors[id] - 1 : wp_thread_span_at(thread, walk->time - 1);

	while (thread->spans[at].start >= walk->time)
		at--;
	walk->cursors[id] = at + 1;
	return &thread->spans[at];
}

static const struct wp_change *straggler_before(const struct walk *walk)
{
	const struct wp_team *team = &walk->run->teams[walk->run->threads[walk->thread].team];

	return &team->stragglers[wp_change_at(team->stragglers, team->n_stragglers, walk->time - 1)];
}

static struct crossing find_crossing(struct walk *walk, const struct wp_span *span)
{
	const struct wp_thread *threads = walk->run->threads, *thread = &threads[walk->thread];

	if (thread->killer && thread->killed_at == walk->time) {
		enum wp_rule rule = wp_killer_rule(walk->run, thread);

		return (struct crossing){thread->killer, rule ? WP_LINK_INFERRED : WP_LINK_OBSERVED, rule};
	}
	if (span->waker && wp_span_end(span) == walk->time)
		return (struct crossing){
			span->waker, span->flags & WP_SPAN_INFERRED ? WP_LINK_INFERRED : WP_LINK_OBSERVED,
			span->rule};
	if (span->flags & WP_SPAN_STATISTICAL) {
		uint32_t straggler = straggler_before(walk)->id;

		if (straggler == walk->thread || !alive_before(&threads[straggler], walk->time))
			return (struct crossing){0};
		const struct wp_span *late = span_before(walk, straggler);
		if ((late->flags & WP_SPAN_STATISTICAL) || wp_span_preempted(late))
			return (struct crossing){straggler, WP_LINK_STATISTICAL, WP_RULE_SHORT_PHASES};
	}
	return (struct crossing){0};
}

static void cross(struct walk *walk, struct crossing crossing)
{
	struct wp_path *path = walk->path;

	/* Of several crossings at one instant, a guess is the one to own up to. */
	if (path->n_legs > 1 && path->legs[path->n_legs - 1].link < crossing.link)
		path->legs[path->n_legs - 1].link = crossing.link;
	walk->by_guess = path->n_legs > 1 && path->legs[path->n_legs - 1].link == WP_LINK_INFERRED;
	walk->thread = crossing.thread;
	walk->rule = crossing.rule ?: walk->by_guess ? walk->rule : WP_RULE_OBSERVED;
}

static void add_leg(struct walk *walk, struct wp_leg leg)
{
	struct wp_path *path = walk->path;

	if (path->n_legs == walk->capacity) {
		walk->capacity = 2 * walk->capacity + 16;
		path->legs = g_renew(struct wp_leg, path->legs, walk->capacity);
	}
	path->legs[path->n_legs++] = leg;
}

/* Puts the part of `span` from `start` to the walk's time on the path. */
static void take(struct walk *walk, const struct wp_span *span, uint64_t start)
{
	start = MAX(start, MAX(walk->floor, walk->interrupted_at));
	struct wp_path *path = walk->path;
	struct wp_leg *last = &path->legs[path->n_legs - 1];
	uint64_t length = walk->time - start;
	struct wp_leg leg = {.start = start, .thread = walk->thread};

	if (walk->thread)
		leg.span = span - walk->run->threads[walk->thread].spans;
	if (path->n_legs > 1 && last->thread == walk->thread)
		*last = leg;
	else
		add_leg(walk, leg);
	path->state_ns[span->state] += length;
	if (span->state == WP_BLOCKED)
		path->blocked_ns[span->reason] += length;
	if (span->flags & WP_SPAN_STATISTICAL)
		path->statistical_ns += length;
	else if ((span->flags & WP_SPAN_INFERRED) && !span->waker)
		path->unresolved_ns += length;
	else if (walk->by_guess)
		path->inferred_ns += length;
	path->rule_ns[span->flags & WP_SPAN_STATISTICAL ? WP_RULE_SHORT_PHASES
	              : walk->interrupted               ? WP_RULE_INTERRUPTION
	                                                : walk->rule] += length;
	walk->time = start;
}

/* With no edge to follow: the thread that was working latest before `time`. */
static uint32_t latest_worker(const struct wp_run *run, uint64_t time)
{
	uint64_t best_time = 0;
	uint32_t best = 0;

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];

		if (!alive_before(thread, time) || thread->periodic)
			continue;
		const struct wp_span *span = &thread->spans[wp_thread_span_at(thread, time - 1)];
		while (span > thread->spans && span->state != WP_RUNNING)
			span--;
		uint64_t worked = span->state == WP_RUNNING ? MIN(wp_span_end(span), time) : 0;
		if (!best || worked > best_time) {
			best = id;
			best_time = worked;
		}
	}
	return best;
}

/* The thread's past is not known. The time since the last gap began belongs to nobody. */
static void lose_the_trail(struct walk *walk)
{
	const struct wp_run *run = walk->run;
	uint32_t gap = run->n_gaps;

	while (gap > 0 && run->gaps[gap - 1].start >= walk->time)
		gap--;
	walk->thread = 0;
	walk->by_guess = false;
	walk->rule = WP_RULE_OBSERVED;
	take(walk, &nobody, gap ? run->gaps[gap - 1].start : 0);
	walk->thread = latest_worker(run, walk->time);
	walk->by_guess = true;
}

static void step(struct walk *walk)
{
	const struct wp_thread *threads = walk->run->threads;

	if (walk->interrupted && walk->time <= walk->interrupted_at) {
		cross(walk, (struct crossing){walk->interrupted, WP_LINK_OBSERVED, WP_RULE_OBSERVED});
		walk->interrupted = walk->interrupted_at = 0;
	}
	for (int crossings = 0;; crossings++) {
		const struct wp_thread *thread = &threads[walk->thread];

		if (!alive_before(thread, walk->time)) {
			if (!thread->creator || walk->time != thread->start) {
				lose_the_trail(walk);
				return;
			}
			cross(walk, (struct crossing){thread->creator, WP_LINK_FORK, WP_RULE_OBSERVED});
			continue;
		}
		const struct wp_span *span = span_before(walk, walk->thread);
		struct crossing crossing = find_crossing(walk, span);
		if (crossing.link && crossings < MAX_CROSSINGS) {
			if (crossing.rule == WP_RULE_INTERRUPTION && !walk->interrupted) {
				walk->interrupted = walk->thread;
				walk->interrupted_at = span->start;
			}
			cross(walk, crossing);
			continue;
		}
		/* This rule took an edge away, and so keeps the walk on the thread. */
		if (span->rule == WP_RULE_KILLED_HELPER)
			walk->rule = WP_RULE_KILLED_HELPER;
		uint64_t start = span->start;
		if (thread->killer && thread->killed_at > start && thread->killed_at < walk->time)
			start = thread->killed_at;
		take(walk, span, start);
		return;
	}
}

/* The legs are found last first, after the closing one. */
static struct wp_path *walk_back(const struct wp_run *run, uint32_t thread, uint64_t floor,
                                 uint64_t time, uint64_t end)
{
	g_autofree uint32_t *cursors = g_new0(uint32_t, run->n_threads);
	struct wp_path *path = g_new0(struct wp_path, 1);
	struct walk walk = {.run = run, .path = path, .cursors = cursors, .time = end};

	path->end = end;
	add_leg(&walk, (struct wp_leg){.start = end});
	if (time < end)
		take(&walk, &nobody, time);
	walk.thread = thread;
	walk.floor = floor;
	while (walk.time > floor)
		step(&walk);
	if (floor) {
		walk = (struct walk){.run = run, .path = path, .capacity = walk.capacity, .time = floor};
		take(&walk, &nobody, 0);
	}
	for (size_t low = 0, high = path->n_legs - 1; low < high; low++, high--) {
		struct wp_leg leg = path->legs[low];

		path->legs[low] = path->legs[high];
		path->legs[high] = leg;
	}
	path->n_legs--;
	return path;
}

struct wp_path *wp_path_new(const struct wp_run *run)
{
	uint32_t last = run->last_thread ? run->last_thread : latest_worker(run, run->wall);

	if (!last)
		for (uint32_t id = 1; id < run->n_threads; id++)
			if (run->threads[id].end > run->threads[last].end)
				last = id;
	return walk_back(run, last, 0, run->threads[last].end, run->wall);
}

struct wp_path *wp_path_new_to(const struct wp_run *run, uint32_t thread, uint64_t time)
{
	return wp_path_new_between(run, thread, 0, time);
}

struct wp_path *wp_path_new_between(const struct wp_run *run, uint32_t thread, uint64_t from,
                                    uint64_t time)
{
	time = CLAMP(time, run->threads[thread].start, run->threads[thread].end);
	return walk_back(run, thread, MIN(from, time), time, time);
}

void wp_path_free(struct wp_path *path)
{
	if (!path)
		return;
	g_free(path->legs);
	g_free(path->weights);
	g_free(path->stack_costs);
	g_free(path->thread_costs);
	g_free(path->serial_stacks);
	g_free(path);
}

size_t wp_path_leg_at(const struct wp_path *path, uint64_t time)
{
	return WP_LAST_BEFORE(i, path->n_legs, path->legs[i].start <= time);
}

bool wp_path_next(const struct wp_run *run, const struct wp_path *path, struct wp_piece *piece)
{
	if (piece->end >= path->end)
		return false;
	piece->start = piece->end;
	bool new_leg = !piece->span || piece->start == path->legs[piece->leg + 1].start;
	piece->leg += piece->span && new_leg;

	const struct wp_leg *leg = &path->legs[piece->leg];
	piece->thread = leg->thread;
	piece->end = leg[1].start;
	if (!leg->thread) {
		piece->span = &nobody;
		return true;
	}
	if (new_leg)
		piece->span = &run->threads[leg->thread].spans[leg->span];
	while (wp_span_end(piece->span) <= piece->start)
		piece->span++;
	piece->end = MIN(piece->end, wp_span_end(piece->span));
	return true;
}
