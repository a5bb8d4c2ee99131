/* Where each version of CPython keeps what bpf/python_layout.h reads. */
#pragma once

#include "bpf/protocol.h"
#include "symbols/elf/module.h"
#include "symbols/unwind/python.h"

#define WP_PYTHON_VERSIONS "3.9 to 3.14"

bool wp_python_version_is_known(const struct wp_python_build *build);

/* `module` is an interpreter. Fails if its version is not one of WP_PYTHON_VERSIONS. */
bool wp_python_layout_of(const struct wp_code_module *module, struct wp_python_layout *layout);
