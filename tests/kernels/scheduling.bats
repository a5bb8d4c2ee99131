#!/usr/bin/env bats
# What the collector makes of settings that only a guest may change. One boot serves all.

load ../helpers
load ../events
load guest

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cp "$(compile collector/processes.c)" "$(compile collector/waits.c)" "$(compile busy.c)" .
	in_guest maxcpus=4 <<-'END'
		record() { name=$1; shift; wallprof record -q -F 99 -o $name.data -- "$@"; }
		cpus=/sys/devices/system/cpu
		echo 0 >$cpus/cpu1/online
		record offline sh -c 'for mask in 1 4 8; do taskset $mask ./busy 0.5; done'
		record plugged sh -c "echo 1 >$cpus/cpu1/online; taskset 2 ./waits pipes"

		echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
		mkdir /sys/fs/cgroup/slow
		echo 100000 400000 >/sys/fs/cgroup/slow/cpu.max
		record throttled sh -c 'echo $$ >/sys/fs/cgroup/slow/cgroup.procs; exec ./busy 1'

		service=/sys/fs/cgroup/service
		mkdir -p $service/inner
		mkfifo joined
		sh -c "echo \$\$ >$service/inner/cgroup.procs; exec sleep 1000" &
		sh -c "read -r _ <joined; echo \$\$ >$service/cgroup.procs; ./busy 1; sleep 1; echo >joined" &
		sleep 1000 &
		wallprof record -q -F 99 -o service.data --cgroup service -- sh -c 'echo >joined; read -r _ <joined'

		ip link set lo up
		record kinds sh -c 'for kind in loopback bystander futexes; do ./waits $kind; done
			./processes three-births; exec ./processes exec-from-thread'

		# A process outside the recording takes the number of one that was inside.
		mkfifo free taken
		{ read -r _ <free; echo 4999 >/proc/sys/kernel/ns_last_pid; ./busy 0.3 & echo $! >outsider; wait; echo >taken; } &
		record reused sh -c 'echo 4999 >/proc/sys/kernel/ns_last_pid; ./busy 0; echo >free; read -r _ <taken'
	END
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "CPUs that are possible but offline are left out, and the others all record" {
	list_events offline.data
	assert_contains "$(cat events.txt)" "property online=0,2-3"
	assert_equal "$(field cpu sample | xargs)" "0 2 3"
	ask info -i offline.data
	assert_json '.cpus == 3 and .lost_events == 0'
}

@test "a CPU that comes online during the run gives its switches, and a caveat" {
	list_events plugged.data
	assert_count 'out:pipe-read cpu=1 ' 1
	assert_contains "$(cat events.txt)" "note.cpus=CPUs went online or offline"
}

@test "a cgroup's throttling is a state of its own" {
	list_events throttled.data
	assert_count out:throttled 5 -
	ask critical-path -i throttled.data
	assert_between '([.segments[] | select(.state == "throttled") | .end_ns - .start_ns] | add) / .wall_ns' 0.3 0.85
}

@test "--cgroup takes those in it or below it, and those who join" {
	list_events service.data
	assert_count 'state:timer .*stack=' 1
	assert_count 'exec .*arguments=sleep 1000' 1
	assert_count 'exec .*arguments=sleep 1$' 1
	assert_count 'exec .*arguments=./busy 1' 1
	assert_count 'exec .*arguments=sh -c read .*service/cgroup.procs' 1 2
}

@test "wakers, vfork and an exec from a second thread are told as on the host" {
	list_events kinds.data
	assert_count 'wake:loopback .*write_byte' 1
	assert_count wake:timer 30 -
	assert_count 'out:futex .* object_name=semaphore .*await_semaphore' 1
	assert_count 'out:child .*vfork.*' 1 -
	assert_count 'exec .*arguments=processes second-job' 2
	assert_equal "$(events end | grep -c ' tid=')" 1
}

@test "an outsider that reuses a recorded tid is not recorded" {
	list_events reused.data
	assert_equal "$(field tid fork) $(cat outsider)" "5000 5000"
	assert_count 'exec .*arguments=./busy' 1
	assert_count '.*keep_busy' 0 2
}
