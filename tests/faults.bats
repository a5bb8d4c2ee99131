#!/usr/bin/env bats
# Whatever happens to the recorder, the command goes on, and what was recorded can be read.
# shellcheck disable=SC2016 # commands for an inner shell

load helpers
load launching

# bpf_ids PID: the kernel's ids of the BPF programs that the process holds.
bpf_ids() {
	cat "/proc/$1"/fdinfo/* 2>/dev/null | awk '$1 == "prog_id:" {print $2}' | sort -u
}

none_loaded() {
	local id
	for id; do
		! PATH=$(printf %s: /usr/lib/linux-tools/*)$PATH:/usr/sbin bpftool prog show id "$id" \
			>/dev/null 2>&1 || return
	done
}

# has_named_work: what the recorder has flushed so far holds the work of busy.c, by its name.
has_named_work() {
	ask critical-path 2>/dev/null && assert_between 'row("keep_busy").total_ns' 0.1e9 1e11 2>/dev/null
}

@test "after SIGKILL the command goes on, nothing stays attached, and the file has names" {
	local programs
	echo earlier >wallprof.data
	in_background "$WALLPROF" record -- sh -c "$(compile busy.c) 0.2; $UNTIL_STOPPED"
	mapfile -t programs < <(bpf_ids "$background")
	((${#programs[@]}))
	run ! none_loaded "${programs[@]}"
	wait_until has_named_work
	kill -KILL "$background"
	await_background 137
	wait_until none_loaded "${programs[@]}"
	run ! is_gone "$(cat started)"
	touch stop
	wait_until test -e ended

	assert_equal "$(cat wallprof.data.old)" earlier
	ask info
	assert_json .truncated
	has_named_work
}

# bats test_tags=sanitize
@test "on a full disk the command goes on, and the file opens" {
	require_root
	mkdir disk
	cat >filling <<-'END'
		until [ "$(stat -c %s disk/run.data 2>/dev/null || echo 0)" -gt 2000 ]; do sleep 0.05; done
		cat /dev/zero >disk/filler 2>/dev/null
		until grep -q 'ends early' err; do ls / | cat >/dev/null; done
		: >ended
	END
	run -125 timeout 60 unshare --mount --propagation private sh -c 'mount -t tmpfs -o size=1m tmpfs disk
		"$WALLPROF" record -o disk/run.data -- sh filling 2>err
		status=$?; cp disk/run.data .; exit $status'
	[[ -e ended ]]
	assert_contains "$(cat err)" "No space left"
	grep -q '^  Free some space' err || fail "the remedy has no line of its own: $(cat err)"
	ask info -i run.data
	assert_json '.truncated and .events > 0'
}

@test "when the stream's reader leaves, or the file meets its limit, the command goes on" {
	require_root
	local command='until grep -q "ends early" err; do sleep 0.01; done; exit 9'
	run -9 bash -c 'timeout 60 "$WALLPROF" record -o - sh -c "$0" 2>err | true; exit $PIPESTATUS' "$command"
	assert_contains "$(cat err)" "Broken pipe"
	run -9 bash -c 'timeout 60 prlimit --fsize=4000 "$WALLPROF" record -q sh -c "$0" 2>err' "$command"
	assert_contains "$(cat err)" "ulimit -f"
}

# Two threads hand over to each other while the recorder is stopped. A bystander never talks to
# either, so an edge to it could only come from the gap. Only as it starts and ends may it hold a
# kernel lock that they want.
@test "rings that overflow leave unknown time, which every command reports, and no false edge" {
	local ping_pong command
	ping_pong=$(compile ping_pong.c)
	in_background "$WALLPROF" record --buffer-size 256K -- sh -c "
		$(compile busy.c) 60 & echo \$! >bystander
		$ping_pong 100; echo \$\$ >started; until [ -e go ]; do sleep 0.02; done
		$ping_pong 30000; : >overflowed; until [ -e stop ]; do sleep 0.02; done
		$ping_pong 100; kill \$!"
	kill -STOP "$background"
	touch go
	wait_until test -e overflowed
	sleep 0.5 # the gap goes on
	kill -CONT "$background"
	sleep 0.3
	touch stop
	await_background 0
	assert_contains "$(cat err)" lost

	ask info
	assert_json '.lost_events > 0 and .unknown_ns >= 5e8 and .truncated == false'
	ask critical-path
	assert_json 'any(.segments[]; .state == "unknown")'
	assert_json "[.segments[] | select(.state == \"unknown\")] as \$gap | all(.segments[];
		.pid != $(cat bystander) or .end_ns < \$gap[0].start_ns or .start_ns > \$gap[-1].end_ns)"
	for command in info critical-path report what-if bottlenecks locks; do
		ask "$command"
		assert_json 'any(.caveats[]; test("lost"))'
		assert_contains "$(wallprof "$command" 2>&1)" lost
	done
	assert_contains "$(wallprof diff wallprof.data wallprof.data 2>&1)" lost
	assert_contains "$(wallprof annotate keep_busy 2>&1)" lost
	assert_contains "$(wallprof export --format chrome -o trace.json 2>&1)" lost
}

@test "a low soft limit on descriptors is raised, and a low hard one is named" {
	require_root
	run -0 prlimit --nofile=16: --memlock=0: "$WALLPROF" record -q -- sh -c 'ulimit -n'
	assert_equal "$output" 16
	assert_whole
	run -125 prlimit --nofile=16 setpriv --bounding-set -sys_resource "$WALLPROF" record -- touch ran
	assert_contains "$output" "ulimit -n"
	[[ ! -e ran ]]
}
