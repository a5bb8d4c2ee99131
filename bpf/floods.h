/* Thins out floods of futex wakes that wake nobody.
 *
 * Such a wake is evidence: of who came last to a barrier, of a hand-off, of a mutex's release. But
 * libgomp makes one at every barrier while its team spins, millions a second, and recording those
 * would slow the program down. So each futex may have 10,000 a second on a CPU, in bursts of 200.
 * Beyond that they are a flood, of which 1,000 a second are kept for as long as it lasts. A wake
 * that finds a waiter shows that threads do sleep there, and allows a new burst.
 */
#pragma once

#include "bpf/known.h"
#include "bpf/ring.h"

#define WAKE_PRICE_NS 100000
#define FLOOD_PRICE_NS 1000000
#define WAKE_CREDIT_NS 20000000
#define SKIPPED_UNSEEN 31 /* after one that is over the limit, without reading the clock */

/* Futexes that hash alike share one. */
static __always_inline struct wp_bpf_wake_budget *wake_budget(struct wp_bpf_cpu *cpu, __u64 futex)
{
	return &cpu->wake_budgets[wp_known_mix(0, futex) % WP_BPF_WAKE_BUDGETS];
}

static __always_inline bool is_flood(struct wp_bpf_cpu *cpu, __u64 futex)
{
	struct wp_bpf_wake_budget *budget = wake_budget(cpu, futex);

	if (budget->skips) {
		budget->skips--;
		return true;
	}

	__u64 now = bpf_ktime_get_ns();
	bool flooding = now < budget->flood_end;

	if (flooding || budget->debt > now + WAKE_CREDIT_NS) {
		budget->skips = SKIPPED_UNSEEN;
		budget->flood_end = now + (SKIPPED_UNSEEN + 1) * (__u64)WAKE_PRICE_NS;
		if (budget->debt > now + WAKE_CREDIT_NS)
			return true;
	}
	budget->debt =
		(budget->debt > now ? budget->debt : now) + (flooding ? FLOOD_PRICE_NS : WAKE_PRICE_NS);
	return false;
}

static __always_inline void end_flood(struct wp_bpf_cpu *cpu, __u64 futex)
{
	*wake_budget(cpu, futex) = (struct wp_bpf_wake_budget){0};
}
