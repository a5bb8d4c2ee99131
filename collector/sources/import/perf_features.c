/* The layouts are those of perf's Documentation/perf.data-file-format.txt. */
#include "collector/sources/import/perf_features.h"

#include <elf.h>

#define BUILD_ID_HAS_SIZE (1 << 15)
#define BUILD_ID_ROOM 24
#define TRACING_MAGIC_SIZE 10

static const char *read_string(struct wp_cursor *section)
{
	struct wp_cursor text = wp_cursor_part(section, wp_cursor_u32(section));

	return wp_cursor_text(&text);
}

static struct wp_cursor read_block(struct wp_cursor *section)
{
	return wp_cursor_part(section, wp_cursor_u64(section));
}

static void read_tracing_data(struct wp_cursor section, struct wp_tracepoints *tracepoints)
{
	wp_cursor_take(&section, TRACING_MAGIC_SIZE, 1);
	wp_cursor_text(&section);       /* the version */
	wp_cursor_take(&section, 6, 1); /* the byte order, and the sizes of a long and of a page */
	for (int headers = 0; headers < 2; headers++) {
		wp_cursor_text(&section);
		read_block(&section);
	}
	for (uint32_t own = wp_cursor_u32(&section); own && !section.overrun; own--)
		read_block(&section); /* ftrace's */
	for (uint32_t systems = wp_cursor_u32(&section); systems && !section.overrun; systems--) {
		wp_cursor_text(&section);
		for (uint32_t events = wp_cursor_u32(&section); events && !section.overrun; events--)
			wp_tracepoints_parse(tracepoints, read_block(&section));
	}
}

static void read_build_ids(struct wp_cursor section, struct wp_origin *origin)
{
	while (section.left) {
		struct perf_event_header header;
		uint8_t room[BUILD_ID_ROOM];
		struct wp_build_id id = {.size = WP_MAX_BUILD_ID};

		wp_cursor_copy(&section, &header, sizeof(header));

		struct wp_cursor entry = wp_cursor_part(&section, header.size - sizeof(header));

		wp_cursor_u32(&entry); /* a pid */
		wp_cursor_copy(&entry, room, sizeof(room));
		memcpy(id.bytes, room, sizeof(id.bytes));
		if (header.misc & BUILD_ID_HAS_SIZE)
			id.size = MIN(room[WP_MAX_BUILD_ID], WP_MAX_BUILD_ID);
		else if (!(room[16] | room[17] | room[18] | room[19]))
			id.size = 16; /* an MD5 sum, padded */

		const char *path = wp_cursor_text(&entry);

		if (*path)
			g_hash_table_insert(origin->build_ids, g_strdup(path), g_memdup2(&id, sizeof(id)));
	}
}

static void set_property(struct wp_origin *origin, const char *key, const char *value)
{
	if (*value)
		g_hash_table_insert(origin->properties, (char *)key, g_strdup(value));
}

static void read_architecture(const char *name, struct wp_origin *origin)
{
	set_property(origin, WP_PROP_ARCH, name);
	origin->machine = EM_NONE;
	if (g_str_equal(name, "x86_64"))
		origin->machine = EM_X86_64;
	if (g_str_equal(name, "aarch64") || g_str_equal(name, "arm64"))
		origin->machine = EM_AARCH64;
}

/* The recorded command is what follows "--". Without that, perf's whole command line stands in. */
static void read_command_line(struct wp_cursor section, struct wp_origin *origin)
{
	g_autoptr(GString) command = g_string_new(NULL);
	bool of_perf = true;

	for (uint32_t count = wp_cursor_u32(&section); count && !section.overrun; count--) {
		const char *word = read_string(&section);

		if (command->len)
			g_string_append_c(command, WP_ARGUMENT_SEPARATOR);
		g_string_append(command, word);
		if (of_perf && g_str_equal(word, "--")) {
			g_string_truncate(command, 0);
			of_perf = false;
		}
	}
	set_property(origin, WP_PROP_COMMAND, command->str);
}

static void read_event_names(struct wp_cursor section, struct wp_origin *origin)
{
	uint32_t count = wp_cursor_u32(&section), attributes_size = wp_cursor_u32(&section);

	for (uint32_t i = 0; i < count && i < origin->events->len; i++) {
		wp_cursor_take(&section, attributes_size, 1);

		uint32_t ids = wp_cursor_u32(&section);
		const char *name = read_string(&section);

		wp_cursor_take(&section, ids, sizeof(uint64_t));
		if (*name)
			g_strlcpy(g_array_index(origin->events, struct wp_origin_event, i).name, name,
			          WP_EVENT_NAME_SIZE);
	}
}

void wp_perf_feature_read(uint64_t feature, struct wp_cursor section, struct wp_origin *origin,
                          struct wp_tracepoints *tracepoints)
{
	switch (feature) {
	case WP_FEATURE_TRACING_DATA:
		read_tracing_data(section, tracepoints);
		break;
	case WP_FEATURE_BUILD_ID:
		read_build_ids(section, origin);
		break;
	case WP_FEATURE_HOSTNAME:
		set_property(origin, WP_PROP_HOST, read_string(&section));
		break;
	case WP_FEATURE_OSRELEASE:
		set_property(origin, WP_PROP_KERNEL, read_string(&section));
		break;
	case WP_FEATURE_ARCH:
		read_architecture(read_string(&section), origin);
		break;
	case WP_FEATURE_NRCPUS:
		wp_cursor_u32(&section); /* those that are present; those online follow */
		origin->cpus = wp_cursor_u32(&section);
		break;
	case WP_FEATURE_CPUDESC:
		set_property(origin, WP_PROP_CPU_MODEL, read_string(&section));
		break;
	case WP_FEATURE_CMDLINE:
		read_command_line(section, origin);
		break;
	case WP_FEATURE_EVENT_DESC:
		read_event_names(section, origin);
		break;
	default:
		break;
	}
}

void wp_perf_describe_event(const struct perf_event_attr *attributes, struct wp_origin *origin)
{
	static const struct {
		uint32_t type, config;
		const char *name;
	} clocks[] = {
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, "ref-cycles"},
		{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock"},
		{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock"},
	};
	struct wp_origin_event event = {.name = "event"};

	/* On a machine with two kinds of core, the high half of `config` tells which. */
	for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
		if (attributes->type == clocks[i].type &&
		    (uint32_t)attributes->config == clocks[i].config) {
			g_strlcpy(event.name, clocks[i].name, sizeof(event.name));
			event.clock = i + 1;
		}
	}
	if (attributes->freq)
		event.frequency_hz = MIN(attributes->sample_freq, 1000000000);
	else if (event.clock && attributes->type == PERF_TYPE_SOFTWARE && attributes->sample_period)
		event.frequency_hz = MAX(1000000000 / attributes->sample_period, 1);
	else if (event.clock)
		event.cycles = attributes->sample_period;
	origin->lacks_cpus |= !(attributes->sample_type & PERF_SAMPLE_CPU);
	g_array_append_val(origin->events, event);
}
