/* Each step applies the rule of the current address. Where there is no rule, or one that was
 * derived from the code leads nowhere, the frame pointer is tried. A step of either of those kinds
 * counts only if it arrives just after a call. The walk ends, complete, at a thread's entry; if it
 * ends anywhere else the stack is cut. */
#include "symbols/unwind/unwind.h"

#include "symbols/unwind/python.h"
#include "symbols/unwind/registers.h"

struct walk {
	const struct wp_space *space;
	const struct wp_region *region; /* of the last step, or NULL */
	struct wp_registers registers;
	bool after_python_loop; /* the step before this one was in CPython's main loop */
};

/* Fills in all of the step but its site. */
static void place_step(const struct wp_region *region, uint64_t pc, bool call, struct wp_step *step)
{
	step->module = region->module;
	step->address = pc - call - region->bias;
	step->call = call;
}

bool wp_step_at(const struct wp_space *space, uint64_t pc, bool call, struct wp_step *step)
{
	const struct wp_region *region = space ? wp_space_find(space, pc - call) : NULL;

	if (!region)
		return false;
	place_step(region, pc, call, step);
	step->site = wp_module_site(step->module, step->address, call);
	return true;
}

/* Most sites are always reached from one call. Trying that first saves a lookup, and lets the
 * processor go on with it while the return address is still on its way from memory. */
static struct wp_site *find_caller(struct wp_site *callee, const struct wp_step *step)
{
	struct wp_site *guess = __atomic_load_n(&callee->caller, __ATOMIC_ACQUIRE);

	if (guess && guess->address == step->address)
		return guess;

	struct wp_site *site = wp_module_site(step->module, step->address, true);
	if (!guess)
		__atomic_store_n(&callee->caller, site, __ATOMIC_RELEASE);
	return site;
}

/* wp_step_at() for the step after `from`. A caller is mostly in its callee's module. */
static bool step_to(struct walk *walk, const struct wp_step *from, uint64_t pc, bool call,
                    struct wp_step *to)
{
	if (!walk->region || pc - call - walk->region->start >= walk->region->end - walk->region->start)
		walk->region = wp_space_find(walk->space, pc - call);
	if (!walk->region)
		return false;
	place_step(walk->region, pc, call, to);
	to->site = call && to->module == from->module ? find_caller(from->site, to)
	                                              : wp_module_site(to->module, to->address, call);
	return true;
}

static bool find_cfa(struct wp_registers *registers, const struct wp_rule *rule, uint64_t *cfa)
{
	struct wp_value value;

	if (rule->cfa_expression.operations) {
		if (!wp_registers_evaluate(registers, rule->cfa_expression, 0, &value))
			return false;
		*cfa = value.number;
		return true;
	}
	if (rule->cfa_register == registers->abi->sp)
		*cfa = registers->sp;
	else if (!wp_registers_get_pointer(registers, rule->cfa_register, cfa))
		return false;
	*cfa += rule->cfa_offset;
	return true;
}

static struct wp_value find_saved(struct wp_registers *registers, const struct wp_saved *saved,
                                  uint64_t cfa)
{
	struct wp_value value = {WP_VALUE_IN_MEMORY, cfa + saved->offset};

	if (saved->how == WP_SAVED_IN_REGISTER)
		return registers->columns[saved->offset];
	if (saved->how == WP_SAVED_BY_EXPRESSION &&
	    !wp_registers_evaluate(registers, saved->expression, cfa, &value))
		return (struct wp_value){WP_VALUE_LOST, 0};
	/* In an epilogue, the tables go on naming the slot of a register that has been popped. */
	if (value.place == WP_VALUE_IN_MEMORY && value.number < registers->sp)
		return registers->columns[saved->column];
	return value;
}

/* Both return whether the rule has the return address. */
static bool restore_columns(struct wp_registers *registers, const struct wp_rule *rule,
                            uint64_t cfa)
{
	struct wp_value restored[WP_COLUMN_COUNT];
	bool has_return_address = false;

	for (unsigned i = 0; i < rule->n_saved; i++)
		restored[i] = find_saved(registers, &rule->saved[i], cfa);
	for (unsigned i = 0; i < rule->n_saved; i++) {
		registers->columns[rule->saved[i].column] = restored[i];
		has_return_address |= rule->saved[i].column == rule->return_column;
	}
	return has_return_address;
}

/* Nearly every rule is of this kind, in which no column depends on another. */
static bool restore_from_offsets(struct wp_registers *registers, const struct wp_rule *rule,
                                 uint64_t cfa)
{
	const uint64_t sp = registers->sp;
	const unsigned return_column = rule->return_column;
	bool has_return_address = false;

	for (const struct wp_saved *saved = rule->saved, *end = saved + rule->n_saved; saved < end;
	     saved++) {
		if (cfa + saved->offset >= sp)
			registers->columns[saved->column] =
				(struct wp_value){WP_VALUE_IN_MEMORY, cfa + saved->offset};
		has_return_address |= saved->column == return_column;
	}
	return has_return_address;
}

/* Makes the registers the caller's. Only a frame that has called nothing can be empty. */
static bool apply_rule(struct wp_registers *registers, const struct wp_rule *rule, bool has_called)
{
	uint64_t cfa;

	if (!find_cfa(registers, rule, &cfa) || cfa < registers->sp ||
	    (cfa == registers->sp && has_called))
		return false;

	bool has_return_address = rule->only_offsets ? restore_from_offsets(registers, rule, cfa)
	                                             : restore_columns(registers, rule, cfa);
	if ((has_called && !has_return_address) ||
	    !wp_registers_get(registers, rule->return_column, &registers->pc))
		return false;
	registers->pc &= registers->abi->address_mask;
	registers->sp = cfa;
	if (rule->return_column != WP_SAVED_PC)
		return true;
	/* The whole context was saved, the stack pointer too. */
	registers->proof->registers |= 1U << registers->abi->sp;
	return wp_registers_get(registers, registers->abi->sp, &registers->sp);
}

/* Leaves the registers as they were if the rule does not lead to a call. */
static bool try_rule(struct walk *walk, const struct wp_rule *rule, const struct wp_step *from,
                     struct wp_step *to)
{
	struct wp_registers trial = walk->registers;
	bool arrived = apply_rule(&trial, rule, from->call) &&
	               step_to(walk, from, trial.pc, true, to) &&
	               wp_site_follows_call(to->site, to->module, to->address);

	walk->registers.proof_overflowed = trial.proof_overflowed;
	if (arrived)
		walk->registers = trial;
	return arrived;
}

/* On both architectures the frame pointer points at the caller's, with the return address next. */
static bool try_frame_pointer(struct walk *walk, const struct wp_step *from, struct wp_step *to)
{
	const struct wp_abi *abi = walk->registers.abi;
	struct wp_rule rule = {
		.cfa_register = abi->fp, .cfa_offset = 16, .return_column = abi->return_column};

	wp_rule_save(&rule, abi->fp, -16);
	wp_rule_save(&rule, abi->return_column, -8);
	return try_rule(walk, &rule, from, to);
}

/* Under -X perf, CPython calls its main loop through a few generated instructions. On x86-64 they
 * push one word: padding, or in later versions the frame pointer, which then points at itself. */
static bool try_python_trampoline(struct walk *walk, const struct wp_step *from, struct wp_step *to)
{
	const struct wp_abi *abi = walk->registers.abi;
	struct wp_rule rule = {
		.cfa_register = abi->sp, .cfa_offset = 16, .return_column = abi->return_column};
	uint64_t fp;

	if (from->module->kind != WP_ORIGIN_JIT || !walk->after_python_loop || abi->link_register)
		return false;
	if (wp_registers_get(&walk->registers, abi->fp, &fp) && fp == walk->registers.sp)
		return false;
	wp_rule_save(&rule, abi->return_column, -8);
	return try_rule(walk, &rule, from, to);
}

/* clone returns 0 in the child, whose stack is new and holds no return address. */
static bool is_new_thread(struct wp_registers *registers)
{
	uint64_t result;

	if (wp_registers_get(registers, registers->abi->result, &result))
		return result == 0;
	return !registers->proof->starved;
}

static bool step_out(struct walk *walk, const struct wp_step *from, struct wp_step *to)
{
	const struct wp_rule *rule = from->site->rule;
	struct wp_stack_proof *proof = walk->registers.proof;

	__builtin_prefetch(__atomic_load_n(&from->site->caller, __ATOMIC_RELAXED));
	switch (rule->kind) {
	case WP_RULE_EXACT:
		if (!apply_rule(&walk->registers, rule, from->call))
			return false;
		/* A null return address is the other way to mark a thread's entry. */
		proof->complete = walk->registers.pc == 0 && !rule->signal;
		return step_to(walk, from, walk->registers.pc, !rule->signal, to);
	case WP_RULE_DERIVED:
		if (try_rule(walk, rule, from, to))
			return true;
		proof->complete = rule->after_syscall && !from->call && is_new_thread(&walk->registers);
		return !proof->complete && !proof->starved && try_frame_pointer(walk, from, to);
	case WP_RULE_NONE:
		if (try_python_trampoline(walk, from, to))
			return true;
		/* Without its file, a frame may well have no frame pointer, and be skipped unseen. */
		return (from->module->fd >= 0 || from->module->kind == WP_ORIGIN_JIT) &&
		       try_frame_pointer(walk, from, to);
	default:
		proof->complete = rule->kind == WP_RULE_ENTRY;
		return false;
	}
}

/* Goes on from the last of `count` steps, which was at `pc`, and returns the new count. */
static size_t follow_chain(const struct wp_space *space, const struct wp_capture *capture,
                           uint64_t pc, struct wp_step *steps, size_t count, size_t capacity)
{
	size_t at = 0;

	while (at < capture->chain_depth && capture->chain[at] != pc)
		at++;
	while (++at < capture->chain_depth && count < capacity &&
	       steps[count - 1].site->rule->kind != WP_RULE_ENTRY &&
	       wp_step_at(space, capture->chain[at], true, &steps[count]))
		count++;
	return count;
}

/* Puts the parked goroutine of the capture's chain outside the `count` steps of an idle thread, if
 * the chain is whole. Returns the new count. */
static size_t add_parked_goroutine(const struct wp_space *space, const struct wp_capture *capture,
                                   struct wp_step *steps, size_t count, size_t capacity)
{
	if (!capture->chain_depth || capture->chain[0] == capture->pc)
		return count;
	for (size_t at = 0; at < capture->chain_depth && count + at < capacity &&
	                    wp_step_at(space, capture->chain[at], true, &steps[count + at]);
	     at++)
		if (steps[count + at].site->rule->kind == WP_RULE_ENTRY)
			return count + at + 1;
	return count;
}

void wp_unwind_prefetch(const struct wp_capture *capture, const struct wp_stack_proof *earlier)
{
	const char *stack = __atomic_load_n(&capture->stack, __ATOMIC_RELAXED);

	__builtin_prefetch(stack, 0, 2);
	for (uint32_t i = 0; i < earlier->n_slots; i++) {
		size_t from_end = earlier->stack_size - earlier->slots[i].offset;

		if (from_end <= capture->stack_size)
			__builtin_prefetch(stack + capture->stack_size - from_end, 0, 2);
	}
}

size_t wp_unwind(const struct wp_space *space, const struct wp_abi *abi,
                 const struct wp_capture *capture, struct wp_step *steps, size_t capacity,
                 struct wp_stack_proof *proof)
{
	struct walk walk;
	struct wp_step beyond; /* the capacity */
	size_t count = 0;
	uint64_t pc = 0;
	bool in_go_poller = false;

	walk.space = space;
	walk.region = NULL;
	wp_registers_init(&walk.registers, abi, capture, proof);
	for (bool more = wp_step_at(space, capture->pc, false, steps); more && count < capacity;
	     count++) {
		pc = count ? walk.registers.pc : capture->pc;
		walk.after_python_loop =
			count && steps[count - 1].module->python &&
			wp_python_in_loop(steps[count - 1].module, steps[count - 1].address);
		in_go_poller |= steps[count].site->rule->go_poller;
		more = step_out(&walk, &steps[count], count + 1 < capacity ? &steps[count + 1] : &beyond);
	}
	proof->starved &= !proof->complete;
	/* Nothing on the poller's own stack tells where the main goroutine is. */
	proof->usable = proof->complete && !walk.registers.proof_overflowed && !in_go_poller;
	if (proof->complete && in_go_poller)
		return add_parked_goroutine(space, capture, steps, count, capacity);
	if (!proof->complete && count && capture->chain_depth) {
		count = follow_chain(space, capture, pc, steps, count, capacity);
		proof->complete = steps[count - 1].site->rule->kind == WP_RULE_ENTRY;
	}
	return count;
}
