#include "collector/sources/bpf/throttle.h"

#define LARGEST_SHIFT 6
#define SETTLING_NS 50000000 /* before a change shows in the backlog */
#define CALM_NS 2000000000

static void change(struct wp_throttle *throttle, unsigned shift, uint64_t now, size_t backlog)
{
	throttle->shift = shift;
	throttle->largest_shift = MAX(throttle->largest_shift, shift);
	throttle->last_change = throttle->last_trouble = now;
	throttle->backlog_at_change = backlog;
}

uint32_t wp_throttle_update(struct wp_throttle *throttle, uint64_t now, size_t backlog,
                            uint64_t lost_samples)
{
	bool growing = backlog > WP_THROTTLE_BACKLOG && backlog > throttle->backlog_at_change;

	if (throttle->shift)
		throttle->lowered_ns += now - throttle->last_update;
	throttle->last_update = now;
	if (lost_samples || backlog > WP_THROTTLE_BACKLOG)
		throttle->last_trouble = now;
	if ((lost_samples || growing) && throttle->shift < LARGEST_SHIFT &&
	    now - throttle->last_change >= SETTLING_NS)
		change(throttle, throttle->shift + 1, now, backlog);
	else if (throttle->shift && now - throttle->last_trouble >= CALM_NS)
		change(throttle, throttle->shift - 1, now, backlog);
	return 1U << throttle->shift;
}

void wp_throttle_write_note(const struct wp_throttle *throttle, unsigned frequency_hz,
                            struct wp_writer *writer)
{
	if (!throttle->lowered_ns)
		return;

	unsigned lowest_hz = frequency_hz >> throttle->largest_shift;
	g_autofree char *note = g_strdup_printf(
		"The collector fell behind, so for %.2f s it sampled all CPUs less often, down to %u Hz. "
		"Those samples weigh more, so shares are fair but coarser, and short phases less sure. "
		"Record with -F %u, a larger --buffer-size or a faster disk.",
		(double)throttle->lowered_ns / 1e9, MAX(lowest_hz, 1), MAX(lowest_hz, 1));
	wp_writer_property(writer, WP_PROP_NOTE "rate", note);
}
