#include "collector/sources/bpf/ring_sizes.h"

#include <glib.h>

#define SMALLEST_RING (4 << 10)
#define LARGEST_RING (256 << 20)

/* A data ring holds this many milliseconds of samples with stacks as large as a compiler's. */
#define DATA_MS 64
#define LARGE_STACK (32 << 10)
/* Where this much for all CPUs allows, it holds as many of the largest stacks. The collector is
 * most often late where CPUs are few, since it has to take one from the program. */
#define ALL_SPARE_DATA (64 << 20)
#define SMALLEST_DEFAULT (256 << 10)
#define LARGEST_DEFAULT_DATA (32 << 20)
#define LARGEST_DEFAULT_RECORDS (2 << 20)

#define ALL_RINGS (UINT64_C(1) << 30)
#define MEMORY_SHARE 32
#define ALL_RECORD_RINGS (128 << 20)

static uint32_t power_of_two_below(uint64_t size)
{
	return 1U << (g_bit_storage(size) - 1);
}

void wp_ring_sizes(const struct wp_collector_options *options, unsigned cpus, uint64_t memory,
                   struct wp_bpf_settings *settings)
{
	uint64_t asked = (uint64_t)options->buffer_kib << 10;
	uint64_t records = power_of_two_below(CLAMP(asked, SMALLEST_RING, LARGEST_RING)),
			 data = records;

	if (!asked) {
		/* The default of 999 Hz is to give as much as 1,000 would. */
		uint64_t samples =
			(MAX(options->frequency_hz, WP_DEFAULT_FREQUENCY_HZ) + 1) * DATA_MS / 1000;
		uint64_t share = MIN(ALL_RINGS, memory / MEMORY_SHARE) / cpus;

		records = MIN(ALL_RECORD_RINGS / cpus, share / 3);
		records = power_of_two_below(CLAMP(records, SMALLEST_DEFAULT, LARGEST_DEFAULT_RECORDS));
		data = MAX(samples * LARGE_STACK, MIN(samples * WP_BPF_MAX_STACK, ALL_SPARE_DATA / cpus));
		data = MIN(data, share - MIN(share, records + WP_BPF_DATA_SLACK));
		data = power_of_two_below(CLAMP(data, SMALLEST_DEFAULT, LARGEST_DEFAULT_DATA));
	}
	settings->slots = records / sizeof(struct wp_bpf_record);
	settings->data_size = data;
}
