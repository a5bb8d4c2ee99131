#include "collector/study/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "collector/os/system.h"

/* Takes `text`. */
static char *escape(GString *text)
{
	g_autofree char *raw = g_string_free(text, false);

	return g_strescape(g_strstrip(raw), "\"");
}

static void add_words(GString *text, char *const *words)
{
	for (; *words; words++) {
		g_autofree char *quoted = g_shell_quote(*words);
		bool plain = g_regex_match_simple("^[-\\w./=:,+{}@%]+\\z", *words, G_REGEX_RAW, 0);

		g_string_append_printf(text, "%s ", plain ? *words : quoted);
	}
}

/* An executable after -o is one that the command makes. */
static void add_programs(GString *text, char *const *command)
{
	for (size_t i = 0; command[i]; i++) {
		g_autofree char *path = g_find_program_in_path(command[i]);
		struct stat status;

		if (path && !(i && g_str_equal(command[i - 1], "-o")) && stat(path, &status) == 0)
			g_string_append_printf(text, "%jd@%jd.%09ld ", (intmax_t)status.st_size,
			                       (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	}
}

static struct wp_study_manifest describe(const struct wp_study_plan *plan)
{
	GString *command = g_string_new(NULL), *programs = g_string_new(NULL);
	g_autofree char *directory = g_get_current_dir();
	GString *settings = g_string_new(NULL);

	add_words(command, plan->command);
	add_programs(programs, plan->command);
	add_words(settings, (char *[]){directory, (char *)plan->prepare, NULL});
	add_words(settings, plan->record_options);
	return (struct wp_study_manifest){escape(command), escape(settings), escape(programs),
	                                  .weak = plan->weak};
}

/* Why the recordings in `folder` cannot be part of the study, or NULL. */
static const char *find_obstacle(const char *folder, const struct wp_study_manifest *wanted)
{
	g_auto(GStrv) recordings = wp_study_recordings(folder, NULL);
	g_auto(WpStudyManifest) found = {0};

	if (!recordings || !*recordings)
		return NULL;
	if (!wp_study_manifest_read(folder, &found))
		return "recordings that are not of a study";
	if (!g_str_equal(found.command, wanted->command))
		return "a study of another command";
	if (g_strcmp0(found.settings, wanted->settings) != 0 || found.weak != wanted->weak)
		return "a study with other options, or from another directory";
	if (g_strcmp0(found.programs, wanted->programs) != 0)
		return "a study from before the program changed";
	return NULL;
}

static bool suits_as_default(const char *folder, const struct wp_study_manifest *wanted)
{
	g_auto(WpStudyManifest) found = {0};

	return !g_file_test(folder, G_FILE_TEST_EXISTS) ||
	       (wp_study_manifest_read(folder, &found) && !found.finished &&
	        !find_obstacle(folder, wanted));
}

static char *choose_folder(const struct wp_study_manifest *wanted)
{
	char *folder = g_strdup(WP_DEFAULT_STUDY);

	for (unsigned number = 2; !suits_as_default(folder, wanted); number++) {
		g_free(folder);
		folder = g_strdup_printf(WP_DEFAULT_STUDY ".%u", number);
	}
	return folder;
}

static bool take_folder(struct wp_open_study *study, GError **error)
{
	const char *folder = study->folder;

	if (g_mkdir_with_parents(folder, 0777) != 0 ||
	    (study->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return wp_fail(error, "cannot make the folder %s: %s\nName another with -o.", folder,
		               g_strerror(errno));
	/* Some network file systems have no such locks, and the study goes on without. */
	if (flock(study->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return wp_fail(error, "another study is running in %s\nWait for it to end.", folder);

	const char *obstacle = find_obstacle(folder, &study->manifest);

	if (obstacle)
		return wp_fail(error, "%s holds %s\nName another folder with -o, or remove this one.",
		               folder, obstacle);
	return wp_study_manifest_write(folder, &study->manifest, error);
}

struct wp_open_study *wp_study_open(const struct wp_study_plan *plan, GError **error)
{
	g_autoptr(WpOpenStudy) study = g_new(struct wp_open_study, 1);

	*study = (struct wp_open_study){.manifest = describe(plan), .lock = -1};
	study->folder = plan->folder ? g_strdup(plan->folder) : choose_folder(&study->manifest);
	return take_folder(study, error) ? g_steal_pointer(&study) : NULL;
}

void wp_study_close(struct wp_open_study *study)
{
	if (!study)
		return;
	wp_close_fd(&study->lock);
	wp_study_manifest_clear(&study->manifest);
	g_free(study->folder);
	g_free(study);
}
