/* The collector's end of lib/protocol.h: takes the records of code inside the recorded program.
 * It also notes the time of day now and then, by which recordings of several hosts are aligned. */
#pragma once

#include <sys/types.h>

#include "collector/pipeline/pipeline.h"

struct wp_channels;

/* Only root and `user` may connect. */
struct wp_channels *wp_channels_new(uid_t user);
void wp_channels_free(struct wp_channels *channels);

/* Lets `pid` and its descendants find the collector. May be called while another thread feeds. */
void wp_channels_listen(struct wp_channels *channels, pid_t pid);

/* It is busy while any thread of the program has a ring. */
struct wp_feeder wp_channels_feeder(struct wp_channels *channels);
