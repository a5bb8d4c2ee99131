#!/usr/bin/env bats
# Python's own functions and locks. PYTHON names the interpreter.

load helpers
load stacks

PYTHON=${PYTHON:-/usr/bin/python3}
SCRIPT=$PROGRAMS/languages/tables.py

@test "Python's functions stand between native ones, with their lines" {
	record "$PYTHON" "$SCRIPT" calls
	assert_stack ';<module>;calls;Table\.load'
	# The dump has the bytes of größe in octal.
	assert_stack ';gr.303.266.303.237e;.*qsort.*;compare;Table\.rest;'
	assert_stack '(;descend){101};Index\.rest;'
	assert_contains "$(full_stacks)" "Table.rest@$SCRIPT:$(grep -n 'line: rest' "$SCRIPT" | cut -d: -f1)"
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
