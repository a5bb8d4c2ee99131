# The terminal UI, driven in a tmux server of its own.

load helpers
load tour

setup() {
	require_command tmux
	enter_scratch
	make_tour
}

teardown() {
	terminal kill-server 2>/dev/null || true
}

terminal() {
	LC_ALL=C.UTF-8 tmux -u -S socket -f /dev/null "$@" 3>&-
}

# open_view [NAME=VALUE...] [-- OPTION...]: at 80x24. Its exit status will be in the file `status`.
open_view() {
	local settings=(-u NO_COLOR LC_ALL=C.UTF-8 TERM=screen-256color)
	while (($#)) && [[ $1 != -- ]]; do
		settings+=("$1")
		shift
	done
	# shellcheck disable=SC2016 # for the inner shell
	terminal new-session -d -x 80 -y 24 \
		sh -c '"$@" 2>errors; echo $? >status' sh env "${settings[@]}" "$WALLPROF" view "${@:2}"
	see "q quit"
}

press() {
	terminal send-keys "$@"
}

shows() {
	terminal capture-pane -p >screen && ! grep -qF Computing screen && grep -qE -- "$1" screen
}

# see REGEX: waits until a line matches and nothing is being computed. Leaves the file `screen`.
see() {
	wait_until shows "$1" || fail "$(cat screen errors)"
}

# see_costs FUNCTION WEIGHT BESIDE [FILTER...]: its flat row has the shares that `report --json` has.
see_costs() {
	local name=$1 weight=$2 beside=$3 pattern='^' part key
	ask report "${@:4}"
	for part in self total; do
		for key in "$weight" "$beside"; do
			pattern+=$(printf '.*\\b%.1f%%' \
				"$(value "100 * row(\"$name\").${key}_${part}_ns / .selected.${key}_ns")")
		done
	done
	see "$pattern.* $name\$"
}

# select_phase END: the phases may not be known at the first try.
select_phase() {
	press P
	shows "Selected: 0.00 s to $1 s"
}

quit() {
	press q
	wait_until test -s status
	assert_equal "$(cat status errors)" 0
}

# bats test_tags=sanitize
@test "its numbers are those of report, under each selection" {
	open_view
	press 2
	see_costs setup wall cpu
	see_costs solve wall cpu
	press Tab '>' '>' Space '>' '>' '>' Left Space
	see "Selected: 1.60 s to 4.00 s"
	see_costs setup wall cpu --time 1.6..4
	press Escape
	see "The whole run"
	press Down t
	see_costs update wall cpu --thread holder
	press t m m
	see_costs solve cpu wall
	press 2 / memcpy Enter H
	see "libc.so.6 hidden"
	see_costs parse cpu wall --hide-module libc
	press / setup Enter f
	see_costs setup cpu wall --hide-module libc --function setup
	quit
}

@test "the timeline shows states and the path, and zooms" {
	open_view LC_ALL=C NO_COLOR=1
	see '^app --tour +X#{31}_{8}[=#]{16}\.{4}#{4}$'
	see '\|3 s +vwarm'
	see '^holder +1002 \| {39}[=#]{16}#{4}$'
	press c
	see '^CPU 3 +\| {39}={16}$'
	press c End + +
	see '^app --tour +[=#]{32}\.{16}#{15}X$'
	press 0 Home
	ask bottlenecks
	wait_until select_phase "$(printf '%.2f' "$(value '.phases[0].end_ns / 1e9')")"
}

# bats test_tags=sanitize
@test "from a wait, one key leads to its waker" {
	open_view
	press ']'
	see "blocked 800 ms \(timer\)"
	press w
	see "No thread of the program"
	press ']'
	see "blocked 400 ms \(lock table_lock\), woken by holder 1002"
	press w
	see "6.00 s  holder 1002  running"
	see "in update tour.c:15"
	press b
	see "5.60 s  app 1001  blocked"
	press p
	see "5.60 s  holder 1002 .* on the path"
	quit
}

# bats test_tags=sanitize
@test "trees open, and search finds a call inside a closed one" {
	open_view
	press 3 Left
	see "▸ main$"
	press / leaf Enter a
	see "400 ms .* 20 +statement_20"
	press 4 Down Enter
	see "800 ms .* parse$"
	press 5 Enter
	see "3.20 s .* from main$"
	press 6 Down Down Right
	see "^12.5%  800 ms  nap"
	press Enter
	see "^▏nap$"
	press / nothing Enter
	see "No row matches 'nothing'"
	quit
}

@test "findings, locks and what-if agree with their commands" {
	open_view
	ask bottlenecks
	see "Gain $(printf '%.2f s' "$(value '.findings[0].gain_ns / 1e9')")"
	press 1 / "Sleep in" Enter Enter
	see "800 ms .* 7 +statement_7"
	press 7
	see table_lock
	ask what-if --speedup setup=4
	press 2 x 4 Enter
	see "$(printf '%.2f s' "$(value '.predicted_ns / 1e9')")"
	press x soon Enter
	see "'soon' is not a factor"
}

@test "a finding leads to its stretch of the timeline" {
	open_view
	press 1 / "Sleep in" Enter v
	see "Stretch 1 of 1 takes 800 ms"
	see "^3.60 s  app 1001  blocked 800 ms"
	press Escape 0
	see "Space select"
}

@test "the last tab says where the CPU time went, and a lock what ran under it" {
	open_view
	press 9 o
	see "CPU time"
	see "serial.* setup"
	press 7 End
	see "400 ms +100.0% +update"
	see "app 1001 waited 400 ms for holder 1002"
}

@test "the last tab has a build's targets, and what limits more CPUs" {
	"$TOOLS/generate" build --events 500
	open_view
	press 9 o
	see "The longest chain"
	see "% +ld -o app"
	press End
	see "256 .* a dependency chain"
}

@test "hostile names stay text, with colour and without" {
	open_view
	press 2 Tab '>' '>' '>' '>' '>' Down Down
	see '^4.05 s  e\\x1b\[31m"\\</script>%n\\xff\\x0a\\u202e日本 1003  running'
	terminal capture-pane -pe >styled
	grep -qF $'\e[38;5;208m' styled
	refute_contains "$(<styled)" $'\e[31m'
	quit
	rm status
	wait_until eval '! terminal has-session 2>/dev/null'

	open_view LC_ALL=C NO_COLOR=1
	for tab in 1 2 3 4 5 6 7 8 9; do
		press "$tab" / "none$tab" Enter
		see "No row matches 'none$tab'"
		iconv -f ASCII screen >/dev/null
		refute_contains "$(terminal capture-pane -pe)" $'\e[38'
	done
}

@test "it follows the terminal's size" {
	open_view
	press 2
	terminal resize-window -x 140 -y 40
	see "setup +app +tour.c:3$"
	terminal resize-window -x 20 -y 5
	see "^Needs 40x12"
	press Down End Tab + Space 6 Down 2
	terminal resize-window -x 50 -y 14
	see "2 Flat"
	terminal resize-window -x 80 -y 24
	press '?'
	see "jump to the thread that ended this wait"
	press q
	see "^1Findings 2 Flat .* 9More$"
	quit
}

@test "filters and caveats carry over from the command line" {
	head -c -1 wallprof.data >cut.data
	open_view -- -i cut.data --process helper
	press 2
	see "Selected: --process helper"
	see "^1 note \(press \?\): "
	refute_contains "$(<screen)" holder
}

@test "it says how much of the path is a guess" {
	open_view -- -i "$ROOT/tests/fixtures/v1/node0.data"
	see "^2 notes \(press \?\): "
	press '?'
	see "Note: 50.0% of the path is waiting for a thread that could not be"
}

@test "without a terminal it says what to use" {
	run -1 wallprof view
	assert_contains "$output" "wallprof report"
}

@test "a region shows under the cursor, and can be sped up but has no source" {
	open_view -- -i "$ROOT/tests/fixtures/v1/story.data" --time 20ms..40ms
	see '\[region solve\] in pthread_mutex_lock'
	press 2 / '[region' Enter
	see '% +\[region solve\]'
	press a
	see "A region has no source"
	press x Enter
	see "With \[region solve\] 2x faster"
	press Escape
	see "Tab timeline"
	quit
}
