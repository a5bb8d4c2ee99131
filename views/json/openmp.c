#include "views/json/openmp.h"

static json_t *number(uint64_t value)
{
	return json_integer((json_int_t)MIN(value, INT64_MAX));
}

static json_t *describe(const struct wp_omp_construct *construct, uint32_t id)
{
	bool is_loop = construct->kind == WP_OMP_FOR, has_tasks = construct->span_ns;
	json_t *row = json_pack("{so so ss so so so so sb}", "id", number(id), "region",
	                        number(construct->region), "kind", wp_omp_kind_name(construct->kind),
	                        "function", wp_json_text(construct->function), "file",
	                        wp_json_text(*construct->file ? construct->file : NULL), "line",
	                        construct->line ? number(construct->line) : json_null(), "threads",
	                        number(construct->team), "fixed", construct->fixed);
	const struct {
		const char *key;
		uint64_t value;
		bool known;
	} figures[] = {
		{"calls", construct->calls, true},
		{"mean_ns", construct->length_ns / MAX(construct->calls, 1), true},
		{"length_ns", construct->length_ns, true},
		{"work_ns", construct->work_ns, true},
		{"summed_ns", construct->summed_ns, true},
		{"imbalance_ns", construct->imbalance_ns, true},
		{"overhead_ns", construct->overhead_ns, true},
		{"lock_wait_ns", construct->lock_wait_ns, true},
		{"task_work_ns", construct->task_ns, has_tasks},
		{"span_ns", construct->span_ns, has_tasks},
		{"iterations", construct->loop.iterations, is_loop},
		{"chunk_size", construct->loop.chunk, is_loop && construct->loop.chunk},
		{"chunks", construct->chunks, construct->chunked},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		json_object_set_new(row, figures[i].key,
		                    figures[i].known ? number(figures[i].value) : json_null());
	json_object_set_new(
		row, "schedule",
		wp_json_text(is_loop ? wp_omp_schedule_name(construct->loop.schedule) : NULL));
	return row;
}

void wp_constructs_put_json(struct wp_json *json, const struct wp_run *run,
                            const struct wp_construct_rows *rows)
{
	wp_json_put(json, "parallel_ns", number(rows->parallel_ns));
	wp_json_put(json, "notes", wp_json_texts(rows->notes));
	wp_json_begin_array(json, "constructs");
	WP_EACH (id, rows->order)
		wp_json_append(json, describe(&run->openmp->constructs.at[*id], *id));
	wp_json_end_array(json);
}
