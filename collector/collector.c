#include "collector/collector.h"

#include <signal.h>
#include <unistd.h>

#include "collector/os/machine.h"
#include "collector/os/process_times.h"
#include "collector/os/resources.h"
#include "collector/sources/hooks/channels.h"
#include "collector/sources/hooks/orders.h"
#include "collector/sources/source.h"

#define DEBUGINFOD_SECONDS 30

const char *const wp_backend_names[] = {
	[WP_BACKEND_AUTO] = "auto",     [WP_BACKEND_BPF] = "bpf",  [WP_BACKEND_PERF] = "perf",
	[WP_BACKEND_PTRACE] = "ptrace", [WP_BACKEND_COUNT] = NULL,
};

static const struct wp_source_type *const source_types[WP_BACKEND_COUNT] = {
	[WP_BACKEND_BPF] = &wp_bpf_source,
	[WP_BACKEND_PERF] = &wp_perf_source,
	[WP_BACKEND_PTRACE] = &wp_ptrace_source,
};

struct wp_collector {
	struct wp_writer *writer;
	struct wp_stacks *stacks;
	struct wp_channels *channels;
	enum wp_backend backend;
	struct wp_orders *orders;
	struct wp_build_watch *builds;
	GMutex steering; /* of `paused`, and of calls that pause, resume or mark */
	bool paused;
	const struct wp_source_type *type;
	void *source;
	pid_t command;
	struct wp_user *user; /* for whom root records, or NULL */
	/* From the start on. */
	struct wp_cpulist cpus;
	struct wp_process_times others;
	struct wp_known *known;
	struct wp_translator *translator;
	bool no_arguments;
	struct wp_pipeline *pipeline;
};

/* If no backend works, the error is that of the best, which is the one worth mending. */
static void open_source(struct wp_collector *collector, const struct wp_collector_options *options,
                        GError **error)
{
	g_autoptr(GError) best = NULL;

	for (unsigned backend = WP_BACKEND_AUTO + 1; backend < WP_BACKEND_COUNT; backend++) {
		if (options->backend != WP_BACKEND_AUTO && options->backend != backend)
			continue;
		collector->backend = backend;
		collector->type = source_types[backend];
		collector->source = collector->type->open(options, best ? NULL : &best);
		if (collector->source || best->code == WP_COLLECTOR_ERROR_FAILED)
			break;
	}
	if (!collector->source)
		g_propagate_error(error, g_steal_pointer(&best));
}

struct wp_collector *wp_collector_new(struct wp_writer *writer,
                                      const struct wp_collector_options *options, GError **error)
{
	g_autoptr(WpCollector) collector = g_new0(struct wp_collector, 1);
	struct wp_stacks_options stacks_options = {
		.as_user = options->uid != geteuid(),
		.uid = options->uid,
		.gid = options->gid,
		.debuginfod_seconds = options->debuginfod ? DEBUGINFOD_SECONDS : 0,
	};
	sigset_t mask = wp_block_signals();

	collector->writer = writer;
	collector->channels = wp_channels_new(options->uid);
	collector->orders = wp_orders_new(options->uid);
	collector->builds = wp_build_watch_new(options->build_graphs, options->uid, options->gid);
	collector->user = wp_user_new(options->uid, options->gid);
	collector->paused = options->start_paused;
	g_mutex_init(&collector->steering);
	collector->no_arguments = options->no_arguments;
	/* First, so that its thread reads the kernel's symbols while the programs are verified. */
	collector->stacks = wp_stacks_new(writer, &stacks_options);
	open_source(collector, options, error);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return collector->source ? g_steal_pointer(&collector) : NULL;
}

enum wp_backend wp_collector_backend(const struct wp_collector *collector)
{
	return collector->backend;
}

bool wp_collector_follow(struct wp_collector *collector, pid_t pid, GError **error)
{
	collector->command = pid;
	wp_channels_listen(collector->channels, pid);
	wp_orders_listen(collector->orders, pid);
	return collector->type->follow(collector->source, pid, error);
}

static bool refuse_to_attach(GError **error)
{
	g_set_error_literal(
		error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_PERMISSION,
		"attaching needs the bpf backend, which needs root: use --sudo --backend bpf");
	return false;
}

bool wp_collector_attach(struct wp_collector *collector, pid_t pid, GError **error)
{
	wp_channels_listen(collector->channels, pid);
	wp_orders_listen(collector->orders, pid);
	return collector->type->attach ? collector->type->attach(collector->source, pid, error)
	                               : refuse_to_attach(error);
}

bool wp_collector_attach_cgroup(struct wp_collector *collector, const char *path, GError **error)
{
	return collector->type->attach_cgroup
	           ? collector->type->attach_cgroup(collector->source, path, error)
	           : refuse_to_attach(error);
}

static void set_paused(void *context, bool paused)
{
	struct wp_collector *collector = context;

	g_mutex_lock(&collector->steering);
	if (collector->paused != paused)
		collector->type->set_paused(collector->source, paused);
	collector->paused = paused;
	g_mutex_unlock(&collector->steering);
}

bool wp_collector_start(struct wp_collector *collector, G_GNUC_UNUSED GError **error)
{
	sigset_t mask = wp_block_signals();

	wp_machine_describe(collector->writer, collector->command);
	wp_machine_allowed_cpus(collector->command, &collector->cpus);
	if (!collector->no_arguments)
		collector->others = wp_read_process_times(&collector->cpus, collector->user);
	if (collector->type->known)
		collector->known = wp_known_new(collector->type->known(collector->source));
	collector->translator =
		wp_translator_new(collector->writer, collector->stacks, collector->known);
	if (!collector->no_arguments)
		wp_translator_watch_titles(collector->translator);
	wp_translator_watch_builds(collector->translator, collector->builds);
	collector->pipeline = wp_pipeline_new(collector->translator);
	wp_pipeline_set_feeder(collector->pipeline, wp_channels_feeder(collector->channels));
	collector->type->start(collector->source, collector->writer, collector->stacks,
	                       collector->pipeline);
	wp_orders_start(collector->orders, set_paused, collector);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return true;
}

void wp_collector_pause(struct wp_collector *collector)
{
	set_paused(collector, true);
}

void wp_collector_resume(struct wp_collector *collector)
{
	set_paused(collector, false);
}

bool wp_collector_is_paused(struct wp_collector *collector)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collector->steering);

	return collector->paused;
}

void wp_collector_mark(struct wp_collector *collector, const char *name)
{
	g_mutex_lock(&collector->steering);
	collector->type->mark(collector->source, name);
	g_mutex_unlock(&collector->steering);
}

static void stop(struct wp_collector *collector)
{
	g_clear_pointer(&collector->orders, wp_orders_free);
	if (collector->source)
		collector->type->stop(collector->source);
	g_clear_pointer(&collector->pipeline, wp_pipeline_finish);
}

static void note_other_programs(const struct wp_collector *collector)
{
	g_auto(wp_process_times) now = wp_read_process_times(&collector->cpus, collector->user);
	g_auto(wp_other_programs) busiest = wp_busiest_processes(&collector->others, &now);
	g_autofree char *text = wp_other_programs_format(&busiest);

	wp_writer_property(collector->writer, WP_PROP_OTHER_PROGRAMS, text);
}

void wp_collector_finish(struct wp_collector *collector, int wait_status,
                         struct wp_collector_statistics *statistics)
{
	uint64_t now = wp_kernel_time();

	stop(collector);
	wp_translator_finish(collector->translator, now, wait_status, statistics);
	wp_stacks_finish(collector->stacks);
	if (!collector->no_arguments)
		note_other_programs(collector);
	wp_build_watch_write(collector->builds, collector->writer, statistics->wall_ns);
}

void wp_collector_free(struct wp_collector *collector)
{
	if (!collector)
		return;
	stop(collector);
	wp_translator_free(collector->translator);
	wp_build_watch_free(collector->builds);
	wp_known_free(collector->known);
	wp_process_times_clear(&collector->others);
	wp_user_free(collector->user);
	if (collector->source)
		collector->type->free(collector->source);
	wp_stacks_free(collector->stacks);
	wp_channels_free(collector->channels);
	g_mutex_clear(&collector->steering);
	g_free(collector);
}
