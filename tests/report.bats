# info, report, annotate and the filters, on a recording with exact costs.

load helpers
load tour

setup() {
	enter_scratch
	make_tour
}

# assert_seconds FILTER SECONDS
assert_seconds() {
	assert_near "$1 / 1e9" "$2" 0.003
}

# on_terminal COLUMNS ARGUMENT...: what wallprof prints on a terminal of that width.
on_terminal() {
	local columns=$1
	shift
	TERM=xterm script -qec "stty cols $columns; ${WALLPROF@Q} ${*@Q}" /dev/null </dev/null | tr -d '\r'
}

@test "info describes the run" {
	ask info
	assert_json '[.wall_ns, .cpus, .threads, .processes, .exit_code] == [6400000000, 4, 4, 2, 0]'
	assert_json '.backend == "synthetic" and .lost_events == 0 and .truncated == false'
	assert_json '.stacks == .samples + 2 and .complete_stacks == .stacks'
	assert_json '.marks == [{name: "warm", time_ns: 4e9}]'
	assert_seconds .thread_time.running_ns 10.4
	assert_seconds .thread_time.blocked_ns 1.2
	run -0 wallprof info
	assert_contains "$output" "4 in 2 processes"
}

@test "every command tells of a cut file" {
	"$TOOLS/generate" locks --events 200000 -o whole.data
	head -c $(($(stat -c %s whole.data) * 3 / 4)) whole.data >wallprof.data
	ask info
	assert_json '.truncated and (.caveats | length > 0)'
	caveat=$(value '.caveats[0]')
	for command in info report "annotate *"; do
		read -ra words <<<"$command"
		run -0 wallprof "${words[@]}"
		assert_contains "$output" "Note: $caveat"
	done
}

# bats test_tags=sanitize
@test "report gives each function all four weights, and marks disagreements" {
	ask report
	assert_near '[.functions[].wall_self_ns] | add' 6.4e9 20
	assert_near '[.functions[].path_self_ns] | add' 6.4e9 20
	assert_seconds 'row("setup").wall_self_ns' 2.4
	assert_seconds 'row("setup").wall_total_ns' 3.2
	assert_seconds 'row("solve").wall_self_ns' 0.8
	assert_seconds 'row("solve").cpu_self_ns' 3.2
	assert_seconds 'row("update").off_cpu_total_ns' 0.4
	assert_seconds 'row("walk").wall_total_ns' 0.4
	assert_json '[row("setup", "solve", "nap", "leaf").contrast] == ["serial", "parallel", "waiting", null]'
	run -0 wallprof report --limit 1
	[[ $output =~ 37.5%\ +2.40\ s\ +23.1%.*serial\ +setup ]]
	assert_contains "$output" solve
	refute_contains "$output" leaf
}

# bats test_tags=sanitize
@test "trees and callers divide costs exactly" {
	# shellcheck disable=SC2016 # jq's variables
	local chain='.tree as $t | def chain: [recurse($t[.parent // empty]).name] | reverse | join(";");'
	ask report --view top-down
	assert_seconds "$chain"' .tree[] | select(chain == "work;solve").wall_total_ns' 0.4
	assert_seconds "$chain"' .tree[] | select(chain == "main;setup;parse").wall_total_ns' 0.8
	ask report --view bottom-up
	assert_seconds "$chain"' .tree[] | select(chain == "solve;work").cpu_total_ns' 1.6
	ask report --view callers
	assert_json 'row("solve").callers | map(.name) | sort == ["main", "work"]'
	assert_json 'row("walk") | [.callers[].name, .callees[].name] == ["main", "leaf"]'
	ask report --view top-down --percent-limit 40
	assert_json '[.tree[].name] == ["main", "setup"]'
}

@test "weights and keys change the order" {
	ask report --weight cpu
	assert_json '.functions[0].name == "solve"'
	ask report --weight off-cpu
	assert_json '.functions[0].name == "nanosleep"'
	ask report --sort total
	assert_json '.functions[0] | .name == "main" and .module == "app"'
}

@test "splits add up to the whole" {
	for by in thread process module; do
		ask report --by "$by"
		assert_near '[.groups[].functions[].wall_self_ns] | add' 6.4e9 20
	done
	assert_seconds '.groups[] | select(.name == "libc.so.6").wall_ns' 1.6
	ask report --by process
	assert_seconds '.groups[] | select(.name == "helper --part 4").cpu_ns' 1.6
	run -0 wallprof report --by thread --view top-down
	assert_contains "$output" "Thread 1002: holder"
}

# bats test_tags=sanitize
@test "each filter selects its part" {
	while read -r wall cpu filter; do
		read -ra words <<<"$filter"
		ask report "${words[@]}"
		assert_json ".filters != null"
		assert_seconds .selected.wall_ns "$wall"
		assert_seconds .selected.cpu_ns "$cpu"
	done <<-END
		2.0 2.4 --time 2.4s..4400ms
		3.2 7.2 --time 50%..
		2.4 7.2 --time warm..
		0.8 2.0 --thread holder
		1.2 3.6 --thread 1002,1004
		1.2 3.6 --thread h*
		0.4 1.6 --process helper
		0.8 2.0 --process app --thread h*
		0.8 3.2 --cpu 2-3
		1.6 0.8 --module libc
		3.2 3.2 --function setup
		0.4 1.6 --function relax
		0.4 1.6 --function main@helper
		4.8 4.0 --parallelism ..1
		1.6 6.4 --parallelism 4
		0.4 0.4 --function update --time 5s.. --parallelism 1
	END
}

@test "--phase selects what bottlenecks numbers so" {
	ask bottlenecks
	length=$(value '.phases[1] | .end_ns - .start_ns')
	ask report --phase 2
	assert_near .selected.wall_ns "$length" 10
}

@test "--hide-module charges a library, and the system code under it, to its caller" {
	ask report --hide-module libparse
	assert_seconds 'row("setup").wall_self_ns' 3.2
	assert_json '[row("parse", "memcpy")] == []'
	assert_seconds 'row("nanosleep").wall_self_ns' 0.8
}

# bats test_tags=sanitize
@test "annotate shows lines with their costs and text" {
	ask annotate setup
	assert_json '[.lines[] | [.line, .text]] == [[3, "    statement_3();"], [4, "    statement_4();"]]'
	assert_seconds '.lines[1].wall_total_ns' 0.8
	assert_seconds '.lines[1].wall_self_ns' 0
	ask annotate walk
	assert_seconds '.lines[0].path_total_ns' 0.4
	run -0 wallprof annotate solve --context 1
	[[ $output =~ 9\ +statement_9.*15.4%.*10\ +statement_10.*12\ +statement_12 ]]
	refute_contains "$output" statement_13
}

@test "annotate without the source gives the costs and the remedy" {
	mkdir elsewhere
	mv tour.c elsewhere
	mkfifo tour.c
	run -0 timeout 10 "$WALLPROF" annotate setup
	assert_contains "$output" "--source DIR"
	assert_contains "$output" 37.5%
	run -0 wallprof annotate setup --source elsewhere
	assert_contains "$output" statement_3
	run -0 wallprof annotate memcpy
	assert_contains "$output" "no line information"
}

@test "mistakes are named, with the nearest matches" {
	while IFS='|' read -r arguments expected; do
		read -ra words <<<"$arguments"
		run -2 wallprof "${words[@]}"
		assert_contains "$output" "$expected"
	done <<-END
		report --time 3|needs a range
		report --time 1x..2|'1x' is not a time
		report --time 7s..|lasted 6.40 s
		report --time ..1 --time 2..|only once
		report --phase 99|no phase '99'
		report --cpu 3-1|such as 0-3,8
		report --parallelism many|a number or a range
		report --thread holdre|did you mean 'holder'
		report --hide-module libprase.so.1|did you mean 'libparse.so.1'
		report --symbols nowhere|needs a directory
		annotate slove|did you mean 'solve'
		annotate|needs one function
	END
}

@test "the user's own table of runtimes is read" {
	mkdir -p config/wallprof
	echo "not a table" >config/wallprof/runtimes.conf
	XDG_CONFIG_HOME=$PWD/config run -1 wallprof report
	assert_contains "$output" config/wallprof/runtimes.conf
}

@test "in a pipe text is plain and uncut, and hostile names stay text" {
	LC_ALL=C.UTF-8 wallprof report --by thread >text
	refute_control_codes text
	assert_contains "$(<text)" 'e\x1b[31m"\</script>%n\xff\x0a\u202e日本'
	assert_contains "$(<text)" 'relax<std::less<int> >(std::map<int, int> const&, long)'
	LC_ALL=C wallprof report --by thread | iconv -f ASCII >/dev/null
	ask report --by thread
	assert_json 'any(.groups[].name; startswith("e\u001b[31m\"\\</script>%n\ufffd\n"))'
}

@test "no table is wider than a terminal of 48 columns" {
	for command in report "report --view "{callers,top-down} "report --by process" bottlenecks \
		critical-path locks "annotate setup" info "diff wallprof.data wallprof.data"; do
		read -ra words <<<"$command"
		NO_COLOR=1 LC_ALL=C on_terminal 48 "${words[@]}" >shown
		(($(wc -l <shown) > 5))
		# A command to copy stays on one line.
		assert_equal "$command: $(grep -v 'wallprof ' shown | grep -E '^.{49}')" "$command: "
	done
}

@test "by process, a long command is cut down to its file, also in a pipe" {
	require_root
	wallprof record -q -- sh -c : -Dflag{1..100} solver.c
	run -0 wallprof report --by process
	assert_contains "$output" "solver.c"
	refute_contains "$output" "flag100"
}

@test "on a terminal text fits, and has colour unless NO_COLOR is set" {
	export LC_ALL=C.UTF-8
	for arguments in info report "report --view top-down" "report --by thread" "annotate solve"; do
		read -ra words <<<"$arguments"
		NO_COLOR=1 on_terminal 80 "${words[@]}" >text
		refute_control_codes text
		(($(wc -L <text) <= 80)) || fail "too wide: $(<text)"
	done
	assert_contains "$(NO_COLOR=1 on_terminal 80 report)" "relax<…>(…)"
	assert_contains "$(NO_COLOR='' on_terminal 80 report)" $'\e[33mserial'
}
