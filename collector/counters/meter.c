#include "collector/counters/meter.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "collector/os/system.h"
#include "collector/sources/perf_ring.h"
#include "recording/multiplex.h"

/* Returns 0, or the errno that stopped it. A thread may be gone, and a kind of core may lack the
 * event: those get a descriptor of -1. */
static int open_all(struct wp_meter *meter, const struct wp_perf_event *event, const GList *tids,
                    bool at_exec)
{
	int result = ENOENT;

	for (; tids; tids = tids->next) {
		for (unsigned pmu = 0; pmu < event->n_encodings; pmu++) {
			struct perf_event_attr attributes = event->encodings[pmu].attributes;

			attributes.inherit = 1;
			attributes.disabled = attributes.enable_on_exec = at_exec;
			attributes.exclude_kernel |= meter->user_only;
			attributes.exclude_hv |= meter->user_only;
			attributes.precise_ip = 0;
			attributes.read_format =
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

			int fd = wp_perf_open(&attributes, GPOINTER_TO_INT(tids->data), -1);
			if (fd < 0 && errno != ESRCH && !wp_perf_event_is_lacking(errno))
				return errno;
			result = fd < 0 ? result : 0;
			g_array_append_val(meter->fds, fd);
		}
	}
	return result;
}

static bool is_refusal(int cause)
{
	return cause == EACCES || cause == EPERM || cause == ENOSYS;
}

/* Without the kernel's part, these would count nothing. */
static bool happens_in_kernel(const struct perf_event_attr *attributes)
{
	return attributes->exclude_user || (attributes->type == PERF_TYPE_SOFTWARE &&
	                                    (attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	                                     attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

bool wp_meter_open(struct wp_meter *meter, const struct wp_perf_event *event, const GList *tids,
                   bool at_exec, GError **error)
{
	*meter = (struct wp_meter){.fds = wp_fd_array_new(), .n_pmus = event->n_encodings};

	int cause = open_all(meter, event, tids, at_exec);
	if (is_refusal(cause) && !happens_in_kernel(&event->encodings[0].attributes)) {
		g_array_set_size(meter->fds, 0);
		meter->user_only = true;
		cause = open_all(meter, event, tids, at_exec);
		meter->user_only = !cause;
	}
	g_snprintf(meter->name, sizeof(meter->name), "%s%s", event->name, meter->user_only ? ":u" : "");
	if (!cause)
		return true;
	g_array_set_size(meter->fds, 0);
	meter->status = is_refusal(cause) ? WP_METER_FORBIDDEN : WP_METER_MISSING;
	if (cause == ENOENT || is_refusal(cause))
		return true;
	return wp_fail(error, "cannot count %s: %s%s", event->name, g_strerror(cause),
	               cause == EMFILE ? ". Raise 'ulimit -n', or count fewer events" : "");
}

void wp_meter_clear(struct wp_meter *meter)
{
	g_clear_pointer(&meter->fds, g_array_unref);
}

struct wp_perf_reading wp_reading_of_cores(const struct wp_perf_reading *cores, unsigned count)
{
	struct wp_perf_reading sum = {0};

	for (unsigned i = 0; i < count; i++) {
		sum.count += cores[i].count;
		sum.running += cores[i].running;
		sum.enabled = MAX(sum.enabled, cores[i].enabled);
	}
	return sum;
}

struct wp_perf_reading wp_meter_read(const struct wp_meter *meter)
{
	struct wp_perf_reading sum = {0};

	for (guint first = 0; first < meter->fds->len; first += meter->n_pmus) {
		struct wp_perf_reading cores[WP_MAX_ENCODINGS] = {0};

		for (unsigned pmu = 0; pmu < meter->n_pmus; pmu++)
			wp_perf_read(g_array_index(meter->fds, int, first + pmu), &cores[pmu]);

		struct wp_perf_reading thread = wp_reading_of_cores(cores, meter->n_pmus);
		sum.count += thread.count;
		sum.enabled += thread.enabled;
		sum.running += thread.running;
	}
	return sum;
}

double wp_reading_estimate(struct wp_perf_reading reading)
{
	if (reading.enabled && !reading.running)
		return NAN;
	return (double)reading.count *
	       wp_multiplex_scale((double)reading.enabled, (double)reading.running);
}
