/* Wherever a thread is in a function, the rest of that function undoes its frame. So the code is
 * followed forwards, on paper, to a return or a tail call, while the stack pointer and the popped
 * registers are tracked. That gives the CFA and the saved registers in terms of the present stack
 * pointer, or of the register that it is restored from. Both sides of a branch are tried, since one
 * may never return.
 *
 * An unrolled kernel has thousands of instructions, and samples fall on most. All that a walk
 * passes before it makes a call or moves the stack pointer are on one *level*, and have the same
 * frame. So a long level is walked once, and its addresses share the result.
 *
 * A call that does not return leads the walk into the next function and to a wrong rule. The
 * unwinder catches that: the return address that such a rule finds must follow a call. */
#include "symbols/unwind/derive.h"

#include <string.h>

#include "base/array.h"
#include "symbols/disasm/instruction.h"

#define MAX_LEVEL_INSTRUCTIONS 65536
#define MAX_OTHER_INSTRUCTIONS 2048
#define MIN_SHARED_INSTRUCTIONS 64
#define MAX_FRAME_BYTES (1 << 24)
#define BINDER_BYTES 16
#define MAX_ENTRY_BYTES 128
#define MAX_SYSCALL_TEST_BYTES 16

/* Offsets count from the value that `base` has at the start. The masks are of registers. */
struct walk {
	uint64_t pc;
	int64_t sp;
	uint8_t base;
	bool sp_known;
	bool called;      /* it has passed a call, which overwrites a link register */
	bool left_level;  /* it has passed a call, or moved the stack pointer */
	uint32_t written; /* since the start */
	uint32_t copied;  /* they point into the stack, at `copies` */
	uint32_t pushed;  /* it has first saved them at `pushes` */
	uint32_t popped;  /* their caller's value is at `slots` */
	int32_t copies[WP_REGISTER_COUNT], pushes[WP_REGISTER_COUNT], slots[WP_REGISTER_COUNT];
};
WP_DEFINE_ARRAY(walks, struct walk)
WP_DEFINE_ARRAY(addresses, uint64_t)

struct wp_deriver {
	const struct wp_image *image;
	GHashTable *shared; /* by address: one of `rules`, which is WP_RULE_NONE after a failure */
	GPtrArray *rules;
};

struct search {
	const struct wp_deriver *deriver;
	const struct wp_abi *abi;
	GHashTable *seen;       /* addresses */
	struct addresses level; /* those of them at which the walk had not left its level */
	struct walks open;
	bool
		in_prologue; /* a register is yet to be saved, so the rule is not that of the whole level */
};

/* A register's last load decides. From where the walk saved it, it gets back the value that it has
 * at the start. */
static void move_registers(const struct wp_abi *abi, struct walk *walk,
                           const struct wp_instruction *instruction)
{
	for (int i = 0; i < instruction->n_moved && walk->sp_known; i++) {
		unsigned number = instruction->moved[i];
		uint32_t bit = 1U << number;
		int32_t slot = (int32_t)(walk->sp + instruction->moved_offset) + 8 * i;

		if (!(abi->preserved & bit))
			continue;
		if (instruction->stores && !(walk->pushed & bit)) {
			walk->pushed |= bit;
			walk->pushes[number] = slot;
		} else if (!instruction->stores && !(walk->pushed & bit && walk->pushes[number] == slot)) {
			walk->popped |= bit;
			walk->slots[number] = slot;
		}
	}
}

static void restore_stack(struct walk *walk, unsigned number)
{
	uint32_t bit = 1U << number;

	walk->sp_known = walk->copied & bit || !(walk->written & bit);
	walk->sp = walk->copied & bit ? walk->copies[number] : 0;
	if (!(walk->written & bit)) {
		walk->base = number;
		walk->copied = walk->pushed = walk->popped = 0;
	}
}

static void track_stack(const struct wp_abi *abi, struct walk *walk,
                        const struct wp_instruction *instruction)
{
	enum wp_stack_effect effect = instruction->stack_effect;
	uint32_t writes = (uint32_t)instruction->writes;

	if (instruction->kind == WP_INSTRUCTION_CALL)
		writes |= ~abi->preserved;
	if (effect == WP_STACK_FROM_REGISTER)
		restore_stack(walk, instruction->stack_register);
	walk->written |= writes;
	walk->copied &= ~writes;
	walk->popped &= ~writes;
	if (effect == WP_STACK_TO_REGISTER) {
		walk->copied |= (uint32_t)walk->sp_known << instruction->stack_register;
		walk->copies[instruction->stack_register] = (int32_t)(walk->sp + instruction->stack_delta);
		return;
	}
	move_registers(abi, walk, instruction);
	walk->left_level |= effect != WP_STACK_ADD || instruction->stack_delta;
	walk->sp += instruction->stack_delta;
	if (effect == WP_STACK_UNKNOWN || ABS(walk->sp) > MAX_FRAME_BYTES) {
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

/* An earlier search's result that holds for this walk's start too, or NULL. */
static const struct wp_rule *shared_rule(const struct search *search, const struct walk *walk)
{
	const struct wp_rule *rule =
		walk->left_level ? NULL
						 : g_hash_table_lookup(search->deriver->shared, GSIZE_TO_POINTER(walk->pc));

	if (!rule || rule->kind == WP_RULE_NONE)
		return rule;
	return walk->pushed || walk->written & 1U << rule->cfa_register ? NULL : rule;
}

static bool may_go_on(const struct search *search)
{
	return search->level.n < MAX_LEVEL_INSTRUCTIONS &&
	       g_hash_table_size(search->seen) - search->level.n < MAX_OTHER_INSTRUCTIONS;
}

static bool follow(struct search *search, struct walk walk, struct wp_rule *rule)
{
	struct wp_instruction instruction;

	while (may_go_on(search) && g_hash_table_add(search->seen, GSIZE_TO_POINTER(walk.pc))) {
		const struct wp_rule *shared = shared_rule(search, &walk);

		if (shared) {
			*rule = *shared;
			return rule->kind != WP_RULE_NONE;
		}
		if (!wp_decode(search->deriver->image, walk.pc, &instruction))
			return false;
		if (!walk.left_level)
			addresses_add(&search->level, walk.pc);
		walk.pc += instruction.size;
		track_stack(search->abi, &walk, &instruction);
		search->in_prologue = walk.pushed & ~walk.popped;
		switch (instruction.kind) {
		case WP_INSTRUCTION_RETURN:
			return finish(search->abi, &walk, rule);
		case WP_INSTRUCTION_TRAP:
			return false;
		case WP_INSTRUCTION_CALL:
			walk.called = walk.left_level = true;
			break;
		case WP_INSTRUCTION_JUMP:
			if (!instruction.target)
				return instruction.pointer && finish_at_tail_call(search->abi, &walk, rule);
			walk.pc = instruction.target;
			break;
		case WP_INSTRUCTION_BRANCH:
			walks_add(&search->open, walk);
			WP_LAST(search->open).pc = instruction.target;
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

struct wp_deriver *wp_deriver_new(const struct wp_image *image)
{
	struct wp_deriver *deriver = g_new(struct wp_deriver, 1);

	*deriver = (struct wp_deriver){image, g_hash_table_new(NULL, NULL),
	                               g_ptr_array_new_with_free_func(g_free)};
	return deriver;
}

void wp_deriver_free(struct wp_deriver *deriver)
{
	g_hash_table_unref(deriver->shared);
	g_ptr_array_unref(deriver->rules);
	g_free(deriver);
}

static void share(struct wp_deriver *deriver, const struct addresses *level,
                  const struct wp_rule *rule)
{
	struct wp_rule *copy = g_memdup2(rule, sizeof *rule);

	g_ptr_array_add(deriver->rules, copy);
	WP_EACH (address, *level)
		g_hash_table_insert(deriver->shared, GSIZE_TO_POINTER(*address), copy);
}

bool wp_derive_rule(struct wp_deriver *deriver, uint64_t pc, struct wp_rule *rule)
{
	const struct wp_image *image = deriver->image;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct search search = {.deriver = deriver, .abi = wp_abi_of(image->machine), .seen = seen};
	bool to_binder = is_jump_to_binder(image, pc), found = false;

	walks_add(&search.open, (struct walk){.pc = pc,
	                                      .sp = to_binder ? BINDER_BYTES : 0,
	                                      .base = search.abi->sp,
	                                      .sp_known = true,
	                                      .left_level = to_binder});
	while (!found && search.open.n > 0)
		found = follow(&search, search.open.at[--search.open.n], rule);
	if (search.level.n >= MIN_SHARED_INSTRUCTIONS && !(found && search.in_prologue))
		share(deriver, &search.level, rule);
	addresses_clear(&search.level);
	walks_clear(&search.open);
	rule->after_syscall = found && follows_syscall(image, pc);
	return found;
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
