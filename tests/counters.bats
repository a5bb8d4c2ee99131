# Counters and page faults: recorded live, and read from a recording with known hardware counts.

load helpers

# count NAME EVENT [SCOPE]: a jq filter for the event's count in the rows with that name.
count() {
	echo "([.rows[] | select(.name == \"$1\").${3:-overall}.counts[\"$2\"]] | add // 0)"
}

# assert_within FILTER EXPECTED PERCENT
assert_within() {
	assert_near "$1" "$2" "($2) * $3 / 100"
}

@test "faults in two functions are within 5%, and their total within 2% of perf stat's" {
	require_command perf
	pages=$(compile pages.c)
	record -q -e paging,page-faults -- "$pages" touch 12000 4000
	ask faults
	assert_within "$(count touch_first minor-faults)" 12000 5
	assert_within "$(count touch_second minor-faults)" 4000 5
	assert_within "$(count touch_first minor-faults path)" 12000 5
	assert_json '.rows[0] | .name == "touch_first" and .path.handling_ns > 0'
	assert_json ".mappings[0].name == \"[anonymous, $((12000 * $(getconf PAGESIZE) >> 20)) MiB]\""
	assert_within '.mappings[0].overall.counts["minor-faults"]' 12000 5
	perf stat -x, -o perf.csv -e minor-faults,page-faults "$pages" touch 12000 4000
	for event in minor-faults page-faults; do
		assert_within ".overall.counts[\"$event\"]" "$(grep ",$event," perf.csv | cut -d, -f1)" 2
	done
	ask counters --by line
	assert_equal "$(value '.rows[0].line')" "$(grep -n "first's line" "$PROGRAMS/pages.c" | cut -d: -f1)"
}

@test "faults beside the critical path are not on it" {
	record -q -e paging -- "$(compile pages.c)" beside 2000 4000
	ask counters
	assert_within "$(count touch_second minor-faults)" 4000 10
	assert_within "$(count touch_first minor-faults path)" 2000 10
	assert_json "$(count touch_second minor-faults path) == 0"
}

@test "a burst keeps its stacks while the recorder stalls" {
	record -q -e paging -- sh -c "kill -STOP \$PPID; $(compile pages.c) touch 3000 3000; kill -CONT \$PPID"
	ask counters
	assert_within "$(count touch_second minor-faults)" 3000 20
}

# Files in memory take no major faults, and wait for no disk.
on_disk() {
	folder=$(mktemp -d /var/tmp/wallprof.XXXXXX)
}

teardown() {
	rm -rf "${folder-}"
}

@test "major faults name their file" {
	on_disk
	record -q -e paging -- "$(compile pages.c)" mapped "$folder/table" 300
	ask faults
	assert_within "$(count read_mapped major-faults)" 300 5
	assert_json ".mappings[] | select(.name == \"$folder/table\").path |
		.counts[\"major-faults\"] > 280 and .waiting_ns > 0"
}

@test "a default recording names the files that were waited for, though an inode is reused" {
	on_disk
	pages=$(compile pages.c)
	record -q -- sh -c "$pages synced $folder/one 10; rm $folder/one; $pages synced $folder/two 10"
	ask critical-path
	assert_json "[\"$folder/one\", \"$folder/two\"] - [.files[].name] == []"
	record -q --no-args -- "$pages" synced "$folder/three" 10
	ask critical-path
	assert_json '.files == []'
}

@test "an event sampled by frequency adds up, and one that the machine lacks is missing" {
	record -q -e cpu-clock,cs -e no_such_pmu/event=1/ -- "$(compile busy.c)" 0.3
	ask report
	cpu=$(value .selected.cpu_ns)
	ask counters
	assert_within '.overall.counts["cpu-clock"]' "$cpu" 30
	assert_json '[.events[].status] == ["counted", "counted", "missing"] and .events[0].coverage > 0.9'
	assert_json '.overall.counts["no_such_pmu/event=1/"] == null'
	assert_json '.caveats | any(contains("no_such_pmu"))'
}

@test "hardware events are counted where perf counts them, and else named as missing" {
	require_command perf
	busy=$(compile busy.c)
	record -q -e branches -- "$busy" 0.3
	ask counters
	perf stat -x, -o perf.csv -e instructions "$busy" 0.3
	expected=$(awk -F, '/^[0-9].*instructions/ { sum += $1 } END { printf "%.0f", sum }' perf.csv)
	if ((expected)); then
		assert_within .overall.counts.instructions "$expected" 50
		assert_between .overall.ratios.ipc 0.01 10
	else
		assert_json '(.events | all(.status == "missing")) and .overall.ratios.ipc == null'
	fi
}

@test "mistakes in -e are refused before anything runs" {
	run -2 wallprof record -e cache-mises -- touch ran
	assert_contains "$output" "no event is called 'cache-mises'"
	run -2 wallprof record -e cycles --backend ptrace -- touch ran
	assert_contains "$output" "needs the bpf backend"
	[[ ! -e ran ]]
	"$TOOLS/tour" wallprof.data
	run -1 wallprof counters
	assert_contains "$output" "has no counters"
}

@test "samples of the clock carry the counts of their thread" {
	record -q --carry cpu-clock,minor-faults -- "$(compile busy.c)" 0.2
	ask report
	local cpu
	cpu=$(value 'row("keep_busy").cpu_total_ns')
	ask counters
	assert_between ".overall.counts[\"cpu-clock\"] / $cpu" 0.8 1.25
	run -2 wallprof record --carry cycles -e paging -- true
	assert_contains "$output" "--carry needs the bpf backend"
}

@test "report shows each function's cycles and IPC, where there are any" {
	"$TOOLS/counted" wallprof.data
	ask report
	assert_json 'row("solve").ipc_self == 2 and row("idle_work").ipc_self == 0.5'
	assert_json '[.functions[].cycles_self] | add == 6e6'
	wallprof report | grep -qE '2,000,000 +2\.00 .*solve'
	"$TOOLS/generate" locks
	refute_contains "$(wallprof report)" IPC
}

# bats test_tags=sanitize
@test "recorded counts are scaled for each kind of core" {
	"$TOOLS/counted" wallprof.data
	ask counters
	assert_json '.overall | .counts.cycles == 6e6 and .counts.instructions == 6e6 and .ratios.ipc == 1'
	assert_json '.path | .counts.cycles == 2e6 and .ratios.ipc == 2'
	assert_json '[.rows[:2][] | [.name, .overall.ratios.ipc]] == [["idle_work", 0.5], ["solve", 2]]'
	assert_json '[.events[:5][] | [.status, .coverage]] ==
		[["counted", 0.5], ["counted", 0.25], ["partial", 1], ["missing", null], ["unscheduled", 0]]'
	assert_json '.overall.counts | .["branch-misses"] == null and .["LLC-loads"] == null'
	ask counters --by line --path
	assert_json '[.rows[:2][] | [.line, .path.ratios.ipc]] == [[11, 3.5], [10, 0.5]]'
	ask counters --time 50ms..
	assert_json '.overall.counts.cycles == 1e6'
	ask counters --by thread --parallelism 2..
	assert_json '[.rows[] | [.name, .overall.counts["minor-faults"]]] == [["idler", 0], ["app", 0]]'
	run -0 wallprof counters --path
	assert_contains "$output" "scaled up from 25.0% of the time"
	assert_contains "$output" "missing: the machine lacks it"
	refute_contains "$output" idle_work
}

# bats test_tags=sanitize
@test "faults' time goes to stacks and mappings, and waits to files" {
	"$TOOLS/counted" wallprof.data
	ask faults --by stack
	assert_json '.path | .handling_ns == 20e6 and .waiting_ns == 30e6'
	assert_json '.rows[0] | .name == "load" and .callers[0].name == "main"'
	assert_json '[.mappings[] | [.name, .path.waiting_ns, (.path.handling_ns / 1e6 | round)]] ==
		[["/data/table", 30e6, 5], ["[heap]", 0, 15]]'
	assert_contains "$(wallprof faults)" "They take 22.7% of the critical path"
	ask critical-path
	assert_json '.files == [{name: "/data/out", path_ns: 50e6}, {name: "/data/table", path_ns: 30e6}]'
	assert_contains "$(wallprof critical-path)" /data/out
	ask bottlenecks
	assert_json '.findings | any(.function == "save" and (.evidence | contains("/data/out")))'
}
