# The command line: what is promised of it, its help, its mistakes and its exit statuses.

load helpers

setup() {
	enter_scratch
	"$TOOLS/tour" wallprof.data
}

commands() {
	wallprof --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

# choices WORD...: prints the values that the last word takes, if it takes a fixed set.
choices() {
	wallprof "$@" '?' --no-such-option 2>&1 | sed -n 's/^  Choose one of: \(.*\)\.$/\1/p' | tr -d ,
}

# offered: a line for each command, each spelling of an option ("=" if it takes a value), and each
# value of those that take a fixed set.
offered() {
	local command option long value
	local -A takes_anything
	for command in $(commands); do
		echo "$command"
		for option in $(wallprof help "$command" | sed -En '
			s/^  (-., |    )(--[a-z-]+) [A-Z][^ ]*( .*)?$/\1\2=/p; t
			s/^  (-., |    )(--[a-z-]+).*/\1\2/p' | tr -d ' '); do
			echo "$command $option"
			[[ $option == *= && -z ${takes_anything[$option]-} ]] || continue
			takes_anything[$option]=yes
			long=${option#*,}
			for value in $(choices "$command" "${long%=}"); do
				echo "$command $long$value"
				takes_anything[$option]=
			done
		done
	done
	for value in $(wallprof ctl '?' 2>&1 | sed -n 's/^  Choose one of: //p' | tr -d ,.); do
		echo "ctl $value"
	done
}

@test "the commands, options and values are those that are promised" {
	diff <(grep -v '^#' "$ROOT/tests/promised/commands.txt" | sort) <(offered | sort) ||
		fail "'<' breaks a promise. Add what is new ('>') to tests/promised/commands.txt."
}

# Those that would start something are only parsed. The others get as far as their missing file.
@test "every command's help has examples, and they are accepted" {
	rm wallprof.data
	mkdir src
	for command in $(commands); do
		examples=$(wallprof help "$command" | sed '1,/^Examples:/d')
		assert_contains "$examples" "wallprof $command"
		while read -r example; do
			mapfile -t words < <(xargs printf '%s\n' <<<"${example%% | *}" | sed '/^--$/,$d')
			case ${words[1]} in
			record | stat | scale | doctor) run -0 "${words[@]}" --help ;;
			*) run -1 "${words[@]}" ;;
			esac
		done <<<"$examples"
	done
}

@test "help and the version, in each spelling" {
	assert_equal "$(wallprof help)" "$(wallprof -h)"
	assert_equal "$(wallprof help help)" "$(wallprof --help)"
	assert_equal "$(wallprof help locks)" "$(wallprof locks -h)"
	[[ $(wallprof --version) =~ ^wallprof\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
	assert_equal "$(wallprof version)" "$(wallprof --version)"
	run -2 --separate-stderr wallprof
	assert_equal "$output" ""
}

@test "a value may be joined to its option, and options may follow operands" {
	expected=$(wallprof report --limit 2 --thread holder)
	assert_equal "$(wallprof report -n2 -tholder)" "$expected"
	assert_equal "$(wallprof report --limit=2 -t holder)" "$expected"
	assert_equal "$(wallprof annotate setup --json)" "$(wallprof annotate --json -- setup)"
	assert_equal "$(wallprof stat -I0 -o log echo --json -p)" "--json -p"
}

@test "a mistake exits with 2, and says what to write" {
	while IFS='|' read -r arguments expected; do
		read -ra words <<<"$arguments"
		run -2 wallprof "${words[@]}"
		assert_contains "$output" "$expected"
	done <<-END
		reprot|did you mean 'report'
		help reprot|did you mean 'report'
		top|wallprof stat -p
		report --wieght=cpu|did you mean '--weight'
		report --lim 3|did you mean '--limit'
		report -input x|did you mean '--input'
		report --view topdown|did you mean 'top-down'
		report --weight heavy|wall, path, cpu, off-cpu
		report --json=yes|takes no value
		report -n|needs a value
		report --limit many|whole number from 0
		report --limit -1|whole number from 0
		report --limit 99999999999999999999|whole number from 0
		report --percent-limit 101|from 0 to 100
		report old.data|-i FILE
		annotate setup --source nowhere|needs a directory
		critical-path --to @1h|lasted 6.40 s
		diff -i a b c|choose one
		diff --fail-if-slower nan a|a percentage
		export --format html --max-size 20|with a unit
		record -g true|always recorded
		record -F0 true|from 1 to
		record --delay 500 true|500ms or 500s
		record --buffer-size 2G true|up to 1G
		stat -e faults,cylces:u true|did you mean 'cycles'
		merge job -o job/|name of a file
		ctl stauts|did you mean 'status'
	END
}

@test "a file that cannot answer exits with 1, with --json too, and prints nothing" {
	: >empty
	echo text >foreign
	head -c 30 wallprof.data >cut.data
	for arguments in "info -i "{missing,empty,foreign,.} "bottlenecks -i cut.data" ranks regions counters; do
		read -ra words <<<"$arguments"
		for json in "" --json; do
			run -1 --separate-stderr wallprof "${words[@]}" $json
			assert_equal "$output" ""
		done
	done
}

@test "a slower run exits with 3" {
	"$TOOLS/generate" -o short.data --events 100 locks
	run -3 wallprof diff --fail-if-slower 5% short.data
	run -0 wallprof diff --fail-if-slower 5% wallprof.data short.data
}

@test "a watched command's status is passed on" {
	touch plain
	run -7 wallprof stat -- sh -c 'exit 7'
	run -143 wallprof stat -- sh -c 'kill $$'
	run -125 wallprof stat -o missing/log -- true
	run -126 wallprof stat -- ./plain
	run -127 wallprof stat -- ./missing
}

@test "lost output is a failure, and a reader that leaves gets no complaint" {
	to_full_disk() { wallprof "$@" >/dev/full; }
	run -1 to_full_disk report --json
	assert_contains "$output" "cannot write to standard output"
	"$TOOLS/generate" --events 100000 handoffs
	env --default-signal=PIPE "$WALLPROF" critical-path --json 2>errors | head -c 1
	assert_equal "$(<errors)" ""
}

@test "messages are plain ASCII without a UTF-8 locale" {
	LC_ALL=C run -0 wallprof export --format folded
	[[ $output =~ ^Wrote\ wallprof.folded\ \([0-9.]+\ (kB|bytes)\) ]]
	LC_ALL=C run -1 wallprof export --format html --max-size 2K
	assert_contains "$output" "2.0 kB"
	LC_ALL=C run -1 wallprof merge missing
	refute_contains "$output" '\u'
}

@test "merge keeps an earlier recording, as record and import do" {
	mkdir job
	"$TOOLS/make_job" job 2 2
	cp wallprof.data earlier
	wallprof merge job
	cmp earlier wallprof.data.old
	assert_equal "$(stat -c %a wallprof.data)" 600
}

@test "what-if warns of a filter that changes nothing" {
	run -0 wallprof what-if --cpu 1
	assert_contains "$output" "--cpus N"
}
