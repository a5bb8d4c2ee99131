#!/usr/bin/env bats
# `import`, held against the tools that wrote the files.

load helpers
load events
load four_waits

TRACEPOINTS=(-e cpu-clock/freq=999/ -e sched:sched_switch -e sched:sched_waking)

# perf_record ARGUMENT...
perf_record() {
	require_root
	require_command perf
	with_tracefs perf record -q --no-buildid-cache --no-bpf-event -m 2048 "$@"
}

# assert_as_perf_script FILE: the recording has the samples and the switches that perf finds.
assert_as_perf_script() {
	perf script -i "$1" --no-inline --show-switch-events -F tid,event >script.txt
	list_events wallprof.data
	assert_count sample 50 -
	assert_count sample "$(grep -c cpu-clock script.txt)"
	assert_count 'in ' "$(grep -c 'SWITCH IN' script.txt || true)"
	assert_count 'out:[^d]' "$(grep -c 'SWITCH OUT' script.txt || true)"
}

# bats test_tags=sanitize
@test "DWARF stacks and tracepoints give perf's counts and the known path" {
	perf_record "${TRACEPOINTS[@]}" --switch-events --sample-cpu --call-graph dwarf -- \
		"$(compile four_waits.c)"
	run -0 wallprof import perf.data
	refute_contains "$output" "To see more"
	assert_as_perf_script perf.data
	assert_four_waits
	ask info
	assert_json '.backend == "import" and .complete_stacks > 0.9 * .stacks'
}

@test "a compressed pipe with frame pointers gives perf's counts, and names the missing flags" {
	perf_record -e cpu-clock -g --switch-events -z -o - -- \
		"$(compile four_waits.c -fno-omit-frame-pointer)" >piped
	run -0 wallprof import - < <(cat piped)
	assert_contains "$output" "-e sched:sched_switch -e sched:sched_waking"
	assert_as_perf_script piped
	assert_count 'sample .*four_waits!main[^;]*;four_waits!fill_pipe' 20 -
}

@test "samples alone give a profile, even from a file that was cut" {
	perf_record -e cpu-clock -- "$(compile busy.c)" 0.1
	run -0 wallprof import perf.data
	assert_contains "$output" "--switch-events"
	assert_as_perf_script perf.data
	head -c $(($(od -An -tu8 -j40 -N8 perf.data) + $(od -An -tu8 -j48 -N8 perf.data) - 100)) \
		perf.data >cut.data
	run -0 wallprof import cut.data
	assert_contains "$output" "no proper end"
	ask report
	assert_between 'row("keep_busy").cpu_total_ns' 50e6 200e6
}

# bats test_tags=sanitize
@test "what is no such file is refused, and the earlier recording stays" {
	"$TOOLS/generate" locks -o wallprof.data
	cp wallprof.data before
	echo hello >text
	printf 'PERFILE2h\0\0\0\0\0\0\0' >stub
	run -1 wallprof import text
	assert_contains "$output" "neither a perf.data nor a trace.dat"
	run -1 wallprof import stub
	assert_contains "$output" "damaged"
	run -1 wallprof import before
	assert_contains "$output" "a wallprof recording already"
	run -1 wallprof import wallprof.data
	assert_contains "$output" "the output too"
	run -1 wallprof import .
	assert_contains "$output" "directory"
	run -2 wallprof import
	cmp before wallprof.data
}
