#include "collector/sources/bpf/kernel_side.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collector.skel.h"
#include "collector/counters/events.h"
#include "collector/os/kernel_limits.h"
#include "collector/os/machine.h"
#include "collector/os/resources.h"
#include "collector/os/syscalls.h"
#include "collector/sources/bpf/errors.h"
#include "collector/sources/bpf/ring_sizes.h"

#define RECENT_SECONDS (7 * 24 * 3600)

struct mapped {
	void *address;
	size_t size;
};

G_GNUC_PRINTF(2, 0)
static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level != LIBBPF_DEBUG && g_getenv("WALLPROF_DEBUG") ? vfprintf(stderr, format, arguments)
	                                                           : 0;
}

static bool can_hold(uint32_t data_size)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(uint32_t),
	                        data_size + WP_BPF_DATA_SLACK, 1, NULL);

	return fd >= 0 && !close(fd);
}

static void size_rings(struct wp_kernel_side *kernel, const struct wp_collector_options *options)
{
	struct wp_bpf_settings *settings = &kernel->settings;

	wp_ring_sizes(options, kernel->n_rings, (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize(),
	              settings);
	if (!options->buffer_kib && settings->data_size > WP_PORTABLE_RING_DATA &&
	    !can_hold(settings->data_size))
		settings->data_size = WP_PORTABLE_RING_DATA;
}

static void configure(struct wp_kernel_side *kernel, const struct wp_collector_options *options,
                      unsigned possible_cpus)
{
	struct wp_bpf_settings *settings = &kernel->settings;
	struct collector_bpf *skeleton = kernel->skeleton;
	struct utsname system;

	uname(&system);
	size_rings(kernel, options);
	settings->samples_cycles = options->sample_event == WP_SAMPLE_CYCLES;
	settings->cpu_words = MIN((possible_cpus + 63) / 64, WP_BPF_MAX_CPU_WORDS);
	settings->chains_only = wp_user_copy_can_deadlock(system.release, system.version, "");
	settings->recent_since = g_get_real_time() / G_USEC_PER_SEC - RECENT_SECONDS;
	settings->no_arguments = options->no_arguments;
	for (unsigned number = 0; number < WP_BPF_MAX_CALLS; number++)
		settings->calls[number] = wp_call_describe(number)->arguments;
	skeleton->rodata->settings = *settings;
	skeleton->bss->paused = options->start_paused;
	bpf_program__set_autoload(skeleton->progs.on_cgroup_move, !access("/proc/self/cgroup", F_OK));
	bpf_program__set_autoload(skeleton->progs.on_count, options->events[0]);
	if (options->events[0])
		bpf_map__set_max_entries(skeleton->maps.counters, WP_MAX_EVENTS * possible_cpus);
	bpf_map__set_max_entries(skeleton->maps.carried, WP_BPF_CARRIED * possible_cpus);
	bpf_map__set_max_entries(skeleton->maps.cpus, possible_cpus);
	bpf_map__set_max_entries(skeleton->maps.rings, kernel->n_rings);
	bpf_map__set_max_entries(skeleton->maps.records, kernel->n_rings * settings->slots);
	bpf_map__set_max_entries(skeleton->maps.ring_data, kernel->n_rings);
	bpf_map__set_value_size(skeleton->maps.ring_data, settings->data_size + WP_BPF_DATA_SLACK);
}

/* Its pages are mapped now, and not one by one while the program runs. */
static void *map_array(struct wp_kernel_side *kernel, const struct bpf_map *map)
{
	struct mapped mapped = {.size = (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map)};

	mapped.address = mmap(NULL, mapped.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
	                      bpf_map__fd(map), 0);
	if (mapped.address == MAP_FAILED)
		return NULL;
	g_array_append_val(kernel->mapped, mapped);
	return mapped.address;
}

static int ignore_bell(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *data,
                       G_GNUC_UNUSED size_t size)
{
	return 0;
}

static bool share_memory(struct wp_kernel_side *kernel, unsigned possible_cpus)
{
	struct collector_bpf *skeleton = kernel->skeleton;

	kernel->cpus = map_array(kernel, skeleton->maps.cpus);
	kernel->rings = map_array(kernel, skeleton->maps.rings);
	kernel->records = map_array(kernel, skeleton->maps.records);
	kernel->data = map_array(kernel, skeleton->maps.ring_data);
	kernel->known = map_array(kernel, skeleton->maps.known_stacks);
	kernel->python_programs = &skeleton->bss->python_programs;
	kernel->doorbell_fd = bpf_map__fd(skeleton->maps.doorbell);
	kernel->doorbell = ring_buffer__new(kernel->doorbell_fd, ignore_bell, NULL, NULL);
	kernel->sample_program_fd = bpf_program__fd(skeleton->progs.on_sample);
	kernel->count_program_fd = bpf_program__fd(skeleton->progs.on_count);
	kernel->carried_fd = bpf_map__fd(skeleton->maps.carried);
	kernel->counters_fd = bpf_map__fd(skeleton->maps.counters);
	if (!kernel->cpus || !kernel->rings || !kernel->records || !kernel->data || !kernel->known ||
	    !kernel->doorbell)
		return false;

	/* A CPU that comes online later shares another's ring. */
	for (unsigned cpu = 0, next = 0; cpu < possible_cpus; cpu++)
		kernel->cpus[cpu].ring =
			wp_cpulist_has(&kernel->online, cpu) ? next++ : cpu % kernel->n_rings;
	return true;
}

static bool load(struct wp_kernel_side *kernel, const struct wp_collector_options *options,
                 GError **error)
{
	int possible_cpus = libbpf_num_possible_cpus();

	if (possible_cpus < 0)
		return wp_bpf_fail(error, "count the CPUs", -possible_cpus);
	kernel->skeleton = collector_bpf__open();
	if (!kernel->skeleton)
		return wp_bpf_fail(error, "open the eBPF programs", errno);
	configure(kernel, options, possible_cpus);
	/* EACCES is how the verifier turns a program down, which more rights would not change. */
	if (collector_bpf__load(kernel->skeleton))
		return wp_bpf_fail(error, "load the eBPF programs", errno == EACCES ? EINVAL : errno);
	if (!share_memory(kernel, possible_cpus))
		return wp_bpf_fail(error, "map the rings", errno);
	if (collector_bpf__attach(kernel->skeleton))
		return wp_bpf_fail(error, "attach to the scheduler's tracepoints", errno);
	return true;
}

struct wp_kernel_side *wp_kernel_side_new(const struct wp_collector_options *options, bool carries,
                                          GError **error)
{
	if (!wp_bpf_check_kernel(error))
		return NULL;
	wp_raise_limit(RLIMIT_NOFILE);
	wp_raise_limit(RLIMIT_MEMLOCK);
	libbpf_set_print(print_libbpf);

	struct wp_kernel_side *kernel = g_new0(struct wp_kernel_side, 1);
	kernel->mapped = g_array_new(false, false, sizeof(struct mapped));
	kernel->settings.carries = carries;
	wp_machine_online_cpus(&kernel->online);
	kernel->n_rings = MAX(wp_cpulist_count(&kernel->online), 1);
	if (load(kernel, options, error))
		return kernel;
	wp_kernel_side_free(kernel);
	return NULL;
}

void wp_kernel_side_free(struct wp_kernel_side *kernel)
{
	if (!kernel)
		return;
	for (size_t i = 0; i < kernel->mapped->len; i++) {
		const struct mapped *mapped = &g_array_index(kernel->mapped, struct mapped, i);

		munmap(mapped->address, mapped->size);
	}
	g_array_unref(kernel->mapped);
	ring_buffer__free(kernel->doorbell);
	collector_bpf__destroy(kernel->skeleton);
	g_free(kernel);
}

void wp_kernel_side_clear_doorbell(struct wp_kernel_side *kernel)
{
	ring_buffer__consume(kernel->doorbell);
}

uint64_t wp_kernel_side_last_alert(const struct wp_kernel_side *kernel)
{
	return __atomic_load_n(&kernel->skeleton->bss->code_alerts.time, __ATOMIC_ACQUIRE);
}

void wp_kernel_side_set_paused(struct wp_kernel_side *kernel, bool paused)
{
	__atomic_store_n(&kernel->skeleton->bss->paused, paused, __ATOMIC_SEQ_CST);
}

void wp_kernel_side_set_stride(struct wp_kernel_side *kernel, uint32_t stride)
{
	/* Every CPU reads it at every tick, so it is written only when it changes. */
	if (kernel->skeleton->data->sample_stride != stride)
		kernel->skeleton->data->sample_stride = stride;
}

uint64_t wp_kernel_side_thinned_wakes(const struct wp_kernel_side *kernel)
{
	uint64_t count = 0;

	for (unsigned cpu = 0; cpu < bpf_map__max_entries(kernel->skeleton->maps.cpus); cpu++)
		count += kernel->cpus[cpu].thinned_wakes;
	return count;
}

bool wp_kernel_side_snapshot(struct wp_kernel_side *kernel, struct wp_bpf_wanted wanted,
                             GArray *found)
{
	struct wp_bpf_wanted *shared = &kernel->skeleton->bss->wanted;
	int fd = bpf_iter_create(bpf_link__fd(kernel->skeleton->links.snapshot));

	if (fd < 0)
		return false;
	shared->pid = wanted.pid;
	shared->cgroup = wanted.cgroup ?: shared->cgroup;

	struct wp_bpf_found task;
	ssize_t size;

	/* The kernel gives up a read with EAGAIN after a million tasks without output. */
	while ((size = read(fd, &task, sizeof(task))) > 0 || (size < 0 && errno == EAGAIN)) {
		if (size == sizeof(task))
			g_array_append_val(found, task);
	}

	int cause = errno;
	close(fd);
	errno = cause;
	return size == 0;
}

bool wp_kernel_side_snapshot_due(struct wp_kernel_side *kernel)
{
	__u32 *due = &kernel->skeleton->bss->snapshot_due;

	return __atomic_load_n(due, __ATOMIC_ACQUIRE) && __atomic_exchange_n(due, 0, __ATOMIC_ACQ_REL);
}

bool wp_kernel_side_was_misled(const struct wp_kernel_side *kernel)
{
	for (unsigned cpu = 0; cpu < bpf_map__max_entries(kernel->skeleton->maps.cpus); cpu++) {
		if (kernel->cpus[cpu].misled)
			return true;
	}
	return false;
}

uint64_t wp_kernel_side_missed(struct wp_kernel_side *kernel)
{
	const struct bpf_program *programs[] = {kernel->skeleton->progs.on_switch,
	                                        kernel->skeleton->progs.on_waking,
	                                        kernel->skeleton->progs.on_call_return};
	uint64_t missed = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		struct bpf_prog_info info = {0};
		uint32_t size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(bpf_program__fd(programs[i]), &info, &size))
			missed += info.recursion_misses;
	}
	return missed;
}
