#include "analysis/cluster/ranks.h"

#include "base/keys.h"

#define NO_RANK UINT32_MAX

struct site {
	uint32_t entry;
	double *waits, *caused; /* by rank */
};

/* A thread's wait so far. */
struct wait {
	struct site *site;
	double ns;
};

struct gatherer {
	const struct wp_run *run;
	struct wp_rank *ranks;
	uint32_t n_ranks;
	uint32_t *rank_of;     /* by thread: an index, or NO_RANK */
	struct wait *waits;    /* by thread */
	struct site **site_of; /* by node */
	GHashTable *sites;     /* by the call's name and place */
};

static int by_number(const void *left, const void *right)
{
	const struct wp_rank *a = left, *b = right;

	return WP_COMPARE(a->number, b->number);
}

static GArray *list_ranks(const struct wp_run *run, uint32_t *rank_of)
{
	GArray *ranks = g_array_new(FALSE, FALSE, sizeof(struct wp_rank));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (uint32_t id = 0; id < run->n_threads; id++) {
		rank_of[id] = run->tables->commands[run->threads[id].command].rank - 1;
		if (rank_of[id] != NO_RANK && g_hash_table_add(seen, GUINT_TO_POINTER(rank_of[id])))
			g_array_append_vals(ranks, &(struct wp_rank){.number = rank_of[id], .thread = id}, 1);
	}
	g_array_sort(ranks, by_number);
	for (uint32_t id = 0; id < run->n_threads; id++)
		if (rank_of[id] != NO_RANK)
			g_array_binary_search(ranks, &(struct wp_rank){.number = rank_of[id]}, by_number,
			                      &rank_of[id]);
	return ranks;
}

static void free_site(void *data)
{
	struct site *site = data;

	g_free(site->waits);
	g_free(site->caused);
	g_free(site);
}

static struct site *find_site(struct gatherer *gatherer, uint32_t entry)
{
	const struct wp_calls *calls = &gatherer->run->calls;
	const struct wp_node *caller = &calls->nodes[calls->nodes[entry].parent];

	if (gatherer->site_of[entry])
		return gatherer->site_of[entry];
	g_autofree char *key =
		g_strdup_printf("%s %u %u", wp_mpi_call_name(calls, entry), caller->function, caller->line);
	struct site *site = g_hash_table_lookup(gatherer->sites, key);
	if (!site) {
		site = g_new(struct site, 1);
		*site = (struct site){entry, g_new0(double, gatherer->n_ranks),
		                      g_new0(double, gatherer->n_ranks)};
		g_hash_table_insert(gatherer->sites, g_steal_pointer(&key), site);
	}
	return gatherer->site_of[entry] = site;
}

static void gather(uint32_t thread, const struct wp_span *span, uint32_t stack G_GNUC_UNUSED,
                   const struct wp_cost *cost, void *context)
{
	struct gatherer *gatherer = context;
	const struct wp_calls *calls = &gatherer->run->calls;
	uint32_t own = gatherer->rank_of[thread], entry = calls->nodes[span->stack].entry;
	struct wait *wait = &gatherer->waits[thread];

	if (own == NO_RANK)
		return;
	gatherer->ranks[own].work += cost->cpu - cost->spin;
	gatherer->ranks[own].path += cost->path;
	if (!span->reason || !wp_mpi_call_name(calls, entry)) {
		wait->ns = 0;
		return;
	}
	struct site *site = find_site(gatherer, entry);
	double ns = cost->spin + cost->off_cpu;
	*wait = (struct wait){site, (wait->site == site ? wait->ns : 0) + ns};
	gatherer->ranks[own].wait += ns;
	site->waits[own] += ns;

	uint32_t late = gatherer->rank_of[span->waker];
	if (late != NO_RANK && late != own) {
		gatherer->ranks[late].caused += wait->ns;
		site->caused[late] += wait->ns;
	}
	if (span->waker)
		wait->ns = 0;
}

static int longest_first(const void *left, const void *right)
{
	const struct wp_mpi_site *a = left, *b = right;

	return WP_COMPARE(b->wait, a->wait) ?: WP_COMPARE(a->entry, b->entry);
}

static GArray *sum_sites(const struct gatherer *gatherer)
{
	GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct wp_mpi_site));
	g_autoptr(GList) found = g_hash_table_get_values(gatherer->sites);

	for (const GList *link = found; link; link = link->next) {
		const struct site *site = link->data;
		struct wp_mpi_site sum = {.entry = site->entry, .least = site->waits[0]};

		for (uint32_t rank = 0; rank < gatherer->n_ranks; rank++) {
			sum.wait += site->waits[rank];
			sum.most = MAX(sum.most, site->waits[rank]);
			sum.least = MIN(sum.least, site->waits[rank]);
			if (site->caused[rank] > sum.late_wait) {
				sum.late_wait = site->caused[rank];
				sum.late_rank = rank;
			}
		}
		g_array_append_val(sites, sum);
	}
	g_array_sort(sites, longest_first);
	return sites;
}

struct wp_mpi_ranks *wp_mpi_ranks_new(const struct wp_run *run, const struct wp_path *path,
                                      const struct wp_filter *filter)
{
	g_autofree uint32_t *rank_of = g_new(uint32_t, run->n_threads);
	g_autofree struct wait *waits = g_new0(struct wait, run->n_threads);
	g_autofree struct site **site_of = g_new0(struct site *, run->calls.n_nodes);
	g_autoptr(GHashTable) sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_site);
	struct wp_mpi_ranks *result = g_new0(struct wp_mpi_ranks, 1);

	result->ranks = list_ranks(run, rank_of);
	struct gatherer gatherer = {
		run,  (struct wp_rank *)result->ranks->data, result->ranks->len, rank_of, waits, site_of,
		sites};
	wp_costs_visit(run, path, filter, gather, &gatherer);
	result->sites = sum_sites(&gatherer);
	for (uint32_t i = 0; i < gatherer.n_ranks; i++) {
		result->mean_work += gatherer.ranks[i].work / gatherer.n_ranks;
		result->most_work = MAX(result->most_work, gatherer.ranks[i].work);
	}
	return result;
}

void wp_mpi_ranks_free(struct wp_mpi_ranks *ranks)
{
	if (!ranks)
		return;
	g_array_unref(ranks->ranks);
	g_array_unref(ranks->sites);
	g_free(ranks);
}
