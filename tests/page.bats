#!/usr/bin/env bats
# The web report, in a real browser.

load helpers

# in_chromium MODULE...: runs those tests of tests/export/.
in_chromium() {
	require_command chromium chromedriver
	# Debian's Selenium belongs to Debian's Python, whichever comes first in PATH.
	PYTHONPATH=$ROOT/tests/export timeout 300 /usr/bin/python3 -B -m unittest "$@" 3>&-
}

@test "the web report has the commands' figures, and its parts lead to each other" {
	in_chromium test_page test_links
}

@test "the page of a real make -j2 names its rows by their files" {
	require_root
	require_command make cc
	for name in lexer parser; do
		echo "int $name(void) { return 0; }" >"$name.c"
	done
	echo "int main(void) { return 0; }" >main.c
	printf 'app: lexer.o parser.o main.o\n\tcc -o $@ $^\n' >Makefile
	wallprof record -q -- make -s -j2
	in_chromium test_make
}
