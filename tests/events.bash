# Assertions on a recording's events, as tests/tools/dump prints them: `load events`.

export LC_ALL=C # for speed

# list_events FILE: keeps the listing for the functions below.
list_events() {
	"$TOOLS/dump" "$1" >events.txt
}

# Until its exec the command runs the recorder's code, whose stacks are not kept.
drop_events_before_exec() {
	sed -i '1,/^[0-9]* exec /d' events.txt
}

# play PROGRAM SCENARIO [OPTION...]: records a scenario of tests/programs/collector/PROGRAM.c.
play() {
	record -q "${@:3}" -- "$(compile "collector/$1.c" -g0)" "$2"
	list_events wallprof.data
}

# events PATTERN: prints the events that match the extended regular expression after their time.
events() {
	grep -E "^[0-9]+ $1" events.txt || true
}

# field NAME PATTERN: prints the distinct values that the field has in those events. If there are
# none it prints a sentence, so that two missing fields do not compare as equal.
field() {
	events "$2" | grep -oE " $1=[^ ]*" | cut -d= -f2- | sort -u | grep . || echo "no $1 in '$2'"
}

# assert_count PATTERN LOW [HIGH]: HIGH is LOW unless given, and `-` sets no limit.
assert_count() {
	local count high=${3:-$2}
	count=$(events "$1" | wc -l)
	[[ $high != - ]] || high=$count
	((count >= $2 && count <= high)) ||
		fail "$count events match '$1', not $2 to $high:"$'\n'"$(cut -c 1-150 events.txt | head -n 80)"
}

# assert_whole: nothing was lost, and 99% of the stacks are complete.
assert_whole() {
	assert_count lost 0
	ask info
	assert_json '.lost_events == 0 and .truncated == false and .complete_stacks >= 0.99 * .stacks'
}

# assert_on_path FUNCTION...: most of the 60 ms that each of them computes is on the critical path.
assert_on_path() {
	local name
	ask critical-path
	for name; do
		assert_between "[row(\"$name\").total_ns] | add" 40e6 60e9
	done
}
