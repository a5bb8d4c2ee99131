/* The readers of other tools' files, and what they find besides facts. */
#pragma once

#include "collector/sources/perf/fact.h"
#include "recording/cursor.h"

#define WP_EVENT_NAME_SIZE 64

/* By the `counter` of samples. */
struct wp_origin_event {
	char name[WP_EVENT_NAME_SIZE];
	uint32_t frequency_hz; /* 0 if the file does not tell */
	uint64_t cycles;       /* between two samples, if it counts cycles with a fixed period; or 0 */
	uint8_t clock;         /* not 0 if it counts running time; the same for events of one kind */
};

struct wp_build_id {
	uint8_t size;
	uint8_t bytes[WP_MAX_BUILD_ID];
};

typedef struct wp_origin {
	GHashTable *properties; /* text, by WP_PROP_ key */
	GHashTable *build_ids;  /* struct wp_build_id, by path */
	GArray *events;
	const char *foreign_clock; /* the static name of its clock, unless that counts nanoseconds */
	uint64_t lost_samples;     /* beyond those that WP_FACT_LOST facts count */
	uint32_t cpus;
	uint16_t machine; /* ELF's number, or 0 */
	bool from_perf;
	bool lacks_cpus;    /* facts do not tell theirs */
	bool whole_machine; /* if false, the facts may yet show it */
	bool truncated;
} WpOrigin;

void wp_origin_init(struct wp_origin *origin);
void wp_origin_clear(struct wp_origin *origin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpOrigin, wp_origin_clear)

/* Sets an error about the input, and returns false. */
bool wp_origin_reject(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same, for a trace.dat that libtracecmd cannot read. */
bool wp_trace_file_unreadable(GError **error);

/* Gets the facts in the file's order. It may change each, and keeps none. */
typedef void wp_fact_visitor(void *context, struct wp_fact *fact);

bool wp_perf_file_read(struct wp_cursor file, struct wp_origin *origin, wp_fact_visitor *visit,
                       void *context, GError **error);
bool wp_trace_file_read(int fd, struct wp_origin *origin, wp_fact_visitor *visit, void *context,
                        GError **error);
/* libtracecmd can crash on a damaged file. This tries the file in a child process. */
bool wp_trace_file_try(int fd, GError **error);
