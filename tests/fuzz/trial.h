/* A loaded run that the analyses are tried on, with choices made at random. */
#pragma once

#include "analysis/profile/profile.h"

struct wp_trial {
	GBytes *recording;
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter; /* NULL, or a selection that is not empty in time */
	GRand *choices;
};

/* From 0 to `bound` - 1, or 0. */
static inline uint64_t wp_choose(const struct wp_trial *trial, uint64_t bound)
{
	uint64_t high = g_rand_int(trial->choices);

	return bound ? (high << 32 | g_rand_int(trial->choices)) % bound : 0;
}

/* The caller frees it. */
static inline bool *wp_choose_mask(const struct wp_trial *trial, uint32_t count)
{
	bool *mask = g_new(bool, count);

	for (uint32_t i = 0; i < count; i++)
		mask[i] = wp_choose(trial, 2);
	return mask;
}

void wp_try_profiles(const struct wp_trial *trial);
void wp_try_summaries(const struct wp_trial *trial);
void wp_try_navigation(const struct wp_trial *trial);
void wp_try_sketches(const struct wp_trial *trial);
void wp_try_exports(const struct wp_trial *trial);
void wp_try_cluster(const struct wp_trial *trial);
void wp_try_what_if(const struct wp_trial *trial);
void wp_try_advice(const struct wp_trial *trial);
