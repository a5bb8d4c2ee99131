# OUTPUT

Each finding has its place in the source, a remedy, and the *what-if* command
that predicts its gain. Gains overlap, and do not add up.

# SEE ALSO

*wallprof*(1), *wallprof-what-if*(1), *wallprof-critical-path*(1), *wallprof-locks*(1)

The manual's _docs/bottlenecks.md_
