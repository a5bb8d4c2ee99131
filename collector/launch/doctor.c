#include "collector/launch/doctor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collector/launch/recorder.h"
#include "collector/os/kernel_limits.h"
#include "collector/os/system.h"
#include "collector/sources/perf/events.h"
#include "collector/sources/source.h"

#ifdef __aarch64__
#define OLDEST_KERNEL "5.18"
#else
#define OLDEST_KERNEL "5.14"
#endif
#define TRY_SUDO "Try it with: wallprof doctor --sudo"
#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/"

static void checkup_clear(void *element)
{
	struct wp_checkup *checkup = element;
	g_free(checkup->finding);
	g_free(checkup->fix);
}

static G_GNUC_PRINTF(5, 6) void add(GArray *checkups, const char *name, enum wp_verdict verdict,
                                    const char *fix, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct wp_checkup checkup = {name, verdict, g_strdup_vprintf(format, arguments), g_strdup(fix)};
	va_end(arguments);
	g_array_append_val(checkups, checkup);
}

/* "" if the kernel has no such setting. */
static char *setting(const char *path)
{
	return wp_read_text(path) ?: g_strdup("");
}

static void check_kernel(GArray *checkups)
{
	struct utsname system;
	uname(&system);
	if (strverscmp(system.release, OLDEST_KERNEL) >= 0)
		add(checkups, "kernel", WP_VERDICT_OK, NULL, "Linux %s on %s", system.release,
		    system.machine);
	else
		add(checkups, "kernel", WP_VERDICT_WARNING,
		    "The perf backend serves instead. For bpf, boot Linux " OLDEST_KERNEL " or later.",
		    "Linux %s may lack what the bpf backend needs", system.release);

	if (access("/sys/kernel/btf/vmlinux", F_OK) == 0)
		add(checkups, "btf", WP_VERDICT_OK, NULL, "the kernel describes its types");
	else
		add(checkups, "btf", WP_VERDICT_FAILED,
		    "Boot a kernel built with CONFIG_DEBUG_INFO_BTF=y. In a container, mount /sys.",
		    "there is no /sys/kernel/btf/vmlinux, which the bpf backend needs");

	if (wp_user_copy_can_deadlock(system.release, system.version, ""))
		add(checkups, "stack-copy", WP_VERDICT_WARNING, WP_DEADLOCK_REMEDY,
		    "this kernel may deadlock when eBPF copies a stack, so stacks follow frame pointers");

	g_autofree char *lockdown = setting("/sys/kernel/security/lockdown");
	if (strstr(lockdown, "[confidentiality]"))
		add(checkups, "lockdown", WP_VERDICT_FAILED, "Boot with lockdown=integrity.",
		    "lockdown=confidentiality forbids the bpf and perf backends, even to root");
	else
		add(checkups, "lockdown", WP_VERDICT_OK, NULL, "%s",
		    *lockdown ? "tracing is allowed" : "none is reported");
}

static void check_cycles(GArray *checkups)
{
	struct perf_event_attr cycles = {.type = PERF_TYPE_HARDWARE,
	                                 .config = PERF_COUNT_HW_CPU_CYCLES,
	                                 .sample_period = 1000000,
	                                 .disabled = 1,
	                                 .exclude_kernel = 1};
	WP_AUTO_FD int fd = wp_perf_open(&cycles, 0, -1);
	if (fd >= 0)
		add(checkups, "cycles", WP_VERDICT_OK, NULL, "the cycle counter can be sampled");
	else if (errno != EACCES && errno != EPERM) /* otherwise only root could tell */
		add(checkups, "cycles", WP_VERDICT_WARNING,
		    "In a virtual machine, turn on the virtual PMU if you want --clock cycles.",
		    "there is no cycle counter, so samples come from cpu-clock");
}

static void check_settings(GArray *checkups, bool sudo)
{
	g_autofree char *rate = setting("/proc/sys/kernel/perf_event_max_sample_rate");
	if (!*rate)
		add(checkups, "sample-rate", WP_VERDICT_FAILED,
		    "Boot a kernel built with CONFIG_PERF_EVENTS=y.", "the kernel has no perf events");
	else if (atoi(rate) < WP_DEFAULT_FREQUENCY_HZ)
		add(checkups, "sample-rate", WP_VERDICT_WARNING,
		    "sudo sysctl kernel.perf_event_max_sample_rate=100000",
		    "the kernel allows only %s samples a second", rate);
	else
		add(checkups, "sample-rate", WP_VERDICT_OK, NULL, "up to %s samples a second", rate);

	if (!sudo && wp_perf_events_need_admin())
		add(checkups, "perf-events", WP_VERDICT_WARNING, WP_PARANOID_REMEDY,
		    "kernel.perf_event_paranoid refuses this user all perf events");

	g_autofree char *restriction = setting("/proc/sys/kernel/kptr_restrict");
	if (atoi(restriction) >= 2)
		add(checkups, "kernel-names", WP_VERDICT_WARNING, "sudo sysctl kernel.kptr_restrict=1",
		    "kernel addresses are hidden even from root, so kernel frames have no names");
	else
		add(checkups, "kernel-names", WP_VERDICT_OK, NULL, "root can name kernel frames");

	g_autofree char *source = setting(CLOCK_SOURCES "current_clocksource");
	if (g_strv_contains((const char *[]){"hpet", "acpi_pm", "jiffies", NULL}, source))
		add(checkups, "clock", WP_VERDICT_WARNING,
		    "If available_clocksource lists tsc: echo tsc | sudo tee " CLOCK_SOURCES
		    "current_clocksource",
		    "the clock source %s is slow or coarse, and every event reads it", source);
	else if (*source)
		add(checkups, "clock", WP_VERDICT_OK, NULL, "the clock source is %s", source);
}

static void check_backend(GArray *checkups, const char *name, const struct wp_source_type *type)
{
	g_autoptr(GError) error = NULL;
	void *source = type->open(&(struct wp_collector_options){0}, &error);
	if (source) {
		type->free(source);
		add(checkups, name, WP_VERDICT_OK, NULL, "this backend is available");
	} else {
		add(checkups, name, WP_VERDICT_WARNING, error->message, "this backend is not available");
	}
}

static void check_perf_backend(GArray *checkups)
{
	g_autoptr(GError) error = NULL;
	struct wp_events *events = wp_events_new(&(struct wp_collector_options){0}, &error);
	if (!events)
		add(checkups, "backend-perf", WP_VERDICT_WARNING, error->message,
		    "this backend is not available");
	else if (events->traced)
		add(checkups, "backend-perf", WP_VERDICT_OK, NULL,
		    "this backend is available, with the scheduler's tracepoints");
	else
		add(checkups, "backend-perf", WP_VERDICT_WARNING,
		    "Tracepoints need root (--sudo), and a kernel with tracefs.",
		    "this backend is available, but without wake-ups or the stacks of waits");
	wp_events_free(events);
}

static void ignore(const char *message G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static void try_recording(GArray *checkups, bool sudo)
{
	const struct wp_recorder_options options = {.command = (char *[]){"/bin/sh", "-c", ":", NULL},
	                                            .output = "/dev/null",
	                                            .sudo = sudo,
	                                            .notify = ignore};
	bool could_ask_sudo = !sudo && geteuid() != 0;
	g_auto(WpRecorderResult) result = {0};
	g_autoptr(GError) error = NULL;
	if (!wp_recorder_run(&options, &result, &error)) {
		bool untried = could_ask_sudo &&
		               g_error_matches(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_PERMISSION);
		add(checkups, "recording", WP_VERDICT_FAILED, untried ? TRY_SUDO : NULL, "%s",
		    error->message);
	} else if (result.cut_short || !result.status.statistics.events) {
		add(checkups, "recording", WP_VERDICT_FAILED, "Run `wallprof record true` to see why.",
		    "the collector started, but a trial gave no whole recording");
	} else if (result.status.backend != WP_BACKEND_BPF) {
		add(checkups, "recording", WP_VERDICT_WARNING,
		    could_ask_sudo
		        ? TRY_SUDO
		        : "Fix what failed above, or see why with: wallprof record --backend bpf true",
		    "only the %s backend works, which does not see %s",
		    wp_backend_names[result.status.backend],
		    result.status.backend == WP_BACKEND_PERF
		        ? "pipe transfers, affinity or throttling, nor without root any wake-up"
		        : "switches or wake-ups, and so misses short waits");
	} else {
		add(checkups, "recording", WP_VERDICT_OK, NULL, "a trial gave %" G_GUINT64_FORMAT " events",
		    result.status.statistics.events);
	}
}

GArray *wp_doctor_examine(bool sudo)
{
	GArray *checkups = g_array_new(false, false, sizeof(struct wp_checkup));
	g_array_set_clear_func(checkups, checkup_clear);
	check_kernel(checkups);
	check_cycles(checkups);
	check_settings(checkups, sudo);
	if (!sudo || geteuid() == 0) { /* they are tried with this process's own rights */
		check_backend(checkups, "backend-bpf", &wp_bpf_source);
		check_perf_backend(checkups);
		check_backend(checkups, "backend-ptrace", &wp_ptrace_source);
	}
	try_recording(checkups, sudo);
	return checkups;
}
