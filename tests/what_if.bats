#!/usr/bin/env bats
# what-if, bottlenecks, locks and diff as commands, on the exact recording of tests/tools/tour.c.

load helpers

setup() {
	enter_scratch
	"$TOOLS/tour" wallprof.data
}

# predicts SECONDS OPTION...
predicts() {
	ask what-if "${@:2}"
	assert_near '.predicted_ns / 1e9' "$1" 0.02
	assert_json '.predicted_low_ns <= .predicted_ns and .predicted_ns <= .predicted_high_ns'
}

# rejects STATUS TEXT ARGUMENT...
rejects() {
	run "-$1" wallprof "${@:3}"
	assert_contains "$output" "$2"
}

@test "--explain says what each rule assumes, and what it would be wrong for" {
	run -0 wallprof what-if --cpus 64 --explain
	assert_contains "$output" "A thread that had already ended was joined"
	assert_contains "$output" "would be wrong for a detached thread."
}

# bats test_tags=sanitize
@test "each kind of change" {
	predicts 6.4
	predicts 4.8 --speedup setup=2
	predicts 9.6 --speedup setup=0.5
	predicts 4.4 --speedup setup=2 --speedup nap=2
	predicts 5.2 --speedup tour.c:3=2
	predicts 5.6 --speedup 'module:libparse*=inf'
	predicts 5.6 --speedup wait:timer=inf
	predicts 6.0 --speedup wait:sleep:nap=2
	predicts 6.2 --speedup thread:holder=1.111
	predicts 4.0 --parallelize setup=16
	predicts 3.4 --parallelize setup=16 --cpus 16
	predicts 6.0 --uncontend table_lock
}

@test "a filter confines a change" {
	predicts 5.9 --speedup setup=2 --time 1s..2s
}

@test "a prediction says what limits it next, and what it assumes" {
	ask what-if --speedup setup=inf --cpus 64
	assert_json '.limits[0].function == "solve" and any(.limits[]; .reason == "timer")'
	assert_json 'any(.notes[]; test("memory bandwidth")) and any(.notes[]; test("only the threads"))'
}

@test "mistakes are named, with the nearest matches" {
	rejects 2 "'setup'" what-if --speedup setpu=2
	rejects 2 "'table_lock'" what-if --uncontend table_lok
	rejects 2 "line 999" what-if --speedup tour.c:999=2
	rejects 2 "no disk wait" what-if --speedup wait:disk=2
	for bad in setup setup= setup=0 setup=-1 setup=nan setup=fast =2; do
		rejects 2 TARGET=FACTOR what-if --speedup "$bad"
	done
	for bad in 0 -1 1.5 many 99999; do
		rejects 2 "whole number" what-if --cpus "$bad"
	done
}

@test "a forecast with no basis is refused" {
	rejects 1 "job slot" what-if --jobs 8
	rejects 1 "unequal work" what-if --balance setup
}

@test "a build's job slots" {
	"$TOOLS/generate" build --cpus 2 --threads 40 --events 4000
	ask what-if --jobs 8
	assert_near '.predicted_ns / .wall_ns' 1 0.1
	ask what-if --jobs 8 --cpus 8
	assert_between '.predicted_ns / .wall_ns' 0.25 0.6
}

# bats test_tags=sanitize
@test "the pages read as answers" {
	run -0 wallprof bottlenecks
	assert_contains "$output" "1. Serial phase in setup"
	assert_contains "$output" "wallprof what-if --parallelize setup=4"
	assert_contains "$output" "> As recorded."
	run -0 wallprof locks
	assert_contains "$output" "tour.c:16"
	run -0 wallprof what-if --speedup setup=2
	assert_contains "$output" "1.60 s, 25.0% of the run"
}

@test "diff fails a slower run, and only that" {
	"$TOOLS/generate" barriers --events 2000 -o fast.data
	"$TOOLS/generate" barriers --events 4000 -o slow.data
	run -0 wallprof diff --fail-if-slower 5 slow.data fast.data
	assert_contains "$output" "less time"
	rejects 3 "5% is allowed" diff --fail-if-slower 5 fast.data slow.data
	run -0 wallprof diff --fail-if-slower 500% fast.data slow.data
	run -0 wallprof diff --fail-if-slower 0 fast.data fast.data
	rejects 2 percentage diff --fail-if-slower -1 fast.data slow.data
	rejects 2 "OLD and NEW" diff

	head -c -20 slow.data >cut.data
	rejects 1 "cut short" diff --fail-if-slower 500 fast.data cut.data
}
