/* Python's global interpreter lock, which the kernel sees as timed waits on a condition.
 *
 *     A  ======runs Python======-signal-|..until B has it..|..timeout..|..
 *     B  ..timeout..|..timeout..|..........^======runs Python=============
 *
 * CPython builds the GIL from two conditions and their mutexes. A thread waits for its turn on the
 * first. After each timeout it asks the holder to let go, and the holder then signals that
 * condition and waits on the second until the GIL has been taken. All these attempts become one
 * wait for one lock of the process, which the holder ended. The signals become its releases.
 *
 * A thread may get the GIL just after a timeout, before it sleeps again, and then nobody wakes it.
 * Its wait is taken to be ended by the next release. That is wrong only if releases were lost.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"
#include "analysis/model/places.h"
#include "base/search.h"
#include "base/sort.h"

/* Between two attempts a thread only looks at the GIL. One that runs for longer has had it. */
#define RETRY_WORK_NS 200000

/* The collector's name for the frame that takes or drops the GIL, and for its futexes. */
#define MARKER "[GIL]"

/* What was seen of a futex. */
enum use {
	OF_GIL = 1 << 0,
	TIMED = 1 << 1,
	SIGNALLED = 1 << 2,
	TURN = OF_GIL | TIMED | SIGNALLED, /* threads wait here for their turn */
};

struct release {
	uint64_t time;
	uint32_t thread, stack;
};
WP_DEFINE_ARRAY(release_list, struct release)

struct gil {
	uint32_t object; /* or 0 */
	struct release_list releases;
};

struct search {
	struct wp_run *run;
	uint8_t *uses;    /* by the recording's objects: enum use */
	struct gil *gils; /* by process */
};

/* Returns whether any futex is a GIL's. */
static bool find_uses(const struct wp_run *run, uint8_t *uses)
{
	const struct wp_tables *tables = run->tables;
	g_autofree bool *marked = wp_nodes_under(&run->calls, WP_PATTERNS(MARKER));
	bool any = memchr(marked, true, run->calls.n_nodes);

	for (uint32_t id = 1; id < tables->n_objects; id++)
		if (tables->objects[id].name &&
		    g_str_equal(tables->strings[tables->objects[id].name], MARKER)) {
			uses[id] = OF_GIL;
			any = true;
		}
	if (!any)
		return false;

	g_autofree bool *timed = wp_nodes_under(&run->calls, WP_PATTERNS("*pthread_cond_timedwait*"));
	g_autofree bool *signal = wp_nodes_under(&run->calls, WP_PATTERNS("*pthread_cond_signal*"));

	for (const struct wp_thread *thread = run->threads; thread < run->threads + run->n_threads;
	     thread++) {
		WP_EACH_SPAN (span, thread)
			if (span->state == WP_BLOCKED)
				uses[span->object] |= marked[span->stack] * OF_GIL | timed[span->stack] * TIMED |
				                      signal[span->waker_stack] * SIGNALLED;
		for (uint32_t i = 0; i < thread->n_syncs; i++) {
			const struct wp_sync_point *sync = &thread->syncs[i];

			if (sync->kind == WP_SYNC_FUTEX_WAKE)
				uses[sync->object] |=
					marked[sync->stack] * OF_GIL | signal[sync->stack] * SIGNALLED;
		}
	}
	uses[0] = 0;
	return true;
}

/* Keeps the thread's signals as releases of the GIL, and drops its wakes of the inner futexes. */
static void find_releases(struct search *search, struct wp_added_objects *added, uint32_t id)
{
	struct wp_thread *thread = &search->run->threads[id];
	struct gil *gil = &search->gils[thread->process];
	uint32_t kept = 0;

	for (uint32_t i = 0; i < thread->n_syncs; i++) {
		struct wp_sync_point sync = thread->syncs[i];
		enum use use = sync.kind == WP_SYNC_FUTEX_WAKE ? search->uses[sync.object] : 0;

		if (use == TURN) {
			sync.object = gil->object =
				gil->object ?: wp_add_object(added, sync.object, WP_GIL_NAME);
			release_list_add(&gil->releases, (struct release){sync.time, id, sync.stack});
		}
		if (use == TURN || !(use & OF_GIL))
			thread->syncs[kept++] = sync;
	}
	thread->n_syncs = kept;
}

/* The thread went on without a wake-up, so the holder let go at about that time. */
static void find_holder(struct search *search, const struct gil *gil, uint32_t thread,
                        struct wp_span *span)
{
	const struct release_list *releases = &gil->releases;
	uint64_t end = wp_span_end(span);
	size_t next = WP_COUNT_BEFORE(i, releases->n, releases->at[i].time < end);

	/* A release just before the timeout finds the thread already on its way out. */
	if (next == releases->n || releases->at[next].thread == thread)
		next--;
	if (next >= releases->n || releases->at[next].thread == thread)
		return;

	const struct release *release = &releases->at[next];
	const struct wp_thread *holder = &search->run->threads[release->thread];

	if (holder->start >= end || holder->end < end)
		return;
	wp_span_infer_waker(span, release->thread, WP_RULE_UNSEEN_WAKE);
	span->waker_stack = release->stack;
}

/* `last`: whether the thread got the GIL after this attempt. */
static void join_wait(struct search *search, uint32_t thread, struct wp_span *span, bool last)
{
	const struct gil *gil = &search->gils[search->run->threads[thread].process];

	span->reason = WP_REASON_LOCK;
	span->object = gil->object;
	span->flags &= ~WP_SPAN_RETRIED;
	if (!last) {
		span->flags |= WP_SPAN_RETRIED;
		span->waker = span->waker_stack = 0;
		span->rule = WP_RULE_TIMED_WAIT;
	} else if (!span->waker) {
		find_holder(search, gil, thread, span);
	}
}

/* A moment's wait for an inner mutex, which a thread that is itself waiting may end. */
static void set_aside(struct wp_span *span)
{
	span->reason = WP_REASON_OTHER;
	span->object = span->waker = span->waker_stack = 0;
	span->flags &= ~(WP_SPAN_RETRIED | WP_SPAN_INFERRED);
	span->rule = WP_RULE_OBSERVED;
}

/* Walks backwards, so that each attempt knows whether another follows. */
static void find_waits(struct search *search, uint32_t id)
{
	struct wp_thread *thread = &search->run->threads[id];
	uint32_t syncs = thread->n_syncs;
	bool waiting = false; /* a later attempt of the same wait has been seen */
	uint64_t work = 0;

	for (uint32_t i = thread->n_spans; i-- > 0;) {
		struct wp_span *span = &thread->spans[i];
		enum use use = span->state == WP_BLOCKED ? search->uses[span->object] : 0;

		for (; syncs && thread->syncs[syncs - 1].time > span->start; syncs--)
			waiting = false;
		work += span->state == WP_RUNNING ? wp_span_length(span) : 0;
		waiting &= work <= RETRY_WORK_NS && span->state != WP_UNKNOWN;
		if (span->state != WP_BLOCKED)
			continue;
		if (use == TURN || (waiting && (use & OF_GIL)))
			join_wait(search, id, span, !waiting);
		else if (use & OF_GIL)
			set_aside(span);
		waiting = use == TURN || (waiting && (use & OF_GIL));
		work = 0;
	}
}

void wp_infer_gil(struct wp_run *run, struct wp_added_objects *added)
{
	g_autofree uint8_t *uses = g_new0(uint8_t, MAX(run->tables->n_objects, 1));

	if (!find_uses(run, uses))
		return;

	g_autofree struct gil *gils = g_new0(struct gil, run->tables->n_processes);
	struct search search = {run, uses, gils};

	for (uint32_t id = 1; id < run->n_threads; id++)
		find_releases(&search, added, id);
	for (uint32_t id = 0; id < run->tables->n_processes; id++)
		WP_SORT_BY(gils[id].releases, time);
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (gils[run->threads[id].process].object)
			find_waits(&search, id);
	for (uint32_t id = 0; id < run->tables->n_processes; id++)
		release_list_clear(&gils[id].releases);
}
