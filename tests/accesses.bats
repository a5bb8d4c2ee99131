# wallprof accesses. No machine of the tests samples accesses; see also tests/unit/test_accesses.c.

load helpers

# bats test_tags=sanitize
@test "it names a falsely shared variable, or says how to get samples" {
	run -0 wallprof accesses -i "$ROOT/tests/fixtures/v1/levels.data"
	[[ $output =~ \ 2\ +false\ sharing\ +counters\ +solve\ +app.c:20 ]] || fail "$output"
	run -0 wallprof accesses -i "$ROOT/tests/fixtures/v1/story.data"
	assert_contains "$output" "-e accesses"
}

# perf gives a page fault's sample an address too, and a data source that says nothing. That source
# is replaced by a load from a line that another core had written.
@test "an imported address is named from the program's symbols" {
	require_root
	require_command perf
	perf record -q --no-buildid-cache --no-bpf-event -e page-faults:u -c 1 -d -W -- "$(compile touches.c)"
	read -r nothing _ < <(perf script -F data_src)
	perl -0777 -pe "BEGIN { \$old = pack 'Q', 0x$nothing } s/\\Q\$old/pack 'Q', 0x800842/ge" perf.data >mem.data
	wallprof import -q mem.data
	ask accesses
	assert_json '.data[0] | .name == "counters" and .sharing == "false" and .threads == 2
		and .function == "touch" and .samples >= 40'
}

@test "a machine that cannot sample accesses is recorded without them" {
	record -q -e accesses -- true
	run -0 wallprof counters
	[[ $output == *mem-loads* || $output == *ibs_op* ]] || fail "$output"
}
