#!/usr/bin/env bats
# `record` towards the command, the terminal and the output file.
# shellcheck disable=SC2016 # commands for an inner shell

load helpers
load launching

# bats test_tags=sanitize
@test "the command keeps its three streams and gives its exit status" {
	require_root
	run -7 --separate-stderr record sh -c 'cat; echo complaint >&2; exit 7' <<<input
	assert_equal "$output" input
	assert_equal "${stderr_lines[0]}" complaint
	assert_contains "$stderr" "wallprof "
	assert_whole
	assert_equal "$(stat -c %a wallprof.data)" 600
}

@test "the command inherits environment, signals, limits and descriptors unchanged" {
	require_root
	cat >inherited <<-'END'
		env | grep -v '^_=' | sort
		grep -E '^Sig(Blk|Ign)' /proc/self/status
		cat /proc/self/limits
		umask
		ls /proc/self/fd
	END
	local odd=(prlimit --nofile=200: env --ignore-signal=HUP --ignore-signal=CHLD
		--block-signal=USR1 OMP_NUM_THREADS=3)
	"${odd[@]}" bash inherited >alone 7</dev/null <&-
	"${odd[@]}" "$WALLPROF" record -q -- bash inherited >recorded 7</dev/null <&-
	diff alone recorded
	assert_whole
}

@test "closed streams stay closed, and no message lands in the recording" {
	require_root
	"$WALLPROF" record -- sh -c '[ ! -e /proc/self/fd/1 ] && [ ! -e /proc/self/fd/2 ]' >&- 2>&-
	assert_whole
}

@test "arguments reach the command as they are, and -- is optional" {
	require_root
	run -0 wallprof record -q printf '[%s]' -o '' 'a b' -- $'\xff' --help
	assert_equal "$output" $'[-o][][a b][--][\xff][--help]'
}

@test "a crash gives a recording and the shell's status for it" {
	require_root
	run -139 record sh -c 'ulimit -c 0; kill -SEGV $$'
	assert_whole
}

@test "--no-args keeps arguments and directories out of the file" {
	record -q -- sh -c '/bin/true hunter2'
	ask critical-path
	assert_contains "$(cat answer.json)$(wallprof info)" hunter2
	record -q --no-args -- sh -c '/bin/true hunter2'
	ask critical-path
	refute_contains "$(cat answer.json)$(wallprof info)" hunter2
}

@test "Ctrl-C on a terminal ends the command and leaves a whole recording" {
	on_terminal "$WALLPROF" record -- sh -c "$UNTIL_STOPPED"
	press_keys '\003'
	await_background 130
	assert_whole
}

@test "a burst of Ctrl-C does not spoil the file" {
	in_background "$WALLPROF" record -- sh -c "$UNTIL_STOPPED"
	while ! is_gone "$background" && kill -INT -- "-$background"; do sleep 0.002; done
	await_background 130
	assert_whole
}

@test "a second Ctrl-C stops recording a command that does not end" {
	in_background "$WALLPROF" record -- sh -c "trap 'echo >>heard' INT; $UNTIL_STOPPED"
	kill -INT -- "-$background"
	wait_until test -s heard
	sleep 0.3
	run ! is_gone "$background"
	kill -INT -- "-$background"
	await_background 130
	assert_whole
	assert_contains "$(cat err)" "goes on as process $(cat started)"
	touch stop
	wait_until test -e ended
}

# bats test_tags=sanitize
@test "a signal reaches the command once, whether sent to wallprof or to its group" {
	in_background "$WALLPROF" record -- \
		sh -c "trap 'echo TERM >>heard' TERM; trap 'echo USR1 >>heard' USR1; $UNTIL_STOPPED"
	kill -USR1 "$background"
	wait_until grep -qs USR1 heard
	# While the recorder is stopped, a copy passed on could not merge with the group's signal.
	kill -STOP "$background"
	kill -TERM -- "-$background"
	wait_until grep -qs TERM heard
	kill -CONT "$background"
	sleep 0.2
	touch stop
	await_background 0
	assert_equal "$(xargs <heard)" "USR1 TERM"
	assert_whole
}

@test "kill -INT ends a recording that a script put in the background" {
	in_background env --ignore-signal=INT "$WALLPROF" record -- sh -c "$UNTIL_STOPPED"
	kill -INT "$background"
	await_background 143
	assert_whole
}

# bats test_tags=sanitize
@test "a command that cannot run is named, and the earlier recording stays" {
	require_root
	echo earlier >wallprof.data
	printf '#!/no/such/interpreter\n' >orphan
	touch plain
	chmod +x orphan
	run -127 wallprof record -- no-such-command
	assert_contains "$output" "'no-such-command': command not found"
	run -127 wallprof record -- orphan
	assert_contains "$output" "Put ./ before it"
	run -127 wallprof record -- ./orphan
	assert_contains "$output" "interpreter is missing"
	run -126 wallprof record -- ./plain
	assert_contains "$output" "chmod +x"
	assert_equal "$(echo wallprof*) $(cat wallprof.data)" "wallprof.data earlier"
}

@test "an output that cannot be written is refused before the command runs" {
	mkfifo unread
	local path
	for path in missing/run.data unread/ unread ''; do
		run -125 wallprof record -o "$path" -- touch ran
		assert_contains "$output" "cannot write '$path'"
		assert_contains "$output" "with -o"
	done
	[[ ! -e ran ]]
}

@test "mistakes in the options are usage errors" {
	run -2 wallprof record
	assert_contains "$output" "name a command"
	run -2 wallprof record -F -1 true
	assert_contains "$output" "--freq takes a whole number from 1 to"
	run -2 wallprof record -F 99999999 true
	run -2 wallprof record --backend dtrace true
	assert_contains "$output" bpf
}

@test "the earlier recording becomes FILE.old, also behind a symbolic link" {
	mkdir elsewhere
	ln -s elsewhere/run.data link
	record -q -o link -- true
	cp elsewhere/run.data first
	record -q -o link -- true
	[[ -L link ]]
	cmp first elsewhere/run.data.old
	assert_whole link
}

@test "two recorders do not share a file" {
	in_background "$WALLPROF" record -- sh -c "$UNTIL_STOPPED"
	run -125 record true
	assert_contains "$output" "another wallprof is recording"
	touch stop
	await_background 0
	assert_whole
}

@test "-F sets the rate of samples" {
	local loop='i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done' slow
	record -q -F 100 -- sh -c "$loop"
	ask info
	slow=$(value .samples)
	record -q -F 4000 -- sh -c "$loop"
	ask info
	assert_between .samples "8 * $slow + 1" 1e6
}

# bats test_tags=sanitize
@test "-o - streams the recording, and moves the command's output to standard error" {
	set -o pipefail
	record -o - -- echo hello 2>err | cat >streamed
	assert_equal "$(head -n 1 err)" hello
	assert_contains "$(cat err)" "events, 0 lost"
	assert_whole streamed
	[[ ! -e wallprof.data && ! -e - ]]
}

@test "-o - refuses a terminal" {
	require_command script
	run -125 script --quiet --return --command "'$WALLPROF' record -o - true" /dev/null
	assert_contains "$output" "to a terminal"
}
