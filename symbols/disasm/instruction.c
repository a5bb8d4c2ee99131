#include "symbols/disasm/instruction.h"

#define CACHE_BITS 11

static bool decode(const struct wp_image *image, uint64_t address,
                   struct wp_instruction *instruction)
{
	size_t size;
	const uint8_t *code = wp_image_at(image, address, &size);

	*instruction = (struct wp_instruction){.address = address};
	if (code && image->machine == EM_X86_64)
		return wp_decode_x86(code, size, instruction);
	return code && image->machine == EM_AARCH64 && wp_decode_arm64(code, size, instruction);
}

void wp_cache_instructions(struct wp_image *image)
{
	image->decoded = image->decoded ?: g_new0(struct wp_instruction, 1 << CACHE_BITS);
}

bool wp_decode(const struct wp_image *image, uint64_t address, struct wp_instruction *instruction)
{
	struct wp_instruction *cached =
		image->decoded
			? &image->decoded[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)]
			: NULL;

	if (cached && cached->size && cached->address == address) {
		*instruction = *cached;
		return true;
	}
	if (!decode(image, address, instruction))
		return false;
	if (cached)
		*cached = *instruction;
	return true;
}

/* x86 cannot be decoded backwards, so each length that a call can have is tried, commonest first.
 */
bool wp_decode_call_before(const struct wp_image *image, uint64_t address,
                           struct wp_instruction *call)
{
	static const uint8_t sizes[] = {5, 6, 2, 3, 4, 7};

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		if (wp_decode(image, address - sizes[i], call) && call->kind == WP_INSTRUCTION_CALL &&
		    call->size == sizes[i])
			return true;
	return false;
}
