/* The index is that of section 7.3.5 of DWARF 5, and of version 2 of the GNU extension before it:
 * a header, a hash table of ids, their rows, a row of section numbers, then rows of offsets and of
 * sizes. */
#include "symbols/names/package.h"

#include <dwarf.h>
#include <string.h>
#include <unistd.h>

#include "symbols/elf/memory_file.h"

#define MAX_COLUMNS 8
#define STRING_OFFSETS 6 /* DW_SECT_STR_OFFSETS */
#define RANGE_LISTS 8    /* DW_SECT_RNGLISTS; another section in version 2 */

static const char *const section_names[MAX_COLUMNS + 1] = {
	[1] = ".debug_info.dwo",
	[3] = ".debug_abbrev.dwo",
	[4] = ".debug_line.dwo",
	[STRING_OFFSETS] = ".debug_str_offsets.dwo",
	[RANGE_LISTS] = ".debug_rnglists.dwo",
};

struct wp_package {
	int fd;
	struct wp_image *image;
	struct {
		uint32_t version, n_columns, n_units, n_slots;
	} header;
	const uint8_t *ids, *rows, *columns;
	struct wp_section_contents strings, sections[MAX_COLUMNS + 1];
};

static uint32_t word_at(const uint8_t *table, size_t index)
{
	uint32_t word;

	memcpy(&word, table + index * sizeof(word), sizeof(word));
	return word;
}

static struct wp_section_contents contents_of(struct wp_image *image, const char *name)
{
	Elf_Data *data = wp_image_inflate(image, wp_image_section(image, name, NULL));

	return (struct wp_section_contents){name, data ? data->d_buf : NULL, data ? data->d_size : 0};
}

static bool read_index(struct wp_package *package)
{
	struct wp_section_contents index = contents_of(package->image, ".debug_cu_index");

	if (index.size < sizeof(package->header))
		return false;
	memcpy(&package->header, index.bytes, sizeof(package->header));

	size_t n_slots = package->header.n_slots, n_rows = 1 + 2 * (size_t)package->header.n_units;

	if (package->header.n_columns > MAX_COLUMNS ||
	    index.size < sizeof(package->header) + n_slots * (sizeof(uint64_t) + sizeof(uint32_t)) +
	                     n_rows * package->header.n_columns * sizeof(uint32_t))
		return false;
	package->ids = (const uint8_t *)index.bytes + sizeof(package->header);
	package->rows = package->ids + n_slots * sizeof(uint64_t);
	package->columns = package->rows + n_slots * sizeof(uint32_t);
	package->strings = contents_of(package->image, ".debug_str.dwo");
	for (size_t i = 0; i <= MAX_COLUMNS; i++)
		if (section_names[i] && (i != RANGE_LISTS || package->header.version >= 5))
			package->sections[i] = contents_of(package->image, section_names[i]);
	return true;
}

struct wp_package *wp_package_new(int fd)
{
	struct wp_package *package = g_new0(struct wp_package, 1);

	package->fd = fd;
	package->image = wp_image_new(fd);
	if (!package->image || !read_index(package))
		g_clear_pointer(&package, wp_package_free);
	return package;
}

void wp_package_free(struct wp_package *package)
{
	if (!package)
		return;
	wp_image_free(package->image);
	close(package->fd);
	g_free(package);
}

/* Counted from 1; 0 if the package lacks the unit. */
static size_t find_row(const struct wp_package *package, uint64_t id)
{
	for (size_t slot = 0; slot < package->header.n_slots; slot++)
		if (memcmp(package->ids + slot * sizeof(id), &id, sizeof(id)) == 0)
			return word_at(package->rows, slot) <= package->header.n_units
			           ? word_at(package->rows, slot)
			           : 0;
	return 0;
}

/* All units share one table of strings. Copies those of one unit, and points `offsets` at them. */
static void copy_strings(const struct wp_package *package, uint8_t *offsets, size_t size,
                         GString *copies)
{
	size_t header_words = package->header.version >= 5 ? 2 : 0;

	for (size_t i = header_words; i < size / sizeof(uint32_t); i++) {
		uint32_t from = word_at(offsets, i), to = copies->len;

		if (from < package->strings.size) {
			const char *text = (const char *)package->strings.bytes + from;

			g_string_append_len(copies, text, (gssize)strnlen(text, package->strings.size - from));
		}
		g_string_append_c(copies, '\0');
		memcpy(offsets + i * sizeof(to), &to, sizeof(to));
	}
}

static int extract_unit(const struct wp_package *package, size_t row)
{
	size_t n_columns = package->header.n_columns, count = 0;
	struct wp_section_contents shares[MAX_COLUMNS + 1];
	g_autoptr(GString) strings = g_string_new(NULL);
	g_autofree uint8_t *offsets = NULL;

	for (size_t column = 0; column < n_columns; column++) {
		uint32_t number = word_at(package->columns, column);
		size_t start = word_at(package->columns, row * n_columns + column);
		size_t size =
			word_at(package->columns, (row + package->header.n_units) * n_columns + column);

		if (number > MAX_COLUMNS || !size || start + size > package->sections[number].size)
			continue;

		const uint8_t *bytes = (const uint8_t *)package->sections[number].bytes + start;

		if (number == STRING_OFFSETS && !offsets) {
			bytes = offsets = g_memdup2(bytes, size);
			copy_strings(package, offsets, size, strings);
		}
		shares[count++] = (struct wp_section_contents){section_names[number], bytes, size};
	}
	shares[count++] =
		(struct wp_section_contents){package->strings.name, strings->str, strings->len};
	return wp_memory_file_of(package->image->machine, shares, count);
}

/* libdw takes a unit's entries only from the file that its skeleton names, and remembers the
 * result. So the table of strings is swapped, for that one search, for one with another name. */
static void attach_file(const struct wp_image *binary, Dwarf_Die *unit, int fd)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
	                                        ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
	Elf_Data *strings = elf_getdata(wp_image_section(binary, ".debug_str", NULL), NULL);
	size_t offset = strings ? (uintptr_t)name - (uintptr_t)strings->d_buf : 0;

	if (!strings || offset >= strings->d_size)
		return;

	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *other = g_malloc0(strings->d_size + strlen(path) + 1);
	void *own = strings->d_buf;
	Dwarf_Die entries;

	memcpy(other + offset, path, strlen(path) + 1);
	strings->d_buf = other;
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, &entries, NULL, NULL, NULL);
	strings->d_buf = own;
}

size_t wp_package_attach(const struct wp_package *package, const struct wp_image *binary,
                         Dwarf_Die *unit)
{
	uint64_t id = 0;

	dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);

	size_t row = find_row(package, id);
	int fd = row ? extract_unit(package, row) : -1;

	if (fd < 0)
		return 0;
	attach_file(binary, unit, fd);

	off_t size = lseek(fd, 0, SEEK_END);

	close(fd);
	return size;
}
