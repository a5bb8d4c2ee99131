/* The sampling interrupt of each CPU, which runs the kernel side's sampling program. */
#pragma once

#include "collector/sources/bpf/kernel_side.h"

struct wp_sampler;

/* Starts sampling. `kernel` must outlive the result. */
struct wp_sampler *wp_sampler_new(struct wp_kernel_side *kernel,
                                  const struct wp_collector_options *options, GError **error);
void wp_sampler_free(struct wp_sampler *sampler);

unsigned wp_sampler_frequency(const struct wp_sampler *sampler);

/* Defines the counter, and returns its id. */
uint32_t wp_sampler_describe(const struct wp_sampler *sampler, struct wp_writer *writer);

/* Puts timers that have left the grid back on it. Call it a few times a second. */
void wp_sampler_check(struct wp_sampler *sampler);

/* At the end: says if the counter could not be scheduled, or the timers did not stay aligned. */
void wp_sampler_write_notes(const struct wp_sampler *sampler, struct wp_writer *writer);
