/* The system call that a thread is in, and what it tells about the thread's sleeps and wake-ups. */
#pragma once

#include "collector/sources/perf/fact.h"

/* All zeros is no call. */
struct wp_current_call {
	uint64_t arguments[WP_CALL_ARGUMENTS];
	uint32_t number;
	uint32_t mode;
	bool active;
	bool traced; /* as in struct wp_fact */
	bool woke;   /* its futex wake has been reported */
};

void wp_current_call_enter(struct wp_current_call *call, const struct wp_fact *fact);

/* Ends the call. Returns whether it made `sync` a WP_EV_SYNC. */
bool wp_current_call_leave(struct wp_current_call *call, const struct wp_fact *fact,
                           struct wp_raw_event *sync);

/* Both add to `event` what the call tells. */
void wp_current_call_explain_sleep(struct wp_current_call *call, bool uninterruptible,
                                   struct wp_raw_event *event);
void wp_current_call_explain_wake(struct wp_current_call *call, struct wp_raw_event *event);

bool wp_current_call_exits(const struct wp_current_call *call);
