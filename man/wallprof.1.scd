# NAME

wallprof - find what sets the wall-clock time of a parallel program

# SYNOPSIS

*wallprof* _COMMAND_ [_OPTION_...]

*wallprof help* [_COMMAND_]

*wallprof --version*

# DESCRIPTION

From one recording of the unmodified binaries, wallprof says what a program, a
build or a pipeline was waiting for, what to change, and how much that will
gain. It rebuilds each thread's timeline, follows the critical path through it,
and replays the run with your change.

*wallprof record* writes _wallprof.data_. The commands that read it need neither
root nor the binaries. They say how much of an answer is inferred, estimated or
unknown.

; commands
# FILTERS

The analysis commands share one set of filters. Different filters must all hold,
and one that is repeated keeps whatever any of its values names. A filter only
leaves costs out: what stays keeps the weight that it has in the whole run.

Names may have the wildcards *\** and *?*. A function may be given without its
parameters, template arguments or outer scopes. A time is written as *1.5s*,
*20ms*, *50us* or *2m*, and a size as *256K* or *20MB*.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off.

*DEBUGINFOD_URLS*, *DEBUGINFOD_CACHE_PATH*
	Where *wallprof record --debuginfod* gets debug files, and keeps them.

# FILES

_wallprof.data_
	The recording, unless another is named. The one before it is kept as
	_wallprof.data.old_.

_$XDG_CONFIG_HOME/wallprof/runtimes.conf_
	Your own rules about runtimes and thread pools, by default under _~/.config_.

_/usr/share/doc/wallprof/_, _/usr/local/share/doc/wallprof/_
	The manual, in Markdown. Begin with _docs/tutorial.md_.

# EXIT STATUS

*0*
	Success.

*1*
	Failure. The message names the cause.

*2*
	A mistake in the command line, or a name that the recording lacks.

*3*
	The slowdown that *wallprof diff --fail-if-slower* looks for.

*record* and *stat* pass on the status of the command that they run; see
*wallprof-record*(1).

# EXAMPLES

```
wallprof record --sudo -- ./app input.dat
wallprof bottlenecks
wallprof what-if --speedup load_input=2 --threads 64
wallprof export -o report.html
wallprof scale --sudo -- ./app input.dat
```

# SEE ALSO

*libwallprof*(3), *perf*(1)

The manual's _docs/commands.md_
