#include "collector/builds/watch.h"

#include <string.h>

#include "collector/builds/facts.h"
#include "collector/builds/make.h"
#include "collector/builds/ninja.h"
#include "collector/builds/sandbox.h"
#include "symbols/elf/user.h"

#define LEAST_ASKING_US (2 * G_USEC_PER_SEC)
#define ASKING_SHARE 10 /* one part in this many of the run's time is allowed on top */

struct tool {
	struct wp_invocation invocation;
	bool is_make;
	bool trusted; /* it ran as the user or as root, so the user may run its makefile's code */
	uint32_t thread;
	struct wp_tool_children children;
};

struct child_place {
	struct tool *tool;
	size_t index;
};

struct wp_build_watch {
	enum wp_build_graphs mode;
	uid_t uid;
	gid_t gid;
	GPtrArray *tools;
	GHashTable *live_tools, *live_children; /* by process: struct tool, struct child_place */
};

static void clear_invocation(struct wp_invocation *invocation)
{
	g_free(invocation->path);
	g_free(invocation->directory);
	g_strfreev(invocation->arguments);
	g_strfreev(invocation->environment);
}

static void free_tool(void *data)
{
	struct tool *tool = data;

	clear_invocation(&tool->invocation);
	wp_tool_children_clear(&tool->children);
	g_free(tool);
}

struct wp_build_watch *wp_build_watch_new(enum wp_build_graphs mode, uid_t uid, gid_t gid)
{
	struct wp_build_watch *watch = g_new(struct wp_build_watch, 1);

	*watch = (struct wp_build_watch){mode,
	                                 uid,
	                                 gid,
	                                 g_ptr_array_new_with_free_func(free_tool),
	                                 g_hash_table_new(NULL, NULL),
	                                 g_hash_table_new_full(NULL, NULL, NULL, g_free)};
	return watch;
}

void wp_build_watch_free(struct wp_build_watch *watch)
{
	if (!watch)
		return;
	g_ptr_array_unref(watch->tools);
	g_hash_table_unref(watch->live_tools);
	g_hash_table_unref(watch->live_children);
	g_free(watch);
}

static bool is_make(const char *path)
{
	return g_strv_contains((const char *[]){"make", "gmake", NULL}, basename(path));
}

static bool is_ninja(const char *path)
{
	return g_strv_contains((const char *[]){"ninja", "ninja-build", "samu", NULL}, basename(path));
}

bool wp_build_needs_environment(const char *path)
{
	return is_make(path);
}

void wp_build_watch_fork(struct wp_build_watch *watch, uint32_t parent, uint32_t child,
                         uint32_t thread, uint64_t time)
{
	struct tool *tool = g_hash_table_lookup(watch->live_tools, GUINT_TO_POINTER(parent));

	if (!tool)
		return;
	struct child_place place = {tool, tool->children.n};
	wp_tool_children_add(&tool->children, (struct wp_tool_child){
											  .start = time, .end = UINT64_MAX, .thread = thread});
	g_hash_table_insert(watch->live_children, GUINT_TO_POINTER(child),
	                    g_memdup2(&place, sizeof(place)));
}

static struct wp_tool_child *live_child(const struct wp_build_watch *watch, uint32_t process)
{
	const struct child_place *place =
		g_hash_table_lookup(watch->live_children, GUINT_TO_POINTER(process));

	return place ? &place->tool->children.at[place->index] : NULL;
}

static char **split(const char *joined)
{
	return g_strsplit(joined ?: "", (const char[]){WP_ARGUMENT_SEPARATOR, 0}, -1);
}

void wp_build_watch_exec(struct wp_build_watch *watch, const struct wp_build_exec *exec)
{
	void *key = GUINT_TO_POINTER(exec->process);
	struct wp_tool_child *child = live_child(watch, exec->process);

	if (watch->mode == WP_BUILD_GRAPHS_OFF || !exec->arguments || !exec->directory)
		return;
	if (child && !child->keys[0])
		wp_tool_child_set_command(child, exec->path, exec->arguments);
	if (!is_make(exec->path) && !is_ninja(exec->path)) {
		g_hash_table_remove(watch->live_tools, key);
		return;
	}

	/* make execs itself again after it has remade a makefile. */
	struct tool *tool = g_hash_table_lookup(watch->live_tools, key);
	if (!tool) {
		tool = g_new0(struct tool, 1);
		g_ptr_array_add(watch->tools, tool);
		g_hash_table_insert(watch->live_tools, key, tool);
	}
	clear_invocation(&tool->invocation);
	tool->invocation = (struct wp_invocation){g_strdup(exec->path), g_strdup(exec->directory),
	                                          split(exec->arguments), split(exec->environment)};
	tool->is_make = is_make(exec->path);
	tool->trusted = exec->environment && (exec->uid == watch->uid || exec->uid == 0);
	tool->thread = exec->thread;
}

void wp_build_watch_exit(struct wp_build_watch *watch, uint32_t process, uint64_t time)
{
	struct wp_tool_child *child = live_child(watch, process);

	if (child)
		child->end = time;
	g_hash_table_remove(watch->live_children, GUINT_TO_POINTER(process));
	g_hash_table_remove(watch->live_tools, GUINT_TO_POINTER(process));
}

/* Why make is not asked, or NULL. */
static const char *obstacle(const struct wp_build_watch *watch, const struct tool *tool,
                            int64_t deadline_us)
{
	if (!tool->trusted)
		return "make ran as another user, so it was not asked for its dependencies.";
	if (watch->mode == WP_BUILD_GRAPHS_ON)
		return NULL;
	if (!wp_sandbox_available())
		return "make was not asked for its dependencies, since this kernel has no Landlock to keep "
			   "it from writing. '--build-graph on' asks it anyway.";
	if (g_get_monotonic_time() >= deadline_us)
		return "Asking make for its dependencies took too long, so some are missing. "
			   "'--build-graph on' waits for all.";
	return NULL;
}

void wp_build_watch_write(struct wp_build_watch *watch, struct wp_writer *writer, uint64_t wall_ns)
{
	g_autoptr(WpUser) user = watch->tools->len ? wp_user_new(watch->uid, watch->gid) : NULL;
	int64_t deadline_us =
		watch->mode == WP_BUILD_GRAPHS_ON
			? INT64_MAX
			: g_get_monotonic_time() + LEAST_ASKING_US + (int64_t)(wall_ns / 1000 / ASKING_SHARE);
	const char *note = NULL;

	if (!wp_user_enter(user))
		return;
	for (guint i = 0; i < watch->tools->len; i++) {
		struct tool *tool = watch->tools->pdata[i];
		g_autoptr(WpBuildGraph) graph = NULL;

		if (!tool->children.n)
			continue;
		if (!tool->is_make)
			graph = wp_ninja_read(&tool->invocation);
		else if (!obstacle(watch, tool, deadline_us))
			graph = wp_make_ask(&tool->invocation, deadline_us);
		if (graph)
			wp_write_build_graph(writer, tool->thread, graph, &tool->children);
		else if (tool->is_make)
			note = note ?: obstacle(watch, tool, deadline_us);
	}
	wp_user_leave(user);
	if (note)
		wp_writer_property(writer, WP_PROP_NOTE "builds", note);
}
