# A root directory with glibc 2.28, busybox and nothing else, and a user `user` who has unpacked the
# archive of `make dist` at home: `load ../helpers`, then `load root`.

OLD_GLIBC=$ROOT/build/old-glibc
ARCHIVE=$(echo "$ROOT"/build/wallprof-*.tar.gz)

# make_old_root DIRECTORY
make_old_root() {
	mkdir -p "$1"/{bin,dev,etc,home/user,proc,sys,tmp,usr/bin,usr/lib64}
	cp -a "$OLD_GLIBC"/lib64/*.so* "$OLD_GLIBC"/usr/lib64/libgomp.so* "$1/usr/lib64/"
	ln -s usr/lib64 "$1/lib64"
	ln -s usr/lib64 "$1/lib"
	cp "$OLD_GLIBC/usr/bin/getent" "$1/usr/bin/"
	cp "$(command -v busybox)" "$1/bin/"
	chroot "$1" /bin/busybox --install -s /bin
	printf 'root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/home/user:/bin/sh\n' >"$1/etc/passwd"
	tar --extract --file "$ARCHIVE" --directory "$1/home/user"
	mv "$1"/home/user/wallprof-* "$1/home/user/tools"
	chown -R 1000:1000 "$1/home/user"
	chmod 1777 "$1/tmp"
}

# old_cc SOURCE [FLAG...]: as `compile`, for that glibc.
old_cc() {
	compile "$@" --sysroot="$OLD_GLIBC" -B"$OLD_GLIBC/usr/lib64" -L"$OLD_GLIBC/usr/lib64"
}

# in_old_root DIRECTORY USER <SCRIPT: runs it in the user's home, with wallprof on PATH. After
# pivot_root, unlike chroot, the paths that the kernel reports are those that programs see.
in_old_root() {
	# shellcheck disable=SC2016 # the inner shell expands them
	timeout --kill-after=5 200 unshare --mount --propagation private bash -ec '
		mount --bind "$0" "$0"
		cd "$0"
		mount -t proc proc proc
		mount -t sysfs sysfs sys
		mount --rbind /dev dev
		mkdir -p .outside
		pivot_root . .outside
		/bin/busybox umount -l /.outside
		cd /home/user
		exec /bin/env -i /bin/su "$1" -c "$2"' \
		"$1" "$2" "set -e; PATH=/home/user/tools/bin:/bin:/usr/bin; $(cat)" </dev/null 3>&-
}
