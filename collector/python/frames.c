#include "collector/python/frames.h"

#include <string.h>

#include "base/keys.h"
#include "collector/python/code.h"
#include "collector/python/outline.h"

#define INTERPRETER "[python]"
#define FIRST_WITH_QUALIFIED_NAMES 11

struct code {
	uint32_t id;                     /* among the distinct ones */
	uint32_t function, module, file; /* in the recording; `function` is 0 if it has no source */
	struct wp_python_lines lines;
	uint8_t table[];
};

struct wp_python_frames {
	struct wp_writer *writer;
	struct wp_python_outlines *outlines;
	GHashTable *distinct;    /* the set of struct code, which owns them */
	GHashTable *codes;       /* by the source's key */
	GHashTable *modules;     /* by their path's string */
	GHashTable *by_position; /* (code, position) -> frame */
	GHashTable *by_location; /* location -> frame */
};

static guint hash_code(gconstpointer code)
{
	return ((const struct code *)code)->function;
}

static gboolean same_code(gconstpointer left, gconstpointer right)
{
	const struct code *a = left, *b = right;

	return a->function == b->function && a->lines.minor_version == b->lines.minor_version &&
	       a->lines.size == b->lines.size && memcmp(a->table, b->table, a->lines.size) == 0;
}

struct wp_python_frames *wp_python_frames_new(struct wp_writer *writer, const struct wp_user *user)
{
	struct wp_python_frames *frames = g_new(struct wp_python_frames, 1);

	*frames = (struct wp_python_frames){
		.writer = writer,
		.outlines = wp_python_outlines_new(user),
		.distinct = g_hash_table_new_full(hash_code, same_code, g_free, NULL),
		.codes = wp_pair_table_new(),
		.modules = g_hash_table_new(NULL, NULL),
		.by_position = wp_pair_table_new(),
		.by_location = g_hash_table_new(NULL, NULL),
	};
	return frames;
}

void wp_python_frames_free(struct wp_python_frames *frames)
{
	wp_python_outlines_free(frames->outlines);
	g_hash_table_unref(frames->distinct);
	g_hash_table_unref(frames->codes);
	g_hash_table_unref(frames->modules);
	g_hash_table_unref(frames->by_position);
	g_hash_table_unref(frames->by_location);
	g_free(frames);
}

static uint32_t module_of(struct wp_python_frames *frames, const char *path)
{
	struct wp_module module = {wp_writer_string(frames->writer, path), .kind = WP_MODULE_OTHER};
	uint32_t id =
		GPOINTER_TO_UINT(g_hash_table_lookup(frames->modules, GUINT_TO_POINTER(module.path)));

	if (!id) {
		id = wp_writer_module(frames->writer, &module);
		g_hash_table_insert(frames->modules, GUINT_TO_POINTER(module.path), GUINT_TO_POINTER(id));
	}
	return id;
}

/* `file` may be NULL. */
static void define_function(struct wp_python_frames *frames, struct code *code, const char *name,
                            const char *file)
{
	code->module = module_of(frames, file ?: INTERPRETER);
	code->file = wp_writer_string(frames->writer, file);

	struct wp_function function = {.name = wp_writer_string(frames->writer, name),
	                               .module = code->module,
	                               .file = code->file,
	                               .line = code->lines.first_line};

	code->function = wp_writer_function(frames->writer, &function);
}

/* NULL if the code object could not be read. */
static char *name_of(struct wp_python_frames *frames, const struct wp_python_code *read,
                     const char *file)
{
	g_autofree char *name = wp_python_text(&read->layout, read->name, sizeof(read->name));

	if (!name || g_str_equal(name, "<module>"))
		return g_steal_pointer(&name);
	/* One function may have several lambdas or comprehensions, and each is to have a row. */
	if (g_str_has_suffix(name, ">"))
		return g_strdup_printf("%s:%u", name, read->first_line);
	if (!file || read->layout.minor_version >= FIRST_WITH_QUALIFIED_NAMES)
		return g_steal_pointer(&name);
	return g_strdup(wp_python_qualified_name(frames->outlines, file, name, read->first_line)
	                    ?: name);
}

void wp_python_frames_learn(struct wp_python_frames *frames, const struct wp_python_code *read)
{
	g_autofree char *file = wp_python_text(&read->layout, read->file, sizeof(read->file));
	g_autofree char *name = name_of(frames, read, file);

	if (!name)
		return;

	struct code *code = g_malloc0(sizeof(*code) + read->table_size);

	code->id = g_hash_table_size(frames->distinct);
	code->lines =
		(struct wp_python_lines){memcpy(code->table, read + 1, read->table_size), read->table_size,
	                             read->first_line, read->layout.minor_version};
	/* From 3.13 on, a frame that checks the result of __init__ has that for its file too. */
	if (g_strcmp0(file, "__init__") != 0)
		define_function(frames, code, name, file);

	struct code *equal = g_hash_table_lookup(frames->distinct, code);

	if (equal)
		g_free(code);
	else
		g_hash_table_add(frames->distinct, equal = code);
	g_hash_table_insert(frames->codes, GSIZE_TO_POINTER(read->key), equal);
}

static uint32_t frame_at(struct wp_python_frames *frames, const struct code *code, uint32_t line)
{
	struct wp_location place = {code->function, code->file, line, 0};
	struct wp_frame frame = {.module = code->module,
	                         .location = wp_writer_location(frames->writer, &place)};
	void *key = GUINT_TO_POINTER(frame.location);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(frames->by_location, key));

	if (!id) {
		id = wp_writer_frame(frames->writer, &frame);
		g_hash_table_insert(frames->by_location, key, GUINT_TO_POINTER(id));
	}
	return id;
}

static uint32_t marker(struct wp_python_frames *frames, const char *name)
{
	struct code code = {0};

	define_function(frames, &code, name, NULL);
	return frame_at(frames, &code, 0);
}

uint32_t wp_python_frames_find(struct wp_python_frames *frames, const struct wp_python_frame *frame)
{
	const struct code *code = g_hash_table_lookup(frames->codes, GSIZE_TO_POINTER(frame->code));

	if (!frame->code || (code && !code->function))
		return 0;
	if (!code)
		return marker(frames, "[unknown Python function]");

	void *key = wp_pair(code->id, frame->position);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(frames->by_position, key));

	if (!id) {
		id = frame_at(frames, code, wp_python_line(&code->lines, frame->position));
		g_hash_table_insert(frames->by_position, key, GUINT_TO_POINTER(id));
	}
	return id;
}

uint32_t wp_python_frames_gil(struct wp_python_frames *frames)
{
	return marker(frames, "[GIL]");
}
