/* Splits the time that threads waited for a CPU in two.
 *
 * While the program's own threads fill the CPUs that a thread may use, it queues, and the simulator
 * will find that queue again. While they do not, the CPU is with an outsider, waking from idle, or
 * overlooked by the scheduler: nothing in the graph explains that wait, so it is replayed as work.
 *
 * One sweep through time keeps, for each CPU that the program leaves free, one runnable thread
 * "seated" on it.
 */
#include "analysis/model/aside.h"
#include "analysis/replay/agenda.h"
#include "analysis/replay/builder.h"
#include "recording/cpulist.h"

enum place {
	AWAY,
	ON_CPU,
	QUEUED,
	SEATED
};

struct sweeper {
	uint32_t span, affinity; /* the next of each */
	uint32_t set;
	uint32_t seat; /* its index in `seated` */
	enum place place;
};

struct cpu_set {
	uint32_t size, used;
	struct wp_entries queue; /* a stack of threads `a`, some of which have left */
	bool listed;             /* in `hopeful` */
};

struct wp_cpu_sweep {
	struct wp_builder *builder;
	struct sweeper *threads;
	struct cpu_set *sets;
	uint32_t *set_of;                  /* by string */
	struct wp_entries seated, hopeful; /* threads; sets that may have a thread to seat */
	struct wp_entries pins;            /* thread `a` keeps to set `b` from then on */
	GThread *aside;
	uint32_t cpus, used;
	uint64_t now;
};

static uint32_t count_cpus(const char *list)
{
	struct wp_cpulist cpus;
	return wp_cpulist_parse(&cpus, list) ? wp_cpulist_count(&cpus) : 0;
}

/* Numbers the CPU lists that confine a thread. */
static void find_sets(struct wp_cpu_sweep *s)
{
	const struct wp_run *run = s->builder->run;
	struct wp_graph *graph = s->builder->graph;
	g_autofree bool *counted = g_new0(bool, run->tables->n_strings);
	uint32_t unlimited = UINT32_MAX;
	g_array_append_val(graph->cpu_sets, unlimited);
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_affinities; i++) {
			uint32_t list = run->threads[id].affinities[i].id;
			uint32_t size = counted[list] ? 0 : count_cpus(run->tables->strings[list]);
			counted[list] = true;
			if (size && size < run->cpus)
				s->set_of[list] = g_array_append_val(graph->cpu_sets, size)->len - 1;
		}
	s->sets = g_new0(struct cpu_set, graph->cpu_sets->len);
	for (uint32_t i = 0; i < graph->cpu_sets->len; i++)
		s->sets[i].size = g_array_index(graph->cpu_sets, uint32_t, i);
}

static void note_change(struct wp_cpu_sweep *s, uint32_t thread)
{
	struct wp_entries *times = &s->builder->idle_cpus[thread];
	if (times->n && times->at[times->n - 1].key == s->now)
		times->n--;
	else
		wp_entries_add(times, s->now, 0, 0);
}

static void move(struct wp_cpu_sweep *s, uint32_t id, enum place place, uint32_t set_id)
{
	struct sweeper *thread = &s->threads[id];
	if (thread->place == SEATED) {
		s->seated.at[thread->seat] = s->seated.at[--s->seated.n];
		s->threads[s->seated.at[thread->seat].a].seat = thread->seat;
		note_change(s, id);
	}
	if (thread->place == SEATED || thread->place == ON_CPU) {
		s->used--;
		s->sets[thread->set].used--;
	}
	if (place == SEATED || place == ON_CPU) {
		s->used++;
		s->sets[set_id].used++;
	}
	if (place == SEATED) {
		thread->seat = s->seated.n;
		wp_entries_add(&s->seated, 0, id, 0);
		note_change(s, id);
	} else if (place == QUEUED) {
		wp_entries_add(&s->sets[set_id].queue, 0, id, 0);
	}
	const uint32_t touched[] = {thread->set, set_id};
	for (size_t i = 0; i < G_N_ELEMENTS(touched); i++)
		if (!s->sets[touched[i]].listed && s->sets[touched[i]].queue.n) {
			s->sets[touched[i]].listed = true;
			wp_entries_add(&s->hopeful, 0, touched[i], 0);
		}
	thread->place = place;
	thread->set = set_id;
}

/* A thread that got a CPU of `set` takes the seat of one that was only waiting there. */
static void unseat_within(struct wp_cpu_sweep *s, uint32_t set)
{
	for (size_t i = s->seated.n; i-- > 0 && s->sets[set].used > s->sets[set].size;)
		if (s->threads[s->seated.at[i].a].set == set)
			move(s, s->seated.at[i].a, QUEUED, set);
}

static void settle_seats(struct wp_cpu_sweep *s)
{
	while (s->used > s->cpus && s->seated.n) {
		uint32_t id = s->seated.at[s->seated.n - 1].a;
		move(s, id, QUEUED, s->threads[id].set);
	}
	/* A program may widen its own affinity. */
	s->cpus = MAX(s->cpus, s->used);
	while (s->used < s->cpus && s->hopeful.n) {
		uint32_t set_id = s->hopeful.at[s->hopeful.n - 1].a;
		struct cpu_set *set = &s->sets[set_id];
		if (!set->queue.n || set->used >= set->size) {
			set->listed = false;
			s->hopeful.n--;
			continue;
		}
		uint32_t id = set->queue.at[--set->queue.n].a;
		if (s->threads[id].place == QUEUED && s->threads[id].set == set_id)
			move(s, id, SEATED, set_id);
	}
}

static enum place place_of(const struct wp_span *span)
{
	return wp_span_on_cpu(span) ? ON_CPU : span->state == WP_RUNNABLE ? QUEUED : AWAY;
}

/* Takes the thread's spans that start now. Returns when it next changes, or UINT64_MAX. */
static uint64_t advance(struct wp_cpu_sweep *s, uint32_t id)
{
	const struct wp_thread *thread = &s->builder->run->threads[id];
	struct sweeper *at = &s->threads[id];
	__builtin_prefetch((const char *)&thread->spans[at->span] + 192);
	while (at->span < thread->n_spans && wp_span_end(&thread->spans[at->span]) <= s->now)
		at->span++;
	if (at->span == thread->n_spans) {
		move(s, id, AWAY, at->set);
		return UINT64_MAX;
	}
	uint32_t set = at->set;
	for (; at->affinity < thread->n_affinities && thread->affinities[at->affinity].time <= s->now;
	     at->affinity++)
		set = s->set_of[thread->affinities[at->affinity].id];
	if (set != at->set)
		wp_entries_add(&s->pins, s->now, id, set);
	enum place place = place_of(&thread->spans[at->span]);
	move(s, id, place, set);
	unseat_within(s, set);

	uint64_t repinned =
		at->affinity < thread->n_affinities ? thread->affinities[at->affinity].time : UINT64_MAX;
	while (at->span + 1 < thread->n_spans && place_of(&thread->spans[at->span + 1]) == place &&
	       thread->spans[at->span + 1].start < repinned)
		at->span++;
	return MIN(wp_span_end(&thread->spans[at->span]), repinned);
}

/* With a CPU for every thread and no pins, each runnable thread has a seat, and needs no sweep. */
static void seat_always(struct wp_cpu_sweep *s, uint32_t id)
{
	const struct wp_thread *thread = &s->builder->run->threads[id];
	for (uint32_t i = 0; i < thread->n_spans; i++)
		if (thread->spans[i].state == WP_RUNNABLE) {
			s->now = thread->spans[i].start;
			note_change(s, id);
			s->now = wp_span_end(&thread->spans[i]);
			note_change(s, id);
		}
}

/* Of the builder, it writes only `idle_cpus`. */
static void *sweep(void *data)
{
	struct wp_cpu_sweep *s = data;
	const struct wp_run *run = s->builder->run;
	g_auto(WpEntries) births = {0};
	g_auto(WpAgenda) changes = {0};
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans)
			wp_entries_add(&births, run->threads[id].start, id, 0);
	if (births.n <= s->cpus && s->builder->graph->cpu_sets->len == 1) {
		for (size_t i = 0; i < births.n; i++)
			seat_always(s, births.at[i].a);
		return NULL;
	}
	wp_entries_sort(&births);
	for (size_t born = 0; born < births.n || wp_agenda_next(&changes) != WP_AGENDA_EMPTY;) {
		s->now = MIN(wp_agenda_next(&changes), born < births.n ? births.at[born].key : UINT64_MAX);
		for (; born < births.n && births.at[born].key == s->now; born++)
			wp_agenda_add(&changes, s->now, births.at[born].a, 0);
		while (wp_agenda_next(&changes) == s->now) {
			uint32_t id = wp_agenda_take(&changes).a;
			uint64_t next = advance(s, id);
			if (next != UINT64_MAX)
				wp_agenda_add(&changes, next, id, 0);
		}
		settle_seats(s);
	}
	return NULL;
}

void wp_find_idle_cpus(struct wp_builder *builder)
{
	const struct wp_run *run = builder->run;
	struct wp_cpu_sweep *s = builder->cpu_sweep = g_new0(struct wp_cpu_sweep, 1);
	s->builder = builder;
	s->threads = g_new0(struct sweeper, run->n_threads);
	s->set_of = g_new0(uint32_t, run->tables->n_strings);
	s->cpus = builder->graph->cpus = run->cpus;
	find_sets(s);
	s->aside = wp_aside_start(run, sweep, s);
}

bool wp_cpu_was_idle(const struct wp_builder *builder, uint32_t thread, uint64_t time)
{
	wp_aside_finish(&builder->cpu_sweep->aside);
	return wp_entries_below(&builder->idle_cpus[thread], time) % 2;
}

void wp_finish_idle_cpus(struct wp_builder *builder)
{
	g_autofree struct wp_cpu_sweep *s = g_steal_pointer(&builder->cpu_sweep);
	wp_aside_finish(&s->aside);
	builder->graph->cpus = s->cpus;
	for (size_t i = 0; i < s->pins.n; i++)
		wp_mark(builder, s->pins.at[i].a, s->pins.at[i].key,
		        (struct wp_step){.kind = WP_STEP_PIN, .arg = s->pins.at[i].b});
	for (uint32_t i = 0; i < builder->graph->cpu_sets->len; i++)
		wp_entries_clear(&s->sets[i].queue);
	g_free(s->sets);
	g_free(s->set_of);
	g_free(s->threads);
	wp_entries_clear(&s->seated);
	wp_entries_clear(&s->hopeful);
	wp_entries_clear(&s->pins);
}
