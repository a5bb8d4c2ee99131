#!/usr/bin/env bats
# The forms in which distributions and build systems ship symbols and debug information.

load helpers
load stacks

# assert_inlined FILE: the file's code has names, lines and inlined calls, and no note.
assert_inlined() {
	run -0 --separate-stderr "$TOOLS/name_code" "$1" cloned
	[[ $output =~ cloned@[1-9][0-9]*\;outer_inlined@[1-9] ]] || fail "no inlined call in: $output"
	assert_equal "${stderr-}" ""
}

# assert_note FILE PART
assert_note() {
	assert_contains "$("$TOOLS/name_code" "$1" 2>&1 >/dev/null)" "$2"
}

# with_debugdata FILE: makes `program`, stripped, with that file as its .gnu_debugdata.
with_debugdata() {
	objcopy --strip-all --add-section ".gnu_debugdata=$1" "$(compile stacks/places.c)" program
}

# bats test_tags=sanitize
@test ".gnu_debugdata names the functions that are not exported" {
	objcopy --only-keep-debug "$(compile stacks/places.c)" mini
	objcopy --strip-all --keep-symbol nap mini
	xz mini
	with_debugdata mini.xz
	assert_contains "$("$TOOLS/name_code" program nap)" 'nap@0 callee=usleep'
}

# bats test_tags=sanitize
@test "a .gnu_debugdata that is cut, is no ELF file or is too large gets a note" {
	xz -0 <"$(compile stacks/places.c)" | head -c 500 >cut.xz
	echo text | xz >text.xz
	{ cat "$(compile stacks/places.c)" && head -c 65M /dev/zero; } | xz -0 >large.xz
	for file in cut.xz text.xz large.xz; do
		with_debugdata $file
		assert_note program '.gnu_debugdata is damaged, or too large'
	done
}

# bats test_tags=sanitize
@test "dwz's common file is found by a relative link, and missed with a note" {
	mkdir bin share
	cp "$(compile stacks/places.c)" bin/one
	cp bin/one bin/two
	dwz --multifile share/common --relative bin/one bin/two
	assert_inlined bin/one
	rm share/common
	assert_note bin/one '../share/common, which is missing'
}

# bats test_tags=sanitize
@test "sections that are compressed with zstd are read" {
	objcopy --compress-debug-sections=zstd "$(compile stacks/places.c)" program
	assert_contains "$(readelf --section-details program)" ZSTD
	assert_inlined program
}

# bats test_tags=sanitize
@test "a DWARF package stands in for the .dwo files, and without either there is a note" {
	gcc -O2 -gdwarf-4 -gsplit-dwarf -pthread "$PROGRAMS/stacks/places.c" -o program
	dwp -e program
	rm ./*.dwo
	assert_inlined program
	rm program.dwp
	assert_note program .dwo
}

@test "a debug file is found under its container's root" {
	require_root
	cp "$(sleeper contained -DNAP_US=400000)" program
	split_debug program
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -ec 'mount -t tmpfs none /usr/lib/debug
		install -D program.debug "/usr/lib/debug/.build-id/$0.debug"
		touch ready
		exec sleep 100' "$(build_id program | sed 's|..|&/|')" 3>&- &
	CONTAINER=$!
	wait_until test -e ready
	record nsenter --target "$CONTAINER" --mount "$PWD/program"
	assert_stack ';main;run;contained;usleep'
}

@test "a stack goes through assembly that has no unwind table, by its frame pointer" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	record "$(sleeper outer "$PROGRAMS/stacks/bare.s" -Wl,--wrap=usleep)"
	assert_stack '^_start;.*;main;run;outer;__wrap_usleep;usleep'
}

teardown() {
	[[ -z ${CONTAINER-} ]] || kill "$CONTAINER"
}
