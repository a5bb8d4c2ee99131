/* The running kernel's function names. */
#pragma once

#include "symbols/names/name.h"

#define WP_KALLSYMS "/proc/kallsyms"

/* Reads a file in the form of WP_KALLSYMS. Returns NULL if it cannot be opened. */
struct wp_kallsyms *wp_kallsyms_read(const char *path);
void wp_kallsyms_free(struct wp_kallsyms *kallsyms);

/* Fails if no function is known there, as when the kernel hid its addresses. */
bool wp_kallsyms_name(struct wp_kallsyms *kallsyms, uint64_t address, struct wp_code_name *name);

/* Of a symbol of any type in the kernel itself, not in a module. 0 if it is missing or hidden. */
uint64_t wp_kallsyms_address(const char *path, const char *symbol);
