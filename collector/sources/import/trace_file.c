/* trace-cmd's trace.dat, of version 6 or 7, through libtracecmd. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "collector/os/system.h"
#include "collector/sources/import/origin.h"
#include "collector/sources/perf/tracepoints.h"

/* Of CPU time for a trial: far more than any sound file needs. */
#define TRIAL_SECONDS 10
#define TRIAL_BYTES_A_SECOND (256 << 10)

/* libtracecmd exports it without declaring it, so a later version may not have it. */
const char *tracecmd_get_trace_clock(struct tracecmd_input *input) __attribute__((weak));

struct reader {
	struct wp_tracepoints *tracepoints;
	struct wp_origin *origin;
	wp_fact_visitor *visit;
	void *context;
	uint64_t last_times[WP_MAX_CPUS];
};

static int take_record(G_GNUC_UNUSED struct tracecmd_input *input, struct tep_record *record,
                       int cpu, void *context)
{
	struct reader *reader = context;
	struct wp_fact fact = {.time = MAX(record->ts, 1), .cpu = (unsigned)cpu % WP_MAX_CPUS};
	struct wp_cursor data = {record->data, .left = MAX(record->size, 0)};

	if (record->missed_events) {
		struct wp_fact loss = fact;

		loss.kind = WP_FACT_LOST;
		loss.value = MAX(record->missed_events, 1); /* -1 is an unknown number */
		loss.since = reader->last_times[fact.cpu] ?: 1;
		reader->visit(reader->context, &loss);
	}
	reader->last_times[fact.cpu] = fact.time;
	reader->origin->cpus = MAX(reader->origin->cpus, fact.cpu + 1U);
	if (wp_tracepoints_decode(reader->tracepoints, data, &fact) && fact.kind != WP_FACT_NONE)
		reader->visit(reader->context, &fact);
	return 0;
}

static bool read_buffer(struct tracecmd_input *buffer, struct reader *reader)
{
	static const char *const foreign[] = {"counter", "uptime", "x86-tsc", "ppc-tb"};
	const char *clock = tracecmd_get_trace_clock ? tracecmd_get_trace_clock(buffer) : NULL;

	reader->origin->foreign_clock = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++) {
		if (g_strcmp0(clock, foreign[i]) == 0)
			reader->origin->foreign_clock = foreign[i];
	}
	return tracecmd_iterate_events(buffer, NULL, 0, take_record, reader) >= 0;
}

/* `trace-cmd record -B NAME` puts the events in a buffer of their own. */
static bool read_buffers(struct tracecmd_input *input, struct reader *reader)
{
	bool read = read_buffer(input, reader);

	for (int i = 0; !reader->origin->cpus && i < tracecmd_buffer_instances(input); i++) {
		struct tracecmd_input *buffer = tracecmd_buffer_instance_handle(input, i);

		read = buffer && read_buffer(buffer, reader);
		if (buffer)
			tracecmd_close(buffer);
	}
	return read;
}

bool wp_trace_file_read(int fd, struct wp_origin *origin, wp_fact_visitor *visit, void *context,
                        GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	tep_set_loglevel(TEP_LOG_NONE);
	tracecmd_set_loglevel(TEP_LOG_NONE);

	struct tracecmd_input *input = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);

	if (!input)
		return wp_trace_file_unreadable(error);

	struct tep_handle *formats = tracecmd_get_tep(input);
	g_autoptr(WpTracepoints) tracepoints = wp_tracepoints_new(tep_is_file_bigendian(formats));
	g_autofree struct reader *reader = g_new(struct reader, 1);

	*reader = (struct reader){tracepoints, origin, visit, .context = context};
	for (int i = 0; i < tep_get_events_count(formats); i++)
		wp_tracepoints_learn(tracepoints, tep_get_event(formats, i));

	bool read = read_buffers(input, reader);

	origin->whole_machine = true;
	origin->cpus = MAX(origin->cpus, (uint32_t)CLAMP(tep_get_cpus(formats), 0, WP_MAX_CPUS));
	tracecmd_close(input);
	return read || wp_trace_file_unreadable(error);
}

static void ignore(G_GNUC_UNUSED void *context, G_GNUC_UNUSED struct wp_fact *fact)
{
}

static G_NORETURN void try_in_child(int fd)
{
	rlim_t seconds = TRIAL_SECONDS + lseek(fd, 0, SEEK_END) / TRIAL_BYTES_A_SECOND;
	int quiet = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct wp_origin origin;

	if (quiet >= 0) {
		dup2(quiet, STDOUT_FILENO);
		dup2(quiet, STDERR_FILENO);
	}
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
	wp_origin_init(&origin);
	_exit(!wp_trace_file_read(fd, &origin, ignore, NULL, NULL));
}

bool wp_trace_file_try(int fd, GError **error)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		try_in_child(fd);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return wp_fail_errno(error, "cannot start a process to read it");
	return status == 0 || wp_trace_file_unreadable(error);
}
