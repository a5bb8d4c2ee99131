#include "cli/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/interrupt.h"

bool wp_is_same_file(const char *one, const char *other)
{
	struct stat a, b;
	return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static bool fail(const struct wp_replacement *file, GError **error)
{
	int code = errno ?: EIO;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(code),
	            "cannot write %s: %s\nChoose another place with -o.",
	            file->stream == stdout ? "to standard output" : file->path, g_strerror(code));
	return false;
}

static void remove_path(const void *path)
{
	unlink(path);
}

static void name_temporary(struct wp_replacement *file)
{
	g_autofree char *folder = g_path_get_dirname(file->target);
	file->temporary =
		g_strdup_printf("%s/.wallprof-%08x%08x", folder, g_random_int(), g_random_int());
	wp_on_interrupt(remove_path, file->temporary);
}

/* A file with no name vanishes even if wallprof is killed, but not every file system has those. */
static FILE *create_beside(struct wp_replacement *file, const struct stat *earlier)
{
	g_autofree char *folder = g_path_get_dirname(file->target);
	mode_t mode = earlier ? earlier->st_mode & ACCESSPERMS : DEFFILEMODE;
	int fd = access("/proc/self/fd", F_OK) ? -1 : open(folder, O_TMPFILE | O_WRONLY, mode);
	if (fd < 0) {
		name_temporary(file);
		fd = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY, mode);
	}
	if (fd < 0)
		return NULL;
	if (earlier)
		fchmod(fd, mode); /* past the umask */
	return fdopen(fd, "w");
}

static FILE *open_stream(struct wp_replacement *file)
{
	struct stat earlier;
	if (strcmp(file->path, "-") == 0 || wp_is_same_file(file->path, "/dev/stdout"))
		return stdout;
	if (stat(file->path, &earlier) != 0) {
		if (errno != ENOENT || !*file->path)
			return NULL;
		file->target = strdup(file->path);
		return create_beside(file, NULL);
	}
	if (!S_ISREG(earlier.st_mode))
		return fopen(file->path, "w");
	file->target = realpath(file->path, NULL);
	return file->target && access(file->target, W_OK) == 0 ? create_beside(file, &earlier) : NULL;
}

struct wp_replacement *wp_replacement_open(const char *path, GError **error)
{
	g_autoptr(WpReplacement) file = g_new0(struct wp_replacement, 1);
	file->path = g_strdup(path);
	file->stream = open_stream(file);
	return file->stream || fail(file, error) ? g_steal_pointer(&file) : NULL;
}

bool wp_replacement_commit(struct wp_replacement *file, GError **error)
{
	if (fflush(file->stream) != 0 || ferror(file->stream))
		return fail(file, error);
	if (!file->target)
		return true;
	if (fsync(fileno(file->stream)) != 0)
		return fail(file, error);
	if (!file->temporary) {
		g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fileno(file->stream));
		name_temporary(file);
		if (linkat(AT_FDCWD, link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0)
			return fail(file, error);
	}
	if (rename(file->temporary, file->target) != 0)
		return fail(file, error);
	wp_on_interrupt(NULL, NULL);
	g_clear_pointer(&file->temporary, g_free);
	return true;
}

void wp_replacement_free(struct wp_replacement *file)
{
	if (file->stream == stdout)
		clearerr(stdout); /* a failure has been reported */
	else if (file->stream)
		fclose(file->stream);
	if (file->temporary) {
		unlink(file->temporary);
		wp_on_interrupt(NULL, NULL);
	}
	g_free(file->temporary);
	free(file->target);
	g_free(file->path);
	g_free(file);
}
