#!/usr/bin/env bats
# Jobs under a real Slurm, with MPICH and Open MPI. One cluster serves all tests.

load ../helpers

setup_file() {
	require_root
	cd "$BATS_FILE_TMPDIR" || return
	cp "$(COMPILER=mpicc.mpich compile path/halo.c)" halo-mpich
	cp "$(COMPILER=mpicc.openmpi compile path/halo.c)" halo-openmpi
	cat >job.sh <<-'END'
		#!/bin/sh
		"$WALLPROF" record -q -o "$1" -- sh -c '/bin/true; mpiexec.mpich -launcher fork -hosts localhost -n 4 ./halo-mpich'
	END
	# The nodes share memory, which Open MPI would not use between them.
	export HWLOC_COMPONENTS=-gl OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo \
		OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
		UCX_TLS=self,sm
	timeout --kill-after=5 400 "$BATS_TEST_DIRNAME/cluster" "$ROOT/build/slurm" 3>&- <<-'END'
		attempt() { name=$1; shift; timeout 90 "$@" >$name.log 2>&1 && echo 0 >$name.status || echo $? >$name.status; }
		attempt mpich srun --mpi=pmi2 -N 2 --ntasks-per-node 2 "$WALLPROF" record -o mpich/ -- \
			env LD_PRELOAD="$ROOT/build/libwallprof-mpi-mpich.so" ./halo-mpich
		attempt openmpi srun --mpi=pmix -N 2 --ntasks-per-node 2 "$WALLPROF" record -o openmpi/ -- \
			env LD_PRELOAD="$ROOT/build/libwallprof-mpi-openmpi.so" ./halo-openmpi
		attempt hydra salloc -N 2 --ntasks-per-node 2 mpiexec.mpich -n 4 "$WALLPROF" record -o hydra/ -- ./halo-mpich
		attempt uneven srun -N 2 -n 5 "$WALLPROF" record -o uneven/ -- sh -c 'sleep 0.5; exit $((SLURM_PROCID == 3))'
		attempt batch sbatch --wait -N 1 -n 4 job.sh batch.data
		attempt shell srun --mpi=pmix -n 1 sh job.sh shell.data
	END
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# assert_status NAME STATUS
assert_status() {
	[[ $(cat "$1.status") == "$2" ]] || fail "status $(cat "$1.status"): $(cat "$1.log")"
}

# merge_job NAME RANKS: each node has left one file, and together they have every rank, in blocks.
merge_job() {
	assert_equal "$(echo "$1"/*)" "$1/one.data $1/two.data"
	wallprof merge "$1"
	ask ranks
	assert_json "[.ranks[].rank] | sort == [range($2)]"
	assert_json '.ranks | sort_by(.rank) | map(.host) | . == sort and unique == ["one", "two"]'
}

blames_the_slow_rank() {
	assert_json '(.ranks | max_by(.path_ns) | .rank) == 2'
	assert_json '[.calls[] | select(.name == "MPI_Waitall") | .late_rank] == [2]'
}

@test "srun with MPICH: one file a node, and the path crosses to the slow rank" {
	assert_status mpich 0
	merge_job mpich 4
	blames_the_slow_rank
}

@test "the same with Open MPI over PMIx" {
	assert_status openmpi 0
	merge_job openmpi 4
	blames_the_slow_rank
}

@test "mpiexec in an allocation starts one Slurm task a node, and its own ranks count" {
	assert_status hydra 0
	merge_job hydra 4
}

@test "nodes may have unlike numbers of ranks, and a rank's failure reaches srun" {
	assert_status uneven 1
	merge_job uneven 5
}

@test "what a batch script or a step's shell runs is no rank, but what mpiexec starts there is" {
	local name
	for name in batch shell; do
		assert_status $name 0
		"$TOOLS/dump" $name.data | grep -w exec >commands.txt
		assert_equal "$(grep -c 'rank' commands.txt)" 4
		ask ranks -i $name.data
		assert_json '[.ranks[].rank] | sort == [0, 1, 2, 3]'
	done
}
