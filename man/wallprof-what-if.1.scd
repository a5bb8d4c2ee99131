# CAVEATS

A replay hands the work of OpenMP teams, thread pools and builds to any number
of workers. Other threads, such as MPI ranks, keep their number and their work.

It knows nothing of memory bandwidth or caches; *wallprof-scale*(1) measures
those. A lock that was never contended is seen only in OpenMP.

The range comes from the model's own doubts, which *--explain* lists. It is no
confidence interval.

# SEE ALSO

*wallprof*(1), *wallprof-bottlenecks*(1), *wallprof-scale*(1)

The manual's _docs/what-if.md_
