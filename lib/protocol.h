/* How code inside the recorded program talks to the collector.
 *
 * For each process that it follows, the collector listens on an abstract Unix stream socket named
 * WP_CHANNEL_SOCKET with that pid. A thread looks for one among its process's ancestors, sends one
 * byte with a sealed memfd that holds a struct wp_channel_ring, and hangs up. From then on it only
 * writes to that memory. The collector trusts nothing that it finds there.
 *
 * To pause or resume, it connects to WP_CHANNEL_ORDER_SOCKET with the same pid, sends one byte of
 * enum wp_channel_order, and gets it back once that is done.
 *
 * A program may be linked with an older library than the collector: only add to this.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define WP_CHANNEL_SOCKET "wallprof/channel/1/%d"
#define WP_CHANNEL_ORDER_SOCKET "wallprof/orders/1/%d"
#define WP_CHANNEL_RECORDS (1U << 17)
#define WP_CHANNEL_NAME_BYTES (1U << 18)
#define WP_CHANNEL_MAX_DEPTH 64

enum wp_channel_order {
	WP_CHANNEL_PAUSE = 1,
	WP_CHANNEL_RESUME = 2,
};

enum wp_channel_kind {
	/* A call into MPI that may wait begins and ends. `name`: the function. `value`: its call site.
	 */
	WP_CHANNEL_MPI_ENTER = 1,
	WP_CHANNEL_MPI_LEAVE = 2,
	/* These five are enum wp_mpi of recording/event.h, with the key in `value`. */
	WP_CHANNEL_MPI_SEND = 3,
	WP_CHANNEL_MPI_SENT = 4,
	WP_CHANNEL_MPI_RECEIVED = 5,
	WP_CHANNEL_MPI_ARRIVE = 6,
	WP_CHANNEL_MPI_AWAIT = 7,
	/* At `time`, the clock of the job's first rank showed `value`. */
	WP_CHANNEL_MPI_CLOCK = 8,
	/* The region `name` begins, outside or inside an OpenMP parallel region, and ends. `value`: how
	 * many are open around it. A region is sent whole, with all those around it, or not at all. */
	WP_CHANNEL_BEGIN = 9,
	WP_CHANNEL_BEGIN_IN_PARALLEL = 10,
	WP_CHANNEL_END = 11,
	WP_CHANNEL_MARK = 12,
	/* A pair, sent together. The first has the construct's address in `value`, and in `name` the
	 * tid of the thread that it is about. The second is a WP_EV_OPENMP, whose `name` is its
	 * `detail` << 16 | its `call`. */
	WP_CHANNEL_OPENMP_PLACE = 13,
	WP_CHANNEL_OPENMP = 14,
	/* Where the MPI counts that follow it were made. `value`: an address in the call. `time`: the
	 * peer's rank in MPI_COMM_WORLD plus one, or 0. */
	WP_CHANNEL_MPI_PLACE = 15,
	/* These four are enum wp_mpi too. The counts are in `value`, and `name` is the function. */
	WP_CHANNEL_MPI_CALLS = 16,
	WP_CHANNEL_MPI_BYTES = 17,
	WP_CHANNEL_MPI_TRACE_OFF = 18,
	WP_CHANNEL_MPI_TRACE_ON = 19,
	WP_CHANNEL_KIND_COUNT
};

struct wp_channel_record {
	uint64_t time; /* CLOCK_MONOTONIC, in nanoseconds */
	uint64_t value;
	uint32_t name; /* an offset in the ring's `names`; 0 for none */
	uint32_t kind;
};

/* One thread writes, and the collector reads. `head` and `tail` count records, and never wrap. */
struct wp_channel_ring {
	_Alignas(64) _Atomic uint64_t head;
	_Atomic uint64_t lost; /* records that found the ring full */
	uint32_t tid;
	_Atomic uint32_t closed;       /* the thread has gone */
	_Atomic uint64_t lost_regions; /* and marks; they do not count in `lost` */
	_Alignas(64) _Atomic uint64_t tail;
	_Alignas(64) char names[WP_CHANNEL_NAME_BYTES]; /* NUL-ended strings, which never change */
	struct wp_channel_record records[WP_CHANNEL_RECORDS];
};
