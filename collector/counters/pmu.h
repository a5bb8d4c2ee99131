/* The PMUs that sysfs describes: their types, CPUs, named events and formats. */
#pragma once

#include "collector/counters/encoding.h"

/* The names of the PMUs under `pmus`, sorted and NULL-ended. With `only_cores`, those that each
 * serve one kind of core. The caller frees them with g_strfreev(). */
char **wp_pmu_list(const char *pmus, bool only_cores);

/* Each takes one PMU's directory. */
bool wp_pmu_has_event(const char *pmu, const char *name);
/* Whether it lies outside the cores, as those of memory controllers and of energy do. */
bool wp_pmu_is_shared(const char *pmu);
/* Starts `encoding` with the PMU's type and CPUs. False if there is no such PMU. */
bool wp_pmu_describe(const char *pmu, struct wp_encoding *encoding);
/* Applies terms such as "event=0x3c,inv", among which may be the names of its events. */
bool wp_pmu_apply(const char *pmu, const char *terms, struct perf_event_attr *attributes,
                  GError **error);
