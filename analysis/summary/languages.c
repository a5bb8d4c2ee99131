#include "analysis/summary/languages.h"

#include <string.h>

/* A smaller share of the time is not worth a sentence. */
#define NOTABLE_SHARE 0.05

static const struct {
	const char *module, *remedy;
} compilers[] = {
	{"libjvm.so",
     "Run java (17 or later) with -XX:+PreserveFramePointer "
     "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, and let it exit normally."},
	{"node", "Run node with --perf-basic-prof --interpreted-frames-native-stack."},
	{"libnode.so", "Run node with --perf-basic-prof --interpreted-frames-native-stack."},
	{"libcoreclr.so", "Run it with DOTNET_PerfMapEnabled=1 in its environment."},
};

static const struct {
	const char *prefix, *runtime;
} event_loops[] = {
	{"runtime.findRunnable", "Go"},
	{"runtime.findrunnable", "Go"},
	{"tokio::runtime::driver::", "Tokio"},
	{"tokio::runtime::time::Driver::", "Tokio"},
	{"tokio::runtime::io::driver::", "Tokio"},
	{"<tokio::runtime::driver::", "Tokio"},
	{"<tokio::runtime::time::Driver>", "Tokio"},
	{"<tokio::runtime::io::driver::", "Tokio"},
	{"uv_run", "libuv"},
	{"BaseEventLoop._run_once", "asyncio"},
	{"_run_once", "asyncio"},
	{"io.netty.channel.nio.NioEventLoop.", "Netty"},
	{"boost::asio::detail::epoll_reactor::run", "Asio"},
};

static const char *event_loop_of(const struct wp_call_function *function)
{
	for (size_t i = 0; i < G_N_ELEMENTS(event_loops); i++)
		if (g_str_has_prefix(function->name, event_loops[i].prefix))
			return event_loops[i].runtime;
	return NULL;
}

/* A task's own code stands between the loop and any wait that the task makes by itself. */
const char *wp_async_runtime_of(const struct wp_calls *calls, uint32_t stack)
{
	for (uint32_t node = stack; node; node = calls->nodes[node].parent) {
		const struct wp_call_function *function = wp_calls_function(calls, node);
		const char *runtime = event_loop_of(function);

		if (runtime || function->code == WP_CODE_PROGRAM)
			return runtime;
	}
	return NULL;
}

struct times {
	uint64_t running, unnamed, interpreted;
	uint64_t in_loops;   /* waiting there for something outside the program */
	const char *runtime; /* of those loops */
};

static bool is_called(const struct wp_calls *calls, uint32_t node, const char *name)
{
	const struct wp_call_function *function = wp_calls_function(calls, node);

	return g_str_equal(function->module, "[jit]") && g_str_equal(function->name, name);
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
		const char *runtime = waiting[node] ? wp_async_runtime_of(calls, node) : NULL;

		times.running += running[node];
		if (running[node] && is_called(calls, calls->nodes[node].owner, "[jit]"))
			times.unnamed += running[node];
		if (running[node] && is_called(calls, node, "Interpreter"))
			times.interpreted += running[node];
		times.in_loops += runtime ? waiting[node] : 0;
		times.runtime = times.runtime ?: runtime;
	}
	return times;
}

static const char *naming_remedy(const struct wp_calls *calls)
{
	for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
		for (uint32_t id = 1; id < calls->n_functions; id++)
			if (g_str_has_prefix(calls->functions[id].module, compilers[i].module))
				return compilers[i].remedy;
	return "Have its runtime write /tmp/perf-PID.map.";
}

static bool has_runtime(const struct wp_calls *calls)
{
	for (uint32_t id = 1; id < calls->n_functions; id++)
		if (g_str_equal(calls->functions[id].module, "[jit]") ||
		    event_loop_of(&calls->functions[id]))
			return true;
	return false;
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
	if ((double)times.interpreted > NOTABLE_SHARE * running)
		g_ptr_array_add(
			caveats, g_strdup_printf("%.0f%% of the running time is in Java methods that were not "
		                             "compiled yet, shown as Interpreter. With "
		                             "-XX:CompileThresholdScaling=0.02 they get names sooner.",
		                             100 * (double)times.interpreted / running));
	if ((double)idle > NOTABLE_SHARE * (double)run->wall)
		g_ptr_array_add(caveats,
		                g_strdup_printf("The program waited in %s's event loop, for timers or I/O. "
		                                "Its tasks wait without a thread, so the recording cannot "
		                                "tell which function asked for that.",
		                                times.runtime));
}
