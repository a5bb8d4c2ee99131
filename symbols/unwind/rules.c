/* The sources of a rule, best first: Go's own tables, .eh_frame, .debug_frame, and the code. */
#include "symbols/unwind/rules.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/disasm/instruction.h"
#include "symbols/unwind/derive.h"
#include "symbols/unwind/eh_frame.h"
#include "symbols/unwind/go.h"

#define MAX_DEBUG_FRAME_BYTES (16 << 20)
#define CHECK_INTERVAL_US 200

struct wp_rules {
	GMutex lock;            /* for all but finding a known site */
	struct wp_image *image; /* NULL for a module without contents */
	struct wp_go_table *go;
	struct wp_eh_frame eh_frame;
	struct wp_deriver *deriver;
	Dwarf *debug_frame; /* opened when .eh_frame first fails */
	bool debug_frame_tried;
	bool readable; /* the file had not been overwritten at `checked_us` */
	int64_t checked_us;
	struct wp_site_table sites[2]; /* of stops, and of calls */
	GHashTable *distinct;          /* the rules: far fewer than sites */
};

static size_t rule_size(const struct wp_rule *rule)
{
	return offsetof(struct wp_rule, saved) + rule->n_saved * sizeof rule->saved[0];
}

static guint hash_rule(gconstpointer key)
{
	const struct wp_rule *rule = key;
	guint hash = (guint)rule->cfa_offset * 31 + rule->cfa_register +
	             GPOINTER_TO_UINT(rule->cfa_expression.operations);

	for (unsigned i = 0; i < rule->n_saved; i++)
		hash = hash * 31 + (guint)rule->saved[i].offset + rule->saved[i].column;
	return hash;
}

static gboolean same_rule(gconstpointer a, gconstpointer b)
{
	return rule_size(a) == rule_size(b) && memcmp(a, b, rule_size(a)) == 0;
}

static struct wp_rules *new_rules(const struct wp_code_module *module)
{
	struct wp_rules *rules = g_new0(struct wp_rules, 1);

	if (wp_module_readable(module))
		rules->image = wp_image_new(module->fd);
	if (rules->image) {
		rules->go = wp_go_table_new(rules->image);
		rules->eh_frame = wp_eh_frame_open(rules->image, module->fd);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(rules->sites); i++)
		wp_site_table_init(&rules->sites[i]);
	g_mutex_init(&rules->lock);
	rules->deriver = wp_deriver_new(rules->image);
	rules->distinct = g_hash_table_new_full(hash_rule, same_rule, g_free, NULL);
	return rules;
}

static void free_rules(struct wp_rules *rules)
{
	for (size_t i = 0; i < G_N_ELEMENTS(rules->sites); i++)
		wp_site_table_clear(&rules->sites[i]);
	g_mutex_clear(&rules->lock);
	g_hash_table_unref(rules->distinct);
	wp_deriver_free(rules->deriver);
	dwarf_end(rules->debug_frame);
	wp_eh_frame_close(&rules->eh_frame);
	g_free(rules->go);
	wp_image_free(rules->image);
	g_free(rules);
}

/* libdw gives every rule as an expression. It builds the simple ones in `simple`, and those are
 * taken apart again; the others live as long as the tables. Returns false for "undefined". */
static bool convert_column(Dwarf_Frame *frame, unsigned column, struct wp_rule *rule)
{
	Dwarf_Op simple[3];
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_register(frame, (int)column, simple, &operations, &count) != 0)
		return false;
	if (count == 0)
		return !operations;

	struct wp_saved *saved = &rule->saved[rule->n_saved];

	if (operations != simple)
		*saved = (struct wp_saved){column, WP_SAVED_BY_EXPRESSION, 0, {operations, count}};
	else if (simple[0].atom == DW_OP_regx && simple[0].number < WP_REGISTER_COUNT)
		*saved = (struct wp_saved){column, WP_SAVED_IN_REGISTER, (int32_t)simple[0].number, {0}};
	else if (simple[0].atom == DW_OP_call_frame_cfa && simple[count - 1].atom != DW_OP_stack_value)
		*saved = (struct wp_saved){
			column, WP_SAVED_AT_OFFSET, count > 1 ? (int32_t)simple[1].number : 0, {0}};
	else
		return true;
	rule->n_saved++;
	return true;
}

static void convert_frame(Dwarf_Frame *frame, const struct wp_abi *abi, struct wp_rule *rule)
{
	int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->signal);
	int last_column = abi->link_register ? WP_ARM64_LR : WP_X86_RETURN;
	Dwarf_Op *cfa;
	size_t count;

	rule->kind = WP_RULE_STOP;
	if (return_column < 0 || return_column > last_column)
		return;
	if (!convert_column(frame, return_column, rule)) {
		rule->kind = WP_RULE_ENTRY;
		return;
	}
	if (dwarf_frame_cfa(frame, &cfa, &count) != 0 || count == 0)
		return;
	if (count > 1 || cfa->atom != DW_OP_bregx) {
		rule->cfa_expression = (struct wp_expression){cfa, count};
	} else if (cfa->number < WP_REGISTER_COUNT) {
		rule->cfa_register = cfa->number;
		rule->cfa_offset = (int64_t)cfa->number2;
	} else {
		return;
	}
	rule->kind = WP_RULE_EXACT;
	rule->return_column = return_column;
	for (int column = 0; column <= last_column; column++)
		if (column != return_column && column != abi->sp)
			convert_column(frame, column, rule);
}

static bool rule_from_table(const struct wp_rules *rules, Dwarf_CFI *table, uint64_t address,
                            struct wp_rule *rule)
{
	Dwarf_Frame *frame;

	if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
		return false;
	convert_frame(frame, wp_abi_of(rules->image->machine), rule);
	free(frame);
	return true;
}

static Dwarf_CFI *debug_frame_of(struct wp_rules *rules)
{
	static const char *const wanted[] = {"frame", NULL};
	size_t inflated;

	if (!rules->debug_frame_tried)
		rules->debug_frame = wp_image_dwarf(rules->image, wanted, MAX_DEBUG_FRAME_BYTES, &inflated);
	rules->debug_frame_tried = true;
	return rules->debug_frame ? dwarf_getcfi(rules->debug_frame) : NULL;
}

static void find_rule(struct wp_rules *rules, uint64_t address, bool call, struct wp_rule *rule)
{
	uint64_t pc = address + call;

	if (wp_go_rule(rules->go, address, rule) || wp_derive_signal_rule(rules->image, pc, rule) ||
	    rule_from_table(rules, rules->eh_frame.table, address, rule) ||
	    rule_from_table(rules, debug_frame_of(rules), address, rule))
		return;
	if (wp_is_entry_code(rules->image, address))
		rule->kind = WP_RULE_ENTRY;
	else
		wp_derive_rule(rules->deriver, pc, rule);
}

/* New sites come in bursts, and asking the kernel costs as much as finding a rule. */
static bool is_readable(const struct wp_code_module *module)
{
	struct wp_rules *rules = module->rules;
	int64_t now = g_get_monotonic_time();

	if (now - rules->checked_us >= CHECK_INTERVAL_US) {
		rules->readable = wp_module_readable(module);
		rules->checked_us = now;
	}
	return rules->readable;
}

static bool saves_only_at_offsets(const struct wp_rule *rule)
{
	for (unsigned i = 0; i < rule->n_saved; i++)
		if (rule->saved[i].how != WP_SAVED_AT_OFFSET)
			return false;
	return true;
}

static struct wp_site *add_site(const struct wp_code_module *module, uint64_t address, bool call)
{
	struct wp_rules *rules = module->rules;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rules->lock);
	struct wp_site *site = wp_site_table_find(&rules->sites[call], address);
	struct wp_rule rule = {0};

	if (site) /* another thread was first */
		return site;
	if (rules->image && is_readable(module))
		find_rule(rules, address, call, &rule);

	rule.only_offsets = saves_only_at_offsets(&rule);

	struct wp_rule *shared = g_hash_table_lookup(rules->distinct, &rule);
	if (!shared) {
		shared = g_memdup2(&rule, rule_size(&rule));
		g_hash_table_add(rules->distinct, shared);
	}
	return wp_site_table_add(&rules->sites[call], address, shared);
}

struct wp_site *wp_module_site(struct wp_code_module *module, uint64_t address, bool call)
{
	if (g_once_init_enter(&module->rules)) {
		module->free_rules = free_rules;
		g_once_init_leave(&module->rules, new_rules(module));
	}
	return wp_site_table_find(&module->rules->sites[call], address)
	           ?: add_site(module, address, call);
}

/* A signal handler returns to an address that the kernel planted, after no call. */
bool wp_site_follows_call(struct wp_site *site, const struct wp_code_module *module,
                          uint64_t address)
{
	const struct wp_image *image = module->rules->image;
	struct wp_instruction call;
	uint8_t answer = __atomic_load_n(&site->follows_call, __ATOMIC_RELAXED);

	if (!answer) {
		G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&module->rules->lock);

		answer =
			1 + (!image || site->rule->signal || wp_decode_call_before(image, address + 1, &call));
		__atomic_store_n(&site->follows_call, answer, __ATOMIC_RELAXED);
	}
	return answer - 1;
}
