/* Samples of memory accesses, as `perf mem` takes them.
 *
 * Intel's processors sample loads and stores with PEBS, and AMD's sample any operation with IBS. A
 * sample has the data's address, its latency, and a word that says where it was found.
 */
#pragma once

#include "collector/counters/encoding.h"
#include "recording/event.h"

/* The preset of `record -e`. */
#define WP_ACCESSES_PRESET "accesses"

/* The events (struct wp_perf_event) that sample accesses on this machine. If it has none, that is
 * one event with no encodings. `pmus` is as for wp_perf_events_parse(). */
GArray *wp_access_events(const char *pmus);

/* Whether an event with these attributes is one of those. */
static inline bool wp_samples_accesses(const struct perf_event_attr *attributes)
{
	return attributes->sample_type & PERF_SAMPLE_DATA_SRC;
}

/* What a sample's union perf_mem_data_src says. WP_MEMORY_NONE for no load or store. */
enum wp_memory_level wp_memory_level_of(uint64_t source);

/* The latency in a sample's union perf_sample_weight, in cycles, cut to what a recording holds. */
static inline uint16_t wp_memory_latency_of(uint64_t weight)
{
	return MIN((uint32_t)weight, UINT16_MAX);
}
