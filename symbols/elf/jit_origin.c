#include "symbols/elf/jit_origin.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "symbols/elf/proc.h"

/* Of a line with several: the innermost namespace's pid, and the id that owns new files. */
static uint64_t last_number(const char *status, const char *label, uint64_t otherwise)
{
	const char *line = wp_proc_status_field(status, label);
	const char *tab = memrchr(line, '\t', strcspn(line, "\n"));

	return *line ? g_ascii_strtoull(tab ?: line, NULL, 10) : otherwise;
}

void wp_jit_origin_find(uint32_t pid, struct wp_jit_origin *origin)
{
	g_autofree char *status = wp_proc_read(pid, "status", NULL);
	g_autofree char *directory = g_strdup_printf("/proc/%u/root/tmp", pid);
	uint64_t fields[WP_STAT_FIELDS];
	struct timespec uptime;

	origin->directory = -1;
	if (!status || !wp_proc_stat(pid, fields) || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
		return;
	origin->pid = last_number(status, "NSpid", pid);
	origin->owner = last_number(status, "Uid", 0);
	origin->started_sec =
		time(NULL) - uptime.tv_sec + (int64_t)fields[WP_STAT_BIRTH] / sysconf(_SC_CLK_TCK);
	origin->directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
}
