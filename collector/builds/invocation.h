/* How a build tool was started: all that is needed to find its rules again after the run. */
#pragma once

struct wp_invocation {
	char *path;         /* of the executable, as the exec named it */
	char *directory;    /* its working directory at the exec */
	char **arguments;   /* NULL-ended, from the program's name on */
	char **environment; /* NULL-ended; kept only for make, and never written to the recording */
};
