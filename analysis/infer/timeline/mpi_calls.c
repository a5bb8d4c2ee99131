/* Exact edges from the PMPI library's notes.
 *
 * Sorting the notes by key brings the ends of each message together, and the ranks of each
 * collective. A call that completes a receive needed the send to be posted; one that completes a
 * send may have needed the receiver to enter its own call; a collective needed the others to
 * arrive. The last such moment inside the call is its edge. Until then the call waits, and the rest
 * of it is MPI's own cost. */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"
#include "base/keys.h"
#include "base/search.h"
#include "base/sort.h"

/* By which the clocks of two hosts may still differ after they were aligned. */
#define CLOCK_ERROR_NS 50000

struct call {
	uint64_t enter, leave;
	uint64_t edge_time;
	uint32_t thread, waker;
	bool collective;
	bool unmatched; /* it received a message whose send is not in the recording */
};

struct end {
	uint64_t key, time;
	uint32_t thread, process;
	uint32_t call; /* an index plus one, or 0 outside any */
	uint32_t turn; /* of a collective: how many the process was in before it, with this key */
	enum wp_mpi kind;
};

struct matcher {
	struct wp_run *run;
	GArray *calls; /* by thread, and then by time */
	GArray *messages, *collectives;
};

static void read_notes(struct matcher *matcher, uint32_t id)
{
	const struct wp_thread *thread = &matcher->run->threads[id];
	uint32_t open = 0;

	for (uint32_t i = 0; i < thread->n_mpi_notes; i++) {
		const struct wp_mpi_note *note = &thread->mpi_notes[i];
		struct end end = {note->key, note->time, id, thread->process, open, 0, note->kind};

		if (note->kind <= WP_MPI_LEAVE && open)
			g_array_index(matcher->calls, struct call, open - 1).leave = note->time;
		if (note->kind == WP_MPI_ENTER) {
			struct call call = {.enter = note->time, .leave = thread->end, .thread = id};

			open = g_array_append_val(matcher->calls, call)->len;
		} else if (note->kind == WP_MPI_LEAVE) {
			open = 0;
		} else if (note->kind <= WP_MPI_AWAIT) {
			g_array_append_val(
				note->kind >= WP_MPI_ARRIVE ? matcher->collectives : matcher->messages, end);
		}
	}
}

static struct call *call_of(const struct matcher *matcher, const struct end *end)
{
	return end->call ? &g_array_index(matcher->calls, struct call, end->call - 1) : NULL;
}

static uint64_t latest_cause(const struct matcher *matcher, const struct end *waiter,
                             const struct end *cause)
{
	const struct wp_process *processes = matcher->run->tables->processes;
	bool apart = processes[waiter->process].host != processes[cause->process].host;

	return call_of(matcher, waiter)->leave + (apart ? CLOCK_ERROR_NS : 0);
}

static void depend(const struct matcher *matcher, const struct end *waiter, const struct end *cause,
                   uint64_t time)
{
	struct call *call = call_of(matcher, waiter);

	if (!call || cause->thread == waiter->thread || time > latest_cause(matcher, waiter, cause))
		return;
	time = MIN(time, call->leave);
	if (time > MAX(call->enter, call->edge_time) &&
	    time > matcher->run->threads[cause->thread].start) {
		call->edge_time = time;
		call->waker = cause->thread;
	}
}

/* g_array_sort() is stable, so equal times keep the order of their notes. */
static int by_kind(const void *left, const void *right)
{
	const struct end *a = left, *b = right;

	return WP_COMPARE(a->key, b->key) ?: WP_COMPARE(a->kind, b->kind) ?: WP_COMPARE(a->time, b->time);
}

static int by_process(const void *left, const void *right)
{
	const struct end *a = left, *b = right;

	return WP_COMPARE(a->key, b->key) ?: WP_COMPARE(a->process, b->process) ?: WP_COMPARE(a->time, b->time);
}

static int by_turn(const void *left, const void *right)
{
	const struct end *a = left, *b = right;

	return WP_COMPARE(a->key, b->key) ?: WP_COMPARE(a->turn, b->turn) ?: WP_COMPARE(a->kind, b->kind) ?: WP_COMPARE(a->time, b->time);
}

/* How many of the ends from `first` on have this key, turn and kind. */
static guint count_like(const GArray *ends, guint first, struct end like, enum wp_mpi kind)
{
	const struct end *all = (const struct end *)ends->data;
	guint at = first;

	while (at < ends->len && all[at].key == like.key && all[at].turn == like.turn &&
	       all[at].kind == kind)
		at++;
	return at - first;
}

static void match_messages(const struct matcher *matcher)
{
	GArray *ends = matcher->messages;

	g_array_sort(ends, by_kind);
	for (guint at = 0; at < ends->len;) {
		const struct end *sends = &g_array_index(ends, struct end, at);
		guint n_sends = count_like(ends, at, *sends, WP_MPI_SEND);
		guint n_sent = count_like(ends, at + n_sends, *sends, WP_MPI_SENT);
		guint n_received = count_like(ends, at + n_sends + n_sent, *sends, WP_MPI_RECEIVED);
		const struct end *sent = sends + n_sends, *received = sent + n_sent;

		/* Probes of a message come before its receive, and share its key. */
		for (; n_sends == 1 && n_received > 1; n_received--, received++, at++)
			depend(matcher, received, sends, sends->time);
		for (guint i = 0; i < MIN(n_sends, n_received); i++) {
			depend(matcher, &received[i], &sends[i], sends[i].time);
			if (i < n_sent && received[i].call)
				depend(matcher, &sent[i], &received[i], call_of(matcher, &received[i])->enter);
		}
		for (guint i = n_sends; i < n_received; i++)
			if (received[i].call)
				call_of(matcher, &received[i])->unmatched = true;
		at += n_sends + n_sent + n_received;
	}
}

/* `givers` are in the order of their arrival. A rank may leave before some of them come. */
static void await_givers(const struct matcher *matcher, const struct end *waiter,
                         const struct end *givers, guint count)
{
	if (!waiter->call)
		return;
	call_of(matcher, waiter)->collective = true;
	size_t came =
		WP_COUNT_BEFORE(i, count, givers[i].time <= latest_cause(matcher, waiter, &givers[i]));
	if (came)
		depend(matcher, waiter, &givers[came - 1], givers[came - 1].time);
}

static void match_collectives(const struct matcher *matcher)
{
	GArray *ends = matcher->collectives;

	g_array_sort(ends, by_process);
	struct end *all = (struct end *)ends->data;
	/* A non-blocking collective arrives outside any call that waits, and is awaited later. */
	for (guint i = 1; i < ends->len; i++)
		if (all[i].key == all[i - 1].key && all[i].process == all[i - 1].process)
			all[i].turn = all[i - 1].turn + (all[i - 1].call != 0);
	g_array_sort(ends, by_turn);
	for (guint at = 0; at < ends->len;) {
		guint givers = count_like(ends, at, all[at], WP_MPI_ARRIVE);
		guint count = givers + count_like(ends, at + givers, all[at], WP_MPI_AWAIT);

		for (guint i = 0; i < count; i++)
			await_givers(matcher, &all[at + i], &all[at], givers);
		at += count;
	}
}

/* Steps `*at` through the spans up to the call's edge. */
static void mark_wait(struct wp_run *run, const struct call *call, uint32_t *at,
                      struct wp_splits *splits)
{
	const struct wp_thread *thread = &run->threads[call->thread];

	for (; *at < thread->n_spans && thread->spans[*at].start < call->edge_time; ++*at) {
		struct wp_span *span = &thread->spans[*at];

		if (span->start < call->enter || span->state == WP_UNKNOWN || span->waker)
			continue;
		if (span->state != WP_BLOCKED)
			span->reason = call->collective ? WP_REASON_BARRIER : WP_REASON_MESSAGE;
		if (span->state == WP_RUNNING)
			span->state = WP_SPINNING;
		if (wp_span_end(span) < call->edge_time)
			continue;
		span->waker = call->waker;
		span->flags &= ~WP_SPAN_INFERRED;
		if (wp_span_end(span) > call->edge_time)
			wp_splits_add(splits, (struct wp_change){call->edge_time, *at});
	}
}

/* What spins in MPI outside every known call polls, or is in a call that has no wrapper. What spins
 * in an unmatched call after its last known edge waits for a rank that was not recorded. */
static void mark_unresolved(struct wp_run *run, const struct wp_stack_class *classes,
                            const struct call *call, const struct call *end)
{
	const struct wp_thread *thread = &run->threads[call->thread];
	bool was_unresolved = false;

	WP_EACH_SPAN (span, thread) {
		while (call < end && call->leave <= span->start)
			call++;
		/* A short gap between two calls may only have borrowed its stack from one of them. */
		bool seen = (span->flags & WP_SPAN_SAMPLED) || wp_span_length(span) >= run->sample_period;
		bool in_call = call < end && call->enter <= span->start;
		bool unresolved =
			span->state == WP_SPINNING && !span->waker &&
			classes[span->stack].runtime == WP_CODE_MPI &&
			!wp_mpi_is_untraced(run, span->start, wp_span_end(span)) &&
			(in_call ? call->unmatched && span->start >= call->edge_time : seen || was_unresolved);

		span->flags |= unresolved ? WP_SPAN_INFERRED : 0;
		run->quality.unresolved_spins += unresolved && !was_unresolved;
		was_unresolved = unresolved;
	}
}

static void mark_waits(const struct matcher *matcher, const struct wp_stack_class *classes)
{
	g_auto(wp_splits) splits = {0};
	const struct call *call = (const struct call *)matcher->calls->data;

	for (const struct call *end = call + matcher->calls->len; call < end;) {
		const struct call *first = call;
		uint32_t at = 0;

		for (; call < end && call->thread == first->thread; call++)
			if (call->waker && !wp_mpi_is_untraced(matcher->run, call->enter, call->leave))
				mark_wait(matcher->run, call, &at, &splits);
		wp_split_spans(&matcher->run->threads[first->thread], &splits);
		mark_unresolved(matcher->run, classes, first, call);
	}
}

struct switch_point {
	uint64_t time;
	bool off;
};
WP_DEFINE_ARRAY(switch_points, struct switch_point)

/* While any thread's calls are not traced, another's may have waited for one of them unseen. */
static void find_untraced_times(struct wp_run *run)
{
	g_auto(switch_points) points = {0};
	uint32_t untraced = 0;

	for (const struct wp_thread *thread = run->threads; thread < run->threads + run->n_threads;
	     thread++) {
		bool off = false;

		for (uint32_t i = 0; i < thread->n_mpi_notes; i++)
			if (thread->mpi_notes[i].kind == (off ? WP_MPI_TRACE_ON : WP_MPI_TRACE_OFF))
				switch_points_add(&points,
				                  (struct switch_point){thread->mpi_notes[i].time, off = !off});
		if (off)
			switch_points_add(&points,
			                  (struct switch_point){MAX(thread->end, WP_LAST(points).time), false});
	}
	WP_SORT_BY(points, time);
	WP_EACH (point, points) {
		if (point->off ? !untraced++ : !--untraced)
			wp_times_add(&run->mpi.untraced, point->time);
	}
}

void wp_match_mpi_calls(struct wp_run *run, const struct wp_stack_class *classes)
{
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct call));
	g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(struct end));
	g_autoptr(GArray) collectives = g_array_new(FALSE, FALSE, sizeof(struct end));
	struct matcher matcher = {run, calls, messages, collectives};

	/* One lost note would pair every later one wrongly. */
	if (run->quality.lost[WP_LOSS_PROGRAM] || run->quality.damaged_chunks)
		return;
	for (uint32_t id = 1; id < run->n_threads; id++)
		read_notes(&matcher, id);
	if (!calls->len)
		return;
	find_untraced_times(run);
	match_messages(&matcher);
	match_collectives(&matcher);
	mark_waits(&matcher, classes);
	for (uint32_t id = 1; id < run->n_teams; id++)
		run->teams[id].exact = run->teams[id].kind == WP_TEAM_MPI;
}
