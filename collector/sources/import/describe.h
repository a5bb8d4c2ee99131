/* What an imported recording says of itself. */
#pragma once

#include "collector/sources/import/census.h"
#include "collector/sources/import/origin.h"

/* Writes the properties, with what the file lacks and the flags that would give it. Returns each
 * event's counter; the caller frees the array. */
uint32_t *wp_import_describe(const struct wp_origin *origin, const struct wp_file_census *census,
                             struct wp_writer *writer);

/* Whether the running kernel is the file's, so that its names and its vDSO serve. */
bool wp_import_is_of_this_kernel(const struct wp_origin *origin,
                                 const struct wp_file_census *census);

static inline bool wp_import_has_switches(const struct wp_file_census *census)
{
	return census->switch_records || census->traced_switches;
}

static inline bool wp_import_sees_deaths(const struct wp_file_census *census)
{
	return census->traced_switches && census->whole_machine;
}

static inline bool wp_import_misses_arrivals(const struct wp_file_census *census)
{
	return census->traced_switches && !census->switch_records && !census->whole_machine;
}
