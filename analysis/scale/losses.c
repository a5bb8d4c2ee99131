#include "analysis/scale/losses.h"

#include <math.h>

#include "analysis/scale/inflation.h"
#include "base/keys.h"
#include "base/sort.h"

#define MIN_SHARE 0.03 /* of the wall time, as for the findings of one run */

/* The other kinds are no fault of one function. */
static const struct {
	const char *title, *evidence, *advice;
} kinds[WP_SPENT_COUNT] = {
	[WP_SPENT_WORK] = {.title = "Work inflation in"},
	[WP_SPENT_SERIAL] = {"Serial code in", "One thread runs it while the others have no work.",
                         "Make it parallel or faster, or overlap it with the parallel work."},
	[WP_SPENT_IMBALANCE] = {"Imbalance in",
                            "Some threads still work there when the others have run out.",
                            "Split the work into more and smaller pieces, and hand them out as "
                            "threads become free."},
	[WP_SPENT_LOCKS] = {"Lock contention in",
                        "Threads wait for a lock while it runs, or it spends the time on locking.",
                        "Do less under the lock, or give each thread its own data."},
	[WP_SPENT_RUNTIME] = {"Runtime overhead in",
                          "The parallel runtime takes longer there with more threads.",
                          "Use fewer and larger parallel regions or tasks. If it is the start-up, "
                          "a longer run dilutes it."},
	[WP_SPENT_COMMUNICATION] =
		{"Communication in", "Ranks spend more time there in MPI calls, or waiting for messages.",
         "Send fewer and larger messages, or overlap them with work."},
	[WP_SPENT_WAITS] = {"I/O or other waiting in",
                        "The run waits there for something that more threads do not speed up.",
                        "Overlap the wait with work, or shorten it."},
};

static char *describe_inflation(const struct wp_study *study, const struct wp_study_point *point,
                                struct wp_scale_finding *finding)
{
	const struct wp_study_point *base = study->points.at;
	double growth = wp_function_growth(study, point, finding->function);
	GString *text = g_string_new(NULL);

	if (isfinite(growth))
		g_string_printf(text, "%s takes %.2fx the CPU time that it takes on %u thread%s.",
		                study->weak ? "Each thread's work" : "It", growth, base->threads,
		                base->threads == 1 ? "" : "s");
	else
		g_string_printf(text, "It has no samples on %u thread%s.", base->threads,
		                base->threads == 1 ? "" : "s");
	finding->cause = wp_find_cause(study, point, finding->function, text);
	finding->advice = wp_cause_advice(finding->cause);
	return g_string_free(text, false);
}

static struct wp_scale_finding describe(const struct wp_study *study,
                                        const struct wp_study_point *point,
                                        const struct wp_scale_row *row, enum wp_spent kind)
{
	g_autoptr(GPtrArray) lines = wp_scale_rank(point->lost, WP_BY_LINE, row->function, kind);
	const struct wp_scale_row *top = lines->pdata[0];
	struct wp_scale_finding finding = {
		.kind = kind,
		.function = row->function,
		.file = top->place,
		.line = top->line,
		.lost_ns = row->cost.spent[kind],
		.title = g_strdup_printf("%s %s", kinds[kind].title, row->function),
		.advice = kinds[kind].advice,
	};

	finding.evidence = kind == WP_SPENT_WORK ? describe_inflation(study, point, &finding)
	                                         : g_strdup(kinds[kind].evidence);
	if (kind == WP_SPENT_IMBALANCE && wp_function_is_inflated(study, point, row->function))
		finding.advice = "Mend this function's inflation first, which may slow some threads more "
						 "than others.";
	return finding;
}

static int largest_first(const void *first, const void *second)
{
	const struct wp_scale_finding *a = first, *b = second;

	return WP_COMPARE(b->lost_ns, a->lost_ns);
}

static bool stands_out(const struct wp_study *study, const struct wp_study_point *point,
                       const struct wp_scale_row *row, enum wp_spent kind)
{
	if (row->cost.spent[kind] < MIN_SHARE * point->wall.value)
		return false;
	return kind == WP_SPENT_WORK ? wp_function_is_inflated(study, point, row->function)
	                             : wp_study_loss_is_real(study, point, row->function, kind);
}

struct wp_scale_findings wp_find_losses(const struct wp_study *study,
                                        const struct wp_study_point *point)
{
	struct wp_scale_findings findings = {0};

	for (enum wp_spent kind = 0; kind < WP_SPENT_COUNT; kind++) {
		if (!kinds[kind].title)
			continue;
		g_autoptr(GPtrArray) rows = wp_scale_rank(point->lost, WP_BY_FUNCTION, NULL, kind);

		for (unsigned i = 0; i < rows->len; i++)
			if (stands_out(study, point, rows->pdata[i], kind))
				wp_scale_findings_add(&findings, describe(study, point, rows->pdata[i], kind));
	}
	WP_SORT(findings, largest_first);
	return findings;
}

void wp_scale_findings_release(struct wp_scale_findings *findings)
{
	WP_EACH (finding, *findings) {
		g_free(finding->title);
		g_free(finding->evidence);
	}
	wp_scale_findings_clear(findings);
}
