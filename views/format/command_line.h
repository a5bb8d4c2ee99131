/* A recorded command in a few words: which file a compiler worked on, not its fifty options. */
#pragma once

#include "analysis/model/run.h"
#include "views/format/term.h"

/* Its MPI rank if it has one, the program's base name, and as many of its most telling arguments as
 * fit in `columns`, in their order. Raw text, which the caller frees. */
char *wp_command_brief(const struct wp_term *term, const struct wp_run *run, uint32_t command,
                       int columns);

/* As short as a row's label must be: the program's base name and the file that it works on, such as
 * "cc1 parser.c". An MPI rank, or a command that names no file, is cut as above. */
char *wp_command_title(const struct wp_term *term, const struct wp_run *run, uint32_t command,
                       int columns);

/* The arguments as they were, or the program's path alone if they were not recorded. The caller
 * frees them with g_strfreev(). */
char **wp_command_arguments(const struct wp_run *run, uint32_t command);
