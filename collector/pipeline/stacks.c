/* A site's tag is its frame's id, and a module's tag is its own, so a stack that was seen before
 * costs two lookups a frame: one for the site, and one in the writer's tree. */
#include "collector/pipeline/stacks.h"

#include <inttypes.h>

#include "collector/pipeline/naming.h"
#include "collector/python/python.h"
#include "symbols/elf/catalog.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/image.h"
#include "symbols/elf/proc.h"
#include "symbols/unwind/unwind.h"

/* One frame is kept for a cut stack's root. */
#define MAX_KERNEL_FRAMES (WP_MAX_STACK_DEPTH - WP_MAX_USER_FRAMES - 1)
#define MAX_NOTED_FILES 5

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
	GHashTable *remapped; /* pids, since wp_stacks_begin_walks(); NULL before the first */
	uint32_t cut_stack;   /* 0 until needed */
	unsigned n_noted_files;
	bool offline;
	struct wp_stack_proof proof; /* of the last walk whose caller wanted none */
	struct wp_step steps[WP_MAX_USER_FRAMES];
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
	stacks->kernel = wp_module_new(WP_ORIGIN_KERNEL, "[kernel]");
	stacks->python = wp_python_new(writer, stacks->user);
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
	g_clear_pointer(&stacks->remapped, g_hash_table_unref);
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

static void note_remapped(struct wp_stacks *stacks, uint32_t pid)
{
	if (stacks->remapped)
		g_hash_table_add(stacks->remapped, GUINT_TO_POINTER(pid));
}

static struct wp_space *space_of(const struct wp_stacks *stacks, uint32_t pid)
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
	note_remapped(stacks, mapping->pid);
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

	note_remapped(stacks, child_pid);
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
	note_remapped(stacks, pid);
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

/* Puts the first `count` steps, which are innermost first, on top of `stack`. */
static uint32_t push_steps(struct wp_stacks *stacks, uint32_t stack, const struct wp_step *steps,
                           size_t count)
{
	uint32_t frames[WP_MAX_USER_FRAMES];

	for (size_t i = 0; i < count; i++) {
		const struct wp_step *step = &steps[count - 1 - i];

		frames[i] = step->site->tag ?: define_frame(stacks, step);
	}
	return count ? wp_writer_stack_frames(stacks->writer, stack, frames, count) : stack;
}

/* Follows the steps from the outermost, for as long as the recording has their stack. */
static void find_known_part(const struct wp_stacks *stacks, struct wp_walk *walk)
{
	uint32_t stack = walk->complete ? 0 : stacks->cut_stack, left = walk->n_steps;

	for (uint32_t i = 0; i < walk->n_steps; i++)
		walk->in_python |= walk->steps[i].module->python != NULL;
	for (; left && (stack || walk->complete); left--) {
		uint32_t frame = walk->steps[left - 1].site->tag;
		uint32_t inner = frame ? wp_writer_find_stack(stacks->writer, stack, frame) : 0;

		if (!inner)
			break;
		stack = inner;
	}
	walk->known = stack;
	walk->n_new = left;
}

void wp_stacks_begin_walks(struct wp_stacks *stacks)
{
	stacks->remapped = stacks->remapped ?: g_hash_table_new(NULL, NULL);
	g_hash_table_remove_all(stacks->remapped);
}

void wp_stacks_walk(const struct wp_stacks *stacks, uint32_t pid, const struct wp_capture *capture,
                    struct wp_step *steps, struct wp_stack_proof *proof, struct wp_walk *walk)
{
	const struct wp_space *space = space_of(stacks, pid);
	struct wp_capture own = *capture;
	size_t count;

	/* The memory may be a loan, and be recalled meanwhile: see loans.h. */
	do {
		own.stack = __atomic_load_n(&capture->stack, __ATOMIC_ACQUIRE);
		count = wp_unwind(space, stacks->abi, &own, steps, WP_MAX_USER_FRAMES, proof);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (own.stack != __atomic_load_n(&capture->stack, __ATOMIC_RELAXED));
	*walk =
		(struct wp_walk){.steps = steps, .n_steps = count, .pid = pid, .complete = proof->complete};
	find_known_part(stacks, walk);
}

bool wp_stacks_walk_holds(const struct wp_stacks *stacks, const struct wp_walk *walk, uint32_t pid)
{
	return walk->pid == pid && !g_hash_table_contains(stacks->remapped, GUINT_TO_POINTER(pid));
}

uint32_t wp_stacks_write_walk(struct wp_stacks *stacks, const struct wp_walk *walk)
{
	if (!walk->complete && !stacks->cut_stack) {
		uint32_t frame = wp_writer_frame(stacks->writer, &(struct wp_frame){.flags = WP_FRAME_CUT});

		stacks->cut_stack = wp_writer_stack(stacks->writer, 0, frame);
	}

	uint32_t root = walk->complete ? 0 : stacks->cut_stack;
	uint32_t stack = push_steps(stacks, walk->known ?: root, walk->steps, walk->n_new);

	if (walk->in_python)
		wp_python_unwound(stacks->python, stack, root, walk->steps, walk->n_steps);
	return stack;
}

uint32_t wp_stacks_unwind(struct wp_stacks *stacks, uint32_t pid, const struct wp_capture *capture,
                          struct wp_stack_proof *proof)
{
	struct wp_walk walk;

	if (!proof)
		wp_unwind_prefetch(capture, proof = &stacks->proof);
	wp_stacks_walk(stacks, pid, capture, stacks->steps, proof, &walk);
	return wp_stacks_write_walk(stacks, &walk);
}

uint32_t wp_stacks_from_chain(struct wp_stacks *stacks, uint32_t pid, const uint64_t *addresses,
                              size_t count)
{
	const struct wp_space *space = space_of(stacks, pid);
	bool complete = false;
	bool call = false;
	size_t depth = 0;

	while (!complete && depth < MIN(count, WP_MAX_USER_FRAMES) &&
	       wp_step_at(space, addresses[depth], call, &stacks->steps[depth])) {
		const struct wp_rule *rule = stacks->steps[depth++].site->rule;

		complete = rule->kind == WP_RULE_ENTRY;
		call = !rule->signal;
	}

	struct wp_walk walk = {.steps = stacks->steps, .n_steps = depth, .complete = complete};
	find_known_part(stacks, &walk);
	return wp_stacks_write_walk(stacks, &walk);
}

uint32_t wp_stacks_add_kernel(struct wp_stacks *stacks, uint32_t user_stack,
                              const uint64_t *addresses, size_t count)
{
	count = MIN(count, MAX_KERNEL_FRAMES);
	for (size_t i = 0; i < count; i++) {
		uint64_t address = addresses[i] - (i > 0);

		stacks->steps[i] = (struct wp_step){
			stacks->kernel, wp_module_site(stacks->kernel, address, i > 0), address, i > 0};
	}
	return push_steps(stacks, user_stack, stacks->steps, count);
}

bool wp_stacks_is_global(struct wp_stacks *stacks, uint32_t pid, uint64_t address)
{
	const struct wp_space *space = space_of(stacks, pid);

	return space && wp_space_find_data(space, address);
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
