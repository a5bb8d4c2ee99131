#!/usr/bin/env bats
# Sixteen CPUs, at a rate at which workers unwind the samples, in rings large enough to lend them.

load ../helpers
load guest

@test "every thread of sixteen has its samples, with complete stacks" {
	cp "$(compile busy.c)" .
	GUEST_CPUS=16 in_guest <<-'END'
		wallprof record -q -F 1999 --buffer-size 2M -- sh -c 'for i in $(seq 16); do ./busy 1 & done; wait'
	END
	ask info
	assert_json '.cpus == 16 and .lost.scheduler == 0 and .lost.stacks == 0 and .truncated == false'
	ask report --by process
	assert_json '[.groups[] | select(any(.functions[]; .name == "keep_busy"))] | length == 16'
	assert_json 'row("main").cpu_total_ns >= row("keep_busy").cpu_total_ns'
}
