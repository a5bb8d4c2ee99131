#include "analysis/summary/accesses.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/profile/select.h"
#include "analysis/summary/event_counts.h"
#include "base/keys.h"
#include "base/sort.h"

#define MAX_NAMES 3 /* of the variables in one line */

/* A sample that has an address. */
struct access_sample {
	const struct wp_counted *count;
	const struct wp_object *object;
	const char *variable; /* with its offset, or "" */
	uint32_t thread, owner;
};

WP_DEFINE_ARRAY(access_list, struct access_sample)

const char *wp_memory_level_name(enum wp_memory_level level)
{
	static const char *const names[WP_MEMORY_LEVEL_COUNT] = {"none", "unknown",    "l1",  "l2",
	                                                         "l3",   "other_core", "ram", "remote"};

	return names[level];
}

const char *wp_sharing_name(enum wp_sharing sharing)
{
	static const char *const names[WP_SHARING_COUNT] = {NULL, "unclear", "false", "true"};

	return names[sharing];
}

static void add_sample(struct wp_memory_sum *sum, const struct wp_counted *count)
{
	sum->samples[count->level]++;
	sum->weight[count->level] += wp_memory_weight(count);
	sum->all_samples++;
	sum->all_weight += wp_memory_weight(count);
}

static bool is_contended(const struct access_sample *access)
{
	return access->count->level == WP_MEMORY_PEER;
}

static size_t name_length(const struct access_sample *access)
{
	const char *offset = g_strrstr(access->variable, "+0x");

	return offset ? (size_t)(offset - access->variable) : strlen(access->variable);
}

static int compare_variables(const struct access_sample *a, const struct access_sample *b)
{
	size_t length = name_length(a), other = name_length(b);

	return WP_COMPARE(length, other) ?: strncmp(a->variable, b->variable, length);
}

static int compare_spots(const struct access_sample *a, const struct access_sample *b)
{
	bool contended = is_contended(a);

	if (contended != is_contended(b))
		return contended ? -1 : 1;
	if (!contended)
		return compare_variables(a, b);
	return WP_COMPARE(a->object->process, b->object->process)
	           ?: WP_COMPARE(a->object->key / WP_CACHE_LINE_BYTES,
	                         b->object->key / WP_CACHE_LINE_BYTES);
}

static int by_spot_and_address(const void *left, const void *right)
{
	const struct access_sample *a = left, *b = right;

	return compare_spots(a, b)
	           ?: WP_COMPARE(a->object->key, b->object->key) ?: WP_COMPARE(a->thread, b->thread);
}

/* The sharing is true if most of the weight is at addresses that several threads use. */
static enum wp_sharing judge_sharing(const struct access_sample *accesses, size_t count,
                                     const struct wp_hot_data *spot)
{
	double common = 0;

	if (!is_contended(accesses))
		return WP_SHARING_NONE;
	if (spot->threads < 2)
		return WP_SHARING_UNCLEAR;
	for (size_t start = 0, end = 0; start < count; start = end) {
		double weight = 0;

		for (; end < count && accesses[end].object->key == accesses[start].object->key; end++)
			weight += wp_memory_weight(accesses[end].count);
		common += accesses[start].thread != accesses[end - 1].thread ? weight : 0;
	}
	return 2 * common > spot->sum.all_weight ? WP_SHARING_TRUE : WP_SHARING_FALSE;
}

static char *name_spot(const struct access_sample *accesses, size_t count, uint64_t address)
{
	GString *name = g_string_new(NULL);

	for (size_t i = 0, names = 0; i < count && names < MAX_NAMES; i++)
		if (*accesses[i].variable && (!i || compare_variables(&accesses[i - 1], &accesses[i])))
			g_string_append_printf(name, "%s%.*s", names++ ? ", " : "",
			                       (int)name_length(&accesses[i]), accesses[i].variable);
	if (!name->len)
		g_string_printf(name, "cache line 0x%" PRIx64, address);
	return g_string_free(name, false);
}

/* Adds to a table of whole cycles, and returns the key's new sum. */
static size_t add_weight(GHashTable *weights, uint32_t key, const struct access_sample *access)
{
	size_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(weights, GUINT_TO_POINTER(key))) +
	             (size_t)wp_memory_weight(access->count);

	g_hash_table_insert(weights, GUINT_TO_POINTER(key), GSIZE_TO_POINTER(sum));
	return sum;
}

static struct wp_hot_data make_spot(const struct access_sample *accesses, size_t count)
{
	g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
	struct wp_hot_data spot = {
		.address = accesses->object->key / WP_CACHE_LINE_BYTES * WP_CACHE_LINE_BYTES,
		.process = accesses->object->process,
	};
	size_t most = 0;

	for (size_t i = 0; i < count; i++) {
		size_t weight = add_weight(owners, accesses[i].owner, &accesses[i]);

		add_sample(&spot.sum, accesses[i].count);
		g_hash_table_add(threads, GUINT_TO_POINTER(accesses[i].thread));
		spot.addresses += !i || accesses[i].object->key != accesses[i - 1].object->key;
		if (weight > most) {
			most = weight;
			spot.node = accesses[i].owner;
		}
	}
	spot.threads = g_hash_table_size(threads);
	spot.sharing = judge_sharing(accesses, count, &spot);
	spot.name = name_spot(accesses, count, spot.address);
	return spot;
}

static int by_spot_weight(const void *left, const void *right)
{
	const struct wp_hot_data *a = left, *b = right;

	return WP_COMPARE(b->sum.all_weight, a->sum.all_weight) ?: WP_COMPARE(a->address, b->address);
}

static int by_function_weight(const void *left, const void *right)
{
	const struct wp_memory_function *a = left, *b = right;

	return WP_COMPARE(b->sum.all_weight, a->sum.all_weight) ?: WP_COMPARE(a->function, b->function);
}

static void find_spots(struct wp_memory *memory, struct access_list *accesses)
{
	WP_SORT(*accesses, by_spot_and_address);
	for (size_t start = 0, end = 0; start < accesses->n; start = end) {
		while (end < accesses->n && compare_spots(&accesses->at[start], &accesses->at[end]) == 0)
			end++;
		wp_hot_data_list_add(&memory->spots, make_spot(accesses->at + start, end - start));
	}
	WP_SORT(memory->spots, by_spot_weight);
}

struct wp_memory *wp_memory_new(const struct wp_run *run, const struct wp_filter *filter)
{
	const struct wp_node *nodes = run->calls.nodes;
	struct wp_memory *memory = g_new0(struct wp_memory, 1);
	g_autofree struct wp_memory_function *rows =
		g_new0(struct wp_memory_function, run->calls.n_functions);
	g_autoptr(GArray) times = wp_select_times(run, filter);
	g_auto(access_list) accesses = {0};

	for (uint32_t thread = 1; thread < run->n_threads; thread++)
		for (uint32_t i = 0; i < run->threads[thread].n_counts; i++) {
			const struct wp_counted *count = &run->threads[thread].counts[i];
			const struct wp_object *object = &run->tables->objects[count->object];
			struct access_sample access = {count, object, run->tables->strings[object->name],
			                               thread, nodes[count->stack].owner};

			if (!count->level || !wp_count_is_selected(run, filter, times, thread, count))
				continue;
			add_sample(&memory->sum, count);
			add_sample(&rows[nodes[access.owner].function].sum, count);
			if (count->object && (is_contended(&access) || *access.variable))
				access_list_add(&accesses, access);
		}
	find_spots(memory, &accesses);
	WP_EACH (spot, memory->spots) {
		struct wp_memory_function *row = &rows[nodes[spot->node].function];

		row->spot = row->spot ?: spot;
	}
	for (uint32_t function = 0; function < run->calls.n_functions; function++)
		if (rows[function].sum.all_samples)
			wp_memory_functions_add(&memory->functions, rows[function])->function = function;
	WP_SORT(memory->functions, by_function_weight);
	return memory;
}

void wp_memory_free(struct wp_memory *memory)
{
	if (!memory)
		return;
	WP_EACH (spot, memory->spots)
		g_free(spot->name);
	wp_hot_data_list_clear(&memory->spots);
	wp_memory_functions_clear(&memory->functions);
	g_free(memory);
}
