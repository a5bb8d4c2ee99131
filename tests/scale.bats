# wallprof scale. Figures are asserted on synthetic studies only; see also
# tests/unit/test_scale.c.
# shellcheck disable=SC2016 # the studied commands' own variables

load helpers
load accounts

# study OPTION...: runs a study of 1 and 2 threads in the folder `out`.
study() {
	require_root
	require_cpus 2
	timeout --kill-after=5 60 "$WALLPROF" scale --threads 1,2 -o out "$@" 3>&-
}

@test "runs take turns, and each gets its count, its CPUs, its input and its preparation" {
	echo input >file
	study --runs 2 --json --prepare 'echo prepare {threads} >>log' -- sh -c 'echo printed
		echo {threads} $OMP_NUM_THREADS $OPENBLAS_NUM_THREADS $RAYON_NUM_THREADS $GOMAXPROCS \
			$(env -u OMP_NUM_THREADS nproc) $(cat) >>log' <file >answer.json 2>errors
	local round=$'prepare 1\n1 1 1 1 1 1 input\nprepare 2\n2 2 2 2 2 2 input'
	assert_equal "$(<log)" "$round"$'\n'"$round"
	assert_equal "$(<out/threads-2.run-2.out)" printed
	assert_json '[.runs[] | .threads, .cpus, (.recordings | length)] == [1, 1, 2, 2, 2, 2]'
	grep -q '^Run 4 of 4: 2 threads (about .* left)$' errors

	mv answer.json first.json
	ask scale out
	cmp first.json answer.json
}

@test "a failed study keeps its runs, and resumes only as the same study" {
	printf '#!/bin/sh\necho $1 >>log\ntest $1 = 1 -o -e mended || { echo no licence >&2; exit 7; }\n' >app
	chmod +x app
	run -1 study --runs 1 -- ./app '{threads}'
	assert_contains "$output" "at 2 threads, the command ended with status 7"
	assert_contains "$output" "no licence"
	assert_contains "$output" "out keeps 1 of the 2 runs"
	wallprof info -i out/threads-2.run-1.unfinished >/dev/null

	run -1 study --runs 1 -- ./app '{threads}' more
	assert_contains "$output" "holds a study of another command"
	run -1 study --runs 1 --prepare true -- ./app '{threads}'
	assert_contains "$output" "holds a study with other options"
	touch mended
	run -0 study --runs 1 -- ./app '{threads}'
	assert_contains "$output" "Resuming the study in out, which has 1 of its 2 runs"
	assert_contains "$output" "ignores the thread count"
	assert_equal "$(xargs <log)" "1 2 2"
	run -0 study --runs 1 -- ./app '{threads}'
	assert_contains "$output" "none was made again"

	echo >>app
	run -1 study --runs 1 -- ./app '{threads}'
	assert_contains "$output" "from before the program changed"
}

@test "an interrupted run does not count, even if the command ends well" {
	require_root
	require_cpus 2
	"$WALLPROF" scale --threads 1,2 -- sh -c 'trap "exit 0" TERM; touch started-{threads}
		while test {threads} = 2; do sleep 0.02; done' 2>errors 3>&- &
	wait_until test -e started-2
	kill -TERM $!
	local status=0
	wait $! || status=$?
	assert_equal "$status" 143
	assert_contains "$(<errors)" "wallprof.scale keeps 1 of the 6 runs"
	assert_equal "$(echo wallprof.scale/*.data)" wallprof.scale/threads-1.run-1.data
}

@test "more threads than CPUs are run with a warning, and a failure can be accepted" {
	require_root
	taskset -c "$(taskset -pc $$ | grep -oP ': \K\d+')" "$WALLPROF" scale --threads 1,2 --runs 1 \
		--ignore-failure --json -- false >answer.json 2>errors 3>&-
	assert_contains "$(<errors)" "2 threads are more than the 1 CPU"
	assert_json '.extrapolated == [] and (.caveats | any(test("more threads than CPUs")))'
	run -1 wallprof scale --threads 1,2 --ignore-failure -- ./absent
	assert_contains "$output" "ended with status 127"
}

@test "under sudo, the command, --prepare and the files are the user's" {
	add_tester
	as_tester sudo wallprof scale --threads 1,2 --runs 1 -o out --prepare 'id -u >>log' -- \
		sh -c 'id -u >>log' >/dev/null
	assert_equal "$(wc -l <log) $({ cat log && stat -c %u out out/*; } | sort -u)" "4 $TESTER_ID"
}

@test "a mistake is refused before anything runs" {
	while IFS='|' read -r arguments expected; do
		read -ra words <<<"$arguments"
		run -2 wallprof scale "${words[@]}"
		assert_contains "$output" "$expected"
	done <<-END
		|name a command to study
		--|name a command to study
		/bin/true|Put -- before a command
		--threads 1 2 -- true|Counts go in one word
		--threads 0,1 -- true|'0' is not one
		--threads 1,,2 -- true|'' is not one
		--threads 1,two -- true|'two' is not one
		--threads 4-2 -- true|'4-2' is not one
		--threads 1,99999 -- true|from 1 to 8192
		--threads 1,1 -- true|two counts of threads or more
		--threads 1,2 --at 1 -- true|one of the study's counts above the smallest
		--runs 0 -- true|whole number from 1
		--runs 2 a.data b.data|--runs is for running a study
		--json --csv -- true|choose one
		--html a.data b.data|named as a recording
	END
	assert_equal "$(ls)" ""
}

# bats test_tags=sanitize
@test "a study of 32 threads, as JSON, text, CSV and a page" {
	"$TOOLS/make_study" out 32 '<b>app'
	ask scale out --html page.html
	assert_json '[.runs[].threads] == [1, 2, 4, 8, 16, 32]'
	assert_json 'all(.runs[]; (.lost | add) - (.wall_ns - .ideal_ns) | fabs < 20)'
	assert_json '.findings[0] | .kind == "inflation" and .function == "solve" and .line == 20
		and .cause == "shared_cache_line" and (.evidence | test("counters"))'
	assert_json '[.fastest_threads, .efficient_threads, .extrapolated[].threads] == [32, 8, 64, 128]'
	assert_json 'all(.runs[]; ([.places[].lost_ns] | add // 0) - .lost_ns | fabs < 100)'
	assert_near 'row("solve").cpu_total_ns[5] / 1e6' '4060 + 3100 + 15' 32

	run -0 env LC_ALL=C "$WALLPROF" scale out
	assert_contains "$output" "Fastest: 32 threads"
	assert_contains "$output" "1. Work inflation in solve at app.c:20"
	assert_contains "$output" "* measured"

	wallprof scale out --csv --up-to 48 >table.csv
	assert_equal "$(awk -F, '{ print NF }' table.csv | sort -u)" 24
	assert_equal "$(cut -d, -f1,2 table.csv | sed -n '1p; 7,$p' | xargs)" "threads,runs 32,2 48,0"
	assert_contains "$(<page.html)" "scaling of &lt;b&gt;app"
	assert_equal "$(grep -c '<svg' page.html) $(grep -c '<script\|src=\|href=\|url(' page.html)" "2 0"
}

# bats test_tags=sanitize
@test "what-if and bottlenecks forecast with a study's inflation, or say that they have none" {
	"$TOOLS/make_study" out 16
	rm out/threads-[248].*
	"$TOOLS/make_study" other 2 zstd
	# This run's work takes 1.5 s more than that of the run on one thread, which takes 4,125 ms.
	cp out/threads-16.run-1.data wallprof.data
	ask what-if --cpus 1
	assert_near '.predicted_ns / 1e6' 5625 30
	ask what-if --cpus 1 --study out
	assert_near '.predicted_ns / 1e6' 4125 30
	ask bottlenecks --study out
	assert_near '.scaling.points[0].predicted_ns / 1e6' 4125 30
	assert_json '.scaling.points[-1] | .predicted_high_ns > 1.5 * .predicted_ns'
	run -0 wallprof bottlenecks
	assert_contains "$output" "wallprof scale -- app"
	run -1 wallprof what-if --cpus 1 --study other
	assert_contains "$output" "different programs"
}

# bats test_tags=sanitize
@test "recordings from elsewhere have their counts inferred or given, and must be of one program" {
	"$TOOLS/make_study" out 4
	"$TOOLS/make_study" other 2 zstd
	cp out/threads-1.run-1.data small.data
	cp out/threads-4.run-1.data large.data
	ask scale large.data small.data
	assert_json '[.runs[].threads] == [1, 4] and (.caveats | any(test("wanted a CPU at once")))'
	ask scale --threads 8,1 --weak large.data small.data
	assert_json '.weak and [.runs[] | .threads, .cpus] == [1, 1, 8, 4] and .runs[1].ideal_ns == .runs[0].wall_ns'

	mkdir empty
	head -c -20 large.data >cut.data
	while IFS='|' read -r arguments expected; do
		read -ra words <<<"$arguments"
		run -1 wallprof scale "${words[@]}"
		assert_contains "$output" "$expected"
	done <<-END
		small.data other/threads-2.run-1.data|recordings of different programs: app and zstd
		large.data out/threads-4.run-2.data|every recording has 4 threads
		--threads 1,2,4 small.data large.data|3 counts for 2 recordings
		small.data cut.data|was cut short
		empty|holds no recordings
		small.data missing.data|missing.data
	END
}
