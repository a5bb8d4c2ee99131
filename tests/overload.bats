#!/usr/bin/env bats
# More events, samples or data than there is time or memory for.

load helpers
load events

@test "a flood of futex wakes that wake nobody is thinned, and the rare ones beside it are kept" {
	record -q -- "$(compile collector/empty_wakes.c)"
	list_events wallprof.data
	local kept
	kept=$(grep -c flooded events.txt)
	((kept >= 200 && kept < 100000)) || fail "$kept wakes of the flood were kept"
	# A futex may share its budget with the flooded one, but not all three do.
	grep -o 'quiet_[a-z]*' events.txt | sort | uniq -c | grep -q '^ *20 '
	ask info
	assert_json "any(.caveats[]; test(\"futex wakes that woke nobody\"))"
}

@test "a collector that falls behind lowers the rate, weighs the samples, and keeps every stack" {
	record -q -F 4000 --buffer-size 64K -- sh -c \
		"kill -STOP \$PPID; $(compile busy.c) 0.3; kill -CONT \$PPID; $(compile busy.c) 0.7"
	ask info
	assert_json '.lost.samples > 0 and any(.caveats[]; test("fell behind.*Record with -F"))'
	list_events wallprof.data
	events sample >samples
	grep -q 'value=250000 ' samples
	grep -qE 'value=(500000|1000000|2000000) ' samples
	drop_events_before_exec
	events sample >samples
	[[ -s samples ]]
	run ! grep -v 'stack=' samples
}

@test "256 simulated CPUs give every stack" {
	"$TOOLS/many_cpus" --stacks 600 --interval-us 100 --passes 2 "$(compile busy.c)" 20 >costs
	grep -qE '^known samples=1200 .*unwind_ns=[1-9]' costs
	ask info
	assert_json '.threads == 256 and .samples == 1800 and .complete_stacks >= 1790'
}

@test "running out of memory is an error with a remedy" {
	"$TOOLS/generate" barriers --events 1500000
	# shellcheck disable=SC2016 # for the inner shell
	run -1 bash -c 'ulimit -d 24000; exec "$WALLPROF" critical-path'
	assert_contains "$output" "wallprof: out of memory"
	assert_contains "$output" "--time"
	refute_contains "$output" GLib
}

@test "past WALLPROF_MEMORY the analysis uses a temporary file, and says when that is full" {
	require_root
	"$TOOLS/generate" barriers --events 2500000
	"$WALLPROF" critical-path >in-memory.txt
	mkdir disk
	export WALLPROF_MEMORY=32M TMPDIR=$PWD/disk
	# The limit on data leaves mapped files out. Without the file it is too low, as shown below.
	prlimit --data=48000000 "$WALLPROF" critical-path | cmp - in-memory.txt
	assert_equal "$(ls -A disk)" ""
	run -1 prlimit --data=48000000 --fsize=1000000 "$WALLPROF" critical-path
	assert_contains "$output" "No temporary file can be mapped"
	# shellcheck disable=SC2016 # for the inner shell
	run -1 unshare --mount sh -c 'mount -t tmpfs -o size=1m tmpfs disk; "$WALLPROF" critical-path'
	assert_contains "$output" "wallprof: out of temporary space"
	assert_contains "$output" TMPDIR
	WALLPROF_MEMORY=lots run -2 "$WALLPROF" critical-path
	assert_contains "$output" "WALLPROF_MEMORY takes a size"
}

@test "a merge that is interrupted leaves the earlier file, and nothing else" {
	"$TOOLS/generate" barriers --events 1500000 -o large.data
	mkdir out
	echo earlier >out/merged.data
	"$WALLPROF" merge -o out/merged.data large.data 3>&- &
	until [[ $(head -c 8 out/merged.data 2>&1) == WALLPROF ]]; do kill -0 $!; done
	kill -TERM $!
	wait $! || assert_equal $? 143
	assert_equal "$(ls -A out; cat out/merged.data)" $'merged.data\nearlier'
}
