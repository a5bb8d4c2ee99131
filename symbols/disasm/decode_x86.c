#include <Zydis/Zydis.h>

#include "symbols/disasm/instruction.h"
#include "symbols/elf/capture.h"

/* The DWARF number of the general register that holds `name`, or -1. */
static int dwarf_number(ZydisRegister name)
{
	static const uint8_t first_eight[] = {WP_X86_AX, WP_X86_CX, WP_X86_DX, WP_X86_BX,
	                                      WP_X86_SP, WP_X86_BP, WP_X86_SI, WP_X86_DI};
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return -1;

	int index = (int)whole - ZYDIS_REGISTER_RAX;

	return index < 8 ? first_eight[index] : index;
}

static uint64_t bit_of(ZydisRegister name)
{
	int number = dwarf_number(name);

	if (name == ZYDIS_REGISTER_RFLAGS)
		return WP_FLAGS_BIT;
	return number < 0 ? 0 : UINT64_C(1) << number;
}

static enum wp_instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_PAUSE:
	case ZYDIS_MNEMONIC_TPAUSE:
	case ZYDIS_MNEMONIC_UMWAIT:
		return WP_INSTRUCTION_PAUSE;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_INT3:
		return WP_INSTRUCTION_TRAP;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_NOT:
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
	case ZYDIS_MNEMONIC_SHL:
	case ZYDIS_MNEMONIC_SHR:
	case ZYDIS_MNEMONIC_SAR:
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
		return WP_INSTRUCTION_PLAIN;
	default:
		break;
	}
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_SETCC:
		return WP_INSTRUCTION_PLAIN;
	case ZYDIS_CATEGORY_COND_BR:
		return WP_INSTRUCTION_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return WP_INSTRUCTION_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return WP_INSTRUCTION_CALL;
	case ZYDIS_CATEGORY_RET:
		return WP_INSTRUCTION_RETURN;
	case ZYDIS_CATEGORY_SYSCALL:
		return WP_INSTRUCTION_SYSCALL;
	default:
		return WP_INSTRUCTION_OTHER;
	}
}

static void note_operand(const ZydisDecodedOperand *operand, struct wp_instruction *instruction)
{
	bool read =
		operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
	bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	uint64_t next = instruction->address + instruction->size;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		instruction->reads |= read ? bit_of(operand->reg.value) : 0;
		instruction->writes |= written ? bit_of(operand->reg.value) : 0;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		instruction->reads |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
		instruction->address_reads |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
		instruction->displacement =
			operand->mem.disp.value + (operand->mem.base == ZYDIS_REGISTER_RIP ? (int64_t)next : 0);
		instruction->loads |= read;
		instruction->stores |= written;
		instruction->on_stack |= operand->mem.base == ZYDIS_REGISTER_RSP;
		if (operand->mem.base == ZYDIS_REGISTER_RIP &&
		    (instruction->kind == WP_INSTRUCTION_JUMP || instruction->kind == WP_INSTRUCTION_CALL))
			instruction->pointer = next + operand->mem.disp.value;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
		instruction->target = next + operand->imm.value.s;
	}
}

/* The DWARF number of an operand that is a whole general register, or -1. */
static int whole_register(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64
	           ? dwarf_number(operand->reg.value)
	           : -1;
}

/* The one register to which a memory operand adds its displacement, or -1. */
static int sole_base(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.index == ZYDIS_REGISTER_NONE
	           ? dwarf_number(operand->mem.base)
	           : -1;
}

static void note_moved(int number, int64_t offset, struct wp_instruction *instruction)
{
	instruction->n_moved = number >= 0;
	instruction->moved[0] = number;
	instruction->moved_offset = (int32_t)offset;
}

/* Returns whether a mov or lea copies to or from the stack pointer, or a register to or from the
 * stack. */
static bool note_stack_copy(bool is_lea, const ZydisDecodedOperand *operands,
                            struct wp_instruction *instruction)
{
	int to = whole_register(&operands[0]);
	int from = is_lea ? sole_base(&operands[1]) : whole_register(&operands[1]);

	if (to >= 0 && from >= 0 && (to == WP_X86_SP || from == WP_X86_SP)) {
		instruction->stack_effect = to == from          ? WP_STACK_ADD
		                            : from == WP_X86_SP ? WP_STACK_TO_REGISTER
		                                                : WP_STACK_FROM_REGISTER;
		instruction->stack_register = from == WP_X86_SP ? to : from;
		instruction->stack_delta = (int32_t)instruction->displacement;
		return true;
	}
	if (is_lea || to == WP_X86_SP || sole_base(&operands[instruction->loads]) != WP_X86_SP)
		return false;
	note_moved(instruction->loads ? to : from, instruction->displacement, instruction);
	return true;
}

static void note_stack_effect(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands,
                              struct wp_instruction *instruction)
{
	int32_t *delta = &instruction->stack_delta;

	if ((mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA) &&
	    note_stack_copy(mnemonic == ZYDIS_MNEMONIC_LEA, operands, instruction))
		return;
	if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP) {
		*delta = mnemonic == ZYDIS_MNEMONIC_PUSH ? -8 : 8;
		note_moved(whole_register(&operands[0]), MIN(*delta, 0), instruction);
	} else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		instruction->stack_effect = WP_STACK_FROM_REGISTER;
		instruction->stack_register = WP_X86_BP;
		*delta = 8;
		note_moved(WP_X86_BP, 0, instruction);
	} else if (!(instruction->writes & bit_of(ZYDIS_REGISTER_RSP)) ||
	           mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_RET) {
		return;
	} else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
	           operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		*delta = (int32_t)(operands[1].imm.value.s * (mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1));
	} else {
		instruction->stack_effect = WP_STACK_UNKNOWN;
	}
}

bool wp_decode_x86(const uint8_t *code, size_t size, struct wp_instruction *instruction)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &decoded, operands)))
		return false;
	instruction->size = decoded.length;
	instruction->kind = kind_of(&decoded);
	if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.operand_count == 0)
		return true;
	for (unsigned i = 0; i < decoded.operand_count; i++)
		note_operand(&operands[i], instruction);
	instruction->atomic = instruction->stores && ((decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
	                                              decoded.mnemonic == ZYDIS_MNEMONIC_XCHG);
	instruction->copies = decoded.mnemonic == ZYDIS_MNEMONIC_MOV && decoded.operand_width == 64 &&
	                      operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	                      operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
	if (decoded.meta.category == ZYDIS_CATEGORY_STRINGOP)
		instruction->steps = instruction->address_reads;
	note_stack_effect(decoded.mnemonic, operands, instruction);
	return true;
}
