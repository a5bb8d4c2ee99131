#include "tests/support/scene.h"

#include "analysis/replay/range.h"

void wp_scene_work(struct wp_synth *synth, uint32_t thread, double from, double to,
                   const char *stack)
{
	wp_synth_run(synth, thread, thread - 1, wp_ns(from), wp_ns(to), stack);
}

struct wp_event *wp_scene_wait(struct wp_synth *synth, uint32_t thread, double from, double to,
                               uint32_t waker, uint32_t object, const char *stack)
{
	wp_scene_work(synth, thread, from, from, stack);
	wp_synth_block(synth, thread, wp_ns(from), WP_OFF_FUTEX, object, stack);
	return wp_synth_wake(synth, wp_ns(to), waker, thread);
}

void wp_scene_sleep(struct wp_synth *synth, uint32_t thread, double from, double to,
                    const char *stack)
{
	wp_scene_work(synth, thread, from, from, stack);
	wp_synth_block(synth, thread, wp_ns(from), WP_OFF_TIMER, 0, stack);
	wp_synth_wake(synth, wp_ns(to), 0, thread);
}

void wp_scene_exit(struct wp_synth *synth, uint32_t thread, double time, bool killed)
{
	wp_scene_work(synth, thread, time, time, "exit");
	if (killed)
		wp_synth_event(synth, (struct wp_event){.time = wp_ns(time),
		                                        .type = WP_EV_EXIT,
		                                        .thread = thread,
		                                        .flags = WP_EVF_KILLED});
	wp_synth_exit(synth, thread, wp_ns(time));
}

size_t wp_rule_uses(const struct wp_forecast *forecast, enum wp_rule rule)
{
	const struct wp_model *model = wp_model_of(forecast->analysed.run);
	size_t uses = 0;
	WP_EACH (edge, model->edges)
		uses += edge->rule == rule;
	WP_EACH (section, model->sections)
		uses += section->rule == rule;
	for (uint32_t id = 1; id < model->run->n_threads; id++)
		WP_EACH (wait, model->waits[id])
			uses += wait->rule == rule && wait->cause != WP_WAIT_THREAD;
	return uses;
}

bool wp_explains_by(const struct wp_forecast *forecast, enum wp_rule rule)
{
	g_auto(wp_reliances) reliances = wp_explain_prediction(forecast->graph, forecast->scenario);
	WP_EACH (reliance, reliances)
		if (reliance->rule == rule)
			return true;
	return false;
}

double wp_path_ms(const struct wp_forecast *forecast, const char *function)
{
	return wp_analysed_cost(&forecast->analysed, function).path / MS;
}
