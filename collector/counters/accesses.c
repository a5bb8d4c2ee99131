#include "collector/counters/accesses.h"

#include "collector/counters/pmu.h"

/* Intel samples only loads that take longer than this, in cycles. It leaves out hits in the first
 * two caches, which are most loads and cost little. */
#define SLOW_LOADS "mem-loads,ldlat=30"
/* From Sapphire Rapids on, the kernel takes the loads only in a group that this event leads. */
#define LOADS_LEADER "mem-loads-aux"
#define AMD_PMU "ibs_op"
#define PRECISE 2

/* Parts of union perf_mem_data_src that are newer than some of the headers that this is built with.
 */
#define LEVEL_NUMBER(source) ((source) >> 33 & 0xf)
#define IS_REMOTE(source) ((source) >> 37 & 1)
#define IS_FROM_PEER(source) ((source) >> 39 & 1)
#define HOPS(source) ((source) >> 43 & 7)
#define HOPS_IN_ONE_NODE 1

static const enum wp_memory_level numbered_levels[16] = {
	[1] = WP_MEMORY_L1,   [2] = WP_MEMORY_L2,     [3] = WP_MEMORY_L3,
	[4] = WP_MEMORY_L3,   [5] = WP_MEMORY_L2,     /* L4; a miss that L2 is handling */
	[6] = WP_MEMORY_L3,   [9] = WP_MEMORY_REMOTE, /* a memory-side cache; CXL */
	[11] = WP_MEMORY_L3,  [12] = WP_MEMORY_L1,    /* any cache; a fill buffer */
	[13] = WP_MEMORY_RAM, [14] = WP_MEMORY_RAM,   /* RAM; persistent memory */
};

/* Older kernels and processors tell the level only by these flags. */
static enum wp_memory_level flagged_level(uint64_t flags)
{
	if (flags & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 |
	             PERF_MEM_LVL_REM_CCE2))
		return WP_MEMORY_REMOTE;
	return flags & PERF_MEM_LVL_LOC_RAM                   ? WP_MEMORY_RAM
	       : flags & PERF_MEM_LVL_L3                      ? WP_MEMORY_L3
	       : flags & PERF_MEM_LVL_L2                      ? WP_MEMORY_L2
	       : flags & (PERF_MEM_LVL_L1 | PERF_MEM_LVL_LFB) ? WP_MEMORY_L1
	                                                      : WP_MEMORY_UNKNOWN;
}

enum wp_memory_level wp_memory_level_of(uint64_t source)
{
	uint64_t flags = source >> PERF_MEM_LVL_SHIFT;
	enum wp_memory_level numbered = numbered_levels[LEVEL_NUMBER(source)];

	if (!(source >> PERF_MEM_OP_SHIFT & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
		return WP_MEMORY_NONE;
	if (source >> PERF_MEM_SNOOP_SHIFT & PERF_MEM_SNOOP_HITM || IS_FROM_PEER(source))
		return WP_MEMORY_PEER;
	/* A miss tells where the data was not. */
	if (flags & PERF_MEM_LVL_MISS && !(flags & PERF_MEM_LVL_HIT))
		return WP_MEMORY_UNKNOWN;
	if (IS_REMOTE(source) && HOPS(source) != HOPS_IN_ONE_NODE)
		return WP_MEMORY_REMOTE;
	return numbered ?: flagged_level(flags);
}

/* `terms` is NULL for AMD's PMU, which has only one event. */
static struct wp_encoding *encode(struct wp_perf_event *event, const char *pmu, const char *terms)
{
	struct wp_encoding *encoding = &event->encodings[event->n_encodings];

	if (event->n_encodings == WP_MAX_ENCODINGS || !wp_pmu_describe(pmu, encoding) ||
	    (terms && !wp_pmu_apply(pmu, terms, &encoding->attributes, NULL)))
		return NULL;
	encoding->attributes.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
	encoding->attributes.precise_ip = terms ? PRECISE : 0;
	event->n_encodings++;
	return encoding;
}

GArray *wp_access_events(const char *pmus)
{
	GArray *events = g_array_new(false, false, sizeof(struct wp_perf_event));
	struct wp_perf_event loads = {.name = "mem-loads"}, stores = {.name = "mem-stores"};
	struct wp_perf_event operations = {.name = AMD_PMU};
	g_auto(GStrv) names = wp_pmu_list(pmus, false);

	for (char **name = names; *name; name++) {
		g_autofree char *pmu = g_build_filename(pmus, *name, NULL);
		struct wp_encoding *load =
			wp_pmu_has_event(pmu, "mem-loads") ? encode(&loads, pmu, SLOW_LOADS) : NULL;
		struct perf_event_attr leader = {0};

		if (load && wp_pmu_has_event(pmu, LOADS_LEADER) &&
		    wp_pmu_apply(pmu, LOADS_LEADER, &leader, NULL))
			load->leader_config = leader.config;
		if (wp_pmu_has_event(pmu, "mem-stores"))
			encode(&stores, pmu, "mem-stores");
		if (g_str_equal(*name, AMD_PMU))
			encode(&operations, pmu, NULL);
	}
	g_array_append_vals(events, operations.n_encodings ? &operations : &loads, 1);
	if (stores.n_encodings)
		g_array_append_val(events, stores);
	return events;
}
