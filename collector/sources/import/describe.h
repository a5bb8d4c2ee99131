/* What an imported recording says of itself. */
#pragma once

#include "collector/sources/import/origin.h"
#include "collector/sources/import/scan.h"

/* Writes the properties, with what the file lacks and the flags that would give it. Returns each
 * event's counter; the caller frees the array. */
uint32_t *wp_import_describe(const struct wp_origin *origin, const struct wp_file_scan *scan,
                             struct wp_writer *writer);

/* Whether the running kernel is the file's, so that its names and its vDSO serve. */
bool wp_import_is_of_this_kernel(const struct wp_origin *origin, const struct wp_file_scan *scan);

static inline bool wp_import_has_switches(const struct wp_file_scan *scan)
{
	return scan->switch_records || scan->traced_switches;
}

static inline bool wp_import_sees_deaths(const struct wp_file_scan *scan)
{
	return scan->traced_switches && scan->whole_machine;
}

static inline bool wp_import_misses_arrivals(const struct wp_file_scan *scan)
{
	return scan->traced_switches && !scan->switch_records && !scan->whole_machine;
}
