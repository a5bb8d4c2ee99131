/* A loop that sleeps and looks again.
 *
 *     poller  .sleep.|.sleep.|.sleep.|.sleep.|--goes on--
 *     worker  -----------work-----------exit
 *
 * No event ties the two, and every sleep is ended by its timer. But the loop ends with the first
 * look after the worker stopped. So the loop is one wait, for the thread that exited, went idle or
 * left its long function in the last round; the rest of that round is the cost of polling. A
 * progress meter that is told to stop, and then joined, is the same case.
 *
 * A stop counts only if such stops were rare during the loop, and a loop only if it woke nobody.
 * The rule is wrong for a fixed number of sleeps in whose last one a thread happens to stop. It
 * misses a worker that sets the flag and goes on in the same function.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/sleep_loops.h"
#include "analysis/infer/timeline/spans.h"
#include "analysis/model/places.h"
#include "base/search.h"
#include "base/sort.h"

/* A thread goes idle only after more work than a short look takes. */
#define MIN_WORK_NS 1000000
/* Stops are rare if at most one sleep in this many has one. */
#define RARE_DIVISOR 4
/* From setting a flag to being seen to stop. */
#define STOPPING_NS 200000
/* A function is a thread's long one if it is on the stack at this many even steps of the loop. One
 * that has half of the time is so by chance once in 256. */
#define PROBES 8

struct stop {
	uint64_t time;
	uint32_t thread;
};
WP_DEFINE_ARRAY(stop_list, struct stop)

struct evidence {
	const struct wp_run *run;
	struct stop_list exits;
	struct stop_list *idles; /* by process */
	struct wp_ids *threads;  /* by process */
	struct wp_times *wakes;  /* by thread: when it ended a wait, interruptions aside */
	struct stop *joins;      /* by thread: who began to wait for its exit, and when */
};

static void collect_evidence(struct evidence *evidence, uint32_t id)
{
	const struct wp_run *run = evidence->run;
	const struct wp_thread *thread = &run->threads[id];
	bool is_main = id == run->main_threads[thread->process];
	uint64_t work = 0;
	WP_EACH_SPAN (span, thread) {
		const struct wp_thread *waker = &run->threads[span->waker];
		if (waker->exited && waker->exit_time <= wp_span_end(span))
			evidence->joins[span->waker] = (struct stop){span->start, id};
		else if (span->waker && span->rule != WP_RULE_INTERRUPTION &&
		         span->reason != WP_REASON_LOCK)
			wp_times_add(&evidence->wakes[span->waker], wp_span_end(span));
		work += span->state == WP_RUNNING ? wp_span_length(span) : 0;
		if (span->state != WP_BLOCKED || span->reason == WP_REASON_LOCK ||
		    wp_reason_is_storage(span->reason))
			continue;
		if (work >= MIN_WORK_NS && !thread->periodic)
			stop_list_add(&evidence->idles[thread->process], (struct stop){span->start, id});
		work = 0;
	}
	/* Another process sees an exit only when it is complete. */
	if (thread->exited && !thread->killer)
		stop_list_add(&evidence->exits,
		              (struct stop){is_main ? thread->end : thread->exit_time, id});
	if (thread->n_spans)
		wp_ids_add(&evidence->threads[thread->process], id);
}

/* The loop's own sleeps and commands say nothing of what it waits for. */
static bool is_own(const struct wp_run *run, const struct wp_sleep_loop *loop, uint32_t id)
{
	const struct wp_thread *thread = &run->threads[id];
	const struct wp_span *first = &run->threads[loop->thread].spans[loop->first];
	bool brief = thread->end - thread->start <= 2 * (loop->look_ns + wp_span_length(first));
	return id == loop->thread || (thread->creator == loop->thread && brief);
}

/* The last of `stops` from the loop's last round, up to `slack` after it, if they are rare. */
static struct stop find_stop(const struct wp_run *run, const struct wp_sleep_loop *loop,
                             const struct stop_list *stops, uint64_t slack)
{
	const struct wp_span *spans = run->threads[loop->thread].spans;
	uint64_t round = wp_span_end(&spans[loop->previous]);
	uint64_t end = wp_span_end(&spans[loop->last]) + slack;
	struct stop found = {0};
	uint32_t earlier = 0;
	for (size_t at = WP_COUNT_BEFORE(i, stops->n, stops->at[i].time <= spans[loop->first].start);
	     at < stops->n && stops->at[at].time <= end; at++) {
		const struct stop *stop = &stops->at[at];
		if (is_own(run, loop, stop->thread))
			continue;
		if (stop->time <= round && ++earlier * RARE_DIVISOR > loop->sleeps)
			break;
		if (stop->time > round && run->threads[stop->thread].start <= spans[loop->last].start)
			found = *stop;
	}
	return found;
}

static bool is_in(const struct wp_run *run, uint32_t thread, uint64_t time, uint32_t function)
{
	return wp_passes_through(&run->calls, wp_span_at(run, thread, time)->stack, function);
}

/* When the thread left, in the loop's last sleep, a function that it had been in all along; or 0.
 */
static uint64_t time_of_moving_on(const struct wp_run *run, const struct wp_sleep_loop *loop,
                                  uint32_t id)
{
	const struct wp_span *spans = run->threads[loop->thread].spans;
	uint64_t start = spans[loop->first].start, from = spans[loop->last].start;
	uint64_t to = wp_span_end(&spans[loop->last]) + run->sample_period;
	if (id == loop->thread || run->threads[id].start > from || run->threads[id].end <= to)
		return 0;
	const struct wp_span *span = wp_span_at(run, id, from - MIN(from, run->sample_period));
	uint32_t left = 0;
	if (span->waker)
		return 0; /* it went on because it was woken, perhaps by the loop */
	for (uint32_t node = span->stack; node; node = run->calls.nodes[node].parent)
		if (wp_calls_function(&run->calls, node)->code == WP_CODE_PROGRAM &&
		    !is_in(run, id, to, run->calls.nodes[node].function))
			left = run->calls.nodes[node].function;
	for (int probe = 1; left && probe <= PROBES; probe++)
		if (!is_in(run, id, start + (from - start) * probe / (PROBES + 1), left) ||
		    (is_in(run, id, to + (to - from) * probe / PROBES, left)))
			return 0;
	while (left && wp_passes_through(&run->calls, span->stack, left))
		span++;
	return left ? MAX((uint64_t)span->start, from + 1) : 0;
}

static struct stop find_moving_on(const struct evidence *evidence, const struct wp_sleep_loop *loop)
{
	const struct wp_run *run = evidence->run;
	const struct wp_ids *threads = &evidence->threads[run->threads[loop->thread].process];
	struct stop found = {0};
	/* Each thread may move on once, by chance. */
	if ((threads->n - 1) * RARE_DIVISOR > loop->sleeps)
		return found;
	WP_EACH (thread, *threads) {
		uint64_t time = time_of_moving_on(run, loop, *thread);
		found = time > found.time ? (struct stop){time, *thread} : found;
	}
	return found;
}

/* A thread that asks for the poller's exit in its last round, or in its last look. */
static struct stop find_joiner(const struct evidence *evidence, const struct wp_sleep_loop *loop)
{
	const struct wp_thread *thread = &evidence->run->threads[loop->thread];
	struct stop join = evidence->joins[loop->thread];
	uint64_t end = wp_span_end(&thread->spans[loop->last]);
	bool leaves = thread->exit_time <= end + 2 * loop->look_ns + STOPPING_NS;
	return leaves && join.time > wp_span_end(&thread->spans[loop->previous]) ? join
	                                                                         : (struct stop){0};
}

static struct stop find_ender(const struct evidence *evidence, const struct wp_sleep_loop *loop,
                              uint64_t slack)
{
	const struct wp_run *run = evidence->run;
	const struct wp_thread *thread = &run->threads[loop->thread];
	const struct wp_times *wakes = &evidence->wakes[loop->thread];
	size_t wake = WP_COUNT_BEFORE(i, wakes->n, wakes->at[i] <= thread->spans[loop->first].start);
	if (wake < wakes->n && wakes->at[wake] <= thread->spans[loop->last].start)
		return (struct stop){0};
	struct stop join = find_joiner(evidence, loop);
	if (join.thread)
		return join;
	struct stop exit = find_stop(run, loop, &evidence->exits, slack);
	struct stop idle = find_stop(run, loop, &evidence->idles[thread->process], slack);
	if (exit.thread || idle.thread)
		return exit.time > idle.time ? exit : idle;
	return find_moving_on(evidence, loop);
}

/* Nothing needs a child that only slept for the loop. */
static void make_attempt(struct wp_run *run, struct wp_span *sleep)
{
	if (sleep->waker)
		run->threads[sleep->waker].periodic = true;
	sleep->waker = sleep->waker_stack = 0;
	sleep->reason = WP_REASON_TIMER;
	sleep->flags |= WP_SPAN_RETRIED;
	sleep->rule = WP_RULE_POLLING;
}

static void end_loop(struct wp_run *run, const struct wp_sleep_loop *loop, struct stop ender,
                     struct wp_splits *splits)
{
	struct wp_thread *thread = &run->threads[loop->thread];
	uint32_t last = ender.time > thread->spans[loop->last].start ? loop->last : loop->previous;
	for (uint32_t i = loop->first; i <= last; i++)
		if (wp_is_sleep(run, loop->thread, &thread->spans[i]))
			make_attempt(run, &thread->spans[i]);
	thread->spans[last].flags &= ~WP_SPAN_RETRIED;
	wp_span_infer_waker(&thread->spans[last], ender.thread, WP_RULE_POLLING);
	struct wp_change split = {ender.time, last};
	if (split.time < wp_span_end(&thread->spans[last]))
		wp_splits_add(splits, split);
	thread->periodic = false;
}

/* A thread that is seen to stop just after a look may have set the flag before it. But it may as
 * well have been told to stop. So it counts only where most of the thread's loops are polling. */
static void resolve_thread(struct wp_run *run, const struct evidence *evidence,
                           const struct wp_sleep_loop *loops, size_t count)
{
	g_autofree struct stop *enders = g_new(struct stop, count);
	g_auto(wp_splits) splits = {0};
	size_t resolved = 0;
	for (size_t i = 0; i < count; i++) {
		enders[i] = find_ender(evidence, &loops[i], 0);
		resolved += enders[i].thread != 0;
	}
	for (size_t i = 0; 2 * resolved > count && i < count; i++)
		if (!enders[i].thread)
			enders[i] = find_ender(evidence, &loops[i], STOPPING_NS);
	for (size_t i = 0; i < count; i++)
		if (enders[i].thread)
			end_loop(run, &loops[i], enders[i], &splits);
	if (splits.n)
		wp_split_spans(&run->threads[loops->thread], &splits);
}

void wp_infer_polling(struct wp_run *run)
{
	g_auto(wp_sleep_loops) loops = wp_find_sleep_loops(run);
	if (!loops.n)
		return;
	uint32_t n_processes = run->tables->n_processes;
	g_autofree struct stop *joins = g_new0(struct stop, run->n_threads);
	struct evidence evidence = {.run = run,
	                            .idles = g_new0(struct stop_list, n_processes),
	                            .threads = g_new0(struct wp_ids, n_processes),
	                            .wakes = g_new0(struct wp_times, run->n_threads),
	                            .joins = joins};
	for (uint32_t id = 1; id < run->n_threads; id++)
		collect_evidence(&evidence, id);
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
	wp_ids_free_each(evidence.threads, n_processes);
	wp_times_free_each(evidence.wakes, run->n_threads);
}
