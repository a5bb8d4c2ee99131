/* Keeps the hooks' events as points, and links each thread's. */
#include "analysis/load/openmp/openmp.h"

static struct wp_openmp *new_openmp(void)
{
	struct wp_openmp *openmp = g_new0(struct wp_openmp, 1);

	wp_omp_constructs_add(&openmp->constructs,
	                      (struct wp_omp_construct){.function = "", .file = ""});
	wp_omp_points_add(&openmp->points, (struct wp_omp_point){0});
	wp_omp_tasks_add(&openmp->tasks, (struct wp_omp_task){0});
	wp_omp_depends_add(&openmp->depends, (struct wp_omp_depend){0});
	wp_omp_parts_add(&openmp->parts, (struct wp_omp_part){0});
	wp_omp_sums_add(&openmp->sums, (struct wp_omp_sum){0});
	wp_omp_intervals_add(&openmp->intervals, (struct wp_omp_interval){.kind = WP_OMP_INCOMPLETE});
	openmp->n_groups = 1;
	openmp->names = g_string_chunk_new(1024);
	return openmp;
}

/* Until the constructs are found, a point's `construct` is its stack. */
bool wp_openmp_take(struct wp_run *run, const struct wp_event *event, uint64_t time)
{
	struct wp_omp_point point = {.time = time,
	                             .value = event->value,
	                             .thread = event->thread,
	                             .construct = event->stack,
	                             .step = event->detail,
	                             .activity = event->call & 0xff,
	                             .kind = event->call >> 8};

	if (point.kind >= WP_OMP_CONSTRUCT_KIND_COUNT ||
	    point.activity >= (point.step == WP_OMP_SUM ? WP_OMP_MEASURE_COUNT : WP_OMP_ACTIVITY_COUNT))
		return false;
	run->openmp = run->openmp ?: new_openmp();
	if (point.step == WP_OMP_RUNTIME)
		run->openmp->runtimes |= 1U << (point.value == WP_OMP_GNU ? WP_OMP_GNU : WP_OMP_OMPT);
	wp_omp_points_add(&run->openmp->points, point);
	return point.step != WP_OMP_RUNTIME && point.step != WP_OMP_DEPEND &&
	       point.step != WP_OMP_SUM && point.step != WP_OMP_SUM_LOCK && point.step != WP_OMP_UNFOLD;
}

/* A fold's sums are sent some time after it ended. They move back to that end, which is the only
 * place where points are out of time order. */
static void link_points(struct wp_run *run)
{
	struct wp_openmp *openmp = run->openmp;
	struct wp_omp_point *points = openmp->points.at;
	g_autofree uint32_t *last = g_new0(uint32_t, run->n_threads);
	g_autofree uint32_t *fold = g_new0(uint32_t, run->n_threads);

	openmp->first_points = g_new0(uint32_t, run->n_threads);
	for (uint32_t id = 1; id < openmp->points.n; id++) {
		uint32_t thread = points[id].thread;

		*(last[thread] ? &points[last[thread]].next : &openmp->first_points[thread]) = id;
		last[thread] = id;
		if (points[id].step == WP_OMP_UNFOLD && fold[thread]) {
			uint64_t end = points[id].time -
			               MIN(points[id].value, points[id].time - points[fold[thread]].time);

			for (uint32_t at = points[fold[thread]].next; at; at = points[at].next)
				points[at].time = end;
		}
		if (points[id].step != WP_OMP_SUM && points[id].step != WP_OMP_SUM_LOCK)
			fold[thread] = points[id].step == WP_OMP_FOLD ? id : 0;
	}
}

void wp_openmp_understand(struct wp_run *run, struct wp_call_builder *calls)
{
	if (!run->openmp)
		return;
	link_points(run);
	wp_openmp_find_constructs(run, calls);
	wp_openmp_find_intervals(run);
	wp_openmp_drop_short_singles(run);
	wp_openmp_find_tasks(run);
	wp_openmp_name_constructs(run);
	wp_openmp_place_constructs(run, calls);
	wp_openmp_add_up(run);
}
