/* One thread's view of a 64-bit little-endian ELF file. libelf is not thread-safe, so each thread
 * that reads a file has an image of its own. All addresses are the file's virtual addresses. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct wp_image WpImage;

struct wp_image {
	Elf *elf;
	const uint8_t *bytes; /* the whole file */
	size_t size;
	bool mapped;
	Elf64_Phdr *segments; /* the loadable ones */
	size_t n_segments;
	uint64_t entry;
	uint16_t machine;
	GSList *inflated; /* the contents of sections that libelf could not inflate itself */
	struct wp_instruction *decoded; /* or NULL: see wp_cache_instructions() */
};

/* Returns NULL if `fd` is no such file. The caller keeps `fd`, open for the image's life. */
struct wp_image *wp_image_new(int fd);
void wp_image_free(struct wp_image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpImage, wp_image_free)

/* The contents at `address`, and in `size` how many bytes follow in its segment; or NULL. */
const uint8_t *wp_image_at(const struct wp_image *image, uint64_t address, size_t *size);

/* The pointer that the loaded file has at `address`, if that points into the file itself; or 0. */
uint64_t wp_image_pointer_at(const struct wp_image *image, uint64_t address);

/* The section called `name`, if the file holds its contents. `header` may be NULL. */
Elf_Scn *wp_image_section(const struct wp_image *image, const char *name, GElf_Shdr *header);

/* The GNU build id in hex, to be freed with g_free(); NULL if there is none. */
char *wp_image_build_id(const struct wp_image *image);
char *wp_build_id_text(const uint8_t *id, size_t size);

/* The size of .debug_info, once inflated, or 0. `compressed` may be NULL. */
size_t wp_image_dwarf_size(const struct wp_image *image, bool *compressed);

/* The contents of `section`, inflated if they were compressed. NULL if there are none, they are
 * damaged, or `section` is NULL. */
Elf_Data *wp_image_inflate(struct wp_image *image, Elf_Scn *section);

/* Opens the debug information, for the caller to end before it frees the image. libdw inflates
 * every compressed section that it knows, so all but those in the NULL-terminated `wanted` (such as
 * "frame" for .debug_frame) are hidden from it, for good. Returns NULL if there is none, or if more
 * than `limit` bytes would be inflated; `inflated` gets that number. */
Dwarf *wp_image_dwarf(struct wp_image *image, const char *const *wanted, size_t limit,
                      size_t *inflated);

/* Unmaps the pages that were touched; they come back from the page cache when they are needed. */
void wp_image_release_pages(const struct wp_image *image);
/* How much of this process's resident memory is such pages, of any file. */
size_t wp_resident_file_bytes(void);

/* From now on, reading a mapped file that someone has truncated gives zeros instead of killing
 * this process with SIGBUS. */
void wp_image_survive_truncation(void);
