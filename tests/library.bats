# libwallprof, in programs that are built against it.

load helpers
load accounts

setup_file() {
	export BUILT=${WALLPROF%/*} INSTALLED=$BATS_FILE_TMPDIR/usr MARKED=$BATS_FILE_TMPDIR/marked
	export PKG_CONFIG_PATH=$INSTALLED/lib/pkgconfig LD_LIBRARY_PATH=$INSTALLED/lib
	MAKEFLAGS='' make -s -C "$ROOT" install-library BUILD="$BUILT" PREFIX="$INSTALLED"
	link gcc -fopenmp -D_GNU_SOURCE -I"$ROOT" "$PROGRAMS/library/marked.c" -o "$MARKED"
}

# link COMPILER ARGUMENT...: as a user would, against the installed library.
link() {
	local flags
	read -ra flags < <(pkg-config --cflags --libs wallprof)
	"$@" -O2 -g -Wall -Wextra -Werror "${flags[@]}"
}

# The visits of each region in the last answer, as NAME=WHOLE+PARTIAL.
visits() {
	value '[.regions[] | "\(.name)=\(.visits)+\(.partial_visits)"] | sort | join(" ")'
}

# nests [FILTER...]: the distinct chains of regions that any time was spent in.
nests() {
	wallprof export --format folded --weight cpu -o - "$@" | grep -o '\[region .*\];' |
		sed 's/\];[^[].*//; s/\];\[[^r].*//; s/\[region //g; s/\];$//; s/\];/>/g' | sort -u | xargs
}

@test "without a recorder, a program runs as it would" {
	"$MARKED" family
	assert_equal "$("$MARKED" pauses)" 0000
}

@test "meters count a thread's and a region's events, with or without root" {
	link gcc -static -D_GNU_SOURCE -I"$ROOT" "$PROGRAMS/library/metered.c" -o metered
	./metered
	if ((EUID == 0)); then
		add_tester
		as_tester ./metered
	fi
}

@test "the example picks the loop that walks along rows" {
	link gcc "$ROOT/examples/choose_loop.c" -o choose_loop
	assert_contains "$(./choose_loop)" "chose by rows"
}

# bats test_tags=sanitize
@test "short regions get their own functions, latencies and the path of the slowest" {
	record "$MARKED" steps
	ask regions
	assert_equal "$(visits)" "reading=500+0 solving=500+0 step=500+0"
	assert_json '.regions[] | select(.name == "solving") | .min_ns > 290000 and .p50_ns <= .p99_ns'
	assert_json '.regions[0] | .name == "step" and ([.slowest.path[].path_ns] | add) == .max_ns'
	# shellcheck disable=SC2016 # jq's variable
	assert_json 'any(.regions[0].slowest | .tid as $tid | .path[] | select(.tid != $tid);
		.function == "fetch" and .reason == "timer" and .path_ns > 190000000)'
	assert_equal "$(nests --region solving)" "step>solving"
	ask report --region reading
	assert_json '(row("parse").cpu_total_ns / row("[region reading]").cpu_total_ns) > 0.8'
	assert_json '([row("solve").cpu_total_ns] | add // 0) < 5000000'
	ask regions --time fetched.. 'sol*'
	assert_equal "$(visits)" "solving=249+0"

	ask regions solving
	solving=$(value '.regions[0].sum_ns')
	ask what-if
	as_it_was=$(value .predicted_ns)
	ask what-if --speedup region:solving=2
	assert_between "$as_it_was - .predicted_ns" 40000000 "$solving"

	assert_contains "$(wallprof regions -i ./wallprof.data)" "critical-path -i ./wallprof.data"
	read -ra command < <(wallprof regions step | sed -n 's/.*In full: wallprof //p')
	assert_contains "$(wallprof "${command[@]}")" fetch
	assert_contains "$(wallprof export --format chrome -o -)" '"[region solving]"'
	assert_contains "$(wallprof export --format pprof -o - | gunzip | strings)" '[region solving]'
	run -2 wallprof report --region solvin
	assert_contains "$output" "'solving'"
}

@test "threads and a forked child keep their own regions" {
	record "$MARKED" family
	ask regions
	assert_equal "$(visits)" "(unnamed)=1+0 child=5+0 copied 0=1+0 copied 1=1+0 deep=64+0 \
left open=0+4 parent=1+0 task=4000+0 thread=4+0"
	assert_json '.lost_regions == 6'
	assert_equal "$(nests --region task --region child)" "child thread>task"
}

@test "OpenMP workers are in their master's regions" {
	require_cpus 2
	record "$MARKED" team
	assert_equal "$(nests --region share)" "together>share"
	ask report --region alone
	assert_between 'row("parse").cpu_total_ns' 50000000 infinite
	ask report --region together
	assert_json '([row("parse").cpu_total_ns] | add // 0) < 5000000'
	assert_between 'row("solve").cpu_total_ns' 150000000 infinite
}

@test "a flood loses inner regions whole, counts them, and keeps the nesting" {
	record "$MARKED" flood
	ask regions
	assert_json '.lost_regions > 0 and .lost_regions + ([.regions[].visits] | add) == 100101'
	assert_json 'all(.regions[]; .partial_visits == 0) and (.caveats | any(test("regions or marks")))'
	assert_contains "$(visits)" "outer=100+0"
	assert_equal "$(nests --region inner)" "outer>middle>inner"
}

@test "the program pauses and resumes its recording" {
	assert_equal "$(record --paused -- "$MARKED" pauses 2>errors)" 1111
	refute_contains "$(<errors)" "before recording began"
	ask regions
	assert_equal "$(visits)" "before=0+1 between=0+1 wanted=2+0"
	ask info
	assert_between .paused_ns 50000000 infinite
}

@test "C++ scopes end with an exception" {
	require_command g++
	link g++ -std=c++11 -pedantic "$PROGRAMS/library/scoped.cc" -o scoped
	record ./scoped
	ask regions
	assert_equal "$(visits)" "caught=3+0 throws=3+0"
}

@test "the Fortran module" {
	require_command gfortran
	link gfortran -std=f2008 "$(pkg-config --variable=fortran_module wallprof)" \
		"$PROGRAMS/library/padded.f90" -o padded
	assert_equal "$(record ./padded)" "no event has this name"
	ask regions
	assert_equal "$(visits)" "sweep=2+0"
	ask info
	assert_json '[.marks[].name] == ["sweep"]'
}

@test "the PMPI library keeps apart two requests that get one handle" {
	require_command mpicc.mpich
	gcc -o requests "$(COMPILER=mpicc.mpich compile library/requests.c -shared -fPIC)"
	record mpiexec.mpich -n 1 env LD_PRELOAD="$BUILT/libwallprof-mpi-mpich.so" ./requests
	"$TOOLS/dump" >events
	assert_equal "$(grep -c mpi:received events)" 2
	assert_equal "$(grep -oP 'mpi:received .*\Kvalue=\d+' events)" "$(grep -oP 'mpi:send .*\Kvalue=\d+' events)"
}
