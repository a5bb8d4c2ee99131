/* Checks the promises of recording/reader.h. */
#include "tests/fuzz/fuzz.h"

#include "recording/openmp.h"
#include "recording/schema.h"

static void check_event(const struct wp_tables *tables, const struct wp_event *event)
{
	bool about_thread = true;
	uint32_t refs = 1;
	uint32_t others = event->type == WP_EV_SAMPLE ? tables->n_objects : tables->n_threads;
	unsigned details = 1;

	switch (event->type) {
	case WP_EV_SWITCH_OUT:
	case WP_EV_STATE:
		refs = tables->n_objects, details = WP_OFF_COUNT;
		break;
	case WP_EV_SYNC:
		refs = tables->n_objects, details = WP_SYNC_COUNT;
		break;
	case WP_EV_MPI:
		refs = tables->n_strings, details = WP_MPI_COUNT;
		break;
	case WP_EV_OPENMP:
		details = WP_OMP_STEP_COUNT;
		break;
	case WP_EV_CLOCK:
		about_thread = false, details = WP_CLOCK_COUNT;
		break;
	case WP_EV_READING:
		about_thread = false, refs = tables->n_counters, details = WP_READING_COUNT;
		break;
	case WP_EV_WAKE:
		details = WP_WAKE_COUNT;
		break;
	case WP_EV_EXEC:
		refs = tables->n_commands;
		break;
	case WP_EV_SAMPLE:
		refs = tables->n_counters, details = WP_MEMORY_LEVEL_COUNT;
		break;
	case WP_EV_REGION_BEGIN:
		refs = tables->n_strings, details = WP_REGION_SCOPE_COUNT;
		break;
	case WP_EV_RENAME:
	case WP_EV_AFFINITY:
	case WP_EV_REGION_END:
		refs = tables->n_strings;
		break;
	case WP_EV_SWITCH_IN:
	case WP_EV_FORK:
	case WP_EV_EXIT:
		break;
	default:
		about_thread = false;
		refs = event->type == WP_EV_MARK ? tables->n_strings : 1;
		details = event->type == WP_EV_LOST ? WP_LOSS_COUNT : 1;
	}
	g_assert(event->type >= WP_EV_START && event->type < WP_EV_TYPE_COUNT);
	g_assert(event->thread < tables->n_threads && (event->thread || !about_thread));
	g_assert(event->stack < tables->n_stacks && event->other < others && event->ref < refs);
	g_assert(event->detail < details && event->cpu < WP_MAX_CPUS && event->time <= WP_MAX_TIME);
}

static void check_tables(const struct wp_tables *tables)
{
	const struct {
		const void *rows;
		uint32_t count;
	} kinds[] = {
#define TABLE(kind, name) [WP_KIND_##kind] = {tables->name, tables->n_##name}
		TABLE(STRING, strings),     TABLE(MODULE, modules),   TABLE(FUNCTION, functions),
		TABLE(LOCATION, locations), TABLE(FRAME, frames),     TABLE(STACK, stacks),
		TABLE(PROCESS, processes),  TABLE(THREAD, threads),   TABLE(COMMAND, commands),
		TABLE(OBJECT, objects),     TABLE(COUNTER, counters), TABLE(PROPERTY, properties),
#undef TABLE
	};

	for (uint32_t id = 0; id < tables->n_strings; id++)
		g_assert(strlen(tables->strings[id]) <= (id ? WP_MAX_STRING_SIZE : 0));
	for (enum wp_kind kind = WP_KIND_MODULE; kind < G_N_ELEMENTS(kinds); kind++) {
		const struct wp_schema *schema = &wp_schemas[kind];

		for (uint32_t id = 0; id < kinds[kind].count; id++) {
			const void *row = (const char *)kinds[kind].rows + id * schema->row_size;

			for (size_t i = 0; i < WP_MAX_FIELDS && schema->fields[i].field.size; i++) {
				enum wp_kind target = schema->fields[i].refers_to;
				uint64_t value = wp_field_get(schema->fields[i].field, row);

				g_assert(id || !value);
				g_assert(!value || !target || value < (target == kind ? id : kinds[target].count));
			}
		}
	}
}

void wp_fuzz_check_reader(GBytes *recording)
{
	g_autoptr(GError) error = NULL;
	size_t size = 0;
	const void *data = g_bytes_get_data(recording, &size);
	g_autoptr(WpReader) reader = wp_reader_open_memory(data, size, &error);
	const struct wp_event *events = NULL;
	size_t count = 0;
	uint64_t time = 0;

	g_assert(!reader != !error);
	if (!reader)
		return;
	while (wp_reader_next(reader, &events, &count, &error) && count) {
		for (size_t i = 0; i < count; i++) {
			g_assert(events[i].time >= time);
			time = events[i].time;
			check_event(wp_reader_tables(reader), &events[i]);
		}
	}
	g_assert(wp_reader_status(reader)->bytes_read <= size);
	check_tables(wp_reader_tables(reader));
}
