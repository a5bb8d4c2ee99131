#include "collector/pipeline/known.h"

#include <glib.h>
#include <string.h>

#include "collector/os/machine.h"
#include "collector/os/pt_regs.h"

#ifdef __aarch64__
#define FRAME_POINTER WP_ARM64_FP
#define LINK_REGISTER_BIT (1U << WP_ARM64_LR)
#else
#define FRAME_POINTER WP_X86_BP
#define LINK_REGISTER_BIT 0U
#endif

/* A program in the kernel may hold an entry's id for a moment after the entry has gone. */
#define WITHDRAWAL_GRACE_NS 100000

/* The addresses that an entry depends on, which the shared table holds only as a hash. */
struct origin {
	uint32_t n_words;
	uint64_t words[];
};

struct wp_known {
	struct wp_known_set *sets;
	uint32_t pids[WP_KNOWN_SETS][WP_KNOWN_WAYS];
	struct origin *origins[WP_KNOWN_SETS][WP_KNOWN_WAYS];
	uint8_t next_victim[WP_KNOWN_SETS];
	GHashTable *withdrawn; /* ids */
	uint64_t withdrawn_until;
};

struct wp_known *wp_known_new(struct wp_known_set *sets)
{
	struct wp_known *known = g_new0(struct wp_known, 1);

	known->sets = sets;
	known->withdrawn = g_hash_table_new(NULL, NULL);
	return known;
}

void wp_known_free(struct wp_known *known)
{
	if (!known)
		return;
	for (size_t set = 0; set < WP_KNOWN_SETS; set++) {
		for (size_t way = 0; way < WP_KNOWN_WAYS; way++)
			g_free(known->origins[set][way]);
	}
	g_hash_table_unref(known->withdrawn);
	g_free(known);
}

static uint64_t place_of(const struct wp_raw_stack *stack)
{
	return wp_known_place(stack->space, stack->user.pc, stack->user.registers[WP_NATIVE_SP]);
}

/* The copy must reach the entry's end. */
static uint64_t hash_words(const struct wp_known_stack *entry, uint64_t place,
                           const struct wp_capture *capture)
{
	bool frame = entry->registers & WP_KNOWN_FRAME_POINTER;
	bool link = entry->registers & WP_KNOWN_LINK_REGISTER;
	uint64_t hash = wp_known_mix(place, entry->stack);

	hash = wp_known_mix(hash, frame ? capture->registers[FRAME_POINTER] : 0);
	hash = wp_known_mix(hash, link ? capture->registers[WP_ARM64_LR] : 0);
	for (size_t i = 0; i < entry->n_slots; i++) {
		uint64_t word;

		memcpy(&word, (const char *)capture->stack + entry->slots[i] * sizeof(word), sizeof(word));
		hash = wp_known_mix(hash, word);
	}
	return hash;
}

uint32_t wp_known_recall(struct wp_known *known, const struct wp_raw_stack *stack)
{
	uint64_t place = place_of(stack);
	const struct wp_known_set *set = &known->sets[place % WP_KNOWN_SETS];

	for (size_t way = 0; way < WP_KNOWN_WAYS; way++) {
		const struct wp_known_stack *entry = &set->ways[way];

		if (set->places[way] == place && entry->end * sizeof(uint64_t) <= stack->user.stack_size &&
		    hash_words(entry, place, &stack->user) == entry->check)
			return entry->stack;
	}
	return 0;
}

static int compare_slots(const void *a, const void *b)
{
	return *(const uint16_t *)a - *(const uint16_t *)b;
}

static bool describe(struct wp_known_stack *entry, const struct wp_stack_proof *proof,
                     size_t copied)
{
	uint32_t checked = 1U << WP_NATIVE_SP | 1U << FRAME_POINTER | LINK_REGISTER_BIT;

	if (!proof->usable || proof->registers & ~checked || proof->n_slots > WP_KNOWN_SLOTS)
		return false;
	entry->registers = (proof->registers & 1U << FRAME_POINTER ? WP_KNOWN_FRAME_POINTER : 0) |
	                   (proof->registers & LINK_REGISTER_BIT ? WP_KNOWN_LINK_REGISTER : 0);
	entry->n_slots = proof->n_slots;
	for (size_t i = 0; i < proof->n_slots; i++) {
		size_t offset = proof->slots[i].offset, word = offset / sizeof(uint64_t);

		if (offset % sizeof(uint64_t) || offset + sizeof(uint64_t) > copied || word >= UINT16_MAX)
			return false;
		entry->slots[i] = word;
		entry->end = MAX(entry->end, word + 1);
	}
	qsort(entry->slots, entry->n_slots, sizeof(entry->slots[0]), compare_slots);
	return true;
}

static struct origin *new_origin(const struct wp_capture *capture,
                                 const struct wp_stack_proof *proof)
{
	struct origin *origin = g_malloc(sizeof(*origin) + (proof->n_slots + 2) * sizeof(uint64_t));

	origin->n_words = 0;
	origin->words[origin->n_words++] = capture->pc;
	if (proof->registers & LINK_REGISTER_BIT)
		origin->words[origin->n_words++] = capture->registers[WP_ARM64_LR];
	for (size_t i = 0; i < proof->n_slots; i++)
		origin->words[origin->n_words++] = proof->slots[i].value;
	return origin;
}

void wp_known_learn(struct wp_known *known, uint32_t pid, const struct wp_raw_stack *stack,
                    const struct wp_stack_proof *proof, uint32_t id)
{
	struct wp_known_stack entry = {.stack = id};
	uint64_t place = place_of(stack);
	size_t index = place % WP_KNOWN_SETS;

	if (!describe(&entry, proof, stack->user.stack_size))
		return;
	entry.check = hash_words(&entry, place, &stack->user);

	size_t way = known->next_victim[index]++ % WP_KNOWN_WAYS;
	known->sets[index].ways[way] = entry;
	known->sets[index].places[way] = place;
	known->pids[index][way] = pid;
	g_free(known->origins[index][way]);
	known->origins[index][way] = new_origin(&stack->user, proof);
}

static bool runs_through(const struct origin *origin, const struct wp_mapping *mapping)
{
	for (size_t i = 0; i < origin->n_words; i++) {
		if (origin->words[i] - mapping->start <= mapping->size)
			return true;
	}
	return false;
}

void wp_known_withdraw(struct wp_known *known, const struct wp_mapping *mapping, uint64_t time)
{
	if (time > known->withdrawn_until)
		g_hash_table_remove_all(known->withdrawn);
	for (size_t set = 0; set < WP_KNOWN_SETS; set++) {
		for (size_t way = 0; way < WP_KNOWN_WAYS; way++) {
			if (known->pids[set][way] != mapping->pid ||
			    !runs_through(known->origins[set][way], mapping))
				continue;
			known->pids[set][way] = 0;
			known->sets[set].places[way] = 0;
			g_hash_table_add(known->withdrawn, GUINT_TO_POINTER(known->sets[set].ways[way].stack));
			known->withdrawn_until = wp_kernel_time() + WITHDRAWAL_GRACE_NS;
		}
	}
}

bool wp_known_is_stale(struct wp_known *known, uint32_t id, uint64_t time)
{
	return time <= known->withdrawn_until &&
	       g_hash_table_contains(known->withdrawn, GUINT_TO_POINTER(id));
}
