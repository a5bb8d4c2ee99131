/* Mutexes, as resources: who held each, and when.
 *
 * The kernel sees only contention: a waiter's arrival, the wake-up that hands it the lock, and the
 * futex wake with which a holder lets go if anyone may be waiting. From these the lock's time is
 * cut into tenures. A tenure begins with a hand-over, or else before the first waiter came.
 * While somebody waits the tenures leave no gap, so a holder that lets go and takes the lock back
 * before the waiter is up keeps one tenure.
 */
#include "analysis/model/aside.h"
#include "analysis/replay/builder.h"
#include "analysis/replay/tenures.h"

/* In the order in which they count at one instant. */
enum evidence {
	ARRIVAL,
	RELEASE,
	HAND_OVER,
	EVIDENCE_KINDS
};

#define MAX_LOCKS_BY_FUNCTION 8 /* each costs a pass over its threads */
#define MIN_TENURES 4           /* to learn its functions from */
#define MAX_SYNCS_AHEAD 64
/* A holder is taken to have had the lock for this long, or for an eighth of the wait, when the
 * first waiter came. With a tie, the least drift in a replay would turn their order round. */
#define HEAD_START_NS 200000

/* Two work at once, on different locks. */
struct tracer {
	const struct wp_builder *builder;
	const struct wp_entries *busiest; /* locks `a`, by falling number of events */
	struct wp_entries *events;        /* by lock */
	GArray **tenures;                 /* by lock */
	uint32_t *cursors;                /* by thread, for wp_thread_span_near() */
};

struct lock {
	const struct wp_builder *builder;
	uint32_t *cursors;
	GArray *tenures;
	struct wp_tenure open; /* thread 0: the lock is free. `end`: when it was last seen held */
	bool released;         /* the open tenure's holder has let go at least once */
	uint32_t waiting;
	uint64_t busy_since, free_since;
};

static void close_tenure(struct lock *lock, uint64_t end)
{
	lock->open.end = lock->free_since = end;
	if (lock->open.handed_over || lock->open.start < end)
		g_array_append_val(lock->tenures, lock->open);
	lock->open = (struct wp_tenure){0};
}

/* When a thread that lets go at `time`, and was not handed the lock, took it. */
static uint64_t taken_at(const struct lock *lock, uint32_t thread, uint64_t time)
{
	const struct wp_builder *builder = lock->builder;
	if (!lock->open.thread && !lock->waiting)
		return time;
	uint64_t held = lock->open.thread ? lock->open.end : MAX(lock->busy_since, lock->free_since);
	uint64_t rest = time - held, ahead = MIN(rest, MAX(HEAD_START_NS, rest / 8));
	uint64_t start = lock->open.thread ? held : MAX(held - MIN(held, ahead), lock->free_since);
	/* It had the lock at `held`, but is not taken to have had it through an earlier wait. */
	const struct wp_wait *first = &builder->waits[builder->first_wait[thread]];
	const struct wp_wait *wait = wp_wait_from(builder, thread, held);
	if (!wait)
		wait = &builder->waits[builder->first_wait[thread + 1]];
	else if (wait->waker && wait->start <= held)
		start = wait->until;
	if (wait > first)
		start = MAX(start, wait[-1].until);
	return MIN(time, MAX(start, builder->run->threads[thread].start));
}

/* Whether the open tenure's thread has had a CPU by `time`. */
static bool has_run(const struct lock *lock, uint64_t time)
{
	const struct wp_thread *thread = &lock->builder->run->threads[lock->open.thread];
	const struct wp_span *span =
		&thread->spans[wp_thread_span_near(thread, time, &lock->cursors[lock->open.thread])];
	return span->state != WP_RUNNABLE || span->start > lock->open.start;
}

static void on_release(struct lock *lock, uint32_t thread, uint64_t time)
{
	if (lock->open.thread != thread) {
		/* A thread that was handed the lock and has not yet run has been overtaken. If it has run,
		 * this is only the last holder's futex wake, made late. */
		if (lock->open.thread && !lock->released && has_run(lock, time))
			return;
		uint64_t start = taken_at(lock, thread, time);
		if (lock->open.thread)
			close_tenure(lock, start);
		lock->open = (struct wp_tenure){.start = start, .thread = thread};
	}
	lock->open.end = time;
	lock->released = true;
	if (!lock->waiting)
		close_tenure(lock, time);
}

/* `events`: the key is the time and then the kind, `a` the thread, and `b`, for a hand-over,
 * whether the thread will be seen to let go. */
static void find_tenures(struct lock *lock, const struct wp_entries *events)
{
	for (const struct wp_entry *event = events->at; event < events->at + events->n; event++) {
		uint64_t time = event->key / EVIDENCE_KINDS;
		if (event->key % EVIDENCE_KINDS == RELEASE) {
			on_release(lock, event->a, time);
		} else if (event->key % EVIDENCE_KINDS == ARRIVAL) {
			if (lock->open.thread == event->a)
				close_tenure(lock, lock->open.end);
			if (lock->waiting++ == 0)
				lock->busy_since = time;
		} else {
			if (lock->open.thread)
				close_tenure(lock, time);
			lock->waiting--;
			lock->open = (struct wp_tenure){time, time, event->a, .handed_over = true};
			lock->released = false;
			if (!event->b)
				on_release(lock, event->a, time);
		}
	}
	if (lock->open.thread)
		close_tenure(lock, lock->open.end);
}

static void trace_lock(void *data, uint32_t rank)
{
	const struct tracer *tracer = data;
	uint32_t id = tracer->busiest->at[rank].a;
	g_autoptr(GArray) seen = g_array_new(false, false, sizeof(struct wp_tenure));
	struct lock lock = {.builder = tracer->builder, .cursors = tracer->cursors, .tenures = seen};
	wp_entries_sort(&tracer->events[id]);
	find_tenures(&lock, &tracer->events[id]);
	wp_entries_clear(&tracer->events[id]);

	if (rank < MAX_LOCKS_BY_FUNCTION && seen->len >= MIN_TENURES)
		tracer->tenures[id] = wp_guess_tenures(tracer->builder->run, seen);
	if (!tracer->tenures[id])
		tracer->tenures[id] = g_steal_pointer(&seen);
}

static void mark_tenures(struct wp_builder *builder, uint32_t id, const GArray *tenures)
{
	for (uint32_t i = 0; i < tenures->len; i++) {
		const struct wp_tenure *tenure = &g_array_index(tenures, struct wp_tenure, i);
		struct wp_step step = {
			.kind = WP_STEP_ACQUIRE, .flags = tenure->guessed ? WP_STEP_GUESSED : 0, .arg = id};
		if (!tenure->handed_over)
			wp_mark(builder, tenure->thread, tenure->start, step);
		step.kind = WP_STEP_RELEASE;
		wp_mark(builder, tenure->thread, tenure->end, step);
		struct wp_section section = {tenure->start, tenure->end, tenure->thread,
		                             g_array_index(builder->graph->locks, uint32_t, id)};
		if (builder->with_sections)
			g_array_append_val(builder->graph->sections, section);
	}
}

static uint32_t mutex_of(const struct wp_builder *builder, const struct wp_wait *wait)
{
	bool slept = wait->reason == WP_REASON_LOCK && wait->waker && wait->fate == WP_FATE_KEEP &&
	             wait->start < wait->until;
	const struct wp_span *span = slept ? wp_wait_span(builder, wait) : NULL;
	return span && span->state == WP_BLOCKED ? span->object : 0;
}

/* `lock_of` is by object, and counts from 1. */
static void gather_evidence(struct wp_builder *builder, uint32_t id, const uint32_t *lock_of,
                            struct wp_entries *events)
{
	const struct wp_thread *thread = &builder->run->threads[id];
	const struct wp_sync_point *syncs = thread->syncs;
	for (uint32_t i = 0; thread->n_spans && i < thread->n_syncs; i++)
		if (syncs[i].kind == WP_SYNC_FUTEX_WAKE && lock_of[syncs[i].object])
			wp_entries_add(&events[lock_of[syncs[i].object] - 1],
			               (uint64_t)syncs[i].time * EVIDENCE_KINDS + RELEASE, id, 0);
	uint32_t sync = 0;
	for (size_t i = builder->first_wait[id]; i < builder->first_wait[id + 1]; i++) {
		struct wp_wait *wait = &builder->waits[i];
		uint32_t object = mutex_of(builder, wait);
		if (!object)
			continue;
		while (sync < thread->n_syncs && syncs[sync].time < wait->until)
			sync++;
		bool lets_go = false;
		bool again = i + 1 < builder->first_wait[id + 1] && mutex_of(builder, wait + 1) == object;
		for (uint32_t s = sync; !lets_go && s < MIN(thread->n_syncs, sync + MAX_SYNCS_AHEAD); s++)
			lets_go = syncs[s].kind == WP_SYNC_FUTEX_WAKE && syncs[s].object == object &&
			          (!again || syncs[s].time <= wait[1].start);
		struct wp_entries *list = &events[lock_of[object] - 1];
		wp_entries_add(list, wait->start * EVIDENCE_KINDS + ARRIVAL, id, 0);
		wp_entries_add(list, wait->until * EVIDENCE_KINDS + RELEASE, wait->waker, 0);
		wp_entries_add(list, wait->until * EVIDENCE_KINDS + HAND_OVER, id, lets_go);
		wp_wait_becomes(wait, WP_STEP_ACQUIRE, lock_of[object] - 1);
	}
}

void wp_model_mutexes(struct wp_builder *builder)
{
	const struct wp_run *run = builder->run;
	GArray *locks = builder->graph->locks;
	g_autofree uint32_t *lock_of = g_new0(uint32_t, run->tables->n_objects);
	for (size_t i = 0; i < builder->n_waits; i++) {
		uint32_t object = mutex_of(builder, &builder->waits[i]);
		if (object && !lock_of[object])
			lock_of[object] = g_array_append_val(locks, object)->len;
	}
	if (!locks->len)
		return;
	g_autofree struct wp_entries *events = g_new0(struct wp_entries, locks->len);
	for (uint32_t thread = 1; thread < run->n_threads; thread++)
		gather_evidence(builder, thread, lock_of, events);
	g_auto(WpEntries) busiest = {0};
	for (uint32_t id = 0; id < locks->len; id++)
		wp_entries_add(&busiest, UINT64_MAX - events[id].n, id, 0);
	wp_entries_sort(&busiest);

	g_autofree GArray **tenures = g_new0(GArray *, locks->len);
	g_autofree uint32_t *cursors = g_new0(uint32_t, run->n_threads);
	wp_aside_share(run, locks->len, trace_lock,
	               &(struct tracer){builder, &busiest, events, tenures, builder->cursors},
	               &(struct tracer){builder, &busiest, events, tenures, cursors});
	for (uint32_t i = 0; i < busiest.n; i++) {
		mark_tenures(builder, busiest.at[i].a, tenures[busiest.at[i].a]);
		g_array_unref(tenures[busiest.at[i].a]);
	}
}
