#include "tests/support/stack_text.h"
#include "recording/openmp.h"

#include <stdlib.h>

#define DEFAULT_MODULE "/usr/bin/app"
#define FUNCTION_SIZE 0x1000

struct wp_stack_text {
	struct wp_writer *writer;
	GHashTable *ids; /* from a letter for the kind of thing, and its text */
	uint64_t next_start;
};

/* One frame's text, taken apart in place. */
struct call {
	const char *module, *name, *file, *callee;
	uint32_t line, flags;
	bool inlined, symbol;
};

struct wp_stack_text *wp_stack_text_new(struct wp_writer *writer)
{
	struct wp_stack_text *stacks = g_new0(struct wp_stack_text, 1);

	stacks->writer = writer;
	stacks->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	stacks->next_start = 0x400000;
	return stacks;
}

void wp_stack_text_free(struct wp_stack_text *stacks)
{
	g_hash_table_unref(stacks->ids);
	g_free(stacks);
}

struct known {
	uint32_t id; /* 0 until the caller has defined it */
	uint64_t start;
};

/* Takes over `key`. */
static struct known *look_up(struct wp_stack_text *stacks, char *key)
{
	struct known *known = g_hash_table_lookup(stacks->ids, key);

	if (known)
		g_free(key);
	else
		g_hash_table_insert(stacks->ids, key, known = g_new0(struct known, 1));
	return known;
}

static void parse_options(struct call *call, char *options)
{
	for (const char *option; (option = strsep(&options, ","));) {
		if (g_str_equal(option, "pause"))
			call->flags |= WP_FRAME_PAUSE;
		else if (g_str_equal(option, "poll"))
			call->flags |= WP_FRAME_POLL_LOOP;
		else if (g_str_equal(option, "atomic"))
			call->flags |= WP_FRAME_ATOMIC;
		else if (g_str_equal(option, "store"))
			call->flags |= WP_FRAME_STORE;
		else if (g_str_equal(option, "load"))
			call->flags |= WP_FRAME_LOAD;
		else if (g_str_equal(option, "stream"))
			call->flags |= WP_FRAME_STREAM;
		else if (g_str_equal(option, "short"))
			call->flags |= WP_FRAME_SHORT_BLOCK;
		else if (g_str_equal(option, "open"))
			call->flags |= WP_FRAME_OPEN_BLOCK;
		else if (g_str_equal(option, "inlined"))
			call->inlined = true;
		else if (g_str_equal(option, "symbol"))
			call->symbol = true;
		else if (g_str_has_prefix(option, "callee="))
			call->callee = option + strlen("callee=");
		else
			g_error("a frame has the unknown option '%s'", option);
	}
}

static struct call parse_call(char *text)
{
	struct call call = {.module = DEFAULT_MODULE};
	char *options = g_str_has_suffix(text, "}") ? strrchr(text, '{') : NULL;

	if (options) {
		text[strlen(text) - 1] = '\0';
		*options = '\0';
		parse_options(&call, options + 1);
	}
	if (strchr(text, '!'))
		call.module = strsep(&text, "!");
	call.name = strsep(&text, "@");
	char *colon = text ? strrchr(text, ':') : NULL;
	if (colon) {
		*colon = '\0';
		call.line = strtoul(colon + 1, NULL, 10);
	}
	call.file = text;
	return call;
}

static uint32_t define_module(struct wp_stack_text *stacks, const char *name)
{
	struct known *known = look_up(stacks, g_strconcat("M", name, NULL));

	if (!known->id) {
		g_autofree char *path = g_strconcat(strpbrk(name, "/[") ? "" : "/usr/lib/", name, NULL);
		struct wp_module module = {.path = wp_writer_string(stacks->writer, path)};

		if (g_str_has_prefix(name, "[kernel"))
			module.kind = WP_MODULE_KERNEL;
		else if (g_str_equal(name, "[vdso]"))
			module.kind = WP_MODULE_VDSO;
		known->id = wp_writer_module(stacks->writer, &module);
	}
	return known->id;
}

static const struct known *define_function(struct wp_stack_text *stacks, const struct call *call,
                                           uint32_t module)
{
	struct known *known = look_up(stacks, g_strdup_printf("F%u %s", module, call->name));
	bool unnamed = g_str_has_prefix(call->name, "0x");
	uint64_t start = unnamed ? strtoull(call->name, NULL, 16) : known->start;

	if (call->symbol)
		known = look_up(stacks, g_strdup_printf("Y%u %s", module, call->name));
	if (known->id)
		return known;
	g_autofree char *base = g_path_get_basename(call->module);
	g_autofree char *name =
		unnamed ? g_strconcat(base, "+", call->name, NULL) : g_strdup(call->name);
	known->start = unnamed || start ? start : (stacks->next_start += FUNCTION_SIZE);

	struct wp_function function = {
		.start = known->start,
		.size = FUNCTION_SIZE,
		.module = module,
		.line = call->line,
		.flags = unnamed ? WP_FUNCTION_UNNAMED : 0,
	};
	function.name = wp_writer_string(stacks->writer, name);
	function.file = wp_writer_string(stacks->writer, call->file);
	known->id = wp_writer_function(stacks->writer, &function);
	return known;
}

/* Adds a real function, or one inlined into those before it, to `frame`. */
static void add_call(struct wp_stack_text *stacks, struct wp_frame *frame, const struct call *call)
{
	if (g_str_equal(call->name, "[cut]")) {
		frame->flags = WP_FRAME_CUT;
		return;
	}
	frame->flags |= call->flags;
	frame->callee = wp_writer_string(stacks->writer, call->callee);
	if (!call->inlined)
		frame->module = define_module(stacks, call->module);
	if (g_str_equal(call->name, "?"))
		return;

	const struct known *function = define_function(stacks, call, frame->module);
	struct wp_location location = {function->id, wp_writer_string(stacks->writer, call->file),
	                               call->line, frame->location};
	frame->location = wp_writer_location(stacks->writer, &location);
	if (!call->inlined)
		frame->address = function->start + call->line % FUNCTION_SIZE;
}

static uint32_t push_frame(struct wp_stack_text *stacks, uint32_t stack,
                           const struct wp_frame *frame)
{
	struct known *known =
		look_up(stacks, g_strdup_printf("A%u %u %u %u", frame->module, frame->flags,
	                                    frame->location, frame->callee));

	if (!known->id)
		known->id = wp_writer_frame(stacks->writer, frame);
	return wp_writer_stack(stacks->writer, stack, known->id);
}

uint32_t wp_stack_text_define(struct wp_stack_text *stacks, const char *text)
{
	if (!text || !*text)
		return 0;
	struct known *known = look_up(stacks, g_strconcat("S", text, NULL));
	if (known->id)
		return known->id;

	g_auto(GStrv) parts = g_strsplit(text, ";", -1);
	struct wp_frame frame = {0};
	uint32_t stack = 0;
	for (size_t i = 0; parts[i]; i++) {
		struct call call = parse_call(parts[i]);

		if (i > 0 && !call.inlined) {
			frame.flags |= frame.flags & WP_FRAME_CUT ? 0 : WP_FRAME_CALL;
			stack = push_frame(stacks, stack, &frame);
			frame = (struct wp_frame){0};
		}
		add_call(stacks, &frame, &call);
	}
	return known->id = push_frame(stacks, stack, &frame);
}
