/* Whom the eBPF source was asked to follow, and the censuses that introduce their threads. */
#pragma once

#include "collector/sources/bpf/decode.h"
#include "collector/sources/bpf/kernel_side.h"
#include "collector/sources/bpf/mappings.h"

struct wp_roster;

/* `kernel` and `mappings` must outlive its use. */
struct wp_roster *wp_roster_new(struct wp_kernel_side *kernel, struct wp_mappings *mappings);
void wp_roster_free(struct wp_roster *roster);

/* As the calls of the same names in collector/collector.h. */
bool wp_roster_follow(struct wp_roster *roster, pid_t pid, GError **error);
bool wp_roster_attach(struct wp_roster *roster, pid_t pid, GError **error);
bool wp_roster_attach_cgroup(struct wp_roster *roster, const char *path, GError **error);

/* Adds the threads that those calls found, and the commands that they run. It writes the
 * CPUs that they may use. Returns whether a held command is among them. */
bool wp_roster_introduce(struct wp_roster *roster, const struct wp_decoder *decoder,
                         struct wp_writer *writer);

enum wp_census {
	WP_CENSUS_STATES,  /* of every thread */
	WP_CENSUS_STACKS,  /* the same, with the stacks of those that wait, which can be slow */
	WP_CENSUS_JOINERS, /* only threads that were not followed before, and their commands */
};

/* Adds a FOUND event for each thread. Returns false if they could not be listed. */
bool wp_roster_census(struct wp_roster *roster, const struct wp_decoder *decoder,
                      enum wp_census kind);
