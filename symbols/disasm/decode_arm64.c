/* A64 instructions are words whose fixed bits tell their group. Only the groups that occur in
 * prologues, PLT stubs and spin loops are told apart; the rest are WP_INSTRUCTION_OTHER. */
#include <string.h>

#include "symbols/disasm/instruction.h"
#include "symbols/elf/capture.h"

#define ZERO_OR_SP 31

static uint32_t field(uint32_t word, unsigned low, unsigned width)
{
	return (word >> low) & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned low, unsigned width)
{
	int64_t sign = INT64_C(1) << (width - 1);

	return (field(word, low, width) ^ sign) - sign;
}

/* Register 31 is left out: it is zero, or the stack pointer, which no loop of interest changes. */
static uint64_t bit_at(uint32_t word, unsigned low)
{
	return field(word, low, 5) == ZERO_OR_SP ? 0 : UINT64_C(1) << field(word, low, 5);
}

static bool decode_control(uint32_t word, struct wp_instruction *instruction)
{
	int64_t words = 0;

	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		instruction->kind = word >> 31 ? WP_INSTRUCTION_CALL : WP_INSTRUCTION_JUMP;
		words = signed_field(word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000) { /* b.cond */
		instruction->kind = WP_INSTRUCTION_BRANCH;
		instruction->reads = WP_FLAGS_BIT;
		words = signed_field(word, 5, 19);
	} else if ((word & 0x7c000000) == 0x34000000) { /* cbz, cbnz, tbz, tbnz */
		instruction->kind = WP_INSTRUCTION_BRANCH;
		instruction->reads = bit_at(word, 0);
		words = signed_field(word, 5, field(word, 25, 1) ? 14 : 19);
	} else if ((word & 0xfe9f0000) == 0xd61f0000) { /* br, blr, ret, with or without a key */
		static const enum wp_instruction_kind kinds[] = {
			WP_INSTRUCTION_JUMP, WP_INSTRUCTION_CALL, WP_INSTRUCTION_RETURN, WP_INSTRUCTION_TRAP};

		instruction->kind = kinds[field(word, 21, 2)];
		return true;
	} else {
		return false;
	}
	instruction->target = instruction->address + words * 4;
	return true;
}

static bool decode_system(uint32_t word, struct wp_instruction *instruction)
{
	if (word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf) /* yield, wfe, isb */
		instruction->kind = WP_INSTRUCTION_PAUSE;
	else if ((word & 0xffffe01f) == 0xd503201f) /* other hints, and barriers */
		instruction->kind = WP_INSTRUCTION_PLAIN;
	else if ((word & 0xffe0001f) == 0xd4000001) /* svc */
		instruction->kind = WP_INSTRUCTION_SYSCALL;
	else if ((word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0) /* brk, udf */
		instruction->kind = WP_INSTRUCTION_TRAP;
	else
		return false;
	return true;
}

static void decode_add_immediate(uint32_t word, struct wp_instruction *instruction)
{
	int32_t amount = (int32_t)field(word, 10, 12) << (field(word, 22, 1) * 12);
	uint32_t to = field(word, 0, 5);
	uint32_t from = field(word, 5, 5);

	instruction->stack_register = WP_ARM64_FP;
	if (field(word, 29, 1))
		instruction->writes |= WP_FLAGS_BIT;
	else if (to == ZERO_OR_SP && from == WP_ARM64_FP)
		instruction->stack_effect = WP_STACK_FROM_REGISTER;
	else if (to == WP_ARM64_FP && from == ZERO_OR_SP)
		instruction->stack_effect = WP_STACK_TO_REGISTER;
	else if (to == ZERO_OR_SP && from != ZERO_OR_SP)
		instruction->stack_effect = WP_STACK_UNKNOWN;
	if (instruction->stack_effect != WP_STACK_ADD || (to == ZERO_OR_SP && !field(word, 29, 1)))
		instruction->stack_delta = field(word, 30, 1) ? -amount : amount;
}

static bool decode_arithmetic(uint32_t word, struct wp_instruction *instruction)
{
	bool sets_flags = false;

	if ((word & 0x0e000000) == 0x0e000000) /* floating point and SIMD, which have other registers */
		return false;
	instruction->reads = bit_at(word, 5);
	instruction->writes = bit_at(word, 0);
	if ((word & 0x1f800000) == 0x11000000) {
		decode_add_immediate(word, instruction);
	} else if ((word & 0x1f800000) == 0x12000000) { /* logical, with an immediate */
		sets_flags = field(word, 29, 2) == 3;
		if (!sets_flags && field(word, 0, 5) == ZERO_OR_SP)
			instruction->stack_effect = WP_STACK_UNKNOWN;
	} else if ((word & 0x1e000000) == 0x0a000000) { /* logical, add and subtract, of registers */
		sets_flags = field(word, 24, 1) ? field(word, 29, 1) : field(word, 29, 2) == 3;
		instruction->reads |= bit_at(word, 16);
		instruction->copies = (word & 0xffe0ffe0) == 0xaa0003e0; /* orr xd, xzr, xm */
		if ((word & 0x3f20001f) == 0x0b20001f)
			instruction->stack_effect = WP_STACK_UNKNOWN;
	} else if ((word & 0x1f000000) == 0x10000000 || (word & 0x3f800000) == 0x12800000) {
		instruction->reads = 0;                     /* adr, adrp, movn, movz */
	} else if ((word & 0x3f800000) != 0x13000000) { /* but for sbfm and ubfm: shifts, extensions */
		return false;
	}
	instruction->writes |= sets_flags ? WP_FLAGS_BIT : 0;
	instruction->kind = WP_INSTRUCTION_PLAIN;
	return true;
}

/* `offset` is added to the base register before the access, after it, or only for it. */
static void note_stack_access(uint32_t word, int32_t offset, bool writes_back, bool after,
                              struct wp_instruction *instruction)
{
	if (!instruction->on_stack) {
		instruction->n_moved = 0;
		return;
	}
	instruction->moved[0] = field(word, 0, 5);
	instruction->moved[1] = field(word, 10, 5);
	instruction->moved_offset = after ? 0 : offset;
	instruction->stack_delta = writes_back ? offset : 0;
}

static void decode_single_access(uint32_t word, struct wp_instruction *instruction)
{
	bool integer = !field(word, 26, 1);
	bool scaled = field(word, 24, 1);
	bool indexed = !scaled && field(word, 21, 1);
	bool writes_back = !scaled && !indexed && field(word, 10, 1);
	int32_t offset = scaled ? (int32_t)field(word, 10, 12) * 8 : (int32_t)signed_field(word, 12, 9);

	if (indexed && field(word, 10, 2) != 2 && (word & 0x3ffffc00) != 0x38bfc000) { /* not ldapr */
		instruction->loads = instruction->stores = instruction->atomic = true;
		return;
	}
	instruction->loads = integer ? field(word, 22, 2) != 0 : field(word, 22, 1);
	instruction->stores = !instruction->loads;
	instruction->reads |= indexed ? bit_at(word, 16) : 0;
	instruction->displacement = indexed ? 0 : offset;
	instruction->steps = writes_back ? bit_at(word, 5) : 0;
	instruction->writes =
		(instruction->loads && integer ? bit_at(word, 0) : 0) | instruction->steps;
	instruction->kind = integer ? WP_INSTRUCTION_PLAIN : WP_INSTRUCTION_OTHER;
	instruction->n_moved = integer && !indexed && word >> 30 == 3;
	note_stack_access(word, offset, writes_back, writes_back && !field(word, 11, 1), instruction);
}

static void decode_memory(uint32_t word, struct wp_instruction *instruction)
{
	instruction->reads = bit_at(word, 5);
	instruction->writes = 0;
	instruction->on_stack = field(word, 5, 5) == ZERO_OR_SP;
	instruction->loads = field(word, 22, 1);
	instruction->stores = !instruction->loads;
	if ((word & 0x3a000000) == 0x38000000) {
		decode_single_access(word, instruction);
	} else if ((word & 0x3a000000) == 0x28000000) { /* ldp, stp */
		bool vector = field(word, 26, 1);
		int32_t scale = 4 << (vector ? word >> 30 : word >> 31);

		instruction->writes =
			instruction->loads && !vector ? bit_at(word, 0) | bit_at(word, 10) : 0;
		instruction->steps = field(word, 23, 1) ? bit_at(word, 5) : 0;
		instruction->n_moved = !vector && scale == 8 ? 2 : 0;
		note_stack_access(word, (int32_t)signed_field(word, 15, 7) * scale, field(word, 23, 1),
		                  field(word, 23, 2) == 1, instruction);
	} else if ((word & 0x3f600000) == 0x08400000) { /* ldar, ldxr, ldaxr */
		instruction->kind = WP_INSTRUCTION_PLAIN;
		instruction->writes = bit_at(word, 0);
	} else if ((word & 0x3f000000) == 0x08000000 && (word & 0x00a00000) != 0x00800000) {
		instruction->stores = instruction->atomic = true; /* stxr, cas */
	} else if ((word & 0xbe800000) == 0x0c800000) { /* ld1 to ld4 and st1 to st4, post-indexed */
		instruction->steps = bit_at(word, 5);
	}
	instruction->address_reads = instruction->reads;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17 */
static bool decode_plt_stub(const uint8_t *code, size_t size, struct wp_instruction *instruction)
{
	uint32_t words[4];

	if (size < sizeof words)
		return false;
	memcpy(words, code, sizeof words);
	if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211 ||
	    words[3] != 0xd61f0220)
		return false;

	int64_t pages = signed_field(words[0], 5, 19) * 4 + field(words[0], 29, 2);

	instruction->kind = WP_INSTRUCTION_JUMP;
	instruction->size = sizeof words;
	instruction->pointer = (instruction->address & ~UINT64_C(0xfff)) + pages * 4096 +
	                       (uint64_t)field(words[1], 10, 12) * 8;
	return true;
}

bool wp_decode_arm64(const uint8_t *code, size_t size, struct wp_instruction *instruction)
{
	uint32_t word;

	if (size < sizeof word || instruction->address % sizeof word)
		return false;
	memcpy(&word, code, sizeof word);
	instruction->size = sizeof word;
	if ((word & 0x0a000000) == 0x08000000)
		decode_memory(word, instruction);
	else if (!decode_plt_stub(code, size, instruction) && !decode_control(word, instruction) &&
	         !decode_system(word, instruction))
		decode_arithmetic(word, instruction);
	return true;
}
