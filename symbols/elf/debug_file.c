#include "symbols/elf/debug_file.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/elf/user.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define TIME_LIMIT "DEBUGINFOD_MAXTIME"

/* Keeps `fd` if it has `build_id`, or, for a binary without one, `checksum`. */
static int keep_if_matching(int fd, const char *build_id, uint32_t checksum)
{
	if (fd < 0)
		return -1;

	g_autoptr(WpImage) image = wp_image_new(fd);
	g_autofree char *found = image ? wp_image_build_id(image) : NULL;

	if (image && (build_id ? g_strcmp0(found, build_id) == 0
	                       : crc32_z(0, image->bytes, image->size) == checksum))
		return fd;
	close(fd);
	return -1;
}

/* `attempt` 0 looks in the container, and 1 here. */
static int open_under_root(struct wp_binary_place place, const char *path, int attempt)
{
	errno = ENOENT;
	if (attempt)
		return wp_open_regular(AT_FDCWD, path, 0);
	return place.root < 0 ? -1 : wp_open_regular(place.root, path + strspn(path, "/"), 0);
}

static int open_first_matching(const GPtrArray *paths, struct wp_binary_place place,
                               const char *build_id, uint32_t checksum, char **problem)
{
	g_autofree char *first_problem = NULL;

	for (guint i = 0; i < 2 * paths->len; i++) {
		const char *path = paths->pdata[i / 2];
		int fd = open_under_root(place, path, (int)i % 2);
		const char *reason = fd >= 0           ? "is damaged, or of another build"
		                     : errno == EACCES ? "may not be read"
		                                       : NULL;

		if (keep_if_matching(fd, build_id, checksum) >= 0)
			return fd;
		if (reason && !first_problem)
			first_problem = g_strdup_printf("its debug file %s %s", path, reason);
	}
	if (problem)
		*problem = g_steal_pointer(&first_problem);
	return -1;
}

static char *path_by_build_id(const char *build_id)
{
	return g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
}

int wp_debug_file_open(const struct wp_image *binary, struct wp_binary_place place, char **problem)
{
	g_autofree char *build_id = wp_image_build_id(binary);
	g_autofree char *directory = g_path_get_dirname(place.path);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	GElf_Word checksum = 0;
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &checksum);

	if (build_id)
		g_ptr_array_add(paths, path_by_build_id(build_id));
	if (link && !strchr(link, '/')) {
		g_autofree char *beside = g_build_filename(directory, link, NULL);

		g_ptr_array_add(paths, g_build_filename(directory, ".debug", link, NULL));
		g_ptr_array_add(paths, g_build_filename(DEBUG_ROOT, directory, link, NULL));
		if (strcmp(beside, place.path) != 0)
			g_ptr_array_add(paths, g_steal_pointer(&beside));
	}
	return open_first_matching(paths, place, build_id, checksum, problem);
}

/* With its links followed. It leads nowhere for a copy in memory. */
static char *real_path_of(int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	return g_file_read_link(link, NULL) ?: g_strdup("");
}

static char *relative_to(const char *file, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(file);

	return g_build_filename(path[0] == '/' ? "/" : directory, path, NULL);
}

int wp_shared_debug_file_open(int debug_fd, const char *link, const char *build_id,
                              struct wp_binary_place place)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *debug_path = real_path_of(debug_fd);

	g_ptr_array_add(paths, relative_to(debug_path, link));
	g_ptr_array_add(paths, relative_to(place.path, link));
	g_ptr_array_add(paths, path_by_build_id(build_id));
	return open_first_matching(paths, place, build_id, 0, NULL);
}

/* A package has no build id. Each unit in it has an id, which is checked when it is used. */
int wp_debug_package_open(int debug_fd, struct wp_binary_place place)
{
	g_autofree char *debug_path = real_path_of(debug_fd);
	const char *beside[] = {place.path, debug_path};
	int fd = -1;

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(beside) && fd < 0; i++) {
		g_autofree char *path = g_strconcat(beside[i / 2], ".dwp", NULL);

		fd = open_under_root(place, path, (int)i % 2);
	}
	return fd;
}

/* The library is loaded on request, since it brings curl and thirty others with it. */
struct wp_debuginfod {
	debuginfod_client *client;
	typeof(debuginfod_find_debuginfo) *find;
	typeof(debuginfod_end) *end;
	int64_t remaining_us;
	int64_t deadline_us; /* of the request under way */
};

/* The progress callback is given nothing but the library's client. */
static _Thread_local const struct wp_debuginfod *requesting;

static int is_past_deadline(debuginfod_client *client G_GNUC_UNUSED, long done G_GNUC_UNUSED,
                            long total G_GNUC_UNUSED)
{
	return g_get_monotonic_time() >= requesting->deadline_us;
}

/* Newer libraries do not call back until a server has answered, so each request also gets a limit
 * in whole seconds, which only the environment can give. Adding a variable may move the environment
 * under other threads, but changing one does not. */
void wp_debuginfod_prepare(void)
{
	g_setenv(TIME_LIMIT, "0", false);
}

#define LOOK_UP(library, function) ((typeof(function) *)dlsym(library, #function))

struct wp_debuginfod *wp_debuginfod_new(unsigned seconds, GError **error)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");

	if (!servers || !*servers) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "DEBUGINFOD_URLS names no server");
		return NULL;
	}

	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	debuginfod_client *client = library ? LOOK_UP(library, debuginfod_begin)() : NULL;

	if (!client) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "libdebuginfod is not installed");
		return NULL;
	}
	LOOK_UP(library, debuginfod_set_progressfn)(client, is_past_deadline);

	struct wp_debuginfod made = {.client = client,
	                             .find = LOOK_UP(library, debuginfod_find_debuginfo),
	                             .end = LOOK_UP(library, debuginfod_end),
	                             .remaining_us = (int64_t)seconds * G_USEC_PER_SEC};

	return g_memdup2(&made, sizeof made);
}

void wp_debuginfod_free(struct wp_debuginfod *client)
{
	if (client)
		client->end(client->client);
	g_free(client);
}

bool wp_debuginfod_out_of_time(const struct wp_debuginfod *client)
{
	return client->remaining_us <= 0;
}

int wp_debuginfod_fetch(struct wp_debuginfod *client, const char *build_id)
{
	if (wp_debuginfod_out_of_time(client))
		return -1;

	g_autofree char *seconds =
		g_strdup_printf("%" PRId64, (client->remaining_us + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC);

	g_setenv(TIME_LIMIT, seconds, true);
	client->deadline_us = g_get_monotonic_time() + client->remaining_us;
	requesting = client;

	int fd = client->find(client->client, (const unsigned char *)build_id, 0, NULL);

	client->remaining_us = client->deadline_us - g_get_monotonic_time();
	return keep_if_matching(fd, build_id, 0);
}
