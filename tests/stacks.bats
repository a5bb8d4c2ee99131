#!/usr/bin/env bats
# Stacks and names of recorded programs.
# shellcheck disable=SC2016 # commands for an inner shell

load helpers
load accounts
load stacks

# line_of MARK: the number of the line of places.c that has "line: MARK".
line_of() {
	grep -n "line: $1 " "$PROGRAMS/stacks/places.c" | cut -d: -f1
}

assert_places() {
	assert_stack '^_start;.*;main;cloned;outer_inlined;inner_inlined;nap;usleep;'
	assert_stack ';main;interrupted;.*raise;.*;handler;nap;usleep;'
	assert_stack ';main;ends_in_call;never_returns;nap;usleep;'
	assert_stack '^[_a-z]*clone3?;.*start_thread;contender;pthread_mutex_lock'
	full_stacks | grep -q '^[^[].*read_clock.*;\[vdso\]!' || fail "no complete stack in the vDSO"
	local file=$PROGRAMS/stacks/places.c
	assert_contains "$(full_stacks)" "places!cloned@$file:$(line_of cloned);outer_inlined@$file:$(
		line_of outer
	){inlined};inner_inlined@$file:$(line_of inner){inlined};places!nap@$file:$(line_of sleep)"
	assert_contains "$("$TOOLS/dump")" ' object_name=shared_state+0x10 '
}

# bats test_tags=sanitize
@test "inlined calls, clones, signal handlers, noreturn and the vDSO: GNU ld, PIE" {
	record "$(compile stacks/places.c)"
	assert_places
	assert_contains "$(full_stacks)" '{callee=pthread_mutex_lock}'
}

@test "the same with clang and lld, not PIE, without a PLT" {
	require_command clang ld.lld
	record "$(COMPILER=clang compile stacks/places.c -fuse-ld=lld -no-pie -fno-plt)"
	assert_places
	assert_contains "$(full_stacks)" '{callee=pthread_mutex_lock}'
}

@test "the same with mold and DWARF 4, compressed" {
	require_command mold
	record "$(compile stacks/places.c -fuse-ld=mold -gdwarf-4 -gz)"
	assert_places
	assert_contains "$(full_stacks)" '{callee=pthread_mutex_lock}'
}

@test "the same linked statically, with .debug_frame alone for its own code" {
	record "$(compile stacks/places.c -static -fno-asynchronous-unwind-tables)"
	assert_places
}

@test "the same with link-time optimisation" {
	record "$(compile stacks/places.c -flto)"
	assert_places
}

@test "the same with split DWARF" {
	gcc -O2 -g -gsplit-dwarf -pthread "$PROGRAMS/stacks/places.c" -o places
	record ./places
	assert_places
}

@test "a stripped function is one row, at its start, and never the symbol before it" {
	local program start
	program=$(compile stacks/places.c -rdynamic)
	start=$(nm "$program" | sed -n 's/^0*\(.*\) t nap$/\1/p')
	strip "$program" -o stripped
	record ./stripped
	assert_stack ";main;stripped\+0x[0-9a-f]+;stripped\+0x$start;usleep;"
	ask report
	assert_json "[row(\"stripped+0x$start\")] | length == 1"
}

@test "kernel frames have names, on top of the user's stack" {
	record dd if=/dev/zero of=/dev/null bs=1M count=2000
	full_stacks | grep -q 'libc.so.6!read.*;\[kernel\]![a-z_0-9]*sys_read' || fail "$(stacks)"
}

# bats test_tags=sanitize
@test "a library that is loaded where another was gets its own names" {
	cp "$(compile stacks/plugin.c -shared -fPIC -DNAME=first)" first.so
	cp "$(compile stacks/plugin.c -shared -fPIC -DNAME=other)" other.so
	record -q -- "$(compile stacks/reload.c)" ./first.so ./other.so >addresses
	assert_equal "$(sort -u addresses | wc -l)" 1
	assert_equal "$("$TOOLS/dump" | grep ' out:timer' | grep -Eo '[a-z]+\.so!(first|other)' | uniq | xargs)" \
		"first.so!first other.so!other"
}

@test "a program that deletes itself keeps its names" {
	cp "$(sleeper doomed)" program
	record ./program program
	[[ ! -e program ]]
	assert_stack ';main;run;doomed;usleep'
}

@test "libraries that are deleted as soon as their process has exited keep their names" {
	for name in first second third; do
		cp "$(compile stacks/plugin.c -shared -fPIC -DNAME=$name)" $name.so
	done
	touch -d '1 year ago' ./*.so
	record sh -c 'for library in ./*.so; do "$1" "$library"; rm "$library"; done' \
		sh "$(compile stacks/reload.c)"
	for name in first second third; do
		assert_stack ";main;run;$name;usleep"
	done
}

@test "a thread's stack is complete however much thread-local data lies above it" {
	record "$(compile stacks/locals.c)"
	assert_stack ';work;roomy;usleep'
}

# bats test_tags=sanitize
@test "each build of a program that is overwritten or replaced during the run has its own names" {
	cp "$(sleeper first)" program
	record sh -c './program; cp "$1" program; ./program; rm program; cp "$2" program; ./program
		: >program' sh "$(sleeper second)" "$(sleeper third)"
	assert_equal "$("$TOOLS/dump" | grep ' out:timer' | grep -Eo '!(first|second|third)' | xargs)" \
		'!first !second !third'
}

@test "debug files are found by debuglink, and one of another build is not used" {
	cp "$(sleeper linked -Wl,--build-id=none)" program
	split_debug program
	objcopy --add-gnu-debuglink=program.debug program
	mkdir .debug
	mv program.debug .debug/
	record ./program
	assert_stack ';main;run;linked;usleep'

	objcopy --only-keep-debug "$(sleeper stale -Wl,--build-id=none)" .debug/program.debug
	record ./program
	assert_stack ';program\+0x[0-9a-f]+;usleep'
	refute_stack 'stale'
}

@test "debug files are found by build id" {
	require_root
	cp "$(sleeper installed)" program
	split_debug program
	local id
	id=$(build_id program)
	mkdir -p "debug/.build-id/${id:0:2}"
	mv program.debug "debug/.build-id/${id:0:2}/${id:2}.debug"
	unshare --mount sh -c 'mount --bind debug /usr/lib/debug && "$WALLPROF" record -- ./program' 3>&-
	assert_stack ';main;run;installed;usleep'
	assert_contains "$(full_stacks)" "installed@$PROGRAMS/stacks/plugin.c:"
}

# bats test_tags=sanitize
@test "--symbols names a stripped program afterwards, by build id alone" {
	cp "$(sleeper hidden)" program
	split_debug program
	mkdir -p store/deep other
	mv program.debug store/deep/anything
	cp "$(sleeper decoy)" other/program
	echo text >store/notes
	record ./program
	rm program

	ask critical-path --symbols other
	assert_json '[row("hidden"), row("decoy")] == [] and (.caveats | any(contains("No file under other")))'
	ask critical-path --symbols other --symbols store
	assert_json 'row("hidden") | .total_ns >= 20e6 and (.file | endswith("plugin.c"))'
	assert_json '[row("usleep")] | length == 1'
}

@test "debuginfod is asked only on request" {
	require_root
	cp "$(sleeper served)" program
	split_debug program
	mkdir -p "site/buildid/$(build_id program)"
	mv program.debug "site/buildid/$(build_id program)/debuginfo"
	python3 -u -m http.server --bind 127.0.0.1 --directory site 0 >banner 2>requests 3>&- &
	SERVER=$!
	wait_until grep -q port banner
	DEBUGINFOD_URLS=$(grep -Eo 'http://127.0.0.1:[0-9]+' banner)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy='*'

	record ./program
	refute_stack served
	assert_equal "$(cat requests)" ""
	record --debuginfod -- ./program
	assert_stack ';main;run;served;usleep'
}

@test "C++ names are demangled, and inlined ones qualified" {
	record "$(compile stacks/names.cc)"
	assert_stack ';main;physics::solve<long>;[^;]*solve<long[^;]*::operator\(\);\(anonymous namespace\)::Grid::relax;usleep'
}

@test "Fortran names are those of the source" {
	require_command gfortran
	record "$(compile stacks/names.f90 -fno-inline -fno-optimize-sibling-calls)"
	assert_stack ';main;weather;solve;physics::relax;usleep'
}

# build_go OUTPUT SOURCE
build_go() {
	require_command go
	GOCACHE=$ROOT/build/programs/go-cache GOPROXY=off GOFLAGS='' go build -o "$1" "$PROGRAMS/$2"
}

@test "Go stacks are complete and named, stripped or not" {
	build_go whole stacks/names.go
	strip whole -o stripped
	for program in whole stripped; do
		record "./$program"
		assert_stack '^runtime\.goexit;.*main\.solve;main\.\(\*grid\)\.relax;syscall\.Nanosleep;'
		assert_contains "$(full_stacks)" "main.solve@$PROGRAMS/stacks/names.go:17;"
	done

	# Go 1.26 moved the start of the code from the table's header to a section of its own.
	if ! readelf --sections whole | grep -qF .go.module; then
		local table module
		table=$(objdump --section-headers stripped | awk '$2 == ".gopclntab" {print $6}')
		module=$(nm whole | awk '$3 == "runtime.firstmoduledata" {print $1}')
		dd if=/dev/zero of=stripped bs=1 seek=$((0x$table + 24)) count=8 conv=notrunc status=none
		objcopy --add-section .go.module="$PROGRAMS/stacks/names.go" --change-section-address ".go.module=0x$module" stripped
	fi
	assert_contains "$("$TOOLS/name_code" stripped main.solve)" main.solve@17
}

@test "an idle Go program's wait has the stack of its main goroutine" {
	build_go parked languages/parked.go
	record ./parked
	for function in first second; do
		assert_stack "^runtime\.goexit;runtime\.main;main\.main;main\.$function;.*gopark;.*netpoll;"
	done
}

@test "a sync.Mutex is a lock, named after the function that unlocks it" {
	build_go ledger languages/ledger.go
	GOMAXPROCS=2 record ./ledger 30
	ask locks
	assert_json 'any(.locks[]; .name == "sync.Mutex in main.post")'
}

# record_in_container COMMAND...: records it as process 1 of new namespaces, with a /tmp of its own.
record_in_container() {
	record unshare --mount --pid --fork --mount-proc sh -c 'mount -t tmpfs none /tmp && exec "$@"' sh "$@"
}

@test "Node.js functions are named from its perf map, in a container" {
	require_command node
	record_in_container node --perf-basic-prof --no-turbo-inlining --logfile=/dev/null \
		--no-logfile-per-isolate - <"$PROGRAMS/stacks/hot.js"
	assert_stack '^_start;.*node::Start;.*;crunch(;|$)'
}

# bats test_tags=sanitize
@test "a perf map that is written at exit is read, and a link in its place is not" {
	PERF_MAP=/tmp/perf-$(record -q -- "$(compile stacks/jit.c)").map
	rm "$PERF_MAP"
	assert_stack ';main;generated code;nap;usleep'

	PERF_MAP=/tmp/perf-$(record -q -- "$(compile stacks/jit.c)" "$PWD/elsewhere").map
	assert_stack ';main;\[jit\];nap;usleep'
}

@test "root's rights read no perf map for a user who cannot" {
	add_tester
	cp "$(compile stacks/jit.c)" jit
	PERF_MAP=/tmp/perf-$(as_tester sudo wallprof record -q ./jit).map
	rm "$PERF_MAP"
	assert_stack ';main;generated code;nap;usleep'

	PERF_MAP=/tmp/perf-$(as_tester sudo wallprof record -q -- sh -c 'umask 777; exec ./jit').map
	grep -q 'generated code' "$PERF_MAP"
	assert_stack ';main;\[jit\];nap;usleep'
}

teardown() {
	[[ -z ${SERVER-} ]] || kill "$SERVER"
	[[ -z ${PERF_MAP-} ]] || rm -f "$PERF_MAP"
}
