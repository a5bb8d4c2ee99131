# wallprof stat

load helpers
load accounts

# Keeps the summary of a JSON log as the answer.
summarise() {
	tail -n 1 "$1" >answer.json
}

end_family() {
	[[ -z ${sleeper-} ]] || kill -KILL -- "-$sleeper"
	sleeper=
}

teardown() {
	end_family
}

@test "totals agree with perf stat, and the intervals add up to them" {
	require_root
	require_command perf
	work=(sh -c "$(compile pages.c) touch 6000 2000; sleep 0.1; $(compile busy.c) 0.1")
	perf stat -x, -o perf.csv -e page-faults "${work[@]}"
	expected=$(grep page-faults perf.csv | cut -d, -f1)
	wallprof stat --json -o log -I 50ms -e faults,no_such_pmu/event=1/ -- "${work[@]}"
	summarise log
	assert_near '.events[0].count' "$expected" "$expected * 0.02"
	assert_near '.minor_faults + .major_faults' "$expected" "$expected * 0.02"
	assert_json '.cpu_ns > 0.09e9 and .parallelism < 1.5'
	assert_json '.type == "summary" and .switches > 2 and (.events[1] | .status == "missing" and .count == null)'
	jq -s . log >answer.json
	assert_json 'length > 4 and ([.[:-1][].minor_faults] | add) == .[-1].minor_faults'
	assert_json '[.[:-2][].end_ns] == [.[1:-1][].start_ns]'
}

# bats test_tags=sanitize
@test "a command keeps its output and its exit status" {
	run -3 --separate-stderr wallprof stat -e branches -- sh -c 'echo hello; exit 3'
	assert_equal "$output" hello
	# shellcheck disable=SC2154 # set by run
	assert_contains "$stderr" "CPUs busy"
	run -127 wallprof stat -- ./absent
	run -143 wallprof stat -- sh -c 'kill $$'
}

@test "-p shows a family's states, and ends with it" {
	setsid sh -c 'sleep 30 & exec sleep 30' 3>&- &
	sleeper=$!
	wait_until grep -qx sleep "/proc/$sleeper/comm"
	kill -STOP "$sleeper"
	wait_until grep -q stopped "/proc/$sleeper/status"
	wallprof stat -p "$sleeper" -I 50ms --duration 120ms --json >log
	summarise log
	assert_json '.stopped == 1 and .threads == 2 and .parallelism < 0.5 and .end_ns >= 120e6'
	timeout 20 "$WALLPROF" stat -p "$sleeper" -I 50ms >table 3>&- &
	watcher=$!
	wait_until grep -qs '[0-9]' table
	end_family
	wait "$watcher"
	assert_contains "$(<table)" "wall time"
}

@test "without root, switches and faults are still counted" {
	add_tester
	cp "$(compile pages.c)" .
	as_tester wallprof stat --json -o log -I 0 -e cs -- sh -c './pages touch 3000 1000; sleep 0.01'
	summarise log
	assert_between .minor_faults 4000 5000
	assert_json '.switches > 1 and .cpu_ns > 0'
	assert_json '.events[0] | .count > 1 or (.status == "forbidden" and .count == null)'
}

@test "mistakes on the command line" {
	run -2 wallprof stat
	run -2 wallprof stat -p 1 -- true
	run -2 wallprof stat -I 1000 -- true
	assert_contains "$output" 1000ms
	run -2 wallprof stat -e nothing -- true
	run -125 wallprof stat -o absent/log -- touch ran
	[[ ! -e ran ]]
}
