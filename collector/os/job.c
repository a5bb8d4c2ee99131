#include "collector/os/job.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLES(X)              \
	X(OMPI_COMM_WORLD_RANK)       \
	X(OMPI_COMM_WORLD_SIZE)       \
	X(OMPI_COMM_WORLD_LOCAL_SIZE) \
	X(MV2_COMM_WORLD_RANK)        \
	X(MV2_COMM_WORLD_SIZE)        \
	X(MV2_COMM_WORLD_LOCAL_SIZE)  \
	X(MPI_LOCALNRANKS)            \
	X(PALS_RANKID)                \
	X(PALS_LOCAL_SIZE)            \
	X(PMI_RANK)                   \
	X(PMI_SIZE)                   \
	X(PMI_ID)                     \
	X(PMIX_RANK)                  \
	X(PMIX_NAMESPACE)             \
	X(SLURM_PROCID)               \
	X(SLURM_NODEID)               \
	X(SLURM_STEP_NUM_TASKS)       \
	X(SLURM_STEP_TASKS_PER_NODE)
#define AS_ENUMERATOR(name) name,
#define AS_PREFIX(name) #name "=",

enum variable {
	VARIABLES(AS_ENUMERATOR) VARIABLE_COUNT
};

/* By enum variable; NULL if it is not set. They point into the environment. */
struct values {
	const char *of[VARIABLE_COUNT];
};

struct launch {
	uint32_t rank; /* plus one, or 0 */
	struct wp_job job;
};

static void take_entry(struct values *values, const char *entry)
{
	static const char *const prefixes[] = {VARIABLES(AS_PREFIX)};

	for (size_t i = 0; i < VARIABLE_COUNT; i++)
		if (*entry == *prefixes[i] && g_str_has_prefix(entry, prefixes[i]))
			values->of[i] = entry + strlen(prefixes[i]);
}

/* 0 if the variable is not set, or is no number. */
static uint32_t plus_one(const struct values *values, enum variable variable)
{
	guint64 value;

	return g_ascii_string_to_unsigned(values->of[variable] ?: "", 10, 0, G_MAXINT32, &value, NULL)
	           ? value + 1
	           : 0;
}

static unsigned number(const struct values *values, enum variable variable)
{
	return (plus_one(values, variable) ?: 1) - 1;
}

/* Slurm lists the counts of all nodes, with runs folded: "4(x3),2". */
static unsigned slurm_local_ranks(const struct values *values)
{
	g_auto(GStrv) runs = g_strsplit(values->of[SLURM_STEP_TASKS_PER_NODE] ?: "", ",", -1);
	unsigned long node = number(values, SLURM_NODEID);

	for (char **run = runs; *run; run++) {
		char *rest;
		unsigned long count = strtoul(*run, &rest, 10);
		unsigned long nodes = g_str_has_prefix(rest, "(x") ? strtoul(rest + 2, NULL, 10) : 1;

		if (node < nodes)
			return count;
		node -= nodes;
	}
	return 0;
}

/* A launcher that has variables of its own, which Slurm never sets. */
static bool find_mpi_launcher(const struct values *values, struct launch *launch)
{
	static const struct {
		enum variable sign, rank, ranks, local_ranks;
	} launchers[] = {
		{OMPI_COMM_WORLD_RANK, OMPI_COMM_WORLD_RANK, OMPI_COMM_WORLD_SIZE,
	     OMPI_COMM_WORLD_LOCAL_SIZE},
		{OMPI_COMM_WORLD_SIZE, OMPI_COMM_WORLD_RANK, OMPI_COMM_WORLD_SIZE,
	     OMPI_COMM_WORLD_LOCAL_SIZE},
		/* MVAPICH's mpirun_rsh. */
		{MV2_COMM_WORLD_RANK, MV2_COMM_WORLD_RANK, MV2_COMM_WORLD_SIZE, MV2_COMM_WORLD_LOCAL_SIZE},
		/* Hydra, of MPICH and Intel MPI: with -pmi-port, and as usual. */
		{PMI_ID, PMI_ID, PMI_SIZE, MPI_LOCALNRANKS},
		{MPI_LOCALNRANKS, PMI_RANK, PMI_SIZE, MPI_LOCALNRANKS},
		/* Cray's PALS, which gives the job's size only where it serves Cray's own PMI. */
		{PALS_RANKID, PALS_RANKID, PMI_SIZE, PALS_LOCAL_SIZE},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
		if (!values->of[launchers[i].sign])
			continue;
		*launch = (struct launch){
			plus_one(values, launchers[i].rank),
			{number(values, launchers[i].ranks), number(values, launchers[i].local_ranks)}};
		return true;
	}
	return false;
}

/* A batch script has SLURM_PROCID too, but no step. A step of one task is most often a shell. PMI
 * and PMIx variables are those of an unknown launcher only if they cannot be that step's. */
static struct launch find_launch(const struct values *values)
{
	unsigned tasks = number(values, SLURM_STEP_NUM_TASKS), pmi_size = number(values, PMI_SIZE);
	struct launch launch;

	if (find_mpi_launcher(values, &launch))
		return launch;
	if ((pmi_size || values->of[PMI_RANK]) && !(tasks && (pmi_size == tasks || pmi_size == 1)))
		return (struct launch){plus_one(values, PMI_RANK), {pmi_size, 0}};
	launch = (struct launch){tasks > 1 ? plus_one(values, SLURM_PROCID) : 0,
	                         {tasks, tasks ? slurm_local_ranks(values) : 0}};
	if (tasks > 1 && pmi_size == tasks && values->of[PMI_RANK])
		launch.rank = plus_one(values, PMI_RANK);
	else if (values->of[PMIX_RANK] && !g_str_has_prefix(values->of[PMIX_NAMESPACE] ?: "", "slurm."))
		launch.rank = plus_one(values, PMIX_RANK);
	return launch;
}

bool wp_job_find(char **environment, struct wp_job *job)
{
	struct values values = {0};

	for (char **entry = environment; *entry; entry++)
		take_entry(&values, *entry);
	*job = find_launch(&values).job;
	return job->ranks || job->local_ranks;
}

uint32_t wp_job_rank(const char *environment, size_t size)
{
	struct values values = {0};
	const char *end = environment + size;

	for (const char *entry = environment, *stop; (stop = memchr(entry, 0, end - entry));
	     entry = stop + 1)
		take_entry(&values, entry);
	return find_launch(&values).rank;
}
