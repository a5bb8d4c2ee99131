# THE PMPI LIBRARY

The counts, the bytes and the exact end of each wait come from a library that
*wallprof record* loads into programs that are linked with MPI. Without it, who
ended a wait is inferred from samples. For a program that opens MPI later, as
Python does, preload the library for your MPI into every rank:

```
mpiexec -n 64 wallprof record --sudo -o job/ -- \\
    env LD_PRELOAD=libwallprof-mpi-mpich.so ./app
```

# SEE ALSO

*wallprof*(1), *wallprof-merge*(1), *wallprof-record*(1)

The manual's _docs/mpi.md_
