# CAVEATS

A lock that no thread ever waited for leaves no event, and is not listed.

# SEE ALSO

*wallprof*(1), *wallprof-what-if*(1)

The manual's _docs/bottlenecks.md_
