#include "symbols/elf/symtab.h"

#include <string.h>

#include "symbols/elf/ranges.h"

struct table {
	Elf *elf;
	const Elf64_Sym *symbols;
	size_t count;
	size_t names; /* section */
};

struct candidate {
	uint64_t start;
	const Elf64_Sym *symbol;
	const char *name;
	uint64_t section_end; /* for a symbol without a size */
};

static struct table table_in(Elf *elf, Elf_Scn *section)
{
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr header;

	if (!data || data->d_type != ELF_T_SYM || !data->d_buf || !gelf_getshdr(section, &header))
		return (struct table){0};
	return (struct table){elf, data->d_buf, data->d_size / sizeof(Elf64_Sym), header.sh_link};
}

/* Assembly often gives its functions neither type nor size. Such a symbol is taken to last until
 * the next, which is sound only in a full table: most functions are not in the dynamic one. */
static bool is_wanted(const struct table *table, bool full, enum wp_symbol_kind kind,
                      struct candidate *candidate)
{
	const Elf64_Sym *symbol = candidate->symbol;
	int type = ELF64_ST_TYPE(symbol->st_info);
	GElf_Shdr section;

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	if (kind == WP_SYMBOLS_DATA)
		return type == STT_OBJECT && symbol->st_size > 0;
	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return false;
	if (symbol->st_size > 0)
		return true;
	if (!full || !gelf_getshdr(elf_getscn(table->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return false;
	candidate->section_end = section.sh_addr + section.sh_size;
	return true;
}

static void collect(const struct wp_image *image, enum wp_symbol_kind kind, GArray *candidates)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;

		struct table table = table_in(image->elf, section);

		for (size_t i = 0; i < table.count; i++) {
			struct candidate candidate = {table.symbols[i].st_value, &table.symbols[i], NULL, 0};

			if (!is_wanted(&table, header.sh_type == SHT_SYMTAB, kind, &candidate))
				continue;
			candidate.name = elf_strptr(table.elf, table.names, candidate.symbol->st_name);
			/* arm64 marks code and data with "$x" and "$d". */
			if (candidate.name && candidate.name[0] && candidate.name[0] != '$')
				g_array_append_val(candidates, candidate);
		}
	}
}

/* Lower is better: with a size, exported, not reserved, short. So malloc wins over __libc_malloc,
 * free over cfree, and MPI_Barrier over PMPI_Barrier. */
static uint64_t rank_of(const struct candidate *candidate)
{
	const Elf64_Sym *symbol = candidate->symbol;

	return (uint64_t)(symbol->st_size == 0) << 50 |
	       (uint64_t)(ELF64_ST_BIND(symbol->st_info) == STB_LOCAL) << 49 |
	       (uint64_t)MIN(strspn(candidate->name, "_"), 3) << 40 | strcspn(candidate->name, "@");
}

static int compare_candidates(gconstpointer a, gconstpointer b)
{
	const struct candidate *left = a;
	const struct candidate *right = b;

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	if (rank_of(left) != rank_of(right))
		return rank_of(left) < rank_of(right) ? -1 : 1;
	return strcmp(left->name, right->name);
}

GArray *wp_symtab_read(const struct wp_image *binary, const struct wp_image *debug,
                       enum wp_symbol_kind kind)
{
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	GArray *ranges = wp_ranges_new();

	collect(binary, kind, candidates);
	if (debug)
		collect(debug, kind, candidates);
	g_array_sort(candidates, compare_candidates);

	const struct candidate *all = (const struct candidate *)candidates->data;
	uint64_t covered = 0;

	for (guint i = 0, next; i < candidates->len; i = next) {
		uint64_t end = all[i].start + all[i].symbol->st_size;

		for (next = i + 1; next < candidates->len && all[next].start == all[i].start;)
			next++;
		if (all[i].symbol->st_size > 0)
			covered = MAX(covered, end);
		else if (all[i].start < covered)
			continue; /* a label inside a function */
		else
			end = MIN(all[i].section_end, next < candidates->len ? all[next].start : UINT64_MAX);
		wp_ranges_add(ranges, all[i].start, end, all[i].name);
	}
	return ranges;
}

bool wp_symtab_has_fortran(const struct wp_image *image)
{
	static const char *const extensions[] = {".f",   ".for", ".ftn", ".f77",
	                                         ".f90", ".f95", ".f03", ".f08"};
	struct table table = table_in(image->elf, wp_image_section(image, ".symtab", NULL));

	for (size_t i = 0; i < table.count; i++) {
		if (ELF64_ST_TYPE(table.symbols[i].st_info) != STT_FILE)
			continue;

		const char *dot =
			strrchr(elf_strptr(table.elf, table.names, table.symbols[i].st_name) ?: "", '.');

		for (size_t j = 0; dot && j < G_N_ELEMENTS(extensions); j++)
			if (g_ascii_strcasecmp(dot, extensions[j]) == 0)
				return true;
	}
	return false;
}

static void collect_imports(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, GArray *ranges)
{
	struct table table = table_in(elf, elf_getscn(elf, header->sh_link));
	Elf_Data *data = elf_getdata(section, NULL);
	const Elf64_Rela *relocations = data ? data->d_buf : NULL;

	for (size_t i = 0; relocations && i < data->d_size / sizeof *relocations; i++) {
		uint32_t type = ELF64_R_TYPE(relocations[i].r_info);
		size_t index = ELF64_R_SYM(relocations[i].r_info);

		if (index >= table.count || (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT &&
		                             type != R_AARCH64_JUMP_SLOT && type != R_AARCH64_GLOB_DAT))
			continue;

		const char *name = elf_strptr(elf, table.names, table.symbols[index].st_name);

		if (name && name[0])
			wp_ranges_add(ranges, relocations[i].r_offset, relocations[i].r_offset + 8, name);
	}
}

GArray *wp_symtab_read_imports(const struct wp_image *binary)
{
	GArray *ranges = wp_ranges_new();
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    (header.sh_flags & SHF_ALLOC))
			collect_imports(binary->elf, section, &header, ranges);
	wp_ranges_sort(ranges);
	return ranges;
}
