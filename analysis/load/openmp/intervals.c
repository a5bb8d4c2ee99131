/* Sorts the points into parts, and the parts into intervals.
 *
 * The members of a phase name it by their process, the region's number and the phase's. A fold
 * begins in whichever phase each thread happens to be in, so a worker's fold goes with the master's
 * that it overlaps. */
#include "analysis/load/openmp/openmp.h"
#include "base/keys.h"
#include "base/search.h"

struct thread_state {
	struct wp_ids parts; /* the open ones; more than one for the master of a nested team */
	uint64_t phase;      /* the key of the innermost, or 0 for a fold */
	uint32_t fork;       /* the point, until the region's first phase begins */
	uint32_t last_phase; /* the interval */
	enum wp_omp_runtime runtime;
	struct wp_ids folds; /* its intervals, as a master */
};

struct sorter {
	struct wp_run *run;
	struct wp_openmp *openmp;
	struct thread_state *threads;
	GHashTable *phases;    /* by key: the interval, while members are missing */
	struct wp_ids counts;  /* by interval: members that have begun it */
	struct wp_ids orphans; /* the parts of workers' folds */
	struct wp_ids hints;   /* for each of those: the last phase that its thread was in */
};

/* 24 and 14 bits of numbers, and the process above them. */
static uint64_t phase_key(const struct sorter *sorter, const struct wp_omp_point *point)
{
	struct wp_omp_member member = wp_omp_unpack_member(point->value);

	return ((uint64_t)sorter->run->threads[point->thread].process + 1) << 38 |
	       (uint64_t)member.region << 14 | member.phase;
}

static uint32_t add_interval(struct sorter *sorter, enum wp_omp_interval_kind kind,
                             struct wp_omp_member member)
{
	wp_omp_intervals_add(&sorter->openmp->intervals,
	                     (struct wp_omp_interval){.kind = kind,
	                                              .size = MAX(member.size, 1),
	                                              .fixed = member.fixed,
	                                              .nested = member.nested,
	                                              .rigid = member.nested});
	wp_ids_add(&sorter->counts, 0);
	return sorter->counts.n - 1;
}

static void attach(struct wp_openmp *openmp, uint32_t part, uint32_t interval)
{
	openmp->parts.at[part].interval = interval;
	openmp->parts.at[part].next = openmp->intervals.at[interval].parts;
	openmp->intervals.at[interval].parts = part;
}

static uint32_t open_part(struct sorter *sorter, const struct wp_omp_point *point, uint32_t index)
{
	struct wp_openmp *openmp = sorter->openmp;

	wp_omp_parts_add(&openmp->parts, (struct wp_omp_part){.thread = point->thread,
	                                                      .index = index,
	                                                      .first = point - openmp->points.at});
	return *wp_ids_add(&sorter->threads[point->thread].parts, openmp->parts.n - 1);
}

static struct wp_omp_interval *present_interval(const struct sorter *sorter, uint32_t thread)
{
	const struct wp_ids *parts = &sorter->threads[thread].parts;

	return &sorter->openmp->intervals
	            .at[parts->n ? sorter->openmp->parts.at[WP_LAST(*parts)].interval : 0];
}

/* The master's leaving ends the interval. */
static void close_part(struct sorter *sorter, const struct wp_omp_point *point)
{
	struct thread_state *own = &sorter->threads[point->thread];
	struct wp_omp_interval *interval = present_interval(sorter, point->thread);

	if (interval->master == point->thread)
		interval->end = point->time;
	own->parts.n -= own->parts.n > 0;
	own->phase = 0;
}

static void close_parts(struct sorter *sorter, const struct wp_omp_point *point)
{
	while (sorter->threads[point->thread].parts.n)
		close_part(sorter, point);
}

static void begin_phase(struct sorter *sorter, const struct wp_omp_point *point)
{
	struct wp_openmp *openmp = sorter->openmp;
	struct thread_state *own = &sorter->threads[point->thread];
	struct wp_omp_member member = wp_omp_unpack_member(point->value);
	void *key = GSIZE_TO_POINTER(phase_key(sorter, point));

	if (!member.nested || member.index)
		close_parts(sorter, point);
	else if (!own->fork)
		close_part(sorter, point);
	else
		present_interval(sorter, point->thread)->rigid = true;

	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(sorter->phases, key));
	if (!id)
		g_hash_table_insert(sorter->phases, key,
		                    GUINT_TO_POINTER(id = add_interval(sorter, WP_OMP_EXACT, member)));
	struct wp_omp_interval *interval = &openmp->intervals.at[id];
	if (++sorter->counts.at[id] == interval->size)
		g_hash_table_remove(sorter->phases, key);
	if (member.index >= interval->size || (member.index == 0 && interval->master))
		interval->kind = WP_OMP_INCOMPLETE;
	attach(openmp, open_part(sorter, point, member.index), id);
	own->phase = GPOINTER_TO_SIZE(key);
	own->last_phase = id;
	interval->region = point->construct;
	if (member.index == 0) {
		interval->master = point->thread;
		interval->runtime = own->runtime;
		interval->fork = own->fork;
		interval->start = own->fork ? openmp->points.at[own->fork].time : point->time;
	}
	own->fork = 0;
}

static void begin_fold(struct sorter *sorter, const struct wp_omp_point *point)
{
	struct thread_state *own = &sorter->threads[point->thread];
	struct wp_omp_member member = wp_omp_unpack_member(point->value);
	struct wp_omp_interval *phase = present_interval(sorter, point->thread);

	if (own->phase == phase_key(sorter, point) || own->parts.n > 1) {
		phase->kind = phase->kind == WP_OMP_EXACT ? WP_OMP_SUMMED_PHASE : phase->kind;
		return;
	}
	close_parts(sorter, point);
	uint32_t part = open_part(sorter, point, member.index);
	if (member.index || member.nested) {
		wp_ids_add(&sorter->orphans, part);
		wp_ids_add(&sorter->hints, own->last_phase);
		return;
	}
	uint32_t id = *wp_ids_add(&own->folds, add_interval(sorter, WP_OMP_FOLDED, member));
	struct wp_omp_interval *fold = &sorter->openmp->intervals.at[id];
	attach(sorter->openmp, part, id);
	fold->master = point->thread;
	fold->runtime = own->runtime;
	fold->start = point->time;
	fold->fork = point - sorter->openmp->points.at;
}

static void take(struct sorter *sorter, struct wp_omp_point *point)
{
	struct wp_openmp *openmp = sorter->openmp;
	struct thread_state *own = &sorter->threads[point->thread];
	uint32_t id = point - openmp->points.at;

	if (point->step == WP_OMP_RUNTIME)
		own->runtime = point->value == WP_OMP_GNU ? WP_OMP_GNU : WP_OMP_OMPT;
	else if (point->step == WP_OMP_FORK)
		own->fork = id;
	else if (point->step == WP_OMP_PHASE)
		begin_phase(sorter, point);
	else if (point->step == WP_OMP_FOLD)
		begin_fold(sorter, point);
	else if (point->step == WP_OMP_JOIN)
		close_part(sorter, point);
	if (!own->parts.n)
		return;

	struct wp_omp_interval *interval = present_interval(sorter, point->thread);
	struct wp_omp_construct *construct = &openmp->constructs.at[point->construct];
	point->part = WP_LAST(own->parts);
	openmp->parts.at[point->part].last = id;
	if (interval->region && construct->kind != WP_OMP_PARALLEL && point->construct)
		construct->region = interval->region;
	if (point->step == WP_OMP_DOACROSS)
		interval->rigid = true;
	if (point->step == WP_OMP_ARRIVE && interval->master == point->thread)
		interval->barrier = point->construct;
	if (point->step == WP_OMP_UNFOLD && !interval->region)
		close_part(sorter, point);
}

/* A worker that was never in an exact phase belongs to the thread that created it. */
static void attach_orphan(struct sorter *sorter, uint32_t id, uint32_t last_phase)
{
	struct wp_openmp *openmp = sorter->openmp;
	const struct wp_omp_part *part = &openmp->parts.at[id];
	const struct wp_omp_point *first = &openmp->points.at[part->first];
	uint32_t master =
		openmp->intervals.at[last_phase].master ?: sorter->run->threads[part->thread].creator;
	const struct wp_ids *folds = &sorter->threads[master].folds;
	uint64_t middle = first->time + (openmp->points.at[part->last].time - first->time) / 2;
	size_t before =
		WP_COUNT_BEFORE(i, folds->n, openmp->intervals.at[folds->at[i]].start <= middle);

	if (!before)
		return;
	struct wp_omp_interval *fold = &openmp->intervals.at[folds->at[before - 1]];
	struct wp_omp_member member = wp_omp_unpack_member(first->value);

	fold->rigid |= member.nested;
	if (!member.nested) {
		fold->size = MAX(fold->size, MAX(member.size, member.index + 1));
		attach(openmp, id, folds->at[before - 1]);
	}
}

static bool in_gap(const struct wp_run *run, const struct wp_omp_interval *interval)
{
	size_t after = WP_COUNT_BEFORE(i, run->n_gaps, run->gaps[i].end <= interval->start);

	return after < run->n_gaps && run->gaps[after].start < interval->end;
}

/* Steps from before the run began have no time. One lost step could be any, so none is trusted.
 * Lost scheduler events leave the steps and their totals whole, but not the spans that tasks are
 * made of. */
static void check_intervals(const struct sorter *sorter)
{
	const struct wp_run *run = sorter->run;
	bool lost = run->quality.lost[WP_LOSS_PROGRAM] || run->quality.damaged_chunks;

	for (size_t id = 1; id < sorter->counts.n; id++) {
		struct wp_omp_interval *interval = &sorter->openmp->intervals.at[id];
		bool whole = interval->kind == WP_OMP_FOLDED ||
		             (sorter->counts.at[id] == interval->size && interval->barrier);

		if (lost || !whole || !interval->start || interval->end <= interval->start ||
		    (run->quality.paused_ns && in_gap(run, interval)))
			interval->kind = WP_OMP_INCOMPLETE;
		interval->rigid |= in_gap(run, interval);
	}
}

void wp_openmp_find_intervals(struct wp_run *run)
{
	g_autofree struct thread_state *threads = g_new0(struct thread_state, run->n_threads);
	g_autoptr(GHashTable) phases = g_hash_table_new(NULL, NULL);
	struct sorter sorter = {
		.run = run, .openmp = run->openmp, .threads = threads, .phases = phases};

	wp_ids_add(&sorter.counts, 0);
	for (size_t id = 1; id < run->openmp->points.n; id++)
		take(&sorter, &run->openmp->points.at[id]);
	for (size_t i = 0; i < sorter.orphans.n; i++)
		attach_orphan(&sorter, sorter.orphans.at[i], sorter.hints.at[i]);
	check_intervals(&sorter);
	for (uint32_t id = 0; id < run->n_threads; id++) {
		wp_ids_clear(&threads[id].parts);
		wp_ids_clear(&threads[id].folds);
	}
	wp_ids_clear(&sorter.counts);
	wp_ids_clear(&sorter.orphans);
	wp_ids_clear(&sorter.hints);
}
