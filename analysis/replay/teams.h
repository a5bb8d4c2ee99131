/* What a forecast for another number of threads, or another schedule, takes for granted. */
#pragma once

#include "analysis/replay/replay.h"

/* Whether the scenario's threads stand for another run than the recorded one. That run has its CPUs
 * to itself, and no hooks. What other programs took from the recorded threads says nothing of it:
 * two that had to share a CPU each lost half their time, and one alone would have lost none. */
bool wp_is_other_run(const struct wp_model *model, const struct wp_scenario *scenario);

/* Adds sentences on those assumptions to `notes`. */
void wp_note_teams(const struct wp_graph *graph, const struct wp_scenario *scenario,
                   GPtrArray *notes);

/* What `threads` would save if they could share the work of the OpenMP regions that a replay leaves
 * with their recorded threads. */
double wp_unreplayed_gain(const struct wp_model *model, uint32_t threads);

/* The time that summed intervales of more than `threads` spent on handing out work. Much of it may
 * have been contention, which fewer threads would not have. */
double wp_contention_gain(const struct wp_model *model, uint32_t threads);
