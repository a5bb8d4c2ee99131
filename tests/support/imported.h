/* Imports a perf.data or a trace.dat that is in memory. */
#pragma once

#include "collector/sources/import/import.h"

/* The recording, or NULL. Without `options`, it takes every process. */
GBytes *wp_import_bytes(GBytes *file, const struct wp_import_options *options, GError **error);
