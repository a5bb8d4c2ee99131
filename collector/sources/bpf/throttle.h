/* Lowers the sampling rate while the collector cannot keep up.
 *
 * Dropping whichever samples find no room would favour small stacks and quiet moments. Instead, the
 * kernel side takes only every nth tick, the same ones on all CPUs, and gives each sample n times
 * the period. This decides n, the stride: it doubles while the collector is behind, and halves
 * after a calm while.
 */
#pragma once

#include "recording/writer.h"

#define WP_THROTTLE_BACKLOG                                               \
	(16 << 20) /* bytes: a backlog that grows past this is falling behind \
	            */

/* Start with all zeros. */
struct wp_throttle {
	unsigned shift, largest_shift;                   /* the stride is 1 << `shift` */
	uint64_t last_update, last_change, last_trouble; /* times */
	size_t backlog_at_change;
	uint64_t lowered_ns;
};

/* Call it at each turn, with the samples lost since the last. Returns the stride. */
uint32_t wp_throttle_update(struct wp_throttle *throttle, uint64_t now, size_t backlog,
                            uint64_t lost_samples);

/* If the rate was ever lowered, writes a note with the remedy. */
void wp_throttle_write_note(const struct wp_throttle *throttle, unsigned frequency_hz,
                            struct wp_writer *writer);
