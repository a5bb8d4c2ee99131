/* `--explain` for a terminal: the inference rules that an answer rests on. */
#pragma once

#include "analysis/path/path.h"
#include "analysis/replay/replay.h"
#include "views/format/term.h"

void wp_path_inferences_print(const struct wp_term *term, const struct wp_path *path);
void wp_reliances_print(const struct wp_term *term, const struct wp_reliances *reliances);
