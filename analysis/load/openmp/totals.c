/* Adds up each construct's time.
 *
 * Every interval is first reduced to sums by member and construct, which a fold already is. A
 * region's members have its length times their number between them. What is neither work nor
 * waiting for a lock is the runtime's overhead or else imbalance:
 *
 *     fork   start            arrive      done   end
 *      |......|=================|__________|......|      . overhead   = work   _ imbalance
 *      |.........|=========================|......|
 *
 * A fold does not show these instants, so its forks and barriers are taken to cost what the exact
 * ones did. And a thread that waits for tasks is idle only while fewer tasks are ready than there
 * are threads, which cannot last longer than the span. Any more waiting is the runtime's. */
#include "analysis/load/openmp/openmp.h"
#include "base/keys.h"
#include "base/search.h"
#include "base/sort.h"

struct cost {
	uint32_t size; /* of the team */
	bool forks;
	uint64_t ns;
};

WP_DEFINE_ARRAY(cost_list, struct cost)

/* One construct in one interval, over all members. */
struct total {
	struct wp_omp_sum all;
	uint64_t most_work_ns, span_ns;
	/* For a region: with all that is inside it. */
	uint64_t work_ns, overhead_ns, lock_wait_ns, phases_ns, tasks;
	uint32_t members;
	bool listed;
};

struct held {
	uint64_t lock, since;
	uint32_t construct;
};

WP_DEFINE_ARRAY(helds, struct held)

struct adder {
	const struct wp_run *run;
	struct wp_openmp *openmp;
	uint32_t *rows;       /* by construct: its last sum */
	struct total *totals; /* by construct */
	struct wp_ids listed; /* the constructs that have a total */
	struct helds held;
	struct cost_list costs; /* of the exact phases, in order */
};

static struct wp_omp_sum *sum_of(struct adder *adder, const struct wp_omp_interval *interval,
                                 uint32_t index, uint32_t construct)
{
	struct wp_omp_sums *sums = &adder->openmp->sums;
	uint32_t row = adder->rows[construct];

	if (row >= interval->first_sum && row < sums->n && sums->at[row].index == index &&
	    sums->at[row].construct == construct)
		return &sums->at[row];
	adder->rows[construct] = sums->n;
	return wp_omp_sums_add(sums, (struct wp_omp_sum){.index = index, .construct = construct});
}

static void add_held(struct wp_omp_sum *sum, uint64_t lock, uint64_t ns)
{
	sum->lock = !sum->ns[WP_OMP_HELD] || sum->lock == lock ? lock : 0;
	sum->ns[WP_OMP_HELD] += ns;
}

static void count_loop(struct adder *adder, const struct wp_omp_point *point,
                       struct wp_omp_sum *sum)
{
	struct wp_omp_construct *construct = &adder->openmp->constructs.at[point->construct];
	struct wp_omp_loop *loop = &construct->loop;

	if (point->step == WP_OMP_CHUNK) {
		uint64_t chunks = ((uint32_t)point->value + MAX(loop->chunk, 1) - 1) / MAX(loop->chunk, 1);

		sum->count[WP_OMP_WORK] += loop->schedule == WP_OMP_DYNAMIC ? chunks : 1;
		return;
	}
	*loop = wp_omp_unpack_loop(point->value);
	construct->chunked = point->activity == WP_OMP_OVERHEAD;
	if (sum->index == 0) {
		sum->count[WP_OMP_CALLS]++;
		sum->count[WP_OMP_PIECES] +=
			MIN(((uint64_t)loop->iterations + MAX(loop->chunk, 1) - 1) / MAX(loop->chunk, 1),
		        WP_OMP_MAX_TEAM);
	}
}

/* Counts an exact step as the hooks would have in a fold. `last` is the point before it. */
static void count_step(struct adder *adder, const struct wp_omp_interval *interval, uint32_t index,
                       const struct wp_omp_point *point, const struct wp_omp_point *last)
{
	const struct wp_omp_task *task = &adder->openmp->tasks.at[last->task];
	struct wp_omp_sum *sum = sum_of(adder, interval, index, point->construct);

	switch (point->step) {
	case WP_OMP_LOOP:
	case WP_OMP_CHUNK:
		count_loop(adder, point, sum);
		break;
	case WP_OMP_ARRIVE:
		sum->count[WP_OMP_CALLS] += index == 0 && point->kind == WP_OMP_BARRIER;
		break;
	case WP_OMP_SINGLE_BEGIN:
	case WP_OMP_WAIT_CHILDREN:
	case WP_OMP_WAIT_DEPEND:
	case WP_OMP_WAIT_GROUP:
		sum->count[WP_OMP_CALLS] += point->kind != WP_OMP_TASKLOOP;
		break;
	case WP_OMP_TASK_END:
		sum_of(adder, interval, index, last->construct)->count[WP_OMP_CALLS]++;
		sum = sum_of(adder, interval, index, interval->region);
		sum->ns[WP_OMP_SPAN] = MAX(sum->ns[WP_OMP_SPAN], task->chain_ns);
		break;
	case WP_OMP_ACQUIRED:
		sum_of(adder, interval, index, last->construct)->count[WP_OMP_CALLS]++;
		helds_add(&adder->held, (struct held){point->value, point->time, last->construct});
		break;
	case WP_OMP_RELEASE:
		for (size_t i = adder->held.n; i-- > 0;) {
			struct held held = adder->held.at[i];

			if (held.lock != point->value)
				continue;
			add_held(sum_of(adder, interval, index, held.construct), held.lock,
			         point->time - held.since);
			adder->held.at[i] = adder->held.at[--adder->held.n];
			break;
		}
		break;
	default:
		break;
	}
}

static void sum_part(struct adder *adder, const struct wp_omp_interval *interval, uint32_t id)
{
	const struct wp_openmp *openmp = adder->openmp;
	const struct wp_omp_point *last = openmp->points.at;
	uint32_t index = openmp->parts.at[id].index;
	uint64_t folded_span = 0;

	adder->held.n = 0;
	WP_OMP_EACH_POINT(point, openmp, id)
	{
		bool own_work = point->activity == WP_OMP_WORK && point->kind == WP_OMP_PARALLEL;
		uint32_t construct = own_work && interval->barrier ? interval->barrier : point->construct;
		struct wp_omp_sum *sum = sum_of(adder, interval, index, construct);
		uint64_t ns = point->value & ((UINT64_C(1) << WP_OMP_SUM_BITS) - 1);

		if (point->step != WP_OMP_SUM) {
			uint64_t end = MIN(wp_omp_point_end(adder->run, point), interval->end);

			if (!wp_omp_point_is_folded(point) && end > point->time)
				sum->ns[point->activity] += end - point->time;
			count_step(adder, interval, index, point, last);
		} else if (point->activity == WP_OMP_HELD) {
			add_held(sum, last->step == WP_OMP_SUM_LOCK ? last->value : 0, ns);
		} else if (point->activity == WP_OMP_SPAN) {
			folded_span += ns;
			sum->ns[WP_OMP_SPAN] = MAX(sum->ns[WP_OMP_SPAN], folded_span);
		} else {
			sum->ns[point->activity] += ns;
			sum->count[point->activity] += point->value >> WP_OMP_SUM_BITS;
		}
		last = point;
	}
}

/* What a phase's start and end cost each member, on average. */
static uint64_t phase_cost(const struct wp_openmp *openmp, const struct wp_omp_interval *interval)
{
	uint64_t late = 0, done = openmp->points.at[interval->done].time;

	for (uint32_t id = interval->parts; id; id = openmp->parts.at[id].next)
		late += MAX(openmp->points.at[openmp->parts.at[id].first].time, interval->start) -
		        interval->start;
	return late / interval->size + interval->end - MIN(done, interval->end);
}

static int by_cost(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;

	return WP_COMPARE(a->size, b->size) ?: WP_COMPARE(a->forks, b->forks) ?: WP_COMPARE(a->ns, b->ns);
}

static void measure_costs(struct adder *adder)
{
	WP_EACH (interval, adder->openmp->intervals)
		if (interval->kind == WP_OMP_EXACT)
			cost_list_add(&adder->costs, (struct cost){interval->size, interval->fork,
			                                           phase_cost(adder->openmp, interval)});
	WP_SORT(adder->costs, by_cost);
}

static uint64_t median_cost(const struct cost_list *costs, uint32_t size, bool forks)
{
	size_t first =
		WP_COUNT_BEFORE(i, costs->n, by_cost(&costs->at[i], &(struct cost){size, forks, 0}) < 0);
	size_t end = WP_COUNT_BEFORE(
		i, costs->n, by_cost(&costs->at[i], &(struct cost){size, forks, UINT64_MAX}) < 0);

	return first < end ? costs->at[first + (end - first) / 2].ns : 0;
}

static struct total *total_of(struct adder *adder, uint32_t construct)
{
	struct total *total = &adder->totals[construct];

	if (!total->listed)
		wp_ids_add(&adder->listed, construct);
	total->listed = true;
	return total;
}

static void gather(struct adder *adder, const struct wp_omp_interval *interval,
                   const struct wp_omp_sum *sum)
{
	const struct wp_omp_construct *construct = &adder->openmp->constructs.at[sum->construct];
	struct total *total = total_of(adder, sum->construct);
	struct total *region = total_of(adder, interval->region ?: construct->region);

	for (int measure = 0; measure < WP_OMP_MEASURE_COUNT; measure++) {
		total->all.ns[measure] += sum->ns[measure];
		total->all.count[measure] += sum->count[measure];
	}
	total->most_work_ns = MAX(total->most_work_ns, sum->ns[WP_OMP_WORK]);
	total->span_ns = MAX(total->span_ns, sum->ns[WP_OMP_SPAN]);
	region->members = MAX(region->members, sum->index + 1);
	region->work_ns += sum->ns[WP_OMP_WORK];
	region->lock_wait_ns += sum->ns[WP_OMP_LOCK_WAIT];
	if (construct->kind != WP_OMP_PARALLEL)
		region->overhead_ns += sum->ns[WP_OMP_OVERHEAD];
	if (construct->kind == WP_OMP_TASK || construct->kind == WP_OMP_TASKLOOP)
		region->tasks += sum->count[WP_OMP_CALLS];
	if (interval->kind != WP_OMP_FOLDED || sum->index)
		return;
	for (int activity = WP_OMP_WORK; activity < WP_OMP_ACTIVITY_COUNT; activity++)
		region->all.ns[WP_OMP_OUTSIDE] += sum->ns[activity]; /* the master's: its length */
	if (construct->kind == WP_OMP_PARALLEL || construct->kind == WP_OMP_BARRIER)
		region->phases_ns +=
			sum->count[WP_OMP_CALLS] *
			(construct->kind == WP_OMP_PARALLEL ? interval->fork_ns : interval->barrier_ns);
}

/* Returns the region's imbalance in this interval. Whatever the runtime spent on tasks while
 * threads waited for them is shared among the tasks by their number. */
static uint64_t add_region(struct adder *adder, const struct wp_omp_interval *interval, uint32_t id)
{
	struct wp_omp_construct *constructs = adder->openmp->constructs.at, *region = &constructs[id];
	const struct total *total = &adder->totals[id];
	bool folded = interval->kind == WP_OMP_FOLDED;
	uint64_t size = folded ? MAX(total->members, 1) : interval->size;
	uint64_t length = folded ? total->all.ns[WP_OMP_OUTSIDE] : interval->end - interval->start;
	uint64_t busy = total->work_ns + total->lock_wait_ns + total->overhead_ns;
	uint64_t rest = MAX(size * length, busy) - busy;
	uint64_t cost = folded                           ? total->phases_ns
	                : interval->kind == WP_OMP_EXACT ? phase_cost(adder->openmp, interval)
	                : interval->fork                 ? interval->fork_ns
	                                                 : interval->barrier_ns;
	uint64_t waiting = size > 1 || total->tasks ? rest - MIN(rest, size * cost) : 0;
	uint64_t imbalance = total->tasks ? MIN(waiting, (size - 1) * total->span_ns) : waiting;

	region->team = MAX(region->team, size);
	region->fixed |= !folded && interval->fixed;
	region->calls += folded ? total->all.count[WP_OMP_CALLS] : interval->fork != 0;
	region->length_ns += length;
	region->work_ns += total->work_ns;
	region->summed_ns += interval->kind == WP_OMP_EXACT ? 0 : total->work_ns;
	region->lock_wait_ns += total->lock_wait_ns;
	region->imbalance_ns += imbalance;
	region->overhead_ns += total->overhead_ns + rest - imbalance;
	if (!total->tasks)
		return imbalance;
	region->task_ns += total->work_ns;
	region->span_ns += total->span_ns;
	WP_EACH (inner, adder->listed)
		if ((constructs[*inner].kind == WP_OMP_TASK ||
		     constructs[*inner].kind == WP_OMP_TASKLOOP) &&
		    (interval->region ?: constructs[*inner].region) == id)
			constructs[*inner].overhead_ns +=
				(uint64_t)((double)(waiting - imbalance) *
			               (double)adder->totals[*inner].all.count[WP_OMP_CALLS] /
			               (double)total->tasks);
	return imbalance;
}

static bool shares_work(enum wp_omp_construct_kind kind)
{
	return kind == WP_OMP_FOR || kind == WP_OMP_SECTIONS || kind == WP_OMP_SINGLE ||
	       kind == WP_OMP_BARRIER;
}

static void add_construct(struct adder *adder, const struct wp_omp_interval *interval, uint32_t id)
{
	struct wp_omp_construct *construct = &adder->openmp->constructs.at[id];
	const struct total *total = &adder->totals[id];
	const uint64_t *ns = total->all.ns;

	construct->team = MAX(construct->team, interval->size);
	construct->calls += total->all.count[WP_OMP_CALLS];
	construct->chunks += total->all.count[WP_OMP_WORK];
	construct->work_ns += ns[WP_OMP_WORK] + ns[WP_OMP_HELD];
	construct->summed_ns += interval->kind == WP_OMP_EXACT ? 0 : ns[WP_OMP_WORK] + ns[WP_OMP_HELD];
	construct->overhead_ns += ns[WP_OMP_OVERHEAD];
	construct->lock_wait_ns += ns[WP_OMP_LOCK_WAIT];
	if (shares_work(construct->kind) && construct->kind != WP_OMP_SINGLE)
		construct->length_ns += total->most_work_ns + ns[WP_OMP_OVERHEAD] / interval->size;
	else if (construct->kind == WP_OMP_TASKWAIT)
		construct->length_ns += ns[WP_OMP_WAIT];
	else
		construct->length_ns += ns[WP_OMP_WORK] + ns[WP_OMP_HELD];
	/* A fold shows only the imbalance that stays with the same threads. */
	if (interval->kind == WP_OMP_FOLDED && shares_work(construct->kind))
		construct->imbalance_ns +=
			MAX(interval->size * total->most_work_ns, ns[WP_OMP_WORK]) - ns[WP_OMP_WORK];
}

/* A phase's imbalance is that of the construct with the most work in it. */
static void add_totals(struct adder *adder, const struct wp_omp_interval *interval)
{
	struct wp_omp_construct *constructs = adder->openmp->constructs.at;
	uint64_t imbalance = 0, most = 0;
	uint32_t heaviest = 0;

	for (uint32_t i = 0; i < interval->n_sums; i++)
		gather(adder, interval, &adder->openmp->sums.at[interval->first_sum + i]);
	WP_EACH (id, adder->listed) {
		uint64_t work = adder->totals[*id].all.ns[WP_OMP_WORK];

		if (constructs[*id].kind != WP_OMP_PARALLEL)
			add_construct(adder, interval, *id);
		else if (!interval->region || interval->region == *id)
			imbalance = add_region(adder, interval, *id);
		if (work > most) {
			most = work;
			heaviest = *id;
		}
	}
	if (interval->region && constructs[heaviest].kind != WP_OMP_PARALLEL)
		constructs[heaviest].imbalance_ns += imbalance;
	WP_EACH (id, adder->listed)
		adder->totals[*id] = (struct total){0};
	adder->listed.n = 0;
}

void wp_openmp_add_up(struct wp_run *run)
{
	struct wp_openmp *openmp = run->openmp;
	g_autofree uint32_t *rows = g_new0(uint32_t, openmp->constructs.n);
	g_autofree struct total *totals = g_new0(struct total, openmp->constructs.n);
	struct adder adder = {.run = run, .openmp = openmp, .rows = rows, .totals = totals};

	measure_costs(&adder);
	WP_EACH (interval, openmp->intervals) {
		if (interval->kind == WP_OMP_INCOMPLETE)
			continue;
		uint64_t fork_ns = median_cost(&adder.costs, interval->size, true);

		interval->barrier_ns = median_cost(&adder.costs, interval->size, false) ?: fork_ns;
		interval->fork_ns = fork_ns ?: interval->barrier_ns;
		interval->first_sum = openmp->sums.n;
		for (uint32_t id = interval->parts; id; id = openmp->parts.at[id].next)
			sum_part(&adder, interval, id);
		interval->n_sums = openmp->sums.n - interval->first_sum;
		add_totals(&adder, interval);
		if (interval->kind == WP_OMP_EXACT) {
			openmp->sums.n = interval->first_sum;
			interval->first_sum = interval->n_sums = 0;
		}
	}
	wp_ids_clear(&adder.listed);
	helds_clear(&adder.held);
	cost_list_clear(&adder.costs);
}
