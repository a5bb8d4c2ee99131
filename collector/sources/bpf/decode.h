/* From the kernel side's records to raw events. */
#pragma once

#include "bpf/protocol.h"
#include "collector/pipeline/loans.h"
#include "recording/cpulist.h"

struct wp_decoder {
	struct wp_pipeline *pipeline;
	uint32_t counter;                       /* that samples come from */
	uint32_t carried[WP_BPF_CARRIED];       /* the counters whose counts they carry, or 0 */
	uint64_t wanted_counts, missing_counts; /* of those, so far */
	const struct wp_cpulist *online;
	bool chains_only;
	/* Set for each ring, or record. */
	bool shed_stacks;       /* the backlog is too long for more of them */
	uint64_t shed_samples;  /* that were dropped for that; the owner resets it */
	struct wp_loans *loans; /* for the stacks of samples, or NULL to copy those too */
	uint64_t data_position; /* of the record's data in its ring */
};

/* `data` is the start of the data of the record's ring. Only a loan outlasts the call. */
void wp_decode_record(struct wp_decoder *decoder, const struct wp_bpf_record *record,
                      const uint8_t *data);

/* Adds a FOUND event, and returns its task for the caller to amend. Reading a stack can be slow. */
struct wp_raw_task *wp_decode_found(const struct wp_decoder *decoder,
                                    const struct wp_bpf_found *found, bool with_stack);
