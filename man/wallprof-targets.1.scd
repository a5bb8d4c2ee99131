# DEPENDENCIES

*wallprof record* keeps the dependencies of ninja and GNU make in the recording.
For cargo, and where they are missing, they are guessed from when jobs started,
and the output says so.

# SEE ALSO

*wallprof*(1), *wallprof-record*(1), *wallprof-what-if*(1)

The manual's _docs/builds.md_
