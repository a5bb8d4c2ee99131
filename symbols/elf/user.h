/* Lets one thread of a privileged process open files with an ordinary user's rights. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct wp_user WpUser;

/* The user with `uid`, `gid` and the other groups that the user database gives. Returns NULL,
 * which every function here takes as "stay as you are", unless this process is root and `uid` is
 * not. */
struct wp_user *wp_user_new(uid_t uid, gid_t gid);
void wp_user_free(struct wp_user *user);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpUser, wp_user_free)

/* Gives the calling thread, and no other, the user's effective ids and groups and no capability.
 * If that fails the thread is as it was, and the caller must open nothing. */
bool wp_user_enter(const struct wp_user *user);
/* Undoes a successful wp_user_enter(). */
void wp_user_leave(const struct wp_user *user);

/* Opens `path`, relative to `directory` as for openat(), if it is a regular file. A device or FIFO
 * in its place is not opened. `flags` may be O_NOFOLLOW. Returns -1 and sets errno on failure. */
int wp_open_regular(int directory, const char *path, int flags);
