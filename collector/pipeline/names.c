/* Symbols are cheap, and every frame is named from them at once. Debug information is dear, and
 * CPU time spent on it during the run is taken from the program under study. So it has a small
 * allowance; a frame that finds that used up waits with its module, and is named again when there
 * is time, or at the end. (An idle-priority thread would do no better: starved while it held a
 * lock, it would hold up unwinding.)
 *
 * JIT frames wait in the same way, as some runtimes write their perf map only when they exit. */
#include "collector/pipeline/names.h"

#include <malloc.h>
#include <time.h>

#include "recording/openmp.h"
#include "symbols/names/kallsyms.h"
#include "symbols/names/namer.h"
#include "symbols/names/perf_map.h"
#include "symbols/names/source.h"

#define FIRST_ALLOWANCE_NS 1000000
#define ALLOWANCE_NS_PER_US 1 /* 0.1% of one CPU */
#define MAX_OPEN_MODULES 64
#define MAX_SYMBOL_BYTES (32 << 20)
#define MAX_SOURCE_BYTES (WP_MAX_INFLATED_BYTES + (8 << 20))
#define MAX_RESIDENT_FILE_BYTES (48 << 20)
#define MAX_NOTED_MODULES 5
#define FRAMES_PER_MEMORY_CHECK 32

struct open_module {
	struct wp_code_module *module; /* a reference */
	struct wp_namer *namer;        /* at most one of these two */
	struct wp_perf_map *perf_map;
	GArray *waiting; /* requests to serve again */
};

struct wp_names {
	struct wp_writer *writer;
	bool may_read;
	struct wp_kallsyms *kallsyms;
	struct wp_debuginfod *debuginfod;
	unsigned debuginfod_seconds;
	GQueue open;       /* the last used first */
	GHashTable *noted; /* the modules whose debug information could not be read */
	int64_t started_us;
	int64_t spent_ns; /* on debug information */
	bool run_over;
	uint64_t n_frames;
};

/* Frees `sentence`. */
static void note(struct wp_names *names, const char *key, char *sentence)
{
	g_autofree char *full_key = g_strconcat(WP_PROP_NOTE "names.", key, NULL);

	wp_writer_property(names->writer, full_key, sentence);
	g_free(sentence);
}

struct wp_names *wp_names_new(struct wp_writer *writer, const struct wp_user *user,
                              const struct wp_stacks_options *options)
{
	struct wp_names *names = g_new0(struct wp_names, 1);
	g_autoptr(GError) error = NULL;

	names->writer = writer;
	names->noted = g_hash_table_new(NULL, NULL);
	/* At once: nearly every run needs it, and the collector is still starting. */
	names->kallsyms =
		options->offline && !options->same_kernel ? NULL : wp_kallsyms_read(WP_KALLSYMS);
	/* For good, since libdw opens some files by itself. */
	names->may_read = wp_user_enter(user);
	names->debuginfod_seconds = options->debuginfod_seconds;
	if (names->may_read && options->debuginfod_seconds)
		names->debuginfod = wp_debuginfod_new(options->debuginfod_seconds, &error);
	if (error)
		note(names, "debuginfod",
		     g_strdup_printf("No debug information was downloaded: %s.", error->message));
	names->started_us = g_get_monotonic_time();
	return names;
}

static uint32_t write_location(struct wp_writer *writer, uint32_t module,
                               const struct wp_code_name *name)
{
	uint32_t outer = 0;

	for (unsigned i = 0; i < name->depth; i++) {
		const struct wp_source_place *place = &name->places[i];
		struct wp_function function = {
			.start = i == 0 ? name->start : 0,
			.size = i == 0 ? name->size : 0,
			.name = wp_writer_string(writer, place->function),
			.module = module,
			.file = wp_writer_string(writer, place->declared_file),
			.line = place->declared_line,
			.flags = i == 0 && name->unnamed ? WP_FUNCTION_UNNAMED : 0,
		};
		struct wp_location location = {wp_writer_function(writer, &function),
		                               wp_writer_string(writer, place->file), place->line, outer};

		outer = wp_writer_location(writer, &location);
	}
	return outer;
}

static void write_name(struct wp_writer *writer, const struct wp_name_request *request,
                       const struct wp_code_name *name)
{
	wp_writer_name_frame(
		writer, request->id, write_location(writer, request->module->tag, name),
		wp_writer_string(writer, name->callee),
		(name->spin.pause ? WP_FRAME_PAUSE : 0) | (name->spin.poll_loop ? WP_FRAME_POLL_LOOP : 0) |
			wp_frame_access_flag(name->access) | wp_frame_block_flag(name->single));
}

/* Debug information goes from the module that was used longest ago. That of `in_use` is spared
 * until it passes the limit by itself. */
static void limit_memory(struct wp_names *names, struct wp_namer *in_use)
{
	bool too_many_pages = wp_resident_file_bytes() > MAX_RESIDENT_FILE_BYTES;
	size_t bytes = wp_namer_source_bytes(in_use);
	bool closed = bytes > MAX_SOURCE_BYTES + MAX_SOURCE_BYTES / 8;

	if (closed)
		wp_namer_close_source(in_use);
	if (too_many_pages)
		wp_namer_release_pages(in_use);
	for (GList *link = names->open.head; link; link = link->next) {
		struct wp_namer *namer = ((struct open_module *)link->data)->namer;

		if (!namer || namer == in_use)
			continue;
		if (too_many_pages)
			wp_namer_release_pages(namer);
		bytes += wp_namer_source_bytes(namer);
		if (bytes > MAX_SOURCE_BYTES && wp_namer_source_bytes(namer)) {
			wp_namer_close_source(namer);
			closed = true;
		}
	}
	if (closed)
		malloc_trim(0);
}

static int64_t thread_cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool can_afford_source(const struct wp_names *names, const struct wp_namer *namer)
{
	int64_t allowance_ns =
		FIRST_ALLOWANCE_NS + (g_get_monotonic_time() - names->started_us) * ALLOWANCE_NS_PER_US;

	return names->run_over || names->spent_ns + wp_namer_source_cost_ns(namer) < allowance_ns;
}

static void name_from_file(struct wp_names *names, struct wp_namer *namer,
                           const struct wp_name_request *request, bool with_source)
{
	bool call = request->kind == WP_NAME_CALL;
	bool opens_source = with_source && wp_namer_source_cost_ns(namer) > 0;
	struct wp_code_name name;

	wp_namer_name_function(namer, request->address, call, &name);
	if (with_source) {
		int64_t start = thread_cpu_ns();

		wp_namer_add_source(namer, request->address, &name);
		names->spent_ns += thread_cpu_ns() - start;
	}
	write_name(names->writer, request, &name);
	if (opens_source || ++names->n_frames % FRAMES_PER_MEMORY_CHECK == 0)
		limit_memory(names, namer);
}

/* Returns false if all that is known is the module. */
static bool name_from_list(struct wp_names *names, const struct open_module *open,
                           const struct wp_name_request *request)
{
	struct wp_code_name name;
	bool found = open->perf_map ? wp_perf_map_name(open->perf_map, request->address, &name)
	                            : open->module->kind == WP_ORIGIN_KERNEL && names->kallsyms &&
	                                  wp_kallsyms_name(names->kallsyms, request->address, &name);
	g_autofree char *whole_module = found ? NULL : wp_whole_module_name(open->module->path);

	if (!found) {
		wp_code_name_init(&name, whole_module, 0, 0);
		name.unnamed = true;
	}
	write_name(names->writer, request, &name);
	return found;
}

static void serve(struct wp_names *names, struct open_module *open,
                  const struct wp_name_request *request)
{
	bool done = true;

	if (request->kind == WP_NAME_OBJECT) {
		g_autofree char *name =
			open->namer ? wp_namer_variable(open->namer, request->address) : NULL;

		if (name)
			wp_writer_name_object(names->writer, request->id,
			                      wp_writer_string(names->writer, name));
	} else if (open->namer) {
		bool has_source = wp_namer_source_cost_ns(open->namer) >= 0;

		done = !has_source || can_afford_source(names, open->namer);
		name_from_file(names, open->namer, request, has_source && done);
	} else {
		done = name_from_list(names, open, request) || !open->perf_map;
	}
	if (!done)
		g_array_append_val(open->waiting, *request);
}

/* Takes in what has happened to the module's file. Returns whether it can give names. */
static bool refresh(struct wp_names *names, struct open_module *open)
{
	if (open->perf_map)
		wp_perf_map_update(open->perf_map);
	if (open->module->fd >= 0 && !wp_module_readable(open->module)) {
		g_clear_pointer(&open->namer, wp_namer_free);
		note(names, "overwritten",
		     g_strdup_printf("%s was overwritten during the run, so some of its names are missing.",
		                     open->module->path));
	}
	return open->namer || open->perf_map;
}

static int compare_requests(gconstpointer a, gconstpointer b)
{
	const struct wp_name_request *left = a;
	const struct wp_name_request *right = b;

	if (left->module != right->module)
		return (uintptr_t)left->module < (uintptr_t)right->module ? -1 : 1;
	return (left->address > right->address) - (left->address < right->address);
}

/* In order of address, so that each compilation unit is read once, however short memory is. */
static void serve_waiting(struct wp_names *names, struct open_module *open, bool all)
{
	guint done = 0;

	if (open->waiting->len == 0 || !refresh(names, open))
		return;
	if (all)
		g_array_sort(open->waiting, compare_requests);
	while (done < open->waiting->len && (all || can_afford_source(names, open->namer))) {
		const struct wp_name_request *request =
			&g_array_index(open->waiting, struct wp_name_request, done++);

		if (open->namer)
			name_from_file(names, open->namer, request, true);
		else
			name_from_list(names, open, request);
	}
	g_array_remove_range(open->waiting, 0, done);
}

static void note_problem(struct wp_names *names, const struct open_module *open)
{
	const char *problem = open->namer ? wp_namer_problem(open->namer) : NULL;
	void *id = GUINT_TO_POINTER(open->module->tag);

	if (!problem || !g_hash_table_add(names->noted, id))
		return;

	guint count = g_hash_table_size(names->noted);
	g_autofree char *key = g_strdup_printf("debug%u", MIN(count, MAX_NOTED_MODULES + 1));

	if (count <= MAX_NOTED_MODULES)
		note(names, key,
		     g_strdup_printf("%s lacks source lines or names: %s.", open->module->path, problem));
	else
		note(names, key,
		     g_strdup_printf("The debug information of %u more could not be read either.",
		                     count - MAX_NOTED_MODULES));
}

static void close_oldest(struct wp_names *names)
{
	struct open_module *open = g_queue_pop_tail(&names->open);

	serve_waiting(names, open, true);
	note_problem(names, open);
	wp_namer_free(open->namer);
	wp_perf_map_free(open->perf_map);
	wp_module_unref(open->module);
	g_array_unref(open->waiting);
	g_free(open);
}

static size_t symbol_bytes(const struct wp_names *names)
{
	size_t bytes = 0;

	for (const GList *link = names->open.head; link; link = link->next) {
		const struct open_module *open = link->data;

		bytes += (open->namer ? wp_namer_symbol_bytes(open->namer) : 0) +
		         (open->perf_map ? wp_perf_map_bytes(open->perf_map) : 0);
	}
	return bytes;
}

static struct open_module *open_module(struct wp_names *names, struct wp_code_module *module)
{
	for (GList *link = names->open.head; link; link = link->next) {
		if (((struct open_module *)link->data)->module == module) {
			g_queue_unlink(&names->open, link);
			g_queue_push_head_link(&names->open, link);
			return link->data;
		}
	}
	while (names->open.length >= MAX_OPEN_MODULES || symbol_bytes(names) > MAX_SYMBOL_BYTES)
		close_oldest(names);

	struct open_module *open = g_new0(struct open_module, 1);

	open->module = wp_module_ref(module);
	open->waiting = wp_name_requests_new();
	if (names->may_read && module->jit.directory >= 0)
		open->perf_map = wp_perf_map_new(&module->jit);
	else if (names->may_read && wp_module_readable(module))
		open->namer =
			wp_namer_new_at(module->fd, (struct wp_binary_place){module->path, module->root}, -1,
		                    names->debuginfod);
	g_queue_push_head(&names->open, open);
	return open;
}

GArray *wp_name_requests_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct wp_name_request));
}

void wp_names_serve(struct wp_names *names, GArray *requests, bool run_over)
{
	struct open_module *open = NULL;

	names->run_over = run_over;
	g_array_sort(requests, compare_requests);
	for (guint i = 0; i < requests->len; i++) {
		const struct wp_name_request *request = &g_array_index(requests, struct wp_name_request, i);

		if (!open || open->module != request->module) {
			open = open_module(names, request->module);
			refresh(names, open);
		}
		serve(names, open, request);
		wp_module_unref(request->module);
	}
	g_array_unref(requests);
	for (GList *link = names->open.head; link && !run_over; link = link->next) {
		open = link->data;
		if (open->namer && can_afford_source(names, open->namer))
			serve_waiting(names, open, false);
	}
}

void wp_names_finish(struct wp_names *names)
{
	while (names->open.length > 0)
		close_oldest(names);
	if (names->debuginfod && wp_debuginfod_out_of_time(names->debuginfod))
		note(names, "debuginfod",
		     g_strdup_printf("Some debug information was not downloaded within the limit of %u s.",
		                     names->debuginfod_seconds));
	wp_debuginfod_free(names->debuginfod);
	wp_kallsyms_free(names->kallsyms);
	g_hash_table_unref(names->noted);
	g_free(names);
}
