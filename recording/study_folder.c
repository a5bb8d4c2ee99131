#include "recording/study_folder.h"

#include <stdlib.h>
#include <string.h>

#include "recording/format.h"

#define MANIFEST "study.ini"
#define GROUP "study"

void wp_study_manifest_clear(struct wp_study_manifest *manifest)
{
	g_free(manifest->command);
	g_free(manifest->settings);
	g_free(manifest->programs);
	*manifest = (struct wp_study_manifest){0};
}

bool wp_study_manifest_read(const char *folder, struct wp_study_manifest *manifest)
{
	g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
	g_autoptr(GKeyFile) file = g_key_file_new();

	if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL))
		return false;
	*manifest = (struct wp_study_manifest){
		.command = g_key_file_get_value(file, GROUP, "command", NULL),
		.settings = g_key_file_get_value(file, GROUP, "settings", NULL),
		.programs = g_key_file_get_value(file, GROUP, "programs", NULL),
		.weak = g_key_file_get_boolean(file, GROUP, "weak", NULL),
		.finished = g_key_file_get_boolean(file, GROUP, "finished", NULL),
	};
	return manifest->command;
}

bool wp_study_manifest_write(const char *folder, const struct wp_study_manifest *manifest,
                             GError **error)
{
	g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
	g_autoptr(GKeyFile) file = g_key_file_new();
	gsize size;

	g_key_file_set_value(file, GROUP, "command", manifest->command);
	g_key_file_set_value(file, GROUP, "settings", manifest->settings);
	g_key_file_set_value(file, GROUP, "programs", manifest->programs);
	g_key_file_set_boolean(file, GROUP, "weak", manifest->weak);
	g_key_file_set_boolean(file, GROUP, "finished", manifest->finished);

	g_autofree char *text = g_key_file_to_data(file, &size, NULL);

	/* As private as the recordings, since it has the command's arguments too. */
	return g_file_set_contents_full(path, text, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
	                                error);
}

char *wp_study_path(const char *folder, uint32_t threads, uint32_t run, const char *suffix)
{
	g_autofree char *name = g_strdup_printf("threads-%u.run-%u%s", threads, run, suffix);

	return g_build_filename(folder, name, NULL);
}

uint32_t wp_study_threads_of(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	if (!g_regex_match_simple("^threads-[0-9]{1,9}\\.run-[0-9]+\\.data$", name, G_REGEX_RAW, 0))
		return 0;

	guint64 threads = g_ascii_strtoull(name + strlen("threads-"), NULL, 10);

	return threads <= WP_MAX_CPUS ? threads : 0;
}

static int compare_paths(gconstpointer left, gconstpointer right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

char **wp_study_recordings(const char *folder, GError **error)
{
	g_autoptr(GDir) listing = g_dir_open(folder, 0, error);

	if (!listing)
		return NULL;

	GPtrArray *paths = g_ptr_array_new();

	for (const char *name; (name = g_dir_read_name(listing));)
		if (name[0] != '.' && g_str_has_suffix(name, WP_STUDY_RECORDING))
			g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	g_ptr_array_sort(paths, compare_paths);
	g_ptr_array_add(paths, NULL);
	return (char **)g_ptr_array_free(paths, false);
}
