/* The data inside the web page: one JSON object, which views/web/data.js unpacks. */
#pragma once

#include <jansson.h>

#include "views/export/deflate.h"
#include "views/export/export.h"
#include "views/text/topics.h"

/* The stacks that the page knows. Node 0 is the root, and stands for "no stack". */
struct wp_page_stacks {
	uint32_t *node_of; /* by node of the run, already folded */
	uint32_t pruned;   /* how many cheap calls are lumped into "[small calls]" */
};

/* Puts "functions", "parents", "callees" and "owners" in `data`, for at most about twice `limit`
 * nodes. The caller frees `node_of`. */
struct wp_page_stacks wp_page_put_stacks(json_t *data, const struct wp_export *export,
                                         const struct wp_profile *profile, size_t limit);
/* A function's name, short enough for a label. */
json_t *wp_page_short_name(const char *name);

/* A new object with "findings", "locks", "commands", "topics", "scaling", "gains" and
 * "prediction_notes". It reports no progress, so that it can be made on another thread. */
json_t *wp_page_advice(const struct wp_export *export);

/* A new list of what `print` prints, as lines and tables. */
json_t *wp_page_blocks(wp_topic_printer *print, const struct wp_topic_input *input);
/* A new list of the topics that have something to say. */
json_t *wp_page_topics(const struct wp_topic_input *input);

/* Opens the object, and packs the timeline and the profile with as much detail as usually takes
 * `bytes` in the page. Adds a sentence to `merged` for each kind of detail that it gave up. */
struct wp_deflate *wp_page_begin(const struct wp_export *export, uint64_t bytes, GPtrArray *merged);
/* Adds the members of `rest`, frees `gzip`, and returns the whole object, gzipped. */
GByteArray *wp_page_finish(struct wp_deflate *gzip, json_t *rest);
