/* Merges each thread's spans, waits and marks into its program. */

#include "analysis/model/aside.h"
#include "analysis/replay/builder.h"

/* Wake-up times are counted by their number of bits, to find the usual one. */
#define WAKEUP_CLASSES 64
#define MAX_WAKEUP_NS 200000 /* no CPU takes longer to leave its deepest sleep */

/* Two work at once, on different threads. */
struct writer {
	struct wp_builder *builder;
	const uint32_t *birth_gates; /* by thread */

	uint64_t wakeups[WAKEUP_CLASSES], wakeup_ns[WAKEUP_CLASSES];
	uint64_t cpu_ns, throttled_ns;

	/* Of the thread being written. */
	struct wp_program program;
	size_t room;
	const struct wp_entry *mark, *end_of_marks;
	const struct wp_entry *idle, *end_of_idle;
	uint64_t queued;             /* for a CPU, since its last step */
	uint64_t napped;             /* inside a wait, since its last step */
} __attribute__((aligned(128))); /* so that the two share no cache line */

static inline void put(struct writer *w, struct wp_step step)
{
	struct wp_program *program = &w->program;
	if (program->n_steps == w->room) {
		w->room += w->room / 2;
		program->steps = g_renew(struct wp_step, program->steps, w->room);
	}
	program->steps[program->n_steps++] = step;
}

/* `span` may be NULL. */
static void put_work(struct writer *w, uint64_t ns, const struct wp_span *span, unsigned flags)
{
	uint32_t stack = span ? span->stack : 0;
	if (w->napped)
		put(w, (struct wp_step){.ns = w->napped, .kind = WP_STEP_DELAY, .flags = WP_STEP_FILLER});
	if (flags & WP_STEP_FILLER) {
		flags = WP_STEP_FILLER | WP_STEP_OVERHEAD;
		stack = 0;
	}
	struct wp_step *last = &w->program.steps[w->program.n_steps - 1];
	if (!w->queued && last->kind == WP_STEP_WORK && last->stack == stack && last->flags == flags)
		last->ns += ns;
	else
		put(w, (struct wp_step){.ns = ns,
		                        .kind = WP_STEP_WORK,
		                        .flags = flags,
		                        .reason = stack ? span->reason : 0,
		                        .stack = stack,
		                        .arg = MIN(w->queued, UINT32_MAX)});
	w->cpu_ns += ns;
	w->queued = w->napped = 0;
}

/* A thread that queued has to get a CPU before its next step, even if it then needs no time. */
static void finish_queueing(struct writer *w)
{
	if (w->queued)
		put_work(w, 0, NULL, WP_STEP_OVERHEAD);
}

static void put_runnable(struct writer *w, const struct wp_span *span, uint64_t from, uint64_t to,
                         unsigned flags)
{
	flags |=
		WP_STEP_OVERHEAD | (span->flags & WP_SPAN_PREEMPTED ? WP_STEP_OUTSIDER : WP_STEP_WAKEUP);
	for (; w->idle < w->end_of_idle && w->idle[0].key < to; w->idle += 2) {
		uint64_t start = MAX(from, w->idle[0].key), end = MIN(to, w->idle[1].key);
		if (start < end) {
			w->queued += start - from;
			put_work(w, end - start, span, flags);
			from = end;
			if ((flags & WP_STEP_WAKEUP) && end - start == wp_span_length(span)) {
				w->wakeups[g_bit_storage(end - start)]++;
				w->wakeup_ns[g_bit_storage(end - start)] += end - start;
			}
		}
		if (w->idle[1].key > to)
			break;
	}
	w->queued += to - from;
}

/* A part of a span, with no mark inside. `flags` is 0 or WP_STEP_FILLER. */
static void put_piece(struct writer *w, const struct wp_span *span, uint64_t from, uint64_t to,
                      unsigned flags)
{
	if (from >= to)
		return;
	if (span->state == WP_RUNNABLE) {
		put_runnable(w, span, from, to, flags);
	} else if (wp_span_on_cpu(span)) {
		put_work(w, to - from, span, flags | (span->reason ? WP_STEP_OVERHEAD : 0));
	} else if (flags) {
		w->napped += to - from;
	} else {
		finish_queueing(w);
		put(w, (struct wp_step){.ns = to - from,
		                        .kind = WP_STEP_DELAY,
		                        .reason = span->reason,
		                        .stack = span->state == WP_UNKNOWN ? 0 : span->stack});
		if (span->state == WP_THROTTLED)
			w->throttled_ns += to - from;
	}
}

static uint64_t next_mark_time(const struct writer *w)
{
	return w->mark < w->end_of_marks ? w->mark->key >> WP_MARK_KIND_BITS : UINT64_MAX;
}

static void put_mark(struct writer *w)
{
	const struct wp_entry *mark = w->mark++;
	put(w, (struct wp_step){.ns = mark->key >> WP_MARK_KIND_BITS,
	                        .kind = mark->key & ((1 << WP_MARK_KIND_BITS) - 1),
	                        .flags = mark->a & ((1 << WP_MARK_FLAG_BITS) - 1),
	                        .stack = mark->a >> WP_MARK_FLAG_BITS,
	                        .arg = mark->b});
}

/* The span from `from` on, cut at its marks. */
static void put_span(struct writer *w, const struct wp_span *span, uint64_t from)
{
	uint64_t end = wp_span_end(span);
	for (uint64_t time; (time = next_mark_time(w)) < end; from = MAX(from, time)) {
		put_piece(w, span, from, time, 0);
		if (span->state != WP_RUNNABLE)
			finish_queueing(w);
		put_mark(w);
	}
	put_piece(w, span, from, end, 0);
}

static void put_wait(struct writer *w, const struct wp_span *spans, const struct wp_wait *wait)
{
	/* The thread got no further during the wait, so marks inside it stand before it. */
	finish_queueing(w);
	while (next_mark_time(w) < wait->until)
		put_mark(w);
	if (wait->fate == WP_FATE_STEP) {
		put(w, (struct wp_step){.ns = wait->until,
		                        .kind = wait->kind,
		                        .reason = wait->reason,
		                        .stack = wait->kind == WP_STEP_SLOT ? wait->pool : wait->stack,
		                        .arg = wait->arg});
		for (uint32_t i = wait->first; i <= wait->last; i++)
			put_piece(w, &spans[i], spans[i].start, MIN(wait->until, wp_span_end(&spans[i])),
			          WP_STEP_FILLER);
		w->queued = w->napped = 0;
	}
	for (uint32_t i = wait->first; i <= wait->last; i++)
		if (wp_span_end(&spans[i]) > wait->until)
			put_span(w, &spans[i], MAX(wait->until, (uint64_t)spans[i].start));
}

static void write_program(void *writer, uint32_t id)
{
	struct writer *w = writer;
	uint32_t birth_gate = w->birth_gates[id];
	struct wp_builder *builder = w->builder;
	const struct wp_thread *thread = &builder->run->threads[id];
	struct wp_entries *marks = &builder->marks[id], *idle = &builder->idle_cpus[id];
	if (!thread->n_spans)
		return;
	wp_entries_sort(marks);
	w->mark = w->end_of_marks = marks->at;
	w->idle = w->end_of_idle = idle->at;
	if (marks->n)
		w->end_of_marks += marks->n;
	if (idle->n)
		w->end_of_idle += idle->n;

	w->room = thread->n_spans + marks->n + 2;
	w->program = (struct wp_program){.steps = g_new(struct wp_step, w->room)};
	put(w, (struct wp_step){.ns = thread->start,
	                        .kind = birth_gate ? WP_STEP_WAIT : WP_STEP_DELAY,
	                        .reason = birth_gate ? WP_REASON_OTHER : WP_REASON_NONE,
	                        .arg = birth_gate});
	size_t wait = builder->first_wait[id];
	for (uint32_t i = 0; i < thread->n_spans; i++) {
		if (wait < builder->first_wait[id + 1] && builder->waits[wait].first == i &&
		    builder->waits[wait++].fate != WP_FATE_KEEP) {
			put_wait(w, thread->spans, &builder->waits[wait - 1]);
			i = builder->waits[wait - 1].last;
		} else {
			put_span(w, &thread->spans[i], thread->spans[i].start);
		}
	}
	finish_queueing(w);
	while (w->mark < w->end_of_marks)
		put_mark(w);
	put(w, (struct wp_step){.kind = WP_STEP_EXIT});
	builder->graph->programs[id] = w->program;
	wp_entries_clear(marks);
	wp_entries_clear(idle);
}

/* The mean of the class that holds the median. */
static uint64_t usual_wakeup(const struct writer *w)
{
	uint64_t count = 0, below = 0;
	for (int i = 0; i < WAKEUP_CLASSES; i++)
		count += w->wakeups[i];
	for (int i = 0; count && i < WAKEUP_CLASSES; i++) {
		below += w->wakeups[i];
		if (2 * below >= count && w->wakeups[i])
			return w->wakeup_ns[i] / w->wakeups[i];
	}
	return 0;
}

void wp_write_programs(struct wp_builder *builder)
{
	const struct wp_run *run = builder->run;
	for (size_t i = 0; i < builder->n_waits; i++) {
		struct wp_wait *wait = &builder->waits[i];
		if (wait->fate == WP_FATE_KEEP && wait->waker) {
			wp_wait_becomes(wait, WP_STEP_WAIT, wp_gate_new(builder));
			wp_gate_needs(builder, wait->arg, wait->waker, wait->until);
		}
	}
	g_autofree uint32_t *birth_gates = g_new0(uint32_t, run->n_threads);
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (size_t i = 0; i < builder->children[id].n; i++) {
			const struct wp_entry *fork = &builder->children[id].at[i];
			birth_gates[fork->a] = wp_gate_new(builder);
			wp_gate_needs(builder, birth_gates[fork->a], id, fork->key);
		}

	struct writer w = {.builder = builder, .birth_gates = birth_gates}, other = w;
	wp_aside_share(run, run->n_threads, write_program, &w, &other);
	for (int i = 0; i < WAKEUP_CLASSES; i++) {
		w.wakeups[i] += other.wakeups[i];
		w.wakeup_ns[i] += other.wakeup_ns[i];
	}
	builder->graph->cpu_ns = w.cpu_ns + other.cpu_ns;
	builder->graph->throttled_ns = w.throttled_ns + other.throttled_ns;
	builder->graph->wakeup_ns = MIN(usual_wakeup(&w), MAX_WAKEUP_NS);
}
