/* The loop around an address is found by decoding forwards to the first branch that leads back
 * over it. Only a short, contiguous loop without calls or inner loops is looked at.
 *
 * It is a pause loop if it holds a pause and does nothing but count, test and try atomic
 * operations. A run of nops in a loop stands for a pause, as in OpenBLAS. Outside a loop it is
 * padding. It is a poll loop if it reads memory, writes none, and carries no value from one
 * round to the next: then each round repeats the last until someone else changes that memory.
 * Searching an array or walking a list carries a pointer, and so is not one. */
#include "symbols/disasm/spin.h"

#include <string.h>

#include "symbols/disasm/instruction.h"

#define MAX_LOOP_INSTRUCTIONS 16
#define MAX_POLL_INSTRUCTIONS 10
#define MAX_DISPATCH_INSTRUCTIONS 6
/* Assemblers pad with long nops where they can, and to at most 32 bytes where they cannot. */
#define DELAY_NOPS 8
#define RDTSC "\x0f\x31"
#define MAX_FUNCTION_BYTES (256 << 10)

struct loop {
	uint64_t start, end;
	size_t count;
	struct wp_instruction body[MAX_LOOP_INSTRUCTIONS];
};

static bool is_jump(const struct wp_instruction *instruction)
{
	return instruction->kind == WP_INSTRUCTION_BRANCH || instruction->kind == WP_INSTRUCTION_JUMP;
}

static bool has_bytes(const struct wp_image *image, uint64_t address, const char *bytes)
{
	size_t size;
	const uint8_t *code = wp_image_at(image, address, &size);

	return code && size >= strlen(bytes) && memcmp(code, bytes, strlen(bytes)) == 0;
}

/* What compilers make of `omp flush` and of a full memory fence. */
static size_t fence_size(const struct wp_image *image, uint64_t address)
{
	static const struct {
		uint16_t machine;
		uint8_t size, bytes[6];
	} fences[] = {
		{EM_X86_64, 3, {0x0f, 0xae, 0xf0}},                   /* mfence */
		{EM_X86_64, 6, {0xf0, 0x48, 0x83, 0x0c, 0x24, 0x00}}, /* lock orq $0, (%rsp) */
		{EM_AARCH64, 4, {0xbf, 0x3b, 0x03, 0xd5}},            /* dmb ish */
	};
	size_t size;
	const uint8_t *code = wp_image_at(image, address, &size);

	for (size_t i = 0; code && i < G_N_ELEMENTS(fences); i++)
		if (fences[i].machine == image->machine && size >= fences[i].size &&
		    memcmp(code, fences[i].bytes, fences[i].size) == 0)
			return fences[i].size;
	return 0;
}

/* As wp_decode(), but a run of the shortest nops is one pause, and a fence does nothing. */
static bool decode_in_loop(const struct wp_image *image, uint64_t address,
                           struct wp_instruction *instruction)
{
	const char *nop = image->machine == EM_X86_64 ? "\x90" : "\x1f\x20\x03\xd5";
	size_t nops = 0, fence = fence_size(image, address);

	if (fence) {
		*instruction = (struct wp_instruction){
			.address = address, .size = fence, .kind = WP_INSTRUCTION_PLAIN};
		return true;
	}
	while (nops < DELAY_NOPS && has_bytes(image, address + nops * strlen(nop), nop))
		nops++;
	if (nops < DELAY_NOPS)
		return wp_decode(image, address, instruction);
	*instruction = (struct wp_instruction){
		.address = address, .size = DELAY_NOPS * strlen(nop), .kind = WP_INSTRUCTION_PAUSE};
	return true;
}

static bool find_bounds(const struct wp_image *image, uint64_t pc, struct loop *loop)
{
	struct wp_instruction instruction;

	loop->end = pc;
	for (size_t i = 0; i < MAX_LOOP_INSTRUCTIONS && decode_in_loop(image, loop->end, &instruction);
	     i++) {
		loop->end += instruction.size;
		loop->start = instruction.target;
		if (is_jump(&instruction) && instruction.target && instruction.target <= pc)
			return true;
		if (instruction.kind == WP_INSTRUCTION_JUMP || instruction.kind == WP_INSTRUCTION_RETURN ||
		    instruction.kind == WP_INSTRUCTION_CALL || instruction.kind == WP_INSTRUCTION_TRAP)
			break;
	}
	return false;
}

static bool find_loop(const struct wp_image *image, uint64_t pc, struct loop *loop)
{
	if (!find_bounds(image, pc, loop))
		return false;

	uint64_t at = loop->start;

	for (loop->count = 0; at < loop->end && loop->count < MAX_LOOP_INSTRUCTIONS; loop->count++) {
		struct wp_instruction *instruction = &loop->body[loop->count];

		if (!decode_in_loop(image, at, instruction))
			return false;
		if (is_jump(instruction) && instruction->target > loop->start && instruction->target <= at)
			return false;
		at += instruction->size;
	}
	return at == loop->end;
}

/* A pause that a branch can skip may be the rare path of a loop that works. */
static bool is_pause_loop(const struct wp_image *image, const struct loop *loop)
{
	uint64_t skipped_until = 0;
	bool pauses = false;

	for (size_t i = 0; i < loop->count; i++) {
		const struct wp_instruction *instruction = &loop->body[i];

		if (instruction->kind == WP_INSTRUCTION_PAUSE) {
			pauses |= instruction->address >= skipped_until;
		} else if (is_jump(instruction)) {
			if (instruction->target == loop->start)
				skipped_until = loop->end;
			else if (instruction->target < loop->end)
				skipped_until = MAX(skipped_until, instruction->target);
		} else if (image->machine == EM_X86_64 && has_bytes(image, instruction->address, RDTSC)) {
			continue; /* a spin with a time limit */
		} else if (!instruction->atomic && (instruction->kind != WP_INSTRUCTION_PLAIN ||
		                                    (instruction->stores && !instruction->on_stack))) {
			return false;
		}
	}
	return pauses;
}

/* Every register that the loop writes is suspected of carrying a value. A round clears those that
 * are computed from cleared ones alone; what is still suspect after enough rounds depends on its
 * own past. */
static bool carries_value(const struct loop *loop)
{
	uint64_t suspect = 0;
	bool carries = true;

	for (size_t i = 0; i < loop->count; i++)
		suspect |= loop->body[i].writes;
	for (size_t round = 0; round <= loop->count && carries; round++) {
		carries = false;
		for (size_t i = 0; i < loop->count; i++) {
			const struct wp_instruction *instruction = &loop->body[i];

			if (instruction->reads & suspect) {
				suspect |= instruction->writes;
				carries = true;
			} else {
				suspect &= ~instruction->writes;
			}
		}
	}
	return carries;
}

/* A switch in a loop, with no default case, compiles to a loop that never goes round: the values
 * without a case lead back to the start. Such a loop ends at the switch's jump table, or it tests
 * one value several times, or it tests something that memory cannot change. */
static bool ends_at_jump_table(const struct wp_image *image, const struct loop *loop)
{
	struct wp_instruction instruction;
	uint64_t at = loop->end;

	for (int i = 0; i < MAX_DISPATCH_INSTRUCTIONS && wp_decode(image, at, &instruction); i++) {
		if (instruction.kind != WP_INSTRUCTION_PLAIN)
			return instruction.kind == WP_INSTRUCTION_JUMP && !instruction.target &&
			       !instruction.pointer;
		at += instruction.size;
	}
	return false;
}

static bool each_test_has_its_load(const struct loop *loop)
{
	uint64_t loaded = 0; /* registers that hold something from memory */
	size_t n_loads = 0;
	size_t n_tests = 0;

	for (size_t i = 0; i < loop->count; i++) {
		const struct wp_instruction *instruction = &loop->body[i];
		bool from_memory = instruction->loads || (instruction->reads & loaded);

		n_loads += instruction->loads;
		loaded = from_memory ? loaded | instruction->writes : loaded & ~instruction->writes;
		if (instruction->kind == WP_INSTRUCTION_BRANCH && (!from_memory || ++n_tests > n_loads))
			return false;
	}
	return n_tests > 0;
}

static bool is_poll_loop(const struct wp_image *image, const struct loop *loop)
{
	for (size_t i = 0; i + 1 < loop->count; i++) {
		const struct wp_instruction *instruction = &loop->body[i];
		bool leaves = instruction->kind == WP_INSTRUCTION_BRANCH &&
		              (instruction->target < loop->start || instruction->target >= loop->end);

		if (instruction->stores || (instruction->kind != WP_INSTRUCTION_PLAIN && !leaves))
			return false;
	}
	return loop->count <= MAX_POLL_INSTRUCTIONS && each_test_has_its_load(loop) &&
	       !carries_value(loop) && !ends_at_jump_table(image, loop);
}

/* The bytes of x86's pause can also be the end of a longer instruction. */
static bool starts_instruction(const struct wp_image *image, uint64_t address, uint64_t from)
{
	struct wp_instruction instruction;

	if (!from || address - from > MAX_FUNCTION_BYTES)
		return true;
	while (from < address && wp_decode(image, from, &instruction))
		from += instruction.size;
	return from == address;
}

/* A pause takes long, and the interrupt that comes meanwhile reports the instruction after it. */
static bool is_at_pause(const struct wp_image *image, uint64_t pc, uint64_t function_start)
{
	unsigned size = image->machine == EM_X86_64 ? 2 : 4;
	struct wp_instruction instruction;

	if (wp_decode(image, pc, &instruction) && instruction.kind == WP_INSTRUCTION_PAUSE)
		return true;
	return pc != function_start && wp_decode(image, pc - size, &instruction) &&
	       instruction.kind == WP_INSTRUCTION_PAUSE && instruction.size == size &&
	       starts_instruction(image, pc - size, function_start);
}

struct wp_spin_evidence wp_spin_evidence_at(const struct wp_image *image, uint64_t pc,
                                            uint64_t function_start)
{
	struct loop loop;
	bool in_loop = find_loop(image, pc, &loop);

	return (struct wp_spin_evidence){
		.pause = is_at_pause(image, pc, function_start) || (in_loop && is_pause_loop(image, &loop)),
		.poll_loop = in_loop && is_poll_loop(image, &loop),
	};
}
