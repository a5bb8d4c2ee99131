#include "symbols/unwind/eh_frame.h"

#include <sys/mman.h>

static bool has_late_search_table(const struct wp_image *image)
{
	Elf_Scn *entries = wp_image_section(image, ".eh_frame", NULL);
	Elf_Scn *search_table = wp_image_section(image, ".eh_frame_hdr", NULL);

	return entries && search_table && elf_ndxscn(search_table) > elf_ndxscn(entries);
}

static struct wp_eh_frame open_by_segments(int fd, size_t size)
{
	Elf64_Ehdr *header =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

	if (header == MAP_FAILED)
		return (struct wp_eh_frame){0};
	header->e_shstrndx = SHN_UNDEF;

	Elf *view = elf_memory((char *)header, size);
	return (struct wp_eh_frame){view ? dwarf_getcfi_elf(view) : NULL, view, header, size};
}

struct wp_eh_frame wp_eh_frame_open(const struct wp_image *image, int fd)
{
	struct wp_eh_frame frame = {0};

	if (has_late_search_table(image))
		frame = open_by_segments(fd, image->size);
	frame.table = frame.table ?: dwarf_getcfi_elf(image->elf);
	return frame;
}

void wp_eh_frame_close(struct wp_eh_frame *frame)
{
	if (frame->table)
		dwarf_cfi_end(frame->table);
	elf_end(frame->view);
	if (frame->mapping)
		munmap(frame->mapping, frame->size);
	*frame = (struct wp_eh_frame){0};
}
