#include "collector/launch/invoker.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "collector/os/system.h"
#include "symbols/elf/proc.h"

static bool id_from_environment(const char *name, uint32_t *id)
{
	const char *text = g_getenv(name);
	guint64 number;
	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, &number, NULL))
		return false;
	*id = number;
	return true;
}

/* `sudo -i`, `sudo -s` and `sudo su` leave sudo's variables set, but whoever types there means to
 * be root, and may well stand in a directory that is root's alone. */
static bool in_root_shell(void)
{
	const char *command = g_getenv("SUDO_COMMAND") ?: "";
	g_autofree char *name = g_path_get_basename(command);
	const char *const shells[] = {"sh",  "bash", "dash", "zsh", "ksh",
	                              "csh", "tcsh", "fish", "su",  NULL};
	return !strchr(command, ' ') && g_strv_contains(shells, name);
}

bool wp_invoker_behind_sudo(struct wp_invoker *user)
{
	struct wp_invoker found;
	if (geteuid() != 0 || !id_from_environment("SUDO_UID", &found.uid) ||
	    !id_from_environment("SUDO_GID", &found.gid) || found.uid == 0 || in_root_shell())
		return false;
	*user = found;
	return true;
}

struct account {
	struct passwd entry;
	char text[16384];
};

/* NULL if the user database has no such user. The static programs can ask it only through
 * getpwuid_r() and getgrouplist(): see mk/static/accounts.c. */
static const struct passwd *look_up(uid_t uid, struct account *account)
{
	struct passwd *found = NULL;
	getpwuid_r(uid, &account->entry, account->text, sizeof account->text, &found);
	return found;
}

static bool join_groups(const struct wp_invoker *user, GError **error)
{
	struct account account;
	const struct passwd *entry = look_up(user->uid, &account);
	g_autofree gid_t *groups = g_new(gid_t, NGROUPS_MAX);
	int count = entry ? NGROUPS_MAX : 0;
	if (entry)
		getgrouplist(entry->pw_name, user->gid, groups, &count);
	if (setgroups(MIN(count, NGROUPS_MAX), groups) != 0)
		return wp_fail_errno(error, "cannot take the groups of user %u", user->uid);
	return true;
}

static bool set_ids(const struct wp_invoker *effective, const struct wp_invoker *real,
                    GError **error)
{
	if (!join_groups(effective, error))
		return false;
	if (setresgid(real->gid, effective->gid, effective->gid) != 0 ||
	    setresuid(real->uid, effective->uid, effective->uid) != 0)
		return wp_fail_errno(error, "cannot become user %u", effective->uid);
	return true;
}

bool wp_invoker_become(const struct wp_invoker *user, GError **error)
{
	struct account account;
	const struct passwd *entry = look_up(user->uid, &account);
	if (entry) {
		g_setenv("HOME", entry->pw_dir, true);
		g_setenv("USER", entry->pw_name, true);
		g_setenv("LOGNAME", entry->pw_name, true);
	}
	return set_ids(user, user, error);
}

bool wp_invoker_act_as(const struct wp_invoker *user, GError **error)
{
	return set_ids(user, &(struct wp_invoker){getuid(), getgid()}, error);
}

bool wp_invoker_owns_process(uid_t uid, pid_t pid)
{
	g_autofree char *status = wp_proc_read(pid, "status", NULL);
	g_autofree char *ids = g_strdup_printf("%u\t%u\t%u\t", uid, uid, uid);
	return status && g_str_has_prefix(wp_proc_status_field(status, "Uid"), ids);
}
