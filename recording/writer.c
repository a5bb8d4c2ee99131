#include "recording/writer.h"

#include <errno.h>

#include "recording/intern.h"
#include "recording/spool.h"
#include "recording/stack_tree.h"

/* The spool's lock guards all of it. */
struct wp_writer {
	struct wp_spool *spool;
	GStringChunk *text;
	GHashTable *strings; /* text to id */
	struct wp_intern functions, locations;
	struct wp_stack_tree stacks;
	uint32_t cut_frame;
};

struct wp_writer *wp_writer_new(int fd)
{
	struct wp_writer *writer = g_new0(struct wp_writer, 1);

	writer->spool = wp_spool_new(fd);
	writer->text = g_string_chunk_new(1 << 16);
	writer->strings = g_hash_table_new(g_str_hash, g_str_equal);
	wp_intern_init(&writer->functions, sizeof(struct wp_function));
	wp_intern_init(&writer->locations, sizeof(struct wp_location));
	wp_stack_tree_init(&writer->stacks);
	return writer;
}

static const char *remedy_for(int cause)
{
	switch (cause) {
	case ENOSPC:
	case EDQUOT:
		return ".\nFree some space, or record to another file system";
	case EFBIG:
		return ".\nRaise the limit with ulimit -f, or record a shorter run";
	case EOVERFLOW:
		return ".\nIt has too many distinct names or stacks: record a shorter run";
	default:
		return "";
	}
}

bool wp_writer_finish(struct wp_writer *writer, GError **error)
{
	int cause = wp_spool_close(writer->spool, true);

	if (cause)
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_IO,
		            "cannot write the recording after %" G_GUINT64_FORMAT " bytes: %s%s",
		            wp_writer_size(writer), g_strerror(cause), remedy_for(cause));
	return !cause;
}

void wp_writer_free(struct wp_writer *writer)
{
	if (!writer)
		return;
	wp_spool_free(writer->spool);
	g_string_chunk_free(writer->text);
	g_hash_table_unref(writer->strings);
	wp_intern_clear(&writer->functions);
	wp_intern_clear(&writer->locations);
	wp_stack_tree_clear(&writer->stacks);
	g_free(writer);
}

void wp_writer_flush(struct wp_writer *writer)
{
	wp_spool_flush(writer->spool);
}

bool wp_writer_failed(struct wp_writer *writer)
{
	return wp_spool_failed(writer->spool);
}

uint64_t wp_writer_size(struct wp_writer *writer)
{
	return wp_spool_size(writer->spool);
}

uint32_t wp_writer_string(struct wp_writer *writer, const char *text)
{
	if (!text || !*text)
		return 0;

	struct wp_string_size row = {strnlen(text, WP_MAX_STRING_SIZE)};
	g_autofree char *shortened = text[row.size] ? g_strndup(text, row.size) : NULL;
	if (shortened)
		text = shortened;

	wp_spool_lock(writer->spool);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->strings, text));
	if (!id) {
		id = wp_spool_define(writer->spool, WP_KIND_STRING, &row, text);
		g_hash_table_insert(writer->strings, g_string_chunk_insert(writer->text, text),
		                    GUINT_TO_POINTER(id));
	}
	wp_spool_unlock(writer->spool);
	return id;
}

/* Needs the lock. A row's number in `intern` is its id, as all of its kind pass through here. */
static uint32_t define_once(struct wp_writer *writer, struct wp_intern *intern, enum wp_kind kind,
                            const void *row)
{
	uint32_t id = wp_intern_find(intern, row);

	if (!id) {
		id = wp_spool_define(writer->spool, kind, row, NULL);
		if (id)
			wp_intern_add(intern, row);
	}
	return id;
}

uint32_t wp_writer_function(struct wp_writer *writer, const struct wp_function *function)
{
	wp_spool_lock(writer->spool);
	uint32_t id = define_once(writer, &writer->functions, WP_KIND_FUNCTION, function);
	wp_spool_unlock(writer->spool);
	return id;
}

uint32_t wp_writer_location(struct wp_writer *writer, const struct wp_location *location)
{
	struct wp_location row = *location;
	uint32_t outermost = 0;
	unsigned depth = 1;

	wp_spool_lock(writer->spool);
	const GArray *known = writer->locations.rows;
	if (row.inlined_into >= known->len)
		row.inlined_into = 0;
	for (uint32_t outer = row.inlined_into; outer; depth++) {
		outermost = outer;
		outer = g_array_index(known, struct wp_location, outer).inlined_into;
	}
	if (depth > WP_MAX_INLINE_DEPTH)
		row.inlined_into = outermost;
	uint32_t id = define_once(writer, &writer->locations, WP_KIND_LOCATION, &row);
	wp_spool_unlock(writer->spool);
	return id;
}

static uint32_t define_stack(struct wp_writer *writer, uint32_t parent, uint32_t frame)
{
	struct wp_stack node = {parent, frame};
	uint32_t id = wp_stack_tree_find(&writer->stacks, node);

	if (!id) {
		id = wp_spool_define(writer->spool, WP_KIND_STACK, &node, NULL);
		if (id)
			wp_stack_tree_add(&writer->stacks, node);
	}
	return id;
}

uint32_t wp_writer_stack_frames(struct wp_writer *writer, uint32_t stack, const uint32_t *frames,
                                size_t count)
{
	static const struct wp_frame cut = {.flags = WP_FRAME_CUT};
	const struct wp_stack_depths *depths = &writer->stacks.depths;

	if (!count)
		return stack;
	wp_spool_lock(writer->spool);
	for (size_t i = 0; i < count; i++) {
		if (stack >= depths->n || depths->at[stack] >= WP_MAX_STACK_DEPTH) {
			if (!writer->cut_frame)
				writer->cut_frame = wp_spool_define(writer->spool, WP_KIND_FRAME, &cut, NULL);
			stack = define_stack(writer, 0, writer->cut_frame);
		}
		stack = define_stack(writer, stack, frames[i]);
	}
	wp_spool_unlock(writer->spool);
	return stack;
}

uint32_t wp_writer_stack(struct wp_writer *writer, uint32_t parent, uint32_t frame)
{
	return wp_writer_stack_frames(writer, parent, &frame, 1);
}

uint32_t wp_writer_find_stack(const struct wp_writer *writer, uint32_t parent, uint32_t frame)
{
	return wp_stack_tree_find(&writer->stacks, (struct wp_stack){parent, frame});
}

static uint32_t define(struct wp_writer *writer, enum wp_kind kind, const void *row)
{
	wp_spool_lock(writer->spool);
	uint32_t id = wp_spool_define(writer->spool, kind, row, NULL);
	wp_spool_unlock(writer->spool);
	return id;
}

uint32_t wp_writer_module(struct wp_writer *writer, const struct wp_module *module)
{
	return define(writer, WP_KIND_MODULE, module);
}

uint32_t wp_writer_frame(struct wp_writer *writer, const struct wp_frame *frame)
{
	return define(writer, WP_KIND_FRAME, frame);
}

uint32_t wp_writer_process(struct wp_writer *writer, const struct wp_process *process)
{
	return define(writer, WP_KIND_PROCESS, process);
}

uint32_t wp_writer_thread(struct wp_writer *writer, const struct wp_thread_def *thread)
{
	return define(writer, WP_KIND_THREAD, thread);
}

uint32_t wp_writer_command(struct wp_writer *writer, const struct wp_command *command)
{
	return define(writer, WP_KIND_COMMAND, command);
}

uint32_t wp_writer_object(struct wp_writer *writer, const struct wp_object *object)
{
	return define(writer, WP_KIND_OBJECT, object);
}

uint32_t wp_writer_counter(struct wp_writer *writer, const struct wp_counter *counter)
{
	return define(writer, WP_KIND_COUNTER, counter);
}

void wp_writer_name_frame(struct wp_writer *writer, uint32_t frame, uint32_t location,
                          uint32_t callee, uint32_t flags)
{
	define(writer, WP_KIND_FRAME_NAME, &(struct wp_frame_name){frame, location, callee, flags});
}

void wp_writer_name_object(struct wp_writer *writer, uint32_t object, uint32_t name)
{
	define(writer, WP_KIND_OBJECT_NAME, &(struct wp_object_name){object, name});
}

void wp_writer_property(struct wp_writer *writer, const char *key, const char *value)
{
	struct wp_property property = {.key = wp_writer_string(writer, key)};

	property.value = wp_writer_string(writer, value);
	define(writer, WP_KIND_PROPERTY, &property);
}

void wp_writer_events(struct wp_writer *writer, const struct wp_event *events, size_t count)
{
	for (size_t done = 0; done < count;) {
		wp_spool_lock(writer->spool);
		done += wp_spool_events(writer->spool, events + done, count - done);
		wp_spool_unlock(writer->spool);
	}
}
