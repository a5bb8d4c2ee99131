/* Loads the steps of the OpenMP hooks into analysis/model/openmp.h. Private to the loading of a
 * run. */
#pragma once

#include "analysis/load/calls/call_builder.h"
#include "analysis/model/added_objects.h"
#include "analysis/model/openmp.h"

/* Keeps one event, while the timelines are read. Returns whether its thread's activity may change
 * here, and so its span should end. */
bool wp_openmp_take(struct wp_run *run, const struct wp_event *event, uint64_t time);

/* Once stacks are nodes: finds the constructs, intervals, tasks and totals. */
void wp_openmp_understand(struct wp_run *run, struct wp_call_builder *calls);

/* After that: adds an object for each construct that takes a lock. */
void wp_openmp_name_locks(struct wp_run *run, struct wp_added_objects *objects);

/* Once every span has a stack: marks the waits that the hooks saw, and gives them their edges. */
void wp_openmp_mark_waits(struct wp_run *run, const struct wp_stack_class *classes);

/* The passes of wp_openmp_understand(), in order. */
void wp_openmp_find_constructs(struct wp_run *run, const struct wp_call_builder *calls);
void wp_openmp_find_intervals(struct wp_run *run);
void wp_openmp_drop_short_singles(struct wp_run *run);
void wp_openmp_find_tasks(struct wp_run *run);
void wp_openmp_name_constructs(struct wp_run *run);
void wp_openmp_place_constructs(struct wp_run *run, struct wp_call_builder *calls);
void wp_openmp_add_up(struct wp_run *run);
