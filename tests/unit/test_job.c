/* What launchers say about a job, in their variables. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "collector/os/job.h"

static void expect(const char *variables, unsigned ranks, unsigned local_ranks)
{
	g_auto(GStrv) environment = g_strsplit(variables, " ", -1);
	struct wp_job job = {0};
	assert_int_equal(wp_job_find(environment, &job), ranks || local_ranks);
	assert_int_equal(job.ranks, ranks);
	assert_int_equal(job.local_ranks, local_ranks);
}

/* -1 for no rank. */
static void expect_rank(const char *variables, int rank)
{
	g_autofree char *block = g_strdelimit(g_strdup(variables), " ", '\0');

	if (wp_job_rank(block, strlen(variables) + 1) != (uint32_t)(rank + 1))
		fail_msg("%s is not rank %d", variables, rank);
}

static void mpi_launchers(void **state G_GNUC_UNUSED)
{
	expect("OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=2", 8, 2);
	expect("PMI_SIZE=8 MPI_LOCALNRANKS=4", 8, 4);
	expect("PMI_SIZE=8", 8, 0);
	expect("PALS_RANKID=5 PALS_LOCAL_SIZE=4 PMI_SIZE=8", 8, 4);
	expect("PALS_RANKID=5 PALS_LOCAL_SIZE=4 PMIX_RANK=5", 0, 4);
	expect("MV2_COMM_WORLD_RANK=5 MV2_COMM_WORLD_SIZE=8 MV2_COMM_WORLD_LOCAL_SIZE=2", 8, 2);
}

static void slurm_folds_its_counts(void **state G_GNUC_UNUSED)
{
#define STEP "SLURM_STEP_NUM_TASKS=16 SLURM_STEP_TASKS_PER_NODE=4(x3),2,1(x2) SLURM_NODEID="
	expect(STEP "0", 16, 4);
	expect(STEP "2", 16, 4);
	expect(STEP "3 PMI_SIZE=16", 16, 2);
	expect(STEP "5", 16, 1);
	expect(STEP "6", 16, 0);
}

static void mpiexec_inside_slurm_counts_for_itself(void **state G_GNUC_UNUSED)
{
	expect("SLURM_STEP_NUM_TASKS=2 SLURM_STEP_TASKS_PER_NODE=1(x2) PMI_SIZE=8", 8, 0);
}

static void a_batch_script_or_nonsense_is_no_rank(void **state G_GNUC_UNUSED)
{
	expect("SLURM_NTASKS=8 SLURM_PROCID=0", 0, 0);
	expect("PMI_SIZE=-3", 0, 0);
	expect("HOME=/", 0, 0);
}

static void the_innermost_launcher_gives_the_rank(void **state G_GNUC_UNUSED)
{
#define SHELL "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 "
#define PMIX_SHELL SHELL "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0 "
#define DAEMONS "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 "
	expect_rank("SLURM_PROCID=0 SLURM_NTASKS=8", -1);
	expect_rank(PMIX_SHELL, -1);
	expect_rank(SHELL "PMI_RANK=0 PMI_SIZE=1", -1);
	expect_rank(SHELL "PMI_RANK=0 PMI_SIZE=1 MPI_LOCALNRANKS=1", 0);
	expect_rank(PMIX_SHELL "PMI_RANK=3 PMI_SIZE=4 MPI_LOCALNRANKS=4", 3);
	expect_rank("PMIX_RANK=0 PMI_RANK=3", 3);
	expect_rank(DAEMONS, 1);
	expect_rank(DAEMONS "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0", 1);
	expect_rank(DAEMONS "PMI_RANK=0 PMI_SIZE=1", 1);
	expect_rank(DAEMONS "PMIX_RANK=5 PMIX_NAMESPACE=prterun-a-1@1", 5);
	expect_rank(DAEMONS "PMI_RANK=1 PMI_SIZE=2 OMPI_COMM_WORLD_RANK=6", 6);
	expect_rank(DAEMONS "PMI_RANK=1 PMI_ID=4 MPI_LOCALNRANKS=4", 4);
	expect_rank("SLURM_PROCID=0 PALS_RANKID=7", 7);
	expect_rank("PMI_RANK=x XPMI_RANK=2", -1);
	assert_int_equal(wp_job_rank("PMI_RANK=12", 10), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mpi_launchers),
		cmocka_unit_test(slurm_folds_its_counts),
		cmocka_unit_test(mpiexec_inside_slurm_counts_for_itself),
		cmocka_unit_test(a_batch_script_or_nonsense_is_no_rank),
		cmocka_unit_test(the_innermost_launcher_gives_the_rank),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
