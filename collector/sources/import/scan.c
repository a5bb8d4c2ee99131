#include "collector/sources/import/scan.h"

#define MAX_INTERVALS 4096
#define LISTED_PROCESSES 5
#define KERNEL_MAPPING "[kernel.kallsyms]"
#define LAUNCHER_NAME "perf-exec" /* of perf's child, until it execs the command */
#define KERNEL_NAME_LENGTH 15

void wp_file_hindsight_apply(struct wp_file_hindsight *hindsight, struct wp_fact *fact)
{
	wp_tid_map_apply(&hindsight->tids, fact);
	if (fact->kind == WP_FACT_FORK && fact->time < hindsight->tracing_began)
		fact->time = 0;
}

void wp_file_hindsight_clear(struct wp_file_hindsight *hindsight)
{
	wp_tid_map_clear(&hindsight->tids);
}

static unsigned count_choices(const struct wp_import_options *options)
{
	return options->processes ? g_strv_length((char **)options->processes) : 0;
}

void wp_file_scan_init(struct wp_file_scan *scan, const struct wp_import_options *options,
                       const struct wp_origin *origin, struct wp_file_hindsight *hindsight)
{
	*scan = (struct wp_file_scan){
		.options = options,
		.origin = origin,
		.hindsight = hindsight,
		.first_fork = UINT64_MAX,
		.first_traced = UINT64_MAX,
		.threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.earliest = g_array_new(false, false, sizeof(uint64_t)),
		.intervals = g_array_new(false, false, sizeof(uint64_t)),
		.samples = g_array_new(false, true, sizeof(uint64_t)),
		.matched = g_new0(bool, count_choices(options)),
	};
}

void wp_file_scan_clear(struct wp_file_scan *scan)
{
	g_hash_table_unref(scan->threads);
	g_array_unref(scan->earliest);
	g_array_unref(scan->intervals);
	g_array_unref(scan->samples);
	g_free(scan->matched);
}

static void match(struct wp_file_scan *scan, struct wp_file_thread *thread, const char *name)
{
	const char *const *choices = scan->options->processes;

	for (size_t i = 0; choices && choices[i]; i++) {
		guint64 number;
		bool matches = g_ascii_string_to_unsigned(choices[i], 10, 1, G_MAXUINT32, &number, NULL)
		                   ? number == thread->pid || number == thread->tid
		                   : *name && strncmp(choices[i], name, KERNEL_NAME_LENGTH) == 0;

		scan->matched[i] |= matches;
		thread->wanted |= matches;
	}
}

static struct wp_file_thread *find_thread(struct wp_file_scan *scan, uint32_t tid, uint32_t pid,
                                          const char *name, uint64_t time)
{
	struct wp_file_thread *thread = g_hash_table_lookup(scan->threads, GUINT_TO_POINTER(tid));

	if (!thread) {
		thread = g_new(struct wp_file_thread, 1);
		*thread = (struct wp_file_thread){.pid = tid, .tid = tid, .named_at = UINT64_MAX};
		g_hash_table_insert(scan->threads, GUINT_TO_POINTER(tid), thread);
	}
	thread->pid = pid ?: thread->pid;
	if (*name && time < thread->named_at) {
		g_strlcpy(thread->name, name, sizeof(thread->name));
		thread->named_at = time;
	}
	if (*name)
		g_strlcpy(thread->last_name, name, sizeof(thread->last_name));
	thread->launched |= g_str_equal(name, LAUNCHER_NAME);
	match(scan, thread, name);
	return thread;
}

static void note_state(struct wp_file_thread *thread, uint64_t time, enum wp_off_cpu before)
{
	if (time && (!thread->first_time || time < thread->first_time)) {
		thread->first_time = time;
		thread->first_state = before;
	}
}

static void note_sample(struct wp_file_scan *scan, struct wp_file_thread *thread,
                        const struct wp_fact *fact)
{
	const GArray *events = scan->origin->events;
	uint64_t interval = fact->time - thread->sampled_at;

	if (fact->counter >= events->len)
		return;

	const struct wp_origin_event *event =
		&g_array_index(events, struct wp_origin_event, fact->counter);

	if (!event->cycles || (scan->timed && event->clock != scan->timed))
		return;
	scan->timed = event->clock;
	if (thread->sampled_at && fact->time > thread->sampled_at &&
	    scan->intervals->len < MAX_INTERVALS)
		g_array_append_val(scan->intervals, interval);
	thread->sampled_at = fact->time;
}

static void note_threads(struct wp_file_scan *scan, const struct wp_fact *fact)
{
	struct wp_file_thread *thread =
		fact->tid ? find_thread(scan, fact->tid, fact->pid, fact->name, fact->time) : NULL;

	if (thread && fact->time) {
		note_state(thread, fact->time,
		           fact->kind == WP_FACT_SWITCH_IN ? WP_OFF_OTHER : WP_OFF_NONE);
		/* The events of one task also see strangers wake it. */
		thread->activity += fact->kind != WP_FACT_WAKE;
	}
	if (thread && fact->kind == WP_FACT_SAMPLE)
		note_sample(scan, thread, fact);
	if (thread && fact->kind == WP_FACT_SWITCH_OUT)
		thread->sampled_at = 0;
	if (!fact->other || fact->kind == WP_FACT_EXEC)
		return;

	uint32_t pid = fact->new_thread && thread ? thread->pid : fact->other_pid;
	struct wp_file_thread *other =
		find_thread(scan, fact->other, pid, fact->other_name, fact->time);

	if (fact->kind != WP_FACT_FORK) {
		note_state(other, fact->time, WP_OFF_OTHER);
		return;
	}
	other->parent_pid = thread ? thread->pid : 0;
	if (fact->time && (!other->birth || fact->time < other->birth))
		other->birth = fact->time;
}

static void note_abilities(struct wp_file_scan *scan, const struct wp_fact *fact)
{
	const struct wp_raw_stack *stack = fact->stack;

	scan->kernel_stacks |= stack && stack->kernel_depth;
	switch (fact->kind) {
	case WP_FACT_SAMPLE:
		if (fact->counter >= scan->samples->len)
			g_array_set_size(scan->samples, fact->counter + 1);
		g_array_index(scan->samples, uint64_t, fact->counter)++;
		scan->n_samples++;
		scan->sample_stacks |=
			stack && (stack->user.stack_size || stack->user_depth + stack->kernel_depth > 1);
		break;
	case WP_FACT_SWITCH_IN:
	case WP_FACT_SWITCH_OUT:
		scan->traced_switches |= fact->traced;
		scan->switch_records |= !fact->traced;
		scan->wait_stacks |= stack != NULL;
		scan->whole_machine |= fact->traced && !fact->kernel_tid; /* the idle task's */
		break;
	case WP_FACT_WAKE:
		*(fact->late ? &scan->late_wakes : &scan->early_wakes) = true;
		break;
	case WP_FACT_RETURN:
		scan->returns = true;
		break;
	case WP_FACT_RENAME: /* to watch whole CPUs, perf lists every thread that there is */
		scan->whole_machine |= !fact->time && fact->pid == 1;
		break;
	case WP_FACT_MAPPING:
		if (!fact->pid && g_str_has_prefix(fact->mapping->path, KERNEL_MAPPING)) {
			g_strlcpy(scan->kernel_symbol, fact->mapping->path + strlen(KERNEL_MAPPING),
			          sizeof(scan->kernel_symbol));
			scan->kernel_address = fact->mapping->offset;
		}
		break;
	default:
		break;
	}
}

void wp_file_scan_take(void *context, struct wp_fact *fact)
{
	struct wp_file_scan *scan = context;
	uint64_t time = fact->kind == WP_FACT_LOST ? MIN(fact->since, fact->time) : fact->time;

	if (scan->n_facts++ % WP_SCAN_BLOCK == 0)
		g_array_append_val(scan->earliest, (uint64_t){UINT64_MAX});

	uint64_t *earliest = &g_array_index(scan->earliest, uint64_t, scan->earliest->len - 1);

	*earliest = MIN(*earliest, time ?: UINT64_MAX);
	wp_file_hindsight_apply(scan->hindsight, fact);
	if (fact->time && fact->kind == WP_FACT_FORK)
		scan->first_fork = MIN(scan->first_fork, fact->time);
	if (fact->time && (fact->traced || fact->kind == WP_FACT_SAMPLE))
		scan->first_traced = MIN(scan->first_traced, fact->time);
	note_abilities(scan, fact);
	if (fact->kind != WP_FACT_LOST)
		note_threads(scan, fact);
}

bool wp_file_scan_conclude(struct wp_file_scan *scan)
{
	if (scan->whole_machine && scan->traced_switches && scan->first_fork < scan->first_traced)
		scan->hindsight->tracing_began = scan->first_traced;
	return scan->hindsight->tracing_began || scan->hindsight->tids.tids;
}

static GPtrArray *list_threads(const struct wp_file_scan *scan, GCompareFunc order)
{
	GPtrArray *threads = g_ptr_array_new();
	GHashTableIter iterator;
	void *thread;

	g_hash_table_iter_init(&iterator, scan->threads);
	while (g_hash_table_iter_next(&iterator, NULL, &thread))
		g_ptr_array_add(threads, thread);
	g_ptr_array_sort(threads, order);
	return threads;
}

static int by_tid(const void *left, const void *right)
{
	const struct wp_file_thread *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->tid > b->tid) - (a->tid < b->tid);
}

static int by_activity(const void *left, const void *right)
{
	const struct wp_file_thread *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->activity < b->activity) - (a->activity > b->activity) ?: by_tid(left, right);
}

static bool has(GHashTable *set, uint32_t pid)
{
	return g_hash_table_contains(set, GUINT_TO_POINTER(pid));
}

char *wp_file_scan_busiest(const struct wp_file_scan *scan)
{
	g_autoptr(GPtrArray) threads = list_threads(scan, by_activity);
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < threads->len && g_hash_table_size(listed) < LISTED_PROCESSES; i++) {
		const struct wp_file_thread *thread = threads->pdata[i];

		if (thread->activity && g_hash_table_add(listed, GUINT_TO_POINTER(thread->pid)))
			g_string_append_printf(text, "%s%s (%u)", text->len ? ", " : "",
			                       *thread->last_name ? thread->last_name : "no name", thread->pid);
	}
	return g_string_free(text, false);
}

static bool predates_file(const struct wp_file_thread *thread)
{
	return !thread->birth || (thread->first_time && thread->first_time < thread->birth);
}

/* Children mostly have higher numbers than their parents, so few rounds are needed. Those that are
 * born in the file need none: the tracker follows them. */
static void add_descendants(const GPtrArray *threads, GHashTable *chosen)
{
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < threads->len; i++) {
			const struct wp_file_thread *thread = threads->pdata[i];

			if (!thread->birth && has(chosen, thread->parent_pid))
				grew |= g_hash_table_add(chosen, GUINT_TO_POINTER(thread->pid));
		}
	}
}

GHashTable *wp_file_scan_choose(const struct wp_file_scan *scan, GError **error)
{
	g_autoptr(GPtrArray) threads = list_threads(scan, by_tid);
	unsigned n_choices = count_choices(scan->options);
	bool takes_command = !n_choices && !scan->options->all && scan->whole_machine;

	for (unsigned i = 0; i < n_choices; i++) {
		if (!scan->matched[i]) {
			g_autofree char *busiest = wp_file_scan_busiest(scan);

			wp_origin_reject(error, "it has no process '%s'.\nThe busiest are %s",
			                 scan->options->processes[i], busiest);
			return NULL;
		}
	}

	GHashTable *chosen = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < threads->len; i++) {
		const struct wp_file_thread *thread = threads->pdata[i];

		if (thread->wanted || (takes_command && thread->launched))
			g_hash_table_add(chosen, GUINT_TO_POINTER(thread->pid));
	}
	add_descendants(threads, chosen);
	return chosen;
}

GPtrArray *wp_file_scan_existing(const struct wp_file_scan *scan, GHashTable *chosen)
{
	g_autoptr(GPtrArray) threads = list_threads(scan, by_tid);
	GPtrArray *existing = g_ptr_array_new();

	for (size_t i = 0; i < threads->len; i++) {
		const struct wp_file_thread *thread = threads->pdata[i];

		if (thread->first_time && predates_file(thread) &&
		    (thread->activity || scan->whole_machine) &&
		    (!g_hash_table_size(chosen) || has(chosen, thread->pid)))
			g_ptr_array_add(existing, threads->pdata[i]);
	}
	return existing;
}
