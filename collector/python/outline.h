/* The classes and functions that a function stands in, from its source file.
 *
 * Code objects have such a qualified name only from Python 3.11 on. Before that, Table.load and
 * Index.load are both "load". */
#pragma once

#include <stdint.h>

#include "symbols/elf/user.h"

struct wp_python_outlines;

/* Files are read with the rights of `user`, which may be NULL and must outlive the result. */
struct wp_python_outlines *wp_python_outlines_new(const struct wp_user *user);
void wp_python_outlines_free(struct wp_python_outlines *outlines);

/* Such as "Table.load", which `outlines` owns. NULL unless `file` defines `name` at `line`,
 * counting from its first decorator. */
const char *wp_python_qualified_name(struct wp_python_outlines *outlines, const char *file,
                                     const char *name, uint32_t line);
