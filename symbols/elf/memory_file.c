#include "symbols/elf/memory_file.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static Elf_Scn *add_section(Elf *elf, uint32_t name, uint32_t type, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf64_Shdr *header = elf64_getshdr(section);
	Elf_Data *data = elf_newdata(section);

	if (!header || !data)
		return NULL;
	header->sh_name = name;
	header->sh_type = type;
	data->d_buf = (void *)bytes;
	data->d_size = size;
	data->d_align = 1;
	return section;
}

static bool write_sections(Elf *elf, uint16_t machine, const struct wp_section_contents *sections,
                           size_t count)
{
	g_autoptr(GString) names = g_string_new_len("", 1);
	Elf64_Ehdr *header = elf64_newehdr(elf);

	if (!header)
		return false;
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_type = ET_REL;
	header->e_machine = machine;
	header->e_version = EV_CURRENT;
	for (size_t i = 0; i < count; i++) {
		if (!add_section(elf, names->len, SHT_PROGBITS, sections[i].bytes, sections[i].size))
			return false;
		g_string_append_len(names, sections[i].name, (gssize)strlen(sections[i].name) + 1);
	}
	header->e_shstrndx = elf_ndxscn(add_section(elf, 0, SHT_STRTAB, names->str, names->len));
	return elf_update(elf, ELF_C_WRITE) > 0;
}

int wp_memory_file_of(uint16_t machine, const struct wp_section_contents *sections, size_t count)
{
	int fd = memfd_create("sections", MFD_CLOEXEC);

	if (fd < 0)
		return -1;

	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	bool written = write_sections(elf, machine, sections, count);

	elf_end(elf);
	if (written)
		return fd;
	close(fd);
	return -1;
}
