# SEE ALSO

*wallprof*(1), *wallprof-record*(1), *wallprof-import*(1), *wallprof-scale*(1)

The manual's _docs/scale.md_
