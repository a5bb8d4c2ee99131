#include "analysis/cluster/ranks.h"

#include "analysis/summary/overheads.h"
#include "base/keys.h"

#define NO_RANK UINT32_MAX

struct site {
	struct wp_mpi_site sums;
	double *waits, *caused; /* by rank */
};

/* A thread's wait so far. */
struct wait {
	struct site *site;
	double ns;
	double uncharged; /* the part that is transfer, unless a peer turns out to end the wait */
};

struct gatherer {
	const struct wp_run *run;
	const struct wp_path *path;
	const uint8_t *overheads; /* by node */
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

/* What the library counts as MPI_Send, samples may know as mpi_send_f08_ or MPI_Send@plt. */
static char *site_key(const char *name, const struct wp_node *caller)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	size_t length = (strstr(lower, "_f08") ?: strchrnul(lower, '@')) - lower;

	while (length && lower[length - 1] == '_')
		length--;
	return g_strdup_printf("%.*s %u %u", (int)length, lower, caller->function, caller->line);
}

static struct site *find_site(struct gatherer *gatherer, const char *name, uint32_t caller)
{
	g_autofree char *key = site_key(name, &gatherer->run->calls.nodes[caller]);
	struct site *site = g_hash_table_lookup(gatherer->sites, key);

	if (!site) {
		site = g_new(struct site, 1);
		*site = (struct site){{.name = name, .caller = caller},
		                      g_new0(double, gatherer->n_ranks),
		                      g_new0(double, gatherer->n_ranks)};
		g_hash_table_insert(gatherer->sites, g_steal_pointer(&key), site);
	}
	if (strchr(site->sums.name, '@'))
		site->sums.name = name;
	return site;
}

/* Returns whether the run has any counts. */
static bool add_counts(struct gatherer *gatherer, const struct wp_filter *filter)
{
	const struct wp_run *run = gatherer->run;

	WP_EACH (count, run->mpi.counts) {
		if (gatherer->rank_of[count->thread] == NO_RANK || !wp_mpi_count_is_selected(count, filter))
			continue;
		struct site *site = find_site(gatherer, run->tables->strings[count->name], count->stack);

		site->sums.calls += count->peer ? 0 : count->calls;
		site->sums.bytes += count->bytes;
	}
	return run->mpi.counts.n;
}

/* Calls shorter than the sampling period have no edges. Such a call waits for a peer while the
 * critical path is on a thread that works outside MPI. Returns that share of the span. */
static double share_behind_work(const struct gatherer *gatherer, const struct wp_span *span)
{
	const struct wp_path *path = gatherer->path;
	uint64_t now = span->start, end = MIN(wp_span_end(span), path->end), behind = 0;

	while (now < end) {
		const struct wp_leg *leg = &path->legs[wp_path_leg_at(path, now)];
		const struct wp_thread *thread = &gatherer->run->threads[leg->thread];
		uint64_t until = MIN(end, (uint64_t)leg[1].start);

		if (thread->n_spans) {
			const struct wp_span *on_path = &thread->spans[wp_thread_span_at(thread, now)];

			if (wp_span_end(on_path) > now)
				until = MIN(until, wp_span_end(on_path));
			behind += gatherer->overheads[on_path->stack] == WP_OVERHEAD_MPI ? 0 : until - now;
		}
		now = until;
	}
	return (double)behind / (double)MAX(wp_span_length(span), 1);
}

static void end_wait(struct gatherer *gatherer, struct wait *wait, uint32_t own, uint32_t waker)
{
	uint32_t late = gatherer->rank_of[waker];

	if (late != NO_RANK && late != own) {
		gatherer->ranks[late].caused += wait->ns;
		wait->site->caused[late] += wait->ns;
		wait->site->sums.peer_wait += wait->uncharged;
	}
	*wait = (struct wait){0};
}

static void gather(uint32_t thread, const struct wp_span *span, uint32_t stack G_GNUC_UNUSED,
                   const struct wp_cost *cost, void *context)
{
	struct gatherer *gatherer = context;
	const struct wp_calls *calls = &gatherer->run->calls;
	uint32_t own = gatherer->rank_of[thread], entry = calls->nodes[span->stack].entry;
	const char *name = wp_mpi_call_name(calls, entry);
	struct wait *wait = &gatherer->waits[thread];

	if (own == NO_RANK)
		return;
	gatherer->ranks[own].work += cost->cpu - cost->spin;
	gatherer->ranks[own].path += cost->path;
	if (name && !gatherer->site_of[entry])
		gatherer->site_of[entry] = find_site(gatherer, name, calls->nodes[entry].parent);
	struct site *site = gatherer->site_of[entry];
	if (site)
		site->sums.time += cost->cpu + cost->off_cpu;
	if (!site || !span->reason || wait->site != site)
		*wait = (struct wait){.site = site};
	if (!site || !span->reason)
		return;

	double ns = cost->spin + cost->off_cpu;
	wait->ns += ns;
	gatherer->ranks[own].wait += ns;
	site->waits[own] += ns;
	if (span->flags & WP_SPAN_STATISTICAL)
		site->sums.peer_wait += ns * share_behind_work(gatherer, span);
	else if ((span->flags & WP_SPAN_INFERRED) && !span->waker)
		site->sums.peer_wait += ns;
	else
		wait->uncharged += ns;
	if (span->waker)
		end_wait(gatherer, wait, own, span->waker);
}

static int longest_first(const void *left, const void *right)
{
	const struct wp_mpi_site *a = left, *b = right;

	return WP_COMPARE(b->time, a->time) ?: WP_COMPARE(a->caller, b->caller) ?: strcmp(a->name, b->name);
}

static GArray *sum_sites(const struct gatherer *gatherer)
{
	GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct wp_mpi_site));
	g_autoptr(GList) found = g_hash_table_get_values(gatherer->sites);

	for (const GList *link = found; link; link = link->next) {
		const struct site *site = link->data;
		struct wp_mpi_site sum = site->sums;

		sum.least = site->waits[0];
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
	g_autofree uint8_t *overheads = wp_overheads_by_stack(run);
	struct wp_mpi_ranks *result = g_new0(struct wp_mpi_ranks, 1);

	result->ranks = list_ranks(run, rank_of);
	struct gatherer gatherer = {run,
	                            path,
	                            overheads,
	                            (struct wp_rank *)result->ranks->data,
	                            result->ranks->len,
	                            rank_of,
	                            waits,
	                            site_of,
	                            sites};
	result->counted = add_counts(&gatherer, filter);
	for (size_t i = 0; i + 1 < run->mpi.untraced.n; i += 2)
		result->untraced_ns += run->mpi.untraced.at[i + 1] - run->mpi.untraced.at[i];
	result->flows = wp_flows_of(run, filter);
	if (gatherer.n_ranks)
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
	wp_flows_clear(&ranks->flows);
	g_free(ranks);
}
