#!/usr/bin/env bats
# The programs that read Python's frames pass each kernel's verifier, and work there.

load ../helpers
load ../stacks
load guest

@test "Python's functions are named" {
	mkdir -p home/lib
	cp "$(realpath /usr/bin/python3)" python
	version=$(/usr/bin/python3 -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
	mkdir "home/lib/$version"
	cp -r "/usr/lib/$version/encodings" "home/lib/$version/"
	printf 'import time\ndef nap():\n    time.sleep(.2)\nfor i in range(10):\n    nap()\n' >nap.py
	in_guest <<<'PYTHONHOME=/work/home wallprof record --backend bpf -- ./python -S nap.py'
	assert_stack ';<module>;nap;'
}
