#!/usr/bin/env bats
# wallprof-record, from `make static`.

load helpers
load accounts

RECORDER=$ROOT/build/static/wallprof-record

setup_file() {
	make --silent -C "$ROOT" -j"$(nproc)" static
}

@test "it is one file of at most 5 MB" {
	(($(stat -c %s "$RECORDER") <= 5000000))
	run -0 readelf --program-headers "$RECORDER"
	refute_contains "$output" INTERP
}

@test "it records where there is no library, and the names are added elsewhere" {
	require_root
	mkdir -p target/{proc,sys} debug
	cp "$RECORDER" target/
	cp "$(compile busy.c -static)" debug/
	strip -o target/busy debug/busy
	run -0 unshare --mount --propagation private sh -c 'mount -t proc proc target/proc &&
		mount --rbind /sys target/sys && exec chroot target /wallprof-record -o /run.data /busy 0.2'
	assert_contains "$output" "events, 0 lost"

	ask info -i target/run.data
	assert_between '.complete_stacks / .stacks' 0.95 1
	ask critical-path -i target/run.data
	assert_json 'share("keep_busy"; "total_ns") == 0'
	ask critical-path -i target/run.data --symbols debug
	assert_between 'row("keep_busy").total_ns' 0.1e9 1e11
}

@test "it serves a user through sudo, in both ways" {
	WALLPROF=$RECORDER add_tester
	run -0 as_tester wallprof -q --sudo id -u
	assert_equal "$output" "$TESTER_ID"
	run -0 as_tester sudo wallprof record -q id -G
	assert_equal "$output" "$TESTER_ID $TESTER_EXTRA_GROUP"
}

@test "its notices cover the libraries in it" {
	local name
	for name in "wallprof authors" libbpf-dev libc6-dev libdw-dev libglib2.0-dev libzstd-dev \
		libzydis-dev "GNU LESSER GENERAL PUBLIC LICENSE"; do
		grep -qF "$name" "$RECORDER.LICENSES" || fail "no notice for $name"
	done
}
