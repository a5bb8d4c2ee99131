#!/usr/bin/env bats
# The MPI profile of `ranks`, for each kind of call, language and MPI.

load helpers

export HWLOC_COMPONENTS=-gl

# record_job FLAVOUR COMPILER SOURCE
record_job() {
	require_command "$2.$1"
	local launcher=("mpiexec.$1")
	[[ $1 == mpich ]] || launcher+=(--allow-run-as-root --oversubscribe --host localhost:2)
	"$2.$1" -O1 -g -o job "$PROGRAMS/path/$3"
	record "${launcher[@]}" -n 2 ./job
	ask ranks
}

# assert_call CALLER NAME CONDITION: it holds for some site of that call.
assert_call() {
	assert_json "any(.calls[]; .caller == \"$1\" and .name == \"$2\" and $3)"
}

profiles_each_kind_of_call() {
	record_job "$1" mpicc mpi_calls.c
	local waits='.late_rank == 1 and .peer_wait_ns > 0 and .peer_wait_ns <= .time_ns'
	assert_call persistent MPI_Wait ".count == 4 and .bytes == 1600 and $waits"
	assert_call nonblocking MPI_Iallreduce '.count == 2 and .bytes == 64'
	assert_call nonblocking MPI_Wait "$waits"
	assert_call probe MPI_Probe ".count == 1 and $waits"
	assert_call checkpoint MPI_File_open '.count == 2'
	assert_call checkpoint MPI_File_write_at_all '.count == 2 and .bytes == 1600'
	# A collective write need not wait for the other ranks. Under Open MPI, only the close does.
	assert_json "any(.calls[]; (.name | test(\"File_(write_at_all|close)\")) and $waits)"
	assert_call flood MPI_Allreduce '.count == 400000 and .bytes == 3200000'
	assert_call flood MPI_Barrier "$waits"
	assert_json '.traffic == [{from: 1, to: 0, messages: 3, bytes: 1680}]'
	run -0 wallprof ranks
	assert_contains "$output" "400,000"
	ask info
	assert_json '.events < 400000'
}

profiles_fortran() {
	record_job "$1" mpif90 mpi_calls.f90
	assert_json '[.calls[] | select(.name == "MPI_Send") | [.line, .count, .bytes]] | sort ==
		[[6, 3, 120], [18, 3, 120]]'
	assert_json '.traffic == [{from: 1, to: 0, messages: 6, bytes: 240}]'
}

@test "each kind of call is counted and matched, under MPICH" {
	profiles_each_kind_of_call mpich
}

@test "each kind of call is counted and matched, under Open MPI" {
	profiles_each_kind_of_call openmpi
}

@test "Fortran's calls are counted at their own lines, under MPICH" {
	profiles_fortran mpich
}

@test "Fortran's calls are counted at their own lines, under Open MPI" {
	profiles_fortran openmpi
}
