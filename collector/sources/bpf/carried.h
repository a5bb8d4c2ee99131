/* The events whose counts the clock's samples carry, as bpf/carried.h explains. They are opened
 * for counting on each CPU, and are not pinned: they take turns with other users of the PMU. */
#pragma once

#include "collector/sources/bpf/kernel_side.h"

struct wp_carried;

/* Opens the events that `options` has the samples carry, as far as the machine can
 * count; often none. Fails only for a list that the user got wrong. */
struct wp_carried *wp_carried_new(const struct wp_collector_options *options, GError **error);
void wp_carried_free(struct wp_carried *carried);

bool wp_carried_has_events(const struct wp_carried *carried);

/* Hands the counters to the kernel side, which must have been loaded to carry them. */
void wp_carried_attach(struct wp_carried *carried, const struct wp_kernel_side *kernel);

/* Defines the counters. `ids` receives 0 for an event that is not carried. */
void wp_carried_describe(const struct wp_carried *carried, struct wp_writer *writer,
                         uint32_t ids[WP_BPF_CARRIED]);

/* Writes a note if more than a few of the counts that samples should have had are missing. */
void wp_carried_note_missing(struct wp_writer *writer, uint64_t missing, uint64_t wanted);
