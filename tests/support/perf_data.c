#include "tests/support/perf_data.h"

#include <linux/perf_event.h>
#include <zstd.h>

#include "collector/sources/import/perf_features.h"
#include "tests/support/bytes.h"

#define MILLISECOND UINT64_C(1000000)
#define FILE_HEADER_SIZE 104
#define PIECE_SIZE 37
#define CODE 0x400000
#define STACK 0x7f0000

enum event {
	CLOCK = 1,
	TRACEPOINT,
	FAULTS, /* its samples have every field that comes before the copy of the stack */
	OFF_CPU,
	EVENT_END
};

struct wp_perf_data *wp_perf_data_new(void)
{
	return g_memdup2(&(struct wp_perf_data){.records = g_byte_array_new()}, sizeof(WpPerfData));
}

void wp_perf_data_free(struct wp_perf_data *data)
{
	g_byte_array_unref(data->records);
	g_free(data);
}

static GByteArray *pad(GByteArray *bytes)
{
	return wp_put_padding(bytes, 8);
}

static void put_record(GByteArray *bytes, uint32_t type, uint16_t misc, const GByteArray *body)
{
	WP_PUT(bytes, struct perf_event_header,
	       {type, misc, sizeof(struct perf_event_header) + body->len});
	g_byte_array_append(bytes, body->data, body->len);
}

static uint32_t pid_of(const struct wp_perf_data *data, uint32_t tid)
{
	return tid - tid % MAX(data->threads_per_process, 1);
}

/* Frees `body`, as does the next. */
static void add_side_band(struct wp_perf_data *data, uint32_t type, uint16_t misc, uint64_t time,
                          uint32_t tid, GByteArray *body)
{
	pad(body);
	WP_PUT(body, uint32_t, pid_of(data, tid), tid);
	WP_PUT(body, uint64_t, time, data->cpu, CLOCK);
	put_record(data->records, type, misc, body);
	g_byte_array_unref(body);
}

static void add_sample(struct wp_perf_data *data, enum event event, uint64_t time, uint32_t tid,
                       GByteArray *rest)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	WP_PUT(body, uint64_t, event, (uint64_t)tid << 32 | pid_of(data, tid), time, data->cpu);
	g_byte_array_append(body, rest->data, rest->len);
	pad(body);
	put_record(data->records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body);
	g_byte_array_unref(rest);
}

void wp_perf_data_exec(struct wp_perf_data *data, uint64_t time, uint32_t tid, const char *path)
{
	GByteArray *name = WP_PUT(g_byte_array_new(), uint32_t, pid_of(data, tid), tid);
	GByteArray *mapping = WP_PUT(g_byte_array_new(), uint32_t, pid_of(data, tid), tid);

	wp_put_text(name, strrchr(path, '/') + 1);
	add_side_band(data, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, time, tid, name);
	WP_PUT(mapping, uint64_t, CODE, 4096, 0, 0, 0, 0, 0);
	wp_put_text(mapping, path);
	add_side_band(data, PERF_RECORD_MMAP2, 0, time + 1, tid, mapping);
}

void wp_perf_data_rename(struct wp_perf_data *data, uint64_t time, uint32_t tid, const char *name)
{
	add_side_band(data, PERF_RECORD_COMM, 0, time, tid,
	              wp_put_text(WP_PUT(g_byte_array_new(), uint32_t, pid_of(data, tid), tid), name));
}

void wp_perf_data_fork(struct wp_perf_data *data, uint64_t time, uint32_t tid, uint32_t child)
{
	add_side_band(data, PERF_RECORD_FORK, 0, time, tid,
	              WP_PUT(g_byte_array_new(), uint32_t, pid_of(data, child), pid_of(data, tid),
	                     child, tid, 0, 0));
}

void wp_perf_data_exit(struct wp_perf_data *data, uint64_t time, uint32_t tid)
{
	add_side_band(data, PERF_RECORD_EXIT, 0, time, tid,
	              WP_PUT(g_byte_array_new(), uint32_t, pid_of(data, tid), 1, tid, 1, 0, 0));
}

void wp_perf_data_sample(struct wp_perf_data *data, uint64_t time, uint32_t tid)
{
	add_sample(data, CLOCK, time, tid,
	           WP_PUT(g_byte_array_new(), uint64_t, 3, PERF_CONTEXT_USER, CODE + 16, CODE + 64));
}

void wp_perf_data_faults(struct wp_perf_data *data, uint64_t time, uint32_t tid, uint64_t count)
{
	GByteArray *fields = WP_PUT(g_byte_array_new(), uint64_t, count);

	WP_PUT(fields, uint64_t, 1, count, FAULTS);
	WP_PUT(fields, uint64_t, 2, PERF_CONTEXT_KERNEL, UINT64_MAX << 30);
	WP_PUT(fields, uint64_t, 1, CODE, CODE + 8, 0);
	WP_PUT(fields, uint64_t, PERF_SAMPLE_REGS_ABI_64, STACK + 8, STACK, CODE + 16);
	add_sample(data, FAULTS, time, tid, WP_PUT(fields, uint64_t, 24, 0, 0, CODE + 64, 24));
}

void wp_perf_data_off_cpu(struct wp_perf_data *data, uint32_t tid, uint64_t sum)
{
	add_sample(data, OFF_CPU, UINT64_MAX << 32, tid, WP_PUT(g_byte_array_new(), uint64_t, sum));
}

void wp_perf_data_switch(struct wp_perf_data *data, uint64_t time, uint32_t tid, bool out)
{
	add_side_band(data, PERF_RECORD_SWITCH, out ? PERF_RECORD_MISC_SWITCH_OUT : 0, time, tid,
	              g_byte_array_new());
}

void wp_perf_data_lost(struct wp_perf_data *data, uint64_t time, uint64_t count)
{
	add_side_band(data, PERF_RECORD_LOST, 0, time, 0,
	              WP_PUT(g_byte_array_new(), uint64_t, 0, count));
}

void wp_perf_data_lost_samples(struct wp_perf_data *data, uint64_t time, uint64_t count,
                               uint16_t misc)
{
	add_side_band(data, PERF_RECORD_LOST_SAMPLES, misc, time, 0,
	              WP_PUT(g_byte_array_new(), uint64_t, count));
}

void wp_perf_data_trace(struct wp_perf_data *data, uint64_t time, struct wp_test_trace trace)
{
	GByteArray *raw = WP_PUT(g_byte_array_new(), uint32_t, sizeof(trace) + sizeof(uint32_t));
	uint32_t tid = trace.tid;

	trace.tid += tid ? data->tid_shift : 0;
	trace.other += trace.other ? data->tid_shift : 0;
	wp_put_trace(raw, &trace);
	add_sample(data, TRACEPOINT, time, tid, raw);
}

void wp_perf_data_sched_switch(struct wp_perf_data *data, uint64_t time, uint32_t tid,
                               uint64_t state)
{
	wp_perf_data_trace(data, time,
	                   (struct wp_test_trace){WP_SCHED_SWITCH, .tid = tid, .value = state});
}

void wp_perf_data_waking(struct wp_perf_data *data, uint64_t time, uint32_t tid, uint32_t sleeper,
                         uint8_t flags)
{
	wp_perf_data_trace(
		data, time, (struct wp_test_trace){WP_SCHED_WAKING, flags, .tid = tid, .other = sleeper});
}

static GByteArray *put_string(GByteArray *bytes, const char *text)
{
	return wp_put_text(WP_PUT(bytes, uint32_t, strlen(text) + 1), text);
}

static GByteArray *new_feature(enum wp_perf_feature feature)
{
	return WP_PUT(g_byte_array_new(), uint64_t, feature);
}

/* Frees `body`. */
static void add_feature(struct wp_perf_data *data, GByteArray *body)
{
	put_record(data->records, 80, 0, pad(body));
	g_byte_array_unref(body);
}

void wp_perf_data_add_features(struct wp_perf_data *data)
{
	static const char *const words[] = {"perf", "record", "--", "app", "--fast"};
	GByteArray *command = WP_PUT(new_feature(WP_FEATURE_CMDLINE), uint32_t, G_N_ELEMENTS(words));
	GByteArray *names = WP_PUT(new_feature(WP_FEATURE_EVENT_DESC), uint32_t, FAULTS, 0);
	g_autoptr(GByteArray) build_id = WP_PUT(g_byte_array_new(), uint32_t, 0, 0xaa, 0, 0, 0, 0, 2);

	add_feature(data, put_string(new_feature(WP_FEATURE_HOSTNAME), "node"));
	add_feature(data, put_string(new_feature(WP_FEATURE_OSRELEASE), "5.14.0"));
	add_feature(data, put_string(new_feature(WP_FEATURE_ARCH), "x86_64"));
	add_feature(data, put_string(new_feature(WP_FEATURE_CPUDESC), "a CPU"));
	add_feature(data, WP_PUT(new_feature(WP_FEATURE_NRCPUS), uint32_t, 8, 3));
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		put_string(command, words[i]);
	add_feature(data, command);
	for (enum event event = CLOCK; event <= FAULTS; event++)
		put_string(WP_PUT(names, uint32_t, 0), event == FAULTS ? "page-faults" : "");
	add_feature(data, names);
	put_record(data->records, 67, 1 << 15, pad(wp_put_text(build_id, "/no/such/app")));
}

void wp_perf_data_add_handoff(struct wp_perf_data *data)
{
	wp_perf_data_switch(data, 2 * MILLISECOND + 1, 11, false);
	for (uint64_t at = 3; at <= 7; at++)
		wp_perf_data_sample(data, at * MILLISECOND - 9, 11);
	wp_perf_data_waking(data, 7 * MILLISECOND, 11, 10, 0);
	wp_perf_data_waking(data, 7 * MILLISECOND + 1, 11, 10, 0);
	wp_perf_data_exit(data, 8 * MILLISECOND, 11);

	wp_perf_data_exec(data, MILLISECOND, 10, "/no/such/app");
	wp_perf_data_sample(data, 2 * MILLISECOND - 9, 10);
	wp_perf_data_fork(data, 2 * MILLISECOND, 10, 11);
	wp_perf_data_sched_switch(data, 3 * MILLISECOND, 10, 1);
	wp_perf_data_switch(data, 3 * MILLISECOND + 1, 10, true);
	wp_perf_data_switch(data, 7 * MILLISECOND + 5, 10, false);
	for (uint64_t at = 8; at <= 10; at++)
		wp_perf_data_sample(data, at * MILLISECOND - 9, 10);
	wp_perf_data_exit(data, 10 * MILLISECOND, 10);
}

static GByteArray *put_attributes(GByteArray *bytes, enum event event, uint64_t cycles)
{
	static const struct perf_event_attr events[EVENT_END] = {
		[CLOCK] = {.config = PERF_COUNT_SW_CPU_CLOCK,
	               .sample_period = MILLISECOND,
	               .sample_type = PERF_SAMPLE_CALLCHAIN},
		[TRACEPOINT] = {.sample_period = 1, .sample_type = PERF_SAMPLE_RAW},
		[FAULTS] = {.config = PERF_COUNT_SW_PAGE_FAULTS,
	                .sample_freq = 100,
	                .freq = 1,
	                .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
	                               PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
	                               PERF_SAMPLE_STACK_USER,
	                .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
	                .sample_regs_user = 7 << 6}, /* x86's frame and stack pointers, and its pc */
		[OFF_CPU] = {.config = PERF_COUNT_SW_BPF_OUTPUT, .sample_type = PERF_SAMPLE_PERIOD},
	};
	struct perf_event_attr attributes = events[event];

	attributes.type = event == TRACEPOINT ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE;
	if (event == CLOCK && cycles) {
		attributes.type = PERF_TYPE_HARDWARE;
		attributes.config = PERF_COUNT_HW_CPU_CYCLES;
		attributes.sample_period = cycles;
	}
	attributes.size = sizeof(attributes);
	attributes.sample_type |=
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	attributes.sample_id_all = 1;
	return g_byte_array_append(bytes, (const guint8 *)&attributes, sizeof(attributes));
}

static GByteArray *compress(const GByteArray *records, bool sized)
{
	GByteArray *packed = g_byte_array_new();
	ZSTD_CCtx *stream = ZSTD_createCCtx();

	for (size_t at = 0; at < records->len; at += PIECE_SIZE) {
		g_autoptr(GByteArray) body = g_byte_array_new();
		uint8_t piece[256];
		ZSTD_inBuffer input = {records->data + at, MIN(PIECE_SIZE, records->len - at), 0};
		ZSTD_outBuffer output = {piece, sizeof(piece), 0};

		ZSTD_compressStream2(stream, &output, &input, ZSTD_e_flush);
		if (sized)
			WP_PUT(body, uint64_t, output.pos);
		g_byte_array_append(body, piece, output.pos);
		if (sized)
			pad(body);
		put_record(packed, sized ? 83 : 81, 0, body);
	}
	ZSTD_freeCCtx(stream);
	return packed;
}

static void put_pipe(GByteArray *file, const GByteArray *records, const GByteArray *tracing,
                     uint64_t cycles)
{
	g_autoptr(GByteArray) size = WP_PUT(g_byte_array_new(), uint64_t, tracing->len);

	WP_PUT(file, uint64_t, 16);
	for (enum event event = CLOCK; event < EVENT_END; event++) {
		g_autoptr(GByteArray) body = put_attributes(g_byte_array_new(), event, cycles);

		put_record(file, 64, 0, WP_PUT(body, uint64_t, event));
	}
	put_record(file, 66, 0, size);
	g_byte_array_append(file, tracing->data, tracing->len);
	g_byte_array_append(file, records->data, records->len);
}

static void put_file(GByteArray *file, const GByteArray *records, const GByteArray *tracing,
                     uint64_t cycles)
{
	uint64_t entry = sizeof(struct perf_event_attr) + 16, count = EVENT_END - CLOCK;
	uint64_t entries = FILE_HEADER_SIZE + count * 8, start = entries + count * entry;

	WP_PUT(file, uint64_t, FILE_HEADER_SIZE, entry, entries, count * entry, start, records->len, 0,
	       0, 1 << 1, 0, 0, 0, CLOCK, TRACEPOINT, FAULTS, OFF_CPU);
	for (enum event event = CLOCK; event < EVENT_END; event++)
		WP_PUT(put_attributes(file, event, cycles), uint64_t,
		       FILE_HEADER_SIZE + 8 * (event - CLOCK), 8);
	g_byte_array_append(file, records->data, records->len);
	WP_PUT(file, uint64_t, start + records->len + 16, tracing->len);
	g_byte_array_append(file, tracing->data, tracing->len);
}

GBytes *wp_perf_data_bytes(const struct wp_perf_data *data, enum wp_perf_form form)
{
	GByteArray *file = g_byte_array_append(g_byte_array_new(), (const guint8 *)"PERFILE2", 8);
	g_autoptr(GByteArray) tracing = pad(wp_trace_formats("0.6"));
	g_autoptr(GByteArray) records = form < WP_PERF_COMPRESSED
	                                    ? g_byte_array_ref(data->records)
	                                    : compress(data->records, form == WP_PERF_COMPRESSED_SIZED);

	(form == WP_PERF_FILE || form == WP_PERF_COMPRESSED ? put_file : put_pipe)(
		file, records, tracing, data->cycles);
	return g_byte_array_free_to_bytes(file);
}
