/* A name service plug-in, libnss_directory.so.2, that stands in for LDAP. It knows one user, 7001,
 * whose groups are 7001, 7002 and 7003. */
#include <nss.h>
#include <pwd.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's names.
enum nss_status _nss_directory_getpwuid_r(uid_t uid, struct passwd *entry, char *room, size_t size,
                                          int *error)
{
	if (uid != 7001)
		return NSS_STATUS_NOTFOUND;
	*entry = (struct passwd){"remote", "x", 7001, 7001, "", "/home/remote", "/bin/sh"};
	return NSS_STATUS_SUCCESS;
}

enum nss_status _nss_directory_initgroups_dyn(const char *name, gid_t gid, long *count, long *size,
                                              gid_t **groups, long limit, int *error)
{
	if (strcmp(name, "remote") != 0 || *count + 2 > *size)
		return NSS_STATUS_NOTFOUND;
	(*groups)[(*count)++] = 7002;
	(*groups)[(*count)++] = 7003;
	return NSS_STATUS_SUCCESS;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
