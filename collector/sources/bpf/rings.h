/* Empties the kernel side's rings (bpf/ring.h) into the pipeline.
 *
 * A drain reads the head of each ring, and then decodes every record below those heads. The stacks
 * of samples stay in the ring, lent to the pipeline (collector/pipeline/loans.h), and all else is
 * copied.
 */
#pragma once

#include "collector/sources/bpf/decode.h"
#include "collector/sources/bpf/kernel_side.h"
#include "collector/sources/bpf/mappings.h"

struct wp_rings;

/* `kernel` must outlive the result, and that must outlive the pipeline. */
struct wp_rings *wp_rings_new(const struct wp_kernel_side *kernel);
void wp_rings_free(struct wp_rings *rings);

/* Returns false if a record is still being written. `mappings`, unless NULL, is told of new
 * processes. */
bool wp_rings_drain(struct wp_rings *rings, struct wp_decoder *decoder,
                    struct wp_mappings *mappings);

/* Bytes that wait for the pipeline, with the stacks that had to be copied out of the rings. */
size_t wp_rings_backlog(const struct wp_rings *rings, struct wp_pipeline *pipeline);
