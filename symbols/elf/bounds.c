/* libdw walks the entries, but leaves an FDE's address range in the encoding that its CIE names. */
#include "symbols/elf/bounds.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/elf/ranges.h"

/* 0 for the encodings of varying size, which no linker uses for addresses. */
static size_t size_of(uint8_t encoding)
{
	switch (encoding & 7) {
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t read_number(const uint8_t *bytes, uint8_t encoding)
{
	uint64_t number = 0;

	memcpy(&number, bytes, size_of(encoding));
	if ((encoding & DW_EH_PE_signed) && size_of(encoding) == 4)
		return (uint64_t)(int64_t)(int32_t)number;
	return number;
}

/* Each letter of the augmentation has its data in turn; 'R' has the encoding. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	size_t at = 0;

	for (const char *letter = cie->augmentation; *letter && at < cie->augmentation_data_size;
	     letter++) {
		if (*letter == 'R')
			return cie->augmentation_data[at];
		if (*letter == 'P')
			at += 1 + size_of(cie->augmentation_data[at]);
		else if (*letter == 'L')
			at++;
	}
	return DW_EH_PE_absptr;
}

static void add_function(const Dwarf_FDE *fde, uint8_t encoding, uint64_t address, GArray *ranges)
{
	size_t size = size_of(encoding);

	if (size == 0 || fde->end - fde->start < (ptrdiff_t)(2 * size))
		return;

	uint64_t start = read_number(fde->start, encoding);

	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		start += address;
	wp_ranges_add(ranges, start, start + read_number(fde->start + size, encoding), NULL);
}

GArray *wp_function_bounds(const struct wp_image *image)
{
	g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL); /* by the CIE's offset */
	const unsigned char *identity = (const unsigned char *)elf_getident(image->elf, NULL);
	GArray *ranges = wp_ranges_new();
	GElf_Shdr header;
	Elf_Scn *section = wp_image_section(image, ".eh_frame", &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next;
	     data && dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0; offset = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			g_hash_table_insert(encodings, GSIZE_TO_POINTER(offset),
			                    GUINT_TO_POINTER(address_encoding(&entry.cie)));
			continue;
		}

		gpointer encoding = g_hash_table_lookup(encodings, GSIZE_TO_POINTER(entry.fde.CIE_pointer));

		add_function(&entry.fde, GPOINTER_TO_UINT(encoding),
		             header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf), ranges);
	}
	wp_ranges_sort(ranges);
	return ranges;
}
