# Shared by the bats files: `load helpers`.
#
# Each test starts in an empty directory of its own, so `record ./x` and then `ask info` meet at
# the default wallprof.data. A file that defines its own setup() calls enter_scratch from it.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
WALLPROF=$(realpath -m "${WALLPROF:-$ROOT/build/wallprof}")
TOOLS=$(dirname "$WALLPROF")/tests/tools
PROGRAMS=$ROOT/tests/programs
export ROOT WALLPROF TOOLS PROGRAMS
# Under sudo, `record` would run the programs as a user who cannot enter the scratch directories.
unset SUDO_UID SUDO_GID SUDO_USER SUDO_COMMAND

enter_scratch() {
	cd "$BATS_TEST_TMPDIR" || return
}

setup() {
	enter_scratch
}

wallprof() {
	"$WALLPROF" "$@"
}

# fail MESSAGE...
fail() {
	printf '%s\n' "$*" >&2
	return 1
}

require_root() {
	((EUID == 0)) || skip "needs root"
}

# require_command NAME...
require_command() {
	local name
	for name; do
		command -v "$name" >/dev/null || skip "needs $name"
	done
}

# require_cpus N
require_cpus() {
	(($(nproc) >= $1)) || skip "needs $1 CPUs"
}

# compile SOURCE [FLAG...]: prints the path of the executable, which is named after SOURCE.
#
# SOURCE is relative to tests/programs/, or absolute. The compiler follows its suffix unless
# COMPILER names one. FLAGs come after the defaults: optimised, with debug info and without frame
# pointers. The result is cached and shared between tests, so copy it before you change it.
compile() {
	local source=$1 compiler flags=(-O2 -g -fomit-frame-pointer -pthread)
	shift
	[[ $source == /* ]] || source=$PROGRAMS/$source
	case $source in
	*.cc | *.cpp) compiler=g++ ;;
	*.f90) compiler=gfortran ;;
	*.rs) compiler=rustc flags=(-O -g) ;;
	*) compiler=gcc flags+=(-D_GNU_SOURCE "-I$ROOT") ;;
	esac
	local command=("${COMPILER:-$compiler}" "${flags[@]}" "$source" "$@") key folder name
	key=$({
		echo "${command[*]}"
		cat "$source"
		find "$PROGRAMS" -name '*.h' -exec cat {} +
	} | md5sum)
	folder=$ROOT/build/programs/${key:0:12}
	name=$(basename "${source%.*}")
	if [[ ! -e $folder/$name ]]; then
		mkdir -p "$folder"
		"${command[@]}" -o "$folder/$name.$BASHPID" >&2 || return
		mv "$folder/$name.$BASHPID" "$folder/$name"
	fi
	echo "$folder/$name"
}

# record [OPTION... --] COMMAND...: records to wallprof.data. Skips the test without root.
record() {
	require_root
	[[ $1 == -* ]] || set -- -- "$@"
	timeout --kill-after=5 60 "$WALLPROF" record "$@" 3>&-
}

# ask COMMAND [OPTION...]: keeps the command's JSON in answer.json for the functions below.
ask() {
	wallprof "$@" --json >answer.json
}

# value FILTER: prints what the jq filter makes of the last answer. Besides jq's own, it may use
#   row(NAME)         the rows of .functions with that name, parameter lists aside
#   share(NAME; KEY)  their KEY as a fraction of the run: share("solve"; "total_ns")
value() {
	# shellcheck disable=SC2016 # jq's variables
	jq -r 'def row($name): .functions[] | select((.name | split("(")[0]) == $name);
		def share($name; $key): ([row($name)[$key]] | add // 0) / .wall_ns; '"$1" answer.json
}

# assert_json FILTER: the filter gives one result, and that is true.
assert_json() {
	[[ $(value "$1") == true ]] || fail "not true: $1"$'\n'"of: $(head -c 3000 answer.json)"
}

# assert_between FILTER LOW HIGH: the filter gives one number within the bounds (jq expressions).
assert_between() {
	[[ $(value "[$1] | length == 1 and (.[0] | type == \"number\" and . >= $2 and . <= $3)") == true ]] ||
		fail "$1 is $(value "$1"), not between $2 and $3"
}

# assert_near FILTER EXPECTED TOLERANCE: the tolerance is absolute.
assert_near() {
	assert_between "$1" "($2) - ($3)" "($2) + ($3)"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "'$2' is missing from: $1"
}

# refute_contains TEXT PART
refute_contains() {
	[[ $1 != *"$2"* ]] || fail "'$2' should not be in: $1"
}

# wait_until COMMAND...: repeats the command until it succeeds, for up to 30 seconds.
wait_until() {
	local deadline=$((SECONDS + 30))
	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
		sleep 0.02
	done
}
