/* An interrupt waits for the instruction in progress, and reports the next one. So the instruction
 * before the sampled address is judged if it touches memory, and the one at it otherwise.
 *
 * An access is part of a stream if its address changes from round to round of the loop around it,
 * and is computed with no value that was loaded from a changing address. So a[i] is a stream, and
 * a[index[i]] and node->next are not. */
#include "symbols/disasm/access.h"

#include "symbols/disasm/instruction.h"

/* Unrolled vector loops fit in this. The limit keeps the cost of a frame to some microseconds. */
#define MAX_LOOP_INSTRUCTIONS 96
#define MAX_UPDATE_INSTRUCTIONS 32 /* from a load to the store of its new value */
/* x86 cannot be decoded backwards, but decoding from any byte falls into step within a few
 * instructions. */
#define LOOK_BACK_BYTES 48
#define RETURN_VALUE_BIT UINT64_C(1) /* rax and x0 both have DWARF number 0 */

struct loop {
	size_t count;
	struct wp_instruction body[MAX_LOOP_INSTRUCTIONS];
};

/* Sets of registers. One that is in neither set has the same value in every round. */
struct registers {
	uint64_t changing;
	uint64_t irregular; /* changing, and not by arithmetic on a counter */
};

static bool touches_shared_memory(const struct wp_instruction *instruction)
{
	return (instruction->loads || instruction->stores) && !instruction->on_stack &&
	       !instruction->pointer;
}

static bool decode_before(const struct wp_image *image, uint64_t pc, uint64_t function_start,
                          struct wp_instruction *before)
{
	uint64_t first = MAX(function_start, pc - MIN(pc, LOOK_BACK_BYTES));

	for (uint64_t from = first; from < pc; from++) {
		uint64_t at = from;

		while (at < pc && wp_decode(image, at, before))
			at += before->size;
		if (at == pc)
			return true;
	}
	return false;
}

static bool ends_block(const struct wp_instruction *instruction)
{
	return instruction->kind == WP_INSTRUCTION_JUMP || instruction->kind == WP_INSTRUCTION_RETURN ||
	       instruction->kind == WP_INSTRUCTION_TRAP;
}

/* Finds the first branch after `address` that leads back over it. */
static bool find_loop(const struct wp_image *image, uint64_t address, struct loop *loop)
{
	struct wp_instruction last;
	uint64_t end = address;

	for (size_t i = 0;; i++) {
		if (i == MAX_LOOP_INSTRUCTIONS || !wp_decode(image, end, &last))
			return false;
		end += last.size;
		if (last.kind != WP_INSTRUCTION_CALL && last.target && last.target <= address)
			break;
		if (ends_block(&last))
			return false;
	}

	uint64_t at = last.target;

	for (loop->count = 0; at < end && loop->count < MAX_LOOP_INSTRUCTIONS; loop->count++) {
		if (!wp_decode(image, at, &loop->body[loop->count]))
			return false;
		at += loop->body[loop->count].size;
	}
	return at == end;
}

static uint64_t with_bits(uint64_t set, uint64_t bits, bool on)
{
	return on ? set | bits : set & ~bits;
}

static void execute(const struct wp_instruction *instruction, struct registers *registers)
{
	bool call = instruction->kind == WP_INSTRUCTION_CALL;
	uint64_t results = call ? RETURN_VALUE_BIT : instruction->writes & ~instruction->steps;
	bool changing = instruction->reads & registers->changing;
	bool irregular = call || instruction->kind == WP_INSTRUCTION_OTHER ||
	                 (instruction->reads & registers->irregular) ||
	                 (instruction->loads && (instruction->address_reads & registers->changing));

	registers->changing = with_bits(registers->changing, results, changing || irregular);
	registers->irregular = with_bits(registers->irregular, results, irregular);
}

/* Each register that the loop writes is first taken for a counter. One round corrects that, and the
 * second finds the registers as they are at the access. */
static bool is_in_stream(const struct wp_image *image, const struct wp_instruction *access)
{
	struct registers registers = {0};
	struct loop loop;

	if (access->steps)
		return true;
	if (!find_loop(image, access->address, &loop))
		return false;
	for (size_t i = 0; i < loop.count; i++)
		registers.changing |= loop.body[i].writes | loop.body[i].steps;
	for (size_t i = 0; i < loop.count; i++)
		execute(&loop.body[i], &registers);
	for (size_t i = 0; i < loop.count && loop.body[i].address < access->address; i++)
		execute(&loop.body[i], &registers);
	return (access->address_reads & registers.changing) &&
	       !(access->address_reads & registers.irregular);
}

/* In `*counter += 1`, it is the load that waits for the cache line which the store is after. */
static bool is_stored_again(const struct wp_image *image, const struct wp_instruction *load)
{
	struct wp_instruction next = *load;
	int needed = __builtin_popcountll(load->address_reads);
	uint64_t intact =
		load->address_reads; /* these registers, and their copies, until overwritten */

	for (size_t i = 0; i < MAX_UPDATE_INSTRUCTIONS; i++) {
		intact = with_bits(intact, next.writes, next.copies && (next.reads & intact));
		if (ends_block(&next) || !wp_decode(image, next.address + next.size, &next))
			return false;
		if (next.stores && !next.on_stack && !(next.address_reads & ~intact) &&
		    __builtin_popcountll(next.address_reads) == needed &&
		    next.displacement == load->displacement)
			return true;
	}
	return false;
}

enum wp_access_kind wp_access_at(const struct wp_image *image, uint64_t pc, uint64_t function_start)
{
	struct wp_instruction access;

	if (!(decode_before(image, pc, function_start, &access) && touches_shared_memory(&access)) &&
	    !(wp_decode(image, pc, &access) && touches_shared_memory(&access)))
		return WP_ACCESS_KIND_NONE;
	if (access.atomic)
		return WP_ACCESS_KIND_ATOMIC;
	if (is_in_stream(image, &access))
		return WP_ACCESS_KIND_STREAM;
	return access.stores || is_stored_again(image, &access) ? WP_ACCESS_KIND_STORE
	                                                        : WP_ACCESS_KIND_LOAD;
}
