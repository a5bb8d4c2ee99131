/* A process joins when its parent is a member, and stays one if it is orphaned. A process's CPU
 * time and faults include those of the children that it has reaped, so their sum over the members
 * also holds the processes that lived and died between two looks. */
#include "collector/counters/family.h"

#include <math.h>
#include <stdint.h>
#include <unistd.h>

#include "collector/os/thread_status.h"
#include "symbols/elf/proc.h"

struct process {
	pid_t pid;
	uint64_t fields[WP_STAT_FIELDS];
};

struct thread {
	double switches, queued_ns;
};

struct wp_family {
	GHashTable *members; /* struct process, by pid */
	GHashTable *threads; /* struct thread, by tid */
	double sums[WP_USAGE_COUNT];
};

static GHashTable *new_table(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static GArray *list_processes(void)
{
	GArray *all = g_array_new(false, false, sizeof(struct process));
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);

	for (const char *entry; proc && (entry = g_dir_read_name(proc));) {
		struct process process = {.pid = (pid_t)g_ascii_strtoll(entry, NULL, 10)};

		if (process.pid && wp_proc_stat(process.pid, process.fields))
			g_array_append_val(all, process);
	}
	return all;
}

/* A root's birth is 0 until it has been seen. */
static void find_members(struct wp_family *family)
{
	g_autoptr(GArray) all = list_processes();
	g_autoptr(GHashTable) before = family->members;

	family->members = new_table();
	for (bool grown = true; grown;) {
		grown = false;
		for (guint i = 0; i < all->len; i++) {
			const struct process *process = &g_array_index(all, struct process, i);
			void *key = GINT_TO_POINTER(process->pid);
			const struct process *former = g_hash_table_lookup(before, key);

			if ((former && (!former->fields[WP_STAT_BIRTH] ||
			                former->fields[WP_STAT_BIRTH] == process->fields[WP_STAT_BIRTH])) ||
			    g_hash_table_contains(family->members,
			                          GINT_TO_POINTER(process->fields[WP_STAT_PARENT])))
				grown |=
					g_hash_table_insert(family->members, key, g_memdup2(process, sizeof(*process)));
		}
	}
}

/* Returns whether the thread is alive. */
static bool look_at_thread(struct wp_family *family, GHashTable *before, pid_t tid,
                           struct wp_family_look *look)
{
	struct wp_thread_status status;
	struct wp_thread_times times;

	if (!wp_thread_status(tid, &status))
		return false;

	void *key = GINT_TO_POINTER(tid);
	bool queue_is_timed = wp_thread_times(tid, &times);
	struct thread now = {(double)(status.sleeps + status.preemptions), (double)times.delay_ns};
	const struct thread *then = g_hash_table_lookup(before, key) ?: &(struct thread){0};
	char state = status.state;

	look->usage[WP_USAGE_SWITCHES] += fmax(now.switches - then->switches, 0);
	if (queue_is_timed)
		look->queued_ns = fmax(look->queued_ns, 0) + fmax(now.queued_ns - then->queued_ns, 0);
	g_hash_table_insert(family->threads, key, g_memdup2(&now, sizeof(now)));
	if (state == 'Z' || state == 'X')
		return false;
	look->gauges[WP_GAUGE_THREADS]++;
	look->gauges[state == 'R'                   ? WP_GAUGE_RUNNING
	             : state == 'D'                 ? WP_GAUGE_UNINTERRUPTIBLE
	             : state == 'T' || state == 't' ? WP_GAUGE_STOPPED
	                                            : WP_GAUGE_SLEEPING]++;
	return true;
}

static void add_usage(double *sums, const uint64_t *fields)
{
	for (size_t i = WP_STAT_USER_TIME; i <= WP_STAT_REAPED_SYSTEM_TIME; i++)
		sums[WP_USAGE_CPU_NS] += (double)fields[i] * 1e9 / (double)sysconf(_SC_CLK_TCK);
	sums[WP_USAGE_MINOR_FAULTS] +=
		(double)(fields[WP_STAT_MINOR_FAULTS] + fields[WP_STAT_REAPED_MINOR_FAULTS]);
	sums[WP_USAGE_MAJOR_FAULTS] +=
		(double)(fields[WP_STAT_MAJOR_FAULTS] + fields[WP_STAT_REAPED_MAJOR_FAULTS]);
}

struct wp_family_look wp_family_look(struct wp_family *family)
{
	struct wp_family_look look = {.queued_ns = NAN};
	g_autoptr(GHashTable) before = family->threads;
	double sums[WP_USAGE_COUNT] = {0};

	family->threads = new_table();
	find_members(family);

	g_autoptr(GList) members = g_hash_table_get_values(family->members);
	for (const GList *link = members; link; link = link->next) {
		const struct process *process = link->data;
		g_autofree char *path = g_strdup_printf("/proc/%d/task", process->pid);
		g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
		bool alive = false;

		for (const char *tid; tasks && (tid = g_dir_read_name(tasks));)
			alive |= look_at_thread(family, before, (pid_t)g_ascii_strtoll(tid, NULL, 10), &look);
		look.gauges[WP_GAUGE_PROCESSES] += alive;
		add_usage(sums, process->fields);
	}
	/* The sums fall when a process outside the family reaps a member. */
	for (size_t i = 0; i < WP_USAGE_COUNT; i++) {
		look.usage[i] += fmax(sums[i] - family->sums[i], 0);
		family->sums[i] = sums[i];
	}
	return look;
}

struct wp_family *wp_family_new(const pid_t *roots)
{
	struct wp_family *family = g_new0(struct wp_family, 1);

	family->members = new_table();
	family->threads = new_table();
	for (; *roots; roots++)
		g_hash_table_insert(family->members, GINT_TO_POINTER(*roots), g_new0(struct process, 1));
	wp_family_look(family);
	return family;
}

void wp_family_free(struct wp_family *family)
{
	if (!family)
		return;
	g_hash_table_unref(family->members);
	g_hash_table_unref(family->threads);
	g_free(family);
}

GList *wp_family_threads(const struct wp_family *family)
{
	return g_hash_table_get_keys(family->threads);
}
