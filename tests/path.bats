#!/usr/bin/env bats
# The critical path and wall weights of real programs.

# bats file_tags=timed

load helpers
load team

# bats test_tags=sanitize
@test "GNU OpenMP gives one answer under every wait policy" {
	require_cpus 2
	team=$(compile path/team.c -fopenmp)
	for policy in OMP_WAIT_POLICY=passive OMP_WAIT_POLICY=active OMP_DYNAMIC=false; do
		record env "$policy" "$team"
		assert_team
	done
}

@test "LLVM OpenMP gives one answer under every wait policy" {
	require_cpus 2
	team=$(COMPILER=clang compile path/team.c -fopenmp)
	for policy in OMP_WAIT_POLICY=passive OMP_WAIT_POLICY=active OMP_DYNAMIC=false; do
		record env "$policy" "$team"
		assert_team
	done
}

@test "a worker's stack hangs under the region that it runs" {
	require_cpus 2
	record "$(compile path/team.c -fopenmp)"
	wallprof export --format folded --weight cpu -o stacks.txt
	grep -q ';slow_half' stacks.txt
	run grep -Ev ';main;(.*;)?GOMP_parallel;' stacks.txt
	refute_contains "$output" _half
}

@test "phases shorter than the sampling period are estimated, and marked" {
	require_cpus 2
	record --hooks off -F 2999 --clock cpu-clock -- "$(compile path/team.c -fopenmp)" 45
	ask info
	if [[ $(value .samples_aligned) == true ]]; then
		assert_team 0.1
	else
		# On a busy machine the timers may not line up. The serial part is still found.
		measure_team 0.1
		ask critical-path
		assert_near "$(total alone total_ns)" "$(measured .alone)" "$slack"
	fi
	ask critical-path
	assert_between .statistical_ns "$(measured ".undisturbed * 0.8") - $slack" "$(measured ".all * 1.1")"
}

@test "a path of short phases says how much of it is statistical" {
	"$TOOLS/generate" openmp --events 5000 --phase-us 50 -o wallprof.data
	ask critical-path
	assert_between '.statistical_ns / .wall_ns' 0.9 1
	assert_contains "$(wallprof critical-path)" "is statistical"
}

@test "MPICH ranks" {
	require_cpus 2
	require_command mpicc.mpich
	record mpiexec.mpich -n 2 "$(COMPILER=mpicc.mpich compile path/team.c -DMPI)"
	assert_team
}

@test "Open MPI ranks" {
	require_cpus 2
	require_command mpicc.openmpi
	record mpiexec.openmpi --allow-run-as-root --oversubscribe --host localhost:2 -n 2 \
		"$(COMPILER=mpicc.openmpi compile path/team.c -DMPI)"
	assert_team
}

@test "a program's own spin loop, whose edges are marked as inferred" {
	require_cpus 2
	record "$(compile path/team.c)"
	assert_team
	ask critical-path
	# The path leaves the last of the 11 steps by a join, or not at all.
	assert_between .inferred_ns "$(measured ".all * 10 / 11") - $slack" "$(measured .all) + $slack"
	assert_json 'any(.segments[]; .edge == "inferred")'
}

@test "a script's path names its commands by their arguments" {
	record sh -c 'sleep 0.31 & sleep 0.05; wait; sleep 0.12'
	ask critical-path
	assert_json '[.commands[:2][].arguments] == [["sleep", "0.31"], ["sleep", "0.12"]]'
	assert_json '.states[0] | .state == "blocked" and .reason == "timer"'
	assert_contains "$(wallprof critical-path)" "sleep 0.31"
}

@test "a compiler is named by its source file" {
	cp "$PROGRAMS/busy.c" slow_unit.c
	record gcc -O2 -D"PADDING=$(printf 'x%.0s' {1..200})" -c slow_unit.c
	wallprof critical-path >path.txt
	grep -E 'cc1 .* slow_unit\.c' path.txt
	refute_contains "$(<path.txt)" xxxx
}

@test "--to ends the path at a thread and a time" {
	"$TOOLS/generate" barriers --events 2000 -o wallprof.data
	ask critical-path
	tid=$(value '.segments[0].tid')
	ask critical-path --to "$tid@20ms"
	assert_json ".segments[-1] | .end_ns == 20000000 and .tid == $tid"
	assert_json '.path_ns == 20000000'
	run -2 wallprof critical-path --to nobody
	assert_contains "$output" nobody
}

@test "thousands of barriers fit a screen" {
	"$TOOLS/generate" barriers --events 200000 -o wallprof.data
	ask critical-path
	assert_between '[.chain[].handoffs] | add' 10000 100000
	(($(wallprof critical-path | wc -l) <= 24))
}
