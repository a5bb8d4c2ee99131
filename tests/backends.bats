#!/usr/bin/env bats
# What the tests of the bpf backend check, under the perf and ptrace backends.
# shellcheck disable=SC2016 # jq's variables

load helpers
load accounts
load events
load stacks

setup_file() {
	export MARKED=$BATS_FILE_TMPDIR/marked
	gcc -O2 -g -fopenmp -D_GNU_SOURCE -I"$ROOT" "$PROGRAMS/library/marked.c" \
		"${WALLPROF%/*}/libwallprof.a" -o "$MARKED"
}

assert_visits() {
	ask regions
	assert_equal "$(value '[.regions[] | "\(.name)=\(.visits)"] | sort | join(" ")')" "$1"
}

# assert_regions BACKEND
assert_regions() {
	record -q --backend "$1" -F 999 -- "$MARKED" steps
	assert_visits "reading=500 solving=500 step=500"
	ask report --region reading
	assert_between 'row("parse").cpu_total_ns / row("[region reading]").cpu_total_ns' 0.8 1
	ask report --region solving
	assert_between 'row("solve").cpu_total_ns / row("[region solving]").cpu_total_ns' 0.8 1

	record -q --backend "$1" -- "$MARKED" family
	assert_visits "(unnamed)=1 child=5 copied 0=1 copied 1=1 deep=64 left open=0 parent=1 task=4000 thread=4"
	assert_json '.lost_regions == 6'

	assert_equal "$(record -q --backend "$1" --paused -- "$MARKED" pauses)" 1111
	assert_visits "before=0 between=0 wanted=2"
}

# bats test_tags=sanitize
@test "perf: regions have their visits, functions and losses, and the program can pause" {
	assert_regions perf
}

@test "ptrace: the same" {
	assert_regions ptrace
}

@test "regions are kept in a time namespace" {
	require_root
	unshare --time --monotonic 86400 true || skip "needs time namespaces"
	for backend in bpf perf; do
		unshare --time --monotonic 86400 --fork "$WALLPROF" record -q --backend "$backend" -- \
			"$MARKED" pauses
		assert_visits "before=1 between=0 wanted=2"
	done
}

# assert_ranks: each of three ranks has its share of the work, and the last of them ends the run.
assert_ranks() {
	list_events run/*.data
	assert_equal "$(field pid 'sample .*keep_busy' | wc -l)" 3
	assert_equal "$(field rank exec | xargs)" "0 1 2"
	ask critical-path -i run/*.data
	assert_between .wall_ns 0.5e9 60e9
}

# bats test_tags=sanitize
@test "perf: every rank of a node is followed, with tracepoints and with no rights" {
	(($(cat /proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs perf_event_paranoid 2"
	require_command mpiexec.mpich
	add_tester
	cp "$(compile busy.c)" .
	local job=(mpiexec.mpich -n 3 wallprof record -q --backend perf -o run/
		sh -c 'exec ./busy 0.$((5 - PMI_RANK))')
	as_tester "${job[@]}"
	assert_ranks
	as_tester sudo "${job[@]}"
	assert_ranks
	assert_count 'out:dead' 3
}

@test "perf and ptrace: an exec from a thread, an early main exit and three kinds of birth" {
	local backend scenario jobs job
	for backend in perf ptrace; do
		for scenario in exec-from-thread:"first second" main-exits:first \
			three-births:"first second third"; do
			play processes "${scenario%:*}" --backend "$backend" -F 500
			read -ra jobs <<<"${scenario#*:}"
			ask report
			for job in "${jobs[@]}"; do
				assert_between "row(\"${job}_job\").wall_total_ns" 40e6 60e9
			done
		done
	done
}

@test "perf and ptrace: a library that is loaded where another was gets its own names" {
	local backend
	cp "$(compile stacks/plugin.c -shared -fPIC -DNAME=first -DNAP_US=100000)" first.so
	cp "$(compile stacks/plugin.c -shared -fPIC -DNAME=other -DNAP_US=100000)" other.so
	for backend in perf ptrace; do
		record -q --backend "$backend" -- "$(compile stacks/reload.c)" ./first.so ./other.so >addresses
		assert_equal "$(sort -u addresses | wc -l)" 1
		list_events wallprof.data
		assert_equal "$(events '(out|state):timer' | grep -Eo '[a-z]+\.so!(first|other)' | uniq | xargs)" \
			"first.so!first other.so!other"
	done
}
