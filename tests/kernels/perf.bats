#!/usr/bin/env bats
# The perf backend where eBPF is out of reach, and imports of what watches a whole machine.

load ../helpers
load ../events
load guest

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cp "$(compile four_waits.c)" "$(command -v perf)" "$(command -v trace-cmd)" .
	in_guest maxcpus=2 no_timer_check <<-'END'
		mount -t tmpfs tmpfs /sys/kernel/btf
		wallprof record -q -F 99 -o no-btf.data -- ./four_waits

		echo 'user:x:1000:1000::/:/bin/sh' >/etc/passwd
		chmod 777 . /
		su user -c 'wallprof record --backend perf -o refused.data -- true' 2>refused.log || true
		echo 2 >/proc/sys/kernel/perf_event_paranoid
		su user -c 'wallprof record -q --backend perf -F 99 -o user.data -- ./four_waits'

		mount -t tracefs tracefs /sys/kernel/tracing
		./perf record -q --no-buildid-cache --no-bpf-event -a -g -e cpu-clock/freq=99/ \
			-e sched:sched_switch -e sched:sched_waking -- sh -c './four_waits; exec /bin/sleep 0.01'
		./trace-cmd record -q -e sched:sched_switch -e sched:sched_waking -e 'sched:sched_process_*' \
			-e task:task_newtask --file-version 7 -o 7.dat ./four_waits
		rm perf trace-cmd
	END
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# assert_crosses FILE: the path goes through all three threads of four_waits.c.
assert_crosses() {
	ask critical-path -i "$1"
	assert_json '[.segments[].tid | select(. > 0)] | unique | length == 3'
}

@test "without BTF, auto takes perf and sees the wake-ups" {
	ask info -i no-btf.data
	assert_json '.backend == "perf" and .observed_edges >= 4 and .inferred_edges == 0'
	assert_crosses no-btf.data
}

@test "a user is told which setting refuses perf events, and with that changed can record" {
	assert_contains "$(cat refused.log)" perf_event_paranoid
	assert_crosses user.data
}

@test "of a whole machine, import takes the command that perf ran, or the process that is named" {
	wallprof import -q perf.data
	list_events wallprof.data
	assert_count 'exec .*four_waits' 1
	assert_count 'out:dead' 4
	wallprof import -q perf.data --process four_waits
	assert_crosses wallprof.data
	wallprof import -q perf.data --all
	list_events wallprof.data
	perf script -i perf.data --no-inline -G -F tid,event | awk '$1 != 0' >script.txt
	assert_count 'out:' "$(grep -c sched_switch script.txt)"
	# A sample in the last moments of a thread has the tid -1, and belongs to none.
	assert_count sample "$(awk '$1 > 0' script.txt | grep -c cpu-clock)"
	run -1 wallprof import perf.data --process absent
	assert_contains "$output" "no process 'absent'"
	assert_contains "$output" "four_waits ("
}

@test "trace.dat of versions 6 and 7 gives trace-cmd's counts and the threads' dependencies" {
	local version
	trace-cmd convert -i 7.dat -o 6.dat --file-version 6 --compression none
	for version in 6 7; do
		trace-cmd report -R "$version.dat" | grep ' sched_switch:' >report.txt
		run -0 wallprof import "$version.dat"
		assert_contains "$output" "--process"
		list_events wallprof.data
		assert_count 'out:' "$(grep -vc 'prev_pid=0 ' report.txt)"
		assert_count 'in ' "$(grep -vc 'next_pid=0 ' report.txt)"
		wallprof import -q --process four_waits "$version.dat"
		assert_crosses wallprof.data
		ask info
		assert_json '.observed_edges >= 4 and .processes == 2'
	done
	head -c 3000 7.dat >cut.dat
	run -1 wallprof import cut.dat
	assert_contains "$output" "cut short"
}
