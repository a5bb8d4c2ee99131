/* Decodes the tracepoints of the scheduler and of system calls. Their layouts differ between
 * kernels, and come from the descriptions that libtraceevent parses. */
#pragma once

#include "collector/sources/perf/fact.h"
#include "recording/cursor.h"

struct tep_event;
typedef struct wp_tracepoints WpTracepoints;

struct wp_tracepoints *wp_tracepoints_new(bool big_endian);
void wp_tracepoints_free(struct wp_tracepoints *tracepoints);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTracepoints, wp_tracepoints_free)

/* Both return the tracepoint's id, or -1 if it is of no use or lacks a field. `format` is the text
 * of tracefs's file of that name. Neither keeps its argument. */
int wp_tracepoints_parse(struct wp_tracepoints *tracepoints, struct wp_cursor format);
int wp_tracepoints_learn(struct wp_tracepoints *tracepoints, struct tep_event *event);

/* Fills in what the tracepoint tells, and leaves `fact->kind` alone if it is of no use. What the
 * fact points to lasts until the next call. Returns false if `data` is too short for its fields. */
bool wp_tracepoints_decode(struct wp_tracepoints *tracepoints, struct wp_cursor data,
                           struct wp_fact *fact);
