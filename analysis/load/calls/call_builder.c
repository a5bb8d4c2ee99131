/* A node's class follows from its parent's and its own function's role, so one pass from the roots
 * judges every stack. A callback from a runtime is work, unless it is under a spin function.
 *
 * A sample is a spin if it is at a pause or in a polling loop, under a function that only
 * spins, or inside an OpenMP or MPI runtime with nothing on the way there that is known to be work.
 */
#include "analysis/load/calls/call_builder.h"

#include <string.h>

#include "analysis/load/calls/callbacks.h"
#include "analysis/load/calls/described_functions.h"
#include "analysis/load/calls/openmp_frames.h"

#define MAX_DEPTH 4096

struct function_key {
	const char *module_path, *name, *file;
};

struct node_key {
	const char *file;
	uint32_t parent, function, line;
	bool inlined;
	bool in_spin_loop; /* the sampled instruction is part of a spin loop */
	uint8_t access;    /* enum wp_access */
};

struct wp_call_builder {
	const struct wp_tables *tables;
	const struct wp_runtimes *runtimes;
	struct wp_calls *calls;
	GArray *functions, *roles; /* by function */
	GArray *nodes, *classes;   /* by node */
	GHashTable *function_ids, *node_ids;
	GHashTable *mpi_twins;   /* by function: the same as part of an MPI call, see callbacks.h */
	bool *called_by_program; /* by module of the recording */
	GStringChunk *names;
	uint32_t *described;   /* see described_functions.h */
	uint32_t *function_of; /* by function of the recording; 0 until first used */
	uint32_t *node_of;     /* by stack of the recording */
	uint32_t cut;          /* the function that marks a cut stack */
};

static guint hash_function(gconstpointer data)
{
	const struct function_key *key = data;

	return g_str_hash(key->name) * 31 + g_str_hash(key->module_path);
}

static gboolean same_function(gconstpointer left, gconstpointer right)
{
	const struct function_key *a = left, *b = right;

	return g_str_equal(a->name, b->name) && g_str_equal(a->module_path, b->module_path) &&
	       g_str_equal(a->file, b->file);
}

static guint hash_node(gconstpointer data)
{
	const struct node_key *key = data;

	return (key->parent * 0x9e3779b1U + key->function) * 0x85ebca6bU + key->line;
}

static gboolean same_node(gconstpointer left, gconstpointer right)
{
	const struct node_key *a = left, *b = right;

	return a->parent == b->parent && a->function == b->function && a->line == b->line &&
	       a->inlined == b->inlined && a->in_spin_loop == b->in_spin_loop &&
	       a->access == b->access && (a->file == b->file || g_str_equal(a->file, b->file));
}

static uint32_t add_function(struct wp_call_builder *builder, struct wp_call_function function)
{
	struct wp_role role =
		wp_runtimes_role(builder->runtimes, function.module_path, function.name, function.code);
	function.code = role.code;
	function.pool = role.pool;
	function.duty = role.duty;
	function.runtime = role.runtime;
	g_array_append_val(builder->functions, function);
	g_array_append_val(builder->roles, role);
	builder->calls->functions = (struct wp_call_function *)builder->functions->data;
	builder->calls->n_functions = builder->functions->len;
	return builder->functions->len - 1;
}

static uint32_t intern_function(struct wp_call_builder *builder, struct wp_call_function function)
{
	struct function_key key = {function.module_path, function.name, function.file};
	void *id;

	if (g_hash_table_lookup_extended(builder->function_ids, &key, NULL, &id))
		return GPOINTER_TO_UINT(id);
	const char *slash = strrchr(function.module_path, '/');
	function.module = slash ? slash + 1 : function.module_path;
	g_hash_table_insert(builder->function_ids, g_memdup2(&key, sizeof(key)),
	                    GUINT_TO_POINTER(builder->functions->len));
	return add_function(builder, function);
}

static uint32_t marker(struct wp_call_builder *builder, const char *name)
{
	return intern_function(
		builder, (struct wp_call_function){
					 .name = name, .module_path = "", .file = "", .code = WP_CODE_MARKER});
}

static struct wp_call_function function_in(const struct wp_tables *tables, uint32_t module,
                                           const char *name)
{
	uint32_t kind = tables->modules[module].kind;

	return (struct wp_call_function){
		.name = name,
		.module_path = tables->strings[tables->modules[module].path],
		.file = "",
		.code =
			kind == WP_MODULE_KERNEL || kind == WP_MODULE_VDSO ? WP_CODE_SYSTEM : WP_CODE_PROGRAM,
	};
}

/* `host` is the code of the function that this one was inlined into. */
static uint32_t recorded_function(struct wp_call_builder *builder, uint32_t id, enum wp_code host)
{
	const struct wp_tables *tables = builder->tables;
	const struct wp_function *recorded = &tables->functions[builder->described[id]];

	if (builder->function_of[id])
		return builder->function_of[id];
	if (!recorded->name)
		return marker(builder, "[unknown]");
	struct wp_call_function function =
		function_in(tables, recorded->module, tables->strings[recorded->name]);
	function.file = tables->strings[recorded->file];
	function.line = recorded->line;
	function.unnamed = recorded->flags & WP_FUNCTION_UNNAMED;
	if (host == WP_CODE_OPENMP || host == WP_CODE_MPI)
		function.code = host;
	return builder->function_of[id] = intern_function(builder, function);
}

/* A frame that was never named stands for its whole module, so as not to make a row an address. */
static uint32_t nameless_function(struct wp_call_builder *builder, const struct wp_frame *frame)
{
	struct wp_call_function function = function_in(builder->tables, frame->module, NULL);

	if (!*function.module_path)
		return marker(builder, "[unknown]");
	g_autofree char *base = g_path_get_basename(function.module_path);
	g_autofree char *name = g_strconcat(base, "+?", NULL);
	function.name = g_string_chunk_insert_const(builder->names, name);
	function.unnamed = true;
	return intern_function(builder, function);
}

/* The function that stands for `id` where the frame under `parent` runs it. */
static uint32_t assign_to_mpi(struct wp_call_builder *builder, uint32_t parent,
                              const struct wp_frame *caller, const struct wp_frame *frame,
                              uint32_t id)
{
	const struct wp_stack_class *above = &wp_call_builder_classes(builder)[parent];
	struct wp_call_function function = builder->calls->functions[id];

	if (function.code != WP_CODE_PROGRAM ||
	    (above->runtime != WP_CODE_MPI &&
	     !wp_is_mpi_entry(builder->tables->strings[caller->callee])) ||
	    g_array_index(builder->roles, struct wp_role, id).runtime ||
	    wp_is_callback(builder->calls, parent, &function,
	                   above->reason == WP_REASON_BARRIER &&
	                       builder->called_by_program[frame->module]))
		return id;

	uint32_t twin = GPOINTER_TO_UINT(g_hash_table_lookup(builder->mpi_twins, GUINT_TO_POINTER(id)));

	if (!twin) {
		function.code = WP_CODE_MPI;
		twin = add_function(builder, function);
		g_hash_table_insert(builder->mpi_twins, GUINT_TO_POINTER(id), GUINT_TO_POINTER(twin));
	}
	return twin;
}

static struct wp_stack_class derive_class(const struct wp_stack_class *above,
                                          const struct wp_role *role, uint32_t id,
                                          bool in_spin_loop)
{
	struct wp_stack_class derived = {.body = above->body};

	if (role->code == WP_CODE_PROGRAM) {
		if (above->callees_spin && !role->works)
			derived = *above;
		else if (!derived.body && above->runtime == WP_CODE_OPENMP)
			derived.body = id;
	} else {
		derived = *above;
		if (!derived.runtime && role->code != WP_CODE_SYSTEM && role->code != WP_CODE_MARKER) {
			derived.runtime = role->code;
			derived.reason = WP_REASON_NONE;
		}
	}
	/* A runtime's entry point says what it waits for, whatever it calls to do so. In system code
	 * the innermost name does: a condition variable that takes its mutex back waits for a lock. */
	if (role->reason && (!derived.runtime || (!derived.reason && role->code == derived.runtime)))
		derived.reason = role->reason;
	if (role->works && role->code != WP_CODE_SYSTEM)
		derived.yielding = derived.callees_spin = false;
	derived.yielding |= role->spins;
	derived.callees_spin |= role->spins && role->code != WP_CODE_SYSTEM;
	derived.working |= role->works && role->code != WP_CODE_PROGRAM;
	derived.in_spin_loop = in_spin_loop;
	derived.spinning =
		in_spin_loop || derived.yielding ||
		(!derived.working && (derived.runtime == WP_CODE_OPENMP || derived.runtime == WP_CODE_MPI));
	return derived;
}

static struct wp_node derive_node(const struct wp_call_builder *builder, const struct node_key *key,
                                  uint32_t id)
{
	const struct wp_calls *calls = builder->calls;
	const struct wp_node *above = &calls->nodes[key->parent];
	const struct wp_role *role = &g_array_index(builder->roles, struct wp_role, key->function);
	bool owned = wp_calls_function(calls, above->owner)->code == WP_CODE_PROGRAM;
	struct wp_node node = {
		.parent = key->parent,
		.function = key->function,
		.file = key->file,
		.line = key->line,
		.owner = id,
		.region = above->region,
		.depth = above->depth + 1,
		.flags = (above->flags & ~WP_NODE_INLINED) | (key->inlined ? WP_NODE_INLINED : 0),
		.access = key->access,
	};

	if (key->function == builder->cut)
		node.flags |= WP_NODE_CUT;
	if (role->code != WP_CODE_PROGRAM && owned) {
		node.owner = above->owner;
		node.entry = above->entry ? above->entry : id;
		if (role->opens_region)
			node.region = node.owner;
	}
	if (role->code == WP_CODE_OPENMP && !owned && !(node.flags & WP_NODE_CUT))
		node.flags |= WP_NODE_WORKER;
	return node;
}

static void append_node(struct wp_call_builder *builder, const struct wp_node *node,
                        const struct wp_stack_class *classes)
{
	g_array_append_vals(builder->nodes, node, 1);
	g_array_append_vals(builder->classes, classes, 1);
	builder->calls->nodes = (struct wp_node *)builder->nodes->data;
	builder->calls->n_nodes = builder->nodes->len;
}

static struct node_key key_of(const struct wp_call_builder *builder, uint32_t id)
{
	const struct wp_node *node = &builder->calls->nodes[id];

	return (struct node_key){
		.file = node->file,
		.parent = node->parent,
		.function = node->function,
		.line = node->line,
		.inlined = node->flags & WP_NODE_INLINED,
		.in_spin_loop = wp_call_builder_classes(builder)[id].in_spin_loop,
		.access = node->access,
	};
}

/* Deep stacks that share little make long chains, in which each node directly follows its parent.
 * Such a node is found there, and is kept out of the table, which would triple its size. */
static uint32_t find_node(const struct wp_call_builder *builder, const struct node_key *key)
{
	uint32_t next = key->parent + 1;

	if (next == builder->nodes->len)
		return 0;
	struct node_key following = key_of(builder, next);
	return same_node(key, &following)
	           ? next
	           : GPOINTER_TO_UINT(g_hash_table_lookup(builder->node_ids, key));
}

static uint32_t intern_node(struct wp_call_builder *builder, struct node_key key)
{
	uint32_t id = find_node(builder, &key);

	if (id)
		return id;
	if (builder->calls->nodes[key.parent].depth >= MAX_DEPTH)
		return key.parent;
	id = builder->nodes->len;
	struct wp_node node = derive_node(builder, &key, id);
	struct wp_stack_class derived = derive_class(
		&wp_call_builder_classes(builder)[key.parent],
		&g_array_index(builder->roles, struct wp_role, key.function), id, key.in_spin_loop);
	append_node(builder, &node, &derived);
	if (id != key.parent + 1)
		g_hash_table_insert(builder->node_ids, g_memdup2(&key, sizeof(key)), GUINT_TO_POINTER(id));
	return id;
}

static uint32_t bare_node(struct wp_call_builder *builder, uint32_t parent, uint32_t function,
                          bool in_spin_loop)
{
	return intern_node(builder, (struct node_key){.file = "",
	                                              .parent = parent,
	                                              .function = function,
	                                              .in_spin_loop = in_spin_loop});
}

/* Entry points of stripped libraries jump to nameless code and leave no frame. The caller's call
 * through the PLT still names them. */
static uint32_t restore_entry(struct wp_call_builder *builder, uint32_t parent,
                              const struct wp_frame *caller, const struct wp_frame *frame,
                              uint32_t function)
{
	const struct wp_call_function *reached = &builder->calls->functions[function];
	const char *called = builder->tables->strings[caller->callee];
	bool in_runtime = reached->code == WP_CODE_OPENMP || reached->code == WP_CODE_MPI;

	/* MPI_Send is an alias of PMPI_Send, hence the suffix. */
	if (!*called || caller->module == frame->module || !(reached->unnamed || in_runtime) ||
	    g_str_has_suffix(reached->name, called))
		return parent;
	uint32_t entry = intern_function(builder, function_in(builder->tables, frame->module, called));

	return bare_node(builder, parent, assign_to_mpi(builder, parent, caller, frame, entry), false);
}

static enum wp_access access_at(const struct wp_frame *frame)
{
	enum wp_access access = WP_ACCESS_COUNT - 1;

	while (access && !(frame->flags & wp_frame_access_flag(access)))
		access--;
	return frame->flags & WP_FRAME_CALL ? WP_ACCESS_NONE : access;
}

/* The function that stands for `id`, a nameless one of an OpenMP runtime, under `parent`. */
static uint32_t name_by_activity(struct wp_call_builder *builder, uint32_t parent, uint32_t id,
                                 bool in_spin_loop)
{
	struct wp_call_function function = builder->calls->functions[id];

	if (function.code != WP_CODE_OPENMP || !function.unnamed)
		return id;
	function.name = wp_runtime_frame_name(
		&wp_call_builder_classes(builder)[parent], in_spin_loop,
		wp_calls_function(builder->calls, builder->calls->nodes[parent].owner)->code !=
			WP_CODE_PROGRAM);
	function.unnamed = false;
	return intern_function(builder, function);
}

/* A function that only opens a region jumps to the runtime, and leaves no frame. The region's body
 * is named after it, so it is put back above the runtime's frames, which end at `parent`. */
static uint32_t restore_opener(struct wp_call_builder *builder, uint32_t parent,
                               const struct wp_stack *stack, uint32_t body)
{
	struct wp_call_function opener = builder->calls->functions[body];
	const struct wp_node above = builder->calls->nodes[parent];
	ptrdiff_t length =
		above.entry && above.region == above.owner ? wp_outlined_parent_length(opener.name) : 0;

	if (length <= 0 || !wp_entered_by_tail_call(builder->tables, stack->parent) ||
	    strncmp(wp_calls_function(builder->calls, above.owner)->name, opener.name, length) == 0)
		return parent;
	g_autofree char *name = g_strndup(opener.name, length);

	opener.name = g_string_chunk_insert_const(builder->names, name);
	uint32_t node =
		intern_node(builder, (struct node_key){.file = opener.file,
	                                           .parent = above.owner,
	                                           .function = intern_function(builder, opener),
	                                           .line = opener.line});
	return wp_call_builder_graft(builder, node, above.entry, parent);
}

static uint32_t add_stack(struct wp_call_builder *builder, const struct wp_stack *stack)
{
	const struct wp_tables *tables = builder->tables;
	const struct wp_frame *frame = &tables->frames[stack->frame];
	const struct wp_frame *caller = wp_frame_outside_hooks(tables, stack->parent);
	bool in_spin_loop =
		!(frame->flags & WP_FRAME_CALL) && (frame->flags & (WP_FRAME_PAUSE | WP_FRAME_POLL_LOOP));
	const struct wp_location *chain[WP_MAX_INLINE_DEPTH];
	uint32_t node = builder->node_of[stack->parent];
	size_t depth = 0;

	if (!stack->frame || (frame->flags & WP_FRAME_CUT))
		return bare_node(builder, node, builder->cut, false);
	if (wp_is_hook_frame(tables, frame))
		return frame->flags & WP_FRAME_CALL
		           ? node
		           : bare_node(builder, node, marker(builder, WP_HOOKS_MARKER), false);
	for (uint32_t at = frame->location; at && depth < WP_MAX_INLINE_DEPTH;
	     at = tables->locations[at].inlined_into)
		chain[depth++] = &tables->locations[at];
	uint32_t outer = depth ? recorded_function(builder, chain[depth - 1]->function, WP_CODE_PROGRAM)
	                       : nameless_function(builder, frame);
	if (wp_is_hooks_clock(tables, stack->parent, builder->calls->functions[outer].name))
		node = bare_node(builder, node, marker(builder, WP_HOOKS_MARKER), false);
	uint32_t parent = node;
	enum wp_code host = builder->calls->functions[outer].code;

	outer = assign_to_mpi(builder, parent, caller, frame, outer);
	node =
		restore_entry(builder, restore_opener(builder, node, stack, outer), caller, frame, outer);

	uint32_t named = name_by_activity(builder, node, outer, in_spin_loop);
	if (!depth || named != outer)
		return bare_node(builder, node, named, in_spin_loop);
	for (size_t i = depth; i-- > 0;)
		node = intern_node(builder, (struct node_key){
										.file = tables->strings[chain[i]->file],
										.parent = node,
										.function = assign_to_mpi(
											builder, parent, caller, frame,
											recorded_function(builder, chain[i]->function, host)),
										.line = chain[i]->line,
										.inlined = i + 1 < depth,
										.in_spin_loop = in_spin_loop && i == 0,
										.access = i == 0 ? access_at(frame) : WP_ACCESS_NONE,
									});
	return node;
}

struct wp_call_builder *wp_call_builder_new(const struct wp_tables *tables,
                                            const struct wp_runtimes *runtimes,
                                            struct wp_calls *calls)
{
	struct wp_call_builder *builder = g_new(struct wp_call_builder, 1);

	*builder = (struct wp_call_builder){
		.tables = tables,
		.runtimes = runtimes,
		.calls = calls,
		.functions = g_array_new(FALSE, FALSE, sizeof(struct wp_call_function)),
		.roles = g_array_new(FALSE, FALSE, sizeof(struct wp_role)),
		.nodes = g_array_new(FALSE, FALSE, sizeof(struct wp_node)),
		.classes = g_array_new(FALSE, FALSE, sizeof(struct wp_stack_class)),
		.function_ids = g_hash_table_new_full(hash_function, same_function, g_free, NULL),
		.node_ids = g_hash_table_new_full(hash_node, same_node, g_free, NULL),
		.mpi_twins = g_hash_table_new(NULL, NULL),
		.called_by_program = wp_modules_called_by_program(tables),
		.names = g_string_chunk_new(1024),
		.described = wp_described_functions(tables),
		.function_of = g_new0(uint32_t, tables->n_functions),
		.node_of = g_new0(uint32_t, tables->n_stacks),
	};
	marker(builder, "[no stack]");
	builder->cut = marker(builder, "[cut]");
	append_node(builder, &(struct wp_node){.file = ""}, &(struct wp_stack_class){0});
	for (uint32_t stack = 1; stack < tables->n_stacks; stack++)
		builder->node_of[stack] = add_stack(builder, &tables->stacks[stack]);
	return builder;
}

void wp_call_builder_finish(struct wp_call_builder *builder)
{
	g_clear_pointer(&builder->classes, g_array_unref);
	g_clear_pointer(&builder->node_ids, g_hash_table_unref);
	g_clear_pointer(&builder->node_of, g_free);
}

void wp_call_builder_free(struct wp_call_builder *builder)
{
	if (!builder)
		return;
	wp_call_builder_finish(builder);
	g_array_unref(builder->functions);
	g_array_unref(builder->roles);
	g_array_unref(builder->nodes);
	g_hash_table_unref(builder->function_ids);
	g_hash_table_unref(builder->mpi_twins);
	g_free(builder->called_by_program);
	g_string_chunk_free(builder->names);
	g_free(builder->described);
	g_free(builder->function_of);
	g_free(builder);
}

const uint32_t *wp_call_builder_nodes(const struct wp_call_builder *builder)
{
	return builder->node_of;
}

const struct wp_stack_class *wp_call_builder_classes(const struct wp_call_builder *builder)
{
	return (const struct wp_stack_class *)builder->classes->data;
}

uint32_t wp_call_builder_marker(struct wp_call_builder *builder, uint32_t parent, const char *name)
{
	return bare_node(builder, parent, marker(builder, name), false);
}

uint32_t wp_call_builder_region(struct wp_call_builder *builder, uint32_t parent, const char *name)
{
	g_autofree char *label = g_strdup_printf("[region %s]", name);
	uint32_t function = marker(builder, g_string_chunk_insert_const(builder->names, label));

	builder->calls->functions[function].region = name;
	return bare_node(builder, parent, function, false);
}

uint32_t wp_call_builder_graft(struct wp_call_builder *builder, uint32_t parent, uint32_t top,
                               uint32_t node)
{
	uint32_t chain[MAX_DEPTH];
	size_t depth = 0;

	for (; node >= top; node = builder->calls->nodes[node].parent)
		chain[depth++] = node;
	while (depth-- > 0) {
		struct node_key key = key_of(builder, chain[depth]);

		key.parent = parent;
		parent = intern_node(builder, key);
	}
	return parent;
}
