#include "analysis/model/openmp.h"

#include "base/search.h"

void wp_openmp_free(struct wp_openmp *openmp)
{
	if (!openmp)
		return;
	wp_omp_constructs_clear(&openmp->constructs);
	wp_omp_points_clear(&openmp->points);
	wp_omp_tasks_clear(&openmp->tasks);
	wp_omp_depends_clear(&openmp->depends);
	wp_omp_parts_clear(&openmp->parts);
	wp_omp_sums_clear(&openmp->sums);
	wp_omp_intervals_clear(&openmp->intervals);
	g_free(openmp->first_points);
	wp_times_free_each(openmp->exact, openmp->n_threads);
	g_string_chunk_free(openmp->names);
	g_free(openmp);
}

const char *wp_omp_kind_name(enum wp_omp_construct_kind kind)
{
	static const char *const names[WP_OMP_CONSTRUCT_KIND_COUNT] = {
		"",     "parallel", "barrier",  "for",      "sections", "single",
		"task", "taskloop", "taskwait", "critical", "lock",     "ordered"};

	return names[kind];
}

const char *wp_omp_schedule_name(enum wp_omp_schedule schedule)
{
	return schedule == WP_OMP_DYNAMIC ? "dynamic" : schedule == WP_OMP_GUIDED ? "guided" : "static";
}

const char **wp_run_hooks(const struct wp_run *run)
{
	const char **names = g_new0(const char *, 4), **next = names;
	unsigned runtimes = run->openmp ? run->openmp->runtimes : 0;

	if (runtimes & 1U << WP_OMP_GNU)
		*next++ = "libgomp";
	if (runtimes & 1U << WP_OMP_OMPT)
		*next++ = "ompt";
	for (uint32_t id = 1; id < run->n_threads && !*next; id++)
		*next = run->threads[id].n_mpi_notes ? "pmpi" : NULL;
	return names;
}

uint64_t wp_omp_next_step(const struct wp_run *run, uint32_t thread, uint64_t time, uint32_t *point)
{
	const struct wp_omp_point *points = run->openmp->points.at;

	*point = *point ?: run->openmp->first_points[thread];
	while (points[*point].time <= time && points[*point].next)
		*point = points[*point].next;
	return points[*point].time > time ? points[*point].time : UINT64_MAX;
}

bool wp_omp_is_exact(const struct wp_run *run, uint32_t thread, uint64_t time)
{
	const struct wp_times *exact = run->openmp ? &run->openmp->exact[thread] : NULL;

	return exact && WP_COUNT_BEFORE(i, exact->n, exact->at[i] <= time) % 2;
}

char *wp_omp_label(const struct wp_openmp *openmp, uint32_t construct)
{
	const struct wp_omp_construct *own = &openmp->constructs.at[construct];
	const char *slash = construct ? strrchr(own->file, '/') : NULL;

	if (!construct)
		return g_strdup("short regions or tasks");
	if (!own->line)
		return g_strdup_printf("%s %s", wp_omp_kind_name(own->kind), own->function);
	return g_strdup_printf("%s %s (%s:%u)", wp_omp_kind_name(own->kind), own->function,
	                       slash ? slash + 1 : own->file, own->line);
}

struct slicer {
	struct wp_omp_slices *slices;
	const struct wp_omp_construct *constructs;
	struct wp_ids open; /* indexes of slices */
};

static void open_slice(struct slicer *slicer, uint64_t time, uint32_t construct)
{
	wp_omp_slices_add(slicer->slices, (struct wp_omp_slice){time, time, construct, slicer->open.n});
	wp_ids_add(&slicer->open, slicer->slices->n - 1);
}

#define KIND(name) (1U << WP_OMP_##name)
#define TASKS (KIND(TASK) | KIND(TASKLOOP))
#define BLOCKS (KIND(FOR) | KIND(SECTIONS) | KIND(SINGLE))
#define LOCKS (KIND(CRITICAL) | KIND(LOCK) | KIND(ORDERED))

/* Closes the innermost slice of one of `kinds`, with those in it, unless one of `bounds` is in the
 * way. */
static void close_slice(struct slicer *slicer, uint64_t time, unsigned kinds, unsigned bounds)
{
	for (size_t depth = slicer->open.n; depth-- > 0;) {
		uint32_t construct = slicer->slices->at[slicer->open.at[depth]].construct;
		unsigned kind = 1U << slicer->constructs[construct].kind;

		if (kind & kinds) {
			while (slicer->open.n > depth)
				slicer->slices->at[slicer->open.at[--slicer->open.n]].end = time;
			return;
		}
		if (kind & bounds)
			return;
	}
}

static void close_all(struct slicer *slicer, uint64_t time)
{
	while (slicer->open.n)
		close_slice(slicer, time, ~0U, 0);
}

static void take_point(struct slicer *slicer, const struct wp_omp_point *point, uint32_t lock)
{
	unsigned block_bounds = TASKS | KIND(PARALLEL);
	bool in_runtime = point->activity == WP_OMP_OVERHEAD;

	switch (point->step) {
	case WP_OMP_PHASE:
		if (slicer->open.n)
			break;
		/* fall through */
	case WP_OMP_FORK:
	case WP_OMP_TASK_BEGIN:
		open_slice(slicer, point->time, point->construct);
		break;
	case WP_OMP_ARRIVE:
		close_slice(slicer, point->time,
		            point->activity == WP_OMP_OUTSIDE ? KIND(PARALLEL) : BLOCKS, block_bounds);
		break;
	case WP_OMP_JOIN:
		close_slice(slicer, point->time, KIND(PARALLEL), 0);
		break;
	case WP_OMP_LOOP:
	case WP_OMP_CHUNK:
	case WP_OMP_SINGLE_BEGIN:
		close_slice(slicer, point->time, BLOCKS, block_bounds);
		if (!in_runtime)
			open_slice(slicer, point->time, point->construct);
		break;
	case WP_OMP_SWITCH:
		if (in_runtime || point->kind == WP_OMP_PARALLEL)
			close_slice(slicer, point->time, BLOCKS, block_bounds);
		break;
	case WP_OMP_TASK_END:
	case WP_OMP_TASK_PAUSE:
		close_slice(slicer, point->time, TASKS, KIND(PARALLEL));
		break;
	case WP_OMP_ACQUIRED:
		open_slice(slicer, point->time, lock);
		break;
	case WP_OMP_RELEASE:
		close_slice(slicer, point->time, LOCKS, ~0U);
		break;
	case WP_OMP_FOLD:
		close_all(slicer, point->time);
		open_slice(slicer, point->time, 0);
		break;
	case WP_OMP_UNFOLD:
		close_all(slicer, point->time);
		break;
	default:
		break;
	}
}

void wp_omp_list_slices(const struct wp_run *run, uint32_t thread, struct wp_omp_slices *slices)
{
	const struct wp_openmp *openmp = run->openmp;

	if (!openmp)
		return;
	struct slicer slicer = {slices, openmp->constructs.at, {0}};
	const struct wp_omp_point *last = openmp->points.at;

	for (uint32_t at = openmp->first_points[thread]; at; at = last->next) {
		take_point(&slicer, &openmp->points.at[at], last->construct);
		last = &openmp->points.at[at];
	}
	close_all(&slicer, MAX(run->threads[thread].end, last->time));
	wp_ids_clear(&slicer.open);
}
