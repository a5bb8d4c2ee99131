/* The path is first cut into a few hundred steps: each long stay on a thread and in a function is
 * one, and short ones are lumped together. Then steps are folded. If a thread comes back to the
 * same function again and again, all from its first visit to its last is one loop. If that leaves
 * too many steps, the same is done for programs, which folds a build's compilers; and then the
 * shortest neighbours merge. */
#include "analysis/summary/chain.h"

#include "analysis/model/places.h"

#define MAX_INITIAL_STEPS 200
#define MIN_REPEATS 3
#define FEW_COMMANDS 2

/* Sums time by id, and forgets it in time proportional to what it was given. */
struct counter {
	uint64_t *ns;
	struct wp_part *seen;
	uint32_t n_seen;
};

enum {
	THREADS,
	COMMANDS,
	FUNCTIONS,
	ACTIVITIES,
	N_COUNTERS
};

struct chain_builder {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	struct counter counters[N_COUNTERS];
};

static inline void count(struct counter *counter, uint32_t id, uint64_t ns)
{
	if (!counter->ns[id])
		counter->seen[counter->n_seen++].id = id;
	counter->ns[id] += ns;
}

static struct wp_top take_top(struct counter *counter)
{
	for (uint32_t i = 0; i < counter->n_seen; i++) {
		counter->seen[i].ns = counter->ns[counter->seen[i].id];
		counter->ns[counter->seen[i].id] = 0;
	}
	struct wp_top top = {.count = wp_parts_rank(counter->seen, counter->n_seen)};
	memcpy(top.parts, counter->seen, MIN(top.count, WP_STEP_TOP) * sizeof(*top.parts));
	counter->n_seen = 0;
	return top;
}

static void add_piece(struct chain_builder *builder, struct wp_step *step,
                      const struct wp_selected_piece *piece)
{
	const struct wp_leg *leg = &builder->path->legs[piece->whole.leg];
	uint64_t ns = piece->end - piece->start;

	if (piece->start == leg->start) {
		step->handoffs += piece->start > step->start;
		step->inferred |= leg->link == WP_LINK_INFERRED;
	}
	step->statistical |= piece->whole.span->flags & WP_SPAN_STATISTICAL;
	step->selected_ns += ns;
	count(&builder->counters[THREADS], leg->thread, ns);
	count(&builder->counters[COMMANDS], wp_run_command_at(builder->run, leg->thread, piece->start),
	      ns);
	count(&builder->counters[FUNCTIONS], wp_owner_function(builder->run, piece->stack), ns);
	count(&builder->counters[ACTIVITIES], wp_activity_of(piece->whole.span), ns);
}

/* Fills in steps that have only their times, and drops those that the filter empties. */
static void describe(struct chain_builder *builder, GArray *steps)
{
	g_auto(WpSelectedPiece) piece = {0};
	bool more = wp_path_next_selected(builder->run, builder->path, builder->filter, &piece);
	guint kept = 0;

	for (guint i = 0; i < steps->len; i++) {
		const struct wp_step *times = &g_array_index(steps, struct wp_step, i);
		struct wp_step step = {.start = times->start, .end = times->end};

		for (; more && piece.start < step.end;
		     more = wp_path_next_selected(builder->run, builder->path, builder->filter, &piece))
			add_piece(builder, &step, &piece);
		step.threads = take_top(&builder->counters[THREADS]);
		step.commands = take_top(&builder->counters[COMMANDS]);
		step.functions = take_top(&builder->counters[FUNCTIONS]);
		step.activities = take_top(&builder->counters[ACTIVITIES]);
		if (step.selected_ns)
			g_array_index(steps, struct wp_step, kept++) = step;
	}
	g_array_set_size(steps, kept);
}

/* For a build or a script, commands say more than functions do. */
static bool runs_many_commands(const struct wp_run *run)
{
	return run->tables->n_commands > FEW_COMMANDS + 1;
}

/* A lump that stays below the shortest length joins the step after it, or the last one. */
static GArray *first_steps(const struct wp_run *run, const struct wp_path *path, uint64_t from,
                           uint64_t to)
{
	GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct wp_step));
	uint64_t shortest = (to - from) / MAX_INITIAL_STEPS + 1;
	struct wp_step step = {.start = from, .end = to};
	uint32_t previous = 0;

	for (struct wp_piece piece = {0};
	     wp_path_next(run, path, &piece) && piece.start + shortest <= to;) {
		uint32_t function = runs_many_commands(run) ? 0 : wp_owner_function(run, piece.span->stack);

		if (piece.start >= step.start + shortest &&
		    (function != previous || piece.start == path->legs[piece.leg].start)) {
			g_array_append_vals(steps, &(struct wp_step){.start = step.start, .end = piece.start},
			                    1);
			step.start = piece.start;
		}
		previous = function;
	}
	return g_array_append_val(steps, step);
}

typedef uint64_t likeness_function(const struct wp_run *run, const struct wp_step *step);

static uint64_t by_thread_and_function(const struct wp_run *run, const struct wp_step *step)
{
	(void)run;
	return (uint64_t)step->threads.parts[0].id << 32 | step->functions.parts[0].id;
}

static uint64_t by_program(const struct wp_run *run, const struct wp_step *step)
{
	uint32_t program = run->tables->commands[step->commands.parts[0].id].path;

	/* Many threads of one command are alike if they do the same; many commands always are. */
	return (uint64_t)program << 32 | (runs_many_commands(run) ? 0 : step->functions.parts[0].id);
}

/* The last step that is like step `first`, if enough are; else `first`. */
static guint last_repeat(const uint64_t *likeness, guint count, guint first)
{
	guint last = first, repeats = 0;

	for (guint i = 0; i < count; i++)
		if (likeness[i] == likeness[first]) {
			repeats++;
			last = i;
		}
	return repeats >= MIN_REPEATS ? last : first;
}

/* Returns whether it folded any. */
static bool fold(const struct wp_run *run, GArray *array, likeness_function *liken)
{
	struct wp_step *steps = (struct wp_step *)array->data;
	g_autofree uint64_t *likeness = g_new(uint64_t, array->len);
	guint count = array->len, kept = 0;

	for (guint i = 0; i < count; i++)
		likeness[i] = liken(run, &steps[i]);
	for (guint first = 0, last = 0; first < count; first = ++last) {
		for (guint i = first; i <= last; i++)
			last = MAX(last, last_repeat(likeness, count, i));
		if (last == first && kept && likeness[first - 1] == likeness[first] &&
		    liken == by_thread_and_function)
			kept--;
		else
			steps[kept] = steps[first];
		steps[kept++].end = steps[last].end;
	}
	g_array_set_size(array, kept);
	return kept < count;
}

static void merge_shortest(GArray *array)
{
	struct wp_step *steps = (struct wp_step *)array->data;
	guint best = 0;

	for (guint i = 1; i + 1 < array->len; i++)
		if (steps[i + 1].end - steps[i].start < steps[best + 1].end - steps[best].start)
			best = i;
	steps[best].end = steps[best + 1].end;
	g_array_remove_index(array, best + 1);
}

GArray *wp_chain_new(const struct wp_run *run, const struct wp_path *path,
                     const struct wp_filter *filter, uint32_t max_steps)
{
	const uint32_t sizes[N_COUNTERS] = {run->n_threads, run->tables->n_commands,
	                                    run->calls.n_functions, WP_ACTIVITY_COUNT};
	uint64_t to = filter && filter->to ? MIN(filter->to, path->end) : path->end;
	GArray *steps = first_steps(run, path, filter ? MIN(filter->from, to) : 0, to);
	struct chain_builder builder = {.run = run, .path = path, .filter = filter};

	for (size_t i = 0; i < N_COUNTERS; i++)
		builder.counters[i] =
			(struct counter){g_new0(uint64_t, sizes[i]), g_new(struct wp_part, sizes[i]), 0};
	describe(&builder, steps);
	bool changed = fold(run, steps, by_thread_and_function);
	if (steps->len > max_steps)
		changed |= fold(run, steps, by_program);
	for (; steps->len > MAX(max_steps, 1); changed = true)
		merge_shortest(steps);
	if (changed)
		describe(&builder, steps);
	for (size_t i = 0; i < N_COUNTERS; i++) {
		g_free(builder.counters[i].ns);
		g_free(builder.counters[i].seen);
	}
	return steps;
}
