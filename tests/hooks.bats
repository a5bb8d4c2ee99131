#!/usr/bin/env bats
# The hooks that `record` loads into a program: what they see, and that the program cannot tell.

load helpers

# Waiting threads sleep, so that a loaded machine does not slow the tests down.
export OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2

# same_when_recorded COMMAND...: its output, errors and status are those of a plain run.
same_when_recorded() {
	local status=0
	"$@" >plain.txt 2>&1 || status=$?
	run -"$status" record -q -- "$@"
	assert_equal "$output" "$(<plain.txt)"
}

# calls KIND FUNCTION: of those constructs, in the last answer.
calls() {
	value "[.constructs[] | select(.kind == \"$1\" and .function == \"$2\").calls] | add"
}

assert_hooks() {
	ask info
	assert_equal "$(value '.hooks | join(" ")')" "$1"
}

@test "every construct is seen, with either compiler, in a team of one or two" {
	for compiler in gcc:libgomp clang:ompt; do
		program=$(COMPILER=${compiler%:*} compile openmp/constructs.c -fopenmp)
		for threads in 1 2; do
			OMP_NUM_THREADS=$threads same_when_recorded "$program"
			assert_hooks "${compiler#*:}"
			ask openmp
			assert_equal "$(calls parallel loops) $(calls sections blocks) $(calls ordered loops)" "2 1 12"
			assert_equal "$(calls critical locks) $(calls lock locks)" "20 40"
			assert_equal "$(value '[.constructs[] | select(.kind | test("^task(loop)?$")).calls] | add')" 42
			# GCC gives a combined loop its directive's line, and Clang that of the `for`.
			line=$([[ $compiler == gcc:* ]] && echo 11 || echo 12)
			assert_json ".constructs[] | select(.schedule == \"dynamic\" and .chunk_size == 3)
				| .iterations == 54 and .chunks == 18 and .line == $line"
			assert_json '[.constructs[] | select(.fixed) | [.line, .threads]] == [[49, 3]]'
		done
	done
}

@test "C++ and Fortran" {
	same_when_recorded "$(compile openmp/objects.cc -fopenmp)"
	ask openmp
	assert_equal "$(calls task total) $(calls taskloop total)" "1 3"
	same_when_recorded "$(compile openmp/solver.f90 -fopenmp)"
	ask openmp
	assert_json '[.constructs[] | select(.function | test("sweep")) | [.kind, .calls]] | sort
		== [["for", 1], ["lock", 10], ["parallel", 1]]'
}

@test "Clang's regions are named after their functions, and reach the Chrome trace" {
	record -q -- "$(COMPILER=clang compile openmp/constructs.c -fopenmp)" || true
	ask openmp
	assert_equal "$(calls task count_leaves)" 30
	wallprof export --format chrome -o trace.json
	assert_equal "$(jq '[.traceEvents[] | select(.cat == "openmp" and .name == "task count_leaves (constructs.c:95)").ph]
		| unique | add' trace.json)" '"be"'
}

@test "undeferred tasks add up to their creator's span, with either compiler" {
	for compiler in gcc clang; do
		OMP_NUM_THREADS=1 record -q -- "$(COMPILER=$compiler compile openmp/undeferred.c -fopenmp)"
		ask openmp
		# Seven of the first region's tasks lie beside its span, and all of the others' in theirs.
		assert_json '[.constructs | sort_by(.line)[] | select(.kind == "parallel")]
			| .[0].task_work_ns - .[0].span_ns >= 7e6 and .[1].span_ns >= 8e6 and .[2].span_ns >= 8e6'
	done
}

@test "--schedule needs a kind and a loop" {
	fixture=$ROOT/tests/fixtures/v1/openmp.data
	ask what-if -i "$fixture" --schedule "app.c:13=Dynamic, 3"
	assert_json '.replayed_ns == .wall_ns'
	assert_near '.predicted_ns - .wall_ns' 3e6 1e5
	run -2 wallprof what-if -i "$fixture" --schedule app.c:13=dynamic,0
	assert_contains "$output" "static, dynamic or guided"
	run -1 wallprof what-if -i "$fixture" --schedule setup=guided
	assert_contains "$output" "no loop there"
}

@test "the hooks need no root, and work under every backend" {
	program=$(compile openmp/flood.c -fopenmp)
	for backend in perf ptrace; do
		record -q --backend "$backend" -- "$program" regions 5
		ask openmp
		assert_equal "$(calls parallel main)" 5
	done
}

@test "a flood is counted whole, in a small file" {
	program=$(compile openmp/flood.c -fopenmp)
	for what in regions:parallel:1 barriers:barrier:1 tasks:task:2 locks:critical:2; do
		IFS=: read -r name kind threads <<<"$what"
		OMP_NUM_THREADS=$threads record -q --backend perf -- "$program" "$name" 100000
		ask openmp
		assert_json "[.constructs[] | select(.kind == \"$kind\").calls] | add == 100000"
		assert_json '.constructs[0].summed_ns > 0'
	done
}

@test "each library keeps its own runtime, also a renamed one that was opened locally" {
	runtime=$(gcc -print-file-name=libgomp.so.1)
	for name in a b; do
		sed "s/libgomp\.so\.1/libgom$name.so.1/g" "$runtime" >"libgom$name.so.1"
		sed "s/libgomp\.so\.1/libgom$name.so.1/g" "$(compile openmp/plugin.c -fopenmp -shared -fPIC)" >"$name.so"
	done
	cp "$(compile openmp/plugin.c -fopenmp -shared -fPIC -DAT_LOAD)" c.so
	LD_LIBRARY_PATH=. same_when_recorded "$(compile openmp/loader.c)" ./a.so ./b.so +./c.so
	assert_equal "$output" "7 7 7 7 7 "
	ask openmp
	assert_equal "$(calls parallel members)" 6
}

@test "the hooks follow each way to start a program, and leave no trace in the environment" {
	printf '#!/bin/sh\nenv | grep LD_\nexec env %s regions 1\n' "$(compile openmp/flood.c -fopenmp)" >script
	chmod +x script
	same_when_recorded "$(compile openmp/starter.c)" ./script
	ask openmp
	assert_equal "$(calls parallel main)" 9
}

@test "a user's preload and OMPT tool still work" {
	tool=$(compile openmp/tool.c -shared -fPIC)
	program=$(COMPILER=clang compile openmp/constructs.c -fopenmp)
	same_when_recorded env LD_PRELOAD="$tool" sh -c "echo \$LD_PRELOAD; $program"
	assert_contains "$output" "tool was asked"
	OMP_TOOL_LIBRARIES=$tool same_when_recorded "$program"
	assert_contains "$output" "tool was asked"
	assert_hooks ""
}

@test "AddressSanitizer still comes first" {
	same_when_recorded env ASAN_OPTIONS=detect_leaks=0 "$(compile openmp/flood.c -fopenmp -fsanitize=address)" tasks 9
	assert_hooks libgomp
}

@test "static and 32-bit programs run as they are, and are sampled" {
	program=$(compile openmp/flood.c -fopenmp -static 2>/dev/null)
	same_when_recorded sh -c "$program regions 3"
	assert_hooks ""
	assert_contains "$(wallprof info)" "inferred from samples"
	run -1 wallprof openmp
	assert_contains "$output" "dynamically linked"
	run -125 record --hooks on -- "$program" regions 3
	assert_contains "$output" "static"
	if [[ $(uname -m) == x86_64 ]]; then
		gcc -m32 -nostdlib -static "$PROGRAMS/openmp/hello32.s" -o hello32
		same_when_recorded sh -c ./hello32
	fi
}

@test "--hooks off declines, and a moved wallprof finds its library" {
	program=$(compile openmp/flood.c -fopenmp)
	record -q --hooks off -- "$program" regions 3
	assert_hooks ""
	mkdir -p moved/bin moved/lib
	cp "$WALLPROF" moved/bin
	cp "$(dirname "$WALLPROF")/libwallprof-hooks.so" moved/lib
	WALLPROF=moved/bin/wallprof record -q --hooks on -- sh -c "grep -c moved/lib /proc/self/maps; $program regions 3"
	assert_hooks libgomp
	echo damaged >moved/lib/libwallprof-hooks.so
	WALLPROF=moved/bin/wallprof same_when_recorded "$program" regions 3
	WALLPROF=moved/bin/wallprof run -125 record --hooks on -- "$program" regions 3
	assert_contains "$output" "does not load here"
}

@test "an MPI program gets the PMPI library for its own MPI" {
	require_command mpiexec.mpich mpicc.mpich
	record -q -- mpiexec.mpich -n 2 "$(COMPILER=mpicc.mpich compile path/halo.c)"
	assert_hooks pmpi
}
