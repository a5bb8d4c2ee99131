/* Turns OpenMP's critical sections and locks into resources, whether or not anyone waited. */
#include "analysis/infer/openmp/openmp.h"
#include "base/keys.h"

struct lock {
	struct wp_scoped_address key; /* its scope is a process */
	uint32_t resource;
};

WP_DEFINE_ARRAY(open_sections, struct wp_section)

GHashTable *wp_omp_locks_new(void)
{
	return g_hash_table_new_full(wp_scoped_address_hash, wp_scoped_address_equal, g_free, NULL);
}

uint32_t wp_omp_resource(struct wp_inference *inference, GHashTable *locks, uint32_t thread,
                         uint64_t lock, uint32_t construct)
{
	struct lock key = {{lock, inference->run->threads[thread].process}, 0};
	const struct lock *known = g_hash_table_lookup(locks, &key);

	if (known)
		return known->resource;
	key.resource = wp_model_add_resource(
		inference->model,
		(struct wp_resource){inference->run->openmp->constructs.at[construct].object, construct});
	g_hash_table_add(locks, g_memdup2(&key, sizeof(key)));
	return key.resource;
}

/* Says which resource a wait was for. A thread that slept names the lock's futex, by which `locks`
 * and --uncontend know it. */
static void note_wait(struct wp_inference *inference, const struct wp_omp_point *request,
                      uint64_t end, uint32_t resource)
{
	struct wp_wait *wait = wp_wait_from(inference->model, request->thread, request->time + 1);

	if (!wait || wait->start < request->time || wait->start >= end)
		return;
	const struct wp_span *span = wp_wait_span(inference->run, wait);

	wait->id = resource;
	if (span->state == WP_BLOCKED && span->object)
		inference->model->resources.at[resource].object = span->object;
}

/* A lock that was waited for is out of use from its release on, until the waiter notices. */
static struct wp_section begin_section(struct wp_inference *inference, GHashTable *locks,
                                       const struct wp_omp_point *request)
{
	const struct wp_omp_point *points = inference->run->openmp->points.at;
	const struct wp_omp_point *got = &points[request->next], *release = &points[got->cause];
	struct wp_section section = {
		.start = release->time > request->time ? release->time : got->time,
		.thread = got->thread,
		.resource = wp_omp_resource(inference, locks, got->thread, got->value, request->construct)};

	note_wait(inference, request, got->time, section.resource);
	wp_omp_take_waits(inference, request);
	return section;
}

static void keep_order(struct wp_inference *inference, const struct wp_section *section,
                       const struct wp_omp_point *request, const struct wp_omp_point *release)
{
	const struct wp_omp_parts *parts = &inference->run->openmp->parts;

	if (request->kind == WP_OMP_ORDERED && release->thread &&
	    parts->at[release->part].interval == parts->at[request->part].interval)
		wp_add_edge(inference, wp_point_at(release->thread, release->time),
		            wp_point_at(section->thread, section->start),
		            (struct wp_edge){.kind = WP_EDGE_ORDER});
}

void wp_add_openmp_sections(struct wp_inference *inference, GHashTable *locks)
{
	const struct wp_openmp *openmp = inference->run->openmp;
	struct open_sections *open = g_new0(struct open_sections, inference->run->n_threads);
	g_autofree uint32_t *requests = g_new0(uint32_t, inference->run->n_threads);
	g_auto(wp_ids) releases = {0}; /* by resource: the last point that released it */

	for (uint32_t at = 1; at < openmp->points.n; at++) {
		const struct wp_omp_point *point = &openmp->points.at[at];
		const struct wp_omp_point *request = &openmp->points.at[requests[point->thread]];
		struct open_sections *own = &open[point->thread];

		if (openmp->intervals.at[openmp->parts.at[point->part].interval].kind != WP_OMP_EXACT)
			continue;
		if (point->step == WP_OMP_ACQUIRE)
			requests[point->thread] = at;
		if (point->step == WP_OMP_ACQUIRED && request->next == at) {
			const struct wp_section *section =
				open_sections_add(own, begin_section(inference, locks, request));

			while (releases.n <= section->resource)
				wp_ids_add(&releases, 0);
			keep_order(inference, section, request,
			           &openmp->points.at[releases.at[section->resource]]);
		}
		uint32_t resource = point->step == WP_OMP_RELEASE && own->n
		                        ? wp_omp_resource(inference, locks, point->thread, point->value, 0)
		                        : 0;
		for (size_t i = 0; resource && i < own->n; i++)
			if (own->at[i].resource == resource) {
				own->at[i].end = point->time;
				wp_sections_add(&inference->model->sections, own->at[i]);
				own->at[i] = own->at[--own->n];
				releases.at[resource] = at;
				break;
			}
	}
	open_sections_free_each(open, inference->run->n_threads);
}
