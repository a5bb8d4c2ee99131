#include "symbols/unwind/rule.h"

#include <elf.h>

const struct wp_abi *wp_abi_of(uint16_t machine)
{
	static const struct wp_abi x86 = {.sp = WP_X86_SP,
	                                  .fp = WP_X86_BP,
	                                  .result = WP_X86_AX,
	                                  .return_column = WP_X86_RETURN,
	                                  .preserved = 1U << WP_X86_BX | 1U << WP_X86_BP | 0xfU << 12,
	                                  .address_mask = UINT64_MAX};
	static const struct wp_abi arm64 = {.sp = WP_ARM64_SP,
	                                    .fp = WP_ARM64_FP,
	                                    .result = 0,
	                                    .return_column = WP_ARM64_LR,
	                                    .link_register = true,
	                                    .preserved = 0xfffU << 19,
	                                    .address_mask = (UINT64_C(1) << 48) - 1};

	return machine == EM_AARCH64 ? &arm64 : &x86;
}

void wp_rule_save(struct wp_rule *rule, unsigned column, int32_t offset)
{
	rule->saved[rule->n_saved++] =
		(struct wp_saved){.column = column, .how = WP_SAVED_AT_OFFSET, .offset = offset};
}
