#include "analysis/summary/constructs.h"

#include "base/keys.h"

static uint64_t cost_of(const struct wp_omp_construct *construct)
{
	return construct->work_ns + construct->imbalance_ns + construct->overhead_ns +
	       construct->lock_wait_ns;
}

static int by_region(const void *left, const void *right, void *data)
{
	const struct wp_omp_construct *all = data;
	const struct wp_omp_construct *a = &all[*(const uint32_t *)left];
	const struct wp_omp_construct *b = &all[*(const uint32_t *)right];

	return WP_COMPARE(all[b->region].length_ns, all[a->region].length_ns) ?: WP_COMPARE(b->region, a->region) ?: WP_COMPARE(b->kind == WP_OMP_PARALLEL, a->kind == WP_OMP_PARALLEL) ?: WP_COMPARE(cost_of(b), cost_of(a)) ?: WP_COMPARE(a, b);
}

static uint64_t time_in_regions(const struct wp_openmp *openmp,
                                const struct wp_omp_interval *interval)
{
	uint64_t ns = 0;

	if (interval->kind != WP_OMP_FOLDED)
		return interval->kind == WP_OMP_INCOMPLETE || interval->nested
		           ? 0
		           : interval->end - interval->start;
	for (uint32_t i = 0; i < interval->n_sums; i++) {
		const struct wp_omp_sum *sum = &openmp->sums.at[interval->first_sum + i];

		for (int activity = WP_OMP_WORK; activity < WP_OMP_ACTIVITY_COUNT && !sum->index;
		     activity++)
			ns += sum->ns[activity];
	}
	return ns;
}

static void add_notes(const struct wp_openmp *openmp, GStrvBuilder *notes)
{
	bool summed = false, incomplete = false, spins = false, in_gnu = false;

	for (size_t id = 1; id < openmp->intervals.n; id++) {
		const struct wp_omp_interval *interval = &openmp->intervals.at[id];

		summed |= interval->kind == WP_OMP_FOLDED || interval->kind == WP_OMP_SUMMED_PHASE;
		incomplete |= interval->kind == WP_OMP_INCOMPLETE;
		in_gnu |= interval->runtime == WP_OMP_GNU && interval->master;
		spins |= interval->spins;
	}
	if (in_gnu)
		g_strv_builder_add(notes, "GCC compiles static loops and master blocks inline, so their "
		                          "work counts for the barrier or the region that ends them.");
	if (summed)
		g_strv_builder_add(notes,
		                   "Constructs that came fast were summed up in the program. Their "
		                   "calls and work are exact; overhead and imbalance are estimates.");
	if (spins)
		g_strv_builder_add(notes, "Threads also wait in the program's own loops, which counts as "
		                          "work here.");
	if (incomplete)
		g_strv_builder_add(notes, "Phases that were not recorded whole are left out.");
}

struct wp_construct_rows *wp_construct_rows_new(const struct wp_run *run)
{
	const struct wp_openmp *openmp = run->openmp;
	struct wp_construct_rows *rows = g_new0(struct wp_construct_rows, 1);
	g_autoptr(GStrvBuilder) notes = g_strv_builder_new();

	if (openmp) {
		g_autofree uint64_t *by_master = g_new0(uint64_t, run->n_threads);

		for (uint32_t id = 1; id < openmp->constructs.n; id++)
			if (openmp->constructs.at[id].calls || cost_of(&openmp->constructs.at[id]))
				wp_ids_add(&rows->order, id);
		g_qsort_with_data(rows->order.at, (int)rows->order.n, sizeof(uint32_t), by_region,
		                  openmp->constructs.at);
		WP_EACH (interval, openmp->intervals) {
			by_master[interval->master] += time_in_regions(openmp, interval);
			rows->parallel_ns = MAX(rows->parallel_ns, by_master[interval->master]);
		}
		add_notes(openmp, notes);
	}
	rows->notes = g_strv_builder_end(notes);
	return rows;
}

void wp_construct_rows_free(struct wp_construct_rows *rows)
{
	wp_ids_clear(&rows->order);
	g_strfreev(rows->notes);
	g_free(rows);
}

bool wp_run_has_unhooked_openmp(const struct wp_run *run)
{
	g_autofree bool *hooked = g_new0(bool, run->tables->n_processes);

	for (uint32_t id = 1; run->openmp && id < run->n_threads; id++)
		hooked[run->threads[id].process] |= run->openmp->first_points[id] != 0;
	for (uint32_t id = 1; id < run->n_teams; id++)
		if (run->teams[id].kind == WP_TEAM_OPENMP &&
		    !hooked[run->threads[run->teams[id].members[0]].process])
			return true;
	return false;
}
