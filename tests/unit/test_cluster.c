/* Merging the hosts of a job, and matching MPI calls. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/cluster/job.h"
#include "analysis/cluster/ranks.h"
#include "tests/support/analysed.h"
#include "tests/support/memory_writer.h"
#include "tests/support/ranks.h"

static void add_rank(struct wp_mpi_job *job, uint32_t rank, uint64_t day_error)
{
	g_autoptr(GBytes) bytes = wp_rank_recording(rank, 8, 7000 * MS * rank, day_error);

	wp_mpi_job_add(job, "file", bytes);
}

static struct wp_analysed merged(struct wp_mpi_job *job)
{
	struct wp_memory_writer memory = wp_memory_writer_new();

	assert_true(wp_mpi_job_align(job, WP_ALIGN_AUTO, NULL));
	assert_true(wp_mpi_job_write(job, memory.writer, NULL));
	g_autoptr(GBytes) bytes = wp_memory_writer_close(&memory, true);
	return wp_analyse(
		wp_reader_open_memory(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL));
}

static void the_path_crosses_to_the_slow_host(void **state G_GNUC_UNUSED)
{
	/* With a time of day that is a second off, the job's own start must align the hosts. */
	for (uint64_t day_error = 0; day_error <= 1000 * MS; day_error += 1000 * MS) {
		g_autoptr(WpMpiJob) job = wp_mpi_job_new();

		for (uint32_t rank = 0; rank < 8; rank++)
			add_rank(job, rank, rank == 1 ? day_error : 0);
		g_auto(WpAnalysed) result = merged(job);
		g_autoptr(WpMpiRanks) ranks = wp_mpi_ranks_new(result.run, result.path, NULL);
		const struct wp_mpi_site *site = &g_array_index(ranks->sites, struct wp_mpi_site, 0);

		assert_int_equal(job->alignment, day_error ? WP_ALIGN_JOB : WP_ALIGN_TIME_OF_DAY);
		assert_int_equal(result.run->cpus, 8);
		assert_in_range(result.run->wall, 214 * MS, 217 * MS);
		assert_in_range(wp_analysed_cost(&result, "heavy").path, 197 * MS, 202 * MS);
		assert_int_equal(site->late_rank, 1);
		assert_in_range(site->wait, 7 * 75 * MS, 7 * 85 * MS);
	}
}

static void missing_and_repeated_ranks_are_reported(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpMpiJob) job = wp_mpi_job_new(), twice = wp_mpi_job_new();
	g_autoptr(GError) error = NULL;

	job->size = 7;
	add_rank(job, 1, 0);
	add_rank(job, 5, 0);
	g_auto(WpAnalysed) result = merged(job);
	g_auto(GStrv) caveats = wp_run_caveats(result.run);
	assert_non_null(strstr(caveats[0], "7 ranks, these have no recording: 0,2-4,6."));

	add_rank(twice, 1, 0);
	add_rank(twice, 1, 0);
	assert_false(wp_mpi_job_align(twice, WP_ALIGN_AUTO, &error));
	assert_non_null(strstr(error->message, "have rank 1"));
}

static void the_run_is_paused_while_any_host_is(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpMpiJob) job = wp_mpi_job_new();

	for (uint64_t host = 0; host < 2; host++) {
		g_autoptr(WpSynth) synth = wp_synth_new(1);
		uint64_t pause = (10 + 10 * host) * MS, resume = pause + 20 * MS;

		wp_synth_run(synth, wp_synth_process(synth, 0, 0, "app"), 0, 0, pause, "main");
		wp_synth_event(synth, (struct wp_event){.type = WP_EV_PAUSE, .time = pause});
		wp_synth_event(synth, (struct wp_event){.type = WP_EV_RESUME, .time = resume});
		wp_synth_run(synth, 1, 0, resume, 50 * MS, "main");
		wp_synth_exit(synth, 1, 50 * MS);
		wp_mpi_job_add(job, "file", wp_synth_bytes(synth));
	}
	g_auto(WpAnalysed) result = merged(job);
	assert_int_equal(result.run->quality.paused_ns, 30 * MS);
}

static void note(struct wp_synth *synth, uint32_t thread, uint64_t ms, enum wp_mpi kind,
                 uint64_t key)
{
	wp_synth_event(
		synth,
		(struct wp_event){
			.type = WP_EV_MPI, .time = ms * MS, .thread = thread, .detail = kind, .value = key});
}

/* The call of `thread` lasts from `enter` to `leave` ms. */
static void call(struct wp_synth *synth, uint32_t thread, uint64_t enter, uint64_t leave,
                 enum wp_mpi kind, uint64_t key)
{
	note(synth, thread, enter, WP_MPI_ENTER, 0);
	note(synth, thread, kind >= WP_MPI_ARRIVE ? enter : leave, kind, key);
	note(synth, thread, leave, WP_MPI_LEAVE, 0);
}

/* Three ranks that are on a CPU for 100 ms. The first ends the run. */
static struct wp_synth *three_ranks(void)
{
	struct wp_synth *synth = wp_synth_new(3);

	for (unsigned cpu = 0; cpu < 3; cpu++)
		wp_synth_run(synth, wp_synth_process(synth, 0, 0, "app"), cpu, 0, 100 * MS, "main;work");
	wp_synth_exit(synth, 1, 100 * MS);
	return synth;
}

static void expect_legs(struct wp_synth *synth, const char *expected)
{
	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	g_autofree char *legs = wp_analysed_legs(&result);

	assert_string_equal(legs, expected);
	wp_synth_free(synth);
}

static void a_receive_waits_for_its_own_message(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = three_ranks();

	note(synth, 2, 5, WP_MPI_SEND, 11);
	call(synth, 1, 10, 20, WP_MPI_RECEIVED, 11); /* the first was there already */
	note(synth, 2, 15, WP_MPI_SEND, 11);
	call(synth, 1, 30, 31, WP_MPI_RECEIVED, 11);
	call(synth, 1, 40, 62, WP_MPI_RECEIVED, 13);
	note(synth, 3, 60, WP_MPI_SEND, 13);
	note(synth, 2, 61, WP_MPI_SEND, 11);
	expect_legs(synth, "3:0-60 > 1:60-100");
}

static void a_send_may_wait_for_its_receiver(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = three_ranks();

	note(synth, 1, 10, WP_MPI_SEND, 11);
	call(synth, 1, 10, 52, WP_MPI_SENT, 11);
	call(synth, 2, 50, 52, WP_MPI_RECEIVED, 11);
	expect_legs(synth, "2:0-50 > 1:50-100");
}

static void a_broadcast_waits_only_for_its_root(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = three_ranks();

	call(synth, 1, 10, 32, WP_MPI_ARRIVE, 5);
	call(synth, 2, 20, 32, WP_MPI_ARRIVE, 5);
	call(synth, 3, 30, 32, WP_MPI_ARRIVE, 5);
	call(synth, 1, 40, 72, WP_MPI_AWAIT, 5);
	call(synth, 2, 60, 61, WP_MPI_ARRIVE, 5);
	call(synth, 3, 70, 71, WP_MPI_AWAIT, 5);
	expect_legs(synth, "3:0-30 > 2:30-60 > 1:60-100");
}

static void a_probe_waits_for_the_message_that_is_received_later(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = three_ranks();

	call(synth, 1, 10, 41, WP_MPI_RECEIVED, 11);
	note(synth, 2, 40, WP_MPI_SEND, 11);
	call(synth, 1, 50, 51, WP_MPI_RECEIVED, 11);
	expect_legs(synth, "2:0-40 > 1:40-100");
}

static void a_nonblocking_collective_waits_where_it_is_completed(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = three_ranks();

	note(synth, 1, 5, WP_MPI_ARRIVE, 5);
	note(synth, 2, 10, WP_MPI_ARRIVE, 5);
	call(synth, 1, 20, 61, WP_MPI_AWAIT, 5);
	note(synth, 3, 60, WP_MPI_ARRIVE, 5);
	expect_legs(synth, "3:0-60 > 1:60-100");
}

/* Rank 3 may have been the last to arrive, unseen, so the call's edge to rank 2 is not believed. */
static void no_edge_is_exact_while_a_rank_is_only_counted(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = three_ranks();

	note(synth, 3, 5, WP_MPI_TRACE_OFF, 0);
	call(synth, 1, 50, 72, WP_MPI_ARRIVE, 7);
	call(synth, 2, 70, 72, WP_MPI_ARRIVE, 7);
	note(synth, 3, 75, WP_MPI_TRACE_ON, 0);
	call(synth, 1, 80, 91, WP_MPI_RECEIVED, 11);
	note(synth, 3, 90, WP_MPI_SEND, 11);
	call(synth, 3, 76, 86, WP_MPI_RECEIVED, 13);
	note(synth, 1, 78, WP_MPI_SEND, 13);
	expect_legs(synth, "1:0-78 > 3:78-90 > 1:90-100");
}

static void the_profile_sums_the_counts_of_all_hosts(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpMpiJob) job = wp_mpi_job_new();

	for (uint32_t rank = 0; rank < 3; rank++)
		add_rank(job, rank, 0);
	g_auto(WpAnalysed) result = merged(job);
	g_autoptr(WpMpiRanks) ranks = wp_mpi_ranks_new(result.run, result.path, NULL);
	const struct wp_mpi_site *top = &g_array_index(ranks->sites, struct wp_mpi_site, 0);

	assert_string_equal(top->name, "MPI_Allreduce");
	assert_int_equal(top->calls, 3 * 8);
	assert_int_equal(top->bytes, 3 * 8 * 8);
	assert_in_range(top->peer_wait, 2 * 8 * 9 * MS, top->time);
	assert_int_equal(ranks->flows.n, 2);
	assert_memory_equal(&ranks->flows.at[1], (&(struct wp_flow){2, 0, 1, 1000}),
	                    sizeof(struct wp_flow));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_path_crosses_to_the_slow_host),
		cmocka_unit_test(missing_and_repeated_ranks_are_reported),
		cmocka_unit_test(the_run_is_paused_while_any_host_is),
		cmocka_unit_test(a_receive_waits_for_its_own_message),
		cmocka_unit_test(a_send_may_wait_for_its_receiver),
		cmocka_unit_test(a_broadcast_waits_only_for_its_root),
		cmocka_unit_test(a_probe_waits_for_the_message_that_is_received_later),
		cmocka_unit_test(a_nonblocking_collective_waits_where_it_is_completed),
		cmocka_unit_test(no_edge_is_exact_while_a_rank_is_only_counted),
		cmocka_unit_test(the_profile_sums_the_counts_of_all_hosts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
