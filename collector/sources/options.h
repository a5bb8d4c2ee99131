/* What to record, and with which backend. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "collector/builds/watch.h"

#define WP_DEFAULT_FREQUENCY_HZ 999
#define WP_MAX_FREQUENCY_HZ 20000

#define WP_CARRY_NONE "none" /* as the list of carried events */

enum wp_sample_event {
	WP_SAMPLE_AUTO, /* cpu-clock, which alone can be aligned */
	WP_SAMPLE_CYCLES,
	WP_SAMPLE_CPU_CLOCK,
};

/* The best first. */
enum wp_backend {
	WP_BACKEND_AUTO, /* the first that works */
	WP_BACKEND_BPF,
	WP_BACKEND_PERF,
	WP_BACKEND_PTRACE,
	WP_BACKEND_COUNT
};

/* Plain data, with no pointer: it is copied to the process that sudo raises. */
struct wp_collector_options {
	unsigned frequency_hz; /* 0 for the default */
	enum wp_backend backend;
	enum wp_sample_event sample_event;
	enum wp_build_graphs build_graphs;
	char events[1024];   /* to count, for wp_perf_events_parse(); "" for none. Only with bpf */
	char carried[256];   /* likewise, for samples to carry; "" for cycles and instructions */
	bool no_arguments;   /* leave out each exec's arguments and directory */
	bool start_paused;   /* the run begins at the first wp_collector_resume() */
	unsigned buffer_kib; /* of each CPU's ring; 0 for the default */
	uid_t uid;           /* whose rights apply to the files that are read for names */
	gid_t gid;
	bool debuginfod;
};
