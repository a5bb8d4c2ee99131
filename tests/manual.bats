#!/usr/bin/env bats
# The man pages and the completions, against what wallprof itself says. --help is read here by
# other means than man/help-table's, so that a mistake in that shows.

load helpers

setup_file() {
	export BUILT=${WALLPROF%/*}
	MAKEFLAGS='' make -s -C "$ROOT" manual BUILD="${BUILT#"$ROOT/"}"
}

commands() {
	wallprof --help | grep -oP '^  \K[a-z][-a-z]*(?=  )' | sort
}

# The flags that head the entries of a --help or of a rendered page.
entries() {
	grep -oP '^ {2,7}\K(-\w, )?--[a-z][-a-z]*(?=$| \S*[A-Z|]|  )' | tr -s ', ' '\n' | sort
}

flags() {
	wallprof "$1" --help | entries
}

# render PAGE: each paragraph on one line. It fails if groff warns.
render() {
	LC_ALL=C MANWIDTH=900 man --warnings --local-file "$BUILT/man/$1" 2>warnings.txt
	[[ ! -s warnings.txt ]] || fail "$1: $(cat warnings.txt)"
}

# press_tab SHELL <LINES: writes a JSON object for each line to answer.json.
press_tab() {
	local setup="source $BUILT/completion/wallprof.bash"
	[[ $1 != bash-completion ]] || setup="source /usr/share/bash-completion/bash_completion; $setup"
	if [[ $1 == zsh ]]; then
		install -D "$BUILT/completion/wallprof.zsh" functions/_wallprof
		setup="fpath=($PWD/functions \$fpath); autoload -U compinit; compinit -uD"
	fi
	"$ROOT/tests/tools/press_tab.py" "${1%-completion}" "$setup" >answer.json
}

# assert_completes SHELL <LINES: each is TYPED|ADDED, and Tab must add just that, spaces aside.
assert_completes() {
	tee cases.txt | cut -d'|' -f1 | press_tab "$1"
	diff <(tr -d '|' <cases.txt | sed 's/ *$//') <(value .line | sed 's/ *$//')
}

@test "each command has a page and each page a command, and wallprof(1) lists them" {
	(($(commands | wc -l) >= 20))
	diff <(commands) <(basename -s .1.scd "$ROOT"/man/wallprof-*.1.scd | cut -d- -f2- | sort)
	render wallprof.1 >page.txt
	diff <(commands) <(grep -oP '^ {7}wallprof-\K[-a-z]+(?=\(1\)$)' page.txt | sort)
}

@test "a command's page has the flags, words and examples of its --help, and no other flag" {
	for command in $(commands); do
		render "wallprof-$command.1" >page.txt
		assert_equal "$(flags "$command" | grep -c .)" \
			"$(wallprof "$command" --help | grep -oP '^  (-\w, |    )--' | grep -o -- '-\w\|--' | wc -l)"
		diff <(flags "$command") <(entries <page.txt)
		wallprof "$command" --help | grep -v '^[A-Z][^.]*:$' | sed 's/^Usage://' >help.txt
		assert_equal "$(comm -23 <(tr -s ' ' '\n' <help.txt | sort -u) <(tr -s ' ' '\n' <page.txt | sort -u))" ''
	done
}

@test "the pages' own text names only flags, commands and documents that exist" {
	all=$(for command in $(commands); do flags "$command"; done)
	for page in "$ROOT"/man/*.1.scd; do
		while read -r flag; do
			grep -qxe "$flag" <<<"$all"$'\n--version' || fail "$page: no command has $flag"
		done < <(grep -oP '(?<![-\w])--[a-z][-a-z]*' "$page")
	done
	grep -ohP '\*wallprof-\K[-a-z]+(?=\*\(1\))|^wallprof \K[a-z][-a-z]*' "$ROOT"/man/*.scd | sort -u >named.txt
	assert_equal "$(comm -23 named.txt <(commands))" ''
	grep -oh 'docs/[-a-z]*\.md' "$ROOT"/man/*.scd | (cd "$ROOT" && xargs ls)
}

@test "the README lists every page, and each link to a heading holds" {
	cd "$ROOT"
	assert_equal "$(grep -oP '\(\Kdocs/[-a-z]+\.md' README.md | sort -u)" "$(printf '%s\n' docs/*.md | sort)"
	headings=$(grep -P '^#+ ' docs/*.md | sed -E 's/^docs.//; s/:#+ /#/; s/ /-/g' |
		sed -E ':again; s/(#.*)[^-_[:alnum:]]/\1/; t again' | tr '[:upper:]' '[:lower:]' | sort -u)
	links=$(grep -oP '\]\((docs/)?\K([-a-z]+\.md)?#[^)]+' README.md docs/*.md |
		sed -E 's|^docs/(.*):#|\1#|; s/^.*://' | sort -u)
	assert_contains "$links" "exploring.md#filters"
	assert_equal "$(comm -23 <(echo "$links") <(echo "$headings"))" ''
}

@test "libwallprof(3) has the header's prototypes" {
	render libwallprof.3 | sed -n '/#include/,/Compile and link/p' | grep -v '#include\|Compile' >page.txt
	prototypes() { tr -d ' \n' | tr ';' '\n' | sort; }
	diff <(grep -P '^(?!static)\w.*\bwallprof_\w+\(.*\);' "$ROOT/lib/wallprof.h" | prototypes) \
		<(prototypes <page.txt)
}

@test "both shells offer each command, and each command's flags" {
	for shell in bash zsh; do
		press_tab $shell <<<'wallprof help '
		diff <(commands) <(value '.listed[]' | sort)
		commands | sed 's/.*/wallprof & --/' | press_tab $shell
		diff <(for command in $(commands); do { flags "$command" && echo --help; } | grep -e '^--' | sort -u | xargs; done) \
			<(value '.listed | map(select(test("^--."))) | join(" ")' | while read -r line; do tr ' ' '\n' <<<"$line" | sort | xargs; done)
	done
}

@test "the values on offer are those that wallprof accepts" {
	# Every option with a value whose description has an "or" may be a choice. An error tells.
	while IFS=$'\t' read -r command flag; do
		words=("$command" "$flag" '?')
		[[ $flag != operand ]] || words=("$command" '?')
		case $command in
		record | stat | merge) words+=(./absent) ;;
		export) words+=(-o absent/x.folded) ;;
		esac
		wallprof "${words[@]}" 2>&1 | tr -s ' \n' ' ' | grep -ioP 'choose one of: \K[-\w]+(, [-\w]+)*' |
			tr -d , | sed "s/^/$command\t$flag\t/"
	done < <(awk -F '\t' '$2 == "option" && $6 != "" && $6 !~ /FILE|DIR|PATH|HOST|COMMAND|PID/ &&
		$7 ~ / or / { print $1 "\t" $4 }' "$BUILT/help.tsv" && printf 'ctl\toperand\n') | sort >accepted.txt
	diff accepted.txt <(grep -v '^#\|--event' "$ROOT/completion/choices.tsv" | sort)
	# Events are an open set, of which the presets are offered.
	while IFS=$'\t' read -r command _ presets; do
		for preset in $presets; do
			assert_contains "$(wallprof "$command" --help)" "$preset"
		done
	done < <(grep -e --event "$ROOT/completion/choices.tsv")
}

@test "Tab completes values, files, directories and the command to record" {
	mkdir sources
	touch old.data some.data
	for shell in bash bash-completion zsh; do
		assert_completes $shell <<-'END'
			wallprof cri|tical-path
			wallprof --v|ersion
			wallprof report --weight of|f-cpu
			wallprof report --weight=of|f-cpu
			wallprof report --json -w of|f-cpu
			wallprof report --limit ol|
			wallprof report -i ol|d.data
			wallprof report --input=ol|d.data
			wallprof report --symbols so|urces/
			wallprof diff some.data ol|d.data
			wallprof ctl -i old.data pa|use
			wallprof ctl mark pa|
			wallprof record -e sched:sched_switch --backend pt|race
			wallprof record -- sha256s|um
			wallprof record -o new.data sha256s|um
			wallprof record --sudo -- cat ol|d.data
			wallprof record cat --backe|
			wallprof nonsense --js|
		END
	done
}

@test "the recorded command's own completion takes over" {
	for shell in bash-completion zsh; do
		assert_completes $shell <<-'END'
			wallprof record --sudo -- tar --extr|act
			wallprof stat -I 2s tar --extr|act
		END
	done
}
