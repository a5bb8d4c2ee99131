/* Who ended a spin.
 *
 *     spinner  --work--|~~~~~~spins~~~~~~|--work--
 *     A        ------work------|~~spins~~|--work--
 *     B        ------------work-------------------   <- it ended both spins
 *
 * The late thread never visibly stops, so the spinner is taken to have waited for the peer that was
 * working at the last moment at which it was seen to spin. Of several, that is the one that had
 * worked for longest, since the others may only just have been released themselves. If none was
 * working, it is the peer that stopped last, and the rest of the spin is the runtime's own cost.
 *
 * That holds for a barrier, which needs every peer. A lock, a message, a task or a flag needs only
 * one, so with more than one candidate the spin stays unresolved.
 *
 * The guess is wrong where the peer that is working has other work, and the spin was ended by one
 * whose work was too short to be sampled. */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"
#include "analysis/model/openmp.h"
#include "analysis/model/span_merge.h"
#include "base/keys.h"
#include "base/sort.h"

struct spin {
	uint64_t start;
	uint64_t last_seen;
	uint64_t edge_time;
	uint32_t thread;
	uint32_t last_span;
	uint32_t waker;
	bool unresolved;
};
WP_DEFINE_ARRAY(spin_list, struct spin)

struct peer {
	GList link; /* in the queue of working peers; its data is the peer */
	uint64_t since;
	uint32_t thread;
	bool working;
};

struct sweep {
	const struct wp_run *run;
	const struct wp_team *team;
	const struct wp_stack_class *classes;
	struct peer *peers; /* by thread */
	GQueue working;     /* the longest at work first */
	struct {
		uint64_t time;
		uint32_t thread;
	} stopped[2]; /* the last two different peers to stop, the later first */
};

static bool spins(const struct sweep *sweep, uint32_t thread, const struct wp_span *span)
{
	bool observed = sweep->team->kind == WP_TEAM_OPENMP && span->reason &&
	                span->reason != WP_REASON_FLAG &&
	                wp_omp_is_exact(sweep->run, thread, span->start);

	return !(span->flags & WP_SPAN_STATISTICAL) && !observed &&
	       !wp_team_is_traced(sweep->run, sweep->team, span) &&
	       wp_spins_on_team(sweep->run, sweep->team, thread, span, sweep->classes);
}

/* A spin that turns into a sleep is ended by a wake-up, and needs no guess. But a sleep in another
 * call, which no thread ended, is a wait of its own: the work before it was too short to sample. */
static bool ended_unseen(const struct wp_calls *calls, const struct wp_span *first,
                         const struct wp_span *next)
{
	if (wp_span_on_cpu(next) || wp_span_preempted(next))
		return true;
	uint32_t spun_in = calls->nodes[first->stack].entry, slept_in = calls->nodes[next->stack].entry;

	return next->state == WP_BLOCKED && !next->waker && spun_in && slept_in &&
	       calls->nodes[spun_in].function != calls->nodes[slept_in].function;
}

static void list_spins(const struct sweep *sweep, uint32_t id, struct spin_list *list)
{
	const struct wp_thread *thread = &sweep->run->threads[id];

	for (uint32_t i = 0; i < thread->n_spans; i++) {
		const struct wp_span *first = &thread->spans[i];
		struct spin spin = {.start = first->start, .thread = id};
		bool seen = false;

		for (; i < thread->n_spans && spins(sweep, id, &thread->spans[i]); i++) {
			const struct wp_span *span = &thread->spans[i];

			spin.last_span = i;
			if (span->flags & WP_SPAN_SAMPLED) {
				seen = true;
				spin.last_seen = span->start + span->sample_offset;
			} else if (wp_span_preempted(span) && wp_span_length(span)) {
				seen |= wp_span_length(span) >= sweep->run->sample_period;
				spin.last_seen = wp_span_end(span) - 1;
			}
		}
		if (seen && i < thread->n_spans &&
		    ended_unseen(&sweep->run->calls, first, &thread->spans[i]))
			spin_list_add(list, spin);
	}
}

static void track(struct sweep *sweep, struct wp_merge_entry at)
{
	const struct wp_span *span = &sweep->run->threads[at.thread].spans[at.span];
	struct peer *peer = &sweep->peers[at.thread];
	/* A rank whose master waits for its own OpenMP workers is at work, as far as MPI goes. */
	bool working =
		span->state == WP_RUNNING || (sweep->team->kind == WP_TEAM_MPI && span->reason &&
	                                  sweep->classes[span->stack].runtime == WP_CODE_OPENMP);

	/* A late rank may be late because it sleeps or reads. */
	if (sweep->team->kind != WP_TEAM_THREADS && span->state == WP_BLOCKED)
		working |=
			span->stack ? !sweep->classes[span->stack].runtime : span->reason != WP_REASON_BARRIER;
	if (working == peer->working)
		return;
	*peer = (struct peer){.link = peer->link, .since = at.time, at.thread, working};
	if (working) {
		peer->link.data = peer;
		g_queue_push_tail_link(&sweep->working, &peer->link);
		return;
	}
	g_queue_unlink(&sweep->working, &peer->link);
	if (sweep->stopped[0].thread != at.thread)
		sweep->stopped[1] = sweep->stopped[0];
	sweep->stopped[0].time = at.time;
	sweep->stopped[0].thread = at.thread;
}

/* Whether a peer was at work but off its CPU at `time`, and was back about when the spin ended. */
static bool resumes_in_time(const struct sweep *sweep, uint32_t peer, uint64_t time, uint64_t end)
{
	const struct wp_thread *thread = &sweep->run->threads[peer];
	const struct wp_span *span = &thread->spans[wp_thread_span_at(thread, time)];

	return time < thread->end && !wp_span_on_cpu(span) && span->state != WP_UNKNOWN &&
	       !span->reason && wp_span_end(span) <= end + sweep->run->sample_period;
}

static void resolve(const struct sweep *sweep, struct spin *spin)
{
	const struct wp_span *last = &sweep->run->threads[spin->thread].spans[spin->last_span];
	const GList *oldest = sweep->working.head;
	bool ambiguous;

	if (oldest) {
		const struct peer *peer = oldest->data, *rival = oldest->next ? oldest->next->data : NULL;
		uint64_t just_released = sweep->run->sample_period;

		spin->waker = peer->thread;
		spin->edge_time = wp_span_end(last);
		ambiguous = rival && (rival->since + just_released < spin->last_seen ||
		                      peer->since + just_released >= spin->last_seen);
	} else {
		bool own = sweep->stopped[0].thread == spin->thread;

		uint32_t late = sweep->stopped[own].thread;
		bool held_up = late && resumes_in_time(sweep, late, spin->last_seen, wp_span_end(last));

		if (!held_up && sweep->stopped[own].time <= spin->start)
			return;
		spin->waker = late;
		spin->edge_time = held_up ? wp_span_end(last) : sweep->stopped[own].time;
		ambiguous = false;
	}
	spin->edge_time = MIN(spin->edge_time, sweep->run->threads[spin->waker].end);
	spin->unresolved = spin->waker == spin->thread || spin->edge_time <= spin->start ||
	                   (ambiguous && last->reason != WP_REASON_BARRIER);
}

static int by_place(const void *left, const void *right)
{
	const struct spin *a = left, *b = right;

	return WP_COMPARE(a->thread, b->thread) ?: WP_COMPARE(a->last_span, b->last_span);
}

static void sweep_team(struct sweep *sweep, struct spin_list *list)
{
	const struct wp_team *team = sweep->team;
	g_auto(WpMerge) merge;

	wp_merge_init(&merge, sweep->run, team->members, team->n_members, 0);
	WP_SORT_BY(*list, last_seen);
	WP_EACH (spin, *list) {
		while (wp_merge_time(&merge) <= spin->last_seen)
			track(sweep, wp_merge_pop(&merge));
		resolve(sweep, spin);
	}
	for (uint32_t i = 0; i < team->n_members; i++)
		sweep->peers[team->members[i]] = (struct peer){0};
}

/* Notes in `splits` where a span must be split so that one ends at the edge. */
static void place_edge(struct wp_run *run, const struct spin *spin, struct wp_splits *splits)
{
	struct wp_span *span = &run->threads[spin->thread].spans[spin->last_span];

	while (span->start >= spin->edge_time)
		span--;
	wp_span_infer_waker(span, spin->waker, WP_RULE_SPIN_END);
	if (wp_span_end(span) > spin->edge_time)
		wp_splits_add(splits,
		              (struct wp_change){spin->edge_time, span - run->threads[spin->thread].spans});
}

static void apply(struct wp_run *run, struct spin_list *list)
{
	g_auto(wp_splits) splits = {0};

	WP_SORT(*list, by_place);
	WP_EACH (spin, *list) {
		struct wp_thread *thread = &run->threads[spin->thread];

		if (spin->unresolved) {
			run->quality.unresolved_spins++;
			for (uint32_t at = spin->last_span + 1;
			     at-- > 0 && thread->spans[at].reason && thread->spans[at].start >= spin->start;)
				thread->spans[at].flags |= WP_SPAN_INFERRED;
		} else if (spin->waker) {
			place_edge(run, spin, &splits);
		}
		if (splits.n && (spin == &WP_LAST(*list) || spin[1].thread != spin->thread))
			wp_split_spans(thread, &splits);
	}
}

void wp_infer_spin_ends(struct wp_run *run, const struct wp_stack_class *classes)
{
	g_autofree struct peer *peers = run->n_teams > 1 ? g_new0(struct peer, run->n_threads) : NULL;
	g_auto(spin_list) list = {0};

	for (const struct wp_team *team = run->teams + 1; team < run->teams + run->n_teams; team++) {
		struct sweep sweep = {.run = run, .team = team, .classes = classes, .peers = peers};

		list.n = 0;
		for (uint32_t i = 0; i < team->n_members; i++)
			list_spins(&sweep, team->members[i], &list);
		if (list.n) {
			sweep_team(&sweep, &list);
			apply(run, &list);
		}
	}
}
