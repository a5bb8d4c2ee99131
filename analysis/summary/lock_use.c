#include "analysis/summary/lock_use.h"

#include "analysis/model/places.h"
#include "analysis/profile/select.h"
#include "base/keys.h"
#include "base/search.h"
#include "base/sort.h"

struct lock_sleep {
	uint64_t start, end;
	uint32_t thread, waker;
	bool selected;
};
WP_DEFINE_ARRAY(lock_sleeps, struct lock_sleep)

/* `positions` gives by object the index of its list plus one, or 0. */
static void list_sleeps(const struct wp_run *run, const struct wp_filter *filter,
                        const uint32_t *positions, struct lock_sleeps *lists)
{
	struct wp_interval range = wp_select_range(run, filter);
	for (uint32_t id = 1; id < run->n_threads; id++) {
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++) {
			const struct wp_span *span = &run->threads[id].spans[i];
			if (span->state != WP_BLOCKED || span->reason != WP_REASON_LOCK ||
			    !positions[span->object])
				continue;
			uint64_t end = wp_span_end(span);
			bool selected =
				end > range.start && end <= range.end && wp_filter_keeps(filter, id, span);
			lock_sleeps_add(&lists[positions[span->object] - 1],
			                (struct lock_sleep){span->start, end, id, span->waker, selected});
		}
	}
}

/* A use that is being summed. Each table gives the index of an entry, plus one. */
struct summing {
	struct wp_lock_use use;
	GHashTable *holders; /* by function */
	GHashTable *pairs;   /* by waiter and releaser */
};

/* The index of the entry for `key`, which is `next` if it has none yet. */
static size_t index_of(GHashTable *table, void *key, size_t next)
{
	size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(table, key));
	if (!position)
		g_hash_table_insert(table, key, GSIZE_TO_POINTER(next + 1));
	return position ? position - 1 : next;
}

static void add_to_pair(struct summing *sums, const struct lock_sleep *sleep)
{
	struct wp_lock_pairs *pairs = &sums->use.pairs;
	size_t index = index_of(sums->pairs, wp_pair(sleep->thread, sleep->waker), pairs->n);
	if (index == pairs->n)
		wp_lock_pairs_add(pairs,
		                  (struct wp_lock_pair){.waiter = sleep->thread, .releaser = sleep->waker});
	pairs->at[index].wait_ns += sleep->end - sleep->start;
	pairs->at[index].waits++;
}

static void add_to_holder(struct summing *sums, uint32_t function, uint64_t ns)
{
	struct wp_lock_holders *holders = &sums->use.holders;
	size_t index = index_of(sums->holders, GUINT_TO_POINTER(function), holders->n);
	if (index == holders->n)
		wp_lock_holders_add(holders, (struct wp_lock_holder){.function = function});
	holders->at[index].ns += ns;
	sums->use.held_ns += ns;
}

/* A holder that has been woken but has not run yet does not have the lock. */
static void add_hold(struct summing *sums, const struct wp_run *run, uint32_t holder, uint64_t from,
                     uint64_t to)
{
	const struct wp_thread *thread = &run->threads[holder];
	for (uint32_t i = thread->n_spans ? wp_thread_span_at(thread, from) : 0;
	     i < thread->n_spans && thread->spans[i].start < to; i++) {
		const struct wp_span *span = &thread->spans[i];
		uint64_t start = MAX((uint64_t)span->start, from), end = MIN(wp_span_end(span), to);
		bool just_woken =
			span->state == WP_RUNNABLE && span->start == from && !wp_span_preempted(span);
		if (start < end && !just_woken)
			add_to_holder(sums, wp_owner_function(run, span->stack), end - start);
	}
}

static int compare_holders(const void *left, const void *right)
{
	const struct wp_lock_holder *a = left, *b = right;
	return WP_COMPARE(b->ns, a->ns) ?: WP_COMPARE(a->function, b->function);
}

static int compare_pairs(const void *left, const void *right)
{
	const struct wp_lock_pair *a = left, *b = right;
	return WP_COMPARE(b->wait_ns, a->wait_ns)
	           ?: WP_COMPARE(a->waiter, b->waiter) ?: WP_COMPARE(a->releaser, b->releaser);
}

static struct wp_lock_use describe_use(const struct wp_run *run, struct lock_sleeps by_end)
{
	g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) pairs = wp_pair_table_new();
	struct summing sums = {.holders = holders, .pairs = pairs};
	g_autofree struct lock_sleep *copy = g_memdup2(by_end.at, by_end.n * sizeof(*copy));
	struct lock_sleeps by_start = {copy, by_end.n, by_end.n};
	WP_SORT_BY(by_end, end);
	WP_SORT_BY(by_start, start);

	struct lock_sleep woken = {0};
	WP_EACH (sleep, by_end) {
		if (!sleep->waker)
			continue;
		size_t first = WP_COUNT_BEFORE(i, by_start.n, by_start.at[i].start < woken.end);
		uint64_t from = first < by_start.n ? by_start.at[first].start : sleep->end;
		/* Had it slept again since it was woken, a later wake-up would be the last one. */
		if (sleep->waker == woken.thread)
			from = woken.end;
		if (sleep->selected) {
			add_to_pair(&sums, sleep);
			add_hold(&sums, run, sleep->waker, from, sleep->end);
		}
		woken = *sleep;
	}
	WP_SORT(sums.use.holders, compare_holders);
	WP_SORT(sums.use.pairs, compare_pairs);
	return sums.use;
}

struct wp_lock_uses *wp_lock_uses_new(const struct wp_run *run, const struct wp_filter *filter,
                                      const struct wp_locks *locks, size_t limit)
{
	size_t count = MIN(locks->n_locks, limit);
	g_autofree uint32_t *positions = g_new0(uint32_t, run->tables->n_objects);
	struct lock_sleeps *lists = g_new0(struct lock_sleeps, count);
	struct wp_lock_uses *uses = g_new(struct wp_lock_uses, 1);
	*uses = (struct wp_lock_uses){g_new(struct wp_lock_use, count), count};
	for (size_t i = 0; i < count; i++)
		positions[locks->locks[i].object] = i + 1;
	positions[0] = 0;
	if (count)
		list_sleeps(run, filter, positions, lists);
	for (size_t i = 0; i < count; i++)
		uses->at[i] = describe_use(run, lists[i]);
	lock_sleeps_free_each(lists, count);
	return uses;
}

void wp_lock_uses_free(struct wp_lock_uses *uses)
{
	WP_EACH (use, *uses) {
		wp_lock_holders_clear(&use->holders);
		wp_lock_pairs_clear(&use->pairs);
	}
	g_free(uses->at);
	g_free(uses);
}
