# The true answers for a run of tests/programs/path/team.c, from its own clock: `load team`.

# Turns the calls that path/team.c timed into what the answers must be, in nanoseconds. On an idle
# machine its three functions hold the path 1:2:0, and the wall time 2:3:1; beside other work they
# wait for CPUs, and either half may be the late one.
#
# Sets `slack` to the share $1 of the work. Where both threads waited for a CPU, the calls do not tell
# whose wait mattered, so it adds a fifth of the time that was lost to other work.
measure_team() {
	# shellcheck disable=SC2016 # jq's variables
	jq -s 'def length_of: .end - .start;
		def sum(f): map(f) | add;
		group_by(.step) | map(INDEX(.name) | .slow_half as $slow | .fast_half as $fast
			| .late = ([$slow, $fast] | max_by(.end))
			| .length = .late.end - .alone.start
			| .cpu = .alone.cpu + $slow.cpu
			# The halves were on CPUs together for at least this long.
			| .together = ([0, $slow.cpu + $fast.cpu - .late.end + ([$slow.start, $fast.start] | min)] | max))
		| {
			alone: sum(.alone | length_of),
			slow_on_path: sum(.late | select(.name == "slow_half") | length_of),
			fast_on_path: (sum(.late | select(.name == "fast_half") | length_of) // 0),
			least_fast_wall: sum(.fast_half.cpu / 2),
			most_fast_wall: sum((.fast_half | length_of) - .together / 2),
			undisturbed: (sum(select(.length < 1.5 * .cpu).length) // 0),
			cpu: sum(.cpu),
			all: (.[-1].late.end - .[0].alone.start)
		}' calls.txt >measured.json
	rm calls.txt
	slack=$(measured ".cpu * $1 + (.all - .cpu) / 5")
}

measured() {
	jq "$1 // 0" measured.json
}

# assert_team [SHARE]: the answers are the measured ones.
assert_team() {
	measure_team "${1:-0.05}"
	assert_team_path
	ask report
	assert_near "$(total alone wall_total_ns)" "$(measured .alone)" "$slack"
	assert_between "$(total fast_half wall_total_ns)" "$(measured .least_fast_wall) - $slack" \
		"$(measured .most_fast_wall) + $slack"
}

# total FUNCTION KEY: a filter for that figure.
total() {
	echo "[row(\"$1\").$2] | add // 0"
}

# assert_team_path: after measure_team, the path is the measured one.
assert_team_path() {
	ask critical-path
	assert_json '[.segments[].start_ns] + [.wall_ns] == [0] + [.segments[].end_ns]'
	assert_near "$(total alone total_ns)" "$(measured .alone)" "$slack"
	assert_near "$(total slow_half total_ns)" "$(measured .slow_on_path)" "$slack"
	assert_near "$(total fast_half total_ns)" "$(measured .fast_on_path)" "$slack"
}
