# OUTPUT

The first table says where the CPU time went. Each finding has its place in the
source, a remedy, and the *what-if* command that predicts its gain. Gains
overlap, and do not add up. The last table forecasts the run on 1 to 256 CPUs,
with what would limit it there.

# SEE ALSO

*wallprof*(1), *wallprof-what-if*(1), *wallprof-critical-path*(1), *wallprof-locks*(1)

The manual's _docs/bottlenecks.md_
