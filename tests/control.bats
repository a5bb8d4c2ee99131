#!/usr/bin/env bats
# Recording a part of a run: --delay, --duration, --paused and `ctl`.
# shellcheck disable=SC2016 # commands for an inner shell

load helpers
load accounts
load launching

# ctl_state ACTION: prints the state that the action leaves.
ctl_state() {
	wallprof ctl --json "$1" 2>/dev/null | jq -r .state
}

is_in_state() {
	[[ $(ctl_state status) == "$1" ]]
}

# Leaves ./before, ./during and ./after, which work for a given time, each under its own name.
make_phases() {
	local name
	for name in before during after; do
		objcopy --strip-debug --redefine-sym "keep_busy=$name" "$(compile busy.c)" "$name"
	done
}

assert_only_during() {
	assert_whole
	ask report
	assert_between 'row("during").cpu_total_ns' 0.05e9 0.2e9
	assert_json 'share("before"; "cpu_total_ns") + share("after"; "cpu_total_ns") == 0'
}

@test "--duration finishes the file, and wallprof waits for the command's status" {
	in_background "$WALLPROF" record --duration 300ms -- sh -c "$UNTIL_STOPPED; exit 4"
	wait_until grep -q "the command goes on" err
	assert_whole
	assert_between .wall_ns 0.3e9 2e9
	touch stop
	await_background 4
}

@test "--delay leaves the start out, and --duration counts from its end" {
	make_phases
	record --delay 1s --duration 1s -- sh -c './before 0.05
		until "$WALLPROF" ctl status | grep -q ^recording; do sleep 0.05; done; ./during 0.1
		while "$WALLPROF" ctl status; do sleep 0.1; done; ./after 0.05'
	assert_only_during
	assert_between .wall_ns 0.9e9 1.7e9
}

# bats test_tags=sanitize
@test "--paused records from resume until pause" {
	make_phases
	record --paused -- sh -ec './before 0.1
		"$WALLPROF" ctl resume; ./during 0.1; "$WALLPROF" ctl pause; ./after 0.1'
	assert_only_during
	ask critical-path
	assert_json 'any(.segments[]; .state == "unknown")'
}

@test "a run that ends before recording begins says so" {
	require_root
	run -0 record --delay 1m -- true
	assert_contains "$output" "ended before recording began"
}

@test "ctl tells the status, marks an instant, and stops with a whole file" {
	in_background "$WALLPROF" record -- sh -c "$UNTIL_STOPPED"
	wait_until is_in_state recording
	ask ctl status
	assert_json ".pid == $(cat started) and .elapsed_ns > 0"
	assert_equal "$(ctl_state pause) $(ctl_state pause) $(ctl_state resume)" "paused paused recording"
	wallprof ctl mark 'cache is warm'
	assert_equal "$(ctl_state stop)" stopped
	assert_whole
	"$TOOLS/dump" | grep -q 'cache is warm'
	run -1 wallprof ctl status
	assert_contains "$output" "nothing on this machine is recording"
	touch stop
	await_background 0
}

@test "ctl obeys the recording's owner and root, and nobody else" {
	add_tester
	chmod 0755 .
	in_background "${AS_TESTER[@]}" wallprof record --sudo -- sh -c "$UNTIL_STOPPED"
	wait_until is_in_state recording
	run -1 as_tester sudo -u nobody wallprof ctl pause
	assert_contains "$output" "only the user who records"
	is_in_state recording
	as_tester wallprof ctl pause
	is_in_state paused
	touch stop
	await_background 0
}

@test "mistakes are usage errors" {
	run -2 wallprof ctl
	run -2 wallprof ctl rewind
	assert_contains "$output" resume
	run -2 wallprof ctl mark
	run -2 wallprof record --duration soon true
	run -2 wallprof record --duration 0 true
	run -2 wallprof record --delay 1s --paused true
	run -1 wallprof ctl status
	assert_contains "$output" "cannot find the recording"
}
