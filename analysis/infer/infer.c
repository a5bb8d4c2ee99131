#include "analysis/infer/infer.h"

#include "analysis/infer/dependencies/rules.h"

static struct wp_model *infer(const struct wp_run *run)
{
	struct wp_inference inference;
	wp_inference_init(&inference, run);
	wp_find_idle_cpus(&inference);
	wp_list_waits(&inference);
	wp_add_openmp(&inference);
	wp_infer_time_limits(&inference);
	wp_infer_stop_flags(&inference);
	wp_add_builds(&inference);
	wp_infer_job_slots(&inference);
	wp_add_reaps(&inference);
	wp_infer_mutexes(&inference);
	wp_add_pipes(&inference);
	wp_list_hand_offs(&inference);
	wp_infer_condition_barriers(&inference);
	wp_infer_barriers(&inference);
	wp_infer_waits_for_all(&inference);
	wp_infer_bounded_queues(&inference);
	wp_infer_short_phase_barriers(&inference);
	wp_infer_joins(&inference);
	wp_infer_fork_join_loads(&inference);
	wp_infer_pools(&inference);
	return wp_inference_finish(&inference);
}

const struct wp_model *wp_model_of(const struct wp_run *run)
{
	struct wp_model **model = (struct wp_model **)&run->model;
	if (g_once_init_enter(model))
		g_once_init_leave(model, infer(run));
	return *model;
}
