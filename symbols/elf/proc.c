#include "symbols/elf/proc.h"

#include <string.h>
#include <sys/sysmacros.h>

/* NSpid has a number for each namespace, from that of /proc down to the process's own. */
static void *look_at_self(void *unused G_GNUC_UNUSED)
{
	g_autofree char *status = NULL;

	if (!g_file_get_contents("/proc/self/status", &status, NULL, NULL))
		return GINT_TO_POINTER(false);

	const char *pids = wp_proc_status_field(status, "NSpid");

	return GINT_TO_POINTER(pids[strcspn(pids, "\t\n")] != '\t');
}

bool wp_proc_is_usable(GError **error)
{
	static GOnce once = G_ONCE_INIT;
	bool usable = g_once(&once, look_at_self, NULL);

	if (!usable)
		g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
		                    "/proc does not show this PID namespace. Mount it anew, as "
		                    "'unshare --mount-proc' does");
	return usable;
}

char *wp_proc_read(uint32_t pid, const char *name, size_t *size)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
	char *text;

	return wp_proc_is_usable(NULL) && g_file_get_contents(path, &text, size, NULL) ? text : NULL;
}

char *wp_proc_link(uint32_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);

	return wp_proc_is_usable(NULL) ? g_file_read_link(path, NULL) : NULL;
}

/* A thread's name may look like a label, but the kernel escapes its newlines. */
const char *wp_proc_status_field(const char *status, const char *label)
{
	size_t length = strlen(label);

	for (const char *found = status; (found = strstr(found, label)); found++)
		if ((found == status || found[-1] == '\n') && g_str_has_prefix(found + length, ":\t"))
			return found + length + strlen(":\t");
	return "";
}

/* The line is "PID (NAME) STATE PARENT ...", and the name may hold anything. */
bool wp_proc_stat(uint32_t pid, uint64_t fields[WP_STAT_FIELDS])
{
	g_autofree char *text = wp_proc_read(pid, "stat", NULL);
	char *next = text ? strrchr(text, ')') : NULL;

	if (!next || strlen(next) < strlen(") S"))
		return false;
	next += strlen(") S");
	for (unsigned i = 0; i < WP_STAT_FIELDS; i++)
		fields[i] = i < WP_STAT_PARENT ? 0 : g_ascii_strtoull(next, &next, 10);
	return true;
}

/* A line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE   PATH". */
static bool parse_executable(const char *line, struct wp_mapping *mapping)
{
	char *rest;

	mapping->start = g_ascii_strtoull(line, &rest, 16);
	if (*rest != '-')
		return false;
	mapping->size = g_ascii_strtoull(rest + 1, &rest, 16) - mapping->start;
	if (strlen(rest) < sizeof " rwxp" || rest[3] != 'x')
		return false;
	mapping->offset = g_ascii_strtoull(rest + 5, &rest, 16);

	unsigned major_number = g_ascii_strtoull(rest, &rest, 16);

	if (*rest != ':')
		return false;

	unsigned minor_number = g_ascii_strtoull(rest + 1, &rest, 16);

	mapping->device = makedev(major_number, minor_number);
	mapping->inode = g_ascii_strtoull(rest, &rest, 10);
	mapping->path = rest + strspn(rest, " ");
	return true;
}

bool wp_process_mappings(uint32_t pid, void (*visit)(const struct wp_mapping *, void *), void *data,
                         GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/maps", pid);
	g_autofree char *text = NULL;

	if (!wp_proc_is_usable(error) || !g_file_get_contents(path, &text, NULL, error))
		return false;
	for (char *rest = text; rest;) {
		struct wp_mapping mapping = {.pid = pid};

		if (parse_executable(strsep(&rest, "\n"), &mapping))
			visit(&mapping, data);
	}
	return true;
}
