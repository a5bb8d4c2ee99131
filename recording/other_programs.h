/* The property that says which other processes took time on the recorded CPUs. It has a line
 * "CPU_NS PID NAME" for each, and is empty if none was seen to. Without it, nobody looked. */
#pragma once

#include "base/array.h"
#include "recording/tables.h"

#define WP_PROP_OTHER_PROGRAMS "other_programs"
#define WP_MAX_OTHER_PROGRAMS 32

struct wp_other_program {
	uint64_t cpu_ns; /* during the recording, with that of the children which it reaped */
	uint32_t pid;
	char name[16];
};
WP_DEFINE_ARRAY(wp_other_programs, struct wp_other_program)

/* The property's text. The caller frees it. */
char *wp_other_programs_format(const struct wp_other_programs *programs);
/* Lines that it cannot read are left out. The caller clears the list. */
struct wp_other_programs wp_other_programs_parse(const char *text);
