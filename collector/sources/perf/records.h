/* Decodes the records of perf events, from a ring or from a file. Nothing in them is trusted. */
#pragma once

#include <linux/perf_event.h>

#include "collector/sources/perf/tracepoints.h"

/* Those of enum perf_event_x86_regs and perf_event_arm_regs that unwinding can use. */
#define WP_PERF_REGISTERS_X86 UINT64_C(0xff01ff)
#define WP_PERF_REGISTERS_ARM64 UINT64_C(0x1ffffffff)

typedef struct wp_records WpRecords;

/* `tracepoints` must outlive the result. */
struct wp_records *wp_records_new(struct wp_tracepoints *tracepoints);
void wp_records_free(struct wp_records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpRecords, wp_records_free)

/* Whose registers the samples hold: EM_X86_64 or EM_AARCH64. For any other they are ignored. */
void wp_records_set_machine(struct wp_records *records, uint16_t machine);

/* Returns the event's index, counted from 0, which its samples have as their `counter`. */
uint32_t wp_records_add_event(struct wp_records *records, const struct perf_event_attr *attributes);
/* Where there are several events, records tell theirs by an id. */
void wp_records_add_id(struct wp_records *records, uint64_t id, uint32_t event);
/* NULL past the last. */
const struct perf_event_attr *wp_records_event(const struct wp_records *records, uint32_t event);

/* `record` is aligned, and has the size that it states. The fact points into it and into `records`,
 * until the next call. Its kind is WP_FACT_NONE for a record that tells nothing of use.
 * Returns false if the record is malformed. */
bool wp_records_decode(struct wp_records *records, const struct perf_event_header *record,
                       struct wp_fact *fact);
