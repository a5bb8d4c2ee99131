/* What holds for the model and the replay of every run, on generated ones. wp_analyse() checks that
 * the path tiles each. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tests/support/scene.h"

#include "analysis/replay/twins.h"
#include "base/sort.h"
#include "tests/support/generator.h"

#define SEEDS (8 * WP_SHAPE_COUNT)

/* Every shape, with and without a CPU for each thread, and with long, short and usual phases. */
static struct wp_forecast generated(uint32_t seed)
{
	static const uint64_t phases[] = {0, 100 * US, 40 * MS, 0};
	const struct wp_generator_options options = {
		.shape = seed % WP_SHAPE_COUNT,
		.events = 3000,
		.cpus = seed / WP_SHAPE_COUNT % 2 ? 2 : 6,
		.threads = 2 + seed % 7,
		.phase_ns = phases[seed / (2 * WP_SHAPE_COUNT)],
		.seed = seed,
	};
	g_autoptr(GBytes) bytes = wp_generate_bytes(&options);
	struct wp_forecast f = {.analysed = wp_analyse(wp_reader_open_memory(
								g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL))};
	f.graph = wp_graph_new(f.analysed.run);
	f.scenario = wp_scenario_new(f.analysed.run);
	return f;
}

static void the_recorded_run_obeys_its_model(void **state G_GNUC_UNUSED)
{
	size_t edges = 0, sections = 0, stretches = 0;
	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		g_auto(WpForecast) f = generated(seed);
		const struct wp_model *model = f.graph->model;
		g_autofree uint64_t *free_from = g_new0(uint64_t, model->resources.n);
		WP_EACH (edge, model->edges)
			assert_true(edge->from.time <= edge->to.time);
		g_auto(wp_sections) in_turn = {0};
		WP_EACH (section, model->sections)
			wp_sections_add(&in_turn, *section);
		WP_SORT_BY(in_turn, end);
		WP_SORT_BY(in_turn, start);
		WP_EACH (section, in_turn) {
			assert_true(free_from[section->resource] <= section->start &&
			            section->start <= section->end);
			free_from[section->resource] = section->end;
		}
		WP_EACH (stretch, model->stretches) {
			const struct wp_thread *thread = &model->run->threads[stretch->thread];
			assert_true(thread->start <= stretch->start && stretch->start <= stretch->end &&
			            stretch->end <= thread->end);
		}
		edges += model->edges.n;
		sections += model->sections.n;
		stretches += model->stretches.n;
	}
	assert_true(edges && sections && stretches);
}

static double useful_ns(const struct wp_outcome *outcome)
{
	double ns = 0;
	for (uint32_t level = 1; level < outcome->n_levels; level++)
		ns += level * (double)outcome->level_ns[level];
	return ns;
}

static double work_of(const struct wp_graph *graph)
{
	double ns = 0;
	for (uint32_t id = 0; id < graph->n_programs; id++)
		for (uint32_t i = 0; i < graph->programs[id].n_steps; i++) {
			const struct wp_step *step = &graph->programs[id].steps[i];
			if (step->kind == WP_STEP_WORK && !(step->flags & WP_STEP_OVERHEAD))
				ns += (double)step->ns;
		}
	return ns;
}

/* Of the work that can be anywhere, a replay may leave out what comes after the run's end. */
static void no_replay_beats_its_span_or_its_work(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		g_auto(WpForecast) f = generated(seed);
		/* The span has a CPU for every thread, no wake-up's cost, and no lock that is taken out of
		 * turn. */
		struct wp_graph ideal = *f.graph;
		ideal.wakeup_ns = 0;
		g_autofree bool *every_lock = g_new(bool, f.analysed.run->tables->n_objects);
		g_autofree double *unscaled = g_new(double, f.analysed.run->calls.n_nodes);
		memset(every_lock, true, f.analysed.run->tables->n_objects);
		for (uint32_t node = 0; node < f.analysed.run->calls.n_nodes; node++)
			unscaled[node] = 1;
		struct wp_scenario unlimited = {
			.run = ideal.run, .cpus = WP_MAX_CPUS, .idle_machine = true, .uncontended = every_lock};
		unlimited.wait_scale[WP_REASON_LOCK] = unscaled;
		g_autoptr(WpOutcome) span = wp_simulate_graph(&ideal, &unlimited, (struct wp_variant){0});

		for (uint32_t cpus = 1; cpus <= 16; cpus *= 2) {
			g_autoptr(WpOutcome) outcome =
				wp_simulate(f.graph, &(struct wp_scenario){.run = ideal.run, .cpus = cpus}, NULL);
			assert_false(outcome->abandoned);
			assert_true((double)outcome->ns >= 0.99 * (double)span->ns);
			assert_true((double)outcome->ns * cpus >= useful_ns(outcome));
			assert_true(useful_ns(outcome) >= 0.99 * work_of(f.graph));
		}
	}
}

static void a_range_holds_its_prediction_and_has_a_width(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		g_auto(WpForecast) f = generated(seed);
		g_autoptr(WpPrediction) same = wp_forecast_predict(&f, NULL);
		/* A build's jobs may take their slots in another order, which moves its end by one job. */
		assert_near(same->predicted_ns, same->wall_ns, (double)same->wall_ns / 100 + 100 * US);
		wp_scenario_speed_up_function(f.scenario,
		                              1 + seed % (f.analysed.run->calls.n_functions - 1), 2);
		g_autoptr(WpPrediction) faster = wp_forecast_predict(&f, NULL);
		assert_in_range(faster->predicted_ns, faster->low_ns, faster->high_ns);
		assert_true(faster->predicted_ns == same->predicted_ns || faster->low_ns < faster->high_ns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_recorded_run_obeys_its_model),
		cmocka_unit_test(no_replay_beats_its_span_or_its_work),
		cmocka_unit_test(a_range_holds_its_prediction_and_has_a_width),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
