#include "collector/launch/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/os/system.h"

#define MAX_LINKS 40
#define MAX_FILES_PER_HOST 1000

struct wp_destination {
	int fd;
	char *path;   /* as the user gave it; NULL for a stream */
	char *target; /* the same, past symbolic links */
	char *aside;  /* where the earlier file is until the commit, or NULL */
	bool committed;
};

static bool refuse(const char *path, const char *cause, GError **error)
{
	return wp_fail(error, "cannot write '%s': %s. Choose another file with -o", path, cause);
}

static bool refuse_busy(const char *path, GError **error)
{
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
	            "cannot write '%s': another wallprof is recording to it. Choose another file with "
	            "-o, or under mpiexec or srun a directory: -o DIR/",
	            path);
	return false;
}

static char *beside(const char *path, const char *name)
{
	g_autofree char *directory = g_path_get_dirname(path);
	return g_build_filename(directory, name, NULL);
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
	char *current = g_strdup(path);
	for (int depth = 0; depth < MAX_LINKS; depth++) {
		g_autofree char *link = g_file_read_link(current, NULL);
		if (!link)
			break;
		char *next = g_path_is_absolute(link) ? g_strdup(link) : beside(current, link);
		g_free(current);
		current = next;
	}
	return current;
}

/* A recorder holds a lock on its file. `earlier` may also have lost the path to one just now. */
static bool is_busy(int earlier, const char *path)
{
	struct stat opened, named;
	if (flock(earlier, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return true;
	return fstat(earlier, &opened) != 0 || stat(path, &named) != 0 || opened.st_ino != named.st_ino;
}

static bool set_aside(struct wp_destination *destination, int earlier, GError **error)
{
	if (is_busy(earlier, destination->target))
		return refuse_busy(destination->path, error);
	g_autofree char *aside = g_strconcat(destination->target, ".old.XXXXXX", NULL);
	WP_AUTO_FD int placeholder = g_mkstemp_full(aside, O_WRONLY | O_CLOEXEC, 0600);
	if (placeholder >= 0 && rename(destination->target, aside) == 0) {
		destination->aside = g_steal_pointer(&aside);
		return true;
	}
	refuse(destination->path, g_strerror(errno), error);
	if (placeholder >= 0)
		unlink(aside);
	return false;
}

static bool create(struct wp_destination *destination, GError **error)
{
	destination->fd = open(destination->target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (destination->fd >= 0) {
		flock(destination->fd, LOCK_EX | LOCK_NB);
		return true;
	}
	if (errno != EEXIST)
		return refuse(destination->path, g_strerror(errno), error);
	wp_destination_commit(destination, NULL); /* the path is the other recorder's now */
	return refuse_busy(destination->path, error);
}

static struct wp_destination *from_fd(int fd)
{
	struct wp_destination *destination = g_new0(struct wp_destination, 1);
	destination->fd = fd;
	return destination;
}

static struct wp_destination *open_standard_output(GError **error)
{
	if (isatty(STDOUT_FILENO)) {
		wp_fail(error, "will not write a recording to a terminal. Redirect standard output, "
		               "or name a file with -o");
		return NULL;
	}
	int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fd < 0) {
		refuse(WP_STANDARD_OUTPUT, g_strerror(errno), error);
		return NULL;
	}
	return from_fd(fd);
}

static struct wp_destination *open_file(const char *path, GError **error)
{
	/* O_NONBLOCK, or a FIFO without a reader would hang while Ctrl-C is blocked. */
	WP_AUTO_FD int existing = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (existing < 0 && (errno != ENOENT || !*path)) {
		refuse(path, errno == ENXIO ? "nothing reads from it" : g_strerror(errno), error);
		return NULL;
	}
	struct stat status;
	if (existing >= 0 && fstat(existing, &status) == 0 && !S_ISREG(status.st_mode)) {
		fcntl(existing, F_SETFL, 0);
		return from_fd(wp_steal_fd(&existing));
	}

	g_autoptr(WpDestination) destination = from_fd(-1);
	destination->path = g_strdup(path);
	destination->target = follow_links(path);
	if ((existing >= 0 && !set_aside(destination, existing, error)) || !create(destination, error))
		return NULL;
	return g_steal_pointer(&destination);
}

/* Another recorder may be at work under this host's name, as in a container. */
static struct wp_destination *open_in_directory(const char *directory, GError **error)
{
	if (g_mkdir_with_parents(directory, 0777) != 0) {
		refuse(directory, g_strerror(errno), error);
		return NULL;
	}
	g_autofree char *host = g_strdelimit(g_strdup(g_get_host_name()), "/", '_');
	for (int number = 1;; number++) {
		g_autofree char *name = number == 1 ? g_strdup_printf("%s.data", host)
		                                    : g_strdup_printf("%s.%d.data", host, number);
		g_autofree char *path = g_build_filename(directory, name, NULL);
		g_autoptr(GError) failure = NULL;
		struct wp_destination *destination = open_file(path, &failure);
		if (destination)
			return destination;
		if (failure->domain != G_FILE_ERROR || number == MAX_FILES_PER_HOST) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
	}
}

bool wp_destination_is_directory(const char *path)
{
	return g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR);
}

struct wp_destination *wp_destination_open(const char *path, GError **error)
{
	if (g_str_equal(path, WP_STANDARD_OUTPUT))
		return open_standard_output(error);
	return (wp_destination_is_directory(path) ? open_in_directory : open_file)(path, error);
}

int wp_destination_fd(const struct wp_destination *destination)
{
	return destination->fd;
}

const char *wp_destination_path(const struct wp_destination *destination)
{
	return destination->path;
}

bool wp_destination_commit(struct wp_destination *destination, GError **error)
{
	destination->committed = true;
	g_autofree char *aside = g_steal_pointer(&destination->aside);
	if (!aside)
		return true;
	g_autofree char *old = g_strconcat(destination->target, ".old", NULL);
	struct stat status;
	bool empty = stat(aside, &status) == 0 && status.st_size == 0;
	if ((empty ? unlink(aside) : rename(aside, old)) == 0)
		return true;
	return wp_fail_errno(error, "the earlier recording is now '%s', as it cannot be '%s'", aside,
	                     old);
}

void wp_destination_abandon(const void *abandoned)
{
	const struct wp_destination *destination = abandoned;
	bool created = destination->target && destination->fd >= 0;
	if (destination->aside)
		rename(destination->aside, destination->target);
	else if (created && !destination->committed)
		unlink(destination->target);
}

void wp_destination_free(struct wp_destination *destination)
{
	if (!destination)
		return;
	wp_destination_abandon(destination);
	if (destination->target && destination->fd >= 0)
		flock(destination->fd, LOCK_UN); /* a helper may hold the descriptor a moment longer */
	wp_close_fd(&destination->fd);
	g_free(destination->path);
	g_free(destination->target);
	g_free(destination->aside);
	g_free(destination);
}
