#include "symbols/disasm/single.h"

#define MAX_RUN 256 /* instructions with no branch among them; it also ends an endless loop */

/* Finds the next branch, call, return or indirect jump. */
static bool run_on(const struct wp_image *image, uint64_t address, struct wp_instruction *end)
{
	for (int i = 0; i < MAX_RUN && wp_decode(image, address, end); i++) {
		if (end->kind == WP_INSTRUCTION_JUMP && end->target)
			address = end->target;
		else if (end->kind == WP_INSTRUCTION_OTHER || end->kind == WP_INSTRUCTION_PLAIN)
			address += end->size;
		else
			return true;
	}
	return false;
}

static bool run_both_ways(const struct wp_image *image, const struct wp_instruction *branch,
                          struct wp_instruction ends[2])
{
	return branch->kind == WP_INSTRUCTION_BRANCH && run_on(image, branch->target, &ends[0]) &&
	       run_on(image, branch->address + branch->size, &ends[1]);
}

static bool calls(const struct wp_instruction *end, const char *prefix, wp_import_finder *find,
                  void *context)
{
	return g_str_has_prefix(find(context, end) ?: "", prefix);
}

/* It does not matter which way is the block's: one that gets to a barrier has it behind it. */
enum wp_single_block wp_single_block_at(const struct wp_image *image, uint64_t address,
                                        bool outlined, wp_import_finder *find, void *context)
{
	struct wp_instruction test, ends[2], next[2];

	if (!run_on(image, address, &test) || !run_both_ways(image, &test, ends))
		return WP_SINGLE_CLOSED;
	if (ends[0].address == ends[1].address)
		return WP_SINGLE_SHORT;
	for (const struct wp_instruction *way = ends; way < ends + 2; way++) {
		const struct wp_instruction *end = way;

		/* The stack protector's check is none of the program's code. */
		for (int failure = 0; failure < 2 && run_both_ways(image, way, next); failure++)
			if (calls(&next[failure], "__stack_chk_fail", find, context))
				end = &next[!failure];
		if (calls(end, "GOMP_", find, context) || (outlined && end->kind == WP_INSTRUCTION_RETURN))
			return WP_SINGLE_CLOSED;
	}
	return WP_SINGLE_OPEN;
}
