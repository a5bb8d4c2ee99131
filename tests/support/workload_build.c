/* The generator's build: make runs a compiler on each CPU until all are done, and then a linker. */
#include "tests/support/workload.h"

#define MAKE "/usr/bin/make!_start;libc.so.6!__libc_start_main;/usr/bin/make!main;"
#define EVENTS_PER_JOB 12 /* besides its samples */
#define MOST_STACKS 20000
#define PASSES 12
#define CALLEES 4

struct build {
	struct wp_workload *workload;
	struct wp_stack_set compiling, linking, starting, waiting;
	struct wp_actor *make;
	GQueue finished; /* threads that make has not reaped yet */
	uint32_t started, unreaped, jobs;
	uint64_t job_ns;
	bool make_sleeps;
};

static struct wp_stack_set one_stack(struct wp_workload *workload, const char *text)
{
	uint32_t *stack = wp_workload_alloc(workload, 1, sizeof(*stack));

	*stack = wp_workload_stack(workload, text);
	return (struct wp_stack_set){stack, 1};
}

/* Random walks down a call graph of 4,000 functions, each of which has a few callees. */
static struct wp_stack_set compiler_stacks(struct wp_workload *workload)
{
	uint32_t count = CLAMP(workload->options->events / 50, 4, MOST_STACKS);
	uint32_t *stacks = wp_workload_alloc(workload, count, sizeof(*stacks));

	for (uint32_t i = 0; i < count; i++) {
		g_autoptr(GString) text = g_string_new("/usr/bin/cc1!_start;/usr/bin/cc1!main@main.cc:9");
		unsigned function = wp_machine_random(workload->machine, PASSES);

		for (uint64_t depth = 2 + wp_machine_random(workload->machine, 14); depth; depth--) {
			unsigned call = wp_machine_random(workload->machine, CALLEES);

			g_string_append_printf(
				text, ";/usr/bin/cc1!ir::Pass%u<ir::Node$>::visit%u(ir::Node const&)@pass%u.cc:%u",
				function % 97, function, function % 97, function + call);
			function = (function * 31 + call * 1009 + 7) % 4000;
		}
		stacks[i] = wp_workload_stack(workload, text->str);
	}
	return (struct wp_stack_set){stacks, count};
}

static void step_job(struct wp_actor *actor)
{
	struct build *build = actor->context;
	struct wp_workload *workload = build->workload;
	bool links = actor->index == build->jobs;

	if (actor->stage++) {
		bool wakes = build->make_sleeps;

		build->make_sleeps = false;
		g_queue_push_tail(&build->finished, GUINT_TO_POINTER(actor->thread));
		wp_actor_exit(actor, wakes ? build->make : NULL);
		return;
	}
	g_autofree char *command = links ? g_strdup("/usr/bin/ld -o app$")
	                                 : g_strdup_printf("/usr/bin/cc1 -O2 file%u$.c", actor->index);
	wp_workload_exec(workload, actor, command);
	wp_actor_emit(actor,
	              (struct wp_event){.type = WP_EV_RENAME,
	                                .ref = wp_workload_string(workload, links ? "ld$" : "cc1$")});
	wp_actor_work(actor, wp_workload_vary(workload, build->job_ns),
	              links ? build->linking : build->compiling);
}

static void step_make(struct wp_actor *actor)
{
	struct build *build = actor->context;
	struct wp_workload *workload = build->workload;

	if (!actor->stage++) {
		g_autofree char *command =
			g_strdup_printf("/usr/bin/make -j%u all$", workload->options->cpus);

		wp_workload_exec(workload, actor, command);
	}
	for (; build->finished.length; build->unreaped--) {
		uint32_t child = GPOINTER_TO_UINT(g_queue_pop_head(&build->finished));

		wp_actor_emit(
			actor, (struct wp_event){.type = WP_EV_SYNC, .detail = WP_SYNC_REAP, .other = child});
	}

	bool may_start = build->started < build->jobs
	                     ? build->unreaped < workload->options->cpus
	                     : build->started == build->jobs && !build->unreaped;
	if (may_start) {
		struct wp_actor *job = wp_machine_spawn(actor->machine, actor, true,
		                                        wp_workload_string(workload, "make$"), step_job);

		job->context = build;
		job->index = build->started++;
		build->unreaped++;
		wp_actor_work(actor, wp_workload_vary(workload, 100000), build->starting);
	} else if (build->unreaped) {
		build->make_sleeps = true;
		actor->doing = build->waiting;
		wp_actor_block(actor, WP_OFF_CHILD, 0, build->waiting.stacks[0], 0);
	} else {
		wp_actor_exit(actor, NULL);
	}
}

void wp_workload_build(struct wp_workload *workload)
{
	const struct wp_generator_options *options = workload->options;
	uint64_t per_job = MAX(options->events / (options->threads + 1), EVENTS_PER_JOB + 1);
	struct build build = {
		.workload = workload,
		.jobs = options->threads,
		.job_ns =
			options->phase_ns ? options->phase_ns : (per_job - EVENTS_PER_JOB) * WP_MACHINE_PERIOD,
	};

	build.compiling = compiler_stacks(workload);
	build.linking = one_stack(workload, "/usr/bin/ld!_start;/usr/bin/ld!0x41a20");
	build.starting = one_stack(workload, MAKE "/usr/bin/make!start_job$");
	build.waiting = one_stack(workload, MAKE "/usr/bin/make!reap_children$;libc.so.6!wait4");
	build.make = wp_machine_spawn(workload->machine, NULL, true,
	                              wp_workload_string(workload, "make$"), step_make);
	build.make->context = &build;
	wp_machine_run(workload->machine);
}
