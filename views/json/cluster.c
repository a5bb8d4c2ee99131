#include "views/json/cluster.h"

#include "views/content/info.h"

static json_t *count_json(const struct wp_mpi_ranks *ranks, uint64_t count)
{
	return ranks->counted ? json_integer((json_int_t)count) : json_null();
}

static json_t *site_json(const struct wp_run *run, const struct wp_mpi_ranks *ranks,
                         const struct wp_mpi_site *site)
{
	uint32_t id = site->caller;
	const struct wp_node *caller = &run->calls.nodes[id];
	const struct wp_rank *late = &g_array_index(ranks->ranks, struct wp_rank, site->late_rank);

	return json_pack(
		"{s:o, s:o, s:o, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
		wp_json_text(site->name), "caller", wp_json_text(wp_calls_function(&run->calls, id)->name),
		"file", wp_json_text(caller->file), "line", (json_int_t)caller->line, "wait_ns",
		wp_json_ns(site->wait), "min_wait_ns", wp_json_ns(site->least), "max_wait_ns",
		wp_json_ns(site->most), "late_rank",
		site->late_wait > 0 ? json_integer(late->number) : json_null(), "late_rank_wait_ns",
		wp_json_ns(site->late_wait), "count", count_json(ranks, site->calls), "bytes",
		count_json(ranks, site->bytes), "time_ns", wp_json_ns(site->time), "peer_wait_ns",
		wp_json_ns(site->peer_wait), "transfer_ns", wp_json_ns(site->time - site->peer_wait));
}

void wp_mpi_ranks_put_json(struct wp_json *json, const struct wp_run *run,
                           const struct wp_mpi_ranks *ranks)
{
	wp_json_begin_array(json, "ranks");
	for (guint i = 0; i < ranks->ranks->len; i++) {
		const struct wp_rank *rank = &g_array_index(ranks->ranks, struct wp_rank, i);

		wp_json_append(json, json_pack("{s:I, s:o, s:I, s:o, s:o, s:o, s:o}", "rank",
		                               (json_int_t)rank->number, "host",
		                               wp_json_text(wp_info_host(run, rank->thread)), "pid",
		                               (json_int_t)run->threads[rank->thread].pid, "work_ns",
		                               wp_json_ns(rank->work), "wait_ns", wp_json_ns(rank->wait),
		                               "caused_wait_ns", wp_json_ns(rank->caused), "path_ns",
		                               wp_json_ns(rank->path)));
	}
	wp_json_end_array(json);
	wp_json_begin_array(json, "calls");
	for (guint i = 0; i < ranks->sites->len; i++)
		wp_json_append(json,
		               site_json(run, ranks, &g_array_index(ranks->sites, struct wp_mpi_site, i)));
	wp_json_end_array(json);
	wp_json_put_all(json, json_pack("{s:I}", "untraced_ns", (json_int_t)ranks->untraced_ns));
	wp_json_begin_array(json, "traffic");
	WP_EACH (flow, ranks->flows) {
		wp_json_append(json, json_pack("{sI sI sI sI}", "from", (json_int_t)flow->from, "to",
		                               (json_int_t)flow->to, "messages", (json_int_t)flow->messages,
		                               "bytes", (json_int_t)flow->bytes));
	}
	wp_json_end_array(json);
}

void wp_mpi_job_put_json(struct wp_json *json, const struct wp_mpi_job *job)
{
	g_autofree char *missing = wp_mpi_job_missing_ranks(job);

	wp_json_put(json, "alignment", json_string(wp_alignment_names[job->alignment]));
	wp_json_put(json, "missing_ranks", json_string(missing));
	wp_json_begin_array(json, "caveats");
	for (guint i = 0; i < job->notes->len; i++)
		wp_json_append(json, wp_json_text(job->notes->pdata[i]));
	wp_json_end_array(json);
	wp_json_begin_array(json, "hosts");
	for (guint i = 0; i < job->hosts->len; i++) {
		const struct wp_host *host = &g_array_index(job->hosts, struct wp_host, i);

		wp_json_append(json,
		               json_pack("{s:o, s:o, s:I, s:o, s:o}", "name", wp_json_text(host->name),
		                         "file", wp_json_text(host->file), "ranks",
		                         (json_int_t)host->n_ranks, "offset_ns",
		                         wp_json_ns(host->offset_ns), "drift", wp_json_real(host->drift)));
	}
	wp_json_end_array(json);
}
