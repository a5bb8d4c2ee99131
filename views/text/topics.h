/* The answers that the terminal UI and the web page show just as their commands print them.
 *
 * To show a new command's answer in both, add a line to the table in topics.c.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "analysis/replay/scaling.h"
#include "views/format/term.h"

/* Everything is borrowed. */
struct wp_topic_input {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	const struct wp_scaling *scaling; /* or NULL */
	const char *file; /* the recording's path, for the commands that a topic suggests, or NULL */
};

/* Prints nothing if the run has nothing of the kind. It may take seconds, on any thread. */
typedef void wp_topic_printer(const struct wp_term *term, const struct wp_topic_input *input);

/* The page shows this one beside its curves. */
wp_topic_printer wp_topic_print_scaling;

struct wp_topic {
	const char *id; /* a word, for links */
	const char *title;
	wp_topic_printer *print;
};

/* The last has no `id`. */
extern const struct wp_topic wp_topics[];

/* Prints each topic that has something to say, under its title. */
void wp_topics_print(const struct wp_term *term, const struct wp_topic_input *input);
