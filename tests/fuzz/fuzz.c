#include "tests/fuzz/fuzz.h"

#include <time.h>

#include "recording/chunk.h"
#include "tests/support/chunks.h"
#include "tests/support/generator.h"
#include "tests/support/perf_data.h"

#define SCRIPT_SEEDS 64
#define IMPORT_SEEDS 24
#define MOST_CHUNKS 64
/* For one input. libFuzzer's own limit is on wall time, which a busy machine would pass. */
#define MOST_CPU_SECONDS 3

static GBytes *pack_chunks(const uint8_t *data, const uint8_t *end)
{
	GByteArray *file = wp_new_file();
	struct wp_payload payload;

	wp_payload_init(&payload);
	for (unsigned chunks = 0; end - data >= WP_CHUNK_MARKER_SIZE && chunks < MOST_CHUNKS;
	     chunks++) {
		data += WP_CHUNK_MARKER_SIZE;
		const uint8_t *next = memmem(data, end - data, WP_CHUNK_MARKER, WP_CHUNK_MARKER_SIZE);

		next = next ? next : end;
		g_byte_array_append(payload.bytes, data, next - data);
		payload.rows = payload.bytes->len;
		wp_append_chunk(file, &payload);
		data = next;
	}
	wp_payload_clear(&payload);
	return g_byte_array_free_to_bytes(file);
}

GBytes *wp_fuzz_recording(const uint8_t *data, size_t size)
{
	if (!size || data[0] == WP_FORMAT_MAGIC[0])
		return g_bytes_new(data, size);
	if (data[0] == WP_FUZZ_CHUNKS)
		return pack_chunks(data + 1, data + size);
	if (data[0] == WP_FUZZ_PERF || data[0] == WP_FUZZ_PERF_SCRIPT ||
	    data[0] == WP_FUZZ_TRACE_SCRIPT)
		return wp_fuzz_import(data, size);
	return wp_fuzz_script(data, size);
}

GBytes *wp_fuzz_unpack(GBytes *recording)
{
	g_autoptr(GPtrArray) chunks = wp_chunk_contents(recording);
	GByteArray *input = g_byte_array_append(g_byte_array_new(), &(uint8_t){WP_FUZZ_CHUNKS}, 1);

	for (guint i = 0; i < chunks->len; i++) {
		g_byte_array_append(input, (const uint8_t *)WP_CHUNK_MARKER, WP_CHUNK_MARKER_SIZE);
		g_byte_array_append(input, g_bytes_get_data(chunks->pdata[i], NULL),
		                    g_bytes_get_size(chunks->pdata[i]));
	}
	return g_byte_array_free_to_bytes(input);
}

GPtrArray *wp_fuzz_seeds(void)
{
	GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (enum wp_shape shape = 0; shape < WP_SHAPE_COUNT; shape++) {
		for (uint32_t size = 1; size <= 3; size++) {
			struct wp_generator_options options = {
				.shape = shape,
				.events = 40 * size * size,
				.cpus = 2,
				.threads = size + (size == 1),
				.phase_ns = size == 2 ? 200000 : 2000000,
				.seed = size,
				.hostile = size == 1,
			};
			GBytes *recording = wp_generate_bytes(&options);

			g_ptr_array_add(seeds, recording);
			g_ptr_array_add(seeds, wp_fuzz_unpack(recording));
		}
	}
	g_autoptr(WpPerfData) perf = wp_perf_data_new();

	wp_perf_data_add_features(perf);
	wp_perf_data_add_handoff(perf);
	wp_perf_data_faults(perf, 9000000, 10, 1);
	for (enum wp_perf_form form = 0; form < WP_PERF_FORM_COUNT; form++)
		g_ptr_array_add(seeds, wp_perf_data_bytes(perf, form));
	for (unsigned i = 0; i < IMPORT_SEEDS; i++)
		g_ptr_array_add(
			seeds, wp_fuzz_random_import(rand, i % 4 ? WP_FUZZ_PERF_SCRIPT : WP_FUZZ_TRACE_SCRIPT));
	for (unsigned i = 0; i < SCRIPT_SEEDS; i++)
		g_ptr_array_add(seeds, wp_fuzz_random_script(rand));
	return seeds;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) recording = wp_fuzz_recording(data, size);
	g_autoptr(GError) error = NULL;
	clock_t start = clock();

	wp_fuzz_check_reader(recording);

	struct wp_reader *reader = wp_reader_open_memory(g_bytes_get_data(recording, NULL),
	                                                 g_bytes_get_size(recording), &error);
	g_autoptr(WpRun) run = reader ? wp_run_read(reader, NULL, &error) : NULL;
	g_assert(!run != !error);
	if (run) {
		g_autoptr(GRand) choices = g_rand_new_with_seed(size ? size << 8 | data[size - 1] : 0);

		wp_fuzz_check_analysis(recording, run, choices);
	}
	clock_t spent = clock() - start;
	g_assert(spent < MOST_CPU_SECONDS * CLOCKS_PER_SEC);
	return 0;
}
