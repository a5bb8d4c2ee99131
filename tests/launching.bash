# For tests that act on a recorder while it runs: `load launching` after `load helpers`.

# A command that writes its pid to `started`, lives until `stop` exists, and then writes `ended`.
# shellcheck disable=SC2016,SC2034 # for the inner shell, and for the files that load this one
UNTIL_STOPPED='echo $$ >started; until [ -e stop ] || [ ! -e started ]; do sleep 0.02; done; : >ended'

# in_background COMMAND...: starts it in a session of its own with default signal dispositions,
# sets $background to its pid, and waits until a file `started` has been written.
in_background() {
	require_root
	setsid env --default-signal "$@" >out 2>err 3>&- &
	background=$!
	wait_until test -s started
}

# await_background STATUS
await_background() {
	local status=0
	wait_until is_gone "$background"
	wait "$background" || status=$?
	background=
	((status == $1)) || fail "status $status, expected $1: $(cat err)"
}

# is_gone PID: it has exited, whether or not it was reaped.
is_gone() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# on_terminal COMMAND...: as in_background, on a terminal that press_keys types into.
on_terminal() {
	require_root
	require_command script
	mkfifo keyboard
	SHELL=/bin/bash setsid env --default-signal script --quiet --return \
		--command "exec ${*@Q}" /dev/null <>keyboard >out 2>err 3>&- &
	background=$!
	wait_until test -s started
}

# press_keys TEXT: with backslash escapes, such as \003 for Ctrl-C.
press_keys() {
	printf %b "$1" >keyboard
}

# assert_whole [FILE]: the recording opens, and has its end.
assert_whole() {
	ask info -i "${1:-wallprof.data}"
	assert_json '.truncated == false and .wall_ns > 0 and .events > 0'
}

end_background() {
	touch "$BATS_TEST_TMPDIR/stop"
	[[ -z ${background-} ]] || kill -KILL -- "-$background" 2>/dev/null || true
}

teardown() {
	end_background
}
