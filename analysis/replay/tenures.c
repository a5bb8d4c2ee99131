/* Uncontended sections leave no event. But if one function fills the sections that were seen, and
 * two threads are hardly ever in it at once, it is taken to hold the lock wherever it runs. */
#include "analysis/replay/tenures.h"

#include "analysis/model/places.h"
#include "analysis/replay/entries.h"

#define FILLS 0.7
#define MAX_TRIES 3

/* A quick look that spares most locks the walk through their holders' spans. */
static bool far_too_short(const struct wp_run *run, const GArray *tenures)
{
	uint64_t total = 0, count = 0;
	for (uint32_t i = 0; i < tenures->len; i++) {
		const struct wp_tenure *tenure = &g_array_index(tenures, struct wp_tenure, i);
		total += tenure->handed_over ? tenure->end - tenure->start : 0;
		count += tenure->handed_over;
	}
	return total < count * run->sample_period / 4;
}

/* Adds up, by node, the work in the tenures that began with a hand-over. Returns the total, or 0 if
 * they are too short for samples to tell what was done in them. */
static double weigh_tenures(const struct wp_run *run, const GArray *tenures, double *ns)
{
	g_autofree uint32_t *cursors = g_new0(uint32_t, run->n_threads);
	uint64_t total = 0, count = 0;
	for (uint32_t i = 0; i < tenures->len; i++) {
		const struct wp_tenure *tenure = &g_array_index(tenures, struct wp_tenure, i);
		const struct wp_thread *thread = &run->threads[tenure->thread];
		if (!tenure->handed_over)
			continue;
		count++;
		for (uint32_t at = wp_thread_span_near(thread, tenure->start, &cursors[tenure->thread]);
		     at < thread->n_spans && thread->spans[at].start < tenure->end; at++) {
			const struct wp_span *span = &thread->spans[at];
			uint64_t length = span->state == WP_RUNNING ? wp_span_length(span) : 0;
			total += length;
			ns[span->stack] += (double)length;
		}
	}
	return total >= count * run->sample_period ? (double)total : 0;
}

/* The stretches that the lock's holders spent in `function`: thread `a`, from the key to span `b`.
 */
static void find_stays(const struct wp_run *run, const GArray *tenures, uint32_t function,
                       struct wp_entries *stays)
{
	g_autofree bool *done = g_new0(bool, run->n_threads);
	for (uint32_t t = 0; t < tenures->len; t++) {
		uint32_t id = g_array_index(tenures, struct wp_tenure, t).thread;
		const struct wp_thread *thread = &run->threads[id];
		bool inside = false;
		for (uint32_t i = 0; !done[id] && i < thread->n_spans; i++) {
			const struct wp_span *span = &thread->spans[i];
			bool was_inside = inside;
			inside = !span->waker && span->reason != WP_REASON_LOCK &&
			         wp_passes_through(&run->calls, span->stack, function);
			if (inside && !was_inside)
				wp_entries_add(stays, span->start, id, 0);
			if (inside)
				stays->at[stays->n - 1].b = i + 1;
		}
		done[id] = true;
	}
	wp_entries_sort(stays);
}

static void append_tenure(GArray *tenures, struct wp_tenure tenure)
{
	struct wp_tenure *last =
		tenures->len ? &g_array_index(tenures, struct wp_tenure, tenures->len - 1) : NULL;
	if (last && last->thread == tenure.thread && last->end == tenure.start && !tenure.handed_over) {
		last->end = tenure.end;
		last->guessed &= tenure.guessed;
	} else {
		g_array_append_val(tenures, tenure);
	}
}

static uint64_t end_of_stay(const struct wp_run *run, const struct wp_entry *stay)
{
	return run->threads[stay->a].spans[stay->b].start;
}

static bool exclude_each_other(const struct wp_run *run, const struct wp_entries *stays)
{
	uint64_t total = 0, overlap = 0, covered = 0;
	for (const struct wp_entry *stay = stays->at; stay < stays->at + stays->n; stay++) {
		uint64_t end = end_of_stay(run, stay);
		total += end - stay->key;
		overlap += covered > stay->key ? MIN(covered, end) - stay->key : 0;
		covered = MAX(covered, end);
	}
	return overlap < total / 8;
}

/* The tenures, with what the stays have in the gaps between them. */
static GArray *fill_gaps(const struct wp_run *run, const GArray *seen,
                         const struct wp_entries *stays)
{
	GArray *all = g_array_new(false, false, sizeof(struct wp_tenure));
	const struct wp_tenure *next = (struct wp_tenure *)seen->data, *end = next + seen->len;
	struct wp_tenure last = {0};
	for (const struct wp_entry *stay = stays->at; stay < stays->at + stays->n; stay++) {
		uint64_t until = end_of_stay(run, stay);
		for (uint64_t at; (at = MAX(stay->key, last.end)) < until; append_tenure(all, last))
			if (next < end && next->start <= at)
				last = *next++;
			else
				last = (struct wp_tenure){at, next < end ? MIN(until, next->start) : until, stay->a,
				                          .guessed = true};
	}
	for (; next < end; next++)
		append_tenure(all, *next);
	return all;
}

GArray *wp_guess_tenures(const struct wp_run *run, const GArray *seen)
{
	const struct wp_calls *calls = &run->calls;
	if (far_too_short(run, seen))
		return NULL;
	g_autofree double *ns = g_new0(double, calls->n_nodes);
	double total = weigh_tenures(run, seen, ns);
	g_autofree double *totals = wp_totals_by_function(calls, ns);
	uint32_t node = 0;
	for (uint32_t id = 1; total > 0 && id < calls->n_nodes; id++)
		node = ns[id] > ns[node] ? id : node;

	/* The innermost function may be a helper that also runs outside the lock. */
	for (int tries = 0; node && tries < MAX_TRIES; node = calls->nodes[node].parent) {
		uint32_t function = calls->nodes[node].function;
		if (calls->functions[function].code != WP_CODE_PROGRAM || totals[function] < FILLS * total)
			continue;
		g_auto(WpEntries) stays = {0};
		find_stays(run, seen, function, &stays);
		if (stays.n && exclude_each_other(run, &stays))
			return fill_gaps(run, seen, &stays);
		tries++;
	}
	return NULL;
}
