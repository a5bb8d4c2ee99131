#include "symbols/elf/image.h"

#include <elfutils/libdwelf.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */

static void find_segments(struct wp_image *image)
{
	size_t count = 0;
	GElf_Phdr header;

	if (elf_getphdrnum(image->elf, &count) != 0)
		return;
	image->segments = g_new(Elf64_Phdr, count);
	for (size_t i = 0; i < count; i++)
		if (gelf_getphdr(image->elf, (int)i, &header) && header.p_type == PT_LOAD)
			image->segments[image->n_segments++] = header;
}

/* Where libelf cannot map a file, it reads it into the heap instead. */
static bool can_map(int fd)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);

	return page != MAP_FAILED && munmap(page, 1) == 0;
}

struct wp_image *wp_image_new(int fd)
{
	g_autoptr(WpImage) image = g_new0(struct wp_image, 1);
	GElf_Ehdr header;

	elf_version(EV_CURRENT);
	image->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!image->elf || !gelf_getehdr(image->elf, &header) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	image->bytes = (const uint8_t *)elf_rawfile(image->elf, &image->size);
	if (!image->bytes)
		return NULL;
	image->mapped = can_map(fd) && (uintptr_t)image->bytes % getpagesize() == 0;
	image->entry = header.e_entry;
	image->machine = header.e_machine;
	find_segments(image);
	return g_steal_pointer(&image);
}

void wp_image_free(struct wp_image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	g_slist_free_full(image->inflated, g_free);
	g_free(image->segments);
	g_free(image->decoded);
	g_free(image);
}

const uint8_t *wp_image_at(const struct wp_image *image, uint64_t address, size_t *size)
{
	for (size_t i = 0; i < image->n_segments; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		uint64_t skip = address - segment->p_vaddr;

		if (skip < segment->p_filesz && segment->p_offset <= image->size &&
		    segment->p_filesz <= image->size - segment->p_offset) {
			*size = segment->p_filesz - skip;
			return image->bytes + segment->p_offset + skip;
		}
	}
	*size = 0;
	return NULL;
}

/* In position-independent code, lld leaves such a pointer 0, and only its relocation has it. */
uint64_t wp_image_pointer_at(const struct wp_image *image, uint64_t address)
{
	size_t size;
	const uint8_t *bytes = wp_image_at(image, address, &size);
	uint64_t pointer = 0;

	if (size >= sizeof pointer)
		memcpy(&pointer, bytes, sizeof pointer);
	if (pointer)
		return pointer;

	Elf_Scn *section = wp_image_section(image, ".rela.dyn", NULL);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset == address && !GELF_R_SYM(relocation.r_info))
			return relocation.r_addend;
	return 0;
}

/* Never NULL: a section whose header cannot be read is called "". */
static const char *section_name(const struct wp_image *image, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || elf_getshdrstrndx(image->elf, &names) != 0)
		return "";
	return elf_strptr(image->elf, names, header->sh_name) ?: "";
}

Elf_Scn *wp_image_section(const struct wp_image *image, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;

	header = header ?: &unwanted;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (strcmp(section_name(image, section, header), name) == 0)
			return header->sh_type == SHT_NOBITS ? NULL : section;
	return NULL;
}

char *wp_build_id_text(const uint8_t *id, size_t size)
{
	GString *text = g_string_sized_new(2 * size);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", id[i]);
	return g_string_free(text, size == 0);
}

char *wp_image_build_id(const struct wp_image *image)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id);

	return size > 0 && size <= 64 ? wp_build_id_text(id, size) : NULL;
}

/* The old .zdebug form starts with "ZLIB" and a big-endian size. */
static size_t inflated_size(Elf_Scn *section, const GElf_Shdr *header, bool old_form)
{
	GElf_Chdr compression;

	if (old_form) {
		ssize_t size = dwelf_scn_gnu_compressed_size(section);
		return MAX(size, 0);
	}
	if ((header->sh_flags & SHF_COMPRESSED) && gelf_getchdr(section, &compression))
		return compression.ch_size;
	return 0;
}

size_t wp_image_dwarf_size(const struct wp_image *image, bool *compressed)
{
	GElf_Shdr header;
	Elf_Scn *old_form = wp_image_section(image, ".zdebug_info", &header);
	Elf_Scn *section = old_form ?: wp_image_section(image, ".debug_info", &header);
	size_t inflated = section ? inflated_size(section, &header, old_form) : 0;

	if (compressed)
		*compressed = inflated > 0;
	return section && !inflated ? header.sh_size : inflated;
}

/* libelf knows zstd only from 0.189 on, and only if it was built with it. */
static bool inflate_zstd(struct wp_image *image, Elf_Scn *section, GElf_Shdr *header, size_t size)
{
	Elf_Data *data = elf_getdata(section, NULL);
	g_autofree void *bytes = g_try_malloc(size);

	if (!data || !bytes ||
	    ZSTD_decompress(bytes, size, (const char *)data->d_buf + sizeof(Elf64_Chdr),
	                    data->d_size - sizeof(Elf64_Chdr)) != size)
		return false;
	*data = (Elf_Data){bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1};
	image->inflated = g_slist_prepend(image->inflated, g_steal_pointer(&bytes));
	header->sh_flags &= ~SHF_COMPRESSED;
	return gelf_update_shdr(section, header);
}

Elf_Data *wp_image_inflate(struct wp_image *image, Elf_Scn *section)
{
	GElf_Shdr header;
	GElf_Chdr compression;

	if (!gelf_getshdr(section, &header))
		return NULL;
	if (header.sh_flags & SHF_COMPRESSED) {
		if (!gelf_getchdr(section, &compression))
			return NULL;
		if (compression.ch_type == COMPRESSED_WITH_ZSTD
		        ? !inflate_zstd(image, section, &header, compression.ch_size)
		        : elf_compress(section, 0, 0) < 0)
			return NULL;
	}

	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? data : NULL;
}

Dwarf *wp_image_dwarf(struct wp_image *image, const char *const *wanted, size_t limit,
                      size_t *inflated)
{
	GElf_Shdr header;

	*inflated = 0;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		const char *name = section_name(image, section, &header);
		bool old_form = g_str_has_prefix(name, ".zdebug_");

		if (!old_form && !g_str_has_prefix(name, ".debug_"))
			continue;
		if (g_strv_contains(wanted, strchr(name, '_') + 1)) {
			if (!g_size_checked_add(inflated, *inflated, inflated_size(section, &header, old_form)))
				return NULL;
		} else {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
	if (*inflated > limit)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (g_str_has_prefix(section_name(image, section, &header), ".debug_") &&
		    header.sh_type != SHT_NOBITS && header.sh_flags & SHF_COMPRESSED &&
		    !wp_image_inflate(image, section))
			return NULL;
	return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

void wp_image_release_pages(const struct wp_image *image)
{
	if (image->mapped)
		madvise((void *)image->bytes, image->size, MADV_DONTNEED);
}

/* It is the third number in statm. */
size_t wp_resident_file_bytes(void)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL))
		return 0;

	g_auto(GStrv) pages = g_strsplit(text, " ", 4);

	return g_strv_length(pages) > 2 ? g_ascii_strtoull(pages[2], NULL, 10) * getpagesize() : 0;
}

static void put_zeros_at_fault(int number, siginfo_t *fault, void *context G_GNUC_UNUSED)
{
	size_t page_size = getpagesize();
	char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;

	if (fault->si_code == BUS_ADRERR &&
	    mmap(page, page_size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page)
		return;
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

void wp_image_survive_truncation(void)
{
	struct sigaction action = {.sa_sigaction = put_zeros_at_fault, .sa_flags = SA_SIGINFO};

	sigaction(SIGBUS, &action, NULL);
}
