/* The tracker's memory of the threads that it follows, and the events that all its parts emit.
 * All of it runs on the pipeline's thread. An event has the time of the fact that led to it. */
#pragma once

#include "collector/sources/perf/current_call.h"
#include "collector/sources/perf/fact.h"
#include "collector/sources/perf/tracker_options.h"

struct wp_followed {
	uint32_t pid, tid;
	uint8_t state;     /* enum wp_off_cpu, or WP_OFF_COUNT if that is not known */
	bool state_traced; /* sched_switch gave it, and a switch record may yet repeat it */
	bool woken;        /* since its last switch */
	bool exiting;
	uint32_t waker;   /* the last */
	bool awaits_path; /* of the exec below, whose strings it owns */
	struct wp_raw_exec exec;
	struct wp_current_call call;
	char name[WP_TASK_NAME_SIZE];
};

struct wp_tracker {
	struct wp_tracker_options options;
	struct wp_translator *translator;
	/* By tid. A thread whose last switch is not seen stays, as dead, until its tid is reused. */
	GHashTable *threads;
	struct wp_tid_map tids;
	uint32_t n_alive;
	bool started, paused, lost_some;
	bool traces_switches;
};

/* Both give NULL for a tid that is not followed, and the second for a dead thread too. */
struct wp_followed *wp_followed_find(const struct wp_tracker *tracker, uint32_t tid);
struct wp_followed *wp_followed_alive(const struct wp_tracker *tracker, uint32_t tid);

/* `event` is the FOUND or the FORK, with the new thread's tid as its task. The tracker owns the
 * result, which takes the place of any other with that tid. */
struct wp_followed *wp_followed_introduce(struct wp_tracker *tracker, struct wp_raw_event event,
                                          uint32_t pid, const char *name, bool is_command);
void wp_followed_rename(struct wp_tracker *tracker, const struct wp_fact *fact,
                        struct wp_followed *thread);
void wp_followed_switch_in(struct wp_tracker *tracker, const struct wp_fact *fact,
                           struct wp_followed *thread);
/* May free `thread`. */
void wp_followed_end(struct wp_tracker *tracker, const struct wp_fact *fact,
                     struct wp_followed *thread);
void wp_followed_forget_exec(struct wp_followed *thread);
void wp_followed_free(void *thread);

struct wp_raw_event wp_followed_event(const struct wp_fact *fact, const struct wp_followed *thread,
                                      uint8_t type);
/* Unless the source is live, the first event with a time starts the run. */
void wp_tracker_emit(struct wp_tracker *tracker, const struct wp_raw_event *event);
void wp_tracker_emit_unless_paused(struct wp_tracker *tracker, const struct wp_raw_event *event);
void wp_tracker_start_run(struct wp_tracker *tracker, uint64_t time);
