/* An ELF file that is made in memory, for libraries that read only from a descriptor. */
#pragma once

#include "symbols/elf/image.h"

struct wp_section_contents {
	const char *name;
	const void *bytes;
	size_t size;
};

/* Returns a descriptor of a file that has just these sections, or -1. */
int wp_memory_file_of(uint16_t machine, const struct wp_section_contents *sections, size_t count);
