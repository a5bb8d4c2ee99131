/* What to change, ranked by the time that a replay of the change gains. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/profile/profile.h"
#include "analysis/replay/replay.h"

struct wp_findings {
	/* Faults come before hot loops, and the largest gain first, or with no forecast the most time
	 * observed. Gains overlap and do not add up. */
	struct wp_finding *findings;
	uint32_t n_findings;
	/* What an idle machine would gain, if that is notable; else 0. The findings and their gains
	 * are then those on an idle machine. */
	uint64_t outsiders_ns;
	bool balanced;  /* there is none but hot loops */
	char *no_gains; /* why some findings have no forecast, with the remedy on a second line; or NULL
	                 */
};
typedef struct wp_findings WpFindings;

/* `filter` may be NULL. It selects where to look; gains are those of the whole run. Fails where no
 * fault is found but the recording could hide one. */
struct wp_findings *wp_findings_new(const struct wp_graph *graph, const struct wp_path *path,
                                    const struct wp_filter *filter, GError **error);
void wp_findings_free(struct wp_findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFindings, wp_findings_free)

/* As JSON has it: "serial_phase", "memory_churn". */
const char *wp_finding_kind_name(enum wp_finding_kind kind);
