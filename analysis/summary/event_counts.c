/* A sample is on the critical path if the path is on its thread at its instant. */
#include "analysis/summary/event_counts.h"

#include <math.h>

#include "analysis/model/places.h"
#include "analysis/profile/select.h"
#include "analysis/summary/overheads.h"
#include "base/keys.h"

#define MIN_RATIO_SAMPLES 10

const char *const wp_count_key_names[] = {"function", "line", "stack", "thread", "mapping", NULL};

/* One function's faults, whose handling is yet to be shared among the mappings. */
struct unshared {
	double handling[WP_SCOPE_COUNT], faults[WP_SCOPE_COUNT];
};

struct adder {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	struct wp_event_counts *event_counts;
	struct wp_count_row **rows; /* by id */
	uint32_t *first_alike;      /* by node: the one that stands for its function or line */
	bool *in_handler;           /* by node */
	struct unshared *unshared;  /* by function */
	GArray *times;              /* from wp_select_times() */
};

static struct wp_count_row *new_row(const struct wp_event_counts *event_counts, uint32_t id)
{
	size_t count = event_counts->metrics->count;
	struct wp_count_row *row =
		g_malloc0(sizeof(*row) + WP_SCOPE_COUNT * count * sizeof(struct wp_amount));

	row->id = id;
	for (size_t scope = 0; scope < WP_SCOPE_COUNT; scope++)
		row->in[scope].amounts = (struct wp_amount *)(row + 1) + scope * count;
	return row;
}

static uint32_t *find_alike(const struct wp_calls *calls, enum wp_count_key key)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	uint32_t *alike = g_new0(uint32_t, calls->n_nodes);

	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];

		alike[id] = id;
		if (key > WP_COUNT_BY_LINE)
			continue;
		g_autofree char *place =
			key == WP_COUNT_BY_LINE
				? g_strdup_printf("%u %u %s", node->function, node->line, node->file)
				: g_strdup_printf("%u", node->function);
		alike[id] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, place)) ?: id;
		if (alike[id] == id)
			g_hash_table_insert(firsts, g_steal_pointer(&place), GUINT_TO_POINTER(id));
	}
	return alike;
}

static bool *find_handlers(const struct wp_calls *calls)
{
	bool *inside = g_new0(bool, calls->n_nodes);

	for (uint32_t id = 1; id < calls->n_nodes; id++)
		inside[id] =
			inside[calls->nodes[id].parent] || wp_is_fault_handler(wp_calls_function(calls, id));
	return inside;
}

static bool names_kernel(const struct wp_tables *tables)
{
	for (uint32_t id = 1; id < tables->n_functions; id++)
		if (tables->modules[tables->functions[id].module].kind == WP_MODULE_KERNEL &&
		    !(tables->functions[id].flags & WP_FUNCTION_UNNAMED))
			return true;
	return false;
}

static uint32_t charged_node(const struct adder *adder, uint32_t stack)
{
	uint32_t node = adder->filter->fold ? adder->filter->fold[stack] : stack;

	return adder->event_counts->options.innermost ? node : adder->run->calls.nodes[node].owner;
}

static struct unshared *unshared_of(const struct adder *adder, uint32_t stack)
{
	return &adder->unshared[wp_owner_function(adder->run, stack)];
}

static struct wp_count_row *row_of(struct adder *adder, uint32_t thread, uint32_t stack,
                                   uint32_t object)
{
	enum wp_count_key key = adder->event_counts->options.key;
	uint32_t id = key == WP_COUNT_BY_THREAD    ? thread
	              : key == WP_COUNT_BY_MAPPING ? adder->run->tables->objects[object].name
	                                           : adder->first_alike[charged_node(adder, stack)];

	if (!adder->rows[id]) {
		adder->rows[id] = new_row(adder->event_counts, id);
		g_ptr_array_add(adder->event_counts->rows, adder->rows[id]);
	}
	return adder->rows[id];
}

bool wp_count_is_selected(const struct wp_run *run, const struct wp_filter *filter,
                          const GArray *times, uint32_t thread, const struct wp_counted *count)
{
	struct wp_span span = {.state = WP_RUNNING, .stack = count->stack, .cpu = count->cpu};
	/* The run's last instant goes with the one before. */
	uint64_t time = MIN(count->time, MAX(run->wall, 1) - 1);

	return wp_times_within(times, time, time + 1) && wp_filter_keeps(filter, thread, &span);
}

/* Gets a selected sample once for each scope that it is in. */
typedef void count_visitor(struct adder *adder, uint32_t thread, const struct wp_counted *count,
                           enum wp_scope scope);

static void visit_counts(struct adder *adder, count_visitor *visit)
{
	const struct wp_path *path = adder->path;

	for (uint32_t id = 1; id < adder->run->n_threads; id++) {
		const struct wp_thread *thread = &adder->run->threads[id];

		for (uint32_t i = 0; i < thread->n_counts; i++) {
			const struct wp_counted *count = &thread->counts[i];

			if (adder->event_counts->metrics->sources[count->counter].metric < 0 ||
			    !wp_count_is_selected(adder->run, adder->filter, adder->times, id, count))
				continue;
			visit(adder, id, count, WP_OVERALL);
			if (path->n_legs && path->legs[wp_path_leg_at(path, count->time)].thread == id)
				visit(adder, id, count, WP_ON_PATH);
		}
	}
}

static void add_count(struct adder *adder, uint32_t thread, const struct wp_counted *count,
                      enum wp_scope scope)
{
	struct wp_metric_source source = adder->event_counts->metrics->sources[count->counter];
	struct wp_amount *amount =
		&row_of(adder, thread, count->stack, count->object)->in[scope].amounts[source.metric];

	amount->count += (double)count->value * source.scale;
	amount->samples++;
	unshared_of(adder, count->stack)->faults[scope] += (double)count->value;
}

static void share_handling(struct adder *adder, uint32_t thread, const struct wp_counted *count,
                           enum wp_scope scope)
{
	const struct unshared *function = unshared_of(adder, count->stack);

	if (count->value)
		row_of(adder, thread, count->stack, count->object)->in[scope].handling +=
			function->handling[scope] * (double)count->value / function->faults[scope];
}

/* Call it after the counts are in. */
static void add_time(uint32_t thread, const struct wp_span *span, G_GNUC_UNUSED uint32_t folded,
                     const struct wp_cost *cost, void *context)
{
	struct adder *adder = context;
	bool waits = span->state == WP_BLOCKED && span->reason == WP_REASON_PAGE_FAULT;

	if (!waits && !(wp_span_on_cpu(span) && adder->in_handler[span->stack]))
		return;
	for (size_t scope = 0; scope < WP_SCOPE_COUNT; scope++) {
		struct unshared *function = unshared_of(adder, span->stack);
		double ns = scope == WP_ON_PATH ? cost->path : cost->cpu + cost->off_cpu;

		if (waits)
			row_of(adder, thread, span->stack, span->object)->in[scope].waiting += ns;
		else if (adder->event_counts->options.key == WP_COUNT_BY_MAPPING &&
		         function->faults[scope] > 0)
			function->handling[scope] += ns;
		else if (ns > 0)
			row_of(adder, thread, span->stack, 0)->in[scope].handling += ns;
	}
}

static void add_total(struct wp_event_counts *event_counts, const struct wp_count_row *row)
{
	for (size_t scope = 0; scope < WP_SCOPE_COUNT; scope++) {
		struct wp_figures *sum = &event_counts->total->in[scope];

		sum->handling += row->in[scope].handling;
		sum->waiting += row->in[scope].waiting;
		for (unsigned i = 0; i < event_counts->metrics->count; i++) {
			sum->amounts[i].count += row->in[scope].amounts[i].count;
			sum->amounts[i].samples += row->in[scope].amounts[i].samples;
		}
	}
}

static int by_size(const void *left, const void *right, void *context)
{
	const struct wp_event_counts *event_counts = context;
	const struct wp_count_row *first = *(void *const *)left, *second = *(void *const *)right;
	const struct wp_figures *a = &first->in[event_counts->options.order];
	const struct wp_figures *b = &second->in[event_counts->options.order];
	int order = WP_COMPARE(b->handling + b->waiting, a->handling + a->waiting);

	for (unsigned i = 0; !order && i < event_counts->metrics->count; i++)
		order = WP_COMPARE(b->amounts[i].count, a->amounts[i].count);
	return order ?: WP_COMPARE(first->id, second->id);
}

static void add_all(const struct wp_run *run, const struct wp_path *path,
                    const struct wp_filter *filter, struct wp_event_counts *event_counts)
{
	uint32_t most_ids = MAX(MAX(run->calls.n_nodes, run->n_threads), run->tables->n_strings);
	g_autofree struct wp_count_row **rows = g_new0(struct wp_count_row *, most_ids);
	g_autofree uint32_t *first_alike = find_alike(&run->calls, event_counts->options.key);
	g_autofree bool *in_handler = find_handlers(&run->calls);
	g_autofree struct unshared *unshared = g_new0(struct unshared, run->calls.n_functions);
	g_autoptr(GArray) times = wp_select_times(run, filter);
	struct adder adder = {run,         path,       filter,   event_counts, rows,
	                      first_alike, in_handler, unshared, times};

	visit_counts(&adder, add_count);
	if (event_counts->options.only_faults)
		wp_costs_visit(run, path, filter, add_time, &adder);
	if (event_counts->options.key == WP_COUNT_BY_MAPPING)
		visit_counts(&adder, share_handling);
}

struct wp_event_counts *wp_event_counts_new(const struct wp_run *run, const struct wp_path *path,
                                            const struct wp_filter *filter,
                                            struct wp_count_options options)
{
	struct wp_event_counts *event_counts = g_new0(struct wp_event_counts, 1);
	const char *names[WP_MAX_METRICS + 1] = {0};

	options.only_faults |= options.key == WP_COUNT_BY_MAPPING;
	event_counts->options = options;
	event_counts->metrics = wp_metrics_new(run, options.only_faults);
	for (unsigned i = 0; i < event_counts->metrics->count; i++)
		names[i] = event_counts->metrics->list[i].name;
	event_counts->ratios = wp_ratios_find(names);
	event_counts->rows = g_ptr_array_new_with_free_func(g_free);
	event_counts->total = new_row(event_counts, 0);
	event_counts->handling_known = names_kernel(run->tables);
	add_all(run, path, filter ?: &(struct wp_filter){0}, event_counts);
	for (guint i = 0; i < event_counts->rows->len; i++)
		add_total(event_counts, event_counts->rows->pdata[i]);
	g_ptr_array_sort_with_data(event_counts->rows, by_size, event_counts);
	return event_counts;
}

void wp_event_counts_free(struct wp_event_counts *event_counts)
{
	if (!event_counts)
		return;
	g_free(event_counts->metrics);
	g_array_unref(event_counts->ratios);
	g_ptr_array_unref(event_counts->rows);
	g_free(event_counts->total);
	g_free(event_counts);
}

double wp_event_counts_value(const struct wp_event_counts *event_counts,
                             const struct wp_figures *figures, unsigned metric)
{
	return wp_metric_has_counts(&event_counts->metrics->list[metric])
	           ? figures->amounts[metric].count
	           : NAN;
}

double wp_event_counts_ratio(const struct wp_event_counts *event_counts,
                             const struct wp_figures *figures, const struct wp_ratio *ratio)
{
	const struct wp_metric *metrics = event_counts->metrics->list;
	const struct wp_amount *below = &figures->amounts[ratio->denominator];

	if (metrics[ratio->numerator].status != WP_METRIC_COUNTED ||
	    metrics[ratio->denominator].status != WP_METRIC_COUNTED ||
	    below->samples < MIN_RATIO_SAMPLES || below->count <= 0)
		return NAN;
	return figures->amounts[ratio->numerator].count / below->count;
}
