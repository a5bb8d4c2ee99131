#!/usr/bin/env bats
# The ptrace backend, which needs no rights.
# shellcheck disable=SC2016 # commands for an inner shell

load helpers
load accounts
load launching

poll() {
	timeout --kill-after=5 60 "$WALLPROF" record -q --backend ptrace "$@" 3>&-
}

is_untraced() {
	grep -q '^TracerPid:.0$' "/proc/$(cat started)/status"
}

# bats test_tags=sanitize
@test "an ordinary user gets wall weights, with complete stacks and the caveat" {
	add_tester
	cp "$(compile fan_out.c)" .
	as_tester wallprof record -q --backend ptrace -- ./fan_out 0.5
	ask info
	assert_json '.backend == "ptrace" and .threads == 9 and .exit_code == 0 and .truncated == false'
	assert_between '.complete_stacks / .stacks' 0.9 1
	ask report
	assert_near 'share("prepare"; "wall_total_ns")' 0.33 0.12
	# The phases end by the clock. While the workers wait for CPUs, the time is the join's.
	assert_near '[share("share", "straggle", "__futex_abstimed_wait_common64"; "wall_total_ns")] | add' 0.67 0.12
	assert_between 'share("straggle"; "wall_total_ns")' 0.001 0.45
	# Eight workers get at most every CPU for that third. Time in the tracer's stops is not CPU time.
	assert_between 'share("share"; "cpu_total_ns")' 0.001 "0.36 * $(nproc)"
	assert_json 'any(.caveats[]; test("ptrace"))'
	run -1 wallprof critical-path
	assert_contains "$output" "has no path"
}

@test "waits have their reasons and stacks, and commands their arguments" {
	run -6 poll -- sh -c 'sleep 0.4 | cat; exit 6'
	"$TOOLS/dump" >events
	grep -q ' exec .*arguments=sleep 0.4' events
	grep -q ' state:timer.*clock_nanosleep' events
	grep -q ' state:pipe-read.*read' events
	grep -q ' state:child.*wait' events
	# A sleep is looked at once, not at each of the 40 polls.
	(($(grep -c ' state:timer' events) <= 3))
}

@test "calls that a stop would interrupt go on unnoticed" {
	[[ $(uname -m) == x86_64 ]] || skip "only x86-64 can restart them"
	poll -F 1000 -- "$(compile interruptible_calls.c)"
	ask info
	assert_json '.processes == 151'
}

@test "signals, job control and a crash work as without a tracer" {
	in_background "$WALLPROF" record --backend ptrace -- \
		sh -c "ulimit -c 0; trap 'echo >>heard' USR1; $UNTIL_STOPPED; kill -SEGV \$\$"
	kill -USR1 "$background"
	wait_until test -s heard
	kill -STOP "$(cat started)"
	sleep 0.1
	touch stop
	sleep 0.1
	[[ ! -e ended ]]
	kill -CONT "$(cat started)"
	await_background 139
	assert_whole
	assert_json '.signal == 11'
}

@test "the command goes on untraced after a stop, and after SIGKILL" {
	in_background "$WALLPROF" record --backend ptrace -- sh -c "$UNTIL_STOPPED; exit 4"
	run ! is_untraced
	wallprof ctl stop
	is_untraced
	assert_whole
	touch stop
	await_background 4

	rm started stop ended
	in_background "$WALLPROF" record --backend ptrace -- sh -c "$UNTIL_STOPPED"
	kill -KILL "$background"
	await_background 137
	wait_until is_untraced
	touch stop
	wait_until test -e ended
}

@test "it serves ranks, a raised collector and --paused" {
	add_tester
	require_command mpiexec.mpich
	cp "$(compile busy.c)" .
	run -0 as_tester mpiexec.mpich -n 3 wallprof record -q --sudo --backend ptrace -o run/ ./busy 0.1
	ask report -i run/*.data
	assert_between 'row("keep_busy").cpu_total_ns' 0.15e9 0.6e9

	poll --paused -- sh -c './busy 0.2; "$WALLPROF" ctl resume; sleep 0.1'
	ask report
	assert_json 'share("keep_busy"; "cpu_total_ns") == 0 and .wall_ns >= 0.1e9'
}
