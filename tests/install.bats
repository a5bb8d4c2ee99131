#!/usr/bin/env bats
# `make install` and `make uninstall`, and what the Debian package must agree with.

load helpers

run_make() {
	local built=${WALLPROF%/*}
	MAKEFLAGS='' make -s -C "$ROOT" BUILD="${built#"$ROOT/"}" "$@"
}

files_under() {
	find "$1" ! -type d -printf '%P\n' | sort
}

@test "DESTDIR gets every part, readable by all, and the files name PREFIX alone" {
	(umask 077 && run_make mpi install DESTDIR="$PWD/stage" PREFIX=/opt/wp)
	assert_equal "$(echo stage/*/*)" stage/opt/wp
	cd stage/opt/wp
	ls bin/wallprof include/wallprof.{h,f90} lib/libwallprof{.a,.so,.so.1,-hooks.so,-mpi-mpich.so} \
		share/man/man1/wallprof{,-record}.1 share/man/man3/libwallprof.3 \
		share/bash-completion/completions/wallprof share/zsh/site-functions/_wallprof \
		share/doc/wallprof/{README.md,LICENSE,docs/tutorial.md}
	assert_equal "$(find . ! -perm -o+r)" ''
	assert_equal "$(PKG_CONFIG_PATH=lib/pkgconfig pkg-config --cflags --libs wallprof | xargs)" \
		"-I/opt/wp/include -L/opt/wp/lib -lwallprof"
}

@test "the installed manual's links hold" {
	run_make install PREFIX="$PWD/usr"
	cd usr/share/doc/wallprof
	grep -roP '\]\(\K(?!https?:)[^)#]+' --include '*.md' . >"$BATS_TEST_TMPDIR/links.txt"
	while IFS=: read -r page link; do
		[[ -e ${page%/*}/$link ]] || fail "$page links to $link, which is not installed"
	done <"$BATS_TEST_TMPDIR/links.txt"
}

@test "uninstall takes all that install put there, and nothing else" {
	prefix="$PWD/it's a & prefix"
	mkdir -p "$prefix"/{bin,share/man/man1}
	touch "$prefix"/{bin/other,share/man/man1/wallprof-plugin.1}
	before=$(files_under "$prefix")
	run_make mpi install PREFIX="$prefix" LIBDIR="$prefix/lib64"
	assert_equal "$(PKG_CONFIG_PATH=$prefix/lib64/pkgconfig pkg-config --libs-only-L wallprof | xargs)" \
		"-L$prefix/lib64"
	run_make uninstall PREFIX="$prefix" LIBDIR="$prefix/lib64"
	assert_equal "$(files_under "$prefix")" "$before"
	assert_equal "$(find "$prefix" -type d -path "$prefix/*wallprof*")" ''
	run_make uninstall PREFIX="$prefix" LIBDIR="$prefix/lib64"
}

@test "the installed program and libraries need nothing from the checkout" {
	require_root
	run_make mpi install PREFIX="$PWD/usr"
	cp "$(compile busy.c)" "$(compile path/team.c -fopenmp)" .
	PATH=$PWD/usr/bin:$PATH LD_LIBRARY_PATH=$PWD/usr/lib unshare --mount --propagation private sh -e <<-'END'
		mount -t tmpfs tmpfs "$ROOT"
		wallprof record -q -- ./busy 0.3
		wallprof critical-path --json >answer.json
		wallprof record -q --hooks on -o team.data -- ./team
		wallprof export -o report.html
		LD_PRELOAD=libwallprof-mpi-mpich.so cat /proc/self/maps >maps.txt
		man --where wallprof record >page.txt
	END
	assert_between 'row("keep_busy").total_ns' 0.1e9 1e11
	ask info -i team.data
	assert_json '.hooks == ["libgomp"]'
	assert_contains "$(cat report.html)" '</script>'
	assert_contains "$(cat maps.txt)" "$PWD/usr/lib/libwallprof-mpi-mpich.so"
	assert_equal "$(cat page.txt)" "$PWD/usr/share/man/man1/wallprof-record.1"
}

@test "make names every library that is missing or too old, before it compiles the program" {
	mkdir found
	printf 'Name: GLib\nDescription: old\nVersion: 2.56.4\n' >found/glib-2.0.pc
	PKG_CONFIG_LIBDIR=$PWD/found MAKEFLAGS='' run -2 make -s -C "$ROOT" BUILD="$PWD/build" "$PWD/build/wallprof"
	assert_contains "$output" "glib-2.0 is 2.56.4, and must be 2.68 or later"
	assert_contains "$output" "libbpf 1.1 or later is missing (Debian: libbpf-dev"
	assert_equal "$(find . -name '*.o')" ''
}

@test "the package has the program's version, and depends on what the build installs" {
	assert_equal "$(wallprof --version)" "$(sed '1!d; s/[()]//g' "$ROOT/debian/changelog" | cut -d' ' -f1,2)"
	sed -n '/^build=(/,/)$/p' "$ROOT/scripts/install-packages" | sed 's/build=(//; s/)//' |
		xargs -n 1 | sort >installed.txt
	sed -n '/^Build-Depends:/,/^Standards/p' "$ROOT/debian/control" | grep -oP '^ \K[^ ,]+' | sort >depended.txt
	assert_equal "$(comm -23 installed.txt depended.txt | xargs)" "gcc libc6-dev make"
}
