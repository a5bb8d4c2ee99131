/* A site's tag is its frame's id, and a module's tag is its own, so a stack that was seen before
 * costs two table lookups a frame: one for the site, one for the stack that it gives. Most frames
 * have the caller that they had last time, which spares the search of the writer's tree. */
#include "collector/pipeline/stacks.h"

#include <inttypes.h>

#include "collector/pipeline/naming.h"
#include "collector/python/python.h"
#include "symbols/elf/catalog.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/image.h"
#include "symbols/elf/proc.h"
#include "symbols/unwind/unwind.h"

/* With the root of a cut stack, these stay within the depth that a reader accepts. */
#define MAX_USER_FRAMES 896
#define MAX_KERNEL_FRAMES 127
#define MAX_NOTED_FILES 5

/* The stack that a frame last stood on, and the one that this gave. */
struct push {
	uint32_t parent, stack;
};

struct wp_stacks {
	struct wp_writer *writer;
	const struct wp_abi *abi;
	struct wp_user *user;
	struct wp_catalog *catalog;
	struct wp_naming *naming; /* NULL once finished */
	GHashTable *spaces;       /* by pid */
	GHashTable *module_ids;   /* by identity_of(): a module can be dropped and loaded again */
	struct wp_code_module *kernel;
	struct wp_python *python;
	GArray *last_pushes; /* by frame */
	uint32_t cut_stack;  /* 0 until needed */
	unsigned n_noted_files;
	bool offline;
	struct wp_step steps[MAX_USER_FRAMES];
};

struct wp_stacks *wp_stacks_new(struct wp_writer *writer, const struct wp_stacks_options *options)
{
	const struct wp_stacks_options defaults = {0};
	struct wp_stacks *stacks = g_new0(struct wp_stacks, 1);

	options = options ?: &defaults;
	wp_image_survive_truncation();
	stacks->writer = writer;
	stacks->abi = wp_abi_of(options->machine ?: WP_OWN_MACHINE);
	stacks->user = options->as_user ? wp_user_new(options->uid, options->gid) : NULL;
	stacks->catalog = wp_catalog_new(stacks->user, options->offline);
	if (options->same_kernel)
		wp_catalog_share_vdso(stacks->catalog);
	stacks->offline = options->offline;
	if (options->debuginfod_seconds)
		wp_debuginfod_prepare();
	stacks->naming = wp_naming_start(writer, stacks->user, options);
	stacks->spaces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)wp_space_free);
	stacks->module_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	stacks->last_pushes = g_array_new(false, true, sizeof(struct push));
	stacks->kernel = wp_module_new(WP_ORIGIN_KERNEL, "[kernel]");
	stacks->python = wp_python_new(writer);
	return stacks;
}

void wp_stacks_finish(struct wp_stacks *stacks)
{
	if (stacks->naming)
		wp_python_finish(stacks->python);
	g_clear_pointer(&stacks->naming, wp_naming_finish);
}

void wp_stacks_free(struct wp_stacks *stacks)
{
	if (!stacks)
		return;
	wp_stacks_finish(stacks);
	g_hash_table_unref(stacks->spaces);
	g_hash_table_unref(stacks->module_ids);
	g_array_unref(stacks->last_pushes);
	wp_module_unref(stacks->kernel);
	wp_python_free(stacks->python);
	wp_catalog_free(stacks->catalog);
	wp_user_free(stacks->user);
	g_free(stacks);
}

struct wp_python *wp_stacks_python(struct wp_stacks *stacks)
{
	return stacks->python;
}

static struct wp_space *space_of(struct wp_stacks *stacks, uint32_t pid)
{
	return g_hash_table_lookup(stacks->spaces, GUINT_TO_POINTER(pid));
}

void wp_stacks_open_file(struct wp_stacks *stacks, const struct wp_mapping *mapping)
{
	g_autoptr(WpCodeModule) module = wp_catalog_reserve(stacks->catalog, mapping);

	wp_python_mapped(stacks->python, mapping->pid, module);
}

bool wp_stacks_map(struct wp_stacks *stacks, const struct wp_mapping *mapping)
{
	struct wp_code_module *module = wp_catalog_find(stacks->catalog, mapping);

	wp_python_mapped(stacks->python, mapping->pid, module);
	if (!space_of(stacks, mapping->pid))
		g_hash_table_insert(stacks->spaces, GUINT_TO_POINTER(mapping->pid), wp_space_new());
	return wp_space_map(space_of(stacks, mapping->pid), mapping, module);
}

static void map_listed(const struct wp_mapping *mapping, void *stacks)
{
	wp_stacks_map(stacks, mapping);
}

bool wp_stacks_map_process(struct wp_stacks *stacks, uint32_t pid, GError **error)
{
	return stacks->offline || wp_process_mappings(pid, map_listed, stacks, error);
}

void wp_stacks_fork(struct wp_stacks *stacks, uint32_t parent_pid, uint32_t child_pid)
{
	const struct wp_space *parent = space_of(stacks, parent_pid);

	if (parent_pid != child_pid)
		g_hash_table_replace(stacks->spaces, GUINT_TO_POINTER(child_pid),
		                     parent ? wp_space_copy(parent) : wp_space_new());
}

void wp_stacks_exec(struct wp_stacks *stacks, uint32_t pid)
{
	wp_stacks_exit(stacks, pid);
}

void wp_stacks_exit(struct wp_stacks *stacks, uint32_t pid)
{
	g_hash_table_remove(stacks->spaces, GUINT_TO_POINTER(pid));
}

static char *identity_of(const struct wp_code_module *module)
{
	const struct stat *status = &module->status;

	if (module->build_id)
		return g_strconcat(module->build_id, module->fd < 0 ? "?" : " ", module->path, NULL);
	return g_strdup_printf("%jd %jd.%ld %s", (intmax_t)status->st_size,
	                       (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec, module->path);
}

static void note_unreadable(struct wp_stacks *stacks, const struct wp_code_module *module)
{
	g_autofree char *key = g_strdup_printf(WP_PROP_NOTE "names.file%u", stacks->n_noted_files++);
	g_autofree char *sentence =
		g_strdup_printf("%s could not be read (%s), so it has no names and stacks end there.",
	                    module->path, module->problem);

	wp_writer_property(stacks->writer, key, sentence);
}

static void define_module(struct wp_stacks *stacks, struct wp_code_module *module)
{
	static const uint32_t kinds[] = {[WP_ORIGIN_FILE] = WP_MODULE_ELF,
	                                 [WP_ORIGIN_VDSO] = WP_MODULE_VDSO,
	                                 [WP_ORIGIN_JIT] = WP_MODULE_JIT,
	                                 [WP_ORIGIN_KERNEL] = WP_MODULE_KERNEL};

	if (module->tag)
		return;

	g_autofree char *identity = identity_of(module);

	module->tag = GPOINTER_TO_UINT(g_hash_table_lookup(stacks->module_ids, identity));
	if (module->tag)
		return;

	struct wp_module definition = {wp_writer_string(stacks->writer, module->path),
	                               wp_writer_string(stacks->writer, module->build_id),
	                               kinds[module->kind]};

	module->tag = wp_writer_module(stacks->writer, &definition);
	if (module->kind != WP_ORIGIN_JIT)
		g_hash_table_insert(stacks->module_ids, g_steal_pointer(&identity),
		                    GUINT_TO_POINTER(module->tag));
	if (module->problem && stacks->n_noted_files < MAX_NOTED_FILES)
		note_unreadable(stacks, module);
}

static uint32_t define_frame(struct wp_stacks *stacks, const struct wp_step *step)
{
	struct wp_code_module *module = step->module;
	bool is_offset = module->kind == WP_ORIGIN_FILE && module->fd < 0;

	define_module(stacks, module);

	struct wp_frame frame = {
		.address = step->address,
		.module = module->tag,
		.flags = (step->call ? WP_FRAME_CALL : 0) | (is_offset ? WP_FRAME_FILE_OFFSET : 0),
	};

	step->site->tag = wp_writer_frame(stacks->writer, &frame);
	wp_naming_request(stacks->naming,
	                  (struct wp_name_request){module, step->address, step->site->tag,
	                                           step->call ? WP_NAME_CALL : WP_NAME_PC});
	return step->site->tag;
}

static uint32_t push_step(struct wp_stacks *stacks, uint32_t stack, const struct wp_step *step)
{
	uint32_t frame = step->site->tag ?: define_frame(stacks, step);

	if (frame >= stacks->last_pushes->len)
		g_array_set_size(stacks->last_pushes, frame + 1);

	struct push *last = &g_array_index(stacks->last_pushes, struct push, frame);
	if (!last->stack || last->parent != stack)
		*last = (struct push){stack, wp_writer_stack(stacks->writer, stack, frame)};
	return last->stack;
}

static uint32_t write_steps(struct wp_stacks *stacks, size_t count, bool complete)
{
	if (!complete && !stacks->cut_stack) {
		uint32_t frame = wp_writer_frame(stacks->writer, &(struct wp_frame){.flags = WP_FRAME_CUT});

		stacks->cut_stack = wp_writer_stack(stacks->writer, 0, frame);
	}

	uint32_t root = complete ? 0 : stacks->cut_stack, stack = root;

	for (size_t i = count; i-- > 0;)
		stack = push_step(stacks, stack, &stacks->steps[i]);
	wp_python_unwound(stacks->python, stack, root, stacks->steps, count);
	return stack;
}

uint32_t wp_stacks_unwind(struct wp_stacks *stacks, uint32_t pid, const struct wp_capture *capture,
                          struct wp_stack_proof *proof)
{
	struct wp_stack_proof unwanted;

	proof = proof ?: &unwanted;

	size_t count = wp_unwind(space_of(stacks, pid), stacks->abi, capture, stacks->steps,
	                         MAX_USER_FRAMES, proof);

	return write_steps(stacks, count, proof->complete);
}

uint32_t wp_stacks_from_chain(struct wp_stacks *stacks, uint32_t pid, const uint64_t *addresses,
                              size_t count)
{
	const struct wp_space *space = space_of(stacks, pid);
	bool complete = false;
	bool call = false;
	size_t depth = 0;

	while (!complete && depth < MIN(count, MAX_USER_FRAMES) &&
	       wp_step_at(space, addresses[depth], call, &stacks->steps[depth])) {
		const struct wp_rule *rule = stacks->steps[depth++].site->rule;

		complete = rule->kind == WP_RULE_ENTRY;
		call = !rule->signal;
	}
	return write_steps(stacks, depth, complete);
}

uint32_t wp_stacks_add_kernel(struct wp_stacks *stacks, uint32_t user_stack,
                              const uint64_t *addresses, size_t count)
{
	uint32_t stack = user_stack;

	for (size_t i = MIN(count, MAX_KERNEL_FRAMES); i-- > 0;) {
		struct wp_step step = {stacks->kernel, NULL, addresses[i] - (i > 0), i > 0};

		step.site = wp_module_site(stacks->kernel, step.address, step.call);
		stack = push_step(stacks, stack, &step);
	}
	return stack;
}

void wp_stacks_name_object(struct wp_stacks *stacks, uint32_t pid, uint64_t address,
                           uint32_t object)
{
	const struct wp_space *space = space_of(stacks, pid);
	const struct wp_region *region = space ? wp_space_find_data(space, address) : NULL;

	if (region && wp_python_is_gil(region->module, address - region->bias))
		wp_writer_name_object(stacks->writer, object, wp_writer_string(stacks->writer, "[GIL]"));
	else if (region)
		wp_naming_request(stacks->naming,
		                  (struct wp_name_request){region->module, address - region->bias, object,
		                                           WP_NAME_OBJECT});
}
