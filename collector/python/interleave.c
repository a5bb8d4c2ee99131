/* The two counts differ while the main loop is entered or left, since it has no Python frame then.
 * Matching from the root is therefore exact, and matching from the leaf is the second choice. */
#include "collector/python/interleave.h"

static void match_from_root(const struct wp_native_part *parts, size_t n_parts,
                            const struct wp_python_frame *frames, size_t left, uint32_t *taken)
{
	size_t last = n_parts;

	for (size_t i = 0; i < n_parts; i++) {
		size_t before = left;

		for (uint32_t loop = 0; loop < parts[i].loops && left; loop++)
			for (left--; left && !frames[left - 1].is_entry;)
				left--;
		taken[i] = before - left;
		if (parts[i].loops || (!parts[i].frame && last == n_parts))
			last = i;
	}
	taken[last] += left;
}

static void match_from_leaf(const struct wp_native_part *parts, size_t n_parts,
                            const struct wp_python_frame *frames, size_t depth, uint32_t *taken)
{
	size_t next = 0, outermost = 0;

	for (size_t i = n_parts; i-- > 0;) {
		size_t before = next;

		for (uint32_t loops = parts[i].loops; loops && next < depth;)
			loops -= frames[next++].is_entry;
		taken[i] = next - before;
		if (!parts[i].frame)
			outermost = i;
	}
	taken[outermost] += depth - next;
}

void wp_python_interleave(const struct wp_native_part *parts, size_t n_parts,
                          const struct wp_python_frame *frames, size_t depth, bool from_root,
                          uint32_t *taken)
{
	if (from_root)
		match_from_root(parts, n_parts, frames, depth, taken);
	else
		match_from_leaf(parts, n_parts, frames, depth, taken);
}
