#include "lib/openmp/module.h"

#include <link.h>
#include <stdint.h>
#include <string.h>

struct search {
	uintptr_t address;
	struct dl_phdr_info found;
};

static bool holds(const struct dl_phdr_info *module, uintptr_t address)
{
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

static int try_module(struct dl_phdr_info *module, size_t size __attribute__((unused)), void *data)
{
	struct search *search = data;

	if (!holds(module, search->address))
		return 0;
	search->found = *module;
	return 1;
}

static struct dl_phdr_info find(uintptr_t address)
{
	struct search search = {.address = address};

	dl_iterate_phdr(try_module, &search);
	return search.found;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *module, Elf64_Sxword tag)
{
	for (int i = 0; i < module->dlpi_phnum; i++) {
		if (module->dlpi_phdr[i].p_type != PT_DYNAMIC)
			continue;
		const Elf64_Dyn *entry = (void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
		for (; entry->d_tag != DT_NULL; entry++)
			if (entry->d_tag == tag)
				return entry->d_un.d_val;
	}
	return 0;
}

/* The loader adds the module's address to these in place, unless the section is read-only. */
static const void *dynamic_table(const struct dl_phdr_info *module, Elf64_Sxword tag)
{
	uintptr_t value = dynamic_value(module, tag);

	return (const void *)(!value || holds(module, value) ? value : value + module->dlpi_addr);
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A slot that lazy binding has not filled in yet points back into the module. */
static void read_imports(const struct dl_phdr_info *module, Elf64_Sxword table, Elf64_Sxword size,
                         struct wp_omp_module *result)
{
	const Elf64_Rela *relocations = dynamic_table(module, table);
	const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
	const char *names = dynamic_table(module, DT_STRTAB);
	size_t count = relocations && symbols ? dynamic_value(module, size) / sizeof(*relocations) : 0;
	struct dl_phdr_info hooks = find((uintptr_t)wp_omp_module_at);

	for (size_t i = 0; i < count; i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		const char *name = names + symbol->st_name;

		if (symbol->st_shndx != SHN_UNDEF ||
		    !(starts_with(name, "omp_") || starts_with(name, "GOMP_") ||
		      starts_with(name, "__kmpc_")))
			continue;
		uintptr_t target;
		memcpy(&target, (void *)(module->dlpi_addr + relocations[i].r_offset), sizeof(target));
		result->asks_max_threads |= starts_with(name, "omp_get_max_threads");
		if (target && !result->bound && !holds(module, target) && !holds(&hooks, target))
			result->bound = (const void *)target;
	}
}

struct wp_omp_module wp_omp_module_at(const void *address, bool imports)
{
	struct dl_phdr_info module = find((uintptr_t)address);
	struct wp_omp_module result = {.base = module.dlpi_phdr, .path = module.dlpi_name ?: ""};

	if (imports) {
		read_imports(&module, DT_JMPREL, DT_PLTRELSZ, &result);
		read_imports(&module, DT_RELA, DT_RELASZ, &result);
	}
	return result;
}
