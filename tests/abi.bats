#!/usr/bin/env bats
# What programs that were built against a release rely on. A symbol may be added to the lists in
# tests/fixtures, but never taken away.

load helpers

BUILT=${WALLPROF%/*}
V1=$ROOT/tests/fixtures/v1

# exported NM_FLAG LIBRARY: its symbols, each with T for code or B for data.
exported() {
	nm "$1" --defined-only "$2" | awk 'NF == 3 { print $3, $2 }' | LC_ALL=C sort
}

@test "both libraries export the released symbols, which are the header's" {
	exported -D "$BUILT/libwallprof.so" | diff "$V1/libwallprof.symbols" -
	exported -g "$BUILT/libwallprof.a" | diff "$V1/libwallprof.symbols" -
	grep -oP '^(?!static)\w.*\b\Kwallprof_\w+(?=[(;])(?<!_meter)' "$ROOT/lib/wallprof.h" | LC_ALL=C sort |
		diff <(cut -d' ' -f1 "$V1/libwallprof.symbols") -
}

@test "the shared library keeps its soname, and needs libc alone" {
	assert_equal "$(objdump -p "$BUILT/libwallprof.so" |
		awk '/NEEDED|SONAME/ && !/ld-linux/ { print $1, $2 }' | xargs)" "NEEDED libc.so.6 SONAME libwallprof.so.1"
}

@test "each PMPI library exports the released wrappers, and only names of MPI" {
	require_command mpicc
	for library in "$BUILT"/libwallprof-mpi*.so; do
		exported -D "$library" >symbols
		assert_equal "$(LC_ALL=C comm -23 "$V1/libwallprof-mpi.symbols" symbols)" ""
		assert_equal "$(grep -v '^P\?MPI_\|^mpi_' symbols)" ""
	done
}

@test "the header's types, layouts and constants, and the protocol, are the released ones" {
	gcc -fsyntax-only -I"$ROOT" "$PROGRAMS/library/abi.c"
	assert_equal "$(strings "$BUILT/libwallprof.so" | grep '^wallprof/' | sort | xargs)" \
		"wallprof/channel/1/%d wallprof/orders/1/%d"
}

@test "the header compiles alone, from C99 and from C++11 on" {
	require_command g++
	for standard in c99 c17 c++11 c++20; do
		gcc -x "${standard%%[0-9]*}" -std="$standard" -fsyntax-only -pedantic -Wall -Wextra -Werror - \
			<<<"#include \"$ROOT/lib/wallprof.h\""
	done
}
