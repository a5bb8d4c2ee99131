#include "views/json/info.h"

#include <sys/wait.h>

#include "analysis/model/openmp.h"
#include "views/content/info.h"

static const char *const loss_keys[WP_LOSS_COUNT] = {"scheduler", "samples", "stacks",
                                                     "mappings",  "program", "regions"};

static uint64_t lost_events(const struct wp_quality *quality)
{
	return quality->lost[WP_LOSS_SCHEDULER] + quality->lost[WP_LOSS_SAMPLES];
}

static void put_count(struct wp_json *json, const char *key, uint64_t count)
{
	wp_json_put(json, key, json_integer((json_int_t)MIN(count, INT64_MAX)));
}

static void put_run(struct wp_json *json, const struct wp_run *run,
                    const struct wp_thread_times *times)
{
	static const char *const properties[] = {WP_PROP_BACKEND, WP_PROP_STARTED, WP_PROP_HOST,
	                                         WP_PROP_KERNEL,  WP_PROP_ARCH,    WP_PROP_CPU_MODEL};
	g_auto(GStrv) command = g_strsplit(wp_tables_property(run->tables, WP_PROP_COMMAND) ?: "",
	                                   (char[]){WP_ARGUMENT_SEPARATOR, '\0'}, -1);
	int status = run->exit_status;
	bool ended = status != -1, killed = ended && WIFSIGNALED(status);
	wp_json_put(json, "command", wp_json_texts(command));
	wp_json_put(json, "exit_code",
	            ended && !killed ? json_integer(WEXITSTATUS(status)) : json_null());
	wp_json_put(json, "signal", killed ? json_integer(WTERMSIG(status)) : json_null());
	for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
		wp_json_put(json, properties[i],
		            wp_json_text(wp_tables_property(run->tables, properties[i])));
	put_count(json, "cpus", run->cpus);
	wp_json_put(json, "cpu_list", wp_json_text(run->cpu_list));
	put_count(json, "threads", times->threads);
	put_count(json, "processes", times->processes);
	wp_json_put(json, "parallelism", wp_json_real(wp_mean_parallelism(run)));

	json_t *states = json_object();
	for (int state = 0; state < WP_UNKNOWN; state++) {
		g_autofree char *key = g_strconcat(wp_state_name(state), "_ns", NULL);
		json_object_set_new(states, key, json_integer((json_int_t)times->state_ns[state]));
	}
	wp_json_put(json, "thread_time", states);

	wp_json_begin_array(json, "marks");
	for (uint32_t i = 0; i < run->n_marks; i++)
		wp_json_append(json, json_pack("{so sI}", "name",
		                               wp_json_text(run->tables->strings[run->marks[i].id]),
		                               "time_ns", (json_int_t)run->marks[i].time));
	wp_json_end_array(json);
}

void wp_info_json(struct wp_json *json, const struct wp_run *run,
                  const struct wp_thread_times *times)
{
	const struct wp_quality *quality = &run->quality;
	put_run(json, run, times);
	wp_json_put(json, "recorder_version",
	            wp_json_text(wp_tables_property(run->tables, WP_PROP_VERSION)));
	put_count(json, "format_version", quality->version);
	put_count(json, "file_bytes", quality->file_bytes);
	put_count(json, "events", quality->events);
	put_count(json, "samples", quality->samples);
	wp_json_put(json, "sample_event", wp_json_text(wp_info_clock_name(run)));
	put_count(json, "sample_period_ns", run->sample_period);
	wp_json_put(json, "samples_aligned", json_boolean(wp_info_is_aligned(run)));
	put_count(json, "stacks", quality->stacks);
	put_count(json, "complete_stacks", quality->complete_stacks);
	g_autofree const char **hooks = wp_run_hooks(run);
	wp_json_put(json, "hooks", wp_json_texts((char *const *)hooks));
	put_count(json, "observed_edges", quality->observed_edges);
	put_count(json, "inferred_edges", quality->inferred_edges);
	put_count(json, "unresolved_spins", quality->unresolved_spins);
	put_count(json, "lost_events", lost_events(quality));
	json_t *lost = json_object();
	for (int kind = 0; kind < WP_LOSS_COUNT; kind++)
		json_object_set_new(lost, loss_keys[kind],
		                    json_integer((json_int_t)MIN(quality->lost[kind], INT64_MAX)));
	wp_json_put(json, "lost", lost);
	put_count(json, "unknown_ns", quality->unknown_ns);
	put_count(json, "paused_ns", quality->paused_ns);
	put_count(json, "damaged_chunks", quality->damaged_chunks);
	wp_json_put(json, "truncated", json_boolean(quality->truncated));
}
