#include "collector/builds/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/landlock.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/os/system.h"

#define TRUNCATE_ACCESS (UINT64_C(1) << 14)
#define TRUNCATE_VERSION 3 /* of Landlock, from which it knows that access */
#define FOLDER_ACCESSES                                                                            \
	(LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |                              \
	 LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |    \
	 LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK | \
	 LANDLOCK_ACCESS_FS_MAKE_SYM)
#define OPEN_FOLDERS 16

static long landlock_version(void)
{
	return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool wp_sandbox_available(void)
{
	return landlock_version() > 0;
}

static bool allow(int ruleset, const char *path, uint64_t accesses)
{
	WP_AUTO_FD int fd = open(path, O_PATH | O_CLOEXEC);
	struct landlock_path_beneath_attr rule = {accesses, fd};

	return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

static bool forbid_writing(const char *scratch)
{
	uint64_t writing = LANDLOCK_ACCESS_FS_WRITE_FILE |
	                   (landlock_version() >= TRUNCATE_VERSION ? TRUNCATE_ACCESS : 0);
	struct landlock_ruleset_attr forbidden = {.handled_access_fs = writing | FOLDER_ACCESSES};
	WP_AUTO_FD int ruleset =
		(int)syscall(SYS_landlock_create_ruleset, &forbidden, sizeof(forbidden), 0);

	return allow(ruleset, "/dev/null", writing) &&
	       allow(ruleset, scratch, writing | FOLDER_ACCESSES) &&
	       syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

/* In the child, between fork and exec. */
static void confine(void *scratch)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGCHLD, SIG_DFL);
	if (setsid() < 0 || syscall(SYS_setresgid, gid, gid, gid) ||
	    syscall(SYS_setresuid, uid, uid, uid) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    (wp_sandbox_available() && !forbid_writing(scratch)))
		_exit(1);
}

/* Discards what comes from `fd`, and returns whether that ended in time. */
static bool await_end(int fd, int64_t deadline_us)
{
	char discarded[4096];

	for (int64_t left_us; (left_us = deadline_us - g_get_monotonic_time()) > 0;)
		if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)MIN(left_us / 1000 + 1, INT_MAX)) > 0 &&
		    read(fd, discarded, sizeof(discarded)) == 0)
			return true;
	return false;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	remove(path);
	return 0;
}

static char *read_all(int fd)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);

	return file ? g_strndup(g_mapped_file_get_contents(file), g_mapped_file_get_length(file))
	            : NULL;
}

static char *run(const struct wp_invocation *program, char *scratch, int64_t deadline_us)
{
	g_auto(GStrv) environment =
		g_environ_setenv(g_strdupv(program->environment), "TMPDIR", scratch, true);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_add(builder, program->path);
	for (char **argument = program->arguments; *argument; argument++)
		g_strv_builder_add(builder, *argument);
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	WP_AUTO_FD int output = memfd_create("output", MFD_CLOEXEC);
	WP_AUTO_FD int errors = -1;
	GPid pid;

	if (output < 0 ||
	    !g_spawn_async_with_pipes_and_fds(
			program->directory, (const char *const *)argv, (const char *const *)environment,
			G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD, confine, scratch, -1, output,
			-1, NULL, NULL, 0, &pid, NULL, NULL, &errors, NULL))
		return NULL;
	bool ended = await_end(errors, deadline_us);
	kill(-pid, SIGKILL);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	return ended ? read_all(output) : NULL;
}

char *wp_sandbox_run(const struct wp_invocation *program, int64_t deadline_us)
{
	g_autofree char *scratch = g_dir_make_tmp("wallprof-XXXXXX", NULL);

	if (!scratch)
		return NULL;
	char *output = run(program, scratch, deadline_us);
	nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	return output;
}
