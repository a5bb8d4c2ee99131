#include "collector/sources/bpf/errors.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/os/error.h"
#include "collector/os/kernel_limits.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define LOCKDOWN "/sys/kernel/security/lockdown"

static bool is_privileged(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[2] = {0};

	syscall(SYS_capget, &header, sets);

	uint64_t held = (uint64_t)sets[1].effective << 32 | sets[0].effective;
	return held >> CAP_SYS_ADMIN & 1 || (held >> CAP_BPF & 1 && held >> CAP_PERFMON & 1);
}

static bool is_locked_down(void)
{
	g_autofree char *modes = NULL;

	return g_file_get_contents(LOCKDOWN, &modes, NULL, NULL) && strstr(modes, "[confidentiality]");
}

static bool refuse(GError **error, enum wp_collector_error code, const char *message)
{
	g_set_error_literal(error, WP_COLLECTOR_ERROR, code, message);
	return false;
}

bool wp_bpf_fail(GError **error, const char *action, int cause)
{
	enum wp_collector_error code = WP_COLLECTOR_ERROR_FAILED;
	const char *remedy;

	switch (cause) {
	case EPERM:
	case EACCES:
		code = WP_COLLECTOR_ERROR_PERMISSION;
		remedy = "Root in a user namespace is not enough: in a container, start it with "
				 "--privileged, or record from the host. A security module or a low 'ulimit -l' "
				 "can also be the cause";
		break;
	case EMFILE:
		remedy = "Raise the limit on open files ('ulimit -n'): each CPU needs two, and one for "
				 "each event of -e";
		break;
	case ENOMEM:
	case E2BIG:
		remedy = "Try a smaller --buffer-size";
		break;
	default:
		code = WP_COLLECTOR_ERROR_UNSUPPORTED;
		remedy = "wallprof needs Linux 5.14 (on arm64, 5.18) or later with CONFIG_BPF_EVENTS; "
				 "WALLPROF_DEBUG=1 shows what the kernel said";
	}
	g_set_error(error, WP_COLLECTOR_ERROR, code, "cannot %s: %s. %s", action, g_strerror(cause),
	            remedy);
	return false;
}

bool wp_bpf_check_kernel(GError **error)
{
	if (is_locked_down())
		return refuse(error, WP_COLLECTOR_ERROR_UNSUPPORTED,
		              "the kernel is in lockdown (confidentiality), which forbids tracing even to "
		              "root. Boot with lockdown=integrity or lockdown=none");
	if (access(KERNEL_BTF, F_OK))
		return refuse(error, WP_COLLECTOR_ERROR_UNSUPPORTED,
		              "the kernel does not describe its types: " KERNEL_BTF " is missing. Mount "
		              "/sys, or boot a kernel built with CONFIG_DEBUG_INFO_BTF=y");
	if (!is_privileged())
		return refuse(error, WP_COLLECTOR_ERROR_PERMISSION,
		              "no permission to watch the scheduler, which takes root or CAP_BPF and "
		              "CAP_PERFMON. Run with --sudo, which raises only the collector");
	if (wp_perf_events_need_admin())
		return refuse(error, WP_COLLECTOR_ERROR_PERMISSION,
		              "no permission to sample. " WP_PARANOID_REMEDY);
	return true;
}
