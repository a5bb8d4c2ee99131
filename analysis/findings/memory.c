/* Memory churn: page faults, unmapping and the allocator on the critical path.
 *
 * Faults that alternate with unmapping are for memory that the program had a moment ago, and they
 * vanish if it keeps that memory. Faults on memory that is touched for the first time cannot
 * vanish, since the kernel must still clear each page, but larger pages make them cheaper. */
#include <math.h>

#include "analysis/findings/waste.h"

#define PAGING (1U << WP_OVERHEAD_FAULT | 1U << WP_OVERHEAD_MAPPING)
#define ALLOCATOR (1U << WP_OVERHEAD_ALLOCATOR)
/* A process must go from faulting to unmapping this often. Starting up does so once or twice. */
#define MIN_CYCLES 8
/* What is asked of huge pages or of another allocator. It is an assumption, and stated as one. */
#define CHEAPER 2

struct process {
	double faulting;
	uint32_t cycles;
	bool faulted; /* since it last unmapped */
};

struct churn {
	const struct wp_survey *survey;
	struct process *processes;
};

static void add_span(uint32_t thread, const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	const struct churn *churn = context;
	struct process *process = &churn->processes[churn->survey->run->threads[thread].process];

	if (span->state != WP_RUNNING || !(span->flags & WP_SPAN_SAMPLED))
		return;
	if (churn->survey->overheads[stack] == WP_OVERHEAD_FAULT) {
		process->faulting += cost->wall;
		process->faulted = true;
	} else if (churn->survey->overheads[stack] == WP_OVERHEAD_MAPPING) {
		process->cycles += process->faulted;
		process->faulted = false;
	}
}

/* Whether most faults are in processes that keep giving memory back. */
static bool is_churn(const struct wp_survey *survey)
{
	uint32_t count = survey->run->tables->n_processes;
	g_autofree struct process *processes = g_new0(struct process, count);
	double balance = 0;

	wp_costs_visit(survey->run, survey->path, survey->filter, add_span,
	               &(struct churn){survey, processes});
	for (const struct process *process = processes; process < processes + count; process++)
		balance += process->cycles >= MIN_CYCLES ? process->faulting : -process->faulting;
	return balance > 0;
}

static void try_paging(struct wp_survey *survey)
{
	g_auto(WpWaste) waste = wp_waste_measure(survey, PAGING);
	bool churn = waste.wall > survey->notable && is_churn(survey);
	struct wp_finding *finding =
		wp_waste_try(survey, WP_FINDING_MEMORY, &waste, PAGING, churn ? INFINITY : CHEAPER);
	if (!finding)
		return;
	g_auto(WpWaste) mapping = wp_waste_measure(survey, 1U << WP_OVERHEAD_MAPPING);
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	g_autofree char *shares = wp_own_shares(survey->own, waste.by_node);

	finding->title = g_strdup_printf("%s in %s", churn ? "Memory churn" : "Page faults", name);
	finding->evidence = g_strdup_printf(
		"Page faults take %.0f%% of the wall time, and mapping and unmapping %.0f%%: %s. %s",
		wp_percent(waste.wall - mapping.wall, survey->wall), wp_percent(mapping.wall, survey->wall),
		shares,
		churn ? "The two alternate, so memory goes back to the kernel and is faulted in again."
			  : "Little is unmapped meanwhile, so most of this memory is touched for the first "
				"time.");
	finding->assumption =
		g_strdup(churn ? "if the memory were kept" : "if the faults cost half as much");
	finding->advice = g_strdup(
		churn
			? "Allocate the buffers once and reuse them. With glibc's malloc and no change to the "
			  "code, set MALLOC_TRIM_THRESHOLD_=4000000000 and MALLOC_MMAP_MAX_=0. An allocator "
			  "that keeps freed memory, such as tcmalloc, does the same."
			: "Use huge pages (GLIBC_TUNABLES=glibc.malloc.hugetlb=1, or madvise with "
			  "MADV_HUGEPAGE), let each thread touch its own part first, or use less memory.");
	if (churn)
		wp_waste_allow_for_caches(survey, &waste, finding);
}

static void try_allocator(struct wp_survey *survey)
{
	g_auto(WpWaste) waste = wp_waste_measure(survey, ALLOCATOR);
	struct wp_finding *finding =
		wp_waste_try(survey, WP_FINDING_MEMORY, &waste, ALLOCATOR, CHEAPER);
	if (!finding)
		return;
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	g_autofree char *shares = wp_own_shares(survey->own, waste.by_node);

	finding->title = g_strdup_printf("Many allocations in %s", name);
	finding->evidence = g_strdup_printf("The allocator takes %.0f%% of the wall time: %s.",
	                                    wp_percent(waste.wall, survey->wall), shares);
	finding->assumption = g_strdup("if allocating cost half as much");
	finding->advice =
		g_strdup("Reuse objects, reserve room in containers, or allocate from a pool. "
	             "With no change to the code, preload jemalloc, tcmalloc or mimalloc.");
}

void wp_find_memory_churn(struct wp_survey *survey)
{
	try_paging(survey);
	try_allocator(survey);
}
