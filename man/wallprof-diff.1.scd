# SEE ALSO

*wallprof*(1), *wallprof-bottlenecks*(1)

The manual's _docs/bottlenecks.md_
