#!/usr/bin/env bats
# `record -o DIR/` under an MPI launcher: the ranks of a host share a collector and a file.
# shellcheck disable=SC2016 # commands for an inner shell

load helpers
load accounts
load launching

setup() {
	enter_scratch
	require_root
	require_command mpiexec.mpich mpiexec.openmpi
	FILE=run/$(uname -n).data
}

mpich() {
	timeout 60 mpiexec.mpich "$@" 3>&-
}

# ranks_in FILE: the ranks that the recording has, in order.
ranks_in() {
	"$TOOLS/dump" "$1" | sed -n 's/^[0-9]* exec .* rank=\([0-9]*\) .*/\1/p' | sort -nu | xargs
}

@test "a rank's variable is found anywhere in a large environment" {
	PADDING=$(printf '%100000s' '') record -q -- sh -c '
		env -i PMI_RANK=1 A="$PADDING" B="$PADDING" /bin/true
		env -i A="$PADDING" B="$PADDING" PMI_RANK=2 /bin/true
		env -i A="$PADDING" PMI_RANK=3 B="$PADDING" /bin/sleep 1'
	assert_equal "$(ranks_in wallprof.data)" "1 2 3"
}

@test "64 ranks share one file, and keep their streams" {
	mpich -n 64 "$WALLPROF" record -o run/ -- sh -c 'echo "rank $PMI_RANK"' >out 2>err
	assert_equal "$(sort -k2n out | xargs)" "$(seq -f 'rank %g' 0 63 | xargs)"
	assert_equal "$(echo run/*)" "$FILE"
	assert_equal "$(grep -c 'wall time' err)" 1
	assert_whole "$FILE"
	assert_json '.lost_events == 0'
	assert_equal "$(ranks_in "$FILE")" "$(seq 0 63 | xargs)"
}

# bats test_tags=sanitize
@test "under Open MPI the run lasts until its slowest rank ends, which is bound as before" {
	require_cpus 2
	local job=(timeout 60 mpiexec.openmpi --allow-run-as-root --oversubscribe --bind-to hwthread -n 2)
	local bound='grep Cpus_allowed_list /proc/self/status'
	"${job[@]}" "$WALLPROF" record -q -o run/ -- \
		sh -c "$bound; [ \$OMPI_COMM_WORLD_RANK = 0 ] || exec $(compile busy.c) 0.3" >recorded 3>&-
	assert_equal "$(sort recorded)" "$("${job[@]}" sh -c "$bound" | sort)"
	ask critical-path -i "$FILE"
	assert_between 'row("keep_busy").total_ns' 0.25e9 1e11
}

@test "a rank's failure reaches the launcher while others run, and the file is finished" {
	run -3 timeout 60 mpiexec.openmpi --allow-run-as-root --oversubscribe -n 3 \
		--mca odls_base_sigkill_timeout 0 "$WALLPROF" record -q -o run/ -- \
		sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] && exit 3; exec sleep 50'
	wait_until flock --nonblock "$FILE" true
	assert_whole "$FILE"
	assert_between .wall_ns 0 20e9
}

@test "hosts get a file each, and so do network namespaces under one name" {
	local wrap='case $PMI_RANK in
		0 | 1) exec unshare --uts sh -c "hostname left; MPI_LOCALNRANKS=2 exec \"\$@\"" - "$@" ;;
		*) exec unshare --uts --net sh -c "hostname right; MPI_LOCALNRANKS=1 exec \"\$@\"" - "$@" ;;
		esac'
	mpich -n 4 sh -c "$wrap" - "$WALLPROF" record -o run/ -- \
		sh -c ': >"up.$PMI_RANK"; until [ "$(ls up.* | wc -l)" = 4 ]; do sleep 0.05; done' 2>err
	assert_equal "$(echo run/*)" "run/left.data run/right.2.data run/right.data"
	assert_equal "$(ranks_in run/left.data)" "0 1"
	assert_equal "$(for file in run/right*; do ranks_in "$file"; done | sort | xargs)" "2 3"
	assert_equal "$(grep -c 'wallprof merge' err)" 3
}

@test "a rank that never comes does not hold up the others" {
	PMI_SIZE=2 PMI_RANK=1 record -q -o run/ -- true
	assert_equal "$(ranks_in "$FILE")" 1
}

@test "ranks record through sudo, and a refusal is told once" {
	add_tester
	run ! as_tester mpiexec.mpich -n 4 wallprof record --backend bpf -o run/ -- touch ran
	assert_equal "$(grep -c '^wallprof:' <<<"$output")" 1
	[[ ! -e ran && ! -e $FILE ]]
	run -0 as_tester mpiexec.mpich -n 2 wallprof record -q --sudo -o run/ -- id -u
	assert_equal "${lines[*]}" "$TESTER_ID $TESTER_ID"
	run -0 as_tester sudo mpiexec.mpich -n 2 wallprof record -q -o run/ -- id -u
	assert_equal "${lines[*]}" "$TESTER_ID $TESTER_ID"
	assert_equal "$(stat -c %u run "$FILE" "$FILE.old" | sort -u)" "$TESTER_ID"
	assert_equal "$(ranks_in "$FILE")" "0 1"
}
