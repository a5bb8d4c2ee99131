#!/usr/bin/env bats
# MPI jobs on several hosts: merging, aligning clocks, and the PMPI library.

# bats file_tags=timed

load helpers
load team

export HWLOC_COMPONENTS=-gl
BUILD=$ROOT/build

# record_two_hosts [OPTION...] -- COMMAND...: two ranks, each with a network, a host name and a CPU
# of its own, that talk over TCP. Leaves job/one.data and job/two.data.
record_two_hosts() {
	require_root
	require_cpus 2
	require_command mpicc.mpich ip
	mkdir job
	cat >on-host <<-'END'
		#!/bin/sh
		host=$1 cpu=$2
		shift 2
		exec ip netns exec "$host" taskset -c "$cpu" unshare --uts \
			sh -c 'hostname "$0" && exec "$@"' "$host" "$WALLPROF" record -q -o "job/$host.data" "$@"
	END
	cat >launch <<-'END'
		#!/bin/sh -e
		mount -t tmpfs none /run
		ip netns add one
		ip netns add two
		ip link add wire netns one type veth peer name wire netns two
		ip -n one address add 192.0.2.1/24 dev wire
		ip -n two address add 192.0.2.2/24 dev wire
		for host in one two; do
			ip -n $host link set lo up
			ip -n $host link set wire up
		done
		until ip -n two link show wire | grep -q 'state UP' && ip -n one link show wire | grep -q 'state UP'; do
			sleep 0.05
		done
		export MPIR_CVAR_NOLOCAL=1 UCX_TLS=tcp UCX_NET_DEVICES=wire
		exec mpiexec.mpich -n 1 ./on-host one 0 "$@" : -n 1 ./on-host two 1 "$@"
	END
	chmod +x on-host launch
	timeout 60 unshare --mount ./launch "$@" 3>&-
}

compile_for_two_hosts() {
	COMPILER=mpicc.mpich compile path/team.c -DMPI "$PROGRAMS/path/finalize_together.c" \
		-Wl,--export-dynamic-symbol=ucp_disconnect_nb
}

# skew FILE OFFSET DRIFT
skew() {
	"$TOOLS/skew" "$@" >skewed && mv skewed "$1"
}

@test "two hosts give the known answer only once their clocks are aligned" {
	record_two_hosts --hooks off -- "$(compile_for_two_hosts)" 28000
	measure_team 0.05
	skew job/two.data 3.25 0.02

	ask merge job
	assert_json '.alignment == "time-of-day" and [.hosts[].name] == ["one", "two"]'
	assert_near '.hosts[1].offset_ns' -3.25e9 1e5
	assert_near '.hosts[1].drift' 0.02 0.001
	assert_team_path
	ask ranks
	assert_json '[.ranks[] | [.rank, .host]] == [[0, "one"], [1, "two"]]'
	assert_json 'all(.ranks[]; .path_ns > 0)'
	ask info
	assert_json '.cpus == 2'

	# This way is off by as much as the ranks leave MPI_Init apart. test_cluster.c checks its answer.
	ask merge --align job job
	assert_near '.hosts[1].offset_ns' -3.25e9 0.5e9

	wallprof merge --align none job
	ask critical-path
	assert_between .wall_ns 3.25e9 60e9
	assert_contains "$(wallprof critical-path)" "clocks were not aligned"
}

@test "the PMPI library measures the clocks, and its edges cross hosts" {
	record_two_hosts -- "$(compile_for_two_hosts)" 28000
	measure_team 0.05
	skew job/two.data -0.75 -0.01

	ask merge job
	assert_json '.alignment == "pmpi"'
	assert_near '.hosts[1].drift' -0.01 0.001
	assert_team_path
	assert_json '.inferred_ns == 0'

	echo damaged >job/two.data
	run -0 wallprof merge --ranks 2 job
	assert_contains "$output" "job/two.data is left out"
	assert_contains "$(wallprof critical-path)" "these have no recording: 1."
}

blames_the_slow_rank() {
	ask ranks
	assert_json '(.ranks | max_by(.path_ns) | .rank) == 2'
	assert_json '(.ranks | max_by(.caused_wait_ns) | .rank) == 2'
	assert_json '[.calls[] | select(.name == "MPI_Waitall") | .late_rank] == [2]'
	ask critical-path
	# Of its 625 ms, the path may leave what other ranks spent waiting for a CPU.
	assert_between 'row("slow_device").total_ns + ([.states[] | select(.state == "runnable").path_ns] | add // 0)' \
		560e6 2e9
}

# bats test_tags=sanitize
@test "with the PMPI library, a halo exchange blames the one slow rank" {
	require_command mpicc.mpich
	record mpiexec.mpich -n 4 env LD_PRELOAD="$BUILD/libwallprof-mpi-mpich.so" \
		"$(COMPILER=mpicc.mpich compile path/halo.c)"
	blames_the_slow_rank
}

@test "the same with Open MPI" {
	require_command mpicc.openmpi
	record mpiexec.openmpi --allow-run-as-root --oversubscribe --host localhost:4 -n 4 \
		-x LD_PRELOAD="$BUILD/libwallprof-mpi-openmpi.so" \
		"$(COMPILER=mpicc.openmpi compile path/halo.c)"
	blames_the_slow_rank
}

@test "a job with the PMPI library runs unrecorded too" {
	require_command mpicc.mpich
	mpiexec.mpich -n 2 env LD_PRELOAD="$BUILD/libwallprof-mpi-mpich.so" \
		"$(COMPILER=mpicc.mpich compile path/halo.c)" 3>&-
}

@test "merge refuses what it cannot use, and keeps an earlier output" {
	"$TOOLS/generate" locks --events 500 -o one.data
	echo earlier >wallprof.data
	run -2 wallprof merge
	run -2 wallprof merge -o one.data one.data
	assert_contains "$output" "is also the output"
	run -1 wallprof merge absent.data
	assert_contains "$output" absent.data
	run -1 wallprof merge --align pmpi one.data
	assert_contains "$output" "was not made with the PMPI library"
	assert_equal "$(<wallprof.data)" earlier
	run -1 wallprof ranks -i one.data
	assert_contains "$output" "MPI launcher"
}
