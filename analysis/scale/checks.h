/* Whether recordings can be compared at all, and what a reader of their study must know. */
#pragma once

#include "analysis/scale/study.h"

/* Fails for a recording whose time is not that of a whole run. With `may_fail`, the command's exit
 * status does not count. */
bool wp_measurement_check(const struct wp_measurement *measurement, bool may_fail, GError **error);

/* Fails if two recordings are of different programs. */
bool wp_measurements_match(const struct wp_measurement *first, const struct wp_measurement *second,
                           GError **error);

/* NULL-ended sentences, with the recordings' own caveats. The caller frees them with g_strfreev().
 */
char **wp_study_caveats(const struct wp_study *study);
