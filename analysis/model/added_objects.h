/* Objects that an inference adds to those of the recording, such as a lock that has no futex of its
 * own. The recording's tables belong to its reader, so the run gets a longer copy of them. */
#pragma once

#include "analysis/model/run.h"

/* The name of the one that stands for Python's global interpreter lock. */
#define WP_GIL_NAME "GIL"

struct wp_added_objects;

/* Points `run->tables` at tables that the result owns. The former ones must outlive it. */
struct wp_added_objects *wp_added_objects_new(struct wp_run *run);
/* Accepts NULL. */
void wp_added_objects_free(struct wp_added_objects *added);

/* Returns the id of a copy of object `like`, which is called `name`. */
uint32_t wp_add_object(struct wp_added_objects *added, uint32_t like, const char *name);
