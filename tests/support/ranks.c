#include "tests/support/ranks.h"

#define DAY (UINT64_C(1700000000) * 1000 * MS)

void wp_become_rank(struct wp_synth *synth, uint32_t thread, uint64_t time, uint32_t rank)
{
	struct wp_writer *writer = wp_synth_writer(synth);
	struct wp_command command = {.path = wp_writer_string(writer, "/usr/bin/app"),
	                             .rank = rank + 1};

	wp_synth_event(synth, (struct wp_event){.type = WP_EV_EXEC,
	                                        .time = time,
	                                        .thread = thread,
	                                        .ref = wp_writer_command(writer, &command)});
}

void wp_count_mpi(struct wp_synth *synth, uint32_t thread, uint64_t time, const char *name,
                  const char *caller, int peer, uint64_t calls, uint64_t bytes)
{
	struct wp_event event = {
		.type = WP_EV_MPI,
		.detail = WP_MPI_CALLS,
		.time = time,
		.thread = thread,
		.ref = wp_writer_string(wp_synth_writer(synth), name),
		.stack = wp_synth_stack(synth, caller),
		.call = peer + 1,
		.value = calls,
	};

	wp_synth_event(synth, event);
	event.detail = WP_MPI_BYTES;
	event.value = bytes;
	if (bytes)
		wp_synth_event(synth, event);
}

GBytes *wp_rank_recording(uint32_t rank, uint32_t steps, uint64_t ahead, uint64_t day_error)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	g_autofree char *host = g_strdup_printf("node%u", rank);
	struct wp_writer *writer = wp_synth_writer(synth);
	uint64_t at = ahead + 10 * MS;

	wp_writer_property(writer, WP_PROP_HOST, host);
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_START, .time = ahead});
	wp_synth_event(synth,
	               (struct wp_event){.type = WP_EV_CLOCK, .time = ahead, .value = DAY + day_error});
	uint32_t thread = wp_synth_process(synth, ahead, 0, NULL);
	wp_become_rank(synth, thread, ahead, rank);
	wp_synth_run(synth, thread, 0, ahead, at, "main;libmpich.so.12!PMPI_Init");
	for (uint32_t step = 0; step < steps; step++, at += 25 * MS) {
		wp_synth_run(synth, thread, 0, at, at + 15 * MS, rank == 1 ? "main;heavy" : "main;light");
		wp_synth_run(synth, thread, 0, at + 15 * MS, at + 25 * MS,
		             rank == 1 ? "main;heavy" : "main;libmpich.so.12!PMPI_Allreduce");
	}
	wp_count_mpi(synth, thread, at, "MPI_Allreduce", "main", WP_NO_PEER, steps, 8 * steps);
	if (rank) {
		wp_count_mpi(synth, thread, at, "MPI_Send", "main", WP_NO_PEER, 1, 0);
		wp_count_mpi(synth, thread, at, "MPI_Send", "main", 0, 1, 1000);
	}
	wp_synth_run(synth, thread, 0, at, at + 5 * MS, "main;libmpich.so.12!PMPI_Finalize");
	wp_synth_exit(synth, thread, at + 5 * MS);
	return g_bytes_ref(wp_synth_bytes(synth));
}
