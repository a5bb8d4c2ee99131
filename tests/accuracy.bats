#!/usr/bin/env bats
# Forecasts against runs that were really changed, and the arithmetic of `make accuracy`.

# bats file_tags=timed

load helpers
load changed_run

# In each, a four times faster step gains far less than three quarters: the other step takes over.
speeds_up() {
	local program
	program=$(compile sleepers.c)
	record_timed "$program" "$1" 1
	assert_forecast "$program" "$1" 4 -- --speedup slow_step=4
}

@test "a faster step between barriers gains until the other thread is the late one" {
	speeds_up barriers
}

@test "a faster stage gains until the stage before it sets the pace" {
	speeds_up pipeline
}

@test "more job slots" {
	# shellcheck disable=SC2016 # for the inner shell
	local jobs='yes 0.15 | head -n 6 | xargs -n 1 -P "$0" sleep; echo $((900 / $0))'
	record_timed sh -c "$jobs" 2
	assert_forecast sh -c "$jobs" 6 -- --jobs 6
}

@test "a suite misses its aims by one figure, by its mean, by its ranges or by a failed case" {
	cd "$ROOT"
	# shellcheck disable=SC2016 # Markdown
	python3 -B -c '
from accuracy.scores import Score
from accuracy.suites import SUITES, Figure

def score(*figures):
    result = Score(SUITES[0])
    for answer, bounds in figures:
        result.add("case", (Figure("question", answer, 0.5, bounds),))
    return result

good = [(0.51, (0.46, 0.54))] * 9
assert score(*good).met()
assert score(*good).summary_row() == "| `path` | 9 of 9 | 1.0 | 1.0: case | 9 of 9 | 8.0 | 0 | met |"
assert not score().met()
assert not score(*good, (0.56, None)).met()
assert not score(*good, (float("nan"), None)).met()
assert not score((0.53, None)).met()
assert not score(*good[:7], (0.5, (0.6, 0.6))).met()
assert not score((0.5, (0.3, 0.7))).met()
failed = score(*good)
failed.add_failure("case", "cause")
assert not failed.met()'
}

@test "a truth that varies is the median of all its measurements, and every range is held to it" {
	cd "$ROOT"
	# shellcheck disable=SC2016 # Markdown
	python3 -B -c '
from accuracy.scores import Score
from accuracy.suites import SUITES, Figure

score = Score(SUITES[0])
row = score.add("case", (Figure("q", 0.51, 0.9, (0.49, 0.53), (0.5, 0.48)),
                         Figure("q", 0.61, 0.6, (0.59, 0.63), (0.3,))))
assert row == "| case | `q` | 56.0% | 54.0% to 58.0% | 50.0% (30.0 to 90.0) | **+6.0** |", row
assert score.held == [True, False]'
}

@test "suites and cases are picked by name" {
	cd "$ROOT"
	run -0 python3 -B -m accuracy --list speedup real --only pi
	assert_equal "$output" $'speedup: pipeline\nreal: pigz'
	run -2 python3 -B -m accuracy --list path --only pigz
	assert_contains "$output" "no case"
}
