/* Wherever a thread is in a function, the rest of that function undoes its frame. So the code is
 * followed forwards, on paper, to a return or a tail call, while the stack pointer and the popped
 * registers are tracked. That gives the CFA and the saved registers in terms of the present stack
 * or frame pointer. Both sides of a branch are tried, since one may never return.
 *
 * A call that does not return leads the walk into the next function and to a wrong rule. The
 * unwinder catches that: the return address that such a rule finds must follow a call. */
#include "symbols/unwind/derive.h"

#include <string.h>

#include "symbols/disasm/instruction.h"

#define MAX_INSTRUCTIONS 2048
#define MAX_OPEN_BRANCHES 32
#define MAX_FRAME_BYTES (1 << 24)
#define BINDER_BYTES 16
#define MAX_ENTRY_BYTES 128
#define MAX_SYSCALL_TEST_BYTES 16

/* Offsets count from the value that `base` has at the start. */
struct walk {
	uint64_t pc;
	int64_t sp, fp;
	uint8_t base;
	bool sp_known;
	bool fp_set;     /* the walk has pointed the frame pointer at `fp` */
	bool called;     /* it has passed a call, which overwrites a link register */
	uint32_t pushed; /* registers that it has saved, so that they still hold the caller's value */
	uint32_t popped; /* registers whose caller's value is at `slots` */
	int32_t slots[WP_REGISTER_COUNT];
};

struct search {
	const struct wp_image *image;
	const struct wp_abi *abi;
	GHashTable *seen; /* addresses */
	struct walk open[MAX_OPEN_BRANCHES];
	size_t n_open;
};

static void move_registers(struct walk *walk, const struct wp_instruction *instruction)
{
	for (int i = 0; i < instruction->n_moved; i++) {
		uint32_t bit = 1U << instruction->moved[i];

		if (instruction->stores) {
			walk->pushed |= bit;
		} else if (!(walk->pushed & bit) && walk->sp_known) {
			walk->popped |= bit;
			walk->slots[instruction->moved[i]] =
				(int32_t)walk->sp + instruction->moved_offset + 8 * i;
		}
	}
}

static void track_stack(const struct wp_abi *abi, struct walk *walk,
                        const struct wp_instruction *instruction)
{
	switch (instruction->stack_effect) {
	case WP_STACK_SET_FP:
		walk->fp_set = walk->sp_known;
		walk->fp = walk->sp + instruction->stack_delta;
		return;
	case WP_STACK_UNKNOWN:
		walk->sp_known = false;
		return;
	case WP_STACK_FROM_FP:
		if (!walk->fp_set) {
			walk->base = abi->fp;
			walk->popped = 0;
		}
		walk->sp = walk->fp;
		walk->sp_known = true;
		break;
	case WP_STACK_ADD:
		break;
	}
	move_registers(walk, instruction);
	walk->sp += instruction->stack_delta;
	if (ABS(walk->sp) > MAX_FRAME_BYTES) {
		walk->sp = 0;
		walk->sp_known = false;
	}
}

static bool finish(const struct wp_abi *abi, const struct walk *walk, struct wp_rule *rule)
{
	int64_t cfa = walk->sp + (abi->link_register ? 0 : 8);
	uint32_t kept = walk->pushed | walk->popped;

	if (!walk->sp_known || walk->sp < 0 ||
	    (abi->link_register && walk->called && !(kept & 1U << abi->return_column)))
		return false;
	rule->kind = WP_RULE_DERIVED;
	rule->cfa_register = walk->base;
	rule->cfa_offset = cfa;
	rule->return_column = abi->return_column;
	for (unsigned i = 0; i < WP_REGISTER_COUNT; i++)
		if ((walk->popped & 1U << i) && i != abi->sp)
			wp_rule_save(rule, i, (int32_t)(walk->slots[i] - cfa));
	if (!abi->link_register)
		wp_rule_save(rule, abi->return_column, -8);
	return true;
}

/* A jump through the GOT is a tail call. If the stack has grown on the way, this is a lazy PLT
 * stub, which hands the binder two words above the return address. */
static bool finish_at_tail_call(const struct wp_abi *abi, struct walk *walk, struct wp_rule *rule)
{
	if (walk->sp < 0)
		walk->sp += BINDER_BYTES;
	return finish(abi, walk, rule);
}

static bool follow(struct search *search, struct walk walk, struct wp_rule *rule)
{
	struct wp_instruction instruction;

	while (g_hash_table_size(search->seen) < MAX_INSTRUCTIONS &&
	       g_hash_table_add(search->seen, GSIZE_TO_POINTER(walk.pc)) &&
	       wp_decode(search->image, walk.pc, &instruction)) {
		walk.pc += instruction.size;
		track_stack(search->abi, &walk, &instruction);
		switch (instruction.kind) {
		case WP_INSTRUCTION_RETURN:
			return finish(search->abi, &walk, rule);
		case WP_INSTRUCTION_TRAP:
			return false;
		case WP_INSTRUCTION_CALL:
			walk.called = true;
			break;
		case WP_INSTRUCTION_JUMP:
			if (!instruction.target)
				return instruction.pointer && finish_at_tail_call(search->abi, &walk, rule);
			walk.pc = instruction.target;
			break;
		case WP_INSTRUCTION_BRANCH:
			if (search->n_open < MAX_OPEN_BRANCHES) {
				search->open[search->n_open] = walk;
				search->open[search->n_open++].pc = instruction.target;
			}
			break;
		default:
			break;
		}
	}
	return false;
}

/* glibc leaves the test of clone's result without tables, on purpose. */
static bool follows_syscall(const struct wp_image *image, uint64_t pc)
{
	struct wp_instruction instruction;

	for (uint64_t start = pc - MAX_SYSCALL_TEST_BYTES; start < pc; start++) {
		if (!wp_decode(image, start, &instruction) || instruction.kind != WP_INSTRUCTION_SYSCALL)
			continue;

		uint64_t at = start + instruction.size;

		while (at < pc && wp_decode(image, at, &instruction) &&
		       (instruction.kind == WP_INSTRUCTION_BRANCH || instruction.writes == WP_FLAGS_BIT))
			at += instruction.size;
		if (at == pc)
			return true;
	}
	return false;
}

/* An x86 PLT's jump to the lazy binder, with both words pushed: no later code tells of them. */
static bool is_jump_to_binder(const struct wp_image *image, uint64_t pc)
{
	const unsigned push_size = 6;
	struct wp_instruction jump, push;

	return image->machine == EM_X86_64 && wp_decode(image, pc, &jump) &&
	       jump.kind == WP_INSTRUCTION_JUMP && jump.pointer &&
	       wp_decode(image, pc - push_size, &push) && push.size == push_size && push.loads &&
	       push.stack_delta == -8;
}

/* The entry point's code runs straight on until it jumps away for good. A library can name any
 * function as its entry point, but that would return. */
bool wp_is_entry_code(const struct wp_image *image, uint64_t address)
{
	struct wp_instruction instruction;

	if (!image->entry || address - image->entry > MAX_ENTRY_BYTES)
		return false;
	for (uint64_t at = image->entry; at - image->entry <= MAX_ENTRY_BYTES; at += instruction.size) {
		if (!wp_decode(image, at, &instruction) || instruction.kind == WP_INSTRUCTION_RETURN ||
		    instruction.kind == WP_INSTRUCTION_BRANCH)
			return false;
		if (at + instruction.size > address)
			return true;
		if (instruction.kind == WP_INSTRUCTION_JUMP || instruction.kind == WP_INSTRUCTION_TRAP)
			return false;
	}
	return false;
}

bool wp_derive_rule(const struct wp_image *image, uint64_t pc, struct wp_rule *rule)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct search search = {.image = image, .abi = wp_abi_of(image->machine), .seen = seen};

	search.open[search.n_open++] =
		(struct walk){.pc = pc, .base = search.abi->sp, .sp_known = true};
	if (is_jump_to_binder(image, pc))
		search.open[0].sp = BINDER_BYTES;
	while (search.n_open > 0) {
		if (follow(&search, search.open[--search.n_open], rule)) {
			rule->after_syscall = follows_syscall(image, pc);
			return true;
		}
	}
	return false;
}

/* The stack holds a siginfo_t, then a ucontext_t, whose uc_mcontext has the fault address, x0 to
 * x30, sp and pc. */
bool wp_derive_signal_rule(const struct wp_image *image, uint64_t pc, struct wp_rule *rule)
{
	static const uint32_t sigreturn[] = {0xd2801168, 0xd4000001}; /* mov x8, #139; svc #0 */
	const int32_t first_register = 128 + 176 + 8;
	size_t size;
	const uint8_t *code = wp_image_at(image, pc, &size);

	if (image->machine != EM_AARCH64 || size < sizeof sigreturn ||
	    memcmp(code, sigreturn, sizeof sigreturn) != 0)
		return false;
	rule->kind = WP_RULE_EXACT;
	rule->signal = true;
	rule->cfa_register = WP_ARM64_SP;
	rule->cfa_offset = first_register;
	rule->return_column = WP_SAVED_PC;
	for (int i = 0; i < WP_COLUMN_COUNT; i++)
		wp_rule_save(rule, i, 8 * i);
	return true;
}
