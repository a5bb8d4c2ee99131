# Runs commands under another kernel, in QEMU: `load ../helpers`, then `load guest`.
#
# Whatever changes a machine's settings is tested here. The guest is emulated, and its eight CPUs
# share the host's few, so assert structure and not speed. A boot takes about ten seconds: tests
# can share one by calling in_guest from setup_file, in $BATS_FILE_TMPDIR.

# With ARM64 set to build/arm64, the guest is an arm64 machine that has wallprof-record for wallprof,
# and `compile` makes programs for it.
if [[ ${ARM64-} ]]; then
	export COMPILER=cross_compile
	KERNEL=$(echo "$ARM64"/guest/boot/vmlinuz-*)
fi

cross_compile() {
	clang --target=aarch64-linux-gnu --sysroot="$ARM64/sysroot" -fuse-ld=lld "$@"
}

# copy_libraries ROOT FILE...: those that the executables among the files need.
copy_libraries() {
	local target=$1
	shift
	{ ldd "$@" 2>/dev/null || true; } | awk '/^\t/ {print $2 == "=>" ? $3 : $1}' | grep ^/ |
		sort -u | xargs cp --parents --dereference --target-directory "$target"
}

# in_guest [KERNEL_ARGUMENT...] <SCRIPT
#
# Boots $KERNEL, with $GUEST_CPUS if that is set, and runs the script as root with busybox's `sh
# -e`, in a copy of the current directory, whose files come back afterwards. wallprof is on PATH,
# executables in the directory get their libraries, and cgroup2 and securityfs are mounted. Gives
# the script's output and status.
in_guest() {
	local machine qemu arguments
	machine=$(mktemp -d "$BATS_FILE_TMPDIR.XXXXXX")
	mkdir -p "$machine"/root/{bin,dev,etc,proc,sys,tmp}
	cat >"$machine/root/script"
	cp -a . "$machine/root/work"
	cp "$ROOT/tests/kernels/init" "$machine/root/"
	if [[ ${ARM64-} ]]; then
		install -D -t "$machine/root/lib" "$ARM64"/sysroot/lib/aarch64-linux-gnu/{ld-linux*,libc.so.6}
		cp "$ARM64/wallprof-record" "$machine/root/bin/wallprof"
		cp "$ARM64/guest/bin/busybox" "$machine/root/bin/"
		qemu=(qemu-system-aarch64 -machine virt -cpu cortex-a72 -device "pci-serial,chardev=work")
		arguments="console=ttyAMA0 work_port=/dev/ttyS0"
	else
		cp "$WALLPROF" "$(command -v busybox)" "$machine/root/bin/"
		copy_libraries "$machine/root" "$WALLPROF" ./*
		qemu=(qemu-system-x86_64 -cpu max -serial chardev:work)
		arguments="console=ttyS0 work_port=/dev/ttyS1 tsc=reliable no_timer_check"
	fi
	(cd "$machine/root" && find . | cpio --quiet --create --format newc) >"$machine/initramfs"

	# With a thread for each CPU, QEMU now and then runs a breakpoint that the kernel has already
	# patched out of a tracepoint. Such a guest boots again. A breakpoint at an address without a
	# name could be in a freed BPF program, and stays a failure.
	for _ in 1 2 3; do
		timeout 500 "${qemu[0]}" -serial "file:$machine/console" "${qemu[@]:1}" \
			-chardev "file,id=work,path=$machine/work.tar" -accel tcg,thread=multi -m 2G \
			-smp "${GUEST_CPUS:-8}" -nic none -display none -monitor none -no-reboot \
			-kernel "${KERNEL:?name a kernel image}" -initrd "$machine/initramfs" \
			-append "$arguments quiet panic=-1 $*" </dev/null 3>&- || true
		grep -A 8 -m 1 'int3: 0000' "$machine/console" | grep 'RIP: 0010:[a-z_]' >&2 || break
	done
	tar --extract --touch --no-same-owner --file "$machine/work.tar" && [[ -e .status ]] ||
		fail "the guest did not finish: $(tail -n 60 "$machine/console")" || return
	rm -rf "$machine"
	cat .output
	return "$(cat .status && rm .status)"
}
