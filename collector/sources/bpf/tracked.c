#include "collector/sources/bpf/tracked.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "collector/os/machine.h"
#include "collector/sources/bpf/errors.h"
#include "collector/sources/command.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

struct wp_tracked {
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

struct wp_tracked *wp_tracked_new(struct wp_kernel_side *kernel, struct wp_mappings *mappings)
{
	struct wp_tracked *tracked = g_new0(struct wp_tracked, 1);

	tracked->kernel = kernel;
	tracked->mappings = mappings;
	tracked->found = new_list();
	tracked->attached = g_array_new(false, false, sizeof(uint32_t));
	tracked->held = g_array_new(false, false, sizeof(uint32_t));
	return tracked;
}

void wp_tracked_free(struct wp_tracked *tracked)
{
	if (!tracked)
		return;
	g_array_unref(tracked->found);
	g_array_unref(tracked->attached);
	g_array_unref(tracked->held);
	g_free(tracked);
}

static bool want(struct wp_tracked *tracked, struct wp_bpf_wanted wanted, GError **error)
{
	if (!wp_kernel_side_snapshot(tracked->kernel, wanted, tracked->found))
		return wp_bpf_fail(error, "list the kernel's tasks", errno);
	for (size_t i = 0; i < tracked->found->len; i++) {
		if (g_array_index(tracked->found, struct wp_bpf_found, i).record.identity.pid == wanted.pid)
			return true;
	}
	if (wanted.pid)
		g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_FAILED,
		            "there is no process %u to record: it has ended, or that is the number of a "
		            "thread, of a kernel task or of wallprof itself. 'ps -e' lists processes",
		            wanted.pid);
	return !wanted.pid;
}

bool wp_tracked_follow(struct wp_tracked *tracked, pid_t pid, GError **error)
{
	g_array_append_val(tracked->held, pid);
	return want(tracked, (struct wp_bpf_wanted){.pid = pid}, error);
}

bool wp_tracked_attach(struct wp_tracked *tracked, pid_t pid, GError **error)
{
	g_array_append_val(tracked->attached, pid);
	return want(tracked, (struct wp_bpf_wanted){.pid = pid}, error);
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

bool wp_tracked_attach_cgroup(struct wp_tracked *tracked, const char *path, GError **error)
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
	tracked->has_cgroup = true;
	return want(tracked, (struct wp_bpf_wanted){.cgroup = id}, error);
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
static bool ends_run(const struct wp_tracked *tracked, uint32_t pid)
{
	return lists(tracked->held->len || tracked->has_cgroup ? tracked->held : tracked->attached,
	             pid);
}

static void add_thread(struct wp_tracked *tracked, const struct wp_decoder *decoder,
                       const struct wp_bpf_found *found, bool with_stack, bool first)
{
	const struct wp_bpf_identity *identity = &found->record.identity;
	bool held = first && lists(tracked->held, identity->pid);
	struct wp_raw_task *task = wp_decode_found(decoder, found, with_stack && !held);

	task->is_command = first && ends_run(tracked, identity->pid);
	task->attached = !held;
	wp_mappings_follow(tracked->mappings, identity->pid);
}

static void add_command(struct wp_tracked *tracked, const struct wp_decoder *decoder,
                        const struct wp_bpf_found *found)
{
	const struct wp_bpf_identity *identity = &found->record.identity;

	if (!found->is_new || identity->tid != identity->pid || lists(tracked->held, identity->pid))
		return;

	struct wp_raw_event *event = wp_command_add_running(decoder->pipeline, identity->pid,
	                                                    tracked->kernel->settings.no_arguments);
	event->time = found->record.time;
	event->task = found->record.task;
}

bool wp_tracked_introduce(struct wp_tracked *tracked, const struct wp_decoder *decoder,
                          struct wp_writer *writer)
{
	struct wp_cpulist usable = {0};

	for (size_t i = 0; i < tracked->found->len; i++) {
		const struct wp_bpf_found *found = &g_array_index(tracked->found, struct wp_bpf_found, i);
		struct wp_cpulist allowed;

		if (!found->is_new && !lists(tracked->held, found->record.identity.pid))
			continue;
		add_thread(tracked, decoder, found, true, true);
		add_command(tracked, decoder, found);
		wp_machine_allowed_cpus(found->record.identity.tid, &allowed);
		for (size_t word = 0; word < G_N_ELEMENTS(usable.words); word++)
			usable.words[word] |= allowed.words[word];
	}
	if (wp_cpulist_count(&usable)) {
		g_autofree char *text = wp_cpulist_format(&usable);

		wp_writer_property(writer, WP_PROP_CPUS, text);
	}
	g_array_set_size(tracked->found, 0);
	return tracked->held->len;
}

bool wp_tracked_snapshot(struct wp_tracked *tracked, const struct wp_decoder *decoder,
                         enum wp_snapshot kind)
{
	g_autoptr(GArray) list = new_list();
	bool whole = wp_kernel_side_snapshot(tracked->kernel, (struct wp_bpf_wanted){0}, list);

	for (size_t i = 0; i < list->len; i++) {
		const struct wp_bpf_found *found = &g_array_index(list, struct wp_bpf_found, i);

		if (kind != WP_SNAPSHOT_JOINERS || found->is_new)
			add_thread(tracked, decoder, found, kind == WP_SNAPSHOT_STACKS, false);
		add_command(tracked, decoder, found);
	}
	return whole;
}
