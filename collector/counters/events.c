/* A name is tried as a generic event of the kernel, a raw code, an event that sysfs lists, and last
 * as a vendor's, which libpfm4 knows. */
#include "collector/counters/events.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "collector/counters/accesses.h"
#include "collector/counters/pmu.h"
#include "collector/counters/vendor.h"
#include "collector/os/system.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct {
	const char *name, *alias;
	uint32_t type, config;
} generic_events[] = {
	{"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
	{"instructions", "", HARDWARE(INSTRUCTIONS)},
	{"cache-references", "", HARDWARE(CACHE_REFERENCES)},
	{"cache-misses", "", HARDWARE(CACHE_MISSES)},
	{"branch-instructions", "branches", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-misses", "", HARDWARE(BRANCH_MISSES)},
	{"bus-cycles", "", HARDWARE(BUS_CYCLES)},
	{"ref-cycles", "", HARDWARE(REF_CPU_CYCLES)},
	{"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"cpu-clock", "", SOFTWARE(CPU_CLOCK)},
	{"task-clock", "", SOFTWARE(TASK_CLOCK)},
	{"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
	{"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN)},
	{"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ)},
	{"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
	{"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
	{"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS)},
	{"emulation-faults", "", SOFTWARE(EMULATION_FAULTS)},
};

/* Before Linux 6.6, Arm's PMUs cannot be asked one by one for a generic event, so they are asked
 * for what the architecture calls it. */
static const struct {
	const char *generic, *own;
} arm_events[] = {
	{"cycles", "cpu_cycles"},
	{"instructions", "inst_retired"},
	{"cache-references", "l1d_cache"},
	{"cache-misses", "l1d_cache_refill"},
	{"L1-dcache-loads", "l1d_cache"},
	{"L1-dcache-load-misses", "l1d_cache_refill"},
	{"branch-instructions", "br_retired"},
	{"branch-misses", "br_mis_pred_retired"},
	{"bus-cycles", "bus_cycles"},
	{"stalled-cycles-frontend", "stall_frontend"},
	{"stalled-cycles-backend", "stall_backend"},
};

static const struct {
	const char *name, *events;
} presets[] = {
	{"memory", "cycles,instructions,cache-references,cache-misses,L1-dcache-loads,"
               "L1-dcache-load-misses,minor-faults,major-faults"},
	{"branches", "cycles,instructions,branch-instructions,branch-misses"},
	{"paging", "minor-faults,major-faults"},
};

GPtrArray *wp_perf_event_names(void)
{
	GPtrArray *names = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(presets); i++)
		g_ptr_array_add(names, (char *)presets[i].name);
	g_ptr_array_add(names, WP_ACCESSES_PRESET);
	for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++)
		g_ptr_array_add(names, (char *)generic_events[i].name);
	return names;
}

bool wp_perf_read(int fd, struct wp_perf_reading *reading)
{
	return read(fd, reading, sizeof(*reading)) == sizeof(*reading);
}

unsigned wp_perf_allowed_frequency(unsigned wanted_hz)
{
	g_autofree char *limit = wp_read_text("/proc/sys/kernel/perf_event_max_sample_rate");
	uint64_t limit_hz = limit ? g_ascii_strtoull(limit, NULL, 10) : wanted_hz;

	return CLAMP(limit_hz, 1, wanted_hz);
}

bool wp_perf_event_is_lacking(int cause)
{
	return cause == ENOENT || cause == EOPNOTSUPP || cause == EINVAL || cause == ENODEV ||
	       cause == ENXIO;
}

/* Names such as "LLC-loads" and "LLC-load-misses". The lists follow the kernel's enums. */
static bool find_cache_event(const char *name, struct perf_event_attr *attributes)
{
	static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
	                                     "iTLB",      "branch",    "node"};
	static const char *const results[][2] = {
		{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

	for (size_t cache = 0; cache < G_N_ELEMENTS(caches); cache++) {
		for (size_t i = 0; i < 2 * G_N_ELEMENTS(results); i++) {
			g_autofree char *known = g_strjoin("-", caches[cache], results[i / 2][i % 2], NULL);

			if (g_str_equal(name, known)) {
				attributes->type = PERF_TYPE_HW_CACHE;
				attributes->config = cache | i / 2 << 8 | i % 2 << 16;
				return true;
			}
		}
	}
	return false;
}

/* Returns the event's main name, or NULL. */
static const char *find_generic(const char *name, struct perf_event_attr *attributes)
{
	guint64 code;

	for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++) {
		if (g_str_equal(name, generic_events[i].name) ||
		    g_str_equal(name, generic_events[i].alias)) {
			attributes->type = generic_events[i].type;
			attributes->config = generic_events[i].config;
			return generic_events[i].name;
		}
	}
	if (*name == 'r' && g_ascii_string_to_unsigned(name + 1, 16, 0, G_MAXUINT64, &code, NULL)) {
		attributes->type = PERF_TYPE_RAW;
		attributes->config = code;
		return name;
	}
	return find_cache_event(name, attributes) ? name : NULL;
}

static bool encode_for_arm(const char *pmu, const char *generic, struct perf_event_attr *attributes)
{
	for (size_t i = 0; i < G_N_ELEMENTS(arm_events); i++)
		if (g_str_equal(generic, arm_events[i].generic) && wp_pmu_has_event(pmu, arm_events[i].own))
			return wp_pmu_apply(pmu, arm_events[i].own, attributes, NULL);
	return false;
}

/* A hybrid CPU has a PMU for each kind of core, and the event must be asked of each. */
static void encode_for_cores(struct wp_perf_event *event, const char *generic,
                             const struct perf_event_attr *attributes, const char *pmus)
{
	g_auto(GStrv) cores = wp_pmu_list(pmus, true);

	if (attributes->type == PERF_TYPE_SOFTWARE || g_strv_length(cores) < 2) {
		event->encodings[event->n_encodings++].attributes = *attributes;
		return;
	}
	for (char **core = cores; *core && event->n_encodings < WP_MAX_ENCODINGS; core++) {
		g_autofree char *pmu = g_build_filename(pmus, *core, NULL);
		struct wp_encoding *encoding = &event->encodings[event->n_encodings];

		if (!wp_pmu_describe(pmu, encoding))
			continue;
		event->n_encodings++;
		if (encode_for_arm(pmu, generic, &encoding->attributes))
			continue;
		encoding->attributes.config = attributes->config;
		if (attributes->type != PERF_TYPE_RAW) {
			encoding->attributes.config |= (uint64_t)encoding->attributes.type
			                               << PERF_PMU_TYPE_SHIFT;
			encoding->attributes.type = attributes->type;
		}
	}
}

/* Adds nothing if there is no such PMU. */
static bool encode_terms(struct wp_perf_event *event, const char *pmu, const char *terms,
                         GError **error)
{
	struct wp_encoding *encoding = &event->encodings[event->n_encodings];

	if (!wp_pmu_describe(pmu, encoding))
		return true;
	if (wp_pmu_is_shared(pmu))
		return wp_fail(
			error,
			"'%s' is counted for a whole socket or machine, so no part of it can be told "
			"to be the program's. 'perf stat -a' reads such events",
			event->name);
	event->n_encodings++;
	return wp_pmu_apply(pmu, terms, &encoding->attributes, error);
}

static bool encode_by_name(struct wp_perf_event *event, const char *name, const char *pmus,
                           GError **error)
{
	g_auto(GStrv) all = wp_pmu_list(pmus, false);

	for (char **each = all; *each && event->n_encodings < WP_MAX_ENCODINGS; each++) {
		g_autofree char *pmu = g_build_filename(pmus, *each, NULL);

		if (wp_pmu_has_event(pmu, name) && !encode_terms(event, pmu, name, error))
			return false;
	}
	if (event->n_encodings)
		return true;
	event->n_encodings = 1;
	if (wp_vendor_event(name, &event->encodings[0].attributes))
		return true;
	return wp_fail(error,
	               "no event is called '%s' here. Give a name from 'perf list', a raw code "
	               "such as r01c2, or memory, branches or paging. A vendor's names need "
	               "libpfm4",
	               name);
}

static bool modify(struct wp_perf_event *event, const char *modifiers, GError **error)
{
	bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
	unsigned precision = 0;

	if (modifiers[strspn(modifiers, "ukp")])
		return wp_fail(error, "'%s': an event's modifiers are u, k and p", event->name);
	for (const char *letter = modifiers; *letter; letter++)
		precision += *letter == 'p';
	for (unsigned i = 0; i < event->n_encodings; i++) {
		struct perf_event_attr *attributes = &event->encodings[i].attributes;

		attributes->exclude_kernel = user && !kernel;
		attributes->exclude_user = kernel && !user;
		attributes->exclude_hv = user || kernel;
		attributes->precise_ip = MIN(precision, 3);
	}
	return true;
}

/* PMU/TERMS/MODIFIERS */
static bool encode_explicit(struct wp_perf_event *event, const char *pmus, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(event->name, "/", 0);
	g_autofree char *pmu = g_build_filename(pmus, parts[0], NULL);

	if (g_strv_length(parts) != 3 || !*parts[0] || !*parts[1])
		return wp_fail(error, "'%s' should have the form PMU/TERM=VALUE,.../", event->name);
	return encode_terms(event, pmu, parts[1], error) && modify(event, parts[2], error);
}

static bool encode(struct wp_perf_event *event, const char *word, const char *pmus, GError **error)
{
	const char *suffix = strchrnul(word, ':');
	g_autofree char *name = g_strndup(word, suffix - word);
	struct perf_event_attr attributes = {0};

	if (!*name)
		return wp_fail(error, "the list of events has an empty name");
	const char *generic = find_generic(name, &attributes);
	if (g_snprintf(event->name, sizeof(event->name), "%s%s", generic ?: name, suffix) >=
	    (int)sizeof(event->name))
		return wp_fail(error, "an event's name may have %zu bytes", sizeof(event->name) - 1);
	if (strchr(word, '/'))
		return encode_explicit(event, pmus, error);
	if (generic)
		encode_for_cores(event, generic, &attributes, pmus);
	else if (!encode_by_name(event, name, pmus, error))
		return false;
	return modify(event, *suffix ? suffix + 1 : "", error);
}

static bool add_once(GArray *events, const struct wp_perf_event *event, GError **error)
{
	for (guint i = 0; i < events->len; i++)
		if (g_str_equal(g_array_index(events, struct wp_perf_event, i).name, event->name))
			return true;
	if (events->len == WP_MAX_EVENTS)
		return wp_fail(error, "at most %d events can be counted at once", WP_MAX_EVENTS);
	g_array_append_vals(events, event, 1);
	return true;
}

static bool add_event(GArray *events, const char *word, const char *pmus, GError **error)
{
	struct wp_perf_event event = {0};

	return encode(&event, word, pmus, error) && add_once(events, &event, error);
}

static bool add_accesses(GArray *events, const char *pmus, GError **error)
{
	g_autoptr(GArray) found = wp_access_events(pmus);

	for (guint i = 0; i < found->len; i++)
		if (!add_once(events, &g_array_index(found, struct wp_perf_event, i), error))
			return false;
	return true;
}

/* A preset hands its modifiers on. */
static bool add_word(GArray *events, const char *word, const char *pmus, GError **error)
{
	const char *suffix = strchrnul(word, ':');
	g_autofree char *name = g_strndup(word, suffix - word);

	if (g_str_equal(word, WP_ACCESSES_PRESET))
		return add_accesses(events, pmus, error);
	for (size_t i = 0; i < G_N_ELEMENTS(presets); i++) {
		if (!g_str_equal(name, presets[i].name))
			continue;
		g_auto(GStrv) members = g_strsplit(presets[i].events, ",", 0);
		for (char **member = members; *member; member++) {
			g_autofree char *modified = g_strconcat(*member, suffix, NULL);

			if (!add_event(events, modified, pmus, error))
				return false;
		}
		return true;
	}
	return add_event(events, word, pmus, error);
}

GArray *wp_perf_events_parse(const char *list, const char *pmus, GError **error)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct wp_perf_event));

	for (const char *start = list, *end;; start = end + 1) {
		bool in_terms = false;

		for (end = start; *end && (*end != ',' || in_terms); end++)
			in_terms ^= *end == '/';
		g_autofree char *word = g_strndup(start, end - start);
		if (!add_word(events, word, pmus, error))
			return NULL;
		if (!*end)
			return g_steal_pointer(&events);
	}
}
