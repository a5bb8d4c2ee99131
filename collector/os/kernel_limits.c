#include "collector/os/kernel_limits.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/os/system.h"

#define VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

static int parse_version(const char *text)
{
	int parts[3] = {0};

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		char *end;
		uint64_t part = g_ascii_strtoull(text, &end, 10);

		parts[i] = (int)MIN(part, 999);
		if (*end != '.')
			break;
		text = end + 1;
	}
	return VERSION(parts[0], parts[1], parts[2]);
}

static char *read_under(const char *root, const char *path)
{
	g_autofree char *place = g_strconcat(root, path, NULL);

	return wp_read_text(place);
}

static bool is_declared_fixed(const char *release, const char *root)
{
	g_autofree char *text = read_under(root, WP_FIXED_KERNELS);
	g_auto(GStrv) releases = g_strsplit_set(text ?: "", " \t\r\n", -1);

	return g_strv_contains((const char *const *)releases, release);
}

/* RHEL 9 and its rebuilds call each kernel 5.14.0-BUILD.el9. In their source the fault came with
 * 9.3, and the fix with 362.24.1 of that release and with the first kernel of 9.4. The builds of
 * CentOS Stream between those two are not known. */
static bool is_fixed_rhel_9(const char *release)
{
	if (!g_str_has_prefix(release, "5.14.0-") || !strstr(release, ".el9"))
		return false;

	int build = parse_version(release + strlen("5.14.0-"));

	return build >= VERSION(427, 13, 1) ||
	       (build >= VERSION(362, 24, 1) && build < VERSION(363, 0, 0));
}

/* From 5.19 ("mm/usercopy: Detect vmalloc overruns"), the hardened copy calls find_vmap_area(),
 * which takes a lock that the interrupted code may hold. "mm: Fix copy_from_user_nofault()" ended
 * that in 6.1.36, 6.3.10 and 6.4. Debian's release says 6.1.0 whatever the patch level, which
 * stands in its version.
 *
 * RHEL and SLES bring such changes back to kernels that keep an older number, so there the kernel's
 * own symbols are asked. Until that change find_vmap_area() was local to mm/vmalloc.c, where the
 * copy cannot call it. The fix leaves no such trace, so a kernel with the global symbol counts as
 * unsafe, as does one that hides its symbols. */
bool wp_user_copy_can_deadlock(const char *release, const char *version, const char *root)
{
	const char *debian = strstr(version, "Debian ");
	int number = parse_version(debian ? debian + strlen("Debian ") : release);

	if (number >= VERSION(6, 3, 10) || (number >= VERSION(6, 1, 36) && number < VERSION(6, 2, 0)) ||
	    is_fixed_rhel_9(release) || is_declared_fixed(release, root))
		return false;
	if (number >= VERSION(5, 19, 0))
		return true;

	g_autofree char *symbols = read_under(root, "/proc/kallsyms");

	return !symbols || !*symbols || strstr(symbols, " T find_vmap_area\n");
}

bool wp_perf_events_need_admin(void)
{
	g_autofree char *level = wp_read_text("/proc/sys/kernel/perf_event_paranoid");
	struct perf_event_attr least = {.type = PERF_TYPE_SOFTWARE,
	                                .size = sizeof(least),
	                                .config = PERF_COUNT_SW_TASK_CLOCK,
	                                .disabled = 1,
	                                .exclude_kernel = 1,
	                                .exclude_hv = 1};

	if (!level || g_ascii_strtoll(level, NULL, 10) <= 2)
		return false;

	WP_AUTO_FD int fd = (int)syscall(SYS_perf_event_open, &least, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 && errno == EACCES;
}
