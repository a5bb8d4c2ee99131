/* The recordings of one MPI job, a host each, and how their clocks relate. */
#pragma once

#include "analysis/model/run.h"
#include "recording/writer.h"

enum wp_alignment {
	WP_ALIGN_AUTO,
	WP_ALIGN_PMPI,        /* by what the PMPI library measured */
	WP_ALIGN_TIME_OF_DAY, /* as good as the hosts' NTP */
	WP_ALIGN_JOB,         /* ranks leave MPI_Init together, and MPI_Finalize too */
	WP_ALIGN_NONE,
};

/* NULL-ended, in the enum's order. */
extern const char *const wp_alignment_names[];

struct wp_host {
	char *file, *name;
	uint32_t n_ranks;
	/* After aligning: what was added to its clock at its start, less the same for the first host,
	 * and how much faster it ran, as a fraction. */
	double offset_ns, drift;
	struct wp_host_clocks *clocks; /* private */
};

struct wp_mpi_job {
	GArray *hosts;               /* struct wp_host */
	GArray *ranks;               /* guint32: those seen, with repeats */
	uint32_t size;               /* how many ranks it should have; callers may raise it */
	enum wp_alignment alignment; /* the one used, after aligning */
	double start_spread_ns;      /* between the hosts' ends of MPI_Init after it; NAN if not seen */
	GPtrArray *notes;            /* sentences on what is missing or uncertain */
};
typedef struct wp_mpi_job WpMpiJob;

struct wp_mpi_job *wp_mpi_job_new(void);
void wp_mpi_job_free(struct wp_mpi_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMpiJob, wp_mpi_job_free)

/* Reads a recording, and keeps a reference to it. One that cannot be read leaves only a note. */
void wp_mpi_job_add(struct wp_mpi_job *job, const char *file, GBytes *recording);
void wp_mpi_job_add_failure(struct wp_mpi_job *job, const char *file, const GError *cause);

/* The ranks that no recording has, as a list such as "3,8-15". The caller frees it. */
char *wp_mpi_job_missing_ranks(const struct wp_mpi_job *job);

/* Once, after the last add. Fails if there is no recording, if two have the same rank, or if one
 * lacks what the alignment needs. */
bool wp_mpi_job_align(struct wp_mpi_job *job, enum wp_alignment alignment, GError **error);

bool wp_mpi_job_write(const struct wp_mpi_job *job, struct wp_writer *writer, GError **error);
