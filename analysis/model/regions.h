/* The regions that a program marked with libwallprof.
 *
 * A region stack is a region under the regions that are open around it. While a thread is in one,
 * its stacks hang under a marker frame "[region NAME]" for each, outermost first, so that whatever
 * shows, selects or speeds up a function does the same for a region.
 */
#pragma once

#include "analysis/model/run.h"

struct wp_region_stack {
	uint32_t parent; /* lower than its own id; 0 at the outermost */
	uint32_t name;   /* a string */
	uint8_t depth;
	bool in_parallel; /* it began inside an OpenMP parallel region, so is the thread's alone */
};

/* One pass through a region. */
struct wp_visit {
	uint64_t start, end;
	uint32_t thread;
	uint32_t node : 31; /* its frame; the region stack, while the run is loading */
	/* Both ends were recorded. Else the thread never left it, or an end fell outside the run, in a
	 * pause or in a damaged part of the file. */
	uint32_t whole : 1;
};

struct wp_regions {
	GArray *region_stacks;             /* struct wp_region_stack; 0 stands for none */
	GArray *visits;                    /* struct wp_visit, in order of start */
	struct wp_region_threads *threads; /* private */
};
