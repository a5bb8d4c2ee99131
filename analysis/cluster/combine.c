/* Each recording is read twice: to its end for the tables, since names may come long after their
 * frames, and then in step with the others for the events. */
#include "analysis/cluster/combine.h"

#include "analysis/cluster/copier.h"
#include "base/keys.h"
#include "recording/build_facts.h"
#include "recording/cpulist.h"
#include "recording/event_codec.h"
#include "recording/reader.h"

struct input {
	const struct wp_ingredient *ingredient;
	struct wp_id_map map;
	unsigned first_cpu;
	uint32_t cpus;  /* string: those that its command could use, renumbered */
	uint8_t *lives; /* by thread: enum life */
	uint32_t n_threads;
	struct wp_reader *reader;
	const struct wp_event *next, *end;
	uint64_t time; /* of the next event, on the common clock */
	bool ended, paused;
};

enum life {
	UNSEEN,
	ALIVE,
	DEAD
};

struct combiner {
	struct wp_writer *writer;
	struct input *inputs;
	size_t count;
	GHashTable *hosts; /* name -> its first CPU plus one */
	GHashTable *lacks; /* of words */
	unsigned n_cpus, n_paused;
	struct wp_cpulist cpus, online;
	struct wp_event end; /* the run's, so far */
	bool started;
};

static struct wp_reader *open_input(const struct input *input, GError **error)
{
	size_t size;
	const void *data = g_bytes_get_data(input->ingredient->recording, &size);

	return wp_reader_open_memory(data, size, error);
}

/* Adds the list to `cpus`, renumbered. */
static void add_cpus(struct wp_cpulist *cpus, const char *list, unsigned first)
{
	struct wp_cpulist own;

	wp_cpulist_parse(&own, list);
	for (int cpu = wp_cpulist_next(&own, 0); cpu >= 0; cpu = wp_cpulist_next(&own, cpu + 1))
		wp_cpulist_add(cpus, first + cpu);
}

static uint32_t renumbered(const struct combiner *combiner, const char *list, unsigned first)
{
	struct wp_cpulist cpus = {0};

	add_cpus(&cpus, list, first);
	g_autofree char *text = wp_cpulist_format(&cpus);
	return wp_writer_string(combiner->writer, text);
}

static bool place_host(struct combiner *combiner, struct input *input,
                       const struct wp_tables *tables, const char *host, GError **error)
{
	const char *allowed = wp_tables_property(tables, WP_PROP_CPUS);
	const char *online = wp_tables_property(tables, WP_PROP_ONLINE) ?: allowed;
	unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(combiner->hosts, host));

	input->first_cpu = known ? known - 1 : combiner->n_cpus;
	if (!known) {
		struct wp_cpulist own;
		unsigned size = 1;

		wp_cpulist_parse(&own, online);
		for (int cpu = 0; (cpu = wp_cpulist_next(&own, cpu)) >= 0;)
			size = ++cpu;
		g_hash_table_insert(combiner->hosts, g_strdup(host),
		                    GUINT_TO_POINTER(input->first_cpu + 1));
		combiner->n_cpus += size;
	}
	if (combiner->n_cpus > WP_MAX_CPUS) {
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_LIMIT,
		            "the hosts have more than the limit of %d CPUs in all; merge fewer of them",
		            WP_MAX_CPUS);
		return false;
	}
	add_cpus(&combiner->cpus, allowed, input->first_cpu);
	add_cpus(&combiner->online, online, input->first_cpu);
	input->cpus = renumbered(combiner, allowed, input->first_cpu);
	return true;
}

static void copy_properties(struct combiner *combiner, const struct wp_tables *tables, bool first)
{
	g_auto(GStrv) lacks = g_strsplit(wp_tables_property(tables, WP_PROP_LACKS) ?: "", " ", -1);

	for (char **word = lacks; *word; word++)
		g_hash_table_add(combiner->lacks, g_strdup(*word));
	for (uint32_t i = 1; i < tables->n_properties; i++) {
		const char *key = tables->strings[tables->properties[i].key];

		if (combiner->count > 1 && g_str_has_prefix(key, WP_BUILD_PROPERTY))
			continue; /* it names threads by their ids in one file */
		if (g_str_has_prefix(key, WP_PROP_NOTE) ||
		    (first && (combiner->count == 1 || !g_str_equal(key, WP_PROP_TOPOLOGY))))
			wp_writer_property(combiner->writer, key, tables->strings[tables->properties[i].value]);
	}
}

static bool copy_tables(struct combiner *combiner, struct wp_copier *copier, struct input *input,
                        GError **error)
{
	g_autoptr(WpReader) reader = open_input(input, error);
	const struct wp_event *events;
	size_t count = 1;

	while (reader && count)
		if (!wp_reader_next(reader, &events, &count, error))
			return false;
	if (!reader)
		return false;

	const struct wp_tables *tables = wp_reader_tables(reader);
	const char *host = wp_tables_property(tables, WP_PROP_HOST) ?: "";
	input->map = wp_copier_copy(copier, tables, host);
	input->n_threads = tables->n_threads;
	input->lives = g_new0(uint8_t, tables->n_threads);
	copy_properties(combiner, tables, input == combiner->inputs);
	return place_host(combiner, input, tables, host, error);
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void put_joined(const struct combiner *combiner, const char *key, GHashTable *words,
                       const char *separator)
{
	guint count;
	g_autofree char **list = (char **)g_hash_table_get_keys_as_array(words, &count);

	qsort(list, count, sizeof(*list), compare_words);
	g_autofree char *text = g_strjoinv(separator, list);
	wp_writer_property(combiner->writer, key, text);
}

static void describe(const struct combiner *combiner)
{
	g_autofree char *cpus = wp_cpulist_format(&combiner->cpus);
	g_autofree char *online = wp_cpulist_format(&combiner->online);

	wp_writer_property(combiner->writer, WP_PROP_CPUS, cpus);
	wp_writer_property(combiner->writer, WP_PROP_ONLINE, online);
	put_joined(combiner, WP_PROP_HOST, combiner->hosts, ",");
	put_joined(combiner, WP_PROP_LACKS, combiner->lacks, " ");
}

static void put(const struct combiner *combiner, struct wp_event event)
{
	wp_writer_events(combiner->writer, &event, 1);
}

/* The run is paused for as long as any of its recordings is. */
static void set_paused(struct combiner *combiner, struct input *input, bool paused)
{
	if (input->paused == paused)
		return;
	input->paused = paused;
	if (paused ? combiner->n_paused++ == 0 : --combiner->n_paused == 0)
		put(combiner,
		    (struct wp_event){.type = paused ? WP_EV_PAUSE : WP_EV_RESUME, .time = input->time});
}

/* Threads that outlive their own recording are not seen again. */
static void end_input(struct combiner *combiner, struct input *input, const struct wp_event *end)
{
	uint64_t first_failure = combiner->end.value ?: end->value;

	input->ended = true;
	combiner->end = *end;
	combiner->end.value = first_failure;
	for (uint32_t id = 1; id < input->n_threads && combiner->count > 1; id++)
		if (input->lives[id] == ALIVE)
			put(combiner, (struct wp_event){.type = WP_EV_SWITCH_OUT,
			                                .detail = WP_OFF_DEAD,
			                                .time = end->time,
			                                .thread = input->map.ids[WP_KIND_THREAD][id]});
}

static void take(struct combiner *combiner, struct input *input)
{
	const struct wp_event *old = input->next;
	struct wp_event event = *old;
	uint32_t *const *ids = input->map.ids;
	enum wp_kind ref = wp_event_ref_kind(old->type), other = wp_event_other_kind(old->type);

	event.time = input->time;
	event.thread = ids[WP_KIND_THREAD][old->thread];
	event.stack = ids[WP_KIND_STACK][old->stack];
	event.ref = ref ? ids[ref][old->ref] : 0;
	event.other = other ? ids[other][old->other] : 0;
	event.cpu = MIN(old->cpu + input->first_cpu, WP_MAX_CPUS - 1);
	if (old->type == WP_EV_AFFINITY)
		event.ref = renumbered(combiner, wp_reader_tables(input->reader)->strings[old->ref],
		                       input->first_cpu);
	if (old->type == WP_EV_PAUSE || old->type == WP_EV_RESUME) {
		set_paused(combiner, input, old->type == WP_EV_PAUSE);
		return;
	}
	if (old->type == WP_EV_END) {
		set_paused(combiner, input, false);
		end_input(combiner, input, &event);
		return;
	}
	if (old->type == WP_EV_START && combiner->started)
		return;
	combiner->started |= old->type == WP_EV_START;
	if (old->type != WP_EV_CLOCK || combiner->count == 1)
		put(combiner, event);
	if (old->thread && input->lives[old->thread] == UNSEEN &&
	    !(old->type == WP_EV_FORK && old->other) && old->type != WP_EV_AFFINITY)
		put(combiner, (struct wp_event){.type = WP_EV_AFFINITY,
		                                .time = event.time,
		                                .thread = event.thread,
		                                .ref = input->cpus});
	if (input->lives[old->thread] != DEAD)
		input->lives[old->thread] =
			old->type == WP_EV_SWITCH_OUT && old->detail == WP_OFF_DEAD ? DEAD : ALIVE;
}

/* Returns whether there is a next event. The tables were read from the same bytes, so this read
 * cannot fail. */
static bool advance(struct input *input)
{
	size_t count = 0;

	if (input->ended)
		return false;
	if (!input->next || ++input->next == input->end) {
		if (!wp_reader_next(input->reader, &input->next, &count, NULL) || !count)
			return false;
		input->end = input->next + count;
	}
	input->time = wp_clock_map_apply(input->ingredient->clock, input->next->time);
	return true;
}

static int earlier(const void *left, const void *right)
{
	const struct input *a = left, *b = right;

	return WP_COMPARE(a->time, b->time) ?: WP_COMPARE(a, b);
}

static void copy_events(struct combiner *combiner)
{
	g_autoptr(GTree) queue = g_tree_new(earlier);
	uint64_t now = 0;

	for (struct input *input = combiner->inputs; input < combiner->inputs + combiner->count;
	     input++) {
		input->reader = open_input(input, NULL);
		if (advance(input))
			g_tree_insert(queue, input, NULL);
	}
	for (GTreeNode *first; (first = g_tree_node_first(queue));) {
		struct input *input = g_tree_node_key(first);

		g_tree_remove(queue, input);
		now = input->time;
		take(combiner, input);
		if (advance(input)) {
			g_tree_insert(queue, input, NULL);
			continue;
		}
		g_clear_pointer(&input->reader, wp_reader_free);
		if (!input->ended && g_tree_nnodes(queue))
			put(combiner, (struct wp_event){.type = WP_EV_LOST, .time = now});
	}
	if (combiner->end.time != now || !combiner->end.type)
		combiner->end = (struct wp_event){.type = WP_EV_END, .time = now};
	put(combiner, combiner->end);
}

bool wp_combine(const struct wp_ingredient *ingredients, size_t count, struct wp_writer *writer,
                GError **error)
{
	g_autoptr(WpCopier) copier = wp_copier_new(writer, count == 1);
	g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) lacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree struct input *inputs = g_new0(struct input, count);
	struct combiner combiner = {writer, inputs, count, hosts, lacks, .n_cpus = 0};
	bool ok = true;

	for (size_t i = 0; i < count && ok; i++) {
		inputs[i].ingredient = &ingredients[i];
		ok = copy_tables(&combiner, copier, &inputs[i], error);
	}
	if (ok) {
		describe(&combiner);
		copy_events(&combiner);
	}
	for (size_t i = 0; i < count; i++) {
		wp_id_map_clear(&inputs[i].map);
		g_free(inputs[i].lives);
		g_clear_pointer(&inputs[i].reader, wp_reader_free);
	}
	return ok;
}
