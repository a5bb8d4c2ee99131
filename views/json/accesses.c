#include "views/json/accesses.h"

#include <inttypes.h>

/* Adds the sum's members to `object`, and returns that. */
static json_t *with_sum(json_t *object, const struct wp_memory_sum *sum)
{
	json_t *levels = json_array();

	for (int level = 0; level < WP_MEMORY_LEVEL_COUNT; level++)
		if (sum->samples[level])
			json_array_append_new(levels,
			                      json_pack("{ss sI sI}", "level", wp_memory_level_name(level),
			                                "samples", (json_int_t)sum->samples[level], "cycles",
			                                (json_int_t)sum->weight[level]));
	json_object_update_new(object,
	                       json_pack("{sI sI so}", "samples", (json_int_t)sum->all_samples,
	                                 "cycles", (json_int_t)sum->all_weight, "levels", levels));
	return object;
}

static json_t *spot_json(const struct wp_run *run, const struct wp_hot_data *spot)
{
	const struct wp_node *node = &run->calls.nodes[spot->node];

	return with_sum(json_pack("{so so sI so si si so so si}", "name", wp_json_text(spot->name),
	                          "address", json_sprintf("0x%" PRIx64, spot->address), "pid",
	                          (json_int_t)run->tables->processes[spot->process].pid, "sharing",
	                          wp_json_text(wp_sharing_name(spot->sharing)), "threads",
	                          (int)spot->threads, "addresses", (int)spot->addresses, "function",
	                          wp_json_text(wp_calls_function(&run->calls, spot->node)->name),
	                          "file", wp_json_text(node->file), "line", (int)node->line),
	                &spot->sum);
}

void wp_accesses_put_json(struct wp_json *json, const struct wp_run *run,
                          const struct wp_memory *memory)
{
	wp_json_put_all(json, with_sum(json_object(), &memory->sum));
	wp_json_begin_array(json, "data");
	WP_EACH (spot, memory->spots)
		wp_json_append(json, spot_json(run, spot));
	wp_json_end_array(json);
	wp_json_begin_array(json, "functions");
	WP_EACH (row, memory->functions)
		wp_json_append(json,
		               with_sum(json_pack("{so}", "name",
		                                  wp_json_text(run->calls.functions[row->function].name)),
		                        &row->sum));
	wp_json_end_array(json);
}
