/* The kernel side of the eBPF source: it filters, stamps, emits, and counts each loss.
 * The programs share their maps, so they form one object; each header holds one group. */
#include "bpf/counters.h"
#include "bpf/interrupts.h"
#include "bpf/life.h"
#include "bpf/samples.h"
#include "bpf/scheduler.h"
#include "bpf/snapshot.h"
#include "bpf/syncs.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";
