# The progress line. Each command is held up by a FIFO until the line shows, so nothing is timed.

load helpers

WIPE=$'\r\e[K'

setup() {
	require_command script
	enter_scratch
	"$TOOLS/generate" -o run.data --events 30000 locks
	mkfifo fifo
}

teardown() {
	[[ -z ${terminal-} ]] || kill "$terminal" 2>/dev/null || true
}

# start COMMAND: runs the shell command on a terminal of 50 columns, whose output goes to `screen`.
start() {
	TERM=xterm NO_COLOR=1 script -qefc "stty cols 50; $1" /dev/null </dev/null >screen 3>&- &
	terminal=$!
}

# shows TEXT
shows() {
	wait_until grep -q "$1" screen
}

# finish [STATUS]: also checks that no line was too wide, and sets `rest` to what follows the last.
finish() {
	local status=0
	wait "$terminal" || status=$?
	terminal=
	assert_equal "$status" "${1:-0}"
	(($(tr '\r' '\n' <screen | sed -n 's/\x1b\[K$//p' | LC_ALL=C.UTF-8 wc -L) < 50))
	assert_contains "$(<screen)" "$WIPE"
	rest=$(<screen)
	rest=${rest##*"$WIPE"}
	refute_contains "$rest" $'\e[K'
}

@test "each step of bottlenecks is shown, and the line is wiped before the answer" {
	start "$WALLPROF bottlenecks -i fifo"
	shows "s  Reading the recording"
	cat run.data >fifo
	finish
	shows "Finding the critical path"
	shows "Replaying each possible change"
	assert_contains "$rest" "Where the CPU time went"
}

@test "what-if shows its replay, and goes on while it writes to a file" {
	start "$WALLPROF what-if -i fifo --cpus 2 --json >answer.json"
	shows Reading
	cat run.data >fifo
	finish
	shows Replaying
	shows Writing
	assert_json '.cpus == 2'
}

@test "export shows how far it has got" {
	start "$WALLPROF export -i run.data --format chrome -o fifo"
	{
		shows 'Writing the trace *[0-9]*% \['
		jq -e .traceEvents >/dev/null
	} <fifo
	finish
}

@test "merge shows both of its steps" {
	mkdir job
	"$TOOLS/make_job" job 2 2
	start "$WALLPROF merge fifo job"
	shows "Reading the recordings"
	: >fifo
	finish
	shows Merging
	assert_contains "$rest" "fifo is left out"
}

@test "import shows the line, which is wiped before an error" {
	start "$WALLPROF import fifo"
	shows Importing
	echo text >fifo
	finish 1
	[[ $rest == "wallprof: cannot import"* ]]
}

# The second command starts later, so the first would have drawn its line by the time that one has.
@test "a standard error that is no terminal gets no line" {
	mkfifo later
	wallprof info -i fifo >/dev/null 2>errors 3>&- &
	plain=$!
	start "$WALLPROF info -i later"
	shows "2 s  Reading"
	tee fifo <run.data >later
	finish
	wait "$plain"
	assert_equal "$(<errors)" ""
}
