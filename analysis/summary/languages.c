#include "analysis/summary/languages.h"

#include "analysis/model/places.h"

/* A smaller share of the time is not worth a sentence. */
#define NOTABLE_SHARE 0.05

/* A task's own code stands between the loop and any wait that the task makes by itself. */
const char *wp_async_runtime_of(const struct wp_calls *calls, uint32_t stack)
{
	for (uint32_t node = stack; node; node = calls->nodes[node].parent) {
		const struct wp_call_function *function = wp_calls_function(calls, node);

		if (function->duty == WP_DUTY_EVENT_LOOP)
			return function->runtime->name;
		if (function->code == WP_CODE_PROGRAM)
			break;
	}
	return NULL;
}

struct times {
	uint64_t running, unnamed, interpreted;
	uint64_t in_loops;   /* waiting there for something outside the program */
	const char *runtime; /* of those loops */
	const struct wp_call_function *interpreter;
};

static bool is_generated(const struct wp_call_function *function)
{
	return g_str_equal(function->module, "[jit]");
}

static bool is_unnamed_code(const struct wp_call_function *function)
{
	return is_generated(function) && g_str_equal(function->name, "[jit]");
}

static struct times add_up(const struct wp_run *run)
{
	const struct wp_calls *calls = &run->calls;
	g_autofree uint64_t *running = g_new0(uint64_t, calls->n_nodes);
	g_autofree uint64_t *waiting = g_new0(uint64_t, calls->n_nodes);
	struct times times = {0};

	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++) {
			const struct wp_span *span = &run->threads[id].spans[i];

			if (span->state == WP_RUNNING)
				running[span->stack] += wp_span_length(span);
			else if (span->state == WP_BLOCKED && !span->waker && wp_span_end(span) < run->wall)
				waiting[span->stack] += wp_span_length(span);
		}
	for (uint32_t node = 0; node < calls->n_nodes; node++) {
		const struct wp_call_function *function = wp_calls_function(calls, node);
		const char *runtime = waiting[node] ? wp_async_runtime_of(calls, node) : NULL;

		times.running += running[node];
		if (running[node] && is_unnamed_code(wp_calls_function(calls, calls->nodes[node].owner)))
			times.unnamed += running[node];
		if (running[node] && is_generated(function) && function->duty == WP_DUTY_INTERPRETER) {
			times.interpreted += running[node];
			times.interpreter = function;
		}
		times.in_loops += runtime ? waiting[node] : 0;
		times.runtime = times.runtime ?: runtime;
	}
	return times;
}

static const char *naming_remedy(const struct wp_calls *calls)
{
	for (uint32_t id = 1; id < calls->n_functions; id++) {
		const struct wp_runtime *runtime = calls->functions[id].runtime;

		if (runtime && runtime->jit_advice)
			return runtime->jit_advice;
	}
	return "Have its runtime write /tmp/perf-PID.map.";
}

static bool has_runtime(const struct wp_calls *calls)
{
	for (uint32_t id = 1; id < calls->n_functions; id++)
		if (is_generated(&calls->functions[id]))
			return true;
	return wp_has_duty(calls, WP_DUTY_EVENT_LOOP);
}

static char *describe_interpreter(const struct wp_call_function *interpreter, double share)
{
	const struct wp_runtime *runtime = interpreter->runtime;

	return g_strchomp(g_strdup_printf("%.0f%% of the running time is in %s methods that were not "
	                                  "compiled yet, shown as %s. %s",
	                                  100 * share, runtime->name, interpreter->name,
	                                  runtime->interpreter_advice ?: ""));
}

void wp_add_language_caveats(const struct wp_run *run, GPtrArray *caveats)
{
	if (!has_runtime(&run->calls))
		return;

	struct times times = add_up(run);
	double running = (double)MAX(times.running, 1);
	/* A loop that waits while other threads keep the program busy holds nothing up. */
	uint64_t idle = MIN(times.in_loops, run->wall - MIN(run->wall, times.running));

	if ((double)times.unnamed > NOTABLE_SHARE * running)
		g_ptr_array_add(caveats,
		                g_strdup_printf("%.0f%% of the running time is in generated code without "
		                                "names, shown as [jit]. %s",
		                                100 * (double)times.unnamed / running,
		                                naming_remedy(&run->calls)));
	if (times.interpreter && (double)times.interpreted > NOTABLE_SHARE * running)
		g_ptr_array_add(
			caveats, describe_interpreter(times.interpreter, (double)times.interpreted / running));
	if ((double)idle > NOTABLE_SHARE * (double)run->wall)
		g_ptr_array_add(caveats,
		                g_strdup_printf("The program waited in %s's event loop, for timers or I/O. "
		                                "Its tasks wait without a thread, so the recording cannot "
		                                "tell which function asked for that.",
		                                times.runtime));
}
