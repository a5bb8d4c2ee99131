/* A loop that sleeps and looks again.
 *
 *     poller  .sleep.|.sleep.|.sleep.|.sleep.|--goes on--
 *     worker  -----------work-----------exit
 *
 * No event ties the two, and every sleep is ended by its timer. But the loop ends with the first
 * look after the worker stopped. So the loop is one wait, for the thread that exited or went idle
 * during its last sleep; the rest of that sleep is the cost of polling. A progress meter that is
 * told to stop, and then joined, is the same case.
 *
 * A stop counts only if such stops were rare during the loop, and a loop only if it woke nobody.
 * The rule is wrong for a fixed number of sleeps in whose last one a thread happens to stop. It
 * misses a worker that sets the flag and goes on working.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"
#include "base/search.h"
#include "base/sort.h"

/* With fewer sleeps, a chance stop falls into the last too often. */
#define MIN_SLEEPS 4
/* A look is short: at most this long, or this part of the sleep before it. */
#define LOOK_NS 500000
#define LOOK_DIVISOR 10
/* A thread goes idle only after more work than a look takes. */
#define MIN_WORK_NS (2 * LOOK_NS)
/* Stops are rare if at most one sleep in this many has one. */
#define RARE_DIVISOR 4
/* From setting a flag to being seen to stop. */
#define STOPPING_NS 200000

struct stop {
	uint64_t time;
	uint32_t thread;
};
WP_DEFINE_ARRAY(stop_list, struct stop)

struct loop {
	uint32_t thread, first, last; /* its sleeps' spans */
	uint32_t sleeps;
	struct stop ender;
};
WP_DEFINE_ARRAY(loop_list, struct loop)

struct evidence {
	struct stop_list exits;
	struct stop_list *idles; /* by process */
	struct wp_times *wakes;  /* by thread: when it ended a wait, interruptions aside */
};

static bool is_sleep(const struct wp_span *span)
{
	return span->state == WP_BLOCKED && span->reason == WP_REASON_TIMER && !span->waker;
}

static void list_loops(const struct wp_run *run, uint32_t id, struct loop_list *loops)
{
	const struct wp_thread *thread = &run->threads[id];
	struct loop loop = {0};
	uint64_t work = 0;
	for (uint32_t i = 0; i <= thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i], *last = &thread->spans[loop.last];
		work += span->state == WP_RUNNING ? wp_span_length(span) : 0;
		if (span->state != WP_UNKNOWN &&
		    (span->state != WP_BLOCKED || span->reason == WP_REASON_LOCK))
			continue;
		if (loop.sleeps && is_sleep(span) && span->stack == last->stack &&
		    work <= MAX(LOOK_NS, wp_span_length(last) / LOOK_DIVISOR)) {
			loop.last = i;
			loop.sleeps++;
		} else {
			if (loop.sleeps >= MIN_SLEEPS && last + 1 < thread->spans + thread->n_spans &&
			    last[1].state != WP_UNKNOWN)
				loop_list_add(loops, loop);
			loop = (struct loop){id, i, i, .sleeps = is_sleep(span)};
		}
		work = 0;
	}
}

static void gather(const struct wp_run *run, uint32_t id, struct evidence *evidence)
{
	const struct wp_thread *thread = &run->threads[id];
	uint64_t work = 0;
	for (const struct wp_span *span = thread->spans; span < thread->spans + thread->n_spans;
	     span++) {
		if (span->waker && span->rule != WP_RULE_INTERRUPTION)
			wp_times_add(&evidence->wakes[span->waker], wp_span_end(span));
		work += span->state == WP_RUNNING ? wp_span_length(span) : 0;
		if (span->state != WP_BLOCKED || span->reason == WP_REASON_LOCK ||
		    span->reason == WP_REASON_DISK || span->reason == WP_REASON_PAGE_FAULT)
			continue;
		if (work >= MIN_WORK_NS && !thread->periodic)
			stop_list_add(&evidence->idles[thread->process], (struct stop){span->start, id});
		work = 0;
	}
	/* Another process sees an exit only when it is complete. */
	if (thread->exited && !thread->killer)
		stop_list_add(&evidence->exits,
		              (struct stop){id == run->main_threads[thread->process] ? thread->end
		                                                                     : thread->exit_time,
		                            id});
}

/* The last of `stops` that is another thread's, from the loop's last sleep up to `slack` after it.
 */
static struct stop find_ender(const struct wp_run *run, const struct loop *loop,
                              const struct stop_list *stops, uint64_t slack)
{
	const struct wp_span *spans = run->threads[loop->thread].spans, *last = &spans[loop->last];
	size_t before = WP_COUNT_BEFORE(i, stops->n, stops->at[i].time <= spans[loop->first].start);
	size_t during = WP_COUNT_BEFORE(i, stops->n, stops->at[i].time <= last->start);
	size_t after = WP_COUNT_BEFORE(i, stops->n, stops->at[i].time <= wp_span_end(last) + slack);
	while (after > during && stops->at[after - 1].thread == loop->thread)
		after--;
	bool rare = (during - before) * RARE_DIVISOR <= loop->sleeps;
	return after > during && rare ? stops->at[after - 1] : (struct stop){0};
}

static bool resolve(const struct wp_run *run, const struct evidence *evidence, struct loop *loop,
                    uint64_t slack)
{
	const struct wp_thread *thread = &run->threads[loop->thread];
	const struct wp_times *wakes = &evidence->wakes[loop->thread];
	size_t wake = WP_COUNT_BEFORE(i, wakes->n, wakes->at[i] <= thread->spans[loop->first].start);
	if (wake < wakes->n && wakes->at[wake] <= thread->spans[loop->last].start)
		return false;
	struct stop exit = find_ender(run, loop, &evidence->exits, slack);
	struct stop idle = find_ender(run, loop, &evidence->idles[thread->process], slack);
	loop->ender = exit.time > idle.time ? exit : idle;
	if (run->threads[loop->ender.thread].start > thread->spans[loop->last].start)
		loop->ender.thread = 0;
	return loop->ender.thread;
}

/* `loops` are those of one thread. */
static void apply(struct wp_run *run, const struct loop *loops, size_t count)
{
	struct wp_thread *thread = &run->threads[loops->thread];
	g_autoptr(GArray) splits = g_array_new(false, false, sizeof(struct wp_change));
	for (const struct loop *loop = loops; loop < loops + count; loop++) {
		if (!loop->ender.thread)
			continue;
		for (struct wp_span *span = &thread->spans[loop->first]; span < &thread->spans[loop->last];
		     span++)
			if (is_sleep(span)) {
				span->flags |= WP_SPAN_RETRIED;
				span->rule = WP_RULE_POLLING;
			}
		wp_span_infer_waker(&thread->spans[loop->last], loop->ender.thread, WP_RULE_POLLING);
		run->quality.inferred_edges++;
		struct wp_change split = {loop->ender.time, loop->last};
		if (split.time < wp_span_end(&thread->spans[loop->last]))
			g_array_append_val(splits, split);
		thread->periodic = false;
	}
	if (splits->len)
		wp_split_spans(thread, splits);
}

/* A thread that is seen to stop just after a look may have set the flag before it. But it may as
 * well have been told to stop. So it counts only where most of the thread's loops are polling. */
static void resolve_thread(struct wp_run *run, const struct evidence *evidence, struct loop *loops,
                           size_t count)
{
	size_t resolved = 0;
	for (size_t i = 0; i < count; i++)
		resolved += resolve(run, evidence, &loops[i], 0);
	for (size_t i = 0; 2 * resolved > count && i < count; i++)
		if (!loops[i].ender.thread)
			resolve(run, evidence, &loops[i], STOPPING_NS);
	apply(run, loops, count);
}

void wp_infer_polling(struct wp_run *run)
{
	g_auto(loop_list) loops = {0};
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans)
			list_loops(run, id, &loops);
	if (!loops.n)
		return;
	uint32_t n_processes = run->tables->n_processes;
	struct evidence evidence = {.idles = g_new0(struct stop_list, n_processes),
	                            .wakes = g_new0(struct wp_times, run->n_threads)};
	for (uint32_t id = 1; id < run->n_threads; id++)
		gather(run, id, &evidence);
	WP_SORT_BY(evidence.exits, time);
	for (uint32_t process = 0; process < n_processes; process++)
		WP_SORT_BY(evidence.idles[process], time);
	for (size_t i = 0, next; i < loops.n; i = next) {
		struct wp_times *wakes = &evidence.wakes[loops.at[i].thread];
		wp_sort_by_key(wakes->at, wakes->n, sizeof *wakes->at, 0);
		for (next = i; next < loops.n && loops.at[next].thread == loops.at[i].thread;)
			next++;
		resolve_thread(run, &evidence, &loops.at[i], next - i);
	}
	stop_list_clear(&evidence.exits);
	stop_list_free_each(evidence.idles, n_processes);
	wp_times_free_each(evidence.wakes, run->n_threads);
}
