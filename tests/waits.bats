#!/usr/bin/env bats
# Each wait has its reason and object, each wake-up its true source, and no stack or event is lost
# without a count.

load helpers
load events

@test "pipes give the direction of each wait, its waker, and every transfer" {
	play waits pipes
	parent=$(field pid exec)
	assert_count 'out:pipe-read .*read_byte' 1
	assert_count 'out:pipe-write .*write_byte' 1
	assert_count 'out:poll .*flags=1 .*poll_for_byte' 1
	assert_count "wake:task .* other=$parent .*write_byte" 2
	assert_count "wake:task .* other=$parent .*empty_pipe" 1
	assert_count 'sync:pipe-write .* value=1 ' 3
	assert_count 'sync:pipe-read .* value=1 ' 2
	assert_count 'sync:pipe-(read|write) .* value=65536 ' 2
	assert_equal "$(field object '(out|sync):pipe' | wc -l)" 1
}

@test "a loopback socket is woken by its sender, from the softirq" {
	play waits loopback
	assert_count 'out:socket .* object=.*read_byte' 1
	assert_count "wake:loopback .* tid=$(field tid fork) other=$(field pid exec) .*write_byte" 1
}

@test "a timer's wake-up is never the doing of the thread that it interrupted" {
	play waits bystander
	assert_count 'out:timer .*nap' 20 30
	assert_equal "$(events wake:timer | wc -l)" 30
	assert_count "wake:timer .* other=$(field tid fork)\$" 1 30
}

# bats test_tags=sanitize
@test "a futex is named, and a wake is recorded whether or not anyone waits" {
	play waits futexes
	assert_count 'out:futex .* object_name=semaphore .*await_semaphore' 1
	assert_count 'sync:futex-wake .* value=1 .*object_name=semaphore .*post_semaphore' 1
	assert_contains "$(grep -A 1 'sync:.*post_semaphore' events.txt)" wake:task
	assert_count 'sync:futex-wake .* value=7 .*object_name=unwatched_word .*wake_nobody' 1
}

@test "a futex that two processes map at different addresses is one object" {
	play waits shared-futex
	assert_count 'out:futex .* object=.*await_shared_semaphore' 1
	assert_equal "$(field object 'sync:.*post_shared_semaphore')" "$(field object 'out:futex .*await_shared_semaphore')"
}

@test "file locks, signals and a poll of nothing have their reasons" {
	play waits others
	assert_count 'out:file-lock .*take_file_lock' 1
	assert_count 'out:signal .*await_alarm' 1
	assert_count 'out:timer .*sleep_in_poll' 1
}

@test "a stack of 200 frames is complete in samples and in waits" {
	play pressure deep
	assert_count 'out:timer .*!_start.*compute_and_sleep' 3
	assert_count 'sample .*!_start.*compute_and_sleep' 20 -
	assert_equal "$(events '.*compute_and_sleep' | awk '{print gsub(/!descend/, "")}' | sort -u)" 200
	assert_whole
}

@test "an untouched array of 128 KiB cuts no stack, on either kind of thread" {
	play pressure large
	assert_count 'out:timer .*!_start.*hold_array.*really_sleep' 3
	assert_count 'out:timer .*!_*clone3?\b.*hold_array.*really_sleep' 3
	assert_whole
}

@test "an array of 2 MiB cuts the stack visibly, and that is counted" {
	play pressure huge
	assert_count 'out:timer .*stack=\[cut\];pressure!hold_array.*really_sleep' 3
	ask info
	assert_between '.stacks - .complete_stacks' 20 1e6
}

@test "20,000 waiting stacks that differ only in return addresses are kept apart" {
	play pressure distinct
	assert_equal "$(awk '$2 == "out:timer" && !seen[$NF]++' events.txt | wc -l)" 20000
	assert_whole
}

@test "fast hand-offs lose nothing: every wait has its stack, and some wakers" {
	# Room for every copy that is made before the stacks are known, however late the drainer is.
	play pressure hand-offs --buffer-size 32M
	assert_count 'out:futex .*take_turns' 10000 -
	assert_equal "$(events out:futex | grep -vc stack=)" 0
	assert_count 'wake:task .*take_turns.*sem_post' 100 -
	assert_whole
}

@test "samples are given up whole, and stacks too large for the ring, before scheduler events" {
	play pressure crowd-out-stacks --buffer-size 512K
	assert_count 'lost:samples .*value=' 1 -
	assert_count 'lost:scheduler' 0
	drop_events_before_exec
	assert_equal "$(events sample | grep -vc stack=)" 0
	play pressure crowd-out-stacks --buffer-size 32K
	assert_count 'lost:stacks .*value=' 1 -
	assert_count 'lost:scheduler' 0
	assert_count out:timer 3 -
}

# bats test_tags=sanitize
@test "a full ring gives a gap of unknown time, and a process born in it is found" {
	play pressure overflow --buffer-size 64K
	assert_count 'lost:scheduler .*value=[0-9]{5}' 1
	assert_equal "$(events lost:scheduler | wc -l)" "$(events lost-end | wc -l)"
	assert_count 'sample .*!_start.*outlast_gap.*after_gap' 10 -
	assert_on_path before_gap after_gap
	assert_between '[.segments[] | select(.state == "unknown") | .end_ns - .start_ns] | add' 10e6 60e9
	ask info
	assert_between .lost_events 10000 1e6
}

@test "on a kernel that can deadlock, stacks follow frame pointers, with a caveat" {
	program=$(compile collector/pressure.c -g0 -fno-omit-frame-pointer)
	LD_PRELOAD=$(compile collector/old_kernel.c -shared -fPIC) record -q -- "$program" deep
	list_events wallprof.data
	assert_contains "$(cat events.txt)" "note.stacks=This kernel may deadlock"
	assert_count 'sample .*descend;pressure!compute_and_sleep' 20 -
	assert_count 'out:timer .*stack=\[cut\]' 3
}

@test "ordinary tools lose nothing, and 99% of their stacks are complete" {
	require_command pigz xz make
	seq 400000 >numbers
	echo 'int main(void) { return 0; }' | tee a.c b.c c.c >d.c
	record -q -- sh -c 'pigz -p2 <numbers | gunzip | sort --parallel=2 -r | xz -T2 -1 | wc -c
		make -s -j2 a b c d'
	list_events wallprof.data
	assert_whole
	assert_between .stacks 300 1e6
}
