#include "symbols/unwind/registers.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

/* No frame is this large: an address so far off is on another stack, or is nonsense. */
#define MAX_STACK_BYTES (64 << 20)
#define MAX_OPERANDS 16
#define PREFETCH_BYTES 512
#define CACHE_LINE 64

void wp_registers_init(struct wp_registers *registers, const struct wp_abi *abi,
                       const struct wp_capture *capture, struct wp_stack_proof *proof)
{
	registers->abi = abi;
	registers->capture = capture;
	registers->proof = proof;
	registers->proof_overflowed = false;
	registers->prefetched = 0;
	registers->pc = capture->pc;
	registers->sp = capture->registers[abi->sp];
	for (unsigned i = 0; i < WP_REGISTER_COUNT; i++)
		registers->columns[i] =
			(struct wp_value){capture->known & 1U << i ? WP_VALUE_CAPTURED : WP_VALUE_LOST, i};
	registers->columns[WP_SAVED_PC].place = WP_VALUE_LOST;
	memset(proof, 0, offsetof(struct wp_stack_proof, slots));
	proof->stack_size = capture->stack_size;
}

/* Another CPU made the copy, and each word that is read tells where the next one is. Fetching what
 * lies just ahead turns that chain of cache misses into one for each large frame. */
static void prefetch_from(struct wp_registers *registers, size_t offset)
{
	const struct wp_capture *capture = registers->capture;
	size_t at = MAX(registers->prefetched, offset),
		   end = MIN(offset + PREFETCH_BYTES, capture->stack_size);

	for (; at < end; at += CACHE_LINE)
		__builtin_prefetch((const char *)capture->stack + at, 0, 2);
	registers->prefetched = at;
}

/* Reads a word from the copy of the stack. */
static bool load(struct wp_registers *registers, uint64_t address, uint64_t *word)
{
	const struct wp_capture *capture = registers->capture;
	struct wp_stack_proof *proof = registers->proof;
	uint64_t offset = address - capture->registers[registers->abi->sp];

	if (offset > MAX_STACK_BYTES)
		return false;
	proof->stack_needed = MAX(proof->stack_needed, offset + sizeof *word);
	if (offset + sizeof *word > capture->stack_size) {
		proof->starved = true;
		return false;
	}
	prefetch_from(registers, offset);
	memcpy(word, (const char *)capture->stack + offset, sizeof *word);
	if (proof->n_slots < WP_MAX_PROOF_SLOTS)
		proof->slots[proof->n_slots++] = (struct wp_stack_slot){offset, *word};
	else
		registers->proof_overflowed = true;
	return true;
}

bool wp_registers_get(struct wp_registers *registers, unsigned column, uint64_t *value)
{
	struct wp_value *held = &registers->columns[column];

	if (held->place == WP_VALUE_CAPTURED) {
		registers->proof->registers |= 1U << held->number;
		held->number = registers->capture->registers[held->number];
	} else if (held->place == WP_VALUE_LOST || (held->place == WP_VALUE_IN_MEMORY &&
	                                            !load(registers, held->number, &held->number))) {
		return false;
	}
	held->place = WP_VALUE_KNOWN;
	*value = held->number;
	return true;
}

bool wp_registers_get_pointer(struct wp_registers *registers, unsigned column, uint64_t *value)
{
	registers->proof->registers |= 1U << registers->abi->sp;
	if (column == registers->abi->sp) {
		*value = registers->sp;
		return true;
	}
	return column < WP_REGISTER_COUNT && wp_registers_get(registers, column, value);
}

static bool apply_binary(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_or:
		*left |= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_shr:
		*left = right < 64 ? *left >> right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	case DW_OP_lt:
		*left = (int64_t)*left < (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* PLT stubs compute their CFA from the pc, which x86-64 numbers like the return address. */
static bool register_plus(struct wp_registers *registers, uint64_t column, uint64_t offset,
                          uint64_t *value)
{
	if (column == WP_X86_RETURN && !registers->abi->link_register)
		*value = registers->pc;
	else if (column >= WP_REGISTER_COUNT || !wp_registers_get_pointer(registers, column, value))
		return false;
	*value += offset;
	return true;
}

/* `stack` has room for one more value. */
static bool apply(struct wp_registers *registers, const Dwarf_Op *operation, uint64_t cfa,
                  uint64_t *stack, size_t *depth)
{
	uint8_t atom = operation->atom;

	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return register_plus(registers, atom - DW_OP_breg0, operation->number, &stack[(*depth)++]);
	if (atom == DW_OP_bregx)
		return register_plus(registers, operation->number, operation->number2, &stack[(*depth)++]);
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		stack[(*depth)++] = atom - DW_OP_lit0;
	else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		stack[(*depth)++] = operation->number;
	else if (atom == DW_OP_call_frame_cfa)
		stack[(*depth)++] = cfa;
	else if (*depth == 0)
		return false;
	else if (atom == DW_OP_deref)
		return load(registers, stack[*depth - 1], &stack[*depth - 1]);
	else if (atom == DW_OP_plus_uconst)
		stack[*depth - 1] += operation->number;
	else if (atom == DW_OP_drop)
		--*depth;
	else
		return --*depth > 0 && apply_binary(atom, &stack[*depth - 1], stack[*depth]);
	return true;
}

bool wp_registers_evaluate(struct wp_registers *registers, struct wp_expression expression,
                           uint64_t cfa, struct wp_value *result)
{
	uint64_t stack[MAX_OPERANDS] = {0};
	size_t depth = 0;
	bool is_value = expression.operations[expression.count - 1].atom == DW_OP_stack_value;

	for (size_t i = 0; i < expression.count - is_value; i++)
		if (depth == MAX_OPERANDS ||
		    !apply(registers, &expression.operations[i], cfa, stack, &depth))
			return false;
	if (depth == 0)
		return false;
	*result = (struct wp_value){is_value ? WP_VALUE_KNOWN : WP_VALUE_IN_MEMORY, stack[depth - 1]};
	return true;
}
