/* The registers of the frame being unwound, and the copy of the stack that they are restored from.
 *
 * Restoring is lazy: a register only remembers where its value is until a rule needs it. Most are
 * never needed, so the proof names few words of the stack, and none that holds a passing value. */
#pragma once

#include "symbols/unwind/rule.h"

enum wp_value_place {
	WP_VALUE_LOST,
	WP_VALUE_KNOWN,     /* `number` is the value */
	WP_VALUE_CAPTURED,  /* `number` is the captured register that has it */
	WP_VALUE_IN_MEMORY, /* `number` is its address */
};

struct wp_value {
	enum wp_value_place place;
	uint64_t number;
};

struct wp_registers {
	const struct wp_abi *abi;
	const struct wp_capture *capture;
	struct wp_stack_proof *proof; /* notes all that is read */
	bool proof_overflowed;
	uint64_t pc, sp;
	size_t prefetched; /* bytes of the stack's copy */
	struct wp_value columns[WP_COLUMN_COUNT];
};

void wp_registers_init(struct wp_registers *registers, const struct wp_abi *abi,
                       const struct wp_capture *capture, struct wp_stack_proof *proof);

/* Reads a register as data. */
bool wp_registers_get(struct wp_registers *registers, unsigned column, uint64_t *value);
/* Reads a register that points into the stack, which ties the proof to this stack's address. */
bool wp_registers_get_pointer(struct wp_registers *registers, unsigned column, uint64_t *value);

/* Evaluates a DWARF expression of an unwind table. `result` is a place in memory, or is known if
 * the expression ends in DW_OP_stack_value. */
bool wp_registers_evaluate(struct wp_registers *registers, struct wp_expression expression,
                           uint64_t cfa, struct wp_value *result);
