/* The user database, for the static programs. The linker's --wrap sends their calls here.
 *
 * glibc finds users from LDAP, SSSD or NIS through plug-ins, and a static program crashes in those
 * of another glibc. So it loads none, and asks the machine's own `getent` instead. A machine
 * without that program has only /etc/passwd and /etc/group, which glibc reads by itself. */
#include <glib.h>
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
typeof(getpwuid_r) __real_getpwuid_r, __wrap_getpwuid_r;
typeof(getgrouplist) __real_getgrouplist, __wrap_getgrouplist;

__attribute__((constructor)) static void load_no_plug_ins(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}

/* The entry, for g_free(); or NULL. This may run as root, hence the fixed path and no environment.
 */
static char *getent(const char *database, const char *key)
{
	const char *words[] = {"/usr/bin/getent", "--", database, key, NULL};
	g_autofree char *entry = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char **)words, (char *[]){NULL}, G_SPAWN_STDERR_TO_DEV_NULL, NULL,
	                  NULL, &entry, NULL, &status, NULL) ||
	    status != 0 || !*entry)
		return NULL;
	return g_steal_pointer(&entry);
}

int __wrap_getpwuid_r(uid_t uid, struct passwd *entry, char *room, size_t size,
                      struct passwd **found)
{
	g_autofree char *key = g_strdup_printf("%u", uid);
	g_autofree char *line = getent("passwd", key);
	FILE *stream = line ? fmemopen(line, strlen(line), "r") : NULL;

	if (!stream)
		return __real_getpwuid_r(uid, entry, room, size, found);

	int failure = fgetpwent_r(stream, entry, room, size, found);

	(void)fclose(stream);
	return failure;
}

/* getent prints the name, and then the groups that list the user as a member. */
int __wrap_getgrouplist(const char *name, gid_t gid, gid_t *groups, int *count)
{
	g_autofree char *line = getent("initgroups", name);
	int room = *count;

	if (!line || !g_str_has_prefix(line, name))
		return __real_getgrouplist(name, gid, groups, count);

	char *at = line + strlen(name), *end = at;
	gid_t group = gid;

	*count = 0;
	do {
		at = end;
		if (*count < room)
			groups[*count] = group;
		*count += !*count || group != gid;
		group = g_ascii_strtoull(at, &end, 10);
	} while (end != at);
	return *count <= room ? *count : -1;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
