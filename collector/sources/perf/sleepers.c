#include "collector/sources/perf/sleepers.h"

#include <string.h>

#include "collector/os/machine.h"
#include "collector/os/thread_status.h"

#define MAX_PROBES 256 /* in a turn */

struct probe {
	struct wp_fact call;
	uint64_t read_at;
};

struct last_switch {
	uint64_t time;
	bool asleep;
};

struct wp_sleepers {
	GHashTable *switches; /* of this turn: struct last_switch, by tid */
	GHashTable *probes;   /* of the turn before: struct probe, by tid */
};

struct wp_sleepers *wp_sleepers_new(void)
{
	struct wp_sleepers *sleepers = g_new(struct wp_sleepers, 1);

	sleepers->switches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	sleepers->probes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return sleepers;
}

void wp_sleepers_free(struct wp_sleepers *sleepers)
{
	if (!sleepers)
		return;
	g_hash_table_unref(sleepers->switches);
	g_hash_table_unref(sleepers->probes);
	g_free(sleepers);
}

void wp_sleepers_note(struct wp_sleepers *sleepers, const struct wp_fact *fact)
{
	void *key = GUINT_TO_POINTER(fact->tid);

	if (fact->kind != WP_FACT_SWITCH_OUT && fact->kind != WP_FACT_SWITCH_IN)
		return;

	const struct probe *probe = g_hash_table_lookup(sleepers->probes, key);
	struct last_switch *last = g_hash_table_lookup(sleepers->switches, key);

	/* It had moved on by the time that it was looked at. */
	if (probe && fact->time > probe->call.time && fact->time <= probe->read_at)
		g_hash_table_remove(sleepers->probes, key);
	if (!last)
		g_hash_table_insert(sleepers->switches, key, last = g_new0(struct last_switch, 1));
	if (fact->time > last->time)
		*last = (struct last_switch){fact->time, fact->kind == WP_FACT_SWITCH_OUT &&
		                                             fact->detail == WP_OFF_OTHER};
}

static bool read_call(struct wp_fact *call)
{
	struct wp_thread_wait wait;

	if (!wp_thread_wait((pid_t)call->tid, &wait) || wait.call < 0)
		return false;
	call->call = wait.call;
	call->value = wait.mode;
	memcpy(call->arguments, wait.arguments, sizeof(call->arguments));
	return true;
}

uint64_t wp_sleepers_probe(struct wp_sleepers *sleepers, struct wp_pipeline *pipeline)
{
	uint64_t earliest = UINT64_MAX;
	GHashTableIter iterator;
	void *key, *value;

	g_hash_table_iter_init(&iterator, sleepers->probes);
	for (; g_hash_table_iter_next(&iterator, NULL, &value); g_hash_table_iter_remove(&iterator))
		wp_fact_send(&((struct probe *)value)->call, pipeline);

	g_hash_table_iter_init(&iterator, sleepers->switches);
	for (; g_hash_table_iter_next(&iterator, &key, &value); g_hash_table_iter_remove(&iterator)) {
		const struct last_switch *last = value;
		struct probe probe = {
			.call = {.kind = WP_FACT_CALL, .time = last->time - 1, .tid = GPOINTER_TO_UINT(key)}};

		if (!last->asleep || g_hash_table_size(sleepers->probes) >= MAX_PROBES ||
		    !read_call(&probe.call))
			continue;
		probe.read_at = wp_kernel_time();
		g_hash_table_insert(sleepers->probes, key, g_memdup2(&probe, sizeof(probe)));
		earliest = MIN(earliest, probe.call.time);
	}
	return earliest;
}
