#!/usr/bin/env bats
# Hardware events through a real driver. QEMU gives an arm64 guest seven counters, which can count
# cycles, and an x86-64 guest none.

load ../helpers
load ../events
load guest

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cp "$(compile busy.c)" .
	# Twelve spellings of one raw code, which is Arm's for cycles.
	for width in {2..13}; do printf 'r%0*x\n' "$width" 17; done | paste -sd, >events
	in_guest maxcpus=2 <<-'END'
		clock=cpu-clock
		[ "$(uname -m)" != aarch64 ] || clock=cycles
		wallprof record -q -F 250 -o default.data -- ./busy 1
		wallprof record -q -F 250 -o shared.data --clock $clock -e $(cat events) -- ./busy 2
		echo 100 >/proc/sys/kernel/perf_event_max_sample_rate
		wallprof record -q -F 999 -o limited.data --backend perf --clock $clock -- ./busy 1
	END
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "events that take turns are scaled up to what the sampler counts all the time" {
	ask counters -i shared.data
	assert_json '.events | length == 12'
	if [[ -z ${ARM64-} ]]; then
		assert_json '.events | all(.status == "missing")'
		return
	fi
	assert_json '.events | all(.status == "counted" and .coverage > 0.3 and .coverage < 0.7)'
	list_events shared.data
	cycles=$(events 'sample .* counter=cycles' | sed 's/.* value=\([0-9]*\) .*/\1/' | jq -s add)
	assert_between "([.overall.counts[]] | add) / 12 / $cycles" 0.75 1.33
}

@test "by default the clock is cpu-clock, and its samples carry cycles where there is a PMU" {
	ask info -i default.data
	assert_json '.sample_event == "cpu-clock"'
	[[ -n ${ARM64-} ]] || return 0
	ask counters -i default.data
	assert_json '.rows[0] | .name == "keep_busy" and .overall.counts.cycles > 0'
}

@test "the perf backend lowers a rate above the kernel's limit, and keeps its clock" {
	local clock=cpu-clock
	[[ -z ${ARM64-} ]] || clock=cycles
	list_events limited.data
	assert_equal "$(field counter sample)" "$clock"
	ask report -i limited.data
	assert_between 'row("keep_busy").cpu_total_ns' 0.5e9 1e11
}
