#include "collector/counters/pmu.h"

#include <string.h>

#include "collector/os/system.h"

/* The stripped text of PMU/FOLDER/NAME, or NULL. */
static char *read_entry(const char *pmu, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(pmu, folder, name, NULL);

	return wp_read_text(path);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char **wp_pmu_list(const char *pmus, bool only_cores)
{
	g_autoptr(GDir) directory = g_dir_open(pmus, 0, NULL);
	GPtrArray *names = g_ptr_array_new();

	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		g_autofree char *cpus = read_entry(pmus, name, "cpus");

		if (!only_cores || (cpus && *cpus))
			g_ptr_array_add(names, g_strdup(name));
	}
	g_ptr_array_sort(names, by_text);
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, false);
}

bool wp_pmu_has_event(const char *pmu, const char *name)
{
	g_autofree char *terms = read_entry(pmu, "events", name);

	return terms;
}

/* Such a PMU names the CPUs through which it is read. */
bool wp_pmu_is_shared(const char *pmu)
{
	g_autofree char *readers = read_entry(pmu, "", "cpumask");

	return readers;
}

bool wp_pmu_describe(const char *pmu, struct wp_encoding *encoding)
{
	g_autofree char *type = read_entry(pmu, "", "type"), *cpus = read_entry(pmu, "", "cpus");

	if (!type)
		return false;
	*encoding = (struct wp_encoding){.attributes.type = g_ascii_strtoull(type, NULL, 10)};
	wp_cpulist_parse(&encoding->cpus, cpus);
	return true;
}

static __u64 *field_named(struct perf_event_attr *attributes, const char *name)
{
	return g_str_equal(name, "config")    ? &attributes->config
	       : g_str_equal(name, "config1") ? &attributes->config1
	       : g_str_equal(name, "config2") ? &attributes->config2
	                                      : NULL;
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" lists. */
static bool deposit(struct perf_event_attr *attributes, const char *format, uint64_t value)
{
	g_auto(GStrv) parts = g_strsplit(format, ":", 2);
	__u64 *field = g_strv_length(parts) == 2 ? field_named(attributes, parts[0]) : NULL;
	struct wp_cpulist bits;

	if (!field || !wp_cpulist_parse(&bits, parts[1]))
		return false;
	for (unsigned bit = 0; bit < 64; bit++) {
		if (wp_cpulist_has(&bits, bit)) {
			*field = (*field & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
			value >>= 1;
		}
	}
	return !value;
}

static bool apply_term(const char *pmu, const char *term, struct perf_event_attr *attributes,
                       GError **error)
{
	g_auto(GStrv) sides = g_strsplit(term, "=", 2);
	const char *name = sides[0] ?: "", *number = sides[0] && sides[1] ? sides[1] : "1";
	g_autofree char *format = field_named(attributes, name) ? g_strconcat(name, ":0-63", NULL)
	                                                        : read_entry(pmu, "format", name);
	bool hex = g_str_has_prefix(number, "0x");
	guint64 value;

	if (!format)
		return wp_fail(error, "'%s' is neither in %s/events nor in %s/format", name, pmu, pmu);
	if (!g_ascii_string_to_unsigned(number + (hex ? 2 : 0), hex ? 16 : 10, 0, G_MAXUINT64, &value,
	                                NULL) ||
	    !deposit(attributes, format, value))
		return wp_fail(error, "'%s' takes a number that fits in %s, not '%s'", name, format,
		               number);
	return true;
}

bool wp_pmu_apply(const char *pmu, const char *terms, struct perf_event_attr *attributes,
                  GError **error)
{
	g_auto(GStrv) given = g_strsplit(terms, ",", 0);

	for (char **term = given; *term; term++) {
		g_autofree char *meaning = read_entry(pmu, "events", *term);
		g_auto(GStrv) plain = g_strsplit(meaning ?: *term, ",", 0);

		for (char **each = plain; *each; each++)
			if (!apply_term(pmu, *each, attributes, error))
				return false;
	}
	return true;
}
