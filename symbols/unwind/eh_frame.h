/* A module's .eh_frame, opened so that libdw uses its search table.
 *
 * libdw finds .eh_frame_hdr only if its section comes before .eh_frame. gold puts it after, and
 * libdw then parses every entry up to the one that it wants, which takes a quarter of a second in
 * LLVM. For such a file, libdw is shown a private mapping whose sections have no names, and so goes
 * by the program headers instead.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf/image.h"

struct wp_eh_frame {
	Dwarf_CFI *table; /* NULL if the file has none */
	Elf *view;        /* of the private mapping, or NULL */
	void *mapping;
	size_t size;
};

/* `image`, which is of `fd`, must outlive the result. */
struct wp_eh_frame wp_eh_frame_open(const struct wp_image *image, int fd);
/* Accepts all zeros. */
void wp_eh_frame_close(struct wp_eh_frame *frame);
