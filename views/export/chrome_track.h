/* The events of a Chrome trace, for views/export/chrome.c. */
#pragma once

#include "analysis/explore/sketch.h"
#include "base/array.h"
#include "views/export/export.h"

/* Where a thread's events go. Viewers take an id for an identity. */
struct wp_track_id {
	uint32_t pid, tid;
};

/* Linux gives out no id from here up. */
#define WP_PATH_TRACK (1U << 22)
#define WP_NOTES_TRACK (WP_PATH_TRACK + 1)

static inline struct wp_track_id wp_lane_id(uint32_t lane)
{
	return (struct wp_track_id){WP_NOTES_TRACK + 1, WP_NOTES_TRACK + 1 + lane};
}

/* Returns ids by thread, which the caller frees; entry 0 is the critical path's. Each thread has
 * its own, and `lanes` is 0, unless they are thousands: then they share that many lanes. */
struct wp_track_id *wp_assign_tracks(const struct wp_run *run, const struct wp_sketch *sketch,
                                     uint32_t *lanes);

struct wp_arrow {
	uint64_t time;
	uint32_t from, to; /* threads */
	enum wp_link link;
};
WP_DEFINE_ARRAY(wp_arrows, struct wp_arrow)

/* A trace that is being written, at one grain. */
struct wp_trace {
	const struct wp_export *export;
	struct wp_sketch *sketch;
	struct wp_track_id *ids; /* with `lanes`, from wp_assign_tracks() */
	bool *in_kernel;         /* by function */
	/* JSON text that many events repeat. Each is NULL until it is first needed. */
	char **frame_tails;   /* by function: the members of its events after the times */
	char **thread_labels; /* by thread: its label as a JSON string */
	char **object_names;  /* by object: its name as a JSON string */
	uint32_t lanes;

	uint64_t grain;
	/* The sketch is a short window of the run, written only to learn its size. Slices that the
	 * window's start cuts are left out, since they began before it. */
	bool is_sample;
	FILE *out;
	uint64_t bytes, events; /* written so far */
	uint64_t merged_spans;
	struct wp_arrows arrows; /* those that end on the tracks written so far */
};

/* Times are microseconds with three decimals. */
#define WP_US_FORMAT "%" G_GUINT64_FORMAT ".%03u"
#define WP_US(ns) (uint64_t)(ns) / 1000, (unsigned)((ns) % 1000)

/* Writes an event of the given phase. `format` gives its other members. */
void wp_trace_event(struct wp_trace *trace, char phase, struct wp_track_id id, const char *format,
                    ...) G_GNUC_PRINTF(4, 5);
/* Writes a slice with no arguments. `name` is raw text. */
void wp_trace_slice(struct wp_trace *trace, struct wp_track_id id, const char *category,
                    const char *name, uint64_t start, uint64_t end);
/* A JSON string, quotes included. The caller frees it with free(). */
char *wp_trace_quote(const char *raw);

/* Writes the states and stacks of a thread, or for thread 0 those of the critical path. */
void wp_trace_track(struct wp_trace *trace, uint32_t thread);
