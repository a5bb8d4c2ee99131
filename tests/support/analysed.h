/* A synthetic recording, loaded and weighed, with the checks that hold for every run. */
#pragma once

#include "analysis/profile/profile.h"
#include "tests/support/synth.h"

struct wp_analysed {
	struct wp_run *run;
	struct wp_path *path;
	struct wp_profile *profile;
};
typedef struct wp_analysed WpAnalysed;

/* Takes over the reader. Aborts unless states tile each thread's life, edges point into their
 * wakers' lives, the path tiles the run, and wall weights and path time add up to the wall time. */
struct wp_analysed wp_analyse(struct wp_reader *reader);
void wp_analysed_clear(struct wp_analysed *analysed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpAnalysed, wp_analysed_clear)

/* The total cost of the functions with that name. */
struct wp_cost wp_analysed_cost(const struct wp_analysed *analysed, const char *function);

/* The path as "THREAD:FROM-TO" in milliseconds for each leg, joined by " > " for an observed edge,
 * " + " for a fork, " ? " for an inferred one, " ~ " for a statistical one and " | " for none. The
 * caller frees it. */
char *wp_analysed_legs(const struct wp_analysed *analysed);
