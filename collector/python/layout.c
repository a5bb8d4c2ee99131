/* Up to 3.12 the offsets are fixed for a version, and are those of offsetof() in its headers on a
 * 64-bit machine. From 3.13 on, _PyRuntime starts with them (_Py_DebugOffsets), which also covers
 * free-threaded builds; what is fixed for a version is then the order of that list. */
#include "collector/python/layout.h"

#include <string.h>

#include "symbols/elf/image.h"

#define FIRST_FIXED 9
#define FIRST_PUBLISHED 13
#define OWNED_BY_C 3 /* FRAME_OWNED_BY_CSTACK; in 3.14, FRAME_OWNED_BY_INTERPRETER */

/* clang-format off */
#define OBJECTS(ascii, other) .bytes_size = 16, .bytes_data = 32, .text_length = 16, \
	.text_state = 32, .text_kind_shift = 2, .ascii_data = (ascii), .other_data = (other)

static const struct wp_python_layout fixed[] = {
	{.thread_id = 176, .interpreter = 16, .top_frame = 24, .gil_pointer = 16, .gil = 352,
	 .previous = 24, .code = 32, .position = 104,
	 .name = 112, .file = 104, .line_table = 120, .first_line = 40, OBJECTS(48, 72)},
	{.thread_id = 176, .interpreter = 16, .top_frame = 24, .gil_pointer = 16, .gil = 352,
	 .previous = 24, .code = 32, .position = 96,
	 .name = 112, .file = 104, .line_table = 120, .first_line = 40, OBJECTS(48, 72)},
	{.thread_id = 152, .interpreter = 16, .top_frame = 56, .gil_pointer = 40, .gil = 360,
	 .through_cframe = true, .cframe_top = 8,
	 .previous = 48, .code = 32, .position = 56, .entry = 68, .least_entry = 1,
	 .name = 128, .file = 112, .line_table = 136, .first_line = 72, .bytecode = 184, OBJECTS(48, 72)},
	{.thread_id = 136, .interpreter = 16, .top_frame = 56, .gil_pointer = 384,
	 .through_cframe = true, .cframe_top = 0,
	 .previous = 8, .code = 0, .position = 56, .entry = 70, .least_entry = OWNED_BY_C, .has_shims = true,
	 .name = 128, .file = 112, .line_table = 136, .first_line = 68, .bytecode = 192, OBJECTS(40, 56)},
};
/* clang-format on */

/* The places, in 64-bit words, of the parts of _Py_DebugOffsets that are needed. */
static const struct published {
	uint8_t gil_pointer;
	uint8_t thread;   /* interp, current_frame, thread_id */
	uint8_t frame;    /* previous, executable, instr_ptr, localsplus, owner */
	uint8_t code;     /* filename, name, qualname, linetable, firstlineno */
	uint8_t bytecode; /* co_code_adaptive */
	uint8_t bytes;    /* ob_size, ob_sval */
	uint8_t text;     /* state, length, asciiobject_size */
} published[] = {
	{14, 22, 29, 35, 43, 65, 68},
	{15, 25, 32, 40, 48, 75, 78},
};

#define PUBLISHED_WORDS 81
#define FREE_THREADED_WORD 2

static bool read_published(const struct wp_code_module *module, const struct published *at,
                           struct wp_python_layout *layout)
{
	g_autoptr(WpImage) image = wp_image_new(module->fd);
	uint64_t words[PUBLISHED_WORDS];
	size_t size = 0;
	const uint8_t *bytes = image ? wp_image_at(image, module->python->runtime, &size) : NULL;

	if (size < sizeof(words) || memcmp(bytes, "xdebugpy", strlen("xdebugpy")) != 0)
		return false;
	memcpy(words, bytes, sizeof(words));
	*layout = (struct wp_python_layout){
		.free_threaded = words[FREE_THREADED_WORD],
		.gil_pointer = words[at->gil_pointer],
		.interpreter = words[at->thread],
		.top_frame = words[at->thread + 1],
		.thread_id = words[at->thread + 2],
		.previous = words[at->frame],
		.code = words[at->frame + 1],
		.position = words[at->frame + 2],
		.entry = words[at->frame + 4],
		.least_entry = OWNED_BY_C,
		.has_shims = true,
		.file = words[at->code],
		.name = words[at->code + 2],
		.line_table = words[at->code + 3],
		.first_line = words[at->code + 4],
		.bytecode = words[at->bytecode],
		.bytes_size = words[at->bytes],
		.bytes_data = words[at->bytes + 1],
		.text_state = words[at->text],
		.text_length = words[at->text + 1],
		.ascii_data = words[at->text + 2],
		.other_data = words[at->text + 2] + 2 * sizeof(uint64_t),
	};
	/* From 3.14 on, a free-threaded build gives the field before `kind` a whole byte. */
	layout->text_kind_shift = layout->free_threaded && module->python->minor >= 14 ? 8 : 2;
	return true;
}

static uint8_t size_through(uint8_t last_offset)
{
	return (last_offset / sizeof(uint64_t) + 1) * sizeof(uint64_t);
}

bool wp_python_version_is_known(const struct wp_python_build *build)
{
	return build->major == 3 && build->minor >= FIRST_FIXED &&
	       build->minor < FIRST_PUBLISHED + G_N_ELEMENTS(published);
}

bool wp_python_layout_of(const struct wp_code_module *module, struct wp_python_layout *layout)
{
	unsigned minor = module->python->minor;

	if (!wp_python_version_is_known(module->python))
		return false;
	if (minor < FIRST_PUBLISHED)
		*layout = fixed[minor - FIRST_FIXED];
	else if (!read_published(module, &published[minor - FIRST_PUBLISHED], layout))
		return false;
	layout->minor_version = minor;
	layout->frame_size = size_through(MAX(layout->position, layout->entry));
	layout->code_size = size_through(layout->line_table);
	return true;
}
