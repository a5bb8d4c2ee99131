#!/usr/bin/env bats
# `record --backend perf`, with tracepoints and with no rights.

load helpers
load accounts
load events
load four_waits
load launching

add_unprivileged_tester() {
	(($(cat /proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs perf_event_paranoid 2"
	add_tester
}

# bats test_tags=sanitize
@test "with tracepoints, every dependency is observed and every wait has its stack" {
	require_root
	local before
	before=$(grep -c tracefs /proc/self/mounts || true)
	record -q --backend perf -- "$(compile four_waits.c)"
	assert_equal "$(grep -c tracefs /proc/self/mounts || true)" "$before"
	assert_four_waits
	list_events wallprof.data
	assert_count 'out:futex .*object_name=mutex .*pthread_mutex_lock' 1
	assert_count 'sync:reap' 1
	assert_count 'out:dead' 3
	ask info
	assert_json '.backend == "perf" and .lost_events == 0 and .complete_stacks > 0.95 * .stacks'
	assert_json '.observed_edges >= 4 and .inferred_edges == 0'
	run -0 wallprof info
	assert_contains "$output" "blocked: pipe"
}

@test "in a PID namespace, the tracepoints' numbers are translated" {
	require_root
	timeout 60 unshare --pid --fork --mount-proc "$WALLPROF" record -q --backend perf -- \
		"$(compile four_waits.c)" 3>&-
	assert_four_waits
}

@test "a thread that execs takes on its process's number, and goes on" {
	record -q --backend perf -- "$(compile collector/processes.c -g0)" exec-from-thread
	list_events wallprof.data
	assert_count 'out:dead' 2
	ask critical-path
	assert_between '[.segments[] | select(.state == "running") | .end_ns - .start_ns] | add' 90e6 60e9
}

@test "with no rights, auto takes perf, says what is missing, and infers the path" {
	add_unprivileged_tester
	cp "$(compile four_waits.c)" .
	run -0 as_tester wallprof record -- ./four_waits "an argument"
	assert_contains "$output" "every dependency is inferred"
	assert_contains "$output" "--sudo"
	assert_four_waits
	ask info
	assert_json '.backend == "perf" and .inferred_edges >= 3'
	list_events wallprof.data
	assert_count 'exec .*four_waits.*an argument' 1
}

@test "the rings shrink to fit a small limit on locked memory" {
	add_unprivileged_tester
	cp "$(compile busy.c)" .
	as_tester prlimit --memlock=65536 wallprof record -q --backend perf -- ./busy 0.1
	ask report
	assert_between 'share("keep_busy"; "wall_total_ns")' 0.3 1
	run -125 as_tester prlimit --memlock=65536 wallprof record --backend perf \
		--buffer-size 256M -- true
	assert_contains "$output" "ulimit -l"
}

@test "a ring that overflows leaves a gap, and says so" {
	# The command stops its recorder for a while, so nothing drains the rings.
	# shellcheck disable=SC2016 # for the inner shell
	record -q --backend perf --buffer-size 64K -- \
		sh -c 'kill -STOP $PPID; for i in $(seq 100); do /bin/true; done; kill -CONT $PPID; sleep 0.1'
	ask info
	assert_json '.lost_events > 0'
	ask critical-path
	assert_json 'any(.segments[]; .state == "unknown") and .segments[-1].state != "unknown"'
}

@test "a delayed start knows the state of each thread" {
	# shellcheck disable=SC2016 # for the inner shell
	in_background "$WALLPROF" record -q --backend perf --paused -- sh -c 'echo $$ >started; exec sleep 30'
	wait_until grep -q '(sleep) S' "/proc/$(<started)/stat"
	wallprof ctl resume
	sleep 0.1
	kill "$(<started)"
	await_background 143
	ask critical-path
	assert_json '.segments[0] | .state == "blocked" and .reason == "timer"'
}

@test "doctor tells each backend's state" {
	add_unprivileged_tester
	local verdicts='[.checks[] | select(.name | test("^backend-(bpf|perf)")).verdict] | join(" ")'
	ask doctor
	assert_equal "$(value "$verdicts")" "ok ok"
	as_tester wallprof doctor --json >answer.json
	assert_equal "$(value "$verdicts")" "warning warning"
	assert_json '.can_record and (.checks[-1].finding | test("perf backend"))'
}
