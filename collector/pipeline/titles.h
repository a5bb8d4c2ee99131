/* Servers such as PostgreSQL, nginx and sshd fork without an exec, and then write what each child
 * is for over its arguments, where ps shows it. No event tells of that, so a process is looked at
 * now and then: often while it is young, and ever more rarely. */
#pragma once

#include <stdint.h>

/* All zeros to begin with. */
struct wp_title_watch {
	uint64_t born, next_look; /* in the events' time */
	uint32_t hash;            /* of the last title */
};

/* For the running process `pid`, which has an event at `time`. Returns its title, for g_free(), if
 * a look is due and finds a new one; else NULL. */
char *wp_title_poll(struct wp_title_watch *watch, uint32_t pid, uint64_t time);
