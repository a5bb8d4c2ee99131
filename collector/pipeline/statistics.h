/* The totals of a finished recording. */
#pragma once

#include "recording/event.h"

struct wp_collector_statistics {
	uint64_t wall_ns;
	uint64_t events;
	uint64_t samples;
	uint64_t lost[WP_LOSS_COUNT];
	uint32_t processes;
	uint32_t threads;
};
