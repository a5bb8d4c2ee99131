#include "cli/filters.h"

#include <string.h>

#include "analysis/summary/phases.h"
#include "cli/lookup.h"
#include "views/format/term.h"

static const struct {
	const char *name, *argument, *help;
	bool single;
	char letter;
} declared[WP_FILTER_OPTION_COUNT] = {
	[WP_FILTER_TIME] = {"time", "FROM..TO", "Only this part of the run: 1.5s..2s, ..300ms, 50%..",
                        true},
	[WP_FILTER_PHASE] = {"phase", "N", "Only phase N, as 'bottlenecks' numbers them", true},
	[WP_FILTER_THREAD] = {"thread", "TID|NAME", "Only these threads", .letter = 't'},
	[WP_FILTER_PROCESS] = {"process", "PID|NAME", "Only these processes", .letter = 'p'},
	[WP_FILTER_CPU] = {"cpu", "LIST", "Only time on these CPUs: 0-3,8", .letter = 'C'},
	[WP_FILTER_MODULE] = {"module", "NAME", "Only stacks that end in this binary or library"},
	[WP_FILTER_FUNCTION] = {"function", "NAME", "Only stacks that pass through this function"},
	[WP_FILTER_REGION] = {"region", "NAME", "Only time in this region of libwallprof"},
	[WP_FILTER_PARALLELISM] = {"parallelism", "MIN..MAX",
                               "Only while this many threads work: 1, ..1, 8..", true},
	[WP_FILTER_HIDE_MODULE] = {"hide-module", "NAME", "Charge a library's insides to its caller"},
};

void wp_filter_options_declare(struct wp_filter_options *options, struct wp_option *entries)
{
	for (int i = 0; i < WP_FILTER_OPTION_COUNT; i++)
		entries[i] = (struct wp_option){declared[i].name, declared[i].letter, declared[i].argument,
		                                declared[i].help, .list = &options->values[i]};
}

char *wp_filter_options_describe(const struct wp_filter_options *options)
{
	GString *text = g_string_new(NULL);
	for (int i = 0; i < WP_FILTER_OPTION_COUNT; i++)
		for (char **value = options->values[i]; value && *value; value++)
			g_string_append_printf(text, "%s--%s %s", text->len ? " " : "", declared[i].name,
			                       *value);
	return g_string_free(text, text->len == 0);
}

/* The ends of "A..B", or of "A" `other` "B". One value has no second. Free with g_strfreev(). */
static char **split_range(const char *text, const char *other)
{
	return *text ? g_strsplit(text, strstr(text, "..") ? ".." : other, 2) : g_new0(char *, 2);
}

static bool resolve_time(const char *text, const struct wp_run *run, struct wp_filter *filter,
                         GError **error)
{
	g_auto(GStrv) ends = split_range(text, ",");
	uint64_t from = 0, to = run->wall;
	if (!ends[1])
		return wp_cli_reject(error, "--time needs a range such as 1.5s..2s, not '%s'", text);
	if ((*ends[0] && !wp_lookup_time(run, ends[0], &from, error)) ||
	    (*ends[1] && !wp_lookup_time(run, ends[1], &to, error)))
		return false;
	if (from >= MIN(to, run->wall))
		return wp_cli_reject(error, "--time %s holds no part of the run, which lasted %s", text,
		                     wp_duration((double)run->wall).text);
	filter->from = from;
	filter->to = MIN(to, run->wall);
	return true;
}

/* Phases are numbered over the whole run, and a mark's time is known only once it has been read. */
void wp_filter_options_narrow(const struct wp_filter_options *options, struct wp_reader *reader)
{
	char **time = options->values[WP_FILTER_TIME];
	struct wp_filter filter = {0};

	if (!time || options->values[WP_FILTER_PHASE])
		return;

	struct wp_run unread = {.wall = wp_reader_indexed_length(reader)};
	if (unread.wall && resolve_time(*time, &unread, &filter, NULL))
		wp_reader_select(reader, filter.from, filter.to);
}

static bool resolve_phase(const char *text, const struct wp_run *run, const struct wp_path *path,
                          struct wp_filter *filter, GError **error)
{
	g_autoptr(WpPhases) phases = wp_phases_new(run, path);
	guint64 number;
	if (!phases->n_phases ||
	    !g_ascii_string_to_unsigned(text, 10, 1, phases->n_phases, &number, NULL))
		return wp_cli_reject(
			error, "there is no phase '%s'; the run has %u, which 'wallprof bottlenecks' lists",
			text, phases->n_phases);
	const struct wp_phase *phase = &phases->phases[number - 1];
	filter->from = MAX(filter->from, phase->start);
	filter->to = MIN(filter->to ?: run->wall, phase->end);
	return filter->from < filter->to ||
	       wp_cli_reject(error, "phase %s lies outside the range of --time", text);
}

/* "N", "A-B" or "A..B", within [0, limit]. An end that is left out is open. */
static bool parse_numbers(const char *text, uint32_t limit, uint32_t *low, uint32_t *high)
{
	g_auto(GStrv) ends = split_range(text, "-");
	if (!ends[0] || *text == '-')
		return false;
	const char *last = ends[1] ?: ends[0];
	guint64 from = 0, to = limit;
	if ((*ends[0] && !g_ascii_string_to_unsigned(ends[0], 10, 0, limit, &from, NULL)) ||
	    (*last && !g_ascii_string_to_unsigned(last, 10, from, limit, &to, NULL)))
		return false;
	*low = from;
	*high = to;
	return true;
}

static bool resolve_levels(const char *text, struct wp_filter *filter, GError **error)
{
	if (!parse_numbers(text, UINT32_MAX, &filter->min_level, &filter->max_level))
		return wp_cli_reject(
			error, "--parallelism needs a number or a range such as 2..8, not '%s'", text);
	filter->limit_level = filter->max_level != UINT32_MAX;
	return true;
}

static bool resolve_cpus(char **lists, struct wp_filter *filter, GError **error)
{
	bool *cpus = g_new0(bool, WP_MAX_CPUS);
	filter->cpus = cpus;
	for (; *lists; lists++) {
		g_auto(GStrv) ranges = g_strsplit(*lists, ",", -1);
		bool valid = *ranges;
		for (char **range = ranges; valid && *range; range++) {
			uint32_t low, high;
			valid = parse_numbers(*range, WP_MAX_CPUS - 1, &low, &high);
			if (valid)
				memset(cpus + low, true, high - low + 1);
		}
		if (!valid)
			return wp_cli_reject(error, "--cpu needs a list such as 0-3,8, not '%s'", *lists);
	}
	return true;
}

typedef bool *set_lookup(const struct wp_run *run, const char *text, GError **error);

/* The union of what `values` name, or NULL if there are none. Ids may come as "12,13". */
static bool look_up_all(const struct wp_run *run, char **values, set_lookup *lookup, size_t size,
                        bool **all, GError **error)
{
	for (; values && *values; values++) {
		bool ids = **values && !(*values)[strspn(*values, "0123456789,")];
		g_auto(GStrv) parts =
			ids ? g_strsplit(*values, ",", -1) : g_strdupv((char *[]){*values, NULL});
		for (char **part = parts; *part; part++) {
			g_autofree bool *set = lookup(run, *part, error);
			if (!set)
				return false;
			*all = *all ?: g_new0(bool, size);
			for (size_t i = 0; i < size; i++)
				(*all)[i] |= set[i];
		}
	}
	return true;
}

static bool resolve_threads(char **const *values, const struct wp_run *run,
                            struct wp_filter *filter, GError **error)
{
	g_autofree bool *threads = NULL, *processes = NULL;
	size_t size = run->n_threads;
	if (!look_up_all(run, values[WP_FILTER_THREAD], wp_lookup_threads, size, &threads, error) ||
	    !look_up_all(run, values[WP_FILTER_PROCESS], wp_lookup_process, size, &processes, error))
		return false;
	for (size_t id = 0; threads && processes && id < size; id++)
		threads[id] &= processes[id];
	filter->threads = threads ? g_steal_pointer(&threads) : g_steal_pointer(&processes);
	return true;
}

/* Keeps only those of the filter's stacks that are in `stacks` too, and takes over that array. */
static void narrow(struct wp_filter *filter, const struct wp_calls *calls, bool *stacks)
{
	for (uint32_t id = 0; filter->stacks && id < calls->n_nodes; id++)
		stacks[id] &= filter->stacks[id];
	g_free((void *)filter->stacks);
	filter->stacks = stacks;
}

static bool resolve_stacks(char **const *values, const struct wp_run *run, struct wp_filter *filter,
                           GError **error)
{
	const struct wp_calls *calls = &run->calls;
	g_autofree bool *through = NULL, *ending = NULL, *hidden = NULL, *regions = NULL;
	size_t size = calls->n_functions;
	if (!look_up_all(run, values[WP_FILTER_FUNCTION], wp_lookup_functions, size, &through, error) ||
	    !look_up_all(run, values[WP_FILTER_MODULE], wp_lookup_module, size, &ending, error) ||
	    !look_up_all(run, values[WP_FILTER_HIDE_MODULE], wp_lookup_module, size, &hidden, error) ||
	    !look_up_all(run, values[WP_FILTER_REGION], wp_lookup_regions, size, &regions, error))
		return false;
	if (hidden)
		filter->fold = wp_select_fold(calls, hidden);
	if (through)
		narrow(filter, calls, wp_select_through(calls, through));
	if (regions)
		narrow(filter, calls, wp_select_through(calls, regions));
	if (ending)
		narrow(filter, calls, wp_select_ending(calls, ending, filter->fold));
	return true;
}

bool wp_filter_options_resolve(const struct wp_filter_options *options, const struct wp_run *run,
                               const struct wp_path *path, struct wp_filter *filter, GError **error)
{
	char **const *values = options->values;
	for (int i = 0; i < WP_FILTER_OPTION_COUNT; i++)
		if (declared[i].single && values[i] && values[i][1])
			return wp_cli_reject(error, "--%s can be given only once", declared[i].name);

	char **time = values[WP_FILTER_TIME], **phase = values[WP_FILTER_PHASE];
	char **levels = values[WP_FILTER_PARALLELISM], **cpus = values[WP_FILTER_CPU];
	return (!time || resolve_time(*time, run, filter, error)) &&
	       (!phase || resolve_phase(*phase, run, path, filter, error)) &&
	       (!levels || resolve_levels(*levels, filter, error)) &&
	       (!cpus || resolve_cpus(cpus, filter, error)) &&
	       resolve_threads(values, run, filter, error) &&
	       resolve_stacks(values, run, filter, error);
}
