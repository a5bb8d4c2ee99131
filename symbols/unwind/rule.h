/* How to get from a frame to its caller's, at one address. The canonical frame address (CFA) is
 * the caller's stack pointer; the other registers are found from it. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf/capture.h"

/* x86-64's column for the return address, which is also its number for the pc. */
#define WP_X86_RETURN 16
/* A column beside the real registers, for a pc that is restored together with all of them. */
#define WP_SAVED_PC WP_REGISTER_COUNT
#define WP_COLUMN_COUNT (WP_REGISTER_COUNT + 1)

enum wp_rule_kind {
	WP_RULE_NONE,    /* nothing is known: the frame pointer may do */
	WP_RULE_EXACT,   /* from the compiler's tables */
	WP_RULE_DERIVED, /* from reading the code: to be checked against the stack */
	WP_RULE_ENTRY,   /* a thread starts here */
	WP_RULE_STOP,    /* the caller is on another stack */
};

enum wp_saved_how {
	WP_SAVED_AT_OFFSET,     /* in memory, at the CFA plus `offset` */
	WP_SAVED_IN_REGISTER,   /* in register number `offset` */
	WP_SAVED_BY_EXPRESSION, /* at the address that it gives, or it ends in DW_OP_stack_value */
};

struct wp_expression {
	const Dwarf_Op *operations; /* NULL if there is none */
	size_t count;
};

struct wp_saved {
	uint16_t column;
	uint16_t how; /* enum wp_saved_how */
	int32_t offset;
	struct wp_expression expression;
};

/* Rules are compared by their bytes, so they start as zeros and have no padding. A register that
 * is not in `saved` keeps its value. */
struct wp_rule {
	uint8_t kind;       /* enum wp_rule_kind */
	bool signal;        /* the "caller" was interrupted: its pc is no return address */
	bool after_syscall; /* this may be a new thread, on its way out of clone */
	uint8_t return_column;
	uint8_t n_saved;
	bool only_offsets; /* every one of those is WP_SAVED_AT_OFFSET; it may be false even so */
	bool go_poller;    /* in Go's network poller, where a thread waits for all parked goroutines */
	uint8_t cfa_register;
	int64_t cfa_offset;
	struct wp_expression cfa_expression;    /* if present, instead of the register and offset */
	struct wp_saved saved[WP_COLUMN_COUNT]; /* a stored rule has room for n_saved only */
};

/* The roles of an architecture's registers. */
struct wp_abi {
	uint8_t sp, fp;
	uint8_t result;        /* of a system call */
	uint8_t return_column; /* unless a rule says otherwise */
	bool link_register;    /* a call puts the return address in a register, not on the stack */
	uint32_t preserved; /* as bits: the registers that a function restores, and the link register */
	uint64_t address_mask; /* clears the signature of a signed return address */
};

#ifdef __aarch64__
#define WP_OWN_MACHINE EM_AARCH64
#else
#define WP_OWN_MACHINE EM_X86_64
#endif

/* `machine` is EM_AARCH64, or else taken to be EM_X86_64. */
const struct wp_abi *wp_abi_of(uint16_t machine);

/* Says that the caller's `column` is in memory at the CFA plus `offset`. Once per column. */
void wp_rule_save(struct wp_rule *rule, unsigned column, int32_t offset);
