/* Who ended a sleep, where the recording shows the switches but not the wake-up.
 *
 *     sleeper  --work--|.......asleep.......|--work--
 *     A        --work----|..........asleep...........
 *     B        ----------------work---------?--------   <- the waker
 *
 * A waker is on a CPU when it wakes, and the sleeper gets one soon after. So the candidates are the
 * threads that worked in the last moment of the sleep. In order of strength:
 *
 *   1. a thread that exited then; for the wait for a child, the last child to exit;
 *   2. the only candidate, leaving aside those that had just been woken themselves;
 *   3. the only candidate that went on to sleep, as in a hand-off;
 *   4. in an OpenMP team, the member that had worked for longest, as for a spin at a barrier;
 *   5. with no candidate, the thread that stopped last, if that was not long before or the wait is
 *      of a kind that needs a peer;
 *   6. a thread that seemed to spin, since a short piece of work between two spins has no sample.
 *
 * With several candidates and nothing to tell them apart, the wait is left unresolved. What remains
 * is to tell a wait for a peer from one for a timer while a peer happens to work. Where the source
 * gives the reason for only some waits, each of the others is taken to be like most of its thread's
 * waits of about the same length.
 *
 * The guess is wrong where a timer, a device or another program ends a sleep while a peer works.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"
#include "analysis/model/span_merge.h"
#include "base/keys.h"
#include "base/sort.h"

#define MOMENT_NS 250000       /* from a wake-up to the switch, on a CPU that is free */
#define SLOW_WAKE_NS 2000000   /* the same after an exit, or on a busy machine */
#define TIME_SLICE_NS 10000000 /* the most that is allowed for where the wait's reason is known */
#define MAX_CANDIDATES 64      /* to look at, of those that are working */
#define REMEMBERED_STOPS 16
#define LENGTH_CLASSES 64

struct peer {
	GList link; /* in the queue of working threads; its data is the peer */
	uint64_t since, spun_until;
	uint32_t thread;
	bool working, spinning, preempted;
};

enum stop_kind {
	LOST_CPU,
	WAITED,
	EXITED
};

struct stop {
	uint64_t time;
	uint32_t thread;
	enum stop_kind kind;
};

struct edge {
	uint64_t time;
	uint32_t thread, span;
};
WP_DEFINE_ARRAY(edge_list, struct edge)

struct sweep {
	struct wp_run *run;
	struct peer *peers;     /* by thread */
	uint32_t *last_child;   /* by process: the thread of a child process that exited last */
	uint32_t *last_spinner; /* by process: the thread that last began or ceased to spin */
	GQueue working;
	struct stop stops[REMEMBERED_STOPS];
	uint64_t n_stops;
	struct edge_list *early; /* those that lie before the end of their wait */
	bool only_exits;
};

/* The candidates of one wait. */
struct candidates {
	const struct sweep *sweep;
	const struct wp_span *wait;
	uint32_t sleeper;
	bool same_process;
	struct stop exited, waited, stopped, oldest;
	uint32_t n_waited, n_settled;
	uint64_t oldest_since;
};

static bool needs_no_peer(enum wp_reason reason)
{
	return reason == WP_REASON_TIMER || wp_reason_is_storage(reason) ||
	       reason == WP_REASON_TERMINAL || reason == WP_REASON_STOPPED;
}

static bool is_on_futex(enum wp_reason reason)
{
	return reason >= WP_REASON_LOCK && reason <= WP_REASON_FLAG;
}

static unsigned length_class(const struct wp_span *span)
{
	return g_bit_storage(wp_span_length(span)) % LENGTH_CLASSES;
}

static void spread_timers(struct wp_thread *thread)
{
	int votes[LENGTH_CLASSES] = {0};
	struct wp_span *end = thread->spans + thread->n_spans;

	for (const struct wp_span *span = thread->spans; span < end; span++)
		if (span->state == WP_BLOCKED && span->reason != WP_REASON_OTHER)
			votes[length_class(span)] += span->reason == WP_REASON_TIMER ? 1 : -1;
	for (struct wp_span *span = thread->spans; span < end; span++)
		if (span->state == WP_BLOCKED && span->reason == WP_REASON_OTHER && !span->stack &&
		    votes[length_class(span)] > 0)
			span->reason = WP_REASON_TIMER;
}

static bool may_have_woken(const struct candidates *candidates, uint32_t id)
{
	const struct wp_thread *threads = candidates->sweep->run->threads;

	return id != candidates->sleeper &&
	       (!candidates->same_process ||
	        threads[id].process == threads[candidates->sleeper].process);
}

static void add_candidate(struct candidates *candidates, struct stop candidate)
{
	uint64_t since = candidates->sweep->peers[candidate.thread].since;

	candidates->n_settled += since + MOMENT_NS < wp_span_end(candidates->wait);
	if (!candidates->oldest.thread || since < candidates->oldest_since) {
		candidates->oldest = candidate;
		candidates->oldest_since = since;
	}
	if (candidate.kind == WAITED && !candidates->n_waited++)
		candidates->waited = candidate;
}

static bool is_repeat(const struct sweep *sweep, uint64_t at)
{
	uint32_t thread = sweep->stops[at % REMEMBERED_STOPS].thread;

	while (++at < sweep->n_stops)
		if (sweep->stops[at % REMEMBERED_STOPS].thread == thread)
			return true;
	return sweep->peers[thread].working;
}

static void find_candidates(struct candidates *candidates)
{
	const struct sweep *sweep = candidates->sweep;
	uint64_t end = wp_span_end(candidates->wait);
	const GList *link = sweep->working.head;

	for (unsigned i = 0; link && i < MAX_CANDIDATES; link = link->next, i++) {
		const struct peer *peer = link->data;

		if (may_have_woken(candidates, peer->thread))
			add_candidate(candidates, (struct stop){end, peer->thread, LOST_CPU});
	}
	for (uint64_t at = sweep->n_stops; at-- > 0 && at + REMEMBERED_STOPS >= sweep->n_stops;) {
		struct stop stop = sweep->stops[at % REMEMBERED_STOPS];

		if (stop.time <= candidates->wait->start)
			break;
		if (!may_have_woken(candidates, stop.thread) || is_repeat(sweep, at))
			continue;
		if (!candidates->stopped.thread)
			candidates->stopped = stop;
		if (stop.kind == EXITED && !candidates->exited.thread && stop.time + SLOW_WAKE_NS >= end)
			candidates->exited = stop;
		if (stop.time + MOMENT_NS >= end)
			add_candidate(candidates, stop);
	}
}

static bool share_openmp_team(const struct wp_run *run, uint32_t one, uint32_t other)
{
	uint32_t team = run->threads[one].team;

	return team && run->teams[team].kind == WP_TEAM_OPENMP && run->threads[other].team == team;
}

static struct stop without_candidates(const struct candidates *candidates)
{
	const struct wp_run *run = candidates->sweep->run;
	const struct wp_span *wait = candidates->wait;
	uint32_t spinner = candidates->sweep->last_spinner[run->threads[candidates->sleeper].process];
	const struct peer *peer = &candidates->sweep->peers[spinner];
	uint64_t end = wp_span_end(wait);
	uint64_t patience = wait->reason == WP_REASON_OTHER ? SLOW_WAKE_NS : TIME_SLICE_NS;
	bool needs_peer = is_on_futex(wait->reason) || wait->reason == WP_REASON_PIPE;
	struct stop spun = {peer->spinning ? end : peer->spun_until, spinner, LOST_CPU};

	if (candidates->stopped.thread && (needs_peer || candidates->stopped.time + patience >= end))
		return candidates->stopped;
	if (spinner != candidates->sleeper && spun.time > wait->start &&
	    (needs_peer || spun.time + patience >= end))
		return spun;
	return (struct stop){0};
}

/* Without a thread, the result's time is the wait's end if it is unresolved, and else 0. */
static struct stop choose(const struct sweep *sweep, uint32_t sleeper, const struct wp_span *wait)
{
	const struct wp_run *run = sweep->run;
	struct candidates candidates = {sweep, wait, sleeper,
	                                .same_process = wait->reason != WP_REASON_CHILD};
	uint32_t child = sweep->last_child[run->threads[sleeper].process];
	uint64_t end = wp_span_end(wait), child_end = run->threads[child].end;
	bool may_reap = wait->reason == WP_REASON_CHILD || wait->reason == WP_REASON_SIGNAL;

	if (child_end > wait->start && !is_on_futex(wait->reason) &&
	    (may_reap || child_end + SLOW_WAKE_NS >= end))
		return (struct stop){child_end, child, EXITED};

	/* Most waits are for a thread of the same process, and a futex nearly always is. */
	find_candidates(&candidates);
	if (!candidates.oldest.thread && !(candidates.stopped.thread && is_on_futex(wait->reason))) {
		candidates = (struct candidates){sweep, wait, sleeper, .same_process = false};
		find_candidates(&candidates);
	}
	if (candidates.exited.thread || sweep->only_exits)
		return candidates.exited;
	if (!candidates.oldest.thread)
		return without_candidates(&candidates);
	if (candidates.n_settled <= 1)
		return candidates.oldest;
	if (candidates.n_waited == 1)
		return candidates.waited;
	return share_openmp_team(run, sleeper, candidates.oldest.thread) ? candidates.oldest
	                                                                 : (struct stop){.time = end};
}

static void resolve(struct sweep *sweep, uint32_t id, uint32_t index)
{
	struct wp_run *run = sweep->run;
	struct wp_span *wait = &run->threads[id].spans[index];

	if (wait->state != WP_BLOCKED || wait->waker || !wp_span_on_cpu(wait + 1) ||
	    !wp_span_length(wait) || needs_no_peer(wait->reason))
		return;

	struct stop cause = choose(sweep, id, wait);

	if (cause.time)
		wait->flags |= WP_SPAN_INFERRED;
	if (!cause.thread)
		return;
	wp_span_infer_waker(wait, cause.thread, WP_RULE_UNSEEN_WAKE);
	if (!wait->stack && (wait->reason == WP_REASON_OTHER || wait->reason == WP_REASON_CONDITION)) {
		bool sibling = run->threads[cause.thread].process == run->threads[id].process;

		if (share_openmp_team(run, id, cause.thread))
			wait->reason = WP_REASON_BARRIER;
		else if (cause.kind == EXITED)
			wait->reason = sibling ? WP_REASON_JOIN : WP_REASON_CHILD;
	}
	if (cause.time < wp_span_end(wait))
		edge_list_add(sweep->early, (struct edge){cause.time, id, index});
}

static void track(struct sweep *sweep, struct wp_merge_entry at)
{
	const struct wp_thread *thread = &sweep->run->threads[at.thread];
	const struct wp_span *span = &thread->spans[at.span];
	struct peer *peer = &sweep->peers[at.thread];
	bool working = span->state == WP_RUNNING, exits = at.span == thread->n_spans && thread->exited;

	if (working && !peer->working) {
		peer->since = peer->preempted ? peer->since : at.time;
		peer->link.data = peer;
		peer->thread = at.thread;
		g_queue_push_tail_link(&sweep->working, &peer->link);
	} else if (!working && peer->working) {
		g_queue_unlink(&sweep->working, &peer->link);
	}
	if (exits || (!working && peer->working))
		sweep->stops[sweep->n_stops++ % REMEMBERED_STOPS] =
			(struct stop){at.time, at.thread,
		                  exits                     ? EXITED
		                  : wp_span_preempted(span) ? LOST_CPU
		                                            : WAITED};
	if (exits)
		sweep->last_child[sweep->run->tables->processes[thread->process].parent] = at.thread;
	if (peer->spinning || span->state == WP_SPINNING) {
		sweep->last_spinner[thread->process] = at.thread;
		peer->spun_until = at.time;
	}
	peer->spinning = span->state == WP_SPINNING;
	peer->working = working;
	peer->preempted = wp_span_preempted(span);
}

static int by_place(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return WP_COMPARE(a->thread, b->thread) ?: WP_COMPARE(a->span, b->span);
}

/* Ends each wait at its edge, and has the thread wait for a CPU from there on. */
static void end_early(struct wp_thread *thread, const struct edge *edges, uint32_t count)
{
	struct wp_span *spans = g_new(struct wp_span, thread->n_spans + count + 1), *to = spans;

	for (uint32_t i = 0, done = 0; i <= thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i];

		*to++ = *span;
		if (done < count && edges[done].span == i)
			*to++ = (struct wp_span){.start = edges[done++].time,
			                         .state = WP_RUNNABLE,
			                         .stack = span->stack,
			                         .cpu = span[1].cpu};
	}
	g_free(thread->spans);
	thread->spans = spans;
	thread->n_spans += count;
}

static void sweep_run(struct sweep *sweep)
{
	g_auto(WpMerge) merge;

	wp_merge_init(&merge, sweep->run, NULL, 0, 0);
	while (wp_merge_time(&merge) != UINT64_MAX) {
		struct wp_merge_entry at = wp_merge_pop(&merge);

		if (at.span)
			resolve(sweep, at.thread, at.span - 1);
		track(sweep, at);
	}
}

void wp_infer_unseen_wakes(struct wp_run *run)
{
	bool only_exits = !wp_run_lacks(run, "wakeups");

	if (wp_run_lacks(run, "switches") || (only_exits && !wp_run_lacks(run, "exit-wakes")))
		return;

	g_autofree struct peer *peers = g_new0(struct peer, run->n_threads);
	g_autofree uint32_t *last_child = g_new0(uint32_t, run->tables->n_processes);
	g_autofree uint32_t *last_spinner = g_new0(uint32_t, run->tables->n_processes);
	g_auto(edge_list) early = {0};
	struct sweep sweep = {run,          peers,           last_child,
	                      last_spinner, .early = &early, .only_exits = only_exits};

	for (uint32_t id = 1; id < run->n_threads && !only_exits; id++)
		if (run->threads[id].n_spans)
			spread_timers(&run->threads[id]);
	sweep_run(&sweep);
	WP_SORT(early, by_place);
	for (size_t first = 0, end = 0; first < early.n; first = end) {
		while (end < early.n && early.at[end].thread == early.at[first].thread)
			end++;
		end_early(&run->threads[early.at[first].thread], &early.at[first], end - first);
	}
}
