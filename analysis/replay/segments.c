#include "analysis/replay/segments.h"

#include "base/search.h"
#include "base/sort.h"

/* Adds `like` up to `end`, from where the last segment ended. */
static void extend(struct wp_segments *out, const struct wp_segment *like, uint64_t start,
                   uint64_t end)
{
	struct wp_segment *last = out->n ? &WP_LAST(*out) : NULL, next = *like;
	next.start = last ? last->end : start;
	next.end = end;
	if (next.start >= end)
		return;
	if (last && last->program == like->program && last->stretch == like->stretch) {
		last->end = end;
		return;
	}
	if (!last && !like->program)
		wp_segments_add(out, (struct wp_segment){start, start, 0, like->thread, like->thread, 0});
	wp_segments_add(out, next);
}

/* `claims` are the thread's stretches and its times as a worker, which may lie inside each other.
 */
static struct wp_segments flatten(const struct wp_thread *thread, uint32_t id,
                                  struct wp_segments *claims)
{
	/* The longer of two that start together is the outer one. */
	WP_EACH (claim, *claims)
		claim->position = UINT64_MAX - claim->end;
	WP_SORT_BY(*claims, position);
	WP_SORT_BY(*claims, start);

	const struct wp_segment own = {thread->end, thread->end, 0, id, id, 0};
	struct wp_segments out = {0};
	g_auto(wp_segments) open = {0};
	wp_segments_add(&open, own);
	for (size_t i = 0; i <= claims->n; i++) {
		uint64_t next = i < claims->n ? MIN(claims->at[i].start, thread->end) : thread->end;
		for (; open.n > 1 && WP_LAST(open).end <= next; open.n--)
			extend(&out, &WP_LAST(open), thread->start, WP_LAST(open).end);
		extend(&out, &WP_LAST(open), thread->start, next);
		if (i < claims->n)
			wp_segments_add(&open, claims->at[i]);
	}
	if (!out.n || !WP_LAST(out).program)
		wp_segments_add(&out, own);
	return out;
}

static void order_by_program(struct wp_segmentation *s, uint32_t n_programs)
{
	for (uint32_t id = 1; id < s->n_threads; id++)
		WP_EACH (segment, s->by_thread[id])
			if (segment->program)
				wp_segment_refs_add(
					&s->by_program,
					(struct wp_segment_ref){(uint64_t)segment->program << 32 | segment->stretch,
				                            segment});
	WP_SORT_BY(s->by_program, key);
	s->first_of = g_new(uint32_t, n_programs + 1);
	size_t next = 0;
	for (uint32_t program = 0; program <= n_programs; program++) {
		s->first_of[program] = next;
		for (uint64_t position = 1;
		     next < s->by_program.n && s->by_program.at[next].segment->program == program; next++) {
			struct wp_segment *segment = s->by_program.at[next].segment;
			segment->position = position;
			position += segment->end - segment->start + 1;
		}
	}
}

void wp_segmentation_init(struct wp_segmentation *s, const struct wp_graph *graph)
{
	const struct wp_model *model = graph->model;
	uint32_t n_threads = model->run->n_threads;
	struct wp_segments *claims = g_new0(struct wp_segments, n_threads);
	WP_EACH (worker, model->workers)
		if (wp_graph_has_pool(graph, worker->pool))
			wp_segments_add(&claims[worker->thread], (struct wp_segment){worker->start, worker->end,
			                                                             .thread = worker->thread});
	WP_EACH (stretch, model->stretches)
		if (wp_graph_has_task(graph, stretch->task))
			wp_segments_add(&claims[stretch->thread],
			                (struct wp_segment){stretch->start, stretch->end, 0, stretch->thread,
			                                    n_threads + stretch->task,
			                                    stretch - model->stretches.at});
	*s = (struct wp_segmentation){g_new0(struct wp_segments, n_threads), .n_threads = n_threads};
	for (uint32_t id = 1; id < n_threads; id++)
		if (model->run->threads[id].n_spans)
			s->by_thread[id] = flatten(&model->run->threads[id], id, &claims[id]);
	wp_segments_free_each(claims, n_threads);
	order_by_program(s, n_threads + model->tasks.n);
}

void wp_segmentation_clear(struct wp_segmentation *s)
{
	wp_segments_free_each(s->by_thread, s->n_threads);
	wp_segment_refs_clear(&s->by_program);
	g_free(s->first_of);
}

const struct wp_segment *wp_segment_before(const struct wp_segmentation *s, uint32_t thread,
                                           uint64_t time)
{
	const struct wp_segments *own = &s->by_thread[thread];
	return &own->at[WP_LAST_BEFORE(i, own->n, own->at[i].start < time)];
}

const struct wp_segment *wp_segment_after(const struct wp_segmentation *s, uint32_t thread,
                                          uint64_t time)
{
	const struct wp_segments *own = &s->by_thread[thread];
	return &own->at[WP_LAST_BEFORE(i, own->n, own->at[i].start <= time)];
}
