/* .gopclntab begins with a header that locates its parts: names, files, value tables, and a sorted
 * index of functions followed by their records. A value table gives a number for each address of a
 * function (frame size, file, line) as pairs of varints: the change of the value, then for how
 * many instructions it holds. */
#include "symbols/unwind/go.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MODULE_TEXT 176 /* the offset of `text` in the runtime's moduledata */
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

struct header {
	uint32_t magic;
	uint8_t padding[2], instruction_unit, pointer_size;
	uint64_t n_functions, n_files, text;
	uint64_t names, units, files, values, functions; /* offsets of the parts */
};

/* Offsets in a function's record. */
enum {
	RECORD_NAME = 4,
	RECORD_FRAME_SIZES = 16,
	RECORD_FILES = 20,
	RECORD_LINES = 24,
	RECORD_UNIT = 32,
	RECORD_KIND_1_18 = 36, /* a byte of kind, then one of flags */
	RECORD_KIND_1_20 = 40,
};

struct wp_go_table {
	struct header header;
	const uint8_t *bytes;
	size_t size;
	const struct wp_abi *abi;
};

struct record {
	uint64_t offset; /* in the table */
	uint64_t start, end;
};

/* Where Go's code starts, which need not be where .text does; or 0. From Go 1.26 the header leaves
 * that to the module's data. */
static uint64_t find_text(const struct wp_image *image, uint64_t table_address)
{
	uint64_t text = wp_image_pointer_at(image, table_address + offsetof(struct header, text));
	GElf_Shdr module;

	if (text || !wp_image_section(image, ".go.module", &module) ||
	    wp_image_pointer_at(image, module.sh_addr) != table_address)
		return text;
	return wp_image_pointer_at(image, module.sh_addr + MODULE_TEXT);
}

struct wp_go_table *wp_go_table_new(const struct wp_image *image)
{
	struct wp_go_table table = {.abi = wp_abi_of(image->machine)};
	GElf_Shdr section;

	if (!wp_image_section(image, ".gopclntab", &section) &&
	    !wp_image_section(image, ".data.rel.ro.gopclntab", &section))
		return NULL;
	table.bytes = wp_image_at(image, section.sh_addr, &table.size);
	if (table.size < sizeof table.header)
		return NULL;
	memcpy(&table.header, table.bytes, sizeof table.header);
	table.header.text = find_text(image, section.sh_addr);
	if ((table.header.magic != MAGIC_1_18 && table.header.magic != MAGIC_1_20) ||
	    !table.header.text || table.header.n_functions > table.size / 8)
		return NULL;
	return g_memdup2(&table, sizeof table);
}

/* Past the table's end, words read as 0 and strings as NULL. */
static uint32_t word_at(const struct wp_go_table *table, uint64_t offset)
{
	uint32_t word = 0;

	if (offset <= table->size - sizeof word)
		memcpy(&word, table->bytes + offset, sizeof word);
	return word;
}

static const char *string_at(const struct wp_go_table *table, uint64_t offset)
{
	if (offset >= table->size || !memchr(table->bytes + offset, 0, table->size - offset))
		return NULL;
	return (const char *)table->bytes + offset;
}

static uint32_t next_varint(const struct wp_go_table *table, uint64_t *offset)
{
	uint32_t value = 0;

	for (unsigned shift = 0; shift < 32 && *offset < table->size; shift += 7) {
		uint8_t byte = table->bytes[(*offset)++];

		value |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

/* The value at `address` in the table that the record's `field` refers to, or -1. */
static int32_t value_at(const struct wp_go_table *table, const struct record *record,
                        unsigned field, uint64_t address)
{
	uint32_t first = word_at(table, record->offset + field);
	uint64_t offset = table->header.values + first;
	uint32_t value = UINT32_MAX;

	for (uint64_t pc = record->start; first;) {
		uint32_t change = next_varint(table, &offset);
		uint64_t length = (uint64_t)next_varint(table, &offset) * table->header.instruction_unit;

		if (length == 0 || (change == 0 && pc != record->start))
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		pc += length;
		if (address < pc)
			return (int32_t)value;
	}
	return -1;
}

static uint64_t start_of(const struct wp_go_table *table, uint64_t index)
{
	return table->header.text + word_at(table, table->header.functions + index * 8);
}

static bool find_record(const struct wp_go_table *table, uint64_t address, struct record *record)
{
	if (!table)
		return false;

	uint64_t low = 0;
	uint64_t high = table->header.n_functions; /* the index ends with where the code does */

	if (address < start_of(table, low) || address >= start_of(table, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		if (start_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	record->offset =
		table->header.functions + word_at(table, table->header.functions + low * 8 + 4);
	record->start = start_of(table, low);
	record->end = start_of(table, high);
	return true;
}

static const char *name_of(const struct wp_go_table *table, const struct record *record)
{
	return string_at(table, table->header.names + word_at(table, record->offset + RECORD_NAME));
}

bool wp_go_function(const struct wp_go_table *table, uint64_t address,
                    struct wp_go_function *function)
{
	struct record record;

	if (!find_record(table, address, &record))
		return false;

	int32_t file = value_at(table, &record, RECORD_FILES, address);
	int32_t line = value_at(table, &record, RECORD_LINES, address);

	*function = (struct wp_go_function){record.start, record.end, name_of(table, &record), NULL, 0};
	if (file >= 0 && line > 0) {
		uint64_t index = (uint64_t)word_at(table, record.offset + RECORD_UNIT) + file;

		function->file =
			string_at(table, table->header.files + word_at(table, table->header.units + index * 4));
		function->line = line;
	}
	return function->name != NULL;
}

bool wp_go_rule(const struct wp_go_table *table, uint64_t address, struct wp_rule *rule)
{
	struct record record;

	if (!find_record(table, address, &record))
		return false;

	const struct wp_abi *abi = table->abi;
	const char *name = name_of(table, &record);
	unsigned kind = table->header.magic == MAGIC_1_18 ? RECORD_KIND_1_18 : RECORD_KIND_1_20;
	uint8_t flags = word_at(table, record.offset + kind) >> 8;
	int32_t size = value_at(table, &record, RECORD_FRAME_SIZES, address);

	if (size < 0)
		return false;
	/* mcall leaves a goroutine for good: it is the base of the scheduler's own stack. */
	if ((flags & FLAG_TOP_FRAME) || g_strcmp0(name, "runtime.mcall") == 0) {
		rule->kind = WP_RULE_ENTRY;
	} else if (flags & FLAG_WRITES_SP) {
		rule->kind = WP_RULE_STOP;
	} else {
		rule->kind = WP_RULE_EXACT;
		rule->go_poller = g_strcmp0(name, "runtime.netpoll") == 0;
		rule->cfa_register = abi->sp;
		rule->cfa_offset = (int64_t)size + (abi->link_register ? 0 : 8);
		rule->return_column = abi->return_column;
		if (!abi->link_register || size > 0)
			wp_rule_save(rule, abi->return_column, abi->link_register ? -size : -8);
	}
	return true;
}
