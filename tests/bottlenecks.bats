#!/usr/bin/env bats
# For each kind of finding, a real program in which it ranks first.

# bats file_tags=timed

load helpers

# first_finding PROGRAM KIND FUNCTION. Also checks the replay, and the what-if that it suggests.
first_finding() {
	require_cpus 2
	local cpus arguments gain
	cpus=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')
	taskset -pc "$cpus" "$BASHPID" >/dev/null
	record "$(compile bottlenecks.c)" "$1"

	ask what-if
	assert_near '.predicted_ns / .wall_ns' 1 0.01

	ask bottlenecks
	assert_equal "$(value '.findings[0] | .kind + " " + .function')" "$2 $3"
	assert_json '.findings[0] | (.file | endswith("bottlenecks.c")) and .line > 0'
	gain=$(value '.findings[0].gain_ns + .outsiders_ns')
	mapfile -t arguments < <(value '.findings[0].what_if[]')
	ask what-if "${arguments[@]}"
	assert_near '.replayed_ns - .predicted_ns' "$gain" 1000
}

@test "a serial phase" {
	first_finding serial serial_phase prepare
}

# bats test_tags=sanitize
@test "load imbalance" {
	first_finding imbalance load_imbalance uneven_rounds
}

# bats test_tags=sanitize
@test "lock contention" {
	first_finding lock lock_contention locked_updates
	ask locks
	assert_json '.locks[0] | .name == "table_lock" and .path_ns > 0 and .path_ns <= .wait_ns'
	assert_json '[.locks[0] | .waiters, .releasers | any(.[].stack[]; .name == "locked_updates")] | all'
}

@test "a slow pipeline stage" {
	first_finding stage slow_stage store
}

@test "a sleep on the path" {
	first_finding sleep io_or_sleep await_device
}

@test "too many threads" {
	first_finding crowded too_many_threads solve
}

@test "bad pinning" {
	first_finding pinned bad_pinning solve
}

@test "a balanced program has its hot loop, and no invented finding" {
	first_finding balanced hot_loop solve
	ask bottlenecks
	assert_json '.balanced and all(.findings[]; .kind == "hot_loop")'
}

@test "findings are shown also where other numbers of CPUs cannot be forecast" {
	local file=$ROOT/tests/fuzz/regressions/wake-by-an-exited-sleeper
	ask bottlenecks -i "$file"
	assert_json '.refusal == null and .balanced != null and .scaling == null'
	run -0 wallprof bottlenecks -i "$file"
	assert_contains "$output" "no forecast for another number of CPUs"
}
