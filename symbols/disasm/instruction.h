/* A machine instruction, reduced to what the analyses of code need on any architecture. */
#pragma once

#include "symbols/elf/image.h"

enum wp_instruction_kind {
	WP_INSTRUCTION_OTHER,
	WP_INSTRUCTION_PLAIN,  /* a move, comparison or simple integer operation */
	WP_INSTRUCTION_PAUSE,  /* a hint that the thread is spinning */
	WP_INSTRUCTION_BRANCH, /* conditional */
	WP_INSTRUCTION_JUMP,
	WP_INSTRUCTION_CALL,
	WP_INSTRUCTION_RETURN,
	WP_INSTRUCTION_SYSCALL,
	WP_INSTRUCTION_TRAP, /* execution does not go on */
};

enum wp_stack_effect {
	WP_STACK_ADD,           /* sp += stack_delta, which is usually 0 */
	WP_STACK_FROM_REGISTER, /* sp = stack_register + stack_delta */
	WP_STACK_TO_REGISTER,   /* stack_register = sp + stack_delta */
	WP_STACK_UNKNOWN,
};

/* The bit of the condition flags, beside the bits of the registers' DWARF numbers. */
#define WP_FLAGS_BIT (UINT64_C(1) << 32)

struct wp_instruction {
	uint64_t address;
	uint64_t target; /* of a direct branch, jump or call; else 0 */
	/* Of an indirect jump or call through a pointer at a fixed address: that address. On arm64,
	 * a PLT stub's load of the pointer counts as one instruction with the jump. */
	uint64_t pointer;
	uint8_t size;
	enum wp_instruction_kind kind;

	uint64_t reads, writes; /* general registers and flags; exact for PLAIN and BRANCH */
	bool loads, stores;     /* memory */
	bool atomic;            /* reads and writes memory in one step */
	bool copies;            /* moves a whole register to another, and does nothing else */
	bool on_stack;          /* its memory operand is based on the stack pointer */
	uint64_t address_reads; /* the registers that its memory operand's address is computed from */
	int64_t displacement; /* what is added to them; the whole address if it is relative to the pc */
	uint64_t steps;       /* those that it advances itself: a string operation, a post-index */

	enum wp_stack_effect stack_effect;
	uint8_t stack_register; /* mostly the frame pointer */
	int32_t stack_delta;
	/* Registers stored in (if `stores`) or loaded from consecutive words of the stack. The first
	 * is at `moved_offset` from the base that the new stack pointer is computed from. */
	uint8_t n_moved, moved[2];
	int32_t moved_offset;
};

/* Fails at an invalid instruction, outside the file's contents and on other architectures. */
bool wp_decode(const struct wp_image *image, uint64_t address, struct wp_instruction *instruction);

/* Has the image keep recent instructions, since each sample in a loop needs all of that loop. From
 * then on only one thread at a time may decode it. */
void wp_cache_instructions(struct wp_image *image);

/* Finds a call that returns to `address`. */
bool wp_decode_call_before(const struct wp_image *image, uint64_t address,
                           struct wp_instruction *call);

/* The decoders behind wp_decode(). They fill in an instruction that has only its address. */
bool wp_decode_x86(const uint8_t *code, size_t size, struct wp_instruction *instruction);
bool wp_decode_arm64(const uint8_t *code, size_t size, struct wp_instruction *instruction);
