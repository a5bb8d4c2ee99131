# PERMISSIONS

To see everything, the collector needs root's rights; the command does not get
them. Prefer *--sudo* to *sudo wallprof*, since sudo strips *OMP\_\** and
*LD_LIBRARY_PATH*, which changes what you measure. Without root, a backend that
sees less is taken, and wallprof says so.

# HOOKS

A preloaded library reports the constructs of OpenMP programs, and the calls of
MPI programs where it has a wrapper for their MPI. After a build, the rules of
ninja or make are read; for make, that takes a dry run. *--hooks off* and
*--build-graph off* turn these off.

# PRIVACY

A recording holds command lines, directories, the host's name, and the names of
threads, functions and source files. It holds no memory of the program, and
nothing that it read or wrote.

# EXIT STATUS

The command's own, or 128 + _N_ if signal _N_ killed it. Otherwise:

*2*
	A mistake in the options.

*125*
	Recording could not start; or it failed later, and the command succeeded.

*126*, *127*
	The command could not be run, or was not found.

# SEE ALSO

*wallprof*(1), *wallprof-doctor*(1), *wallprof-ctl*(1), *wallprof-bottlenecks*(1)

The manual's _docs/recording.md_ and _docs/permissions.md_
