/* Which core, package and NUMA node each CPU belongs to, from the text of WP_PROP_TOPOLOGY. */
#pragma once

#include "base/array.h"
#include "recording/cpulist.h"

struct wp_cpu_place {
	uint32_t cpu, package, node;
	uint32_t core;    /* the lowest listed CPU of its core, so it is unique in the machine */
	uint32_t sibling; /* how many listed CPUs of its core come before it */
};
WP_DEFINE_ARRAY(wp_topology, struct wp_cpu_place)

/* The CPUs of `only` that `text` describes, in its order. `text` may be NULL. */
struct wp_topology wp_topology_parse(const char *text, const struct wp_cpulist *only);

/* `count` of the CPUs, or all: one on each core before any second, and within that one package and
 * node after another. It reorders `topology`. */
struct wp_cpulist wp_topology_choose(struct wp_topology *topology, uint32_t count);
