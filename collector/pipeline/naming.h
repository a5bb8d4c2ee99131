/* The thread that names frames and objects while the recording goes on. */
#pragma once

#include "collector/pipeline/names.h"

/* The thread reads files with the rights of `user`. That and `writer` must outlive it. */
struct wp_naming *wp_naming_start(struct wp_writer *writer, const struct wp_user *user,
                                  const struct wp_stacks_options *options);
/* Names what is left, and frees everything. */
void wp_naming_finish(struct wp_naming *naming);

/* Returns at once. */
void wp_naming_request(struct wp_naming *naming, struct wp_name_request request);
