#include "tests/support/build.h"

#include "recording/build_facts.h"

#define CPUS 32
#define MAX_JOBS 16

struct builder {
	struct wp_synth *synth;
	unsigned next_cpu;
	bool in_threads; /* a thread of the tool starts and reaps each job, as in cargo */
};

static void declare(struct wp_synth *synth, uint32_t tool, const struct wp_planned_job *plan,
                    const uint32_t *threads)
{
	g_auto(wp_build_facts) facts = {0};
	uint32_t numbers[MAX_JOBS] = {0}, n = 0;

	for (size_t i = 0; plan[i].name; i++) {
		if (!plan[i].needs)
			continue;
		g_auto(GStrv) needs = g_strsplit(plan[i].needs, " ", -1);

		numbers[i] = ++n;
		wp_build_facts_add(&facts,
		                   (struct wp_build_fact){WP_BUILD_TARGET, tool, n, 0, plan[i].name});
		wp_build_facts_add(&facts, (struct wp_build_fact){WP_BUILD_JOB, tool, n, threads[i], NULL});
		if (plan[i].pool_depth)
			wp_build_facts_add(
				&facts, (struct wp_build_fact){WP_BUILD_POOL, tool, n, plan[i].pool_depth, "pool"});
		for (size_t earlier = 0; earlier < i; earlier++)
			if (g_strv_contains((const char *const *)needs, plan[earlier].name))
				wp_build_facts_add(&facts, (struct wp_build_fact){WP_BUILD_NEEDS, tool, n,
				                                                  numbers[earlier], NULL});
	}
	wp_build_facts_write(wp_synth_writer(synth), &facts);
}

/* Returns the thread, which still has to exit at `end`. */
static uint32_t run_in_thread(struct builder *builder, uint32_t tool, const char *command,
                              uint64_t start, uint64_t end)
{
	struct wp_synth *synth = builder->synth;
	uint32_t thread = wp_synth_thread(synth, start, tool, "job");
	unsigned cpu = builder->next_cpu++;

	wp_synth_run(synth, thread, cpu, start, start + 1, "job");
	uint32_t child = wp_synth_process(synth, start + 1, thread, command);
	wp_synth_block(synth, thread, start + 1, WP_OFF_CHILD, 0, "job;libc.so.6!wait4");
	wp_synth_run(synth, child, builder->next_cpu++, start + 1, end - 2, "main;compile");
	wp_synth_wake(synth, end - 2, child, thread);
	wp_synth_exit(synth, child, end - 2);
	wp_synth_run(synth, thread, cpu, end - 2, end, "job");
	wp_synth_sync(synth, thread, end - 1, WP_SYNC_REAP, 0, 0)->other = child;
	return thread;
}

/* The launcher takes a few nanoseconds for each step, and otherwise sleeps. Returns its end. */
static uint64_t launch(struct builder *builder, uint32_t tool, uint64_t now,
                       const struct wp_planned_job *plan)
{
	struct wp_synth *synth = builder->synth;
	unsigned cpu = builder->next_cpu++, last_ms = 0;
	uint32_t threads[MAX_JOBS] = {0};
	uint64_t ends[MAX_JOBS] = {0};

	for (size_t i = 0; plan[i].name; i++)
		last_ms = MAX(last_ms, plan[i].end_ms);
	wp_synth_run(synth, tool, cpu, now, now + 1, "main");
	now++;
	for (unsigned ms = 0; ms <= last_ms; ms++) {
		for (size_t i = 0; plan[i].name; i++) {
			if (plan[i].end_ms != ms)
				continue;
			if (ends[i] > now) {
				wp_synth_block(synth, tool, now, builder->in_threads ? WP_OFF_FUTEX : WP_OFF_CHILD,
				               0, "main;await_job");
				wp_synth_wake(synth, now = ends[i], threads[i], tool);
			}
			wp_synth_exit(synth, threads[i], ends[i]);
			wp_synth_run(synth, tool, cpu, now, now + 1, "main");
			now++;
			if (!builder->in_threads)
				wp_synth_sync(synth, tool, now, WP_SYNC_REAP, 0, 0)->other = threads[i];
		}
		for (size_t i = 0; plan[i].name; i++) {
			if (plan[i].start_ms != ms)
				continue;
			g_autofree char *command =
				plan[i].inner ? g_strdup("make") : g_strconcat("cc ", plan[i].name, NULL);
			uint64_t start = MAX(now, ms * MS) + 1;

			wp_synth_run(synth, tool, cpu, now, start, "main");
			now = start;
			if (builder->in_threads) {
				ends[i] = plan[i].end_ms * MS;
				threads[i] = run_in_thread(builder, tool, command, now, ends[i]);
				continue;
			}
			threads[i] = wp_synth_process(synth, now, tool, command);
			ends[i] = plan[i].inner ? launch(builder, threads[i], now, plan[i].inner)
			                        : plan[i].end_ms * MS;
			if (!plan[i].inner)
				wp_synth_run(synth, threads[i], builder->next_cpu++, now, ends[i], "main;compile");
		}
	}
	declare(synth, tool, plan, threads);
	return now;
}

struct wp_synth *wp_synth_build(const char *command, const struct wp_planned_job *plan)
{
	struct builder builder = {wp_synth_new(CPUS), 0, g_str_has_prefix(command, "cargo")};
	uint32_t tool = wp_synth_process(builder.synth, 0, 0, command);

	wp_synth_exit(builder.synth, tool, launch(&builder, tool, 0, plan));
	return builder.synth;
}
