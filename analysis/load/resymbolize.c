#include "analysis/load/resymbolize.h"

#include <string.h>

#include "recording/openmp.h"
#include "symbols/names/namer.h"
#include "symbols/names/store.h"

/* The tables that grow start as copies. All others, and the old strings' text, are shared. */
struct wp_resymbolized {
	struct wp_tables tables;
	GArray *strings, *functions, *locations, *frames, *properties;
	GHashTable *string_ids;   /* by text */
	GHashTable *function_ids; /* by GBytes of a struct wp_function */
	GStringChunk *text;
};

static GArray *copy_table(const void *entries, size_t entry_size, uint32_t count)
{
	return g_array_append_vals(g_array_new(FALSE, FALSE, entry_size), entries, count);
}

static uint32_t append(GArray *table, const void *entry)
{
	return g_array_append_vals(table, entry, 1)->len - 1;
}

static uint32_t add_string(struct wp_resymbolized *result, const char *text)
{
	gpointer id = NULL;

	if (text && !g_hash_table_lookup_extended(result->string_ids, text, NULL, &id)) {
		char *copy = g_string_chunk_insert(result->text, text);

		id = GUINT_TO_POINTER(append(result->strings, &copy));
		g_hash_table_insert(result->string_ids, copy, id);
	}
	return GPOINTER_TO_UINT(id);
}

static uint32_t add_function(struct wp_resymbolized *result, const struct wp_function *function)
{
	g_autoptr(GBytes) key = g_bytes_new(function, sizeof *function);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(result->function_ids, key));

	if (!id) {
		id = append(result->functions, function);
		g_hash_table_insert(result->function_ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
	}
	return id;
}

static uint32_t add_location(struct wp_resymbolized *result, uint32_t module,
                             const struct wp_code_name *name)
{
	struct wp_function function = {.start = name->start,
	                               .size = name->size,
	                               .module = module,
	                               .flags = name->unnamed ? WP_FUNCTION_UNNAMED : 0};
	struct wp_location location = {0};

	for (const struct wp_source_place *place = name->places; place < name->places + name->depth;
	     place++) {
		function.name = add_string(result, place->function);
		function.file = add_string(result, place->declared_file);
		function.line = place->declared_line;
		location.function = add_function(result, &function);
		location.file = add_string(result, place->file);
		location.line = place->line;
		location.inlined_into = append(result->locations, &location);
		function = (struct wp_function){.module = module};
	}
	return location.inlined_into;
}

/* Bounds tell more than nothing, a name more than bounds, and a line more than a name. */
static int worth(bool has_bounds, bool has_name, bool has_line)
{
	return has_name ? 2 + has_line : has_bounds;
}

static void rename_frame(struct wp_resymbolized *result, const struct wp_tables *tables,
                         struct wp_namer *namer, struct wp_frame *frame)
{
	const struct wp_location *old = &tables->locations[frame->location];
	const struct wp_function *function = &tables->functions[old->function];
	struct wp_code_name name;

	if (frame->flags & WP_FRAME_FILE_OFFSET) {
		uint64_t address = wp_namer_address_of(namer, frame->address);

		if (!address)
			return;
		frame->address = address;
		frame->flags &= ~WP_FRAME_FILE_OFFSET;
	}
	wp_namer_name_function(namer, frame->address, frame->flags & WP_FRAME_CALL, &name);
	wp_namer_add_source(namer, frame->address, &name);
	if (worth(name.start, !name.unnamed, name.places[name.depth - 1].line) >=
	    worth(function->start, function->name && !(function->flags & WP_FUNCTION_UNNAMED),
	          old->line))
		frame->location = add_location(result, frame->module, &name);
	frame->callee = frame->callee ?: add_string(result, name.callee);
	frame->flags |= (name.spin.pause ? WP_FRAME_PAUSE : 0) |
	                (name.spin.poll_loop ? WP_FRAME_POLL_LOOP : 0) |
	                wp_frame_access_flag(name.access) | wp_frame_block_flag(name.single);
}

/* Returns whether any module's files were found. */
static bool rename_modules(struct wp_resymbolized *result, const struct wp_tables *tables,
                           const struct wp_store *store)
{
	g_autofree uint32_t *first = g_new0(uint32_t, tables->n_modules); /* a list of frames each */
	g_autofree uint32_t *next = g_new0(uint32_t, tables->n_frames);
	bool found = false;

	for (uint32_t id = tables->n_frames - 1; id > 0; id--) {
		next[id] = first[tables->frames[id].module];
		first[tables->frames[id].module] = id;
	}
	for (uint32_t id = 1; id < tables->n_modules; id++) {
		const struct wp_module *module = &tables->modules[id];
		g_autoptr(WpNamer) namer =
			wp_store_namer(store, tables->strings[module->build_id], tables->strings[module->path]);

		found |= namer != NULL;
		for (uint32_t frame = namer ? first[id] : 0; frame; frame = next[frame])
			rename_frame(result, tables, namer,
			             &g_array_index(result->frames, struct wp_frame, frame));
	}
	return found;
}

static void note_no_match(struct wp_resymbolized *result, const char *const *directories)
{
	g_autofree char *list = g_strjoinv(", ", (char **)directories);
	g_autofree char *sentence = g_strdup_printf(
		"No file under %s has the build id of a recorded binary, so no names were added.", list);
	struct wp_property note = {add_string(result, WP_PROP_NOTE "names.added"),
	                           add_string(result, sentence)};

	append(result->properties, &note);
}

#define COPY(name) copy_table(tables->name, sizeof *tables->name, tables->n_##name)
#define PUBLISH(name) \
	(result->tables.name = (void *)result->name->data, result->tables.n_##name = result->name->len)

struct wp_resymbolized *wp_resymbolize(const struct wp_tables *tables,
                                       const char *const *directories)
{
	g_autoptr(WpStore) store = wp_store_new(directories);
	struct wp_resymbolized *result = g_new(struct wp_resymbolized, 1);

	*result = (struct wp_resymbolized){
		.tables = *tables,
		.strings = COPY(strings),
		.functions = COPY(functions),
		.locations = COPY(locations),
		.frames = COPY(frames),
		.properties = COPY(properties),
		.string_ids = g_hash_table_new(g_str_hash, g_str_equal),
		.function_ids =
			g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
		.text = g_string_chunk_new(1 << 16),
	};
	for (uint32_t id = tables->n_strings; id-- > 0;)
		g_hash_table_insert(result->string_ids, (gpointer)tables->strings[id],
		                    GUINT_TO_POINTER(id));
	if (!rename_modules(result, tables, store))
		note_no_match(result, directories);
	PUBLISH(strings);
	PUBLISH(functions);
	PUBLISH(locations);
	PUBLISH(frames);
	PUBLISH(properties);
	return result;
}

void wp_resymbolized_free(struct wp_resymbolized *resymbolized)
{
	if (!resymbolized)
		return;
	g_array_unref(resymbolized->strings);
	g_array_unref(resymbolized->functions);
	g_array_unref(resymbolized->locations);
	g_array_unref(resymbolized->frames);
	g_array_unref(resymbolized->properties);
	g_hash_table_unref(resymbolized->string_ids);
	g_hash_table_unref(resymbolized->function_ids);
	g_string_chunk_free(resymbolized->text);
	g_free(resymbolized);
}

const struct wp_tables *wp_resymbolized_tables(const struct wp_resymbolized *resymbolized)
{
	return &resymbolized->tables;
}
