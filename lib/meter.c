/* The meters of lib/wallprof.h. Counters run freely; a reading is the difference of two snapshots.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "lib/channel.h"
#include "lib/counter.h"
#include "lib/wallprof.h"

struct snapshot {
	bool taken;
	uint32_t counted; /* a bit for each event that could be read */
	int64_t wall_ns, cpu_ns;
	struct wp_count counts[WALLPROF_MAX_EVENTS];
};

struct wallprof_meter {
	_Atomic pid_t pid, tid;
	int n_counters;
	size_t depth;
	struct wp_thread_counter counters[WALLPROF_MAX_EVENTS];
	struct snapshot opening, begins[WALLPROF_MAX_DEPTH];
};

static int64_t cpu_time(void)
{
	struct timespec used;

	if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) != 0)
		return WALLPROF_MISSING;
	return (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

static void read_counters(const struct wallprof_meter *meter, struct snapshot *snapshot)
{
	snapshot->counted = 0;
	for (int i = 0; i < meter->n_counters; i++)
		if (wp_thread_counter_read(&meter->counters[i], &snapshot->counts[i]))
			snapshot->counted |= 1U << i;
}

/* The clocks are read nearest to the measured code, and so leave out the reading of counters. */
static void take_start(const struct wallprof_meter *meter, struct snapshot *start)
{
	start->taken = true;
	read_counters(meter, start);
	start->wall_ns = (int64_t)wp_channel_now();
	start->cpu_ns = cpu_time();
}

static void read_since(const struct wallprof_meter *meter, const struct snapshot *start,
                       struct wallprof_reading *reading)
{
	int64_t cpu_ns = cpu_time();
	struct snapshot end;

	reading->wall_ns = (int64_t)wp_channel_now() - start->wall_ns;
	if (cpu_ns >= 0 && start->cpu_ns >= 0)
		reading->cpu_ns = cpu_ns - start->cpu_ns;
	read_counters(meter, &end);
	for (int i = 0; i < meter->n_counters; i++)
		if (start->counted & end.counted & 1U << i)
			reading->counts[i] =
				wp_count_between(start->counts[i], end.counts[i], &reading->coverage[i]);
}

/* Clearing the snapshots also touches their pages, whose faults would else be counted later. */
static void start_counting(struct wallprof_meter *meter)
{
	meter->tid = (pid_t)syscall(SYS_gettid);
	memset(meter->begins, 0, sizeof(meter->begins));
	for (int i = 0; i < meter->n_counters; i++) {
		wp_thread_counter_stop(&meter->counters[i]);
		wp_thread_counter_start(&meter->counters[i]);
	}
	take_start(meter, &meter->opening);
}

/* After a fork, the inherited descriptors still count the parent's thread. */
static bool is_callers(struct wallprof_meter *meter)
{
	if (!meter)
		return false;
	if (meter->tid == (pid_t)syscall(SYS_gettid))
		return true;
	pid_t pid = getpid();
	if (atomic_exchange(&meter->pid, pid) == pid)
		return false;
	start_counting(meter);
	return true;
}

static void set_missing(struct wallprof_reading *reading)
{
	*reading = (struct wallprof_reading){.wall_ns = WALLPROF_MISSING, .cpu_ns = WALLPROF_MISSING};
	for (int i = 0; i < WALLPROF_MAX_EVENTS; i++)
		reading->counts[i] = WALLPROF_MISSING;
}

struct wallprof_meter *wallprof_meter_open(const char *events)
{
	int saved_errno = errno;
	struct wallprof_meter *meter = calloc(1, sizeof(*meter));

	if (!meter)
		return NULL;
	for (const char *name = events ? events : ""; *(name += strspn(name, ", "));) {
		size_t length = strcspn(name, ", ");

		if (meter->n_counters == WALLPROF_MAX_EVENTS) {
			free(meter);
			errno = E2BIG;
			return NULL;
		}
		meter->counters[meter->n_counters++] = wp_thread_counter_named(name, length);
		name += length;
	}
	meter->pid = getpid();
	start_counting(meter);
	errno = saved_errno;
	return meter;
}

void wallprof_meter_close(struct wallprof_meter *meter)
{
	int saved_errno = errno;

	for (int i = 0; meter && i < meter->n_counters; i++)
		wp_thread_counter_stop(&meter->counters[i]);
	free(meter);
	errno = saved_errno;
}

const char *wallprof_meter_problem(const struct wallprof_meter *meter, int index)
{
	if (!meter || index < 0 || index >= meter->n_counters)
		return "the meter has no event at this index";
	return meter->counters[index].problem;
}

bool wallprof_meter_read(struct wallprof_meter *meter, struct wallprof_reading *reading)
{
	int saved_errno = errno;
	bool own = is_callers(meter);

	set_missing(reading);
	if (own)
		read_since(meter, &meter->opening, reading);
	errno = saved_errno;
	return own;
}

void wallprof_meter_begin(struct wallprof_meter *meter, const char *name)
{
	int saved_errno = errno;

	wallprof_begin(name);
	if (is_callers(meter) && meter->depth++ < WALLPROF_MAX_DEPTH)
		take_start(meter, &meter->begins[meter->depth - 1]);
	errno = saved_errno;
}

bool wallprof_meter_end(struct wallprof_meter *meter, struct wallprof_reading *reading)
{
	int saved_errno = errno;
	bool measured = is_callers(meter) && meter->depth && --meter->depth < WALLPROF_MAX_DEPTH &&
	                meter->begins[meter->depth].taken;

	set_missing(reading);
	if (measured)
		read_since(meter, &meter->begins[meter->depth], reading);
	wallprof_end();
	errno = saved_errno;
	return measured;
}
