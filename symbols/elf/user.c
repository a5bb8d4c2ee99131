/* Linux keeps credentials per thread. The C library's wrappers spread each change to all threads,
 * so the system calls are made directly. */
#include "symbols/elf/user.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct identity {
	uid_t uid;
	gid_t gid;
	int n_groups;
	gid_t *groups;
};

struct wp_user {
	struct identity lowered, own;
};

static void find_groups(struct identity *identity)
{
	struct passwd entry;
	struct passwd *found = NULL;
	char text[16384];
	int count = NGROUPS_MAX;

	if (getpwuid_r(identity->uid, &entry, text, sizeof text, &found) != 0 || !found)
		return;
	identity->groups = g_new(gid_t, count);
	if (getgrouplist(entry.pw_name, identity->gid, identity->groups, &count) >= 0)
		identity->n_groups = count;
}

struct wp_user *wp_user_new(uid_t uid, gid_t gid)
{
	if (geteuid() != 0 || uid == 0)
		return NULL;

	struct wp_user *user = g_new0(struct wp_user, 1);
	int groups = getgroups(0, NULL), count = MAX(groups, 0);

	user->lowered = (struct identity){.uid = uid, .gid = gid};
	find_groups(&user->lowered);
	user->own = (struct identity){.uid = 0, .gid = getegid(), .groups = g_new(gid_t, count)};
	count = getgroups(count, user->own.groups);
	user->own.n_groups = MAX(count, 0);
	return user;
}

void wp_user_free(struct wp_user *user)
{
	if (!user)
		return;
	g_free(user->lowered.groups);
	g_free(user->own.groups);
	g_free(user);
}

/* Goes through root, who alone may set groups. A change of ids clears the signal that the thread
 * asked for at its parent's death, so that is put back. */
static bool become(const struct identity *identity)
{
	int death_signal = 0;

	prctl(PR_GET_PDEATHSIG, &death_signal);
	bool done = syscall(SYS_setresuid, -1, 0, -1) == 0 &&
	            syscall(SYS_setgroups, identity->n_groups, identity->groups) == 0 &&
	            syscall(SYS_setresgid, -1, identity->gid, -1) == 0 &&
	            syscall(SYS_setresuid, -1, identity->uid, -1) == 0;
	if (death_signal)
		prctl(PR_SET_PDEATHSIG, death_signal);
	return done;
}

bool wp_user_enter(const struct wp_user *user)
{
	if (!user || become(&user->lowered))
		return true;
	wp_user_leave(user);
	return false;
}

void wp_user_leave(const struct wp_user *user)
{
	int cause = errno;

	if (user)
		become(&user->own);
	errno = cause;
}

int wp_open_regular(int directory, const char *path, int flags)
{
	struct stat status;

	if (fstatat(directory, path, &status, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0) != 0)
		return -1;
	if (S_ISREG(status.st_mode)) {
		int fd = openat(directory, path, flags | O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
			return fd;
		close(fd);
	}
	errno = EINVAL;
	return -1;
}
