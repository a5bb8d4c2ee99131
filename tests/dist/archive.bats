#!/usr/bin/env bats
# The archive of `make dist`, in a root that has glibc 2.28 and no other library.
# shellcheck disable=SC2016 # commands for an inner shell

load ../helpers
load root

setup_file() {
	require_root
	export OLD_ROOT=$BATS_FILE_TMPDIR/root
	make_old_root "$OLD_ROOT"
	cp "$(old_cc path/team.c -fopenmp)" "$(old_cc four_waits.c)" "$OLD_ROOT/home/user/"
}

setup() {
	cd "$OLD_ROOT/home/user" || return
	rm -f ./*.data ./*.json calls.txt
}

# does_the_main_job USER BACKEND_PATTERN
does_the_main_job() {
	in_old_root "$OLD_ROOT" "$1" <<-'END'
		wallprof record --hooks on -- ./team
		for command in info critical-path bottlenecks; do wallprof $command --json >$command.json; done
	END
	mv info.json answer.json
	assert_json "(.backend | test(\"$2\")) and .hooks == [\"libgomp\"]"
	mv critical-path.json answer.json
	assert_json 'row("slow_half").total_ns > 0 and row("alone").total_ns > 0'
}

@test "root records an OpenMP program with eBPF and hooks, and analyses it" {
	does_the_main_job root bpf
	in_old_root "$OLD_ROOT" root <<<'wallprof what-if --speedup slow_half=2 --json >answer.json'
	assert_json '.predicted_ns < .wall_ns'
}

@test "so does an ordinary user, who is told that a forecast needs more rights" {
	does_the_main_job user 'perf|ptrace'
	run -1 in_old_root "$OLD_ROOT" user <<<'wallprof what-if --speedup slow_half=2'
	assert_contains "$output" "with the bpf backend"
}

@test "every other command runs" {
	perf record -q --no-buildid-cache --no-bpf-event -e cpu-clock -o perf.data -- ./team
	in_old_root "$OLD_ROOT" root <<-'END'
		wallprof record -q -o waits.data -- ./four_waits
		wallprof record -q -- sh -c './team; wallprof ctl mark done'
		for command in report locks 'annotate slow_half' 'diff waits.data wallprof.data' doctor \
			'export -o page.html' 'export --format pprof -o profile.pb.gz' 'stat ./team' \
			'import perf.data -o a.data' 'merge waits.data -o c.data'; do
			wallprof $command >/dev/null
		done
		LIBPFM_FORCE_PMU=skl wallprof stat -e mem_load_retired.l3_miss true
		for command in $(wallprof --help | sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p'); do
			wallprof "$command" --help >/dev/null
			echo "$command"
		done >commands.txt
	END
	assert_equal "$(<commands.txt)" "$(wallprof --help | sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p')"
	grep -qx critical-path commands.txt
	ask info -i a.data
	assert_json '.backend == "import" and .events > 0'
}

@test "under sudo, a user from a directory service keeps home and groups, also for reading binaries" {
	cp "$(old_cc directory_service.c -shared -fPIC)" "$OLD_ROOT/lib64/libnss_directory.so.2"
	printf 'passwd: files directory\ngroup: files directory\n' >"$OLD_ROOT/etc/nsswitch.conf"
	install -d -m 750 -g 7003 project
	cp team project/
	run -0 in_old_root "$OLD_ROOT" root <<-'END'
		SUDO_UID=7001 SUDO_GID=7001 SUDO_COMMAND='wallprof record' wallprof record -q -o /tmp/ldap.data -- \
			sh -c 'cd /tmp; /home/user/project/team; echo $HOME $(grep Groups /proc/$$/status)'
	END
	assert_equal "$output" "/home/remote Groups: 7001 7002 7003"
	ask report -i "$OLD_ROOT/tmp/ldap.data"
	assert_json 'row("slow_half").cpu_total_ns > 0'
}

@test "each library for other programs loads with that glibc" {
	local library
	for library in tools/lib/*.so; do
		objdump -T "$library" | grep -o 'GLIBC_[0-9.]*' >versions.txt
		assert_equal "$(echo GLIBC_2.28 | sort -V - versions.txt | tail -n 1)" GLIBC_2.28
	done
	in_old_root "$OLD_ROOT" user <<<'LD_PRELOAD=$PWD/tools/lib/libwallprof-mpi-mpich.so getent passwd 0'
}

@test "the PMPI libraries serve this machine's MPICH and Open MPI" {
	local flavour flags=()
	for flavour in mpich openmpi; do
		[[ $flavour == mpich ]] || flags=(--allow-run-as-root --oversubscribe --host localhost:4)
		HWLOC_COMPONENTS=-gl WALLPROF=$PWD/tools/bin/wallprof record "mpiexec.$flavour" "${flags[@]}" -n 4 \
			env LD_PRELOAD="$PWD/tools/lib/libwallprof-mpi-$flavour.so" \
			"$(COMPILER=mpicc.$flavour compile path/halo.c)"
		ask ranks
		assert_json '[.calls[] | select(.name == "MPI_Waitall") | .late_rank] == [2]'
	done
}

@test "pkg-config finds the library where it was unpacked" {
	# shellcheck disable=SC2046 # several flags
	cc "$ROOT/examples/choose_loop.c" -o "$BATS_TEST_TMPDIR/example" \
		$(PKG_CONFIG_PATH=$PWD/tools/lib/pkgconfig pkg-config --cflags --libs wallprof)
}
