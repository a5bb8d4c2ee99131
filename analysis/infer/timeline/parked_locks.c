/* Locks whose waiters each sleep on a futex of their own: Java's monitors and ReentrantLock, Go's
 * sync.Mutex and Python's threading.Lock.
 *
 *     A  --[====post====]-unpark B-|..parked on a..........|[====post====]--
 *     B  ----|..parked on b........[=====audit=====]-unpark A---------------
 *
 * The futexes say nothing about the lock, but the stacks show that it is one, and where it was
 * taken. A lock site is a thread and a function. Two sites use the same lock if one hands it to the
 * other, and each group that is linked in this way gets an object, named after its busiest
 * function. Its kind is the group of runtimes.conf that lists the functions on those stacks.
 *
 * A JIT compiler inlines the small functions that tell a lock from a latch. So a wait is known to
 * be for a lock only if a thread ended it by releasing one, or if the functions of the waiter and
 * of the waker each have such waits and end others'. One that awaits a latch ends none.
 *
 * That is wrong where the same threads use several locks in one function: those count as one.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/model/places.h"
#include "base/keys.h"

/* Python's lock is a semaphore that Python code calls directly, so no table can list its frames. */
static const struct wp_runtime python_lock = {.name = "threading.Lock", .lists_acquire = true};

struct lock_site {
	uint32_t leader; /* towards the site that stands for the group */
	uint32_t function;
	const struct wp_runtime *kind;
	uint32_t futex;  /* one that it slept on or woke */
	uint32_t object; /* of a group's leader, once it has one */
	uint64_t ns;     /* that it kept others waiting */
};
WP_DEFINE_ARRAY(site_list, struct lock_site)

struct search {
	struct wp_run *run;
	const struct wp_runtime **taking, **releasing, **other; /* by node */
	bool *semaphore;                                        /* by node: from Python code */
	bool *takers, *givers; /* by function of the program: it has, or ends, a wait under `taking` */
	GHashTable *ids;       /* by kind: a table of its sites' ids, from 1 */
	struct site_list sites;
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

/* NULL if the span is no wait for such a lock. */
static const struct wp_runtime *kind_of_wait(const struct search *search,
                                             const struct wp_span *span)
{
	if (span->state != WP_BLOCKED || !span->object || search->other[span->stack] ||
	    (span->reason != WP_REASON_LOCK && span->reason != WP_REASON_CONDITION))
		return NULL;
	if (search->taking[span->stack] || search->releasing[span->waker_stack])
		return search->taking[span->stack] ?: search->releasing[span->waker_stack];
	/* A semaphore that another function posts may as well be a queue. */
	return search->semaphore[span->stack] && search->semaphore[span->waker_stack] &&
	               wp_owner_function(search->run, span->stack) ==
	                   wp_owner_function(search->run, span->waker_stack)
	           ? &python_lock
	           : NULL;
}

/* Returns the site's id, or 0. */
static uint32_t find_site(const struct search *search, const struct wp_runtime *kind,
                          uint32_t thread, uint32_t function)
{
	GHashTable *ids = g_hash_table_lookup(search->ids, kind);

	return ids ? GPOINTER_TO_UINT(g_hash_table_lookup(ids, wp_pair(thread, function))) : 0;
}

static uint32_t add_site(struct search *search, const struct wp_runtime *kind, uint32_t thread,
                         uint32_t function, uint32_t futex)
{
	uint32_t id = find_site(search, kind, thread, function);

	if (id)
		return id;
	if (!g_hash_table_contains(search->ids, kind))
		g_hash_table_insert(search->ids, (void *)kind, wp_pair_table_new());
	id = search->sites.n;
	site_list_add(&search->sites, (struct lock_site){id, function, kind, .futex = futex});
	g_hash_table_insert(g_hash_table_lookup(search->ids, kind), wp_pair(thread, function),
	                    GUINT_TO_POINTER(id));
	return id;
}

static struct lock_site *group_of(const struct search *search, uint32_t id)
{
	struct lock_site *sites = search->sites.at;

	while (sites[id].leader != id)
		id = sites[id].leader = sites[sites[id].leader].leader;
	return &sites[id];
}

/* The program's function that `stack` is charged to, or 0 if it shows none, as in interpreted Java.
 */
static uint32_t user_of(const struct wp_run *run, uint32_t stack)
{
	uint32_t function = wp_owner_function(run, stack);

	return run->calls.functions[function].code == WP_CODE_PROGRAM ? function : 0;
}

/* Where the waiter's stack does not show the lock, as in Go, the releaser's stands in for it. */
static uint32_t waiting_function(const struct search *search, const struct wp_runtime *kind,
                                 const struct wp_span *span)
{
	return user_of(search->run, kind->lists_acquire ? span->stack : span->waker_stack);
}

static void note_turn(struct search *search, const struct wp_span *span)
{
	if (kind_of_wait(search, span) && search->taking[span->stack]) {
		search->takers[user_of(search->run, span->stack)] = true;
		search->givers[user_of(search->run, span->waker_stack)] = true;
	}
}

static bool is_handed_over(const struct search *search, const struct wp_span *span)
{
	uint32_t waiter = user_of(search->run, span->stack);
	uint32_t waker = user_of(search->run, span->waker_stack);

	return search->releasing[span->waker_stack] || search->semaphore[span->waker_stack] ||
	       (waiter && waker && search->givers[waiter] && search->takers[waker]);
}

static void link_sites(struct search *search, uint32_t thread, const struct wp_span *span)
{
	const struct wp_runtime *kind = kind_of_wait(search, span);

	if (!kind || !span->waker || !is_handed_over(search, span))
		return;

	uint32_t function = waiting_function(search, kind, span);
	uint32_t waiter = add_site(search, kind, thread, function, span->object);
	uint32_t holder =
		add_site(search, kind, span->waker, user_of(search->run, span->waker_stack), span->object);

	search->sites.at[holder].ns += wp_span_length(span);
	group_of(search, waiter)->leader = group_of(search, holder)->leader;
}

static void name_groups(struct search *search, struct wp_added_objects *added)
{
	g_autofree uint32_t *busiest = g_new0(uint32_t, search->sites.n);
	const struct lock_site *sites = search->sites.at;

	for (uint32_t id = 1; id < search->sites.n; id++) {
		uint32_t *best = &busiest[group_of(search, id)->leader];

		*best = *best && sites[*best].ns >= sites[id].ns ? *best : id;
	}
	for (uint32_t id = 1; id < search->sites.n; id++) {
		if (!busiest[id])
			continue;
		const struct lock_site *site = &sites[busiest[id]];
		const char *place =
			site->function ? search->run->calls.functions[site->function].name : "unnamed code";
		g_autofree char *name = g_strdup_printf("%s in %s", site->kind->name, place);

		search->sites.at[id].object = wp_add_object(added, site->futex, name);
	}
}

static void relabel(const struct search *search, uint32_t id)
{
	struct wp_thread *thread = &search->run->threads[id];

	WP_EACH_SPAN (span, thread) {
		const struct wp_runtime *kind = kind_of_wait(search, span);
		uint32_t site =
			kind ? find_site(search, kind, id, waiting_function(search, kind, span)) : 0;

		if (!site)
			continue;
		span->object = group_of(search, site)->object;
		span->reason = WP_REASON_LOCK;
	}
	for (struct wp_sync_point *sync = thread->syncs; sync < thread->syncs + thread->n_syncs;
	     sync++) {
		const struct wp_runtime *kind =
			search->semaphore[sync->stack] ? &python_lock : search->releasing[sync->stack];
		uint32_t site = kind && sync->kind == WP_SYNC_FUTEX_WAKE
		                    ? find_site(search, kind, id, user_of(search->run, sync->stack))
		                    : 0;

		if (site)
			sync->object = group_of(search, site)->object;
	}
}

void wp_infer_parked_locks(struct wp_run *run, struct wp_added_objects *added)
{
	const struct wp_calls *calls = &run->calls;
	g_autofree bool *semaphore = find_python_semaphores(calls);

	if (!wp_has_duty(calls, WP_DUTY_ACQUIRE) && !wp_has_duty(calls, WP_DUTY_RELEASE) &&
	    !memchr(semaphore, true, calls->n_nodes))
		return;

	g_autofree const struct wp_runtime **taking = wp_nodes_on_duty(calls, WP_DUTY_ACQUIRE);
	g_autofree const struct wp_runtime **releasing = wp_nodes_on_duty(calls, WP_DUTY_RELEASE);
	g_autofree const struct wp_runtime **other = wp_nodes_on_duty(calls, WP_DUTY_OTHER_WAIT);
	g_autoptr(GHashTable) ids =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	g_autofree bool *takers = g_new0(bool, calls->n_functions);
	g_autofree bool *givers = g_new0(bool, calls->n_functions);
	struct search search = {run, taking, releasing, other, semaphore, takers, givers, .ids = ids};

	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++)
			note_turn(&search, &run->threads[id].spans[i]);
	site_list_add(&search.sites, (struct lock_site){0});
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++)
			link_sites(&search, id, &run->threads[id].spans[i]);
	run->first_parked_lock = run->tables->n_objects;
	name_groups(&search, added);
	run->n_parked_locks = run->tables->n_objects - run->first_parked_lock;
	for (uint32_t id = 1; id < run->n_threads; id++)
		relabel(&search, id);
	site_list_clear(&search.sites);
}
