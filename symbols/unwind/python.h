/* Recognises CPython's interpreter, in an executable or in libpython. It goes by exported symbols
 * alone, which extension modules need and stripping therefore leaves. */
#pragma once

#include "symbols/elf/module.h"

/* Addresses are the file's own. */
struct wp_python_build {
	unsigned major, minor;          /* `minor` is 0 for any version before 3.9 */
	uint64_t runtime, runtime_size; /* of _PyRuntime, or 0 */
	/* The main loop, _PyEval_EvalFrameDefault: its body, and the cold part that GCC moves away. */
	struct {
		uint64_t start, end;
	} loop[2];
};

/* Sets the module's `python`, if it is an interpreter. Any thread may call it, any number of times.
 */
void wp_python_recognise(struct wp_code_module *module);

/* Whether the module's own `address` is in an interpreter's main loop. */
bool wp_python_in_loop(const struct wp_code_module *module, uint64_t address);
