/* What programs have compiled in, and so must never change: this only has to compile. */
#include "lib/protocol.h"
#include "lib/wallprof.h"

#define HOLDS(condition) _Static_assert(condition, #condition)
#define IS(thing, ...) HOLDS(__builtin_types_compatible_p(__typeof__(thing), __VA_ARGS__))
#define AT(type, member, offset, ...)                 \
	HOLDS(offsetof(struct type, member) == (offset)); \
	IS(((struct type *)0)->member, __VA_ARGS__)

HOLDS(WALLPROF_MAX_DEPTH == 64 && WALLPROF_MAX_EVENTS == 16 && WALLPROF_MISSING + 1 == 0);

HOLDS(sizeof(struct wallprof_reading) == 272);
AT(wallprof_reading, wall_ns, 0, int64_t);
AT(wallprof_reading, cpu_ns, 8, int64_t);
AT(wallprof_reading, counts, 16, int64_t[16]);
AT(wallprof_reading, coverage, 144, double[16]);

IS(wallprof_begin, void(const char *));
IS(wallprof_begin_n, void(const char *, size_t));
IS(wallprof_end, void(void));
IS(wallprof_mark, void(const char *));
IS(wallprof_pause, bool(void));
IS(wallprof_resume, bool(void));
IS(wallprof_is_recorded, bool(void));
IS(wallprof_meter_open, struct wallprof_meter *(const char *));
IS(wallprof_meter_close, void(struct wallprof_meter *));
IS(wallprof_meter_problem, const char *(const struct wallprof_meter *, int));
IS(wallprof_meter_read, bool(struct wallprof_meter *, struct wallprof_reading *));
IS(wallprof_meter_begin, void(struct wallprof_meter *, const char *));
IS(wallprof_meter_end, bool(struct wallprof_meter *, struct wallprof_reading *));
IS(wallprof_unheard, bool);

/* A program with the static library speaks this protocol to every later recorder. */
HOLDS(WP_CHANNEL_PAUSE == 1 && WP_CHANNEL_RESUME == 2);
HOLDS(WP_CHANNEL_MPI_ENTER == 1 && WP_CHANNEL_MPI_LEAVE == 2 && WP_CHANNEL_MPI_SEND == 3 &&
      WP_CHANNEL_MPI_SENT == 4 && WP_CHANNEL_MPI_RECEIVED == 5 && WP_CHANNEL_MPI_ARRIVE == 6 &&
      WP_CHANNEL_MPI_AWAIT == 7 && WP_CHANNEL_MPI_CLOCK == 8);
HOLDS(WP_CHANNEL_BEGIN == 9 && WP_CHANNEL_BEGIN_IN_PARALLEL == 10 && WP_CHANNEL_END == 11 &&
      WP_CHANNEL_MARK == 12);
HOLDS(WP_CHANNEL_MPI_PLACE == 15 && WP_CHANNEL_MPI_CALLS == 16 && WP_CHANNEL_MPI_BYTES == 17 &&
      WP_CHANNEL_MPI_TRACE_OFF == 18 && WP_CHANNEL_MPI_TRACE_ON == 19);

HOLDS(sizeof(struct wp_channel_record) == 24);
AT(wp_channel_record, time, 0, uint64_t);
AT(wp_channel_record, value, 8, uint64_t);
AT(wp_channel_record, name, 16, uint32_t);
AT(wp_channel_record, kind, 20, uint32_t);

HOLDS(sizeof(struct wp_channel_ring) == 3408000);
HOLDS(offsetof(struct wp_channel_ring, head) == 0 && offsetof(struct wp_channel_ring, lost) == 8 &&
      offsetof(struct wp_channel_ring, closed) == 20 &&
      offsetof(struct wp_channel_ring, lost_regions) == 24 &&
      offsetof(struct wp_channel_ring, tail) == 64);
AT(wp_channel_ring, tid, 16, uint32_t);
AT(wp_channel_ring, names, 128, char[262144]);
AT(wp_channel_ring, records, 262272, struct wp_channel_record[131072]);
