/* Runs one process of a study to its end: the recorder with the command, or --prepare.
 *
 * Its output goes to files, since a study's own output is a table or JSON. Its input is wallprof's
 * from the start if that is a file, and else empty: every run must read the same.
 */
#pragma once

#include "collector/launch/invoker.h"
#include "collector/launch/signals.h"

struct wp_step {
	char **arguments, **environment;
	const char *out, *err; /* paths. A file that stays empty is removed */
	/* Under `sudo wallprof`, where this process acts as the user: the recorder gets root back, and
	 * any other step becomes `user`. NULL otherwise. */
	const struct wp_invoker *user;
	bool is_recorder;
};

struct wp_step_result {
	int wait_status;
	int signal; /* one that wallprof got meanwhile, and passed on; or 0 */
};

/* Fails if it cannot be started. */
bool wp_step_run(const struct wp_step *step, struct wp_step_result *result, GError **error);

/* The last lines that it printed as errors, or failing that as output; "" if there are none. The
 * caller frees them. */
char *wp_step_last_words(const struct wp_step *step);

/* Cuts its files down to a size that many runs can afford. */
void wp_step_trim_output(const struct wp_step *step);
