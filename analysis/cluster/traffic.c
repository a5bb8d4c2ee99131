#include "analysis/cluster/traffic.h"

#include "base/keys.h"
#include "base/sort.h"

bool wp_mpi_count_is_selected(const struct wp_mpi_count *count, const struct wp_filter *filter)
{
	return !filter || (count->time >= filter->from && (!filter->to || count->time <= filter->to) &&
	                   (!filter->threads || filter->threads[count->thread]));
}

static int by_pair(const void *left, const void *right)
{
	const struct wp_flow *a = left, *b = right;

	return WP_COMPARE(a->from, b->from) ?: WP_COMPARE(a->to, b->to);
}

static int most_bytes_first(const void *left, const void *right)
{
	const struct wp_flow *a = left, *b = right;

	return WP_COMPARE(b->bytes, a->bytes) ?: by_pair(left, right);
}

struct wp_flows wp_flows_of(const struct wp_run *run, const struct wp_filter *filter)
{
	g_auto(wp_flows) parts = {0};
	struct wp_flows flows = {0};

	WP_EACH (count, run->mpi.counts) {
		uint32_t rank = run->tables->commands[run->threads[count->thread].command].rank;

		if (rank && count->peer && count->peer < WP_MPI_HIGH_PEER &&
		    wp_mpi_count_is_selected(count, filter))
			wp_flows_add(&parts,
			             (struct wp_flow){rank - 1, count->peer - 1, count->calls, count->bytes});
	}
	WP_SORT(parts, by_pair);
	WP_EACH (part, parts) {
		if (!flows.n || by_pair(part, &WP_LAST(flows)))
			wp_flows_add(&flows, (struct wp_flow){.from = part->from, .to = part->to});
		WP_LAST(flows).messages += part->messages;
		WP_LAST(flows).bytes += part->bytes;
	}
	WP_SORT(flows, most_bytes_first);
	return flows;
}
