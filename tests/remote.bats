#!/usr/bin/env bats
# `record --remote`, through a real sshd that runs as `tester` on loopback.
# shellcheck disable=SC2016 # commands for an inner shell

load helpers
load accounts
load launching

free_port() {
	python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

setup() {
	enter_scratch
	add_tester
	require_command ssh ssh-keygen python3
	local usr=/usr port part
	[[ -e $usr/sbin/sshd ]] || usr=$ROOT/build/sshd/usr
	[[ -e $usr/sbin/sshd ]] || skip "needs sshd"
	port=$(free_port)
	mkdir .ssh local
	cp "$usr/sbin/sshd" .ssh/
	ssh-keygen -q -t ed25519 -N '' -f .ssh/host_key
	ssh-keygen -q -t ed25519 -N '' -f local/key
	cp local/key.pub .ssh/authorized_keys
	echo "far $(cat .ssh/host_key.pub)" >local/known_hosts
	cat >.ssh/sshd_config <<-END
		ListenAddress 127.0.0.1:$port
		HostKey /mnt/.ssh/host_key
		PidFile /mnt/.ssh/pid
		AllowUsers tester
		AuthenticationMethods publickey
		KexAlgorithms curve25519-sha256
		SetEnv PATH=/mnt/.etc/bin:/usr/bin:/bin
		ForceCommand printf 'noise from a login script'; eval "\$SSH_ORIGINAL_COMMAND"
	END
	# From OpenSSH 9.8 on, sshd comes in parts.
	for part in session auth; do
		[[ -e $usr/lib/openssh/sshd-$part ]] || continue
		cp "$usr/lib/openssh/sshd-$part" .ssh/
		echo "Sshd${part^}Path /mnt/.ssh/sshd-$part" >>.ssh/sshd_config
	done
	cat >local/config <<-END
		Host far
		HostName 127.0.0.1
		HostKeyAlias far
		Port $port
		User tester
		BatchMode yes
		IdentitiesOnly yes
		IdentityFile $PWD/local/key
		UserKnownHostsFile $PWD/local/known_hosts
	END
	chown -R "$TESTER_ID" .ssh
	as_tester /mnt/.ssh/sshd -f /mnt/.ssh/sshd_config -E /mnt/.ssh/log
	wait_until test -s .ssh/pid
	REMOTE=("$WALLPROF" record --remote far --ssh "ssh -F $PWD/local/config" -o local/run.data)
}

teardown() {
	end_background
	[[ ! -s .ssh/pid ]] || kill "$(cat .ssh/pid)"
}

# bats test_tags=sanitize
@test "the recording comes home, with names, and the status with it" {
	cp "$(compile busy.c)" .
	run -3 "${REMOTE[@]}" --sudo -- sh -c 'echo "$(id -un) got $(cat)"; ./busy 0.2; exit 3' <<<input
	assert_contains "$output" "tester got input"
	assert_whole local/run.data
	rm busy
	ask critical-path -i local/run.data
	assert_between 'row("keep_busy").total_ns' 0.1e9 1e11
	[[ ! -e wallprof.data ]]
}

@test "arguments and options arrive as they are" {
	local words=('a b' '' "it's" '"$HOME"' '`id`; *' $'two\nlines' $'\xff' "\\")
	"${REMOTE[@]}" -q --sudo --no-args -- sh -c 'printf "[%s]" "$@" >got' hunter2 "${words[@]}"
	assert_equal "$(cat got)" "$(printf '[%s]' "${words[@]}")"
	run -0 wallprof info -i local/run.data
	refute_contains "$output" hunter2
}

@test "Ctrl-C reaches the remote command, and leaves a whole recording" {
	in_background "${REMOTE[@]}" --sudo -- sh -c "$UNTIL_STOPPED"
	kill -INT -- "-$background"
	await_background 130
	assert_whole local/run.data
	is_gone "$(cat started)"
}

@test "each failure is named, and the earlier recording stays" {
	echo earlier >local/run.data
	run -125 "${REMOTE[@]}" --remote-path /no/wallprof -- true
	assert_contains "$output" "far has no '/no/wallprof'"
	run -125 "${REMOTE[@]}" --backend bpf -- true
	assert_contains "$output" --sudo
	run -127 "${REMOTE[@]}" --sudo -- no-such-command
	assert_contains "$output" "command not found"
	: >.ssh/authorized_keys
	run -125 "${REMOTE[@]}" --sudo -- true
	assert_contains "$output" "cannot reach far"
	assert_equal "$(echo local/run.data*) $(cat local/run.data)" "local/run.data earlier"
}
