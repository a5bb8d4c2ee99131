#!/usr/bin/env bats
# Recordings of each released format still read the same, and give the same answers.
# The answers follow from the events, as the comments show. Keys that are added do not matter here.

load helpers

FIXTURES=$ROOT/tests/fixtures
V1=$FIXTURES/v1

# in_ms FILTER: what the filter gives, with its numbers as milliseconds, on one line.
in_ms() {
	value "[$1 | if type == \"number\" then . / 1e4 | round / 100 else . end | tostring] | join(\" \")"
}

# by_name LIST KEY: NAME MILLISECONDS for each row where KEY is not 0, by name.
by_name() {
	in_ms "$1 | sort_by(.name)[] | select(.$2 > 0) | .name, .$2"
}

# segments: TID STATE END for each stretch of the path in one thread and state.
segments() {
	# shellcheck disable=SC2016 # jq's variables
	in_ms '.segments | map({what: "\(.tid) \(.reason // .state)", end_ns}) | . as $all
		| to_entries[] | select(.value.what != $all[.key + 1].what).value | .what, .end_ns'
}

# bats test_tags=sanitize
@test "every recording lists as it did" {
	for file in "$FIXTURES"/v*/*.data; do
		"$TOOLS/fields" "$file" >listing
		diff "${file%.data}.txt" listing
	done
}

@test "a reader made from the format's page lists them the same" {
	for file in "$V1"/*.data; do
		python3 "$FIXTURES/read.py" "$ROOT/docs/format.md" "$file" >listing
		diff "${file%.data}.txt" listing
	done
}

@test "every version of the format has fixtures, and the next is refused" {
	"$TOOLS/generate" locks --events 100
	ask info
	local version latest
	latest=$(value .format_version)
	for version in $(seq "$latest"); do
		ask info -i "$FIXTURES/v$version/story.data"
		assert_json ".format_version == $version"
	done
	printf '%b' "\\0$(printf %o $((latest + 1)))" | dd of=wallprof.data bs=1 seek=8 conv=notrunc status=none
	run -1 wallprof info
	assert_contains "$output" "has format version $((latest + 1))"
	assert_contains "$output" "Use a wallprof as new"
}

@test "every record type, kind, value, field and property is in a fixture and on the page" {
	local headers=("$ROOT"/recording/{format,schema,event,tables}.h) name row field
	cat "$FIXTURES"/v*/*.txt >all
	grep -ohP '^\t\KWP_\w+' "${headers[@]}" | grep -v '_COUNT$\|_ERROR_\|WP_KIND_NONE' >constants
	assert_contains "$(<constants)" WP_EV_SAMPLE
	while read -r name; do
		grep -qw "$name" all || fail "no fixture has $name: see tests/fixtures/README.md"
		grep -qw "$name" "$ROOT/docs/format.md" || fail "docs/format.md lacks $name"
	done <constants

	awk '/^struct wp_[a-z_]+ \{/ { row = $2; gsub(/^wp_|_def$/, "", row) }
		/^\tuint[0-9]+_t [a-z_]+;/ { sub(/;/, "", $2); print row, $2 }' "${headers[@]:2}" >fields
	assert_contains "$(<fields)" "object capacity"
	while read -r row field; do
		grep -q "^$row.* $field=" all || fail "no fixture has the $field of a $row"
	done <fields

	grep -oP '^#define WP_PROP_\w+ +"\K[^"]+' "${headers[3]}" >keys
	assert_contains "$(<keys)" cpu_model
	while read -r name; do
		grep -q "^string [0-9]* $name" all || fail "no fixture has the property $name"
		grep -qF "\`$name\`" "$ROOT/docs/format.md" || fail "docs/format.md lacks the property $name"
	done <keys
}

# bats test_tags=sanitize
@test "the vocabulary's properties and losses" {
	ask info -i "$V1/vocabulary.data"
	assert_json '.command == ["app", "--name", "café"] and .host == "example" and .cpus == 3'
	assert_json '.signal == 9 and .wall_ns == 79000 and .events == 81 and .samples_aligned'
	assert_json '.lost | [.scheduler, .samples, .stacks, .mappings, .program, .regions] == [11, 20, 30, 40, 50, 60]'
	assert_json 'any(.caveats[]; . == "This is no real run.")'
}

# The story, in milliseconds. The region "solve" lasts from 10 to 52.
#
#   app 1001     0 setup 10 prepare 20 table_lock 40 runnable 42 finish 52 pipe 75 print 80 disk 86 print 90
#   worker 1002          10 crunch                40 tidy 45
#   gzip 1003                                                           52 deflate 62 sleep 70 deflate 75

@test "the story's facts and its path" {
	ask info -i "$V1/story.data"
	assert_json '.exit_code == 3 and .threads == 3 and .processes == 2 and .caveats == []'
	assert_equal "$(in_ms '.wall_ns, (.marks[] | .name, .time_ns)')" "90 ready 10"
	# Running is 39 + 35 + 15, and blocked 20 + 23 + 6 + 8.
	assert_equal "$(in_ms '.thread_time | .running_ns, .runnable_ns, .blocked_ns')" "89 2 57"

	ask critical-path -i "$V1/story.data"
	assert_equal "$(segments)" "1001 running 10 1002 running 40 1001 runnable 42 1001 running 52 \
1003 running 62 1003 timer 70 1003 running 75 1001 running 80 1001 disk 86 1001 running 90"
	assert_equal "$(by_name .functions self_ns)" \
		"crunch 30 deflate 15 finish 10 fsync 6 nanosleep 8 print 9 pthread_mutex_lock 2 setup 10"
	assert_equal "$(in_ms '.commands[] | .arguments[0], .path_ns')" "/usr/bin/app 67 /usr/bin/gzip 23"
	assert_equal "$(by_name .files path_ns)" "/src/out.gz 6"
}

@test "the story's weights" {
	ask report -i "$V1/story.data"
	assert_equal "$(by_name .functions cpu_self_ns)" \
		"crunch 30 deflate 15 finish 10 prepare 10 print 9 setup 10 tidy 5"
	# Two threads share 10 to 20 and 42 to 45. The sleep and the disk get the time when none works.
	assert_equal "$(by_name .functions wall_self_ns)" \
		"crunch 25 deflate 15 finish 8.5 fsync 6 nanosleep 8 prepare 5 print 9 setup 10 tidy 3.5"
	ask annotate crunch -i "$V1/story.data"
	assert_equal "$(in_ms '.lines[] | "\(.file):\(.line)", .wall_self_ns')" "app.c:12 25"
	assert_contains "$(wallprof export --format folded -o - -i "$V1/story.data")" "start_thread;work;crunch "
}

@test "the story's forecasts" {
	# The lock is then free at 25, and nothing waits for tidy.
	ask what-if --speedup crunch=2 -i "$V1/story.data"
	assert_near .predicted_ns 75e6 1e6
	# A faster prepare gains only if it comes to the lock before the holder, which nothing shows.
	ask what-if --speedup prepare=2 -i "$V1/story.data"
	assert_json '.predicted_high_ns >= .wall_ns and any(.notes[]; test("new order"))'
	ask what-if --speedup tidy=2 -i "$V1/story.data"
	assert_near .predicted_ns 90e6 1e6
}

@test "the story's lock, region and counters" {
	ask locks -i "$V1/story.data"
	assert_equal "$(by_name .locks wait_ns)" "table_lock 20"
	ask regions -i "$V1/story.data"
	assert_equal "$(by_name .regions max_ns)" "solve 42"
	# 50 faults in prepare and 200 in crunch. A million instructions were counted in half of the time.
	ask counters -i "$V1/story.data"
	assert_json '.overall.counts | .instructions == 2e6 and .["minor-faults"] == 250'
	ask faults -i "$V1/story.data"
	assert_json '.mappings[] | .name == "[heap]" and .path.counts["minor-faults"] == 200'
}

# One thread works for 100 ms. 7 + 2 events are lost from 20 to 30, and 50 to 70 are paused.
@test "gaps are unknown time" {
	ask info -i "$V1/gaps.data"
	assert_json '.lost.scheduler == 9 and .lost.samples == 3 and .exit_code == null'
	assert_equal "$(in_ms '.unknown_ns, .paused_ns')" "30 20"
	ask critical-path -i "$V1/gaps.data"
	assert_equal "$(segments)" "1001 running 20 1001 unknown 30 1001 running 50 1001 unknown 70 1001 running 100"
}

# Rank 0 waits from 10 ms for the message that rank 1 sends at 30, and then works until 40. Rank 1
# works until 34, by a clock that is a second ahead.
@test "two hosts merge into one path" {
	ask merge "$V1"/node[01].data
	assert_equal "$(in_ms '.alignment, (.hosts[] | .name, .offset_ns)')" "pmpi node0 0 node1 -1000"
	ask ranks
	assert_equal "$(in_ms '.ranks[] | .host, .work_ns, .wait_ns, .path_ns')" "node0 20 20 10 node1 34 0 30"
}

@test "one host alone says what it lacks" {
	ask critical-path -i "$V1/node0.data"
	assert_equal "$(in_ms .unresolved_ns)" 20
	assert_contains "$(COLUMNS=200 wallprof critical-path -i "$V1/node0.data")" "1 of the job's 2 ranks"

	wallprof merge "$V1/node0.data"
	ask critical-path
	assert_json '.caveats | length == 1 and (.[0] | contains("no recording: 1."))'
	wallprof merge "$V1"/node[01].data
	ask critical-path
	assert_json '.caveats == [] and .unresolved_ns == 0'
}

# main runs setup, starts a thread that runs solve, joins it, and sleeps. By the listing, the fork is
# at 16.74 ms and the thread's last wake-up at 49.43; the sleep is from 49.51 to 69.56.
@test "a real recording" {
	ask info -i "$V1/real.data"
	assert_json '.backend == "bpf" and .wall_ns == 12487096063890 - 12487026165909'
	assert_json '.samples == 10 and .complete_stacks == .stacks and .exit_code == 0'
	ask critical-path -i "$V1/real.data"
	assert_equal "$(in_ms '.segments | map(select(.tid == 16045)) | first.start_ns, last.end_ns')" "16.74 49.43"
	assert_equal "$(in_ms '.segments[] | select(.reason == "timer") | .start_ns, .end_ns')" "49.51 69.56"
	assert_equal "$(value 'row("solve") | "\(.file):\(.line)"')" /src/relay.c:6
}

# make runs ./loop for `data`, and again for `report`, which needs it. Each run has one dynamic loop
# of four iterations, on two threads. The machine was busy, so the times mean little.
@test "a real recording with the hooks and a build's graph" {
	ask targets -i "$V1/hooked.data"
	assert_json '[.chain[].name] == ["data", "report"] and .guessed_targets == 0 and .slots == 2'
	ask openmp -i "$V1/hooked.data"
	assert_json '[.constructs[] | [.kind, .line, .threads, .calls, .chunks]]
		== [["parallel", 9, 2, 2, null], ["for", 9, 2, 2, 8]]'
}
