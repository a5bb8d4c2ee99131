/* Tells the kernel side which executables run Python, and with which layout.
 * Every function but the destructor may be called from any thread. */
#pragma once

#include "collector/python/layout.h"

struct wp_python_registry;

/* `programs` is shared with the kernel side, and outlives the result. */
struct wp_python_registry *wp_python_registry_new(struct wp_python_programs *programs);
void wp_python_registry_free(struct wp_python_registry *registry);

/* Process `pid` has mapped `interpreter`. Does nothing if it has gone, or the version is unknown.
 */
void wp_python_register(struct wp_python_registry *registry, uint32_t pid,
                        const struct wp_code_module *interpreter);

/* The layout of the running process `pid`, or NULL. It lasts as long as `programs`. */
const struct wp_python_layout *wp_python_registered(struct wp_python_registry *registry,
                                                    uint32_t pid);
