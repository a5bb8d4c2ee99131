#include "collector/sources/hooks/inject.h"

#include <stdlib.h>
#include <unistd.h>

#include "collector/os/system.h"

#if defined(__aarch64__)
#define MULTIARCH "aarch64-linux-gnu"
#else
#define MULTIARCH "x86_64-linux-gnu"
#endif

const char *const wp_hooks_mode_names[] = {
	[WP_HOOKS_AUTO] = "auto",
	[WP_HOOKS_ON] = "on",
	[WP_HOOKS_OFF] = "off",
	[WP_HOOKS_MODE_COUNT] = NULL,
};

/* From the folder of the wallprof binary: the build tree, then the usual installations, which may
 * have been moved as a whole. The last is where `make install` was told to put the library. */
static const char *const folders[] = {
	".", "../lib/wallprof", "../lib", "../lib64", ("../lib/" MULTIARCH), WP_LIBDIR,
};

static char *find_library(void)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *home = g_path_get_dirname(program ?: "/");

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *folder = g_canonicalize_filename(folders[i], home);
		g_autofree char *path = g_build_filename(folder, WP_HOOKS_FILE, NULL);

		if (access(path, R_OK) == 0)
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* A library that was built for a newer C library would stop every program that it is put into, so
 * a shell tries it first. */
static bool try_library(const char *library, GError **error)
{
	g_autofree char *variable = g_strconcat("LD_PRELOAD=", library, NULL);
	g_autofree char *output = NULL, *complaint = NULL;

	if (!g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", "echo", NULL}, (char *[]){variable, NULL},
	                  G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &output, &complaint, NULL, error))
		return false;
	return (*output && !*complaint) ||
	       wp_fail(error, "%s does not load here (%s); build it on this machine", library,
	               g_strchomp(complaint));
}

static bool set_up(struct wp_preload *preload, const char *command, GError **error)
{
	g_autofree char *library = find_library();
	struct wp_preload_addition addition;

	if (!library)
		return wp_fail(error,
		               WP_HOOKS_FILE " is neither beside wallprof nor in ../lib; install it");
	if (!wp_preload_init(preload, library))
		return wp_fail(error, "%s cannot be preloaded; move it to a path with no space, : or $",
		               library);
	wp_preload_choose(preload, command, true, environ, &addition);
	if (!addition.text[0])
		return wp_fail(error, "'%s' is static, 32-bit, unreadable or made for another C library",
		               command);
	return try_library(library, error);
}

bool wp_hooks_prepare(struct wp_preload *preload, enum wp_hooks_mode mode, const char *command,
                      GError **error)
{
	g_autoptr(GError) obstacle = NULL;

	if (mode != WP_HOOKS_OFF && set_up(preload, command, &obstacle))
		return true;
	preload->library[0] = 0;
	return mode != WP_HOOKS_ON ||
	       wp_fail(error, "the hooks cannot load: %s. With --hooks auto, sampling serves instead",
	               obstacle->message);
}

void wp_hooks_exec(const struct wp_preload *preload, char *const *command)
{
	struct wp_preload_addition addition;

	wp_preload_choose(preload, command[0], true, environ, &addition);
	void *room = g_alloca(wp_preload_size(environ, &addition));
	execvpe(command[0], command, wp_preload_environment(environ, &addition, room));
}
