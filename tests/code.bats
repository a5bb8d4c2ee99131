#!/usr/bin/env bats
# What is read from machine code: unwind rules, spin loops and imports. Needs no root.

load helpers

LINK_MODES=("" "-static" "-fuse-ld=lld -no-pie" "-fuse-ld=mold")

@test "every instruction of threads, signals, vfork, lazy binding and exit unwinds to the entry" {
	require_command ld.lld mold
	for flags in "${LINK_MODES[@]}"; do
		# shellcheck disable=SC2086 # several flags
		run -0 "$TOOLS/step_stacks" --late "$(compile stacks/tour.c $flags)"
		[[ $output =~ ^[0-9]{4,}\ steps,\ 0\ wrong$ ]] || fail "$flags: $output"
	done
}

# bats test_tags=sanitize
@test "so does every instruction of a program without unwind tables" {
	run -0 "$TOOLS/step_stacks" --late \
		"$(compile stacks/tour.c -DALIGNMENT=16 -g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer)"
}

# bats test_tags=sanitize
@test "so does every instruction of long assembly kernels, whichever part is met first" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	program=$(compile stacks/unrolled.c "$PROGRAMS/stacks/unrolled.s" -fno-omit-frame-pointer)
	for first in plain aligned; do
		run -0 "$TOOLS/step_stacks" --late "$program" "$first"
		[[ $output =~ ^[0-9]{4,}\ steps,\ 0\ wrong$ ]] || fail "$first: $output"
	done
}

@test "the dynamic loader's first instructions are a thread's entry" {
	local loader entry
	loader=$(readelf -l /bin/sh | sed -n 's/.*interpreter: \(.*\)]/\1/p')
	entry=$(readelf -h "$loader" | sed -n 's/.*Entry point address: *0x//p')
	assert_equal "$("$TOOLS/name_code" "$loader" | grep -A3 "^$entry " | grep -c ' entry$')" 4
}

# assert_loops LIBRARY: each function of loops.c shows what its prefix says, and nothing else.
assert_loops() {
	"$TOOLS/name_code" "$1" >listing
	assert_equal "$(sed -En 's/^[0-9a-f]+ ([a-z_]+)@[0-9]+ (pause|poll)\b.*/\1:\2/p' listing | sort -u | xargs)" \
		"pause_counted:pause pause_nops:pause pause_timed:pause pause_until:pause poll_either:poll poll_global:poll poll_ticket:poll"
	grep -q ' work_dispatch@[0-9]* callee=imported' listing || fail "the call's import is missing"
	grep -q ' imported@plt@0' listing || fail "the PLT stub has no name"
}

# bats test_tags=sanitize
@test "spin loops are told from loops that work, as gcc and clang compile them" {
	require_command clang
	assert_loops "$(compile stacks/loops.c -shared -fPIC)"
	assert_loops "$(compile stacks/loops.c -shared -fPIC -fcf-protection -Wl,-z,ibtplt -Os)"
	assert_loops "$(COMPILER=clang compile stacks/loops.c -shared -fPIC)"
}

# bats test_tags=sanitize
@test "atomics, stores, loads and streams are told apart, on x86-64 and arm64" {
	require_command clang ld.lld
	local arm64="clang --target=aarch64-linux-gnu -nostdlib -fuse-ld=lld -mno-outline-atomics" build
	for build in "gcc -O2" "gcc -O3" "gcc -Os" "clang -O2" "$arm64 -O1" "$arm64 -O2 -march=armv8.1-a"; do
		$build -g -shared -fPIC "$ROOT/tests/programs/stacks/accesses.c" -o accesses.so
		# The commonest kind in each function. An atomic may come with a load of its own.
		"$TOOLS/name_code" accesses.so | sed -En 's/^\w+ (\w+)@[1-9].* access=(\w+).*/\1:\2/p' |
			sort | uniq -c | sort -k1,1nr -k2,2 | awk -F '[ :]+' '!seen[$3]++ { print $3 ":" $4 }' | sort >kinds
		assert_equal "$build: $(xargs <kinds)" "$build: atomic_counter:atomic load_list:load store_fixed:store \
store_scattered:store store_updated:store stream_sum:stream stream_triad:stream"
	done
}

@test "the code after GOMP_single_start tells whether its block may be taken as serial" {
	local options
	for options in -O0 -O2 "-Os -fno-plt" "-O2 -fstack-protector-all -fcf-protection"; do
		# shellcheck disable=SC2086 # several words
		"$TOOLS/name_code" "$(compile openmp/singles.c -fopenmp -shared -fPIC $options)" >listing
		assert_equal "$options: $(sed -En 's/^\w+ ([a-z_]+).* block=(\w+).*/\1:\2/p' listing | sort | xargs)" \
			"$options: closed_call:closed closed_last:closed closed_region:closed open_call:open short_store:short"
	done
}

for_arm64() {
	COMPILER=clang compile stacks/loops.c --target=aarch64-linux-gnu -shared -fPIC -nostdlib \
		-fuse-ld=lld -mno-outline-atomics "$@"
}

# bats test_tags=sanitize
@test "the same on arm64, where a rule derived from the code agrees with the compiler's" {
	require_command clang ld.lld
	assert_loops "$(for_arm64)"
	"$TOOLS/name_code" "$(for_arm64 -g0 -fno-unwind-tables -fno-asynchronous-unwind-tables)" |
		sed -n 's/.* work_call@.*callee=imported //p' >derived
	"$TOOLS/name_code" "$(for_arm64)" | sed -n 's/.* work_call@.*callee=imported //p' >compiled
	assert_contains "$(cat compiled)" cfa=r31+
	assert_equal "$(cat derived)" "$(cat compiled)"
}
