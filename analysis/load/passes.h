/* The passes that turn a recording into a run, in the order in which wp_run_read() takes them.
 * The rules of analysis/infer/timeline/rules.h run between them. Private to the loading of a run.
 */
#pragma once

#include "analysis/infer/timeline/spans.h"
#include "analysis/load/calls/call_builder.h"

/* Reads every event, and tiles each thread's life with running, runnable, blocked and unknown
 * spans, whose stacks are still the recording's. A wait that a timer ended has WP_SPAN_RETRIED. */
bool wp_read_timelines(struct wp_run *run, struct wp_reader *reader,
                       const struct wp_load_options *options, GError **error);

/* Turns stacks into nodes, gives each wait its reason, and counts the stacks. */
void wp_explain_waits(struct wp_run *run, const struct wp_call_builder *calls);

/* Gives a wait of WP_REASON_OTHER the reason that its stack shows, if any. `by_function` is a cache
 * with a byte for each function, all 0 at first. */
void wp_explain_sleep(const struct wp_calls *calls, const struct wp_stack_class *classes,
                      uint8_t *by_function, struct wp_span *span);

/* Hangs the stacks of OpenMP workers under the region that their master opened. */
void wp_graft_workers(struct wp_run *run, struct wp_call_builder *calls);

/* Hangs the stacks of a library's own threads under the call that they work for. */
void wp_graft_under_callers(struct wp_run *run, struct wp_call_builder *calls);

/* Gives a stack to the time that has none, and tells spinning from running by the stacks. */
void wp_charge_time(struct wp_run *run, const struct wp_stack_class *classes);
