#include "views/text/cluster.h"

#include <math.h>

#include "base/keys.h"
#include "views/content/info.h"
#include "views/format/table.h"

#define MAX_HOST_ROWS 16
#define MAX_MATRIX_RANKS 8 /* as many as fit in 80 columns */
#define MIN_BLAME 0.05     /* the share of a call's wait from which a rank is named */

static int most_on_path_first(const void *left, const void *right)
{
	const struct wp_rank *a = left, *b = right;

	return WP_COMPARE(b->path, a->path);
}

static void print_ranks(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_mpi_ranks *ranks, uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"Rank", WP_COLUMN_NUMBER, false},
		{"Host", WP_COLUMN_TEXT, false},
		{"On path", WP_COLUMN_NUMBER, false},
		{"Work", WP_COLUMN_NUMBER, false},
		{"", WP_COLUMN_FIXED, true},
		{"Waits in MPI", WP_COLUMN_NUMBER, false},
		{"Others wait", WP_COLUMN_NUMBER, false},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	g_autoptr(GArray) order = g_array_copy(ranks->ranks);

	g_array_sort(order, most_on_path_first);
	for (guint i = 0; i < MIN(order->len, limit); i++) {
		const struct wp_rank *rank = &g_array_index(order, struct wp_rank, i);

		wp_table_cell(table, WP_ACCENT, "%u", rank->number);
		wp_table_cell(table, WP_PLAIN, "%s", wp_info_host(run, rank->thread));
		wp_table_cell(table, WP_BOLD, "%s", wp_share(rank->path, (double)run->wall).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration(rank->work).text);
		wp_table_cell(table, WP_GOOD, "%s",
		              wp_bar(term, rank->work / MAX(ranks->most_work, 1), 12).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration(rank->wait).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration(rank->caused).text);
	}
	wp_table_print(table, 2);
	if (order->len > limit)
		wp_term_print(term, WP_DIM, "  and %s more\n", wp_count(order->len - limit).text);
}

static void print_sites(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_mpi_ranks *ranks, uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"Time", WP_COLUMN_NUMBER, false},     {"Waiting", WP_COLUMN_NUMBER, false},
		{"Transfer", WP_COLUMN_NUMBER, false}, {"Calls", WP_COLUMN_NUMBER, false},
		{"Bytes", WP_COLUMN_NUMBER, true},     {"Call", WP_COLUMN_FUNCTION, false},
		{"From", WP_COLUMN_PATH, false},       {"Waits most for", WP_COLUMN_FIXED, true},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	uint32_t n_ranks = ranks->ranks->len;

	for (guint i = 0; i < MIN(ranks->sites->len, limit); i++) {
		const struct wp_mpi_site *site = &g_array_index(ranks->sites, struct wp_mpi_site, i);
		const struct wp_node *caller = &run->calls.nodes[site->caller];

		wp_table_cell(table, WP_BOLD, "%s", wp_duration(site->time / n_ranks).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration(site->peer_wait / n_ranks).text);
		wp_table_cell(table, WP_PLAIN, "%s",
		              wp_duration((site->time - site->peer_wait) / n_ranks).text);
		wp_table_cell(table, WP_PLAIN, "%s", site->calls ? wp_count(site->calls).text : "");
		wp_table_cell(table, WP_PLAIN, "%s", site->bytes ? wp_size(site->bytes).text : "");
		wp_table_cell(table, WP_ACCENT, "%s", site->name);
		wp_table_cell(table, WP_PLAIN, "%s",
		              *caller->file ? wp_place(caller->file, caller->line).text
		                            : wp_calls_function(&run->calls, site->caller)->name);
		if (site->late_wait > MIN_BLAME * site->wait)
			wp_table_cell(table, WP_PLAIN, "rank %u (%.0f%%)",
			              g_array_index(ranks->ranks, struct wp_rank, site->late_rank).number,
			              100 * site->late_wait / site->wait);
		else
			wp_table_cell(table, WP_PLAIN, "%s", "");
	}
	wp_term_print(term, WP_BOLD, "\nMPI calls");
	wp_term_print(term, WP_DIM, " (times are a rank's mean%s)\n",
	              ranks->counted ? "; calls and bytes are of all ranks" : "");
	wp_table_print(table, 2);
	if (ranks->sites->len > limit)
		wp_term_print(term, WP_DIM, "  and %s more\n", wp_count(ranks->sites->len - limit).text);
}

static void print_matrix(const struct wp_term *term, const struct wp_flows *flows, uint32_t size)
{
	struct wp_column columns[MAX_MATRIX_RANKS + 1] = {{"From", WP_COLUMN_NUMBER, false}};
	struct wp_word titles[MAX_MATRIX_RANKS], cells[MAX_MATRIX_RANKS][MAX_MATRIX_RANKS] = {0};

	for (uint32_t to = 0; to < size; to++) {
		snprintf(titles[to].text, sizeof(titles[to].text), "To %u", to);
		columns[to + 1] = (struct wp_column){titles[to].text, WP_COLUMN_NUMBER, false};
	}
	WP_EACH (flow, *flows) {
		cells[flow->from][flow->to] = wp_size(flow->bytes);
	}
	g_autoptr(WpTable) table = wp_table_new(term, columns, size + 1);
	for (uint32_t from = 0; from < size; from++) {
		wp_table_cell(table, WP_ACCENT, "%u", from);
		for (uint32_t to = 0; to < size; to++)
			wp_table_cell(table, WP_PLAIN, "%s",
			              *cells[from][to].text ? cells[from][to].text : "-");
	}
	wp_table_print(table, 2);
}

static void print_pairs(const struct wp_term *term, const struct wp_flows *flows, uint32_t limit)
{
	static const struct wp_column columns[] = {{"From", WP_COLUMN_NUMBER, false},
	                                           {"To", WP_COLUMN_NUMBER, false},
	                                           {"Bytes", WP_COLUMN_NUMBER, false},
	                                           {"Messages", WP_COLUMN_NUMBER, false}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));

	for (size_t i = 0; i < MIN(flows->n, limit); i++) {
		wp_table_cell(table, WP_ACCENT, "%u", flows->at[i].from);
		wp_table_cell(table, WP_ACCENT, "%u", flows->at[i].to);
		wp_table_cell(table, WP_PLAIN, "%s", wp_size(flows->at[i].bytes).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_count(flows->at[i].messages).text);
	}
	wp_table_print(table, 2);
	if (flows->n > limit)
		wp_term_print(term, WP_DIM, "  and %s more\n", wp_count(flows->n - limit).text);
}

static void print_traffic(const struct wp_term *term, const struct wp_flows *flows, uint32_t limit)
{
	uint32_t highest = 0;

	WP_EACH (flow, *flows) {
		highest = MAX(highest, MAX(flow->from, flow->to));
	}
	wp_term_print(term, WP_BOLD, "\nPoint-to-point messages\n");
	if (highest < MAX_MATRIX_RANKS)
		print_matrix(term, flows, highest + 1);
	else
		print_pairs(term, flows, limit);
}

void wp_mpi_ranks_print(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_mpi_ranks *ranks, uint32_t limit)
{
	const struct wp_quality *quality = &run->quality;

	wp_term_paragraph(term, WP_BOLD, 0, "%s ranks; the busiest does %.2f times the mean work",
	                  wp_count(ranks->ranks->len).text,
	                  ranks->most_work / MAX(ranks->mean_work, 1));
	print_ranks(term, run, ranks, limit);
	if (ranks->sites->len)
		print_sites(term, run, ranks, limit);
	if (ranks->flows.n)
		print_traffic(term, &ranks->flows, limit);
	if (ranks->untraced_ns) {
		wp_term_print(term, WP_PLAIN, "\n");
		wp_term_paragraph(term, WP_WARNING, 0,
		                  "For %s of the run, calls came too fast to be traced. Their counts are "
		                  "exact, but samples divide their time into waiting and transfer.",
		                  wp_share((double)ranks->untraced_ns, (double)run->wall).text);
	}
	if (quality->inferred_edges || quality->unresolved_spins) {
		wp_term_print(term, WP_PLAIN, "\n");
		wp_term_paragraph(term, WP_WARNING, 0,
		                  "Who ended a wait was inferred %s times, and could not be told %s times.",
		                  wp_count(quality->inferred_edges).text,
		                  wp_count(quality->unresolved_spins).text);
	}
}

void wp_mpi_job_print(const struct wp_term *term, const struct wp_mpi_job *job)
{
	static const struct wp_column columns[] = {
		{"Host", WP_COLUMN_TEXT, false},
		{"Ranks", WP_COLUMN_NUMBER, false},
		{"Clock offset", WP_COLUMN_NUMBER, false},
		{"Drift", WP_COLUMN_NUMBER, false},
		{"File", WP_COLUMN_PATH, true},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));

	wp_term_print(term, WP_BOLD, "Merged %s ranks from %s recordings; alignment: %s\n",
	              wp_count(job->ranks->len).text, wp_count(job->hosts->len).text,
	              wp_alignment_names[job->alignment]);
	for (guint i = 0; i < MIN(job->hosts->len, MAX_HOST_ROWS); i++) {
		const struct wp_host *host = &g_array_index(job->hosts, struct wp_host, i);

		wp_table_cell(table, WP_ACCENT, "%s", host->name);
		wp_table_cell(table, WP_PLAIN, "%u", host->n_ranks);
		wp_table_cell(table, WP_PLAIN, "%+.6f s", host->offset_ns / 1e9);
		wp_table_cell(table, WP_PLAIN, "%+.0f ppm", host->drift * 1e6);
		wp_table_cell(table, WP_DIM, "%s", host->file);
	}
	wp_table_print(table, 2);
	if (job->hosts->len > MAX_HOST_ROWS)
		wp_term_print(term, WP_DIM, "  and %s more\n",
		              wp_count(job->hosts->len - MAX_HOST_ROWS).text);
	if (job->hosts->len > 1 && job->alignment != WP_ALIGN_JOB && !isnan(job->start_spread_ns))
		wp_term_paragraph(term, WP_PLAIN, 0,
		                  "On that clock, the hosts leave MPI_Init within %s of each other.",
		                  wp_duration(job->start_spread_ns).text);
	for (guint i = 0; i < job->notes->len; i++)
		wp_term_paragraph(term, WP_WARNING, 0, "%s", (const char *)job->notes->pdata[i]);
}
