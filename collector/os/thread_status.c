#include "collector/os/thread_status.h"

#include <string.h>
#include <sys/stat.h>

#include "collector/os/syscalls.h"
#include "symbols/elf/proc.h"

static uint64_t number_in(const char *status, const char *label)
{
	return g_ascii_strtoull(wp_proc_status_field(status, label), NULL, 10);
}

bool wp_thread_status(pid_t tid, struct wp_thread_status *status)
{
	g_autofree char *text = wp_proc_read(tid, "status", NULL);
	if (!text)
		return false;
	*status = (struct wp_thread_status){
		.pid = (pid_t)number_in(text, "Tgid"),
		.parent = (pid_t)number_in(text, "PPid"),
		.state = *wp_proc_status_field(text, "State"),
		.sleeps = number_in(text, "voluntary_ctxt_switches"),
		.preemptions = number_in(text, "nonvoluntary_ctxt_switches"),
		.space_kib = number_in(text, "VmSize"),
	};
	const char *name = wp_proc_status_field(text, "Name");
	g_autofree char *escaped = g_strndup(name, strcspn(name, "\n"));
	g_autofree char *plain = g_strcompress(escaped);
	g_strlcpy(status->name, plain, sizeof status->name);
	return status->pid != 0;
}

/* The file holds the time on a CPU, the time waiting for one, and a count. */
bool wp_thread_times(pid_t tid, struct wp_thread_times *times)
{
	g_autofree char *text = wp_proc_read(tid, "schedstat", NULL);
	char *rest;
	times->cpu_ns = g_ascii_strtoull(text ?: "", &rest, 10);
	times->delay_ns = g_ascii_strtoull(rest, NULL, 10);
	return text;
}

static unsigned mode_of_file(pid_t tid, const struct wp_thread_wait *wait)
{
	enum wp_bpf_role role = wp_call_describe(wait->call)->arguments.role;
	if (role != WP_BPF_CALL_READ && role != WP_BPF_CALL_WRITE && role != WP_BPF_CALL_FILE)
		return 0;
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, (int)wait->arguments[0]);
	struct stat file;
	return stat(path, &file) == 0 ? file.st_mode : 0;
}

/* The file holds "running", "-1 SP PC", or "CALL ARGUMENT×6 SP PC". */
bool wp_thread_wait(pid_t tid, struct wp_thread_wait *wait)
{
	g_autofree char *text = wp_proc_read(tid, "syscall", NULL);
	if (!text || *text == 'r')
		return false;
	char *next;
	*wait = (struct wp_thread_wait){.call = g_ascii_strtoll(text, &next, 10)};
	for (size_t i = 0; wait->call >= 0 && i < G_N_ELEMENTS(wait->arguments); i++)
		wait->arguments[i] = g_ascii_strtoull(next, &next, 16);
	wait->sp = g_ascii_strtoull(next, &next, 16);
	wait->pc = g_ascii_strtoull(next, &next, 16);
	wait->mode = mode_of_file(tid, wait);
	return wait->sp != 0;
}
