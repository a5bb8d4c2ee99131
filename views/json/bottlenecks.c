#include "views/json/bottlenecks.h"

#include "analysis/summary/other_programs.h"
#include "views/json/advice.h"
#include "views/json/cpu_time.h"

static json_t *other_programs_json(const struct wp_run *run)
{
	g_auto(wp_other_programs) programs = wp_other_programs_of(run);
	json_t *list = json_array();
	WP_EACH (program, programs)
		json_array_append_new(list, json_pack("{so sI}", "name", wp_json_text(program->name),
		                                      "cpu_ns", (json_int_t)program->cpu_ns));
	return list;
}

void wp_bottlenecks_put_json(struct wp_json *json, const struct wp_bottlenecks_view *view)
{
	const struct wp_run *run = view->run;
	wp_json_put(json, "cpus", json_integer(run->cpus));
	wp_json_put(json, "parallelism", wp_json_real(wp_mean_parallelism(run)));
	wp_json_put(json, "work_ns", json_integer((json_int_t)view->phases->work_ns));
	wp_json_put(json, "serial_ns", json_integer((json_int_t)view->phases->serial_ns));
	wp_json_put(json, "cpu_time", wp_cpu_time_json(view->cpu_time));
	wp_json_put(json, "efficiency", wp_efficiencies_json(&view->cpu_time->efficiencies));
	wp_json_put(json, "refusal",
	            wp_json_text(view->refusal ? view->refusal->message : view->findings->no_gains));
	wp_json_put(json, "balanced",
	            view->findings ? json_boolean(view->findings->balanced) : json_null());
	wp_json_put(json, "outsiders_ns",
	            json_integer(view->findings ? (json_int_t)view->findings->outsiders_ns : 0));
	wp_json_put(json, "other_programs", other_programs_json(run));
	wp_json_put(json, "findings",
	            view->findings ? wp_findings_json(run, view->findings) : json_array());
	wp_json_put(json, "phases", wp_phases_json(run, view->phases));
	wp_json_put(json, "levels", wp_levels_json(view->phases));
	wp_json_put(json, "scaling",
	            view->scaling_refusal ? json_null() : wp_scaling_json(view->run, &view->scaling));
	wp_json_put(json, "scaling_refusal",
	            wp_json_text(view->scaling_refusal ? view->scaling_refusal->message : NULL));
}
