# ENVIRONMENT

Each run gets its count in *OMP_NUM_THREADS*, *OPENBLAS_NUM_THREADS*,
*MKL_NUM_THREADS*, *BLIS_NUM_THREADS*, *NUMEXPR_NUM_THREADS*,
*RAYON_NUM_THREADS*, *JULIA_NUM_THREADS* and *GOMAXPROCS*. They are 1 where
{threads} is the number of ranks of an MPI launcher.

# FILES

_DIR/threads-N.run-R.data_
	The recording of a run that succeeded. What the command printed is beside
	it, in _.out_ and _.err_.

_DIR/threads-N.run-R.unfinished_
	The recording of a run that failed or was interrupted.

_DIR/study.ini_
	The command and its options, by which a study is resumed.

# EXIT STATUS

*1*
	A run failed, or the recordings make no study.

*2*
	A mistake in the options.

128 + _N_
	Signal _N_ interrupted the study.

# SEE ALSO

*wallprof*(1), *wallprof-record*(1), *wallprof-what-if*(1), *wallprof-accesses*(1)

The manual's _docs/scale.md_
