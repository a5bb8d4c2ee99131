/* Locks whose waiters each sleep on a futex of their own: Java's monitors and ReentrantLock, Go's
 * sync.Mutex and Python's threading.Lock.
 *
 *     A  --[====post====]-unpark B-|..parked on a..........|[====post====]--
 *     B  ----|..parked on b........[=====audit=====]-unpark A---------------
 *
 * The futexes say nothing about the lock, but the stacks show that it is one, and where it was
 * taken. A thread in a function is a party. Two parties use the same lock if one hands it to the
 * other, and each group that is linked in this way gets an object, named after its busiest
 * function.
 *
 * That is wrong where the same threads use several locks in one function: those count as one.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/model/places.h"
#include "base/keys.h"

/* Each list has patterns of function names. A wait is for such a lock if it is under `taking`, or
 * if a thread under `releasing` ended it; but never if it is under `other`. */
static const struct kind {
	const char *name;
	const char *const *taking, *const *releasing, *const *other;
} kinds[] = {
	{"monitor", WP_PATTERNS("ObjectMonitor::enter", "ObjectMonitor::ReenterI"),
     WP_PATTERNS("ObjectMonitor::exit", "ObjectMonitor::ExitEpilog"),
     WP_PATTERNS("ObjectMonitor::wait", "SafepointSynchronize::*")},
	{"ReentrantLock", WP_PATTERNS("java.util.concurrent.locks.Reentrant*Lock*.lock*"),
     WP_PATTERNS("java.util.concurrent.locks.Reentrant*Lock*.unlock",
                 "java.util.concurrent.locks.AbstractQueued*Synchronizer.release"),
     WP_PATTERNS("*$ConditionObject.await*", "*$ConditionNode.block", "SafepointSynchronize::*")},
	{"sync.Mutex", NULL, WP_PATTERNS("*sync.(*Mutex).unlockSlow", "sync.(*RWMutex).*nlock*"),
     WP_PATTERNS("runtime.sysmon", "runtime.lock2")},
};
#define N_KINDS G_N_ELEMENTS(kinds)

/* Python's lock is a semaphore that Python code calls directly, so it has no frames to go by. */
#define PYTHON_KIND N_KINDS
#define PYTHON_LOCK "threading.Lock"
#define NO_KIND (N_KINDS + 1)

struct party {
	uint32_t leader; /* towards the party that stands for the group */
	uint32_t function, kind;
	uint32_t futex;  /* one that it slept on or woke */
	uint32_t object; /* of a group's leader, once it has one */
	uint64_t ns;     /* that it kept others waiting */
};
WP_DEFINE_ARRAY(party_list, struct party)

struct search {
	struct wp_run *run;
	bool *taking[N_KINDS], *releasing[N_KINDS], *other[N_KINDS]; /* by node */
	bool *semaphore;                                             /* by node: from Python code */
	GHashTable *ids[NO_KIND];                                    /* of parties, from 1 */
	struct party_list parties;
};

/* The standard library builds its conditions and queues from the same semaphores, so only the
 * program's own calls count. */
static bool *find_python_semaphores(const struct wp_calls *calls)
{
	bool *nodes = wp_nodes_under(calls, WP_PATTERNS("*sem_*wait*", "*sem_post*"));
	g_autofree bool *direct = g_new0(bool, calls->n_nodes);

	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_call_function *function = wp_calls_function(calls, id);

		direct[id] =
			function->code == WP_CODE_PROGRAM || g_str_has_suffix(function->module, ".py")
				? function->code == WP_CODE_PROGRAM && g_str_has_suffix(function->module, ".py")
				: direct[calls->nodes[id].parent];
		nodes[id] &= direct[id];
	}
	return nodes;
}

/* Returns whether any stack shows such a lock. */
static bool mark_nodes(struct search *search)
{
	const struct wp_calls *calls = &search->run->calls;

	search->semaphore = find_python_semaphores(calls);
	bool any = memchr(search->semaphore, true, calls->n_nodes);

	for (size_t i = 0; i < N_KINDS; i++) {
		search->taking[i] = wp_nodes_under(calls, kinds[i].taking);
		search->releasing[i] = wp_nodes_under(calls, kinds[i].releasing);
		search->other[i] = wp_nodes_under(calls, kinds[i].other);
		any |= memchr(search->taking[i], true, calls->n_nodes) ||
		       memchr(search->releasing[i], true, calls->n_nodes);
	}
	return any;
}

static uint32_t kind_of_wait(const struct search *search, const struct wp_span *span)
{
	if (span->state != WP_BLOCKED || !span->object ||
	    (span->reason != WP_REASON_LOCK && span->reason != WP_REASON_CONDITION))
		return NO_KIND;
	for (size_t i = 0; i < N_KINDS; i++)
		if ((search->taking[i][span->stack] || search->releasing[i][span->waker_stack]) &&
		    !search->other[i][span->stack])
			return i;
	/* A semaphore that another function posts may as well be a queue. */
	return search->semaphore[span->stack] && search->semaphore[span->waker_stack] &&
	               wp_owner_function(search->run, span->stack) ==
	                   wp_owner_function(search->run, span->waker_stack)
	           ? PYTHON_KIND
	           : NO_KIND;
}

/* Returns the party's id, or 0. */
static uint32_t find_party(const struct search *search, uint32_t kind, uint32_t thread,
                           uint32_t function)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(search->ids[kind], wp_pair(thread, function)));
}

static uint32_t add_party(struct search *search, uint32_t kind, uint32_t thread, uint32_t function,
                          uint32_t futex)
{
	uint32_t id = find_party(search, kind, thread, function);

	if (!id) {
		id = search->parties.n;
		party_list_add(&search->parties, (struct party){id, function, kind, .futex = futex});
		g_hash_table_insert(search->ids[kind], wp_pair(thread, function), GUINT_TO_POINTER(id));
	}
	return id;
}

static struct party *group_of(const struct search *search, uint32_t id)
{
	struct party *parties = search->parties.at;

	while (parties[id].leader != id)
		id = parties[id].leader = parties[parties[id].leader].leader;
	return &parties[id];
}

/* The program's function that `stack` is charged to, or 0 if it shows none, as in interpreted Java.
 */
static uint32_t user_of(const struct wp_run *run, uint32_t stack)
{
	uint32_t function = wp_owner_function(run, stack);

	return run->calls.functions[function].code == WP_CODE_PROGRAM ? function : 0;
}

/* Where the waiter's stack does not show the lock, as in Go, the releaser's stands in for it. */
static uint32_t waiting_function(const struct search *search, uint32_t kind,
                                 const struct wp_span *span)
{
	bool shown = kind == PYTHON_KIND || kinds[kind].taking;

	return user_of(search->run, shown ? span->stack : span->waker_stack);
}

static void link_parties(struct search *search, uint32_t thread, const struct wp_span *span)
{
	uint32_t kind = kind_of_wait(search, span);

	if (kind == NO_KIND)
		return;

	uint32_t function = waiting_function(search, kind, span);
	uint32_t waiter = add_party(search, kind, thread, function, span->object), holder = waiter;

	if (span->waker && span->waker_stack)
		function = user_of(search->run, span->waker_stack);
	if (span->waker)
		holder = add_party(search, kind, span->waker, function, span->object);
	search->parties.at[holder].ns += wp_span_length(span);
	group_of(search, waiter)->leader = group_of(search, holder)->leader;
}

static void name_groups(struct search *search, struct wp_added_objects *added)
{
	g_autofree uint32_t *busiest = g_new0(uint32_t, search->parties.n);
	const struct party *parties = search->parties.at;

	for (uint32_t id = 1; id < search->parties.n; id++) {
		uint32_t *best = &busiest[group_of(search, id)->leader];

		*best = *best && parties[*best].ns >= parties[id].ns ? *best : id;
	}
	for (uint32_t id = 1; id < search->parties.n; id++) {
		if (!busiest[id])
			continue;
		const struct party *party = &parties[busiest[id]];
		const char *kind = party->kind == PYTHON_KIND ? PYTHON_LOCK : kinds[party->kind].name;
		const char *place =
			party->function ? search->run->calls.functions[party->function].name : "unnamed code";
		g_autofree char *name = g_strdup_printf("%s in %s", kind, place);

		search->parties.at[id].object = wp_add_object(added, party->futex, name);
	}
}

static void relabel(const struct search *search, uint32_t id)
{
	struct wp_thread *thread = &search->run->threads[id];

	for (struct wp_span *span = thread->spans; span < thread->spans + thread->n_spans; span++) {
		uint32_t kind = kind_of_wait(search, span);

		if (kind == NO_KIND)
			continue;
		uint32_t party = find_party(search, kind, id, waiting_function(search, kind, span));

		span->object = group_of(search, party)->object;
		span->reason = WP_REASON_LOCK;
	}
	for (struct wp_sync_point *sync = thread->syncs; sync < thread->syncs + thread->n_syncs; sync++)
		for (uint32_t kind = 0; sync->kind == WP_SYNC_FUTEX_WAKE && kind < NO_KIND; kind++) {
			const bool *releasing =
				kind == PYTHON_KIND ? search->semaphore : search->releasing[kind];
			uint32_t party = releasing[sync->stack]
			                     ? find_party(search, kind, id, user_of(search->run, sync->stack))
			                     : 0;

			if (party)
				sync->object = group_of(search, party)->object;
		}
}

static void find_locks(struct search *search, struct wp_added_objects *added)
{
	const struct wp_run *run = search->run;

	for (size_t i = 0; i < NO_KIND; i++)
		search->ids[i] = wp_pair_table_new();
	party_list_add(&search->parties, (struct party){0});
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++)
			link_parties(search, id, &run->threads[id].spans[i]);
	name_groups(search, added);
	for (uint32_t id = 1; id < run->n_threads; id++)
		relabel(search, id);
	for (size_t i = 0; i < NO_KIND; i++)
		g_hash_table_unref(search->ids[i]);
	party_list_clear(&search->parties);
}

void wp_infer_parked_locks(struct wp_run *run, struct wp_added_objects *added)
{
	struct search search = {.run = run};

	if (mark_nodes(&search))
		find_locks(&search, added);
	for (size_t i = 0; i < N_KINDS; i++) {
		g_free(search.taking[i]);
		g_free(search.releasing[i]);
		g_free(search.other[i]);
	}
	g_free(search.semaphore);
}
