/* The answers that the terminal UI and the web page show just as their commands print them.
 *
 * To show a new command's answer in both, add a line to the table in topics.c.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "analysis/replay/replay.h"
#include "views/format/term.h"

/* Everything is borrowed. */
struct wp_topic_input {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	const struct wp_graph *graph;
	const char *file; /* the recording's path, for the commands that a topic suggests, or NULL */
};

struct wp_topic {
	const char *id; /* a word, for links */
	const char *title;
	/* Prints nothing if the run has nothing of the kind. It may take seconds, on any thread. */
	void (*print)(const struct wp_term *term, const struct wp_topic_input *input);
};

/* The last has no `id`. */
extern const struct wp_topic wp_topics[];

/* Prints each topic that has something to say, under its title. */
void wp_topics_print(const struct wp_term *term, const struct wp_topic_input *input);
