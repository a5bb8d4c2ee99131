# COLUMNS

*Mean* is the length of one call. *Work* is the program's own code. *Imbalance* is
waiting at a barrier or for tasks with nothing to run. *Overhead* is the runtime
forking, joining, handing out chunks and managing tasks. *Span* is the longest
chain of tasks that must run in order: no number of threads runs them faster.

The figures come from hooks that *wallprof record* loads into the program, and
cover the whole run.

# SEE ALSO

*wallprof*(1), *wallprof-record*(1), *wallprof-what-if*(1)

The manual's _docs/openmp.md_
