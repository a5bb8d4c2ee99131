#include "collector/os/process_times.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/keys.h"
#include "base/search.h"
#include "base/sort.h"
#include "collector/os/machine.h"

static bool read_process(pid_t pid, struct wp_process_time *process)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid), *text = NULL;
	uint64_t ticks[4];

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return false;
	const char *name = strchr(text, '('), *rest = strrchr(text, ')');

	*process = (struct wp_process_time){.pid = pid};
	if (!name || !rest ||
	    sscanf(rest,
	           ") %*c %" SCNu64 " %*d %*d %*d %*d %*u %*u %*u %*u %*u %" SCNu64 " %" SCNu64
	           " %" SCNu64 " %" SCNu64 " %*d %*d %*d %*d %" SCNu64,
	           &process->parent, &ticks[0], &ticks[1], &ticks[2], &ticks[3], &process->birth) != 6)
		return false;
	g_snprintf(process->name, sizeof(process->name), "%.*s", (int)(rest - name - 1), name + 1);
	process->cpu_ns =
		(ticks[0] + ticks[1] + ticks[2] + ticks[3]) * (1000000000 / sysconf(_SC_CLK_TCK));
	return true;
}

static bool may_run_on(pid_t pid, const struct wp_cpulist *cpus)
{
	struct wp_cpulist allowed;

	wp_machine_allowed_cpus(pid, &allowed);
	for (unsigned cpu = 0; cpu < WP_MAX_CPUS; cpu++)
		if (wp_cpulist_has(cpus, cpu) && wp_cpulist_has(&allowed, cpu))
			return true;
	return false;
}

static struct wp_process_time *find(const struct wp_process_times *times, uint64_t pid)
{
	size_t at = WP_COUNT_BEFORE(i, times->n, times->at[i].pid < pid);

	return at < times->n && times->at[at].pid == pid ? &times->at[at] : NULL;
}

struct wp_process_times wp_read_process_times(const struct wp_cpulist *cpus,
                                              const struct wp_user *user)
{
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	struct wp_process_times times = {0};
	struct wp_process_time process;

	if (!wp_user_enter(user))
		return times;
	for (const char *name; proc && (name = g_dir_read_name(proc));)
		if (g_ascii_isdigit(*name) && may_run_on(atoi(name), cpus) &&
		    read_process(atoi(name), &process))
			wp_process_times_add(&times, process);
	wp_user_leave(user);
	WP_SORT_BY(times, pid);
	/* One of these reaps the command. */
	for (pid_t pid = getpid(); pid && read_process(pid, &process); pid = (pid_t)process.parent) {
		struct wp_process_time *own = find(&times, pid);

		if (own)
			own->cpu_ns = 0;
	}
	return times;
}

static bool lives_on(const struct wp_process_time *process, const struct wp_process_times *after)
{
	const struct wp_process_time *later = find(after, process->pid);

	return later && later->birth == process->birth;
}

static int busiest_first(const void *left, const void *right)
{
	const struct wp_other_program *a = left, *b = right;

	return WP_COMPARE(b->cpu_ns, a->cpu_ns) ?: WP_COMPARE(a->pid, b->pid);
}

struct wp_other_programs wp_busiest_processes(const struct wp_process_times *before,
                                              const struct wp_process_times *after)
{
	g_autofree uint64_t *earlier_ns = g_new0(uint64_t, after->n + 1); /* by index in `after` */
	struct wp_other_programs programs = {0};

	WP_EACH (process, *before) {
		const struct wp_process_time *heir = process;

		for (size_t depth = 0; heir && !lives_on(heir, after) && depth < before->n; depth++)
			heir = find(before, heir->parent);
		if (heir && lives_on(heir, after))
			earlier_ns[find(after, heir->pid) - after->at] += process->cpu_ns;
	}
	WP_EACH (process, *after) {
		uint64_t earlier = earlier_ns[process - after->at];
		struct wp_other_program program = {process->cpu_ns - earlier, .pid = process->pid};

		g_strlcpy(program.name, process->name, sizeof(program.name));
		if (process->cpu_ns > earlier)
			wp_other_programs_add(&programs, program);
	}
	if (programs.n)
		qsort(programs.at, programs.n, sizeof(*programs.at), busiest_first);
	programs.n = MIN(programs.n, WP_MAX_OTHER_PROGRAMS);
	return programs;
}
