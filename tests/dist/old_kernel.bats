#!/usr/bin/env bats
# The archive's wallprof on Linux 5.10, which is too old for the eBPF collector. One boot serves all.

load ../helpers
load ../kernels/guest
load root

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cp "$(compile four_waits.c)" "$(command -v setpriv)" "$(command -v trace-cmd)" .
	KERNEL=$ROOT/build/old-kernel WALLPROF=$ROOT/build/dist/wallprof in_guest maxcpus=2 <<-'END'
		wallprof record -F 99 -o root.data -- ./four_waits 2>root.log
		wallprof doctor --json >root.json
		mount -t tracefs tracefs /sys/kernel/tracing
		./trace-cmd record -q -e sched:sched_switch -e sched:sched_waking -e sched:sched_process_fork \
			-o trace.dat ./four_waits

		echo 'user:x:1000:1000::/:/bin/sh' >/etc/passwd
		chmod 777 . /
		./setpriv --reuid 1000 --inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon \
			wallprof doctor --json >capable.json || true
		su user -c 'wallprof record -F 20 -o polled.data -- ./four_waits' 2>polled.log
		echo 2 >/proc/sys/kernel/perf_event_paranoid
		su user -c 'wallprof record -F 99 -o user.data -- ./four_waits' 2>user.log
		rm setpriv trace-cmd
	END
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "root falls back to perf events, sees the wake-ups, and is told so" {
	ask info -i root.data
	assert_json '.backend == "perf" and .observed_edges >= 4 and .inferred_edges == 0'
	assert_contains "$(<root.log)" "perf backend"
	ask critical-path -i root.data
	assert_json '[.segments[].tid | select(. > 0)] | unique | length == 3'
}

@test "a user records with what is allowed, and each recording says what it lacks" {
	ask info -i polled.data
	assert_json '.backend == "ptrace" and any(.caveats[]; test("no scheduler switches"))'
	ask info -i user.data
	assert_json '.backend == "perf" and any(.caveats[]; test("no wake-ups"))'
}

@test "doctor names the kernel's age and what is not seen, and finds no deadlock in its symbols" {
	cp root.json answer.json
	assert_json '.can_record and (.checks[] | select(.name == "kernel") | .verdict == "warning")'
	assert_json 'all(.checks[]; .name != "stack-copy" and .name != "perf-events")'
	assert_json '.checks[] | select(.name == "recording") | .finding | test("pipe")'
}

@test "doctor knows that CAP_PERFMON does not do at this kernel's perf_event_paranoid" {
	cp capable.json answer.json
	assert_json '[.checks[] | select(.name == "perf-events" or .name == "backend-bpf") |
		.fix | test("CAP_SYS_ADMIN")] == [true, true]'
}

@test "with glibc 2.28, the archive imports that kernel's trace.dat through its own libtracecmd" {
	require_root
	local old=$BATS_TEST_TMPDIR/root
	make_old_root "$old"
	install -m 644 trace.dat "$old/home/user/"
	in_old_root "$old" user <<<'wallprof import -q trace.dat --process four_waits'
	ask info -i "$old/home/user/wallprof.data"
	assert_json '.backend == "import" and .observed_edges >= 4'
}
