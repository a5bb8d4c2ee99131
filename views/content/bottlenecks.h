/* What `bottlenecks` shows, as text or as JSON. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/replay/scaling.h"
#include "analysis/summary/cpu_time.h"
#include "analysis/summary/phases.h"

/* With a `refusal`, `findings` is NULL. With a `scaling_refusal`, `scaling` is not set. */
struct wp_bottlenecks_view {
	const struct wp_run *run;
	const struct wp_phases *phases;
	const struct wp_cpu_time *cpu_time;
	const struct wp_findings *findings;
	struct wp_scaling scaling;
	const GError *refusal, *scaling_refusal;
};
