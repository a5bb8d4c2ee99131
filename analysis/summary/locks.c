#include "analysis/summary/locks.h"

#include <inttypes.h>

#include "analysis/model/places.h"
#include "analysis/profile/select.h"
#include "base/keys.h"

#define SEVERAL UINT32_MAX

/* A lock while it is being counted. */
struct tally {
	struct wp_lock lock;
	GHashTable *waiters, *releasers; /* stack to struct wp_lock_site */
	uint32_t last_thread;
	uint64_t path_until;
};

/* Consecutive spans of one wait for a lock: perhaps a spin, and then a sleep. */
struct lock_wait {
	const struct wp_span *first, *last;
	uint64_t start, end;
	uint64_t ns; /* of that, selected */
	uint32_t object;
};

struct lock_counter {
	const struct wp_run *run;
	const struct wp_filter *filter;
	GArray *times;       /* from wp_select_times() */
	GHashTable *tallies; /* by object, or else by the waiting function, counted on from those */
	uint32_t *slept_on;  /* by function: the only lock that it slept on, 0, or SEVERAL */
};

char *wp_lock_name(const struct wp_run *run, uint32_t object)
{
	const struct wp_tables *tables = run->tables;
	const struct wp_object *lock = &tables->objects[object];
	if (lock->name)
		return g_strdup(tables->strings[lock->name]);
	return g_strdup_printf("0x%" PRIx64 "@%u", lock->key, tables->processes[lock->process].pid);
}

static struct tally *tally_of(struct lock_counter *counter, const struct lock_wait *wait)
{
	const struct wp_run *run = counter->run;
	uint32_t function = wp_owner_function(run, wait->last->stack), object = wait->object;
	if (!object && counter->slept_on[function] != SEVERAL)
		object = counter->slept_on[function];
	gsize key = object ? object : (gsize)run->tables->n_objects + function;
	struct tally *tally = g_hash_table_lookup(counter->tallies, GSIZE_TO_POINTER(key));
	if (tally)
		return tally;
	tally = g_new0(struct tally, 1);
	tally->lock.object = object;
	tally->lock.named = run->tables->objects[object].name;
	tally->lock.name = object
	                       ? wp_lock_name(run, object)
	                       : g_strdup_printf("a lock in %s", run->calls.functions[function].name);
	tally->waiters = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	tally->releasers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_hash_table_insert(counter->tallies, GSIZE_TO_POINTER(key), tally);
	return tally;
}

/* The wait that holds `span`. Returns whether the filter selects any of it. */
static bool find_wait(const struct lock_counter *counter, uint32_t thread,
                      const struct wp_span *span, struct lock_wait *wait)
{
	const struct wp_thread *owner = &counter->run->threads[thread];
	const struct wp_span *first = span, *last = span;
	while (first > owner->spans && first[-1].reason == WP_REASON_LOCK && !first[-1].waker)
		first--;
	while (last + 1 < owner->spans + owner->n_spans && last[1].reason == WP_REASON_LOCK &&
	       !last->waker)
		last++;
	uint64_t start = first->start, end = wp_span_end(last);
	*wait = (struct lock_wait){first,
	                           last,
	                           start,
	                           end,
	                           wp_times_within(counter->times, start, end),
	                           last->state == WP_BLOCKED ? last->object : 0};
	return wait->ns && wp_filter_keeps(counter->filter, thread, last);
}

static void add_to_site(GHashTable *sites, uint32_t stack, uint64_t ns)
{
	struct wp_lock_site *site = g_hash_table_lookup(sites, GUINT_TO_POINTER(stack));
	if (!site) {
		site = g_new0(struct wp_lock_site, 1);
		site->stack = stack;
		g_hash_table_insert(sites, GUINT_TO_POINTER(stack), site);
	}
	site->wait_ns += ns;
	site->waits++;
}

/* A wait that only spun names no lock. It is put with the waits of its function that slept. */
static void find_sleeps(struct lock_counter *counter, const struct wp_thread *thread)
{
	for (uint32_t i = 0; i < thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i];
		if (span->reason != WP_REASON_LOCK || span->state != WP_BLOCKED || !span->object)
			continue;
		uint32_t *lock = &counter->slept_on[wp_owner_function(counter->run, span->stack)];
		*lock = !*lock || *lock == span->object ? span->object : SEVERAL;
	}
}

static void count_waits(struct lock_counter *counter, uint32_t id)
{
	const struct wp_thread *thread = &counter->run->threads[id];
	for (uint32_t i = 0; i < thread->n_spans; i++) {
		if (thread->spans[i].reason != WP_REASON_LOCK)
			continue;
		struct lock_wait wait;
		bool selected = find_wait(counter, id, &thread->spans[i], &wait);
		i = wait.last - thread->spans;
		if (!selected)
			continue;
		struct tally *tally = tally_of(counter, &wait);
		uint64_t ns = wait.ns;
		tally->lock.wait_ns += ns;
		tally->lock.waits++;
		tally->lock.longest_ns = MAX(tally->lock.longest_ns, ns);
		tally->lock.threads += tally->last_thread != id;
		tally->last_thread = id;
		add_to_site(tally->waiters, wait.last->stack, ns);
		add_to_site(tally->releasers, wait.last->state == WP_BLOCKED ? wait.last->waker_stack : 0,
		            ns);
	}
}

/* Counts the wait that holds `span` as on the path. Overlapping waits count once. */
static void count_on_path(struct lock_counter *counter, uint32_t thread, const struct wp_span *span)
{
	struct lock_wait wait;
	if (!find_wait(counter, thread, span, &wait))
		return;
	struct tally *tally = tally_of(counter, &wait);
	if (wait.end > tally->path_until) {
		tally->lock.path_ns +=
			wp_times_within(counter->times, MAX(wait.start, tally->path_until), wait.end);
		tally->path_until = wait.end;
	}
}

static void count_path(struct lock_counter *counter, const struct wp_path *path)
{
	for (struct wp_piece piece = {0}; wp_path_next(counter->run, path, &piece);) {
		if (!piece.thread)
			continue;
		const struct wp_span *spans = counter->run->threads[piece.thread].spans, *span = piece.span;
		if (span->reason == WP_REASON_LOCK) {
			if (span[1].reason != WP_REASON_LOCK || span->waker)
				count_on_path(counter, piece.thread, span);
		} else if (span->start == piece.start) {
			while (span > spans && span[-1].start == piece.start && !span[-1].reason)
				span--;
			if (span > spans && span[-1].reason == WP_REASON_LOCK)
				count_on_path(counter, piece.thread, span - 1);
		}
	}
}

static int compare_sites(const void *left, const void *right)
{
	const struct wp_lock_site *a = left, *b = right;
	return WP_COMPARE(b->wait_ns, a->wait_ns) ?: WP_COMPARE(a->stack, b->stack);
}

static int compare_locks(const void *left, const void *right)
{
	const struct wp_lock *a = left, *b = right;
	return WP_COMPARE(b->path_ns, a->path_ns)
	           ?: WP_COMPARE(b->wait_ns, a->wait_ns) ?: strcmp(a->name, b->name);
}

/* Destroys `table`. */
static struct wp_lock_site *rank_sites(GHashTable *table, uint32_t *count)
{
	struct wp_lock_site *sites = g_new(struct wp_lock_site, g_hash_table_size(table) + 1);
	GHashTableIter at;
	g_hash_table_iter_init(&at, table);
	for (void *site; g_hash_table_iter_next(&at, NULL, &site);)
		sites[(*count)++] = *(struct wp_lock_site *)site;
	qsort(sites, *count, sizeof *sites, compare_sites);
	g_hash_table_unref(table);
	return sites;
}

struct wp_locks *wp_locks_new(const struct wp_run *run, const struct wp_path *path,
                              const struct wp_filter *filter)
{
	g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autofree uint32_t *slept_on = g_new0(uint32_t, run->calls.n_functions);
	g_autoptr(GArray) times = wp_select_times(run, filter);
	struct lock_counter counter = {run, filter, times, tallies, slept_on};
	for (uint32_t thread = 1; thread < run->n_threads; thread++)
		find_sleeps(&counter, &run->threads[thread]);
	for (uint32_t thread = 1; thread < run->n_threads; thread++)
		count_waits(&counter, thread);
	if (g_hash_table_size(tallies))
		count_path(&counter, path);

	struct wp_locks *locks = g_new0(struct wp_locks, 1);
	locks->locks = g_new(struct wp_lock, g_hash_table_size(tallies) + 1);
	GHashTableIter at;
	g_hash_table_iter_init(&at, tallies);
	for (void *value; g_hash_table_iter_next(&at, NULL, &value);) {
		struct tally *tally = value;
		tally->lock.waiters = rank_sites(tally->waiters, &tally->lock.n_waiters);
		tally->lock.releasers = rank_sites(tally->releasers, &tally->lock.n_releasers);
		locks->locks[locks->n_locks++] = tally->lock;
	}
	qsort(locks->locks, locks->n_locks, sizeof *locks->locks, compare_locks);
	return locks;
}

void wp_locks_free(struct wp_locks *locks)
{
	if (!locks)
		return;
	for (uint32_t i = 0; i < locks->n_locks; i++) {
		g_free(locks->locks[i].name);
		g_free(locks->locks[i].waiters);
		g_free(locks->locks[i].releasers);
	}
	g_free(locks->locks);
	g_free(locks);
}
