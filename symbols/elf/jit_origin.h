/* Finds where a process's runtime would write the names of its JIT code. */
#pragma once

#include "symbols/elf/module.h"

/* Looks at the running process `pid`. Leaves `origin` without a directory if it is gone. */
void wp_jit_origin_find(uint32_t pid, struct wp_jit_origin *origin);
