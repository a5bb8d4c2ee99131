/* The thread that empties a live source's rings into the pipeline, a turn at a time.
 *
 * A turn comes when a watched descriptor stirs, or when the wait that the last turn asked for is
 * over. Each one preempts the program and starts with cold caches, so a source asks for few. While
 * the pipeline's backlog is full there are none, and the rings fill.
 */
#pragma once

#include "collector/pipeline/pipeline.h"

/* The wait after a turn that had to leave something behind. */
#define WP_TURN_UNFINISHED_MS 1
/* The longest wait while the pipeline's feeder is busy: its rings wake nobody. */
#define WP_TURN_BRISK_MS 20

/* Returns the milliseconds that the next turn can wait. */
typedef int wp_turn(void *source);

struct wp_drainer;

/* NULL, with errno, on failure. */
struct wp_drainer *wp_drainer_new(void);
/* Accepts NULL. One that was started must have been stopped. */
void wp_drainer_free(struct wp_drainer *drainer);

/* A turn follows each time that `fd` gets more to read. Fails with errno. */
bool wp_drainer_watch(struct wp_drainer *drainer, int fd);

void wp_drainer_start(struct wp_drainer *drainer, struct wp_pipeline *pipeline, wp_turn *turn,
                      void *source);

/* Keeps turns away until the result is freed, so that the caller may use the pipeline. */
GMutexLocker *wp_drainer_hold(struct wp_drainer *drainer);

/* Adds a MARK event. */
void wp_drainer_mark(struct wp_drainer *drainer, const char *name);

/* Ends the thread, and takes the last turns. Returns whether it was running. Accepts NULL. */
bool wp_drainer_stop(struct wp_drainer *drainer);
