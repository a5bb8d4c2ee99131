/* From the kernel side's records to raw events. */
#pragma once

#include "bpf/protocol.h"
#include "collector/pipeline/pipeline.h"
#include "recording/cpulist.h"

struct wp_decoder {
	struct wp_pipeline *pipeline;
	uint32_t counter;                       /* that samples come from */
	uint32_t carried[WP_BPF_CARRIED];       /* the counters whose counts they carry, or 0 */
	uint64_t wanted_counts, missing_counts; /* of those, so far */
	const struct wp_cpulist *online;
	bool chains_only;
	bool shed_stacks;
};

/* `data` is the start of the data of the record's ring. Nothing is kept of either. */
void wp_decode_record(struct wp_decoder *decoder, const struct wp_bpf_record *record,
                      const uint8_t *data);

/* Adds a FOUND event, and returns its task for the caller to amend. Reading a stack can be slow. */
struct wp_raw_task *wp_decode_found(const struct wp_decoder *decoder,
                                    const struct wp_bpf_found *found, bool with_stack);
