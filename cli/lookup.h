/* From what the user typed to parts of a run.
 *
 * A set is an array of bool that the caller frees. Where nothing matches, the result is NULL or 0,
 * with a usage error that gives the nearest matches. Names may have the wildcards * and ?.
 */
#pragma once

#include "analysis/model/run.h"

/* By function. `name` is any spelling that cli/spelling.h accepts, and may end in "@MODULE". Only
 * the functions that match best are chosen. If it leaves out scopes and those differ, the error
 * lists the choices. */
bool *wp_lookup_functions(const struct wp_run *run, const char *name, GError **error);
/* By function: those of a module, given by path, base name, or base name without ".so...". */
bool *wp_lookup_module(const struct wp_run *run, const char *name, GError **error);
/* By function: the markers of regions. */
bool *wp_lookup_regions(const struct wp_run *run, const char *name, GError **error);

/* By thread. A thread is given by tid or name, and a process by pid or its command's name. */
bool *wp_lookup_threads(const struct wp_run *run, const char *text, GError **error);
bool *wp_lookup_process(const struct wp_run *run, const char *text, GError **error);
/* Exactly one thread. Of several, the one alive at `time` (UINT64_MAX: at any); else an error. */
uint32_t wp_lookup_thread(const struct wp_run *run, const char *text, uint64_t time,
                          GError **error);

/* A time from the start of the run: as for wp_cli_parse_time(), a share such as "50%", or the
 * name of a mark, which stands for the first so named. */
bool wp_lookup_time(const struct wp_run *run, const char *text, uint64_t *ns, GError **error);
