#!/usr/bin/env bats
# Recording as an ordinary user: `record --sudo` and `sudo wallprof record`.
# shellcheck disable=SC2016 # commands for an inner shell

load helpers
load accounts
load launching

setup() {
	enter_scratch
	add_tester
}

assert_testers_recording() {
	assert_equal "$(stat -c '%u %g %a' wallprof.data)" "$TESTER_ID $TESTER_ID 600"
	assert_whole
}

# bats test_tags=sanitize
@test "without rights, the message names the remedy and the earlier recording stays" {
	as_tester sh -c 'echo earlier >wallprof.data'
	run -125 as_tester wallprof record --backend bpf -- touch ran
	assert_contains "$output" --sudo
	assert_equal "$(echo wallprof* ran*) $(cat wallprof.data)" "wallprof.data ran* earlier"
}

# bats test_tags=sanitize
@test "--sudo leaves the command its user, environment and input" {
	run -5 as_tester env OMP_NUM_THREADS=3 LD_LIBRARY_PATH=/opt/lib wallprof record -q --sudo -- \
		sh -c 'echo $(id -u) $OMP_NUM_THREADS $LD_LIBRARY_PATH ${SUDO_USER-none} $(cat); exit 5' <<<input
	assert_equal "$output" "$TESTER_ID 3 /opt/lib none input"
	assert_testers_recording
}

@test "--sudo leaves the terminal to the command" {
	on_terminal "${AS_TESTER[@]}" wallprof record --sudo -- \
		sh -c 'echo $$ >started; read -r line; echo "$line" >typed; exec sleep 30'
	press_keys 'hello\n'
	wait_until grep -qs hello typed
	press_keys '\003'
	await_background 130
	assert_testers_recording
}

@test "--sudo asks for a password on the terminal, where Ctrl-C changes nothing" {
	add_tester ALL
	sed -i "s|^tester:\*|tester:$(perl -e 'print crypt "sesame", q($6$salt$)')|" .etc/passwd
	as_tester sh -c 'echo earlier >wallprof.data'
	local asking=("${AS_TESTER[@]}" sh -c 'echo >started; exec wallprof record --sudo touch ran')
	on_terminal "${asking[@]}"
	wait_until grep -q password out
	press_keys '\003'
	await_background 125
	assert_equal "$(echo wallprof* ran*) $(cat wallprof.data)" "wallprof.data ran* earlier"

	rm keyboard started
	on_terminal "${asking[@]}"
	wait_until grep -q password out
	press_keys 'sesame\n'
	await_background 0
	[[ -e ran ]]
	assert_testers_recording
}

@test "--sudo needs only a rule for the collector" {
	local documented
	documented=$(grep -oP '^%profilers .*/wallprof \K.*' "$ROOT/docs/permissions.md")
	# sudo-rs takes no bare = in a command, and its older versions no wildcard.
	[[ ${documented//\\=/} =~ ^[^*=]+$ ]]
	for rule in "$documented" 'record --serve=*'; do
		add_tester "NOPASSWD: /mnt/.etc/bin/wallprof $rule"
		as_tester wallprof record -q --sudo -- true
		assert_testers_recording
	done
}

@test "that rule allows attaching to the user's own processes, and to no others" {
	add_tester 'NOPASSWD: /mnt/.etc/bin/wallprof record --serve=*'
	as_tester sh -c 'sleep 30 & wallprof record -q --sudo --duration 0.1 -p $!; s=$?; kill $!; exit $s'
	assert_testers_recording
	in_background sh -c "$UNTIL_STOPPED"
	run -125 as_tester setsid --wait wallprof record --sudo --duration 0.1 -p "$background"
	assert_contains "$output" 'record --serve-all\=socket'

	add_tester
	as_tester wallprof record -q --sudo --duration 0.1 -p "$background"
	assert_testers_recording
}

@test "when sudo refuses, the command does not run and no file is left" {
	add_tester /bin/false
	run -125 as_tester setsid --wait wallprof record --sudo -- touch ran
	assert_contains "$output" "sudo did not start the collector"
	assert_equal "$(echo wallprof* ran*)" "wallprof* ran*"
}

@test "a raised collector finishes the file and exits when the recorder is killed" {
	in_background "${AS_TESTER[@]}" wallprof record --sudo -- sh -c "$UNTIL_STOPPED"
	kill -KILL "$background"
	await_background 137
	wait_until flock --nonblock wallprof.data true
	assert_testers_recording
	touch stop
	wait_until test -e ended
}

# bats test_tags=sanitize
@test "under sudo the command runs as the user, who owns the recording" {
	run -0 as_tester sudo wallprof record -q -- sh -c 'echo $(id -ru) $(id -u) $(id -G) $HOME $USER'
	assert_equal "$output" "$TESTER_ID $TESTER_ID $TESTER_ID $TESTER_EXTRA_GROUP /mnt tester"
	assert_testers_recording
}

@test "in a shell from sudo, root is the user" {
	run -0 as_tester sudo -s <<<'wallprof record -q id -u'
	assert_equal "$output $(stat -c %u wallprof.data)" "0 0"
}

@test "--keep-root runs the command as root, and the user still owns the recording" {
	run -0 as_tester sudo wallprof record -q --keep-root -- id -u
	assert_equal "$output" 0
	assert_testers_recording
}

@test "--sudo asks the user's debuginfod servers, and fills the cache as the user" {
	local program id
	program=$(compile busy.c)
	id=$(readelf --notes "$program" | awk '/Build ID/ {print $3}')
	install -D "$program" "server/buildid/$id/debuginfo"
	strip -o busy "$program"
	as_tester mkdir .cache
	as_tester env DEBUGINFOD_URLS=file:///mnt/server wallprof record -q --sudo --debuginfod ./busy 0.1
	ask report
	assert_between 'row("keep_busy").cpu_total_ns' 0.05e9 1e11
	assert_equal "$(stat -c %u ".cache/debuginfod_client/$id/debuginfo")" "$TESTER_ID"
}

@test "root's rights write no file for the user" {
	mkdir roots
	echo precious >roots/file
	ln -s roots/file link
	local way path
	for way in "sudo wallprof record" "sudo wallprof record --keep-root" "wallprof record --sudo"; do
		for path in roots/new roots/file link; do
			# shellcheck disable=SC2086 # several words
			run -125 as_tester $way -o "$path" -- true
			assert_contains "$output" "cannot write '$path': Permission denied"
		done
	done
	assert_equal "$(ls roots) $(cat roots/file)" "file precious"
}

@test "root's rights read no binary or debug file for the user" {
	local program names
	program=$(compile busy.c)
	mkdir .debug
	objcopy --only-keep-debug "$program" .debug/busy.debug
	objcopy --strip-all --add-gnu-debuglink=.debug/busy.debug "$program" busy
	cp "$program" unreadable
	chmod 0711 unreadable
	names() {
		as_tester "$@" 0.1
		ask report
		value '[.functions[].name] | join(" ")'
	}
	assert_contains "$(names wallprof record -q --sudo ./busy)" keep_busy
	chmod 0600 .debug/busy.debug
	names=$(names wallprof record -q --sudo ./busy && names sudo wallprof record -q ./busy &&
		names wallprof record -q --sudo ./unreadable)
	assert_contains "$names" busy+0x
	refute_contains "$names" keep_busy
}
