/* Joins of threads that had already ended. Such a join makes no system call, so its place is a
 * guess.
 *
 * A thread is taken to be joined by its creator: after it ended, and before the creator blocks in
 * another join, starts more threads, or ends. In that window the join stands where the creator
 * stops doing what it did while the thread lived.
 */
#include "analysis/replay/builder.h"

/* A thread that ends this near its process's end may have been killed, not joined. */
#define EXIT_NS 1000000
/* Bounds on looking back and ahead, which keep the pass linear. */
#define MAX_LOOK_BACK 1024
#define MAX_LOOK_AHEAD 256

struct joins {
	struct wp_builder *builder;
	bool *awaited;  /* by thread: somebody blocked in joining it, or nobody needs it */
	uint32_t *seen; /* by function: the last search that met it */
	uint32_t search;
	GArray *parts;
};

/* A watchdog or a progress meter sleeps over and over until it is told to stop, so it ends when the
 * others do. Returns its longest sleep, or 0 for any other thread. */
static uint64_t ticking_period(const struct wp_builder *builder, uint32_t id)
{
	const struct wp_thread *thread = &builder->run->threads[id];
	uint64_t asleep = 0, longest = 0, sleeps = 0;
	for (size_t i = builder->first_wait[id]; i < builder->first_wait[id + 1]; i++) {
		const struct wp_wait *wait = &builder->waits[i];
		if (wait->reason == WP_REASON_TIMER) {
			asleep += wait->until - wait->start;
			longest = MAX(longest, wait->until - wait->start);
			sleeps++;
		} else if (wait->waker && wait->reason != WP_REASON_LOCK) {
			return 0;
		}
	}
	return sleeps >= 3 && asleep > (thread->end - thread->start) / 10 * 9 ? longest : 0;
}

static void find_awaited(struct joins *j)
{
	struct wp_builder *builder = j->builder;
	for (size_t i = 0; i < builder->n_waits; i++) {
		struct wp_wait *wait = &builder->waits[i];
		if (wait->reason != WP_REASON_JOIN || !wait->waker || j->awaited[wait->waker])
			continue;
		j->awaited[wait->waker] = true;
		if (wait->until - wait->start < ticking_period(builder, wait->waker) / 10 * 11)
			wait->waker = 0; /* it sat out the rest of one tick, and would do so at any speed */
	}
}

/* When `creator` had done, since `from`, more than starting a row of threads takes. */
static uint64_t past_forking(const struct wp_run *run, uint32_t creator, uint64_t from, uint64_t ns)
{
	const struct wp_span *end = run->threads[creator].spans + run->threads[creator].n_spans;
	const struct wp_span *span = wp_span_at(run, creator, from);
	uint64_t spent = 0;
	for (int i = 0; span < end && i < MAX_LOOK_AHEAD; span++, i++) {
		if (span->state != WP_RUNNABLE && wp_span_end(span) > from)
			spent += wp_span_end(span) - MAX(from, (uint64_t)span->start);
		if (spent > ns)
			break;
	}
	return span->start;
}

/* `blocked_joins` are the times at which the creator's blocking joins returned. */
static uint64_t window_end(const struct wp_builder *builder, uint32_t id,
                           const struct wp_entries *blocked_joins)
{
	const struct wp_run *run = builder->run;
	const struct wp_thread *thread = &run->threads[id];
	const struct wp_entries *forks = &builder->children[thread->creator];
	uint64_t work = wp_work_between(thread, thread->start, thread->end, NULL);
	uint64_t free = past_forking(run, thread->creator, thread->start, work / 10);
	size_t fork = wp_entries_below(forks, MAX(thread->end, free));
	size_t join = wp_entries_below(blocked_joins, thread->end);
	uint64_t end = run->threads[thread->creator].end;
	if (fork < forks->n)
		end = MIN(end, forks->at[fork].key);
	return join < blocked_joins->n ? MIN(end, blocked_joins->at[join].key) : end;
}

/* The time in [ended, limit] that has the most of what `creator` did during [began, ended] before
 * it, and the least of anything else. */
static uint64_t change_of_activity(struct joins *j, uint32_t creator, uint64_t began,
                                   uint64_t ended, uint64_t limit)
{
	const struct wp_run *run = j->builder->run;
	const struct wp_thread *thread = &run->threads[creator];
	const struct wp_span *at = wp_span_at(run, creator, ended);
	j->search++;
	for (ptrdiff_t i = at - thread->spans;
	     i >= 0 && at - &thread->spans[i] < MAX_LOOK_BACK && wp_span_end(&thread->spans[i]) > began;
	     i--)
		j->seen[wp_owner_function(run, thread->spans[i].stack)] = j->search;

	int64_t score = 0, best = 0;
	uint64_t change = ended;
	for (; at < thread->spans + thread->n_spans && at->start < limit; at++) {
		uint64_t end = MIN(limit, wp_span_end(at));
		int64_t length = (int64_t)(end - MAX(ended, (uint64_t)at->start));
		score += j->seen[wp_owner_function(run, at->stack)] == j->search ? length : -length;
		if (score >= best) {
			best = score;
			change = end;
		}
	}
	return change;
}

static bool is_sibling_thread(const struct wp_run *run, uint32_t id)
{
	const struct wp_thread *thread = &run->threads[id];
	return thread->exited && thread->process == run->threads[thread->creator].process;
}

static void place_joins(struct joins *j, uint32_t creator)
{
	struct wp_builder *builder = j->builder;
	const struct wp_thread *threads = builder->run->threads;
	g_auto(WpEntries) blocked_joins = {0}, windows = {0};
	for (size_t i = builder->first_wait[creator]; i < builder->first_wait[creator + 1]; i++)
		if (builder->waits[i].reason == WP_REASON_JOIN)
			wp_entries_add(&blocked_joins, builder->waits[i].until, 0, 0);
	for (size_t i = 0; i < builder->children[creator].n; i++) {
		uint32_t id = builder->children[creator].at[i].a;
		uint64_t end = threads[id].end;
		bool safe = wp_entries_below(&blocked_joins, end) < blocked_joins.n ||
		            end + EXIT_NS < threads[builder->leaders[threads[id].process]].end;
		if (is_sibling_thread(builder->run, id) && !j->awaited[id] && safe &&
		    end <= threads[creator].end && !ticking_period(builder, id))
			wp_entries_add(&windows, window_end(builder, id, &blocked_joins), id, 0);
	}
	wp_entries_sort(&windows);
	for (size_t i = 0, next; i < windows.n; i = next) {
		uint64_t limit = windows.at[i].key, began = UINT64_MAX, ended = 0;
		for (next = i; next < windows.n && windows.at[next].key == limit; next++) {
			began = MIN(began, threads[windows.at[next].a].start);
			ended = MAX(ended, threads[windows.at[next].a].end);
		}
		/* Among joins that did block, one that did not is no wild guess. */
		size_t join = wp_entries_below(&blocked_joins, limit);
		bool guessed = join >= blocked_joins.n || blocked_joins.at[join].key != limit;
		uint32_t gate = wp_gate_at(builder, creator,
		                           change_of_activity(j, creator, began, ended, limit), guessed);
		for (; i < next; i++)
			wp_gate_needs(builder, gate, windows.at[i].a, threads[windows.at[i].a].end);
	}
}

/* The outermost function of the program in the stack that a thread has in the middle of its life,
 * or 0 if it spends much of its life waiting. */
static uint32_t task_of(const struct wp_builder *builder, uint32_t id)
{
	const struct wp_run *run = builder->run;
	const struct wp_thread *thread = &run->threads[id];
	uint64_t life = thread->end - thread->start, waited = 0;
	for (size_t i = builder->first_wait[id]; i < builder->first_wait[id + 1]; i++)
		waited += builder->waits[i].until - builder->waits[i].start;
	uint32_t task = 0, node = wp_span_at(run, id, thread->start + life / 2)->stack;
	for (; node && waited <= life / 10; node = run->calls.nodes[node].parent)
		if (wp_calls_function(&run->calls, node)->code == WP_CODE_PROGRAM)
			task = run->calls.nodes[node].function;
	return task;
}

/* The creator has a part too if it runs the same task between two times. */
static void add_creators_part(struct joins *j, uint32_t creator, uint32_t task, uint64_t from,
                              uint64_t to)
{
	const struct wp_run *run = j->builder->run;
	const struct wp_span *end = run->threads[creator].spans + run->threads[creator].n_spans;
	struct wp_portion part = {.start = from, .end = from, .thread = creator};
	for (const struct wp_span *span = wp_span_at(run, creator, from);
	     span < end && span->start < to; span++)
		if (span->state == WP_RUNNING && wp_passes_through(&run->calls, span->stack, task))
			part.end = wp_span_end(span);
	g_array_append_val(j->parts, part);
}

/* Threads that were started together on one task split its work, and meet when they are joined. */
static void find_portions(struct joins *j, uint32_t creator)
{
	const struct wp_run *run = j->builder->run;
	const struct wp_entries *forks = &j->builder->children[creator];
	for (size_t i = 0, next; i < forks->n; i = next) {
		uint32_t task = 0;
		uint64_t first_end = UINT64_MAX;
		g_array_set_size(j->parts, 0);
		for (next = i; next < forks->n && forks->at[next].key < first_end; next++) {
			uint32_t id = forks->at[next].a;
			const struct wp_thread *thread = &run->threads[id];
			uint32_t own =
				is_sibling_thread(run, id) && !thread->team ? task_of(j->builder, id) : 0;
			if (!own || (task && own != task))
				break;
			task = own;
			first_end = MIN(first_end, thread->end);
			struct wp_portion part = {.start = thread->start, .end = thread->end, .thread = id};
			g_array_append_val(j->parts, part);
		}
		if (next == i) {
			next++;
			continue;
		}
		add_creators_part(j, creator, task, forks->at[next - 1].key,
		                  next < forks->n ? forks->at[next].key : run->wall);
		const struct wp_span *span = wp_span_at(run, creator, first_end);
		bool working = wp_passes_through(&run->calls, span->stack, task);
		uint32_t site = span->stack;
		while (working && wp_passes_through(&run->calls, site, task))
			site = run->calls.nodes[site].parent;
		wp_add_portions(j->builder, j->parts, run->calls.nodes[site].owner);
	}
}

void wp_model_joins(struct wp_builder *builder)
{
	const struct wp_run *run = builder->run;
	g_autofree bool *awaited = g_new0(bool, run->n_threads);
	g_autofree uint32_t *seen = g_new0(uint32_t, run->calls.n_functions);
	g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct wp_portion));
	struct joins j = {builder, awaited, seen, 0, parts};
	find_awaited(&j);
	for (uint32_t creator = 1; creator < run->n_threads; creator++)
		if (builder->children[creator].n) {
			place_joins(&j, creator);
			find_portions(&j, creator);
		}
}
