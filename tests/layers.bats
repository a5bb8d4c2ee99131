#!/usr/bin/env bats
# The rules of docs/architecture.md that the compiler does not enforce.

load helpers

# What each folder may include besides itself, as patterns of paths. cli/ may include all the others.
declare -gA MAY_INCLUDE=(
	[base]=''
	[bpf]=''
	[lib]='recording/openmp\.h'
	[recording]='base/'
	[symbols]='base/'
	[collector]='base/|recording/|symbols/|bpf/(protocol|known)\.h|lib/(protocol|hooks/preload)\.h|\w+\.skel\.h'
	[analysis]='base/|recording/|symbols/'
	[views]='base/|analysis/|recording/(event|openmp|tables|cpulist)\.h'
	[cli]='base/|recording/|symbols/|collector/|analysis/|views/'
)

# wrong_includes TREE: prints each include that the table forbids. A quoted one must be a path from
# the root; libbpf's own <bpf/...> are none of ours.
wrong_includes() {
	local folder allowed
	for folder in "${!MAY_INCLUDE[@]}"; do
		allowed="$folder/${MAY_INCLUDE[$folder]:+|${MAY_INCLUDE[$folder]}}"
		grep -rnP --include='*.[ch]' "^\s*#\s*include\s*(\"(?!$allowed)|\".*\.\./|<(?!$allowed)(base|lib|recording|symbols|collector|analysis|views|cli|tests)/)" "$1/$folder" || true
	done
}

# calls PATTERN FOLDER...: prints each use, by the folders' objects, of a symbol that matches.
calls() {
	local pattern=$1 source objects=()
	shift
	while read -r source; do
		objects+=("$(dirname "$WALLPROF")/${source%.c}.o")
	done < <(cd "$ROOT" && find "$@" -name '*.c')
	nm -A --undefined-only "${objects[@]}" >symbols.txt || echo "the objects are not built"
	grep -E " U (__)?($pattern)(_chk)?\$" symbols.txt || true
}

# include_cycles TREE module|folder: prints each cycle of includes. A module is a source file and the
# header of the same name. Subfolders count as folders of their own.
include_cycles() {
	local tail='\.[ch]'
	[[ $2 == module ]] || tail='/[^/ ]*'
	(cd "$1" && grep -roP --include='*.[ch]' --exclude-dir=build '^\s*#\s*include\s*"\K[^"]*/[^"]*' .) |
		sed -E "s|^\./||; s|$tail:| |; s|$tail\$||" | sort -u >edges.txt
	[[ -s edges.txt ]] || echo "no includes were found"
	{ tsort edges.txt >/dev/null; } 2>&1 || true
}

@test "a cycle is caught through a source file, and between a folder and its subfolder" {
	mkdir -p tree/a/sub
	echo '#include "a/one.h"' | tee tree/a/one.c >tree/a/sub/two.h
	echo '#include "a/sub/two.h"' >tree/a/three.c
	assert_equal "$(include_cycles tree module)" ""
	assert_contains "$(include_cycles tree folder)" a/sub
	echo '#include "a/sub/two.h"' >>tree/a/one.c
	assert_contains "$(include_cycles tree module)" a/sub/two
}

@test "the includes of the collector and the recording have no cycle" {
	mkdir tree
	cp -r "$ROOT"/{bpf,collector,recording} tree
	assert_equal "$(include_cycles tree module)$(include_cycles tree folder)" ""
}

@test "no includes form a cycle, among files or among folders" {
	assert_equal "$(include_cycles "$ROOT" module)" ""
	assert_equal "$(include_cycles "$ROOT" folder)" ""
}

@test "analysis/model/ includes nothing else of analysis/" {
	run -1 grep -rnP '#\s*include\s*"analysis/(?!model/)' "$ROOT/analysis/model"
}

@test "includes point the way that data moves" {
	assert_equal "$(wrong_includes "$ROOT")" ""
}

@test "an include that points back is caught in every folder" {
	for folder in "${!MAY_INCLUDE[@]}"; do
		mkdir -p "tree/$folder/sub"
		printf '#include "%s"\n' "$folder/own.h" tests/support/synth.h "$folder/../cli/x.h" >"tree/$folder/sub/a.c"
	done
	echo '#include <views/format/term.h>' >tree/analysis/a.h
	assert_equal "$(wrong_includes tree | wc -l)" $((2 * ${#MAY_INCLUDE[@]} + 1))
}

@test "the analysis and what is below it print nothing" {
	assert_equal "$(calls 'stdout|stderr|v?printf|puts|putchar|perror|g_print|g_printerr' recording symbols analysis)" ""
	assert_contains "$(calls stderr cli)" stderr
}

@test "only cli/ exits" {
	# A forked child, which is no longer wallprof, leaves by _exit.
	assert_equal "$(calls 'exit|err|errx|error' recording symbols collector analysis views)" ""
	assert_equal "$(calls _exit recording symbols analysis views)" ""
	assert_contains "$(calls exit cli)" exit
}
