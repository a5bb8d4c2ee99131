#!/usr/bin/env bats
# The project's own checks in scripts/lint find what they are for.

load helpers

setup() {
	require_command clang-query clang-tidy clang-format shellcheck
	enter_scratch
}

@test "side effects in the arguments of MIN, its like and assertions are found, and nothing else" {
	cat >effects.c <<-'END'
		#include <assert.h>
		#include <glib.h>
		#include <string.h>
		int take(int *count), peek(const int *count), next(void);
		int sum(int *count, int x) {
		x += MIN(take(count), x); /* found */
		x += MAX(x, next()); /* found */
		x += CLAMP((*count)++, 1, 2); /* found */
		x += ABS(g_random_int_range(1, 2)); /* found */
		x += MIN(__atomic_exchange_n(count, 0, __ATOMIC_RELAXED), 1); /* found */
		assert(take(count)); /* found */
		g_assert(take(count) > 1); /* found */
		g_return_val_if_fail((x = 2), 0); /* found */
		x += MIN(peek(count), (int)strlen("a"));
		g_assert(peek(count));
		return take(count + MIN(x, 2));
		}
	END
	run -1 "$ROOT/scripts/lint" effects.c
	assert_equal "$(sed -n 's/.*effects\.c:\([0-9]*\):.* error: side effect in .*/\1/p' <<<"$output" | sort -nu | xargs)" \
		"$(grep -n found effects.c | cut -d: -f1 | xargs)"
	assert_contains "${lines[-1]}" side_effects
}

@test "checks that cannot fail, and retries, are found" {
	printf 'assert_%s_equal(1, 1, 0);\n' float >compares.h
	printf '%s\n' '#!/usr/bin/env bats' "BATS_TEST_RETRIES"=1 '@test "x" {' '	! true' '	true' '}' >negates.bats
	run -1 "$ROOT/scripts/lint" compares.h negates.bats
	assert_contains "$output" "passes on NaN"
	assert_contains "$output" "A retry hides faults"
	assert_contains "$output" SC2314
}
