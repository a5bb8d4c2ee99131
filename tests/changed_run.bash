# Holding a forecast against a run that was really changed: `load changed_run`.
#
# The programs sleep in place of work, and print their time on paper in milliseconds. A busy machine
# can only add to that time. What it added to the two runs is measured and allowed for, so on an idle
# machine the forecast must be within 3% of the first run.

# record_timed COMMAND...: sets `wall`, and adds the excess over the time on paper to `noise`.
record_timed() {
	record -q -- "$@" >paper_ms
	ask info
	wall=$(value .wall_ns)
	noise=$((${noise:-0} + wall - $(tail -n 1 paper_ms) * 1000000))
}

# assert_forecast CHANGED_COMMAND... -- WHAT_IF_OPTION...: after record_timed of the plain command.
assert_forecast() {
	local command=() tolerance=$((wall * 3 / 100))
	while [[ $1 != -- ]]; do
		command+=("$1")
		shift
	done
	mv wallprof.data before.data
	record_timed "${command[@]}"
	ask what-if -i before.data "${@:2}"
	assert_near .predicted_ns "$wall" $((tolerance + noise))
}
