#include "collector/sources/bpf/rings.h"

/* A smaller ring has no room to spare for loans. */
#define SMALLEST_LENDING_RING (1 << 20)
#define CACHE_LINE 64

struct ring {
	uint64_t head, data_head; /* as this drain read them */
	uint64_t drained;         /* the data before this belongs to records that were decoded */
	struct wp_loans loans;
};

struct wp_rings {
	const struct wp_kernel_side *kernel;
	size_t recalled_bytes;
	struct ring all[];
};

struct wp_rings *wp_rings_new(const struct wp_kernel_side *kernel)
{
	struct wp_rings *rings = g_malloc0(sizeof(*rings) + kernel->n_rings * sizeof(*rings->all));

	rings->kernel = kernel;
	return rings;
}

void wp_rings_free(struct wp_rings *rings)
{
	for (unsigned i = 0; rings && i < rings->kernel->n_rings; i++)
		wp_loans_clear(&rings->all[i].loans);
	g_free(rings);
}

size_t wp_rings_backlog(const struct wp_rings *rings, struct wp_pipeline *pipeline)
{
	return wp_pipeline_backlog(pipeline) + rings->recalled_bytes;
}

/* A ring wakes the collector when a quarter of it is new. Loans may keep twice that. */
static void release_data(struct wp_rings *rings, unsigned index, struct wp_pipeline *pipeline)
{
	struct wp_bpf_ring *shared = &rings->kernel->rings[index];
	struct ring *own = &rings->all[index];

	rings->recalled_bytes -= own->loans.copied_bytes;

	uint64_t tail =
		wp_loans_settle(&own->loans, pipeline, own->drained, rings->kernel->settings.data_size / 2);

	rings->recalled_bytes += own->loans.copied_bytes;
	__atomic_store_n(&shared->data_seen, own->drained, __ATOMIC_RELAXED);
	__atomic_store_n(&shared->data_tail, tail, __ATOMIC_RELEASE);
}

/* Another CPU wrote it, so each line is a miss. */
static void prefetch_data(const struct wp_bpf_record *record, const uint8_t *data)
{
	for (size_t at = 0;
	     record->flags & WP_BPF_HAS_DATA && at < sizeof(struct wp_bpf_stack) + CACHE_LINE;
	     at += CACHE_LINE)
		__builtin_prefetch(data + record->data + at);
}

/* Returns false if it met a record that is still being written. */
static bool drain_ring(struct wp_rings *rings, unsigned index, struct wp_decoder *decoder,
                       struct wp_mappings *mappings)
{
	const struct wp_kernel_side *kernel = rings->kernel;
	const uint32_t last_slot = kernel->settings.slots - 1, data_size = kernel->settings.data_size;
	const struct wp_bpf_record *records = kernel->records + (size_t)index * kernel->settings.slots;
	const uint8_t *data = kernel->data + (size_t)index * (data_size + WP_BPF_DATA_SLACK);
	struct wp_bpf_ring *shared = &kernel->rings[index];
	struct ring *own = &rings->all[index];
	uint64_t tail = shared->tail;

	if (tail == own->head && !shared->rung && !own->loans.list.n)
		return true;
	decoder->shed_stacks =
		tail < own->head && wp_rings_backlog(rings, decoder->pipeline) > WP_BACKLOG_WITHOUT_STACKS;
	decoder->loans = data_size >= SMALLEST_LENDING_RING ? &own->loans : NULL;
	for (; tail < own->head; tail++) {
		const struct wp_bpf_record *record = &records[tail & last_slot];

		if (__atomic_load_n(&record->sequence, __ATOMIC_ACQUIRE) != (uint32_t)(tail + 1))
			break;
		prefetch_data(&records[(tail + 2) & last_slot], data);
		if (record->type == WP_BPF_FORK && mappings)
			wp_mappings_follow(mappings, record->identity.pid);
		decoder->data_position = own->drained + ((record->data - own->drained) & (data_size - 1));
		wp_decode_record(decoder, record, data);
	}
	__atomic_store_n(&shared->tail, tail, __ATOMIC_RELEASE);
	/* Data that was claimed before its head was read belongs to a record below the other head. */
	if (tail == own->head)
		own->drained = own->data_head;
	release_data(rings, index, decoder->pipeline);
	__atomic_store_n(&shared->rung, 0, __ATOMIC_RELEASE);
	return tail == own->head;
}

bool wp_rings_drain(struct wp_rings *rings, struct wp_decoder *decoder,
                    struct wp_mappings *mappings)
{
	const struct wp_kernel_side *kernel = rings->kernel;
	bool whole = false;

	for (unsigned i = 0; i < kernel->n_rings; i++) {
		rings->all[i].data_head = __atomic_load_n(&kernel->rings[i].data_head, __ATOMIC_ACQUIRE);
		rings->all[i].head = __atomic_load_n(&kernel->rings[i].head, __ATOMIC_ACQUIRE);
	}
	/* By the second pass, the records that were being written are nearly always done. */
	for (int pass = 0; pass < 2 && !whole; pass++) {
		whole = true;
		for (unsigned i = 0; i < kernel->n_rings; i++)
			whole &= drain_ring(rings, i, decoder, mappings);
	}
	return whole;
}
