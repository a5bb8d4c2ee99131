# Each command's JSON has exactly the keys that docs/json.md lists for it, with the types that
# tests/promised/json.txt promises. Each test's recordings must bring out every key.

load helpers

setup() {
	enter_scratch
	"$TOOLS/tour" wallprof.data
}

# documented HEADING...: PARENT.KEY for each key in the tables under those headings.
documented() {
	jq -Rrn --args '
		def words: [scan("`([^`]+)`")[]];
		[foreach inputs as $line (null; ($line | capture("^## (?<h>.*)").h) // .;
			{heading: ., cells: ($line | select(startswith("|")) | split("|")[1:3] | map(words))})] as $rows
		| ($rows | map(select(.heading == "Shared words" and .cells[0] != []).cells)) as $shared
		| $rows[] | select(.heading | IN($ARGS.positional[])).cells
		| (.[0] | if . == [] then "" else .[] end) + "." + .[1][] | . as $key
		| first($shared[] | select(.[0][0] | inside($key))) // null
		| if . then .[0][0] as $word | .[1][] as $meant | $key | sub($word; $meant) else $key end
	' "$@" <"$ROOT/docs/json.md" | sort -u
}

# printed: the same for the JSON on standard input. The members of `counts` and `ratios` are named
# after the events, so no table lists them.
printed() {
	jq -r 'del(.. | objects | (.counts, .ratios) | objects[])
		| paths | map(strings) | (.[-2] // "") + "." + .[-1]' | sort -u
}

assert_types() {
	python3 "$ROOT/tests/promised/json_types.py" "$1"
}

# assert_keys COMMAND: the file `answers` has one or more answers of that command.
assert_keys() {
	local headings=("$1")
	[[ $1 == @(diff|scale|stat|merge|ctl|doctor) ]] || headings+=("Every command that reads one recording")
	assert_types "$1" <answers
	diff <(documented "${headings[@]}") <(printed <answers)
}

# answer COMMAND [OPTION...]: adds to `answers`.
answer() {
	wallprof "$@" --json >>answers
}

# answer_for_each COMMAND [OPTION...]: for the tour, a filtered recording and one that was cut.
answer_for_each() {
	head -c -20 wallprof.data >cut.data
	answer "$@"
	answer "$@" --time 1ms..
	answer "$@" -i cut.data
}

@test "every command with --json has promised keys" {
	assert_equal "$(sed -n 's/ --json$//p' "$ROOT/tests/promised/commands.txt" | sort)" \
		"$(grep -v '^#\|^chrome ' "$ROOT/tests/promised/json.txt" | cut -d' ' -f1 | sort -u)"
}

@test "a removed, renamed or retyped key is caught" {
	answer_for_each locks
	jq . answers | assert_types locks
	for change in 'del(.locks[].waits)' '.wall_ns += 0.5' '.locks[].name = null' \
		'.lock = .locks | del(.locks)'; do
		run -1 assert_types locks < <(jq "$change" answers)
		assert_contains "$output" broken
	done
}

@test "critical-path" {
	"$TOOLS/counted" counted.data
	answer_for_each critical-path
	answer critical-path -i counted.data
	"$TOOLS/generate" -o spins.data --events 2000 openmp
	answer critical-path -i spins.data --explain
	assert_keys critical-path
}

@test "bottlenecks" {
	record -q --backend ptrace -o polled.data -- sh -c 'sleep 0.05 & wait'
	answer_for_each bottlenecks
	answer bottlenecks -i polled.data
	assert_keys bottlenecks
}

@test "locks" {
	answer_for_each locks
	assert_keys locks
}

@test "report" {
	answer_for_each report
	answer report --view callers --by thread
	answer report --view top-down --by module
	answer report --by process
	"$TOOLS/counted" counted.data
	answer report -i counted.data
	assert_keys report
}

@test "annotate" {
	answer_for_each annotate setup
	seq 40 >tour.c
	answer annotate setup
	assert_keys annotate
}

@test "what-if" {
	answer_for_each what-if --speedup setup=2
	"$TOOLS/generate" -o locks.data locks
	answer what-if -i locks.data --cpus 64 --explain
	assert_keys what-if
}

@test "diff" {
	"$TOOLS/counted" counted.data
	answer_for_each diff counted.data
	answer diff cut.data
	assert_keys diff
}

@test "openmp" {
	answer openmp -i "$ROOT/tests/fixtures/v1/openmp.data"
	head -c -1 "$ROOT/tests/fixtures/v1/openmp.data" >cut.data
	answer openmp -i cut.data
	assert_keys openmp
}

@test "targets" {
	printf '%s\n' 'all: a b' 'a: ; @sleep 0.02' 'b: ; @sleep 0.01' >Makefile
	record -q -- make -j2
	answer targets
	head -c -1 wallprof.data >cut.data
	answer targets -i cut.data
	assert_keys targets
}

@test "scale" {
	"$TOOLS/make_study" study 16
	rm study/threads-2.run-2.data
	answer scale study
	answer scale --weak study
	assert_keys scale
}

@test "accesses" {
	cp "$ROOT/tests/fixtures/v1/levels.data" wallprof.data
	answer_for_each accesses
	assert_keys accesses
}

@test "merge and ranks" {
	mkdir job
	"$TOOLS/make_job" job 3 4
	answer merge job missing.data
	assert_keys merge
	rm answers
	answer_for_each ranks
	assert_keys ranks
}

@test "counters and faults" {
	"$TOOLS/counted" wallprof.data
	for command in counters faults; do
		answer_for_each "$command"
		answer "$command" --by stack
		answer "$command" --by thread
		assert_types "$command" <answers
		cat answers >>both
		rm answers
	done
	diff <(documented "counters and faults" "Every command that reads one recording") <(printed <both)
}

@test "stat" {
	require_root
	wallprof stat --json -o answers -I 10ms -e faults -- sleep 0.1
	assert_keys stat
}

@test "doctor" {
	(ulimit -n 8 && answer doctor) || true
	answer doctor
	assert_keys doctor
}

@test "ctl, info and regions" {
	gcc -I"$ROOT/lib" "$PROGRAMS/library/marked.c" -I"$ROOT" -D_GNU_SOURCE -O2 -fopenmp \
		"${WALLPROF%/*}/libwallprof.a" -o marked
	cp wallprof.data tour.data
	run -143 record sh -c "$WALLPROF ctl status --json >answers; ./marked steps; kill \$\$"
	assert_keys ctl
	rm answers
	answer_for_each info
	answer info -i tour.data
	answer info -i "$ROOT/tests/fixtures/v1/openmp.data"
	assert_keys info
	rm answers
	answer_for_each regions
	assert_keys regions
}

@test "the Chrome trace" {
	"$TOOLS/counted" counted.data
	"$TOOLS/generate" -o openmp.data openmp
	"$TOOLS/generate" -o locks.data --threads 8 locks
	head -c -20 wallprof.data >cut.data
	for name in wallprof counted cut; do
		wallprof export --format chrome -o - -i "$name.data" >>answers
	done
	wallprof export --format chrome -o - -i openmp.data --max-size 50K --time 1us.. >>answers
	wallprof export --format chrome -o - -i locks.data --max-size 50K >>answers
	assert_types chrome <answers
}
