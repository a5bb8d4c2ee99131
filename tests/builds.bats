#!/usr/bin/env bats
# The graphs of real ninja and make, as `record` keeps them and `targets` shows them.
# shellcheck disable=SC2016 # for make and ninja

load helpers
load accounts

# assert_targets NAMES CHAIN: all were matched to the graph. Other jobs are short enough beside the
# chain's that a busy machine does not make another the longest.
assert_targets() {
	ask targets
	assert_equal "$(value '[.targets[].name] | sort | join(" ")')" "$1"
	assert_equal "$(value '[.chain[].name] | join(" ")')" "$2"
}

write_ninja() {
	mkdir out
	cat >out/build.ninja <<-'END'
		rule job
		  command = sleep $seconds && touch $out
		seconds = 0
		build app: job part || generated
		build part: job
		build generated: phony table
		build table: job
		  seconds = 0.4
	END
}

# The top makefile has what a dry run must not run again: $(shell), a "+" line and a sub-make.
write_makefiles() {
	mkdir sub
	cat >Makefile <<-'END'
		PARSED := $(shell echo parsed >>log)
		NAP = $(shell echo 0.4)
		app: part lib ; +echo linked >>log
		part: ; @true $(FROM_ENVIRONMENT)
		lib: ; cd sub && $(MAKE) NAP=$(NAP)
	END
	printf '%s\n' 'lib.a: x.o ; @true $@' '%.o: %.c ; @sleep $(NAP)' >sub/Makefile
	touch sub/x.c
}

require_landlock() {
	python3 -c 'import ctypes; exit(ctypes.CDLL(None).syscall(444, 0, 0, 1) < 1)' || skip "needs Landlock"
}

# bats test_tags=sanitize
@test "ninja's graph is kept in the recording, even of one job at a time" {
	require_command ninja
	write_ninja
	record -q -- ninja -j1 -C out
	rm -r out
	assert_targets "app part table" "table app"
	assert_json '.slots == 1 and .chain[0].arguments == ["sleep", "0.4"] and .chain[0].time_ns >= 0.4e9'
	run -0 wallprof targets
	assert_contains "$output" "3 targets"
	refute_contains "$output" guessed
}

# bats test_tags=sanitize
@test "make is asked as the user, in each folder, and changes nothing then" {
	require_landlock
	add_tester
	write_makefiles
	as_tester env FROM_ENVIRONMENT=yes wallprof record -q --sudo -- make -j2
	assert_equal "$(xargs <log)" "parsed linked"
	assert_targets "app lib.a part x.o" "x.o lib.a app"
	assert_json '.slots == 2'
}

@test "another user's makefile is not run" {
	add_tester
	write_makefiles
	chown "$TESTER_ID" sub
	record -q -- "${AS_TESTER[@]}" make -j2 -C sub NAP=0.5
	ask targets
	assert_json '.guessed_targets == 2 and any(.caveats[]; test("another user"))'
}

@test "--no-args and --build-graph off keep no graph, and targets says that it guesses" {
	require_command ninja
	write_ninja
	for flag in --no-args --build-graph=off; do
		rm -f out/part
		record -q "$flag" -- ninja -C out part
		ask targets
		assert_json '.guessed_targets == 1 and .targets[0].name == null'
		assert_contains "$(wallprof targets)" guessed
	done
}

@test "targets refuses a run that is no build, and filters" {
	"$TOOLS/tour" wallprof.data
	run -1 wallprof targets
	assert_contains "$output" "no make, ninja or cargo"
	run -2 wallprof targets --time 1s..
}
