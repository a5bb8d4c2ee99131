/* What the system calls of this architecture tell about a thread that sleeps in them. */
#pragma once

#include <stdbool.h>

#include "bpf/protocol.h"
#include "recording/event.h"

struct wp_call {
	enum wp_off_cpu reason; /* WP_OFF_NONE where the file that it works on decides, or nothing */
	struct wp_bpf_call arguments;
};

/* All zeros for a number that means nothing. */
const struct wp_call *wp_call_describe(unsigned number);

/* Why a thread sleeps, where a signal could wake it. `mode` is that of the file in the call's first
 * argument, or 0, and `writes` tells whether the call would put data into it. */
enum wp_off_cpu wp_call_reason(unsigned number, unsigned mode, bool writes);
