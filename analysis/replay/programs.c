/* Merges spans, waits and marks into the program of each thread and task. */
#include "analysis/replay/builder.h"
#include "base/parallel.h"
#include "base/search.h"
#include "base/sort.h"

/* Wake-up times are counted by their number of bits, to find the usual one. */
#define WAKEUP_CLASSES 64
#define MAX_WAKEUP_NS 200000 /* no CPU takes longer to leave its deepest sleep */

WP_DEFINE_ARRAY(step_list, struct wp_step)

struct totals {
	uint64_t wakeups[WAKEUP_CLASSES], wakeup_ns[WAKEUP_CLASSES];
	uint64_t cpu_ns, throttled_ns;
};

/* Per-worker state. Programs are written in parallel, one program per worker. */
struct writer {
	const struct wp_builder *builder;
	struct totals totals;

	/* Of the program being written. */
	struct step_list steps;
	struct wp_ids stretches; /* by step, for a task */
	const struct wp_marks *marks;
	size_t next_mark;
	uint64_t queued; /* for a CPU, since its last step */
	uint64_t napped; /* inside a wait, since its last step */

	/* Of the segment being written. */
	const struct wp_segment *segment;
	const struct wp_thread *thread;
	size_t first_step; /* steps before it are not merged with later ones */
	size_t next_idle;  /* in the thread's `idle_cpus` */
	uint32_t span;
} __attribute__((aligned(128))); /* so that no two share a cache line */

static void put(struct writer *w, struct wp_step step)
{
	step_list_add(&w->steps, step);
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
	struct wp_step *last = w->steps.n > w->first_step ? &WP_LAST(w->steps) : NULL;
	if (!w->queued && last && last->kind == WP_STEP_WORK && last->stack == stack &&
	    last->flags == flags)
		last->ns += ns;
	else
		put(w, (struct wp_step){.ns = ns,
		                        .kind = WP_STEP_WORK,
		                        .flags = flags,
		                        .reason = stack ? span->reason : 0,
		                        .stack = stack,
		                        .arg = MIN(w->queued, UINT32_MAX)});
	w->totals.cpu_ns += ns;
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
	const struct wp_times *idle = &w->builder->graph->model->idle_cpus[w->segment->thread];
	/* A job's process starts inside its task, where no sleep comes before it. */
	bool starts_job = span == w->thread->spans && w->segment->program != w->segment->thread;
	bool woken = !(span->flags & WP_SPAN_PREEMPTED) && !starts_job;
	flags |= WP_STEP_OVERHEAD | (woken ? WP_STEP_WAKEUP : WP_STEP_OUTSIDER);
	for (; w->next_idle + 1 < idle->n && idle->at[w->next_idle] < to; w->next_idle += 2) {
		const uint64_t *pair = &idle->at[w->next_idle];
		uint64_t start = MAX(from, pair[0]), end = MIN(to, pair[1]);
		if (start < end) {
			w->queued += start - from;
			put_work(w, end - start, span, flags);
			from = end;
			if ((flags & WP_STEP_WAKEUP) && end - start == wp_span_length(span)) {
				w->totals.wakeups[g_bit_storage(end - start)]++;
				w->totals.wakeup_ns[g_bit_storage(end - start)] += end - start;
			}
		}
		if (pair[1] > to)
			break;
	}
	w->queued += to - from;
}

/* A part of one span, with no mark inside. */
static void put_piece(struct writer *w, const struct wp_span *span, uint64_t from, uint64_t to,
                      unsigned flags)
{
	if (from >= to)
		return;
	if (span->state == WP_RUNNABLE) {
		put_runnable(w, span, from, to, flags);
	} else if (wp_span_on_cpu(span)) {
		put_work(w, to - from, span, flags | (span->reason ? WP_STEP_OVERHEAD : 0));
	} else if (flags & WP_STEP_FILLER) {
		w->napped += to - from;
	} else {
		finish_queueing(w);
		put(w, (struct wp_step){.ns = to - from,
		                        .kind = WP_STEP_DELAY,
		                        .flags = flags,
		                        .reason = span->reason,
		                        .stack = span->state == WP_UNKNOWN ? 0 : span->stack});
		if (span->state == WP_THROTTLED)
			w->totals.throttled_ns += to - from;
	}
}

/* The same, cut where the filter's time begins and ends. */
static void put_selected(struct writer *w, const struct wp_span *span, uint64_t from, uint64_t to)
{
	const struct wp_graph *graph = w->builder->graph;
	uint64_t start = from, end = to;
	if (graph->selected) {
		const bool *selected = graph->selected[w->segment->thread];
		start = selected && selected[span - w->thread->spans] ? CLAMP(graph->from, from, to) : to;
		end = CLAMP(graph->to, start, to);
	}
	put_piece(w, span, from, start, WP_STEP_UNSELECTED);
	put_piece(w, span, start, end, 0);
	put_piece(w, span, end, to, WP_STEP_UNSELECTED);
}

static uint64_t next_position(const struct writer *w)
{
	return w->next_mark < w->marks->n ? w->marks->at[w->next_mark].key / WP_RANKS : UINT64_MAX;
}

static void put_marks_before(struct writer *w, uint64_t position)
{
	while (next_position(w) < position)
		put(w, w->marks->at[w->next_mark++].step);
}

static const struct wp_span *span_at(struct writer *w, uint64_t time)
{
	while (wp_span_end(&w->thread->spans[w->span]) <= time)
		w->span++;
	return &w->thread->spans[w->span];
}

/* The segment's time between two waits, cut at its marks. */
static void put_time(struct writer *w, uint64_t from, uint64_t to)
{
	while (from < to) {
		const struct wp_span *span = span_at(w, from);
		uint64_t position = wp_segment_position(w->segment, from);
		if (next_position(w) <= position && span->state != WP_RUNNABLE)
			finish_queueing(w);
		put_marks_before(w, position + 1);
		uint64_t to_mark = next_position(w) - position, end = MIN(to, wp_span_end(span));
		end = from + MIN(end - from, to_mark);
		put_selected(w, span, from, end);
		from = end;
	}
}

/* The stack in which a periodic thread spent an interruption, going by its middle. */
static uint32_t interrupting_stack(const struct wp_run *run, const struct wp_wait *wait)
{
	return wp_span_at(run, wait->waker, wait->start + (wait->until - wait->start) / 2)->stack;
}

/* The step of a wait that ends in this segment, and from `from` on its fillers. */
static void put_wait(struct writer *w, const struct wp_wait *wait, uint64_t from)
{
	if (wait->cause == WP_WAIT_INTERRUPTION) {
		put(w, (struct wp_step){.ns = wait->until - from,
		                        .kind = WP_STEP_INTERRUPTION,
		                        .reason = wait->reason,
		                        .stack = interrupting_stack(w->builder->graph->run, wait)});
		return;
	}
	bool locks = wait->cause == WP_WAIT_RESOURCE;
	put(w, (struct wp_step){.ns = wait->until,
	                        .kind = locks ? WP_STEP_ACQUIRE : WP_STEP_WAIT,
	                        .reason = wait->reason,
	                        .stack = locks ? 0 : wait->stack,
	                        .arg = locks ? wait->id : w->builder->latch_of[wait->id]});
	for (uint64_t end; from < wait->until; from = end) {
		const struct wp_span *span = span_at(w, from);
		end = MIN(wait->until, wp_span_end(span));
		put_piece(w, span, from, end, WP_STEP_FILLER);
	}
	w->queued = w->napped = 0;
}

static void put_segment(struct writer *w, const struct wp_segment *segment)
{
	const struct wp_model *model = w->builder->graph->model;
	const struct wp_waits *waits = &model->waits[segment->thread];
	const struct wp_times *idle = &model->idle_cpus[segment->thread];
	w->segment = segment;
	w->thread = &model->run->threads[segment->thread];
	w->first_step = w->steps.n;
	w->span = wp_thread_span_at(w->thread, segment->start);
	w->next_idle = WP_COUNT_BEFORE(i, idle->n, idle->at[i] <= segment->start) / 2 * 2;

	bool first = segment == w->builder->segments.by_thread[segment->thread].at;
	size_t next = first ? 0 : WP_COUNT_BEFORE(i, waits->n, waits->at[i].until <= segment->start);
	uint64_t done = segment->start;
	for (; next < waits->n && waits->at[next].start <= segment->end; next++) {
		const struct wp_wait *wait = &waits->at[next];
		if (wait->cause == WP_WAIT_TIME)
			continue;
		uint64_t from = MAX(done, wait->start);
		put_time(w, done, from);
		done = CLAMP(wait->until, from, segment->end);
		/* The thread got no further during the wait, so marks inside it stand before it. */
		finish_queueing(w);
		put_marks_before(w, wp_segment_position(segment, done));
		if (wait->cause != WP_WAIT_MODEL && wait->until <= segment->end)
			put_wait(w, wait, from);
	}
	put_time(w, done, segment->end);
	finish_queueing(w);
	put_marks_before(w, wp_segment_position(segment, segment->end) + 1);
}

/* What a task's program needs to know of its stretches. */
static void describe_task(struct writer *w, struct wp_program *program)
{
	const struct wp_model *model = w->builder->graph->model;
	const struct wp_task *task = &model->tasks.at[program->task];
	while (w->stretches.n < program->n_steps)
		wp_ids_add(&w->stretches, task->first_stretch + task->n_stretches - 1);
	if (task->schedule)
		wp_find_positions(program, model, w->stretches.at);
	bool mixed = false;
	for (uint32_t i = 0; i < task->n_stretches; i++)
		mixed |= model->stretches.at[task->first_stretch + i].thread != program->thread;
	program->threads = mixed ? g_new(uint32_t, program->n_steps) : NULL;
	for (uint32_t i = 0; mixed && i < program->n_steps; i++)
		program->threads[i] = model->stretches.at[w->stretches.at[i]].thread;
}

static void write_program(void *writers, size_t id, unsigned worker)
{
	struct writer *w = (struct writer *)writers + worker;
	const struct wp_builder *builder = w->builder;
	const struct wp_run *run = builder->graph->run;
	struct wp_program *program = &builder->graph->programs[id];
	uint32_t task = id >= run->n_threads ? id - run->n_threads : 0;
	if (id < run->n_threads ? !run->threads[id].n_spans
	                        : !task || !wp_graph_has_task(builder->graph, task))
		return;
	struct wp_point start =
		task ? wp_task_start(builder->graph->model, task) : wp_point_at(id, run->threads[id].start);
	WP_SORT_BY(builder->marks[id], key);
	w->marks = &builder->marks[id];
	w->next_mark = w->stretches.n = 0;

	if (!builder->has_start[id])
		put(w, (struct wp_step){.ns = start.time, .kind = WP_STEP_DELAY});
	put_marks_before(w, WP_BEFORE_TASK + 1);
	if (task)
		put(w, (struct wp_step){.kind = WP_STEP_BEGIN});
	for (uint32_t i = builder->segments.first_of[id]; i < builder->segments.first_of[id + 1]; i++) {
		put_segment(w, builder->segments.by_program.at[i].segment);
		while (task && w->stretches.n < w->steps.n)
			wp_ids_add(&w->stretches, w->segment->stretch);
	}
	if (task)
		put(w, (struct wp_step){.kind = WP_STEP_END});
	put_marks_before(w, UINT64_MAX);
	put(w, (struct wp_step){.kind = WP_STEP_EXIT});

	*program = (struct wp_program){g_renew(struct wp_step, w->steps.at, w->steps.n),
	                               .n_steps = w->steps.n, .thread = start.thread, .task = task};
	w->steps = (struct step_list){0};
	if (task)
		describe_task(w, program);
	wp_marks_clear(&builder->marks[id]);
}

/* The mean of the class that holds the median. */
static uint64_t usual_wakeup(const struct totals *totals)
{
	uint64_t count = 0, below = 0;
	for (int i = 0; i < WAKEUP_CLASSES; i++)
		count += totals->wakeups[i];
	for (int i = 0; count && i < WAKEUP_CLASSES; i++) {
		below += totals->wakeups[i];
		if (2 * below >= count && totals->wakeups[i])
			return MIN(totals->wakeup_ns[i] / totals->wakeups[i], MAX_WAKEUP_NS);
	}
	return 0;
}

void wp_write_programs(struct wp_builder *builder)
{
	struct wp_graph *graph = builder->graph;
	struct writer writers[16];
	unsigned count = wp_workers_for(graph->run->quality.events, G_N_ELEMENTS(writers));
	for (unsigned i = 0; i < count; i++)
		writers[i] = (struct writer){.builder = builder};
	wp_parallel_for(graph->n_programs, count, write_program, writers);

	struct totals sum = {0};
	for (struct writer *w = writers; w < writers + count; w++) {
		for (int i = 0; i < WAKEUP_CLASSES; i++) {
			sum.wakeups[i] += w->totals.wakeups[i];
			sum.wakeup_ns[i] += w->totals.wakeup_ns[i];
		}
		graph->cpu_ns += w->totals.cpu_ns;
		graph->throttled_ns += w->totals.throttled_ns;
		wp_ids_clear(&w->stretches);
	}
	graph->wakeup_ns = usual_wakeup(&sum);
}
