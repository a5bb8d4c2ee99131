#include "analysis/scale/load.h"

#include "analysis/scale/checks.h"
#include "recording/study_folder.h"

struct loader {
	const struct wp_study_source *source;
	GPtrArray *files, *measurements;
	struct wp_study_manifest *manifest; /* all zeros unless the files are of one study's folder */
};

static bool add_path(GPtrArray *files, const char *path, GError **error)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
		g_ptr_array_add(files, g_strdup(path));
		return true;
	}
	g_auto(GStrv) found = wp_study_recordings(path, error);

	if (found && !*found)
		g_set_error(error, WP_STUDY_ERROR, 0,
		            "%s holds no recordings: none of its files ends in " WP_STUDY_RECORDING
		            "\nName the files themselves, or run the study again.",
		            path);
	for (char **file = found; file && *file; file++)
		g_ptr_array_add(files, g_strdup(*file));
	return found && *found;
}

static bool list_files(const struct wp_study_source *source, GPtrArray *files, GError **error)
{
	for (char *const *path = source->paths; *path; path++)
		if (!add_path(files, *path, error))
			return false;
	if (!source->counts.n || source->counts.n == files->len)
		return true;
	g_set_error(error, WP_STUDY_ERROR, 0,
	            "--threads has %zu count%s for %u recording%s\nGive one for each, in their order.",
	            source->counts.n, source->counts.n == 1 ? "" : "s", files->len,
	            files->len == 1 ? "" : "s");
	return false;
}

static void read_manifest(const GPtrArray *files, struct wp_study_manifest *manifest)
{
	g_autofree char *folder = g_path_get_dirname(files->pdata[0]);

	for (unsigned i = 0; i < files->len; i++) {
		g_autofree char *own = g_path_get_dirname(files->pdata[i]);

		if (!g_str_equal(own, folder) || !wp_study_threads_of(files->pdata[i]))
			return;
	}
	wp_study_manifest_read(folder, manifest);
}

static void report_progress(double done, void *context)
{
	const struct loader *loader = context;
	const struct wp_load_options *options = &loader->source->load;

	if (options->progress)
		options->progress((loader->measurements->len + done) / loader->files->len,
		                  options->context);
}

static bool measure_next(struct loader *loader, GError **error)
{
	const struct wp_study_source *source = loader->source;
	unsigned index = loader->measurements->len;
	const char *file = loader->files->pdata[index];
	struct wp_load_options options = source->load;

	options.progress = report_progress;
	options.context = loader;
	g_autoptr(WpRun) run = wp_run_load(file, &options, error);
	if (!run)
		return false;

	g_autoptr(WpPath) path = wp_path_new(run);
	struct wp_measurement *measurement = wp_measure(
		run, path, file, source->counts.n ? source->counts.at[index] : wp_study_threads_of(file));
	/* A study's folder holds only runs of its one command that it has accepted. */
	bool accepted = loader->manifest->command;

	g_ptr_array_add(loader->measurements, measurement);
	return wp_measurement_check(measurement, source->may_fail || accepted, error) &&
	       (accepted || wp_measurements_match(loader->measurements->pdata[0], measurement, error));
}

struct wp_study *wp_study_load(const struct wp_study_source *source, GError **error)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) measurements =
		g_ptr_array_new_with_free_func((GDestroyNotify)wp_measurement_free);
	g_auto(WpStudyManifest) manifest = {0};
	struct loader loader = {source, files, measurements, &manifest};

	if (!list_files(source, files, error))
		return NULL;
	read_manifest(files, &manifest);
	while (measurements->len < files->len)
		if (!measure_next(&loader, error))
			return NULL;

	struct wp_study *study =
		wp_study_new(g_steal_pointer(&measurements), source->weak || manifest.weak, error);
	if (!study)
		return NULL;
	char **words = study->points.at->median->command;
	study->command = manifest.command ? g_strcompress(manifest.command)
	                 : *words         ? g_strjoinv(" ", words)
	                                  : NULL;
	study->unfinished = manifest.command && !manifest.finished;
	return study;
}
