#include "collector/pipeline/walker.h"

#include "collector/pipeline/workers.h"
#include "symbols/unwind/unwind.h"

/* A thread for each 16 CPUs at the default rate, which leaves it idle most of the time. */
#define SAMPLES_PER_WORKER_SECOND 15000
#define MOST_WORKERS 32
#define FEWEST_SAMPLES 32
#define CACHE_LINE 128

/* One worker's room for the steps that its walks keep. A walk that finds none is left undone. */
#define KEPT_STEPS (64 * WP_WALKER_BATCH)

struct arena {
	struct wp_step *steps;
	size_t used;
	struct wp_stack_proof proof; /* of its last walk */
	char padding[CACHE_LINE];    /* from the next worker's */
};

struct wp_walker {
	struct arena arenas[MOST_WORKERS];
	struct wp_stacks *stacks;
	struct wp_tasks *tasks;
	struct wp_workers *workers;
	struct wp_raw_event *const *events;
	size_t count;
	struct wp_walk walks[WP_WALKER_BATCH];
};

struct wp_walker *wp_walker_new(struct wp_stacks *stacks, struct wp_tasks *tasks, unsigned cpus,
                                unsigned frequency_hz)
{
	uint64_t wanted = (uint64_t)cpus * frequency_hz / SAMPLES_PER_WORKER_SECOND;
	unsigned count = MIN(wanted, MIN(cpus, MOST_WORKERS));
	struct wp_workers *workers = count > 1 ? wp_workers_new(count) : NULL;

	if (!workers)
		return NULL;

	struct wp_walker *walker = g_new0(struct wp_walker, 1);
	walker->stacks = stacks;
	walker->tasks = tasks;
	walker->workers = workers;
	for (unsigned i = 0; i < count; i++)
		walker->arenas[i].steps = g_new(struct wp_step, KEPT_STEPS);
	return walker;
}

void wp_walker_free(struct wp_walker *walker)
{
	if (!walker)
		return;
	wp_workers_free(walker->workers);
	for (unsigned i = 0; i < MOST_WORKERS; i++)
		g_free(walker->arenas[i].steps);
	g_free(walker);
}

static bool has_sampled_stack(const struct wp_raw_event *event)
{
	return event->type == WP_EV_SAMPLE && event->stack;
}

static void walk_event(void *context, size_t index, unsigned worker)
{
	struct wp_walker *walker = context;
	const struct wp_raw_event *event = walker->events[index];
	struct arena *arena = &walker->arenas[worker];
	struct wp_walk *walk = &walker->walks[index];
	const struct wp_live_thread *thread = has_sampled_stack(event) && event->stack->user.known
	                                          ? wp_tasks_thread(walker->tasks, event->task)
	                                          : NULL;

	walk->pid = 0;
	if (!thread || arena->used + WP_MAX_USER_FRAMES > KEPT_STEPS)
		return;
	if (index + 1 < walker->count && has_sampled_stack(walker->events[index + 1]))
		wp_unwind_prefetch(&walker->events[index + 1]->stack->user, &arena->proof);
	wp_stacks_walk(walker->stacks, thread->process->pid, &event->stack->user,
	               arena->steps + arena->used, &arena->proof, walk);
	arena->used += walk->in_python ? walk->n_steps : walk->n_new;
}

const struct wp_walk *wp_walker_run(struct wp_walker *walker, struct wp_raw_event *const *events,
                                    size_t count)
{
	size_t samples = 0;

	for (size_t i = 0; i < count && samples < FEWEST_SAMPLES; i++)
		samples += has_sampled_stack(events[i]);
	if (samples < FEWEST_SAMPLES)
		return NULL;
	for (unsigned i = 0; i < MOST_WORKERS; i++)
		walker->arenas[i].used = 0;
	walker->events = events;
	walker->count = count;
	wp_stacks_begin_walks(walker->stacks);
	wp_workers_run(walker->workers, count, walk_event, walker);
	return walker->walks;
}
