#!/usr/bin/env bats
# Python's own functions and locks. PYTHON names the interpreter.

load helpers
load stacks

PYTHON=${PYTHON:-/usr/bin/python3}
SCRIPT=$PROGRAMS/languages/tables.py

line_of() {
	grep -n "line: $1" "$SCRIPT" | cut -d: -f1
}

teardown() {
	[[ -z ${SERVER-} ]] || kill "$SERVER"
}

@test "Python's functions stand between native ones, with their lines" {
	record "$PYTHON" "$SCRIPT" calls
	assert_stack ';<module>;calls;Table\.load'
	# The dump has the bytes of größe in octal.
	assert_stack ';gr.303.266.303.237e;.*qsort.*;compare;Table\.rest;'
	assert_stack '(;descend){101};Index\.rest;'
	assert_contains "$(full_stacks)" "Table.rest@$SCRIPT:$(line_of rest)"
	assert_stack "<lambda>:$(line_of first);"
	assert_stack "<lambda>:$(line_of second);"
}

@test "-X perf cuts no stack" {
	# shellcheck disable=SC2016 # for the inner shell
	record sh -c 'echo $$ >pid; exec "$@"' sh "$PYTHON" -X perf "$SCRIPT" calls
	rm -f "/tmp/perf-$(<pid).map"
	assert_stack '(;descend){101};Index\.rest;'
	refute_stack '^\[cut\].*;Table\.'
}

@test "attaching finds a sleeping thread's functions" {
	require_root
	mkfifo input
	"$PYTHON" "$SCRIPT" serve <>input >output 3>&- &
	SERVER=$!
	wait_until grep -q ready output
	wait_until grep -q ') S ' "/proc/$SERVER/stat"
	record -p "$SERVER" --duration 0.1
	assert_contains "$(full_stacks)" "serve@$SCRIPT:$(line_of serve)"
}

@test "another backend gives native stacks, and says why" {
	record --backend perf -- "$PYTHON" "$SCRIPT" calls
	ask info
	assert_json '[.caveats[] | select(test("Python.s own functions are not shown"))] | length == 1'
}

@test "forked and spawned processes have Python's functions" {
	record "$PYTHON" "$SCRIPT" processes
	assert_stack ';forked;Table\.rest;'
	assert_stack ';spawned;Index\.rest;'
}

@test "the GIL is a lock by that name" {
	record "$PYTHON" "$SCRIPT" gil
	ask locks
	assert_json 'any(.locks[]; .name == "GIL" and .threads == 2)'
}

@test "a threading.Lock is named after the function that takes it" {
	record "$PYTHON" "$SCRIPT" locked
	ask locks
	assert_json 'any(.locks[]; .name == "threading.Lock in post")'
}
