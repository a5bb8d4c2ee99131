#include "symbols/elf/mini_debug.h"

#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>

/* Both are held in memory. The strongest preset of xz needs 65 MiB to decode. */
#define MAX_FILE_BYTES (64 << 20)
#define MAX_DECODER_BYTES (80 << 20)

static bool decompress(const Elf_Data *data, int fd)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, MAX_DECODER_BYTES, 0);
	uint8_t block[16384];

	stream.next_in = data->d_buf;
	stream.avail_in = data->d_size;
	while (status == LZMA_OK && stream.total_out <= MAX_FILE_BYTES) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		status = lzma_code(&stream, LZMA_FINISH);

		ssize_t size = stream.next_out - block;

		if (write(fd, block, size) != size)
			status = LZMA_MEM_ERROR;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static bool is_elf(int fd)
{
	g_autoptr(WpImage) image = wp_image_new(fd);

	return image;
}

int wp_mini_debug_open(const struct wp_image *binary, char **problem)
{
	Elf_Scn *section = wp_image_section(binary, ".gnu_debugdata", NULL);

	if (!section)
		return -1;

	const Elf_Data *data = elf_getdata(section, NULL);
	int fd = memfd_create("gnu_debugdata", MFD_CLOEXEC);

	if (fd >= 0 && data && decompress(data, fd) && is_elf(fd))
		return fd;
	if (fd >= 0)
		close(fd);
	if (!*problem)
		*problem = g_strdup("its symbol table in .gnu_debugdata is damaged, or too large");
	return -1;
}
