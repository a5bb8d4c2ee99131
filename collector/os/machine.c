#include "collector/os/machine.h"

#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "collector/os/system.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define CPU_FOLDER "/sys/devices/system/cpu/"

static void *read_clock_offset(void *offset)
{
	g_autofree char *text = wp_read_text("/proc/self/timens_offsets");
	char *field = text ? strstr(text, "monotonic") : NULL;

	if (field) {
		int64_t seconds = g_ascii_strtoll(field + strlen("monotonic"), &field, 10);

		*(int64_t *)offset = seconds * NS_PER_SECOND + g_ascii_strtoll(field, NULL, 10);
	}
	return offset;
}

int64_t wp_clock_offset(void)
{
	static GOnce once = G_ONCE_INIT;
	static int64_t offset;

	return *(const int64_t *)g_once(&once, read_clock_offset, &offset);
}

uint64_t wp_kernel_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec - wp_clock_offset();
}

void wp_machine_allowed_cpus(pid_t pid, struct wp_cpulist *cpus)
{
	*cpus = (struct wp_cpulist){0};
	sched_getaffinity(pid, sizeof(cpus->words), (cpu_set_t *)cpus->words);
}

void wp_machine_online_cpus(struct wp_cpulist *cpus)
{
	g_autofree char *text = wp_read_text(CPU_FOLDER "online");

	if (!wp_cpulist_parse(cpus, text))
		wp_machine_allowed_cpus(0, cpus);
}

static int topology_number(int cpu, const char *name, int fallback)
{
	g_autofree char *path = g_strdup_printf(CPU_FOLDER "cpu%d/topology/%s", cpu, name);
	g_autofree char *text = wp_read_text(path);

	if (!text)
		return fallback;
	int64_t number = g_ascii_strtoll(text, NULL, 10);
	return (int)MAX(number, 0);
}

static int node_of(int cpu)
{
	g_autofree char *path = g_strdup_printf(CPU_FOLDER "cpu%d", cpu);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		if (g_str_has_prefix(name, "node"))
			return (int)g_ascii_strtoll(name + strlen("node"), NULL, 10);
	}
	return 0;
}

/* A core goes by its first CPU, since the kernel's core ids may repeat within a package. */
char *wp_machine_topology(const struct wp_cpulist *cpus)
{
	GString *text = g_string_new(NULL);

	for (int cpu = wp_cpulist_next(cpus, 0); cpu >= 0; cpu = wp_cpulist_next(cpus, cpu + 1))
		g_string_append_printf(text, "%s%d:%d:%d:%d", text->len ? " " : "", cpu,
		                       topology_number(cpu, "thread_siblings_list", cpu),
		                       topology_number(cpu, "physical_package_id", 0), node_of(cpu));
	return g_string_free(text, false);
}

static char *cpu_model(void)
{
	g_autofree char *text = wp_read_text("/proc/cpuinfo");
	const char *line = text ? strstr(text, "model name") : NULL;
	const char *colon = line ? strchr(line, ':') : NULL;

	return colon ? g_strstrip(g_strndup(colon + 1, strcspn(colon + 1, "\n"))) : NULL;
}

/* Takes `value`, and skips the property if that is NULL. */
static void set_property(struct wp_writer *writer, const char *key, char *value)
{
	if (value)
		wp_writer_property(writer, key, value);
	g_free(value);
}

void wp_machine_describe(struct wp_writer *writer, pid_t pid)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	struct wp_cpulist online, allowed;
	struct utsname system;

	uname(&system);
	wp_machine_online_cpus(&online);
	wp_machine_allowed_cpus(pid, &allowed);
	wp_writer_property(writer, WP_PROP_HOST, system.nodename);
	wp_writer_property(writer, WP_PROP_KERNEL, system.release);
	wp_writer_property(writer, WP_PROP_ARCH, system.machine);
	wp_writer_property(writer, WP_PROP_CLOCK, "CLOCK_MONOTONIC");
	set_property(writer, WP_PROP_STARTED, g_date_time_format_iso8601(now));
	set_property(writer, WP_PROP_CPU_MODEL, cpu_model());
	set_property(writer, WP_PROP_CPUS, wp_cpulist_format(&allowed));
	set_property(writer, WP_PROP_ONLINE, wp_cpulist_format(&online));
	set_property(writer, WP_PROP_TOPOLOGY, wp_machine_topology(&online));
}
