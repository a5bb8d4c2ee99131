# The known path of tests/programs/four_waits.c: `load four_waits`.

# assert_four_waits: the three steps of work and the sleep are on the path, and the busy thread is not.
assert_four_waits() {
	local name
	ask critical-path
	for name in hold_lock fill_pipe wind_up; do
		assert_between "[row(\"$name\").total_ns] | add" 70e6 60e9
	done
	assert_between '[row("stand_by").total_ns] | add // 0' 0 50e6
	assert_between '[.segments[] | select(.reason == "timer") | .end_ns - .start_ns] | add' 90e6 60e9
}

# with_tracefs COMMAND...: runs it where tracefs is mounted, which no other process sees.
with_tracefs() {
	# shellcheck disable=SC2016 # for the inner shell
	timeout --kill-after=5 60 unshare --mount --propagation private sh -c \
		'mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing; "$@"' \
		sh "$@" 3>&-
}
