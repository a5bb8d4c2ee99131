#include "collector/sources/bpf/roster.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "collector/os/machine.h"
#include "collector/sources/bpf/obstacles.h"
#include "collector/sources/command.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

struct wp_roster {
	struct wp_kernel_side *kernel;
	struct wp_mappings *mappings;
	GArray *found;    /* struct wp_bpf_found, until they are introduced */
	GArray *attached; /* uint32_t: the pids that were asked for */
	GArray *held;     /* likewise, of the commands before their exec */
	bool has_cgroup;
};

static GArray *new_list(void)
{
	return g_array_new(false, false, sizeof(struct wp_bpf_found));
}

struct wp_roster *wp_roster_new(struct wp_kernel_side *kernel, struct wp_mappings *mappings)
{
	struct wp_roster *roster = g_new0(struct wp_roster, 1);

	roster->kernel = kernel;
	roster->mappings = mappings;
	roster->found = new_list();
	roster->attached = g_array_new(false, false, sizeof(uint32_t));
	roster->held = g_array_new(false, false, sizeof(uint32_t));
	return roster;
}

void wp_roster_free(struct wp_roster *roster)
{
	if (!roster)
		return;
	g_array_unref(roster->found);
	g_array_unref(roster->attached);
	g_array_unref(roster->held);
	g_free(roster);
}

static bool want(struct wp_roster *roster, struct wp_bpf_wanted wanted, GError **error)
{
	if (!wp_kernel_side_census(roster->kernel, wanted, roster->found))
		return wp_bpf_fail(error, "list the kernel's tasks", errno);
	for (size_t i = 0; i < roster->found->len; i++) {
		if (g_array_index(roster->found, struct wp_bpf_found, i).record.identity.pid == wanted.pid)
			return true;
	}
	if (wanted.pid)
		g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_FAILED,
		            "there is no process %u to record: it has ended, or that is the number of a "
		            "thread, of a kernel task or of wallprof itself. 'ps -e' lists processes",
		            wanted.pid);
	return !wanted.pid;
}

bool wp_roster_follow(struct wp_roster *roster, pid_t pid, GError **error)
{
	g_array_append_val(roster->held, pid);
	return want(roster, (struct wp_bpf_wanted){.pid = pid}, error);
}

bool wp_roster_attach(struct wp_roster *roster, pid_t pid, GError **error)
{
	g_array_append_val(roster->attached, pid);
	return want(roster, (struct wp_bpf_wanted){.pid = pid}, error);
}

/* A cgroup's id is the inode number of its directory. 0 if `path` is none. */
static uint64_t cgroup_id(const char *path)
{
	struct statfs system;
	struct stat status;

	if (statfs(path, &system) || system.f_type != CGROUP2_SUPER_MAGIC || stat(path, &status))
		return 0;
	return S_ISDIR(status.st_mode) ? status.st_ino : 0;
}

bool wp_roster_attach_cgroup(struct wp_roster *roster, const char *path, GError **error)
{
	g_autofree char *below_root = g_build_filename(CGROUP_ROOT, path, NULL);
	uint64_t id = cgroup_id(path) ?: cgroup_id(below_root);

	if (!id) {
		g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_FAILED,
		            "'%s' is not a cgroup of version 2. Give its directory, or the path that "
		            "/proc/PID/cgroup shows after '0::'",
		            path);
		return false;
	}
	roster->has_cgroup = true;
	return want(roster, (struct wp_bpf_wanted){.cgroup = id}, error);
}

static bool lists(const GArray *pids, uint32_t pid)
{
	for (size_t i = 0; i < pids->len; i++) {
		if (g_array_index(pids, uint32_t, i) == pid)
			return true;
	}
	return false;
}

/* With a command, the run is the command's. A cgroup has no end. */
static bool ends_run(const struct wp_roster *roster, uint32_t pid)
{
	return lists(roster->held->len || roster->has_cgroup ? roster->held : roster->attached, pid);
}

static void add_thread(struct wp_roster *roster, const struct wp_decoder *decoder,
                       const struct wp_bpf_found *found, bool with_stack, bool first)
{
	const struct wp_bpf_identity *identity = &found->record.identity;
	bool held = first && lists(roster->held, identity->pid);
	struct wp_raw_task *task = wp_decode_found(decoder, found, with_stack && !held);

	task->is_command = first && ends_run(roster, identity->pid);
	task->attached = !held;
	wp_mappings_follow(roster->mappings, identity->pid);
}

static void add_command(struct wp_roster *roster, const struct wp_decoder *decoder,
                        const struct wp_bpf_found *found)
{
	const struct wp_bpf_identity *identity = &found->record.identity;

	if (!found->is_new || identity->tid != identity->pid || lists(roster->held, identity->pid))
		return;

	struct wp_raw_event *event = wp_command_add_running(decoder->pipeline, identity->pid,
	                                                    roster->kernel->settings.no_arguments);
	event->time = found->record.time;
	event->task = found->record.task;
}

bool wp_roster_introduce(struct wp_roster *roster, const struct wp_decoder *decoder,
                         struct wp_writer *writer)
{
	struct wp_cpulist usable = {0};

	for (size_t i = 0; i < roster->found->len; i++) {
		const struct wp_bpf_found *found = &g_array_index(roster->found, struct wp_bpf_found, i);
		struct wp_cpulist allowed;

		if (!found->is_new && !lists(roster->held, found->record.identity.pid))
			continue;
		add_thread(roster, decoder, found, true, true);
		add_command(roster, decoder, found);
		wp_machine_allowed_cpus(found->record.identity.tid, &allowed);
		for (size_t word = 0; word < G_N_ELEMENTS(usable.words); word++)
			usable.words[word] |= allowed.words[word];
	}
	if (wp_cpulist_count(&usable)) {
		g_autofree char *text = wp_cpulist_format(&usable);

		wp_writer_property(writer, WP_PROP_CPUS, text);
	}
	g_array_set_size(roster->found, 0);
	return roster->held->len;
}

bool wp_roster_census(struct wp_roster *roster, const struct wp_decoder *decoder,
                      enum wp_census kind)
{
	g_autoptr(GArray) list = new_list();
	bool whole = wp_kernel_side_census(roster->kernel, (struct wp_bpf_wanted){0}, list);

	for (size_t i = 0; i < list->len; i++) {
		const struct wp_bpf_found *found = &g_array_index(list, struct wp_bpf_found, i);

		if (kind != WP_CENSUS_JOINERS || found->is_new)
			add_thread(roster, decoder, found, kind == WP_CENSUS_STACKS, false);
		add_command(roster, decoder, found);
	}
	return whole;
}
